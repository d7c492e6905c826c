//! Folds, cross-validation, search, and the learners that are built on them.

use std::collections::BTreeSet;

use tamiz_bayes::{GaussianNb, NaiveBayes};
use tamiz_ensemble::prelude::*;
use tamiz_eval::core::random::Rng;
use tamiz_eval::core::{Classification, Learner};
use tamiz_eval::ndarray::{Array2, Axis};
use tamiz_eval::prelude::*;
use tamiz_neighbors::KNeighbors;

fn counting(labels: &[u8]) -> Dataset<'static, Classes<u8>> {
    Dataset::new(Array2::from_shape_fn((labels.len(), 1), |(row, _)| row as f64), labels).unwrap()
}

fn tests_of(folds: &Folds, data: &Dataset<'_, Classes<u8>>) -> Vec<Vec<usize>> {
    folds.split(data).unwrap().iter().map(|fold| fold.test_rows().to_vec()).collect()
}

#[test]
fn a_class_with_fewer_rows_than_folds_is_spread_and_keeps_its_column() {
    let data = counting(b"aaaaaaabcc");
    assert!(tests_of(&Folds::stratified(5), &data).iter().all(|rows| rows.len() == 2 && rows != &[8, 9]));
    let out_of_fold = cross_validate(&DecisionTree::new(), &data, &Folds::stratified(5)).unwrap().out_of_fold();
    let shares = out_of_fold.probabilities().unwrap();
    assert_eq!((shares.ncols(), shares[[7, 1]]), (3, 0.0));
}

#[test]
fn stratified_folds_test_each_row_once_and_seeds_pair_rows_differently() {
    let data = counting(b"aaaaaaaaaabbbbbbbbbb");
    let [one, two] =
        [1, 2].map(|seed| tests_of(&Folds::stratified(10).seed(seed), &data).into_iter().collect::<BTreeSet<_>>());
    assert!(one.iter().all(|rows| rows.len() == 2 && rows[0] < 10 && rows[1] >= 10));
    assert_eq!(one.iter().flatten().collect::<BTreeSet<_>>().len(), 20);
    assert_ne!(one, two);
}

#[test]
fn groups_stay_whole_and_time_runs_forward() {
    let data = counting(b"abababab");
    let grouped = tests_of(&Folds::grouped(2, ["x", "y", "x", "x", "z", "y", "x", "z"]), &data);
    assert_eq!(grouped, [[0, 2, 3, 6], [1, 4, 5, 7]]);
    let timed = Folds::time_ordered(3).split(&data).unwrap();
    assert_eq!((timed[1].train_rows(), timed[1].test_rows()), (vec![0, 1, 2, 3], &[4, 5][..]));
    assert_eq!(
        (tests_of(&Folds::leave_one_out(), &data).len(), tests_of(&Folds::plain(4).repeats(3), &data).len()),
        (8, 12)
    );
    for folds in
        [Folds::plain(1), Folds::plain(9), Folds::time_ordered(8), Folds::grouped(2, [0; 8]), Folds::grouped(2, [0, 1])]
    {
        assert!(folds.split(&data).is_err(), "{folds:?}");
    }
}

/// A fold's model is exactly the model of a table that never had the held-out rows.
fn assert_nothing_leaks(learner: &impl Learner<Task = Classification>) {
    let penguins = datasets::penguins();
    let table = penguins.features().as_table().unwrap();
    let rare = Column::categorical((0..344).map(|row| format!("level {}", row % 300)));
    let notes = Column::text((0..344).map(|row| format!("word{} common", row % 200)));
    let columns = table.names().iter().map(String::as_str).zip(table.columns().iter().cloned());
    let data = Dataset::new(Table::new(columns.chain([("rare", rare), ("notes", notes)])).unwrap(), penguins.labels())
        .unwrap();

    let folds = Folds::stratified(3);
    for (fold, found) in folds.split(&data).unwrap().iter().zip(cross_validate(learner, &data, &folds).unwrap().folds())
    {
        let alone = learner.fit(&data.subset(&fold.train_rows()).unwrap()).unwrap();
        let expected = alone.predict_proba(&data).unwrap().select(Axis(0), fold.test_rows());
        assert!((&found.probabilities().unwrap() - expected).iter().all(|gap| gap.abs() < 1e-9));
    }
}

#[test]
fn nothing_leaks_from_a_held_out_fold() {
    let words = Pipeline::new().step(BagOfWords::new().tf_idf(true));
    let scaled = Pipeline::new().step(Imputer::median()).step(StandardScaler::new()).step(BagOfWords::new());
    let knn = KNeighbors::new().weighting(tamiz_neighbors::Weighting::InverseDistance);
    assert_nothing_leaks(&scaled.step(OneHotEncoder::new()).learner(knn));
    assert_nothing_leaks(&words.clone().learner(NaiveBayes::new()));
    assert_nothing_leaks(&words.clone().learner(RandomForest::new().n_trees(5)));
    assert_nothing_leaks(&words.learner(GradientBoosting::new().n_rounds(5)));
}

