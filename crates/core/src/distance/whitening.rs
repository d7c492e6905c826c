//! The linear map after which Mahalanobis distance is Euclidean.

use fearless_simd::dispatch;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use super::require_measurable;
use crate::statistics::{Groups, summarise_every_cell, weight_of_one_row};
use crate::{Error, Features, Result, simd};

/// The time to factor a covariance grows with the cube of this.
const MAX_COLUMNS: usize = 4096;

/// A column is dependent when the others explain all but this share of its variance, for each column there is.
const DEPENDENT: f64 = 16.0 * f64::EPSILON;

const BLOCK_ROWS: usize = 1024;

/// The covariance behind [`Metric::MahalanobisWith`](super::Metric::MahalanobisWith).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Covariance {
    given: Option<Vec<Vec<f64>>>,
    shrinkage: f64,
}

impl Covariance {
    /// That of the training rows, with divisor `n - 1`.
    pub fn learned() -> Self {
        Self { given: None, shrinkage: 0.0 }
    }

    /// This matrix, which must be symmetric and positive semi-definite.
    pub fn given<'a>(matrix: impl Into<ArrayView2<'a, f64>>) -> Self {
        Self { given: Some(matrix.into().rows().into_iter().map(|row| row.to_vec()).collect()), shrinkage: 0.0 }
    }

    /// The share by which correlations are pulled to 0, which steadies an estimate from few rows. The default is 0.
    pub fn shrinkage(self, shrinkage: f64) -> Self {
        Self { shrinkage, ..self }
    }

    /// Whether it is learned from the training rows.
    pub fn is_learned(&self) -> bool {
        self.given.is_none()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Whitening {
    centres: Vec<f64>,
    /// 0 for a constant column, which is left out.
    deviations: Vec<f64>,
    /// For each column, what one deviation of it adds to each coordinate.
    loadings: Vec<f64>,
}

impl Whitening {
    pub(super) fn new(covariance: &Covariance, x: &Features<'_>, weights: Option<&[f64]>) -> Result<Self> {
        let shrinkage = covariance.shrinkage;
        Error::require((0.0..=1.0).contains(&shrinkage), "shrinkage", shrinkage, "from 0 to 1")?;
        Error::require_at_most("columns for Mahalanobis", x.n_columns(), MAX_COLUMNS, "use fewer, or another metric")?;
        let summaries = summarise_every_cell(x, Groups::one(weights));
        let centres: Vec<f64> = summaries.iter().map(|summary| summary.mean).collect();
        let (deviations, mut correlation) = match &covariance.given {
            Some(matrix) => standardise_given(matrix, x.n_columns())?,
            None => {
                let (total, one) =
                    (summaries[0].weight, weight_of_one_row(weights.unwrap_or_default().iter().copied()));
                let deviations: Vec<f64> = summaries.iter().map(|summary| summary.deviation).collect();
                let correlation = correlation(x, weights, total, &centres, &deviations)?;
                let unbiased = if total > one { (total / (total - one)).sqrt() } else { 1.0 };
                (deviations.iter().map(|deviation| deviation * unbiased).collect(), correlation)
            }
        };
        correlation
            .indexed_iter_mut()
            .for_each(|((row, column), cell)| *cell *= if row == column { 1.0 } else { 1.0 - shrinkage });
        let loadings = pseudo_inverse(factor(&correlation, covariance.given.is_some())?);
        Ok(Self { centres, deviations, loadings: loadings.t().iter().copied().collect() })
    }

    pub(super) fn width(&self) -> usize {
        self.loadings.len() / self.centres.len()
    }

    pub(super) fn is_valid(&self, n_columns: usize) -> bool {
        let shaped = self.centres.len() == n_columns && self.deviations.len() == n_columns;
        shaped && !self.loadings.is_empty() && self.loadings.len().is_multiple_of(n_columns)
    }

    /// Sums in a fixed order, so that a point does not depend on its batch or the CPU.
    pub(super) fn apply(&self, rows: &[f64], points: &mut [f64]) {
        /// Rows that share each pass over the loadings.
        const TOGETHER: usize = 4;
        let (n_columns, width) = (self.centres.len(), self.width());
        points.fill(0.0);
        dispatch!(simd::level(), _ => for (rows, points) in rows.chunks(TOGETHER * n_columns).zip(points.chunks_mut(TOGETHER * width)) {
            for (column, loadings) in self.loadings.chunks_exact(width).enumerate() {
                for (row, point) in rows.chunks_exact(n_columns).zip(points.chunks_exact_mut(width)) {
                    let score = standard_score(row[column], self.centres[column], self.deviations[column]);
                    point.iter_mut().zip(loadings).for_each(|(coordinate, loading)| *coordinate += score * loading);
                }
            }
        });
    }
}

#[inline(always)]
fn standard_score(cell: f64, centre: f64, deviation: f64) -> f64 {
    if deviation > 0.0 { (cell - centre) / deviation } else { 0.0 }
}

fn correlation(
    x: &Features<'_>,
    weights: Option<&[f64]>,
    total: f64,
    centres: &[f64],
    deviations: &[f64],
) -> Result<Array2<f64>> {
    let width = x.n_columns();
    let mut sum = Array2::zeros((width, width));
    for first in (0..x.n_rows()).step_by(BLOCK_ROWS) {
        let mut block = Array2::zeros((BLOCK_ROWS.min(x.n_rows() - first), width));
        let cells = block.as_slice_mut().expect("a new array is row-major");
        x.read_rows(first, cells);
        require_measurable(cells, |at| (first + at / width, at % width))?;
        for (row, cells) in cells.chunks_exact_mut(width).enumerate() {
            let root_share = (weights.map_or(1.0, |weights| weights[first + row]) / total).sqrt();
            (0..width).for_each(|at| cells[at] = standard_score(cells[at], centres[at], deviations[at]) * root_share);
        }
        sum += &block.t().dot(&block);
    }
    Ok(sum)
}

fn standardise_given(matrix: &[Vec<f64>], width: usize) -> Result<(Vec<f64>, Array2<f64>)> {
    let is_square = matrix.len() == width && matrix.iter().all(|row| row.len() == width);
    let shape = (matrix.len(), matrix.first().map_or(0, Vec::len));
    Error::require(is_square, "the shape of the covariance", shape, format_args!("({width}, {width})"))?;
    let deviations: Vec<f64> = (0..width).map(|at| matrix[at][at].sqrt()).collect();
    let correlation = Array2::from_shape_fn((width, width), |(row, column)| match matrix[row][column] {
        0.0 => 0.0,
        cell => cell / deviations[row] / deviations[column],
    });
    Ok((deviations, correlation))
}

/// Rows `F` with `Fᵀ F = correlation`, as few as its rank: Cholesky's factor, with the largest pivot first.
fn factor(correlation: &Array2<f64>, verify: bool) -> Result<Array2<f64>> {
    /// What a matrix that was written out in `f32` can be off by.
    const GIVEN_TOLERANCE: f64 = 1e-5;
    let width = correlation.nrows();
    let (mut factor, mut unexplained) = (Array2::zeros((0, width)), correlation.diag().to_owned());
    while let pivot = crate::most_likely(unexplained.as_slice().expect("a new array is contiguous"))
        && unexplained[pivot] > DEPENDENT * width as f64
        && factor.nrows() < width
    {
        let next =
            (&correlation.row(pivot) - &combine(factor.view(), factor.column(pivot))) / unexplained[pivot].sqrt();
        unexplained -= &(&next * &next);
        unexplained[pivot] = 0.0;
        factor.push_row(next.view()).expect("the rows are of one width");
    }
    let fits = || (factor.t().dot(&factor) - correlation).iter().all(|error| error.abs() < GIVEN_TOLERANCE);
    Error::require(
        !verify || fits(),
        "the covariance",
        format_args!("not one"),
        "finite, symmetric and positive semi-definite",
    )?;
    Ok(factor)
}

/// `W` with `Wᵀ W = (Fᵀ F)⁺`. With `F = L Q` for orthonormal rows `Q`, it is `L⁻ᵀ Q`.
fn pseudo_inverse(mut rows: Array2<f64>) -> Array2<f64> {
    let rank = rows.nrows();
    if rank == 0 {
        return Array2::zeros((1, rows.ncols()));
    }
    let mut lower = Array2::zeros((rank, rank));
    for at in 0..rank {
        let (done, mut rest) = rows.view_mut().split_at(Axis(0), at);
        let mut row = rest.row_mut(0);
        // Gram-Schmidt is orthogonal to rounding when it is run twice.
        for _ in 0..2 {
            let along = done.dot(&row);
            row -= &combine(done.view(), along.view());
            lower.slice_mut(s![at, ..at]).scaled_add(1.0, &along);
        }
        lower[[at, at]] = row.dot(&row).sqrt();
        row /= lower[[at, at]];
    }
    for at in (0..rank).rev() {
        let solved =
            (&rows.row(at) - &combine(rows.slice(s![at + 1.., ..]), lower.slice(s![at + 1.., at]))) / lower[[at, at]];
        rows.row_mut(at).assign(&solved);
    }
    rows
}

/// The sum of `rows`, each times its factor.
fn combine(rows: ArrayView2<'_, f64>, factors: ArrayView1<'_, f64>) -> Array1<f64> {
    let mut sum = Array1::zeros(rows.ncols());
    rows.rows().into_iter().zip(factors).for_each(|(row, &factor)| sum.scaled_add(factor, &row));
    sum
}
