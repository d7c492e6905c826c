//! The models that `--model` names, each with the preprocessing that it needs.

use anyhow::{Context, Result};
use tamiz::ensemble::{BoostingLearner, ForestLearner};
use tamiz::neighbors::KnnLearner;
use tamiz::prelude::*;
use tamiz::tree::TreeLearner;
use tamiz::{ColumnKind, Task};

use crate::job::Job;
use crate::settings::{ADABOOST, Assignments, BAGGING, BAYES, BOOSTING, FOREST, KNN, KnnSettings, TREE};

const DEFAULT_K: usize = 5;

/// Trees look at every word's column in turn, and rare words tell them little.
const WORDS_FOR_TREES: usize = 1000;

#[derive(Debug, Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum ModelKind {
    /// A random forest
    #[default]
    #[value(alias = "random-forest")]
    Forest,
    /// Extremely randomised trees
    ExtraTrees,
    /// Gradient boosting
    #[value(alias = "gradient-boosting")]
    Boosting,
    /// Nearest neighbours, after filling gaps, standardising and one-hot encoding
    Knn,
    /// Naive Bayes
    #[value(alias = "naive-bayes")]
    Bayes,
    /// One decision tree
    #[value(alias = "decision-tree")]
    Tree,
    /// Bagged decision trees
    Bagging,
    /// AdaBoost of stumps, or of deeper trees
    Adaboost,
    /// The commonest class or the mean, whatever the columns say
    Baseline,
}

/// What a learner's defaults and preprocessing depend on.
pub(crate) struct Needs {
    has_text: bool,
    /// The fewest rows that it will be fitted on.
    n_rows: usize,
    seed: u64,
}

impl Needs {
    /// With folds, a fit gets at least half of the rows.
    pub(crate) fn of<J: Job>(data: &Dataset<'_, J>, has_folds: bool, seed: u64) -> Self {
        let n_rows = (0..data.n_rows()).filter(|&row| data.sample().weight(row) > 0.0).count();
        let has_text = data.features().schema().kinds().any(|kind| *kind == ColumnKind::Text);
        Self { has_text, n_rows: if has_folds { (n_rows / 2).max(1) } else { n_rows }, seed }
    }
}