#[test]
fn a_search_ranks_lists_failures_and_refits_the_winner() {
    let (data, knn) = (datasets::wine(), |(k, metric)| KNeighbors::new().k(k).metric(metric));
    let grid = ([1000, 1, 40], [Metric::Euclidean, Metric::Manhattan]).combinations();
    let search = GridSearch::over(grid, knn).score(Score::LogLoss).fit(&data).unwrap();
    assert_eq!(search.best_settings().0, 40);
    assert_eq!(search.best(), &knn(search.best_settings().clone()).fit(&data).unwrap());
    let alone = cross_validate(&knn(search.best_settings().clone()), &data, &Folds::default()).unwrap();
    assert_eq!(search.candidates()[0].scores, alone.scores(Score::LogLoss));
    assert!(search.to_string().contains("(1000, Euclidean) failed: k is 1000"), "{search}");
    assert!(GridSearch::over([1000], |k| KNeighbors::new().k(k)).fit(&data).is_err());
}

#[test]
fn forests_are_ranked_out_of_bag_and_settings_can_be_drawn() {
    let (data, forest) = (datasets::wine(), |leaf| RandomForest::new().n_trees(30).min_samples_leaf(leaf));
    let search = GridSearch::over([55, 1], forest).fit_out_of_bag(&data).unwrap();
    assert_eq!(search.best_settings(), &1);
    assert_eq!(
        search.candidates()[0].scores.as_ref().unwrap().mean(),
        search.best().out_of_bag(&data).unwrap().error()
    );
    let drawn = RandomSearch::over(4, 7, |generator| generator.random_range(1..1000), forest).fit(&data).unwrap();
    assert_eq!(drawn.candidates().iter().map(|own| own.settings).collect::<BTreeSet<_>>().len(), 4);
}

#[test]
fn curves_show_learning_and_overfitting() {
    let (data, folds) = (datasets::moons(400, 0.3, 1).unwrap(), Folds::stratified(4));
    let learning = learning_curve(&KNeighbors::new(), [0.02, 1.0], &data, &folds, Score::Accuracy).unwrap().points;
    assert_eq!((learning[0].at, learning[1].at), (6, 300));
    assert!(learning[1].held_out.mean() > learning[0].held_out.mean() + 0.05);
    let by_k = validation_curve([1, 15], |k| KNeighbors::new().k(k), &data, &folds, Score::Accuracy).unwrap().points;
    assert!(by_k[0].train.mean() == 1.0 && by_k[1].held_out.mean() > by_k[0].held_out.mean());
}

#[test]
fn only_columns_that_the_target_depends_on_are_important() {
    let (train, test) = datasets::friedman(600, 7, 0.1, 1).unwrap().split(0.3, 1).unwrap();
    let model = GradientBoostingRegressor::new().fit(&train).unwrap();
    let found = PermutationImportance::new().of(&model, &test).unwrap();
    assert!(
        found[..5].iter().all(|own| own.value > 1.0) && found[5..].iter().all(|own| own.value.abs() < 0.2),
        "{found}"
    );
    let sparse = tamiz_eval::core::sprs::CsMat::csr_from_dense(test.features().to_array().view(), 0.0);
    assert_eq!(
        PermutationImportance::new().of(&model, &Dataset::regression(sparse, test.targets()).unwrap()).unwrap(),
        found
    );
}

#[test]
fn calibration_undoes_the_overconfidence_of_repeated_columns() {
    for n_classes in [2, 3] {
        let honest = datasets::Problem::new(4000, 4).n_classes(n_classes).clusters_per_class(1).generate(3).unwrap();
        let repeated = honest.features().to_array().select(Axis(1), &[0, 1, 2, 3].repeat(8));
        let (train, test) = Dataset::new(repeated, honest.labels()).unwrap().split(0.3, 1).unwrap();
        let plain = evaluate(&GaussianNb::new().fit(&train).unwrap(), &test).unwrap().score(Score::LogLoss).unwrap();
        for learner in [Calibrated::sigmoid(GaussianNb::new()), Calibrated::isotonic(GaussianNb::new())] {
            let found = evaluate(&learner.fit(&train).unwrap(), &test).unwrap();
            assert!(found.score(Score::LogLoss).unwrap() < 0.5 * plain);
            let bins = found.ranking(&1).unwrap().reliability(5);
            assert!(bins.iter().map(|bin| bin.share * (bin.predicted - bin.observed).abs()).sum::<f64>() < 0.05);
        }
    }
}

#[test]
fn a_threshold_moves_labels_and_not_probabilities() {
    let data = datasets::Problem::new(3000, 4).class_shares(&[0.95, 0.05]).separation(0.5).generate(2).unwrap();
    let (plain, score) = (GaussianNb::new().fit(&data).unwrap(), Score::BalancedAccuracy);
    let tuned = Thresholded::tuned(GaussianNb::new(), score).fit(&data).unwrap();
    let shares = plain.predict_proba(&data).unwrap();
    assert_eq!(tuned.predict_proba(&data).unwrap(), shares);
    assert_eq!(tuned.predict(&data).unwrap(), shares.column(1).mapv(|p| u32::from(p >= tuned.threshold())).to_vec());
    assert!(
        evaluate(&tuned, &data).unwrap().score(score).unwrap()
            > evaluate(&plain, &data).unwrap().score(score).unwrap() + 0.05
    );
    assert_eq!(plain.clone().with_threshold(&1, tuned.threshold()).unwrap(), tuned);
    assert!(
        plain.with_threshold(&1, 1.5).is_err()
            && Thresholded::tuned(GaussianNb::new(), Score::Brier).fit(&data).is_err()
    );
}
