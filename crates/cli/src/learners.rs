//! The models that `--model` names.

use anyhow::Result;
use tamiz::Monitor;
use tamiz::ensemble::ForestLearner;
use tamiz::prelude::*;

use crate::output;
use crate::settings::{self, ADABOOST, BAGGING, BAYES, BOOSTING, FOREST, KNN, KnnSettings, TREE};

const DEFAULT_K: usize = 5;

/// A configured learner of any kind.
pub(crate) type Fitter =
    Box<dyn Fn(&Dataset<'_, Classes<String>>, &dyn Monitor) -> tamiz::Result<AnyClassifier<String>>>;

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub(crate) enum ModelKind {
    /// A random forest
    #[default]
    Forest,
    /// Extremely randomised trees
    ExtraTrees,
    /// One decision tree
    Tree,
    /// Nearest neighbours, after filling gaps, standardising and one-hot encoding
    Knn,
    /// Bagged decision trees
    Bagging,
    /// AdaBoost of stumps, or of deeper trees
    Adaboost,
    /// Gradient boosting
    Boosting,
    /// Naive Bayes
    Bayes,
}

impl ModelKind {
    pub(crate) fn with_article(self) -> &'static str {
        match self {
            Self::Forest => "a random forest",
            Self::ExtraTrees => "extra trees",
            Self::Tree => "a decision tree",
            Self::Knn => "nearest neighbours",
            Self::Bagging => "bagged trees",
            Self::Adaboost => "AdaBoost",
            Self::Boosting => "gradient boosting",
            Self::Bayes => "naive Bayes",
        }
    }

    pub(crate) fn configure(self, assignments: &[String], seed: u64) -> Result<Fitter> {
        let mut given = settings::Assignments::parse(assignments)?;
        let fitter = match self {
            Self::Forest => forest(RandomForest::new().seed(seed), &mut given)?,
            Self::ExtraTrees => forest(ExtraTrees::new().seed(seed), &mut given)?,
            Self::Tree => {
                let mut tree = DecisionTree::new().seed(seed);
                given.apply(TREE, tree.settings_mut())?;
                fitter(tree)
            }
            Self::Bagging => {
                let mut tree = DecisionTree::new();
                given.apply(TREE, tree.settings_mut())?;
                let mut bagging = Bagging::new(tree).seed(seed);
                given.apply(BAGGING, bagging.settings_mut())?;
                fitter(bagging)
            }
            Self::Adaboost => {
                let mut tree = DecisionTree::new().max_depth(1).seed(seed);
                given.apply(TREE, tree.settings_mut())?;
                let mut adaboost = AdaBoost::of(tree);
                given.apply(ADABOOST, adaboost.settings_mut())?;
                fitter(adaboost)
            }
            Self::Boosting => {
                let mut boosting = GradientBoosting::new().seed(seed);
                given.apply(BOOSTING, boosting.settings_mut())?;
                fitter(boosting)
            }
            Self::Knn => {
                let mut knn = KnnSettings::default();
                given.apply(KNN, &mut knn)?;
                knn_fitter(knn)
            }
            Self::Bayes => {
                let mut bayes = NaiveBayes::new();
                given.apply(BAYES, bayes.settings_mut())?;
                fitter(bayes)
            }
        };
        given.finish().map(|()| fitter)
    }
}

fn forest<const EXTRA: bool>(
    mut forest: ForestLearner<tamiz::Classification, EXTRA>,
    given: &mut settings::Assignments<'_>,
) -> Result<Fitter> {
    given.apply(FOREST, forest.settings_mut())?;
    given.apply(TREE, &mut forest.settings_mut().tree)?;
    Ok(fitter(forest))
}

fn fitter(learner: impl Learner<Task = tamiz::Classification, Model: Into<AnyModel>> + Clone + 'static) -> Fitter {
    Box::new(move |data, monitor| {
        if !has_text(data) {
            return Ok(learner.fit_with(data, monitor)?.into_any());
        }
        output::note("Each word of the text becomes a column of counts.");
        Ok(Pipeline::new().step(BagOfWords::new()).learner(learner.clone()).fit_with(data, monitor)?.into_any())
    })
}

fn has_text(data: &Dataset<'_, Classes<String>>) -> bool {
    data.features().schema().kinds().any(|kind| *kind == tamiz::ColumnKind::Text)
}

fn knn_fitter(knn: KnnSettings) -> Fitter {
    Box::new(move |data, monitor| fit_knn(&knn, data, monitor))
}

fn fit_knn(
    knn: &KnnSettings,
    data: &Dataset<'_, Classes<String>>,
    monitor: &dyn Monitor,
) -> tamiz::Result<AnyClassifier<String>> {
    let (mut steps, mut told) =
        (Pipeline::new().step(Imputer::median()), vec!["gaps in numbers are filled with the median"]);
    if knn.standardise {
        steps = steps.step(StandardScaler::new());
        told.push("numbers are standardised");
    }
    if has_text(data) {
        steps = steps.step(BagOfWords::new().tf_idf(true));
        told.push("words are weighted by TF-IDF");
    }
    output::note(&format!("For nearest neighbours, {}, and categories are one-hot encoded.", told.join(", ")));

    let n_rows = data.weights().map_or(data.n_rows(), |weights| weights.iter().filter(|&&weight| weight > 0.0).count());
    let learner =
        KNeighbors::new().k(knn.k.unwrap_or(DEFAULT_K.min(n_rows))).weighting(knn.weighting).metric(knn.metric.clone());
    Ok(steps.step(OneHotEncoder::new()).learner(learner).fit_with(data, monitor)?.into_any())
}
