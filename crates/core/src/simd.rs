//! The choice of instruction set, made once at run time.

use std::sync::OnceLock;

pub use fearless_simd::Level;

/// The widest instruction set that this CPU has.
///
/// The environment variable `TAMIZ_SIMD` lowers it to `avx2` or `baseline`, for tests and benchmarks.
/// Every level gives the same answers.
#[inline]
pub fn level() -> Level {
    static LEVEL: OnceLock<Level> = OnceLock::new();
    *LEVEL.get_or_init(|| match std::env::var("TAMIZ_SIMD").as_deref() {
        Ok("baseline") => Level::baseline(),
        Ok("avx2") => at_most_avx2(),
        _ => Level::new(),
    })
}

fn at_most_avx2() -> Level {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = Level::new().as_avx2() {
        return Level::Avx2(avx2);
    }
    Level::new()
}

/// `e^x` for `x` up to 709, to about one rounding. Unlike [`f64::exp`], it vectorises, and gives the same bits on every
/// platform. Results below 1e-307 are 0.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    const LOWEST: f64 = -707.0;
    /// Adding this rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    /// ln 2 in two parts, of which the first is short enough to multiply exactly.
    const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
    let shifted = x * std::f64::consts::LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let rest = x - twos * LN_2[0] - twos * LN_2[1];
    // |rest| < 0.35, where the Taylor series reaches 2^-53 by its 14th term.
    const RECIPROCAL_FACTORIALS: [f64; 13] = {
        let (mut terms, mut power) = ([1.0; 13], 1);
        while power < 13 {
            terms[power] = terms[power - 1] / (power + 1) as f64;
            power += 1;
        }
        terms
    };
    let [a, b, c, d, e, f, g, h, i, j, k, l, m] = RECIPROCAL_FACTORIALS;
    let tail = h + rest * (i + rest * (j + rest * (k + rest * (l + rest * m))));
    let series = rest * (a + rest * (b + rest * (c + rest * (d + rest * (e + rest * (f + rest * (g + rest * tail)))))));
    let scale = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    if x < LOWEST { 0.0 } else { (1.0 + series) * scale }
}

/// The natural logarithm of a normal, positive number, to a few roundings. Like [`exp`], it vectorises and is portable.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    // x = 2^twos × m, with m within a factor of √2 of 1.
    let biased = x.to_bits().wrapping_add(1f64.to_bits() - std::f64::consts::FRAC_1_SQRT_2.to_bits()) >> 52;
    let m = f64::from_bits(x.to_bits().wrapping_sub(biased.wrapping_sub(1023) << 52));
    let twos = f64::from_bits(TWO_TO_52.to_bits() | biased) - (TWO_TO_52 + 1023.0);
    // ln m = 2 (z + z³/3 + z⁵/5 + …). Here |z| < 0.172, so ten terms reach 2^-53.
    let z = (m - 1.0) / (m + 1.0);
    let s = z * z;
    let tail = 1.0 / 11.0 + s * (1.0 / 13.0 + s * (1.0 / 15.0 + s * (1.0 / 17.0 + s * (1.0 / 19.0))));
    let series = 1.0 + s * (1.0 / 3.0 + s * (1.0 / 5.0 + s * (1.0 / 7.0 + s * (1.0 / 9.0 + s * tail))));
    twos * std::f64::consts::LN_2 + 2.0 * z * series
}
