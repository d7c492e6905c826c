//! A metric made ready for some data: a map of rows to points, and a norm between points.

use fearless_simd::dispatch;
use serde::{Deserialize, Serialize};

use super::whitening::Whitening;
use super::{Covariance, Metric, Norm};
use crate::{Error, Features, Float, Result, Schema, memory, simd, try_share_out};

/// With coordinates up to this, no distance overflows.
const LARGEST_COORDINATE: f64 = 1e300;

/// Cells that one task embeds.
const CELLS_PER_TASK: usize = 1 << 15;

/// Where a [`Metric`] is a plain norm: Mahalanobis is Euclidean after whitening, and cosine after scaling to length 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Space {
    n_columns: usize,
    norm: Norm,
    embedding: Embedding,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Embedding {
    Identity,
    /// The row at length 1, and one more coordinate that is 1 for a row of zeros.
    Direction,
    Whitened(Whitening),
}

impl Space {
    /// Checks `metric`, and learns from `x` what it needs.
    ///
    /// # Errors
    /// A setting of the metric is not valid, or its covariance cannot be learned from `x`.
    pub fn new(metric: &Metric, x: &Features<'_>, weights: Option<&[f64]>) -> Result<Self> {
        Error::require(x.n_columns() > 0, "the number of columns", 0, "at least 1")?;
        let (norm, embedding) = match *metric {
            Metric::Euclidean | Metric::Minkowski(2.0) => (Norm::L2, Embedding::Identity),
            Metric::Manhattan | Metric::Minkowski(1.0) => (Norm::L1, Embedding::Identity),
            Metric::Chebyshev | Metric::Minkowski(f64::INFINITY) => (Norm::Max, Embedding::Identity),
            Metric::Minkowski(p) => {
                Error::require(p >= 1.0, "Minkowski's p", p, "at least 1, since a lower power is not a distance")?;
                (Norm::Power(p), Embedding::Identity)
            }
            Metric::Cosine => (Norm::L2, Embedding::Direction),
            Metric::Mahalanobis => (Norm::L2, Embedding::Whitened(Whitening::new(&Covariance::learned(), x, weights)?)),
            Metric::MahalanobisWith(ref covariance) => {
                (Norm::L2, Embedding::Whitened(Whitening::new(covariance, x, weights)?))
            }
        };
        Ok(Self { n_columns: x.n_columns(), norm, embedding })
    }

    /// Whether a space from a file is one that [`new`](Self::new) could have made.
    pub fn is_valid(&self) -> bool {
        self.n_columns > 0
            && match (&self.embedding, self.norm) {
                (Embedding::Identity, Norm::Power(p)) => (1.0..=f64::MAX).contains(&p),
                (Embedding::Identity, _) => true,
                (Embedding::Direction, norm) => norm == Norm::L2 && self.n_columns < usize::MAX,
                (Embedding::Whitened(whitening), norm) => norm == Norm::L2 && whitening.is_valid(self.n_columns),
            }
    }

    /// The number of cells in a row.
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// The number of coordinates of a point.
    pub fn width(&self) -> usize {
        match &self.embedding {
            Embedding::Identity => self.n_columns,
            Embedding::Direction => self.n_columns + 1,
            Embedding::Whitened(whitening) => whitening.width(),
        }
    }

    /// The norm between points.
    pub fn norm(&self) -> Norm {
        self.norm
    }

    /// Whether a row is its own point.
    pub fn is_identity(&self) -> bool {
        self.embedding == Embedding::Identity
    }

    /// Whether the metric is cosine.
    #[inline]
    pub fn is_cosine(&self) -> bool {
        matches!(self.embedding, Embedding::Direction)
    }

