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
