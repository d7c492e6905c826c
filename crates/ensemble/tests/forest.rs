//! Growing, merging and predicting with forests.

use std::assert_matches;
use std::ops::ControlFlow;

use tamiz_ensemble::core::most_likely;
use tamiz_ensemble::ndarray::{Array2, array};
use tamiz_ensemble::prelude::*;
use tamiz_ensemble::tree::{Split, Tree};
use tamiz_ensemble::{Error, ForestModel};

/// Three unrelated columns and three classes.
fn scrambled() -> Dataset<'static, Classes<usize>> {
    let x = Array2::from_shape_fn((200, 3), |(i, column)| ([37, 53, 71][column] * i % [101, 103, 107][column]) as f64);
    Dataset::new(x, (0..200).map(|i| i * i % 7 % 3).collect::<Vec<_>>()).unwrap()
}

fn root_counts(tree: &Tree, n_classes: usize) -> Vec<f64> {
    tree.nodes()[0].contents.class_counts(n_classes)
}

#[test]
fn a_class_that_a_bootstrap_misses_keeps_its_column() {
    let x = Array2::from_shape_fn((20, 1), |(row, _)| row as f64);
    let forest = RandomForest::new().n_trees(1000).fit(&Dataset::new(&x, b"aaaaaaaaaabccccccccc").unwrap()).unwrap();
    let probabilities = forest.predict_proba(&x).unwrap();
    assert_eq!(probabilities.ncols(), 3);
    assert!((probabilities[[10, 1]] - 0.64).abs() < 0.06 && probabilities[[19, 2]] > 0.99);
}

#[test]
fn rows_of_weight_zero_do_not_enter_the_draw() {
    let data = scrambled();
    let kept = data.subset(&(0..200).filter(|row| row % 4 != 0).collect::<Vec<_>>()).unwrap();
    let weighted = data.clone().with_weights((0..200).map(|row| f64::from(row % 4 != 0)).collect::<Vec<_>>()).unwrap();
    for bootstrap in [true, false] {
        let learner = RandomForest::new().n_trees(20).bootstrap(bootstrap).sample_size(SampleSize::Fraction(0.8));
        assert_eq!(learner.fit(&weighted).unwrap(), learner.fit(&kept).unwrap());
    }
    assert_eq!(
        ExtraTrees::new().n_trees(20).fit(&weighted).unwrap(),
        ExtraTrees::new().n_trees(20).fit(&kept).unwrap()
    );
}

#[test]
fn columns_are_drawn_at_each_node_and_constant_ones_do_not_count() {
    let x = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
    let learner = RandomForest::new().n_trees(50).max_features(MaxFeatures::Count(1)).bootstrap(false);
    let forest = learner.fit(&Dataset::new(&x, b"aaab").unwrap()).unwrap();
    assert_eq!(forest.predict_proba(&x).unwrap().column(1).to_vec(), [0.0, 0.0, 0.0, 1.0]);
    assert!((10..40).contains(&forest.trees().iter().map(|tree| tree.splits()[0].column()).sum::<usize>()));
}

#[test]
fn no_two_seeds_share_a_tree() {
    let forests = [1, 2].map(|seed| RandomForest::new().n_trees(50).seed(seed).fit(&scrambled()).unwrap());
    let trees = [forests[0].trees(), forests[1].trees()].concat();
    assert!(trees.iter().enumerate().all(|(at, tree)| !trees[..at].contains(tree)));
}

#[test]
fn a_forest_grown_in_parts_is_the_forest_grown_whole() {
    let (data, learner) = (scrambled(), RandomForest::new().seed(3));
    let part = |first, n_trees| learner.clone().first_tree(first).n_trees(n_trees).fit(&data).unwrap();
    let (whole, first, second) = (part(0, 100), part(0, 50), part(50, 50));
    assert_eq!(first.merged(&second).unwrap(), whole);
    assert_eq!(second.merged(&first).unwrap(), whole);
    assert_eq!(first.with_more_trees(50, &data).unwrap(), whole);
    assert!(whole.merged(&second).unwrap_err().to_string().contains("trees in common"));

    let other_seed = RandomForest::new().n_trees(10).fit(&data).unwrap();
    assert_eq!(first.merged(&other_seed).unwrap().out_of_bag(&data).unwrap().error_curve().len(), 60);
    let other_columns = RandomForest::new().n_trees(1).fit(&Dataset::new(array![[0.0]], [0]).unwrap()).unwrap();
    assert_matches!(first.merged(&other_columns), Err(Error::Incompatible { .. }));
}

#[test]
fn each_way_of_sampling_draws_what_it_says() {
    let data = datasets::Problem::new(1000, 4).class_shares(&[0.9, 0.1]).generate(1).unwrap();
    let n_rare = f64::from(data.labels().iter().sum::<u32>());
    let drawn = |learner: RandomForest| root_counts(&learner.n_trees(1).fit(&data).unwrap().trees()[0], 2);
    assert_eq!(drawn(RandomForest::new().bootstrap(false)), [1000.0 - n_rare, n_rare]);
    assert_eq!(drawn(RandomForest::new().balanced_sampling(true)), [n_rare, n_rare]);
    assert_eq!(drawn(RandomForest::new().sample_size(SampleSize::Count(77))).iter().sum::<f64>(), 77.0);
    assert_eq!(
        drawn(RandomForest::new().bootstrap(false).sample_size(SampleSize::Fraction(0.25))).iter().sum::<f64>(),
        250.0
    );
    let weighted = drawn(RandomForest::new().bootstrap(false).class_weights(ClassWeights::Balanced));
    assert!(weighted.iter().all(|weight| (weight - 500.0).abs() < 1e-9));
}

