//! The choice of instruction set, made once at run time, and arithmetic that vectorises on each.

use std::sync::OnceLock;

pub use fearless_simd::Level;

/// Adding this to a number within ±2^51 rounds it to a whole number, and leaves that number in the low bits.
pub const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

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
    let [_, b, c, d, e, f, g, h, i, j, k, l, m] = RECIPROCAL_FACTORIALS;
    let (square, fourth) = (rest * rest, rest * rest * (rest * rest));
    let [low, middle, high] = [cubic([b, c, d, e], rest), cubic([f, g, h, i], rest), cubic([j, k, l, m], rest)];
    let series = rest + square * (low + fourth * (middle + fourth * high));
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
    let low = cubic([1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0], s);
    let high = cubic([1.0 / 11.0, 1.0 / 13.0, 1.0 / 15.0, 1.0 / 17.0], s);
    let fourth = s * s * (s * s);
    twos * std::f64::consts::LN_2 + 2.0 * z * (1.0 + s * (low + fourth * (high + fourth * (1.0 / 19.0))))
}

/// By Estrin's scheme, whose halves do not wait for each other.
#[inline(always)]
fn cubic([a, b, c, d]: [f64; 4], x: f64) -> f64 {
    (a + b * x) + x * x * (c + d * x)
}

/// Rounds a number within ±2^51. Unlike a cast, this vectorises on any CPU.
#[inline(always)]
pub fn nearest(number: f64) -> i64 {
    (number + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed()
}

/// Turns the bits of a float into an integer of the same order, and back.
#[inline(always)]
pub fn flip_negatives(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}
