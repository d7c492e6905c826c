//! The number of threads changes no bit.

use tamiz::ndarray::Array2;
use tamiz::prelude::*;

fn at_each_thread_count<R: PartialEq + Send>(job: impl Fn() -> R + Sync) {
    let [one, two, seven] =
        [1, 2, 7].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&job));
    assert!(one == two && one == seven);
}

#[test]
fn a_forest_and_all_that_is_measured_on_it() {
    let x = Array2::from_shape_fn((200, 3), |(i, column)| ([37, 53, 71][column] * i % [101, 103, 107][column]) as f64);
    let data = Dataset::new(&x, (0..200).map(|i| i * i % 7 % 3).collect::<Vec<_>>()).unwrap();
    at_each_thread_count(|| {
        let forest = RandomForest::new().n_trees(50).min_samples_leaf(5).fit(&data).unwrap();
        let measured = (forest.out_of_bag(&data), forest.permutation_importances(&data), forest.strength(&data));
        (forest.to_bytes().unwrap(), forest.predict_proba(&x), forest.importances(), measured)
    });
}

#[test]
fn regressors_and_a_tree_that_is_grown_in_branches() {
    let data = datasets::friedman(6000, 6, 1.0, 1).unwrap();
    at_each_thread_count(|| {
        let tree = DecisionTreeRegressor::new().max_features(MaxFeatures::Count(2)).fit(&data).unwrap();
        assert_eq!(tree.predict(&data).unwrap(), data.targets());
        let extra = ExtraTreesRegressor::new().n_trees(10).min_samples_leaf(5).fit(&data).unwrap();
        (tree.to_bytes().unwrap(), extra.predict(&data))
    });
}

#[test]
fn neighbours_naive_bayes_and_scalers() {
    let data = datasets::Problem::new(9000, 12).n_classes(3).generate(1).unwrap();
    at_each_thread_count(|| {
        let knn = Pipeline::new()
            .step(StandardScaler::new())
            .learner(KNeighbors::new().weighting(Weighting::InverseDistance));
        let counts = Pipeline::new().step(MinMaxScaler::new()).learner(MultinomialNb::new());
        let models: [AnyClassifier<u32>; 3] = [
            knn.fit(&data).unwrap().into_any(),
            GaussianNb::new().fit(&data).unwrap().into_any(),
            counts.fit(&data).unwrap().into_any(),
        ];
        models.map(|model| (model.to_bytes().unwrap(), model.predict_proba(&data).unwrap()))
    });
}

#[test]
fn boosting_and_bagging() {
    for n_classes in [2, 3] {
        let data = datasets::Problem::new(40_000, 5).n_classes(n_classes).generate(1).unwrap();
        at_each_thread_count(|| {
            let boosting = GradientBoosting::new().n_rounds(3).column_share(0.8).early_stopping(2).fit(&data).unwrap();
            let bagging = Bagging::new(AdaBoost::new().n_rounds(3)).n_models(2).fit(&data).unwrap();
            (boosting.to_bytes().unwrap(), boosting.predict_proba(&data), bagging.to_bytes().unwrap())
        });
    }
}
