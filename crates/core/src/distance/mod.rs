//! Distances between rows.
//!
//! ```
//! use tamiz_core::distance::{Metric, pairwise};
//! use tamiz_core::ndarray::array;
//!
//! let (from, to) = (array![[0.0, 0.0]], array![[3.0, 4.0], [1.0, 0.0]]);
//! assert_eq!(pairwise(&from, &to, Metric::Euclidean)?, array![[5.0, 1.0]]);
//! assert_eq!(pairwise(&from, &to, |a: &[f64], b: &[f64]| (a[0] - b[0]).abs())?, array![[3.0, 1.0]]);
//! # Ok::<(), tamiz_core::Error>(())
//! ```

mod norm;
mod space;
mod whitening;

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::norm::Norm;
pub use self::space::{Space, are_measurable, require_measurable, require_numeric};
pub use self::whitening::Covariance;
use crate::{Error, Features, Result, memory};

/// A built-in distance.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Metric {
    /// `√Σ (a - b)²`
    #[default]
    Euclidean,
    /// `Σ |a - b|`
    Manhattan,
    /// `max |a - b|`
    Chebyshev,
    /// `(Σ |a - b|^p)^(1/p)`, for `p` from 1 to infinity.
    Minkowski(f64),
    /// One less the cosine of the angle between the rows. A row of zeros is at distance 1 from every row.
    Cosine,
    /// `√((a - b)ᵀ S⁺ (a - b))`, where `S` is the covariance of the training rows.
    ///
    /// `S⁺` is the pseudo-inverse after scaling each column to unit variance, so units do not matter, and constant or
    /// dependent columns do no harm.
    Mahalanobis,
    /// Mahalanobis with shrinkage, or with a covariance of the user's.
    MahalanobisWith(Covariance),
}

/// A user's own distance. Any `Fn(&[f64], &[f64]) -> f64` is one.
pub trait Distance: Send + Sync {
    /// A finite number from 0 up. It need not be symmetric: `query` is the row whose neighbours are sought.
    fn distance(&self, query: &[f64], point: &[f64]) -> f64;
}

impl<F: Fn(&[f64], &[f64]) -> f64 + Send + Sync> Distance for F {
    fn distance(&self, query: &[f64], point: &[f64]) -> f64 {
        self(query, point)
    }
}

/// A [`Metric`] or a [`Distance`].
pub trait Measure: Clone + Send + Sync {
    /// Which of the two it is.
    fn choice(&self) -> Choice<'_>;
}

/// What a [`Measure`] is.
#[derive(Clone, Copy)]
pub enum Choice<'a> {
    /// One that indexes can speed up.
    BuiltIn(&'a Metric),
    /// One that is measured to every point.
    Own(&'a dyn Distance),
}

impl Measure for Metric {
    fn choice(&self) -> Choice<'_> {
        Choice::BuiltIn(self)
    }
}

impl<D: Distance + Clone> Measure for D {
    fn choice(&self) -> Choice<'_> {
        Choice::Own(self)
    }
}

impl<'a> Choice<'a> {
    /// The metric whose [`Space`] the rows are put in. A user's distance gets the rows as they are.
    pub fn metric(self) -> &'a Metric {
        if let Self::BuiltIn(metric) = self { metric } else { &Metric::Euclidean }
    }
}

/// Calls a user's distance, and checks its answer.
///
/// # Errors
/// It is negative, NaN or infinite.
pub fn checked(own: &dyn Distance, query: &[f64], point: &[f64]) -> Result<f64> {
    let distance = own.distance(query, point);
    Error::require((0.0..=f64::MAX).contains(&distance), "a distance", distance, "finite and at least 0")?;
    Ok(distance + 0.0)
}

/// The distance from each row of `from` (a row of the result) to each row of `to` (a column).
///
/// Mahalanobis learns its covariance from `to`.
///
/// # Errors
/// The two do not have the same numeric columns, a cell is missing or infinite, or the metric's setting is not valid.
#[doc(alias = "cdist", alias = "pairwise_distances")]
pub fn pairwise<'a, 'b>(
    from: impl Into<Features<'a>>,
    to: impl Into<Features<'b>>,
    measure: impl Measure,
) -> Result<Array2<f64>> {
    let to = to.into();
    let schema = to.schema();
    require_numeric(&schema)?;
    let (from, to) = (schema.align(from.into())?, schema.align(to)?);
    distances(&from, &to, measure.choice()).map_err(|error| error.in_schema(&schema))
}

fn distances(from: &Features<'_>, to: &Features<'_>, choice: Choice<'_>) -> Result<Array2<f64>> {
    Features::require_dense_size(from.n_rows(), to.n_rows())?;
    let space = Space::new(choice.metric(), to, None)?;
    let (queries, points) = (space.embed_all(from)?, space.embed_all(to)?);
    let mut distances = memory::zeroed(from.n_rows() * to.n_rows());
    let rows = distances.par_chunks_mut(to.n_rows().max(1)).zip(queries.par_chunks(space.width()));
    rows.try_for_each(|(out, query)| {
        out.iter_mut().zip(points.chunks_exact(space.width())).try_for_each(|(out, point)| {
            *out =
                if let Choice::Own(own) = choice { checked(own, query, point)? } else { space.distance(query, point) };
            Ok::<(), Error>(())
        })
    })?;
    Ok(Array2::from_shape_vec((from.n_rows(), to.n_rows()), distances).expect("there is one for each pair"))
}
