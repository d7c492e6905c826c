//! Every built-in learner keeps the contract.

use tamiz::prelude::*;
use tamiz::{Classification, Monitor, Sample, Schema};
use tamiz_conformance::{Job, Weights, failures, problems, zoo};

fn assert_all_conform<T: Job>(entries: Vec<zoo::Entry<T>>) {
    let failed: Vec<_> = entries
        .iter()
        .map(|(name, learner, weights)| (name, failures(learner, *weights)))
        .filter(|own| !own.1.is_empty())
        .collect();
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
fn every_classifier_conforms() {
    assert_all_conform(zoo::classifiers());
}

#[test]
fn every_regressor_conforms() {
    assert_all_conform(zoo::regressors());
}

#[test]
fn a_learner_that_ignores_weights_is_found_out() {
    struct Careless;
    impl Learner for Careless {
        type Task = Classification;
        type Model = tamiz::eval::BaselineModel;
        type Prepared<'a> = ();

        fn prepare(&self, _: Features<'_>, _: &Schema) -> tamiz::Result<()> {
            Ok(())
        }

        fn fit_prepared(
            &self,
            (): &(),
            sample: Sample<'_, Classification>,
            monitor: &dyn Monitor,
        ) -> tamiz::Result<Self::Model> {
            Baseline::new().fit_prepared(&(), Sample { weights: None, ..sample }, monitor)
        }
    }
    assert!(
        failures(&Careless, Weights::CountOnce)
            .contains(&"zero_weight_equals_leaving_the_row_out, on counts".to_owned())
    );
}

/// Each setting at each of some wild values gives an error, or a model with finite answers.
#[test]
fn no_setting_panics() {
    let data = &problems::all::<Classification>()[0].1;
    let (tree, forest, boosting) =
        (DecisionTree::new, || RandomForest::new().n_trees(2), || GradientBoosting::new().n_rounds(2));
    macro_rules! try_each {
        ($value:ident in $values:expr => $($learner:expr),*) => {for $value in $values {$(
            if let Ok(model) = $learner.fit(data) {
                let shares = model.predict_proba(data).unwrap();
                assert!(shares.iter().all(|share| share.is_finite()), "{} at {:?}", stringify!($learner), $value);
            }
        )*}};
    }
    try_each!(n in [0, 1, usize::MAX / 2, usize::MAX] =>
        tree().max_depth(n), tree().max_leaves(n), tree().min_samples_leaf(n), tree().min_samples_split(n),
        tree().max_features(MaxFeatures::Count(n)), forest().n_trees(n), forest().first_tree(n), forest().sample_size(SampleSize::Count(n)),
        boosting().n_rounds(n), boosting().max_leaves(n), boosting().max_depth(n), boosting().min_samples_leaf(n), boosting().max_bins(n),
        boosting().early_stopping(n), AdaBoost::new().n_rounds(n), Bagging::new(tree()).n_models(n), KNeighbors::new().k(n),
        Pipeline::new().step(Binner::quantiles(n)).learner(tree()), Thresholded::at(tree(), 0.5).class(n),
        Calibrated::sigmoid(tree()).folds(Folds::plain(n)), Calibrated::sigmoid(tree()).folds(Folds::plain(2).repeats(n)),
        Calibrated::isotonic(tree()).folds(Folds::time_ordered(n)), Thresholded::tuned(tree(), Score::F1(Average::Class(n)))
    );
    try_each!(x in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -1.0, 0.0, 5e-324, 1.0, 100.0, 1e250, f64::MAX] =>
        tree().min_gain(x), tree().ccp_alpha(x), tree().max_features(MaxFeatures::Fraction(x)),
        tree().class_weights(ClassWeights::Given(vec![x, 1.0, x])), forest().sample_size(SampleSize::Fraction(x)),
        boosting().learning_rate(x), boosting().l2(x), boosting().row_share(x), boosting().column_share(x),
        boosting().early_stopping(1).validation_share(x), AdaBoost::new().learning_rate(x), KNeighbors::new().metric(Metric::Minkowski(x)),
        MultinomialNb::new().alpha(x), ComplementNb::new().alpha(x), CategoricalNb::new().alpha(x), BernoulliNb::new().threshold(x),
        GaussianNb::new().priors([x, 0.0, 0.0]), Pipeline::new().step(Imputer::constant(x)).learner(tree()), Thresholded::at(tree(), x)
    );
}
