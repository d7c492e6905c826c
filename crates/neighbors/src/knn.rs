//! Predicting from the k nearest training rows.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use tamiz_core::distance::{Measure, Metric, require_numeric};
use tamiz_core::{
    Classification, Error, Features, Fitted, Learner, MAX_STORED_TARGET, MAX_STORED_WEIGHT, Model, Monitor, NamedKind,
    Regression, Result, Row, Sample, Schema, Targets, Task,
};

use crate::candidates::Goal;
use crate::search::{checked_radius, list};
use crate::searcher::Searcher;
use crate::{Index, Neighbor, NeighborSearch, Search};

/// Gives each class its share of the k nearest training rows.
#[doc(alias = "KNeighborsClassifier")]
pub type KNeighbors<M = Metric> = KnnLearner<Classification, M>;

/// Predicts the mean target of the k nearest training rows.
pub type KNeighborsRegressor<M = Metric> = KnnLearner<Regression, M>;

/// How much a neighbour counts, besides its row's weight.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[doc(alias = "weights")]
pub enum Weighting {
    /// All count alike.
    #[default]
    Uniform,
    /// By one over its distance. If some are at distance 0, only they count.
    InverseDistance,
}

/// The settings of [`KNeighbors`] or a [`KNeighborsRegressor`].
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct KnnLearner<T, M = Metric> {
    pub(crate) k: usize,
    pub(crate) weighting: Weighting,
    pub(crate) search: NeighborSearch<M>,
    task: PhantomData<T>,
}

impl<T: Task> KnnLearner<T> {
    /// The 5 nearest by Euclidean distance, counting alike.
    pub fn new() -> Self {
        Self { k: 5, weighting: Weighting::Uniform, search: NeighborSearch::new(), task: PhantomData }
    }
}

impl<T: Task> Default for KnnLearner<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Task, M: Measure> KnnLearner<T, M> {
    /// The number of neighbours, from 1 to the number of training rows. The default is 5.
    #[doc(alias = "n_neighbors")]
    pub fn k(self, k: usize) -> Self {
        Self { k, ..self }
    }

    /// How much each neighbour counts.
    pub fn weighting(self, weighting: Weighting) -> Self {
        Self { weighting, ..self }
    }

    /// A [`Metric`], or a [`Distance`](crate::Distance) of your own, which is measured to every row.
    pub fn metric<N: Measure>(self, metric: N) -> KnnLearner<T, N> {
        KnnLearner { k: self.k, weighting: self.weighting, search: self.search.metric(metric), task: PhantomData }
    }

    /// How neighbours are looked for. The default is chosen from the data.
    pub fn index(self, index: Index) -> Self {
        Self { search: self.search.index(index), ..self }
    }
}

impl<T: Task, M: Measure> Learner for KnnLearner<T, M> {
    type Task = T;
    type Model = KnnModel<M>;
    type Prepared<'a> = Features<'a>;

    fn prepare<'a>(&self, x: Features<'a>, schema: &Schema) -> Result<Features<'a>> {
        require_numeric(schema).map(|()| x)
    }

    fn fit_prepared(&self, x: &Features<'_>, sample: Sample<'_, T>, monitor: &dyn Monitor) -> Result<KnnModel<M>> {
        let voters = Voters::new(sample.any_targets(), sample.weights, self.weighting);
        let index = |x: &Features<'_>| {
            Searcher::new(x, voters.weights.as_deref(), self.search.metric.choice(), self.search.index)
        };
        let searcher = match &voters.rows {
            None => index(x)?,
            Some(rows) if rows.is_empty() => return Err(Error::NoWeight),
            Some(rows) => index(&x.select(rows)?).map_err(|error| error.in_rows(rows))?,
        };
        searcher.require_count(self.k)?;
        monitor.reached(1, 1)?;
        Ok(KnnModel { k: self.k, metric: self.search.metric.clone(), searcher, voters })
    }
}

/// What the points of positive weight vote for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Voters {
    targets: OwnedTargets,
    pub(crate) weights: Option<Vec<f64>>,
    /// Each point's row in the training data, if rows of weight 0 were left out.
    pub(crate) rows: Option<Vec<usize>>,
    weighting: Weighting,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum OwnedTargets {
    Classes { classes: Vec<u32>, n_classes: usize },
    Values(Vec<f64>),
}

impl Voters {
    fn new(targets: Targets<'_>, weights: Option<&[f64]>, weighting: Weighting) -> Self {
        fn keep<V: Copy>(all: &[V], rows: Option<&Vec<usize>>) -> Vec<V> {
            rows.map_or_else(|| all.to_vec(), |rows| rows.iter().map(|&row| all[row]).collect())
        }
        let with_zeros = weights.filter(|weights| weights.contains(&0.0));
        let rows: Option<Vec<usize>> =
            with_zeros.map(|weights| (0..weights.len()).filter(|&row| weights[row] > 0.0).collect());
        let targets = match targets {
            Targets::Classes { classes, n_classes } => {
                OwnedTargets::Classes { classes: keep(classes, rows.as_ref()), n_classes }
            }
            Targets::Values(values) => OwnedTargets::Values(keep(values, rows.as_ref())),
        };
        Self { targets, weights: weights.map(|weights| keep(weights, rows.as_ref())), rows, weighting }
    }

