//! Every built-in learner, with settings that are small but reach each of its parts.

use tamiz::ensemble::{BoostingLearner, ForestLearner};
use tamiz::neighbors::KnnLearner;
use tamiz::prelude::*;
use tamiz::tree::TreeLearner;
use tamiz::{Regression, Task};

use crate::Weights::{self, AreCopies, CountOnce};

/// A name, a learner, and what weights mean to it.
pub type Entry<T> = (&'static str, AnyLearner<T>, Weights);

macro_rules! entries {
    ($($name:literal, $weights:ident: $learner:expr;)*) => { vec![$(($name, AnyLearner::new($learner), $weights)),*] };
}

fn of_either_task<T: Task>() -> Vec<Entry<T>> {
    let (tree, knn, boosting) =
        (TreeLearner::<T>::new, KnnLearner::<T>::new, || BoostingLearner::<T>::new().n_rounds(6));
    let numbers = Pipeline::new().step(Imputer::median()).step(Imputer::constant_level("none"));
    entries! {
        "baseline", AreCopies: Baseline::new();
        "tree", AreCopies: tree();
        "small-tree", AreCopies: tree().max_leaves(6).ccp_alpha(0.001);
        "forest", CountOnce: ForestLearner::<T, false>::new().n_trees(6);
        "extra-trees", CountOnce: ForestLearner::<T, true>::new().n_trees(6).min_samples_leaf(3);
        "bagging", CountOnce: Bagging::new(tree().max_depth(4)).n_models(4).max_features(MaxFeatures::Count(3));
        "adaboost", AreCopies: AdaBoost::of(tree().max_depth(2)).n_rounds(6);
        "boosting", AreCopies: boosting().min_samples_leaf(1).max_leaves(4);
        "sampled-boosting", CountOnce: boosting().row_share(0.7).column_share(0.7).early_stopping(2);
        "knn", CountOnce: knn();
        "knn-manhattan", CountOnce: knn().metric(Metric::Manhattan).weighting(Weighting::InverseDistance);
        "knn-chebyshev", CountOnce: knn().metric(Metric::Chebyshev);
        "knn-minkowski", CountOnce: knn().metric(Metric::Minkowski(3.0));
        "knn-cosine", CountOnce: knn().metric(Metric::Cosine);
        "knn-mahalanobis", CountOnce: knn().metric(Metric::Mahalanobis);
        "bagged-knn", CountOnce: Bagging::new(knn().k(3)).n_models(3);
        "scaled-knn", CountOnce: numbers.clone().step(StandardScaler::new()).step(BagOfWords::new().tf_idf(true)).step(OneHotEncoder::new()).learner(knn());
        "encoded-tree", AreCopies: numbers.step(RobustScaler::new()).step(OneHotEncoder::new()).step(Normalizer::l2()).learner(tree().max_depth(3));
        "binned-forest", CountOnce: Pipeline::new().step(Imputer::commonest()).step(Binner::quantiles(4)).learner(ForestLearner::<T, false>::new().n_trees(3));
        "searched-tree", CountOnce: GridSearch::over([1, 3], |depth| tree().max_depth(depth)).folds(Folds::stratified(2));
    }
}

/// The classifiers.
pub fn classifiers() -> Vec<Entry<tamiz::Classification>> {
    let own = entries! {
        "entropy-tree", AreCopies: DecisionTree::new().criterion(Criterion::Entropy).class_weights(ClassWeights::Balanced).max_depth(4);
        "voting-forest", CountOnce: RandomForest::new().n_trees(5).voting(Voting::Majority).balanced_sampling(true);
        "gaussian-nb", AreCopies: GaussianNb::new();
        "categorical-nb", AreCopies: CategoricalNb::new();
        "multinomial-nb", AreCopies: MultinomialNb::new().alpha(0.0);
        "complement-nb", AreCopies: ComplementNb::new();
        "bernoulli-nb", AreCopies: BernoulliNb::new().threshold(1.0);
        "mixed-nb", AreCopies: Pipeline::new().step(BagOfWords::new()).learner(NaiveBayes::new());
        "binned-nb", AreCopies: Pipeline::new().step(MinMaxScaler::new()).step(Binner::uniform(5)).learner(CategoricalNb::new());
        "normalised-nb", AreCopies: Pipeline::new().step(Imputer::mean()).step(Normalizer::l1()).learner(NaiveBayes::new());
        "voting-nb", CountOnce: Bagging::new(NaiveBayes::new()).n_models(3).voting(Voting::Majority);
        "boosted-nb", AreCopies: AdaBoost::of(NaiveBayes::new()).n_rounds(3);
        "sigmoid", CountOnce: Calibrated::sigmoid(NaiveBayes::new());
        "isotonic", CountOnce: Calibrated::isotonic(DecisionTree::new().max_depth(3));
        "threshold", AreCopies: Thresholded::at(NaiveBayes::new(), 0.2);
        "tuned-threshold", CountOnce: Thresholded::tuned(NaiveBayes::new(), Score::F1(Average::Class(2)));
    };
    [of_either_task(), own].concat()
}

/// The regressors.
pub fn regressors() -> Vec<Entry<Regression>> {
    let boosting = |loss| GradientBoostingRegressor::new().n_rounds(6).loss(loss);
    let own = entries! {
        "absolute-boosting", CountOnce: boosting(Loss::Absolute);
        "huber-boosting", CountOnce: boosting(Loss::Huber(0.5));
        "quantile-boosting", CountOnce: boosting(Loss::Quantile(0.8));
    };
    [of_either_task(), own].concat()
}

/// A learner's name, a model that it fitted, and rows to ask it about.
pub type Sample<O> = (&'static str, tamiz::Fitted<AnyModel, O>, Features<'static>);

/// Each learner's model of the richest problem that it takes, and the rows of that problem.
///
/// # Panics
/// If a learner takes none.
pub fn fitted<T: crate::Job>(entries: Vec<Entry<T>>) -> Vec<Sample<T::Outcome>> {
    let problems = crate::problems::all::<T>();
    let fit = |(name, learner, _): Entry<T>| {
        let mut fits = problems
            .iter()
            .rev()
            .filter_map(|(_, data)| Some((name, learner.fit(data).ok()?, data.features().clone())));
        fits.next().expect("every learner takes counts")
    };
    entries.into_iter().map(fit).collect()
}
