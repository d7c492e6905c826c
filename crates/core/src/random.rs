//! Seeded random numbers. One seed gives many independent streams, so results do not depend on threads.

pub use ndarray_rand::rand::seq::SliceRandom;
pub use ndarray_rand::rand::{Rng, SeedableRng};

/// The generator behind every random choice. Its output is the same on every platform.
pub type Generator = rand_chacha::ChaCha8Rng;

/// The seed of every learner that is not given one.
pub const DEFAULT_SEED: u64 = 0;

/// Stream number `index` of `seed`. No two pairs share a stream.
pub fn stream(seed: u64, index: u64) -> Generator {
    let mut generator = Generator::seed_from_u64(seed);
    generator.set_stream(index);
    generator
}