impl ModelKind {
    pub(crate) fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// What `tune` tries unless it is told.
    pub(crate) fn default_grid(self) -> &'static [&'static str] {
        match self {
            Self::Forest | Self::ExtraTrees => {
                &["max_features=sqrt,half_sqrt,twice_sqrt,all", "min_samples_leaf=1,3,10"]
            }
            Self::Boosting => &["learning_rate=0.1,0.03", "n_rounds=100,300", "max_leaves=31,7"],
            Self::Knn => &["k=5,1,3,9,15,25", "weighting=uniform,distance"],
            Self::Bayes => &["alpha=1,0.01,0.1,0.3,3,10"],
            Self::Tree => &["max_depth=2,3,5,8,12,none", "min_samples_leaf=20,5,1"],
            Self::Bagging => &["n_models=10,50", "sample_size=1.0,0.5", "columns=1.0,0.7"],
            Self::Adaboost => &["max_depth=1,2,4", "n_rounds=50,200", "learning_rate=1,0.3"],
            Self::Baseline => &[],
        }
    }

    /// What is done to the columns before this kind of model sees them.
    pub(crate) fn preparation(self, needs: &Needs) -> Option<String> {
        let numbers = "Gaps in numbers are filled with the median, and categories are one-hot encoded.";
        match (self, needs.has_text) {
            (Self::Knn, false) => Some(numbers.to_owned()),
            (Self::Knn, true) => Some(format!("{numbers} Words are weighted by TF-IDF.")),
            (Self::Baseline, _) | (_, false) => None,
            (Self::Bayes, true) => Some("Each word of the text becomes a column of counts.".to_owned()),
            (_, true) => Some(format!("The {WORDS_FOR_TREES} commonest words of each text become columns of counts.")),
        }
    }

    pub(crate) fn configure<J: Job>(self, assignments: &[String], needs: &Needs) -> Result<AnyLearner<J::Task>> {
        let mut given = Assignments::parse(assignments, J::Task::HAS_CLASSES)?;
        let (learner, words) = match self {
            Self::Baseline => (AnyLearner::new(Baseline::new()), None),
            Self::Knn => (neighbours(&mut given, needs)?, None),
            Self::Bayes => {
                let mut bayes = NaiveBayes::new();
                given.apply(BAYES, bayes.settings_mut())?;
                let bayes = J::only_classifier(AnyLearner::new(bayes));
                (bayes.context("naive Bayes predicts only classes: choose another --model")?, Some(BagOfWords::new()))
            }
            _ => (self.of_trees(&mut given, needs.seed)?, Some(BagOfWords::new().max_words(WORDS_FOR_TREES))),
        };
        given.finish(&self.name())?;
        Ok(match words.filter(|_| needs.has_text) {
            Some(words) => AnyLearner::new(Pipeline::new().step(words).learner(learner)),
            None => learner,
        })
    }

    fn of_trees<T: Task>(self, given: &mut Assignments<'_>, seed: u64) -> Result<AnyLearner<T>> {
        let mut tree = |mut tree: TreeLearner<T>| given.apply(TREE, tree.settings_mut()).map(|()| tree);
        Ok(match self {
            Self::Forest => forest(ForestLearner::<T, false>::new().seed(seed), given)?,
            Self::ExtraTrees => forest(ForestLearner::<T, true>::new().seed(seed), given)?,
            Self::Bagging => {
                let mut bagging = Bagging::new(tree(TreeLearner::new())?).seed(seed);
                given.apply(BAGGING, bagging.settings_mut()).map(|()| AnyLearner::new(bagging))?
            }
            Self::Adaboost => {
                let depth = if T::HAS_CLASSES { 1 } else { 3 };
                let mut adaboost = AdaBoost::of(tree(TreeLearner::new().max_depth(depth).seed(seed))?);
                given.apply(ADABOOST, adaboost.settings_mut()).map(|()| AnyLearner::new(adaboost))?
            }
            Self::Boosting => {
                let mut boosting = BoostingLearner::<T>::new().seed(seed);
                given.apply(BOOSTING, boosting.settings_mut()).map(|()| AnyLearner::new(boosting))?
            }
            _ => AnyLearner::new(tree(TreeLearner::new().seed(seed))?),
        })
    }
}

fn forest<T: Task, const EXTRA: bool>(
    mut forest: ForestLearner<T, EXTRA>,
    given: &mut Assignments<'_>,
) -> Result<AnyLearner<T>> {
    given.apply(FOREST, forest.settings_mut())?;
    given.apply(TREE, &mut forest.settings_mut().tree)?;
    Ok(AnyLearner::new(forest))
}

fn neighbours<T: Task>(given: &mut Assignments<'_>, needs: &Needs) -> Result<AnyLearner<T>> {
    let (mut settings, mut steps) = (KnnSettings::default(), Pipeline::new().step(Imputer::median()));
    given.apply(KNN, &mut settings)?;
    if settings.standardise {
        steps = steps.step(StandardScaler::new());
    }
    if needs.has_text {
        steps = steps.step(BagOfWords::new().tf_idf(true));
    }
    // By Euclidean distance, a text with no known word would be near to every other.
    let metric = settings.metric.unwrap_or(if needs.has_text { Metric::Cosine } else { Metric::Euclidean });
    let knn = KnnLearner::<T>::new().k(settings.k.unwrap_or(DEFAULT_K.min(needs.n_rows)));
    Ok(AnyLearner::new(steps.step(OneHotEncoder::new()).learner(knn.weighting(settings.weighting).metric(metric))))
}