#[test]
fn probabilities_are_the_mean_of_the_leaves_or_the_share_of_the_votes() {
    let x = Array2::<f64>::zeros((4, 1));
    let data = Dataset::new(&x, b"abbb").unwrap();
    let first_row = |voting| {
        RandomForest::new()
            .bootstrap(false)
            .voting(voting)
            .fit(&data)
            .unwrap()
            .predict_proba(&x)
            .unwrap()
            .row(0)
            .to_vec()
    };
    assert_eq!([first_row(Voting::Mean), first_row(Voting::Majority)], [[0.25, 0.75], [0.0, 1.0]]);
}

#[test]
fn a_label_is_the_likeliest_class_though_rows_leave_the_vote_early() {
    for (n_classes, n_trees, min_leaf) in [(2, 40, 1), (3, 31, 5), (9, 50, 1)] {
        let data = datasets::Problem::new(900, 12).n_classes(n_classes).label_noise(0.2).generate(7).unwrap();
        let (train, test) = data.split(0.6, 7).unwrap();
        let forest = RandomForest::new().n_trees(n_trees).min_samples_leaf(min_leaf).fit(&train).unwrap();
        let shares = forest.predict_proba(&test).unwrap();
        let likeliest = shares.outer_iter().map(|row| most_likely(row.as_slice().unwrap()) as u32);
        let (likeliest, x) = (likeliest.collect::<Vec<_>>(), test.features().to_array());
        assert_eq!(forest.predict(&test).unwrap(), likeliest);
        assert!(x.outer_iter().map(|row| forest.predict_one(row.as_slice().unwrap()).unwrap()).eq(&likeliest));
    }
}

#[test]
fn columns_that_no_tree_reads_change_no_answer() {
    let narrow = datasets::penguins();
    let table = narrow.features().as_table().unwrap();
    let columns = table.names().iter().zip(table.columns()).flat_map(|(name, column)| {
        let constant = move |at| (format!("{name}{at}"), Column::numeric(vec![1.0; table.n_rows()]));
        (0..9).map(constant).chain([(name.clone(), column.clone())])
    });
    let wide = Dataset::new(Table::new(columns).unwrap(), narrow.labels()).unwrap();
    let (forest, boosting) = (RandomForest::new().max_features(MaxFeatures::All), GradientBoosting::new());
    let [narrow, wide] = [narrow.clone(), wide].map(|data| {
        let (forest, boosting) = (forest.fit(&data).unwrap(), boosting.fit(&data).unwrap());
        [data.subset(&[3, 200]).unwrap(), data].map(|rows| {
            (
                forest.predict_proba(&rows).unwrap(),
                forest.predict(&rows).unwrap(),
                boosting.predict_proba(&rows).unwrap(),
            )
        })
    });
    assert_eq!(narrow, wide);
}

#[test]
fn extra_trees_draw_thresholds_uniformly_in_value() {
    let data = Dataset::new(array![[0.0], [1.0], [2.0], [100.0]], b"abab").unwrap();
    let forest = ExtraTrees::new().n_trees(2000).fit(&data).unwrap();
    let root = |tree: &Tree| if let Split::Numeric { threshold, .. } = tree.splits()[0] { threshold } else { f64::NAN };
    assert!((forest.trees().iter().map(root).sum::<f64>() / 2000.0 - 50.0).abs() < 2.0);
    assert_eq!(forest.predict(&data).unwrap(), b"abab");
}

#[test]
fn forests_beat_one_tree_on_new_rows() {
    let (train, test) = datasets::friedman(1500, 10, 1.0, 1).unwrap().split(0.3, 1).unwrap();
    let error = |predicted: Vec<f64>| mean_squared_error(test.targets(), predicted).unwrap();
    let one_tree = error(DecisionTreeRegressor::new().fit(&train).unwrap().predict(&test).unwrap());
    assert!(error(RandomForestRegressor::new().fit(&train).unwrap().predict(&test).unwrap()) < 0.55 * one_tree);
    assert!(error(ExtraTreesRegressor::new().fit(&train).unwrap().predict(&test).unwrap()) < 0.55 * one_tree);

    let (train, test) = datasets::penguins().split_stratified(0.3, 1).unwrap();
    assert!(accuracy(test.labels(), ExtraTrees::new().fit(&train).unwrap().predict(&test).unwrap()).unwrap() > 0.97);
}

#[test]
fn each_invalid_setting_is_named_and_a_fit_can_be_cancelled() {
    for (learner, expected) in [
        (RandomForest::new().n_trees(0), "n_trees"),
        (RandomForest::new().n_trees(usize::MAX), "n_trees"),
        (RandomForest::new().first_tree(usize::MAX), "first_tree"),
        (RandomForest::new().sample_size(SampleSize::Count(201)), "sample_size"),
        (RandomForest::new().sample_size(SampleSize::Fraction(f64::NAN)), "sample_size"),
    ] {
        assert!(
            matches!(learner.fit(&scrambled()), Err(Error::InvalidSetting { name, .. }) if name == expected),
            "{expected}"
        );
    }
    let stop_at_ten =
        |progress: Progress| if progress.done < 10 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    assert_eq!(RandomForest::new().n_trees(1_000_000).fit_with(&scrambled(), &stop_at_ten), Err(Error::Cancelled));
}

#[test]
fn a_stored_forest_must_count_its_trees() {
    let mut stored = serde_json::to_value(RandomForest::new().n_trees(3).fit(&scrambled()).unwrap().model()).unwrap();
    assert!(serde_json::from_value::<ForestModel>(stored.clone()).is_ok());
    stored["plantings"][0]["settings"]["n_trees"] = 4.into();
    assert!(serde_json::from_value::<ForestModel>(stored).is_err());
}