    /// Each neighbour's say. Measured against the nearest, it cannot overflow, and the nearest always has some.
    #[inline]
    pub(crate) fn say(&self, neighbor: &Neighbor, nearest: &Neighbor) -> f64 {
        let closeness = match self.weighting {
            Weighting::InverseDistance if neighbor.distance > 0.0 => nearest.distance / neighbor.distance,
            _ => 1.0,
        };
        self.weights.as_ref().map_or(closeness, |weights| closeness * weights[neighbor.row])
    }

    fn vote(&self, neighbors: &[Neighbor], out: &mut [f64]) {
        let says = || neighbors.iter().map(|neighbor| (neighbor.row, self.say(neighbor, &neighbors[0])));
        let total: f64 = says().map(|(_, say)| say).sum();
        match &self.targets {
            OwnedTargets::Values(values) => out[0] = says().map(|(point, say)| say / total * values[point]).sum(),
            OwnedTargets::Classes { classes, .. } => {
                says().for_each(|(point, say)| out[classes[point] as usize] += say);
                out.iter_mut().for_each(|share| *share /= total);
            }
        }
    }

    fn fit_points(&self, n_points: usize) -> bool {
        let targets_fit = match &self.targets {
            OwnedTargets::Classes { classes, n_classes } => {
                classes.len() == n_points && classes.iter().all(|&class| (class as usize) < *n_classes)
            }
            OwnedTargets::Values(values) => {
                values.len() == n_points && values.iter().all(|value| value.abs() <= MAX_STORED_TARGET)
            }
        };
        let weights_fit = |weights: &Vec<f64>| {
            weights.len() == n_points && weights.iter().all(|&weight| weight > 0.0 && weight < MAX_STORED_WEIGHT)
        };
        targets_fit
            && self.weights.as_ref().is_none_or(weights_fit)
            && self.rows.as_ref().is_none_or(|rows| rows.len() == n_points)
    }
}

/// A fitted KNN model: the training rows and their index. [`Search`] lists a row's neighbours.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredKnn<M>")]
pub struct KnnModel<M = Metric> {
    k: usize,
    pub(crate) metric: M,
    pub(crate) searcher: Searcher,
    pub(crate) voters: Voters,
}

#[derive(Deserialize)]
struct StoredKnn<M> {
    k: usize,
    metric: M,
    searcher: Searcher,
    voters: Voters,
}

impl<M> TryFrom<StoredKnn<M>> for KnnModel<M> {
    type Error = Error;

    fn try_from(StoredKnn { k, metric, searcher, voters }: StoredKnn<M>) -> Result<Self> {
        searcher.require_count(k)?;
        Error::require_stored(voters.fit_points(searcher.n_points()), "its targets or weights do not fit its points")?;
        Ok(Self { k, metric, searcher, voters })
    }
}

impl<M> KnnModel<M> {
    /// The number of neighbours that vote.
    pub fn k(&self) -> usize {
        self.k
    }

    /// How distance is measured.
    pub fn metric(&self) -> &M {
        &self.metric
    }

    /// How much each neighbour counts.
    pub fn weighting(&self) -> Weighting {
        self.voters.weighting
    }

    /// The index that runs, which is never [`Index::Auto`].
    pub fn index(&self) -> Index {
        self.searcher.index()
    }

    fn in_training_rows(&self, mut lists: Vec<Vec<Neighbor>>) -> Vec<Vec<Neighbor>> {
        if let Some(rows) = &self.voters.rows {
            lists.iter_mut().flatten().for_each(|neighbor| neighbor.row = rows[neighbor.row]);
        }
        lists
    }
}

impl<M: Measure> Model for KnnModel<M> {
    fn n_outputs(&self) -> usize {
        if let OwnedTargets::Classes { n_classes, .. } = self.voters.targets { n_classes } else { 1 }
    }

    fn predict_row(&self, row: Row<'_>, out: &mut [f64]) -> Result<()> {
        self.searcher
            .for_one(self.metric.choice(), row.cells(), Goal::nearest(self.k), |found| self.voters.vote(found, out))
    }

    fn predict_batch(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        self.searcher
            .for_each(self.metric.choice(), x, Goal::nearest(self.k), out, |_, found, out| self.voters.vote(found, out))
    }

    fn check(&self, schema: &Schema, has_classes: bool) -> Result<()> {
        let fits = schema.n_columns() == self.searcher.n_columns() && schema.first_non_numeric().is_none();
        Error::require_stored(fits, "its points have other columns than its schema")?;
        Error::require_stored(
            has_classes == matches!(self.voters.targets, OwnedTargets::Classes { .. }),
            "it is of the other task",
        )
    }
}

impl<M: Measure> NamedKind for KnnModel<M> {
    const KIND: &'static str = "knn";
}

impl<M: Measure, O> Search for Fitted<KnnModel<M>, O> {
    fn nearest<'a>(&self, x: impl Into<Features<'a>>, k: usize) -> Result<Vec<Vec<Neighbor>>> {
        self.searcher.require_count(k)?;
        list(&self.searcher, &self.metric, self.schema(), x.into(), Goal::nearest(k))
            .map(|lists| self.in_training_rows(lists))
    }

    fn within<'a>(&self, x: impl Into<Features<'a>>, radius: f64) -> Result<Vec<Vec<Neighbor>>> {
        list(&self.searcher, &self.metric, self.schema(), x.into(), checked_radius(radius)?)
            .map(|lists| self.in_training_rows(lists))
    }
}
