//! Small real datasets that ship with the crate, and seeded generators of any size.

mod embedded;
mod generated;

pub use embedded::{breast_cancer, iris, penguins, wine};
pub use generated::{Problem, blobs, friedman, moons};