    /// Writes the points of whole rows, of which the first is row `first`.
    ///
    /// # Errors
    /// A cell is missing, or too large to measure.
    pub fn embed(&self, first: usize, rows: &[f64], points: &mut [f64]) -> Result<()> {
        require_measurable(rows, |at| (first + at / self.n_columns, at % self.n_columns))?;
        let pairs = rows.chunks_exact(self.n_columns).zip(points.chunks_exact_mut(self.width()));
        match &self.embedding {
            Embedding::Identity => points.copy_from_slice(rows),
            Embedding::Direction => dispatch!(simd::level(), _ => for (row, point) in pairs {
                let length = Norm::L2.length(row);
                point.iter_mut().zip(row).for_each(|(to, cell)| *to = if length > 0.0 { cell / length } else { 0.0 });
                point[self.n_columns] = f64::from(u8::from(length == 0.0));
            }),
            Embedding::Whitened(whitening) => {
                whitening.apply(rows, points);
                if let Some(at) = points.iter().position(|coordinate| !is_measurable(*coordinate)) {
                    let what =
                        format!("row {} is too far from the training rows to measure", first + at / self.width());
                    return Err(Error::Incompatible { what, remedy: "check its values and their units" });
                }
            }
        }
        Ok(())
    }

    /// The points of all rows, end to end.
    ///
    /// # Errors
    /// A cell is missing or too large to measure, or there are too many.
    pub fn embed_all(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        Features::require_dense_size(x.n_rows(), self.width())?;
        let (mut points, block) = (memory::zeroed(x.n_rows() * self.width()), CELLS_PER_TASK.div_ceil(self.n_columns));
        try_share_out(points.chunks_mut(block * self.width()), x.n_rows() > 4 * block, |rows, task, points| {
            self.embed(task * block, x.rows(task * block..task * block + points.len() / self.width(), rows), points)
        })?;
        Ok(points)
    }

    /// The metric's distance between the rows of two points.
    #[inline]
    pub fn distance<F: Float>(&self, a: &[f64], b: &[F]) -> f64 {
        let length = dispatch!(simd::level(), _ => self.norm.between(a, b));
        self.distance_of(length, || a[self.n_columns] != 0.0 || b[self.n_columns].into() != 0.0)
    }

    /// The distance between two points that are `length` apart by the norm.
    #[inline]
    pub fn distance_of(&self, length: f64, either_row_is_zero: impl FnOnce() -> bool) -> f64 {
        match self.is_cosine() {
            false => length,
            true if either_row_is_zero() => 1.0,
            true => (length * length / 2.0).min(2.0),
        }
    }

    /// How far apart, by the norm and to rounding, two points within `distance` can be.
    #[inline]
    pub fn length_of(&self, distance: f64) -> f64 {
        if self.is_cosine() { (2.0 * distance + f64::MIN_POSITIVE).sqrt() } else { distance }
    }
}

#[inline(always)]
fn is_measurable(coordinate: f64) -> bool {
    coordinate.abs() <= LARGEST_COORDINATE
}

/// Whether no cell is missing, or beyond ±1e300.
#[inline]
pub fn are_measurable<F: Float>(cells: &[F]) -> bool {
    // With a limit that `F` can hold, the compiler compares without widening.
    let limit = if size_of::<F>() == size_of::<f32>() { f32::MAX.into() } else { LARGEST_COORDINATE };
    dispatch!(simd::level(), _ => cells.iter().fold(true, |all, &cell| all & (cell.into().abs() <= limit)))
}

/// Checks cells that distances will be taken over. `locate` gives the row and column of one.
///
/// # Errors
/// A cell is missing, or beyond ±1e300.
pub fn require_measurable<F: Float>(cells: &[F], locate: impl FnOnce(usize) -> (usize, usize)) -> Result<()> {
    if are_measurable(cells) {
        return Ok(());
    }
    let at = cells.iter().position(|&cell| !is_measurable(cell.into())).unwrap_or(0);
    let problem = match cells[at].into().is_nan() {
        true => "is missing, and a distance needs every value: put an Imputer first",
        false => "is beyond ±1e300, where distances overflow: put a scaler first",
    };
    let (row, column) = locate(at);
    Err(Error::in_cell(row, column, problem))
}

/// Checks that distances can be taken over rows of `schema`.
///
/// # Errors
/// A column is categorical or free text.
pub fn require_numeric(schema: &Schema) -> Result<()> {
    schema.require_numeric("put a OneHotEncoder first")
}
