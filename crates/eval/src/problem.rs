//! Many fits on subsets of the same rows. A subset is a set of weights, so the features are prepared only once.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use tamiz_core::{Dataset, Features, Learner, Monitor, Outcome, Result, Sample, Schema, Silent, Task};

use crate::trial::{Trial, pooled};
use crate::{Fold, Folds};

/// Reports each finished fit of many.
pub(crate) struct Counter<'a> {
    monitor: &'a dyn Monitor,
    done: AtomicUsize,
    total: usize,
}

impl<'a> Counter<'a> {
    pub(crate) fn new(monitor: &'a dyn Monitor, total: usize) -> Self {
        Self { monitor, done: AtomicUsize::new(0), total }
    }

    pub(crate) fn count(&self) -> Result<()> {
        self.monitor.reached(self.done.fetch_add(1, Ordering::Relaxed) + 1, self.total)
    }
}

/// Features that are aligned with their schema, and what to predict from them.
pub(crate) struct Problem<'a, T: Task> {
    x: Features<'a>,
    schema: Schema,
    pub(crate) sample: Sample<'a, T>,
    /// False inside another learner, whose levels are fixed by then.
    learns_levels: bool,
}

impl<'a, T: Task> Problem<'a, T> {
    pub(crate) fn of<O: Outcome<Task = T>>(data: &'a Dataset<'_, O>) -> Result<Self> {
        let schema = data.schema();
        Ok(Self { x: schema.align(data.into())?, schema, sample: data.sample(), learns_levels: true })
    }

    pub(crate) fn inside((x, schema): &'a (Features<'_>, Schema), sample: Sample<'a, T>) -> Self {
        Self { x: x.view(), schema: schema.clone(), sample, learns_levels: false }
    }

    /// Each fold's held-out predictions, as `keep` sums them up.
    pub(crate) fn cross_validate<L: Learner<Task = T>, R: Send>(
        &self,
        learner: &L,
        folds: &[Fold],
        counter: &Counter<'_>,
        keep: impl Fn(Trial<T>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let fitter = self.fitter(learner)?;
        // A thread that waits inside one fit would otherwise start further folds, and hold all of their models.
        let waves = folds.chunks(FOLDS_PER_THREAD * rayon::current_num_threads()).flat_map(|wave| {
            let results = wave.par_iter().map(|fold| {
                let [trial] = fitter.try_out(&fold.train_rows(), [fold.test_rows()])?;
                counter.count().and_then(|()| keep(trial))
            });
            results.collect::<Vec<_>>()
        });
        waves.collect()
    }

    /// The out-of-fold predictions, and then the model of all rows.
    pub(crate) fn rehearse_and_fit<L: Learner<Task = T>>(
        &self,
        learner: &L,
        folds: &Folds,
        monitor: &dyn Monitor,
    ) -> Result<(Trial<T>, L::Model)> {
        let folds = folds.split_sample(self.sample)?;
        let counter = Counter::new(monitor, folds.len() + 1);
        let rehearsal = pooled(self.cross_validate(learner, &folds, &counter, Ok)?.iter());
        let model = self.fit(learner, &Silent)?;
        counter.count().map(|()| (rehearsal, model))
    }

    pub(crate) fn fit<L: Learner<Task = T>>(&self, learner: &L, monitor: &dyn Monitor) -> Result<L::Model> {
        learner.fit_prepared(&learner.prepare(self.x.view(), &self.schema)?, self.sample, monitor)
    }

    pub(crate) fn fitter<'f, L: Learner<Task = T>>(&'f self, learner: &'f L) -> Result<Fitter<'f, 'a, L>> {
        let prepared = learner.prepare(self.x.view(), &self.schema).map_err(|error| error.in_schema(&self.schema))?;
        Ok(Fitter { problem: self, learner, prepared })
    }
}

/// Folds for each thread that may be in hand at once.
const FOLDS_PER_THREAD: usize = 3;

/// A learner whose features are prepared once for many subsets of the rows.
pub(crate) struct Fitter<'f, 'a, L: Learner> {
    problem: &'f Problem<'a, L::Task>,
    learner: &'f L,
    prepared: L::Prepared<'f>,
}

impl<L: Learner> Fitter<'_, '_, L> {
    /// Fits on `train`, and predicts each of `tests`.
    pub(crate) fn try_out<const N: usize>(&self, train: &[usize], tests: [&[usize]; N]) -> Result<[Trial<L::Task>; N]> {
        let Problem { x, schema, sample, learns_levels } = self.problem;
        let mut weights = vec![0.0; x.n_rows()];
        train.iter().for_each(|&row| weights[row] = sample.weight(row));
        let subset = Sample { weights: Some(&weights), ..*sample };

        // A level that only held-out rows have must be as unknown as it would be in use.
        let narrower =
            (*learns_levels && schema.first_non_numeric().is_some()).then(|| x.schema_of_rows(Some(&weights)));
        let fit = || match narrower.filter(|narrower| narrower != schema) {
            None => Ok((self.learner.fit_prepared(&self.prepared, subset, &Silent)?, x.view())),
            Some(narrower) => {
                let x = narrower.align(x.view())?;
                let model = self.learner.fit_prepared(&self.learner.prepare(x.view(), &narrower)?, subset, &Silent)?;
                Ok((model, x))
            }
        };
        let trials = fit().and_then(|(model, x)| {
            tests.iter().map(|rows| Trial::run(&model, &x, *sample, rows.to_vec())).collect::<Result<Vec<_>>>()
        });
        Ok(trials.map_err(|error| error.in_schema(schema))?.try_into().expect("there is a trial for each test"))
    }
}
