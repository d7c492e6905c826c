//! Dividing rows into folds.

use std::collections::BTreeMap;

use tamiz_core::random::{self, Generator, SliceRandom};
use tamiz_core::{Dataset, Error, Outcome, Result, Sample, Sequence, Targets, Task};

const MAX_REPEATS: usize = 10_000;

/// A way to divide rows into folds. Rows of weight 0 are in none. The default is five stratified folds.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Folds {
    scheme: Scheme,
    n_folds: usize,
    repeats: usize,
    seed: u64,
}

#[derive(Debug, Clone, PartialEq)]
enum Scheme {
    Plain,
    Stratified,
    /// Each row's group, numbered from 0.
    Grouped(Vec<usize>),
    LeaveOneOut,
    TimeOrdered,
}

/// The rows that one fit is tested on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fold {
    test: Vec<usize>,
    /// No row from here on is trained on.
    end: usize,
}

impl Fold {
    /// The rows that are held out, ascending.
    pub fn test_rows(&self) -> &[usize] {
        &self.test
    }

    /// The rows that are trained on, ascending.
    pub fn train_rows(&self) -> Vec<usize> {
        let mut held_out = self.test.iter().copied().peekable();
        (0..self.end).filter(|row| held_out.next_if_eq(row).is_none()).collect()
    }
}

impl Default for Folds {
    fn default() -> Self {
        Self::stratified(5)
    }
}

impl Folds {
    fn of(scheme: Scheme, n_folds: usize) -> Self {
        Self { scheme, n_folds, repeats: 1, seed: random::DEFAULT_SEED }
    }

    /// Shuffled folds whose sizes differ by at most one row.
    #[doc(alias = "KFold")]
    pub fn plain(n_folds: usize) -> Self {
        Self::of(Scheme::Plain, n_folds)
    }

    /// Like [`plain`](Self::plain), and each class is spread as evenly. A class may have fewer rows than there are folds.
    /// For a regression these are plain folds.
    #[doc(alias = "StratifiedKFold")]
    pub fn stratified(n_folds: usize) -> Self {
        Self::of(Scheme::Stratified, n_folds)
    }

    /// Folds that keep the rows of each group, such as one patient's, together. `groups` has an entry for each row.
    #[doc(alias = "GroupKFold")]
    pub fn grouped<G: Ord + Clone>(n_folds: usize, groups: impl Sequence<Item = G>) -> Self {
        let (groups, mut numbers) = (groups.items(), BTreeMap::new());
        let numbered = groups.iter().map(|group| {
            let next = numbers.len();
            *numbers.entry(group).or_insert(next)
        });
        Self::of(Scheme::Grouped(numbered.collect()), n_folds)
    }

    /// A fold for each row.
    pub fn leave_one_out() -> Self {
        Self::of(Scheme::LeaveOneOut, 2)
    }

    /// For rows in order of time: each of the last `n_folds` equal stretches is predicted from the rows before it.
    #[doc(alias = "TimeSeriesSplit")]
    pub fn time_ordered(n_folds: usize) -> Self {
        Self::of(Scheme::TimeOrdered, n_folds)
    }

    /// Divides the rows this many times, each with another shuffle. The default is 1.
    #[doc(alias = "RepeatedKFold")]
    pub fn repeats(self, repeats: usize) -> Self {
        Self { repeats, ..self }
    }

    /// The seed of the shuffles.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The folds of `data`.
    ///
    /// # Errors
    /// There are fewer than two folds, or more folds than rows or groups, or folds with no shuffle are repeated.
    pub fn split<O: Outcome>(&self, data: &Dataset<'_, O>) -> Result<Vec<Fold>> {
        self.split_sample(data.sample())
    }

    pub(crate) fn split_sample<T: Task>(&self, sample: Sample<'_, T>) -> Result<Vec<Fold>> {
        let rows: Vec<usize> = (0..sample.targets.len()).filter(|&row| sample.weight(row) > 0.0).collect();
        let shuffles = !matches!(self.scheme, Scheme::LeaveOneOut | Scheme::TimeOrdered);
        let most_repeats = if shuffles { MAX_REPEATS } else { 1 };
        let allowed = format!("from 1 to {most_repeats} for these folds");
        Error::require((1..=most_repeats).contains(&self.repeats), "repeats", self.repeats, &allowed)?;
        let most = rows.len() - usize::from(self.scheme == Scheme::TimeOrdered).min(rows.len());
        let allowed = format!("at least 2, and at most {most} for {} rows", rows.len());
        Error::require((2..=most).contains(&self.n_folds), "the number of folds", self.n_folds, &allowed)?;

        let mut folds = Vec::new();
        for repeat in 0..self.repeats {
            for mut test in self.divide(&rows, sample.any_targets(), &mut random::stream(self.seed, repeat as u64))? {
                test.sort_unstable();
                let end = if self.scheme == Scheme::TimeOrdered { test[0] } else { sample.targets.len() };
                folds.push(Fold { test, end });
            }
        }
        Ok(folds)
    }

    fn divide(&self, rows: &[usize], targets: Targets<'_>, generator: &mut Generator) -> Result<Vec<Vec<usize>>> {
        Ok(match &self.scheme {
            Scheme::LeaveOneOut => rows.iter().map(|&row| vec![row]).collect(),
            Scheme::TimeOrdered => {
                let size = rows.len() / (self.n_folds + 1);
                rows[rows.len() - size * self.n_folds..].chunks(size).map(<[usize]>::to_vec).collect()
            }
            Scheme::Grouped(groups) => {
                Error::require_length("groups", groups.len(), targets.n_rows())?;
                self.pack_groups(rows, groups, generator)?
            }
            Scheme::Plain | Scheme::Stratified => {
                let mut deck = rows.to_vec();
                deck.shuffle(generator);
                if let (Scheme::Stratified, Targets::Classes { classes, .. }) = (&self.scheme, targets) {
                    deck.sort_by_key(|&row| classes[row]);
                }
                // Dealing on from one class to the next keeps the folds even, as well as each class.
                (0..self.n_folds).map(|fold| deck[fold..].iter().step_by(self.n_folds).copied().collect()).collect()
            }
        })
    }

    /// From the largest group down, each joins the fold with the fewest rows.
    fn pack_groups(&self, rows: &[usize], groups: &[usize], generator: &mut Generator) -> Result<Vec<Vec<usize>>> {
        let mut sorted = rows.to_vec();
        sorted.sort_by_key(|&row| groups[row]);
        let mut members: Vec<&[usize]> = sorted.chunk_by(|&a, &b| groups[a] == groups[b]).collect();
        let allowed = format!("at most {}, the number of groups", members.len());
        Error::require(self.n_folds <= members.len(), "the number of folds", self.n_folds, &allowed)?;
        members.sort_unstable_by_key(|group| group[0]);
        members.shuffle(generator);
        members.sort_by_key(|group| std::cmp::Reverse(group.len()));

        let mut folds = vec![Vec::new(); self.n_folds];
        let mut by_size: std::collections::BTreeSet<(usize, usize)> = (0..self.n_folds).map(|fold| (0, fold)).collect();
        for group in members {
            let (size, fold) = by_size.pop_first().expect("there are folds");
            folds[fold].extend(group);
            by_size.insert((size + group.len(), fold));
        }
        Ok(folds)
    }
}
