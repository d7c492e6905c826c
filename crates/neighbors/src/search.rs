//! Looking up neighbours, with no labels involved.

use serde::{Deserialize, Serialize};
use tamiz_core::distance::{Measure, Metric, require_numeric};
use tamiz_core::{Error, Features, Result, Schema};

use crate::candidates::Goal;
use crate::searcher::Searcher;
use crate::{Index, Neighbor};

/// Finding training rows near other rows. A [`NeighborIndex`] can, and so can a fitted KNN model.
///
/// Each query's neighbours come nearest first, and the lower row first on a tie.
pub trait Search {
    /// The `k` nearest training rows to each row of `x`.
    ///
    /// # Errors
    /// `k` is 0 or above the number of training rows, or `x` does not match them or has a gap.
    #[doc(alias = "kneighbors")]
    fn nearest<'a>(&self, x: impl Into<Features<'a>>, k: usize) -> Result<Vec<Vec<Neighbor>>>;

    /// The training rows at most `radius` from each row of `x`.
    ///
    /// # Errors
    /// `radius` is negative or not finite, or `x` does not match the training rows or has a gap.
    #[doc(alias = "radius_neighbors")]
    fn within<'a>(&self, x: impl Into<Features<'a>>, radius: f64) -> Result<Vec<Vec<Neighbor>>>;
}

/// The settings of a [`NeighborIndex`].
///
/// ```
/// use tamiz_neighbors::ndarray::array;
/// use tamiz_neighbors::prelude::*;
///
/// let towns = NeighborSearch::new().metric(Metric::Manhattan).fit(array![[0.0, 0.0], [4.0, 1.0], [9.0, 9.0]])?;
/// let found = towns.nearest(array![[3.0, 3.0]], 1)?;
/// assert_eq!((found[0][0].row, found[0][0].distance), (1, 3.0));
/// # Ok::<(), tamiz_neighbors::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[doc(alias = "NearestNeighbors")]
#[must_use]
pub struct NeighborSearch<M = Metric> {
    pub(crate) metric: M,
    pub(crate) index: Index,
}

impl NeighborSearch {
    /// Euclidean distance, and an index chosen from the data.
    pub fn new() -> Self {
        Self::default()
    }
}

impl<M: Measure> NeighborSearch<M> {
    /// A [`Metric`], or a [`Distance`](crate::Distance) of your own, which is measured to every row.
    pub fn metric<N: Measure>(self, metric: N) -> NeighborSearch<N> {
        NeighborSearch { metric, index: self.index }
    }

    /// How neighbours are looked for.
    pub fn index(self, index: Index) -> Self {
        Self { index, ..self }
    }

    /// Indexes the rows of `x`.
    ///
    /// # Errors
    /// `x` is empty, has a column that is not numeric or a cell that is missing, or a setting is not valid.
    pub fn fit<'a>(&self, x: impl Into<Features<'a>>) -> Result<NeighborIndex<M>> {
        let x = x.into();
        let schema = x.schema();
        require_numeric(&schema)?;
        if x.n_rows() == 0 {
            return Err(Error::Empty { what: "rows" });
        }
        Error::require_at_most("rows", x.n_rows(), i32::MAX as usize, "index a sample of the rows")?;
        let searcher = Searcher::new(&schema.align(x)?, None, self.metric.choice(), self.index);
        Ok(NeighborIndex {
            searcher: searcher.map_err(|error| error.in_schema(&schema))?,
            metric: self.metric.clone(),
            schema,
        })
    }
}

/// Rows that are ready to be [`Search`]ed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NeighborIndex<M = Metric> {
    schema: Schema,
    metric: M,
    searcher: Searcher,
}

impl<M> NeighborIndex<M> {
    /// The index that runs, which is never [`Index::Auto`].
    pub fn index(&self) -> Index {
        self.searcher.index()
    }
}

impl<M: Measure> Search for NeighborIndex<M> {
    fn nearest<'a>(&self, x: impl Into<Features<'a>>, k: usize) -> Result<Vec<Vec<Neighbor>>> {
        self.searcher.require_count(k)?;
        list(&self.searcher, &self.metric, &self.schema, x.into(), Goal::nearest(k))
    }

    fn within<'a>(&self, x: impl Into<Features<'a>>, radius: f64) -> Result<Vec<Vec<Neighbor>>> {
        list(&self.searcher, &self.metric, &self.schema, x.into(), checked_radius(radius)?)
    }
}

pub(crate) fn checked_radius(radius: f64) -> Result<Goal> {
    Error::require((0.0..=f64::MAX).contains(&radius), "radius", radius, "finite and at least 0")
        .map(|()| Goal::within(radius))
}

pub(crate) fn list(
    searcher: &Searcher,
    metric: &impl Measure,
    schema: &Schema,
    x: Features<'_>,
    goal: Goal,
) -> Result<Vec<Vec<Neighbor>>> {
    Error::require_stored(schema.n_columns() == searcher.n_columns(), "its points have other columns than its schema")?;
    let x = schema.align(x)?;
    let mut lists = vec![Vec::new(); x.n_rows()];
    let searched = searcher.for_each(metric.choice(), &x, goal, &mut lists, |_, found, list| list[0] = found.to_vec());
    searched.map(|()| lists).map_err(|error| error.in_schema(schema))
}
