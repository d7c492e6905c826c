//! Choosing settings by trying them.

use std::fmt::{self, Debug};

use tamiz_core::random::{self, Generator};
use tamiz_core::text::{aligned, printable};
use tamiz_core::{
    Dataset, Error, Features, Fitted, Learner, Monitor, OutOfBagError, Outcome, Result, Sample, Schema, Silent,
};

use crate::grid::MAX_CANDIDATES;
use crate::problem::{Counter, Problem};
use crate::{FoldScores, Folds, Score};

/// Cross-validates a learner for each of some settings, on the same folds, and fits the best on all rows.
///
/// It is a [`Learner`] too, so cross-validating it gives a score that the choice has not flattered.
#[derive(Debug, Clone)]
#[doc(alias = "GridSearchCV")]
#[must_use]
pub struct GridSearch<P, L> {
    candidates: Vec<(P, L)>,
    folds: Folds,
    score: Score,
}

/// A [`GridSearch`] over settings that are drawn at random.
#[derive(Debug, Clone, Copy)]
#[doc(alias = "RandomizedSearchCV")]
pub struct RandomSearch;

impl RandomSearch {
    /// Calls `draw` for each of `n_candidates`, and makes a learner of what it gives.
    pub fn over<P: Clone, L: Learner>(
        n_candidates: usize,
        seed: u64,
        draw: impl Fn(&mut Generator) -> P,
        make: impl Fn(P) -> L,
    ) -> GridSearch<P, L> {
        GridSearch::over((0..n_candidates as u64).map(|index| draw(&mut random::stream(seed, index))), make)
    }
}

impl<P: Clone, L: Learner> GridSearch<P, L> {
    /// Makes a learner of each of `settings`, which may be of any type. [`Grid`](crate::Grid) crosses several lists.
    pub fn over(settings: impl IntoIterator<Item = P>, make: impl Fn(P) -> L) -> Self {
        let candidates = settings.into_iter().take(MAX_CANDIDATES + 1).map(|own| (own.clone(), make(own)));
        Self { candidates: candidates.collect(), folds: Folds::default(), score: Score::usual::<L::Task>() }
    }

    /// The folds. The default is five stratified ones.
    #[doc(alias = "cv")]
    pub fn folds(self, folds: Folds) -> Self {
        Self { folds, ..self }
    }

    /// What to rank by. The default is accuracy, or the mean squared error.
    pub fn score(self, score: Score) -> Self {
        Self { score, ..self }
    }

    /// Runs the search. A candidate that fails is listed with its reason, and a tie goes to the first.
    ///
    /// # Errors
    /// There is no candidate, the folds do not suit the data, or every candidate fails.
    pub fn fit<O: Outcome<Task = L::Task>>(&self, data: &Dataset<'_, O>) -> Result<Searched<P, L::Model, O>> {
        self.fit_with(data, &Silent)
    }

    /// Runs the search while `monitor` counts its fits.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), and if the monitor cancels.
    pub fn fit_with<O: Outcome<Task = L::Task>>(
        &self,
        data: &Dataset<'_, O>,
        monitor: &dyn Monitor,
    ) -> Result<Searched<P, L::Model, O>> {
        let ranked = self.cross_validate(&Problem::of(data)?, monitor)?;
        self.refit(ranked, self.score.to_string(), data)
    }

    /// Ranks forests or bagged models by their out-of-bag error, which takes one fit for each and no folds.
    ///
    /// # Errors
    /// There is no candidate, or every one fails.
    pub fn fit_out_of_bag<O: Outcome<Task = L::Task>>(&self, data: &Dataset<'_, O>) -> Result<Searched<P, L::Model, O>>
    where
        L::Model: OutOfBagError,
    {
        let error = |learner: &L| L::Model::out_of_bag_error(&learner.fit(data)?, data);
        let ranked = self.rank(|learner| error(learner).map(|error| FoldScores(vec![error])), |error| -error)?;
        self.refit(ranked, "out-of-bag error".to_owned(), data)
    }

    fn cross_validate(&self, problem: &Problem<'_, L::Task>, monitor: &dyn Monitor) -> Result<Vec<Candidate<P>>> {
        let (folds, score) = (self.folds.split_sample(problem.sample)?, self.score);
        let counter = Counter::new(monitor, folds.len() * self.candidates.len());
        let scores = |learner: &L| problem.cross_validate(learner, &folds, &counter, |trial| trial.score(score));
        // From outside the pool, each small fit would wake a thread and sleep.
        self.rank(|learner| rayon::scope(|_| scores(learner)).map(FoldScores), |mean| score.merit(mean))
    }

    fn rank(&self, judge: impl Fn(&L) -> Result<FoldScores>, merit: impl Fn(f64) -> f64) -> Result<Vec<Candidate<P>>> {
        Error::require_at_most("or more candidates", self.candidates.len(), MAX_CANDIDATES, "use a RandomSearch")?;
        let mut ranked = Vec::new();
        for (number, (settings, learner)) in self.candidates.iter().enumerate() {
            match judge(learner) {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                scores => ranked.push(Candidate { number, settings: settings.clone(), scores }),
            }
        }
        let merit = |own: &Candidate<P>| own.scores.as_ref().map_or(f64::NEG_INFINITY, |scores| merit(scores.mean()));
        ranked.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        ranked.first().map_or(Err(Error::Empty { what: "settings to try" }), |best| best.scores.clone())?;
        Ok(ranked)
    }

    fn refit<O: Outcome<Task = L::Task>>(
        &self,
        ranked: Vec<Candidate<P>>,
        ranked_by: String,
        data: &Dataset<'_, O>,
    ) -> Result<Searched<P, L::Model, O>> {
        Ok(Searched { best: self.candidates[ranked[0].number].1.fit(data)?, ranked, ranked_by })
    }
}

impl<P: Clone + Sync, L: Learner> Learner for GridSearch<P, L> {
    type Task = L::Task;
    type Model = L::Model;
    type Prepared<'a> = (Features<'a>, Schema);

    fn prepare<'a>(&self, x: Features<'a>, schema: &Schema) -> Result<Self::Prepared<'a>> {
        Ok((x, schema.clone()))
    }

    fn fit_prepared(
        &self,
        x: &Self::Prepared<'_>,
        sample: Sample<'_, L::Task>,
        monitor: &dyn Monitor,
    ) -> Result<L::Model> {
        let problem = Problem::inside(x, sample);
        problem.fit(&self.candidates[self.cross_validate(&problem, monitor)?[0].number].1, &Silent)
    }
}

/// How one set of settings fared.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidate<P> {
    /// Its place among the settings as they were given.
    pub number: usize,
    /// The settings.
    pub settings: P,
    /// Its score in each fold, or why it failed.
    pub scores: Result<FoldScores>,
}

/// The outcome of a search. It prints as a ranked table.
#[derive(Debug, Clone)]
pub struct Searched<P, M, O> {
    ranked: Vec<Candidate<P>>,
    ranked_by: String,
    best: Fitted<M, O>,
}

impl<P, M, O> Searched<P, M, O> {
    /// The best candidate, fitted on all rows.
    #[doc(alias = "best_estimator_")]
    pub fn best(&self) -> &Fitted<M, O> {
        &self.best
    }

    /// Takes the best model.
    pub fn into_best(self) -> Fitted<M, O> {
        self.best
    }

    /// The best candidate's settings.
    #[doc(alias = "best_params_")]
    pub fn best_settings(&self) -> &P {
        &self.ranked[0].settings
    }

    /// Every candidate, from best to worst, and then those that failed.
    #[doc(alias = "cv_results_")]
    pub fn candidates(&self) -> &[Candidate<P>] {
        &self.ranked
    }

    /// The name of what they are ranked by.
    pub fn ranked_by(&self) -> &str {
        &self.ranked_by
    }
}

impl<P: Debug, M, O> fmt::Display for Searched<P, M, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = vec![vec!["rank".to_owned(), "settings".to_owned(), self.ranked_by.clone()]];
        let mut failures = String::new();
        for (rank, Candidate { settings, scores, .. }) in (1..).zip(&self.ranked) {
            match scores {
                Ok(scores) => lines.push(vec![format!("{rank}"), format!("{settings:?}"), scores.to_string()]),
                Err(reason) => failures += &(printable(&format!("{settings:?} failed: {reason}")) + "\n"),
            }
        }
        write!(f, "{}{failures}", aligned(&lines, 3))
    }
}
