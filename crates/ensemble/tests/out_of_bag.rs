//! What a forest says of its own training rows.

use tamiz_ensemble::ndarray::Array2;
use tamiz_ensemble::prelude::*;
use tamiz_ensemble::{Error, ForestModel};

fn noisy() -> Dataset<'static, Classes<u32>> {
    datasets::Problem::new(300, 6).n_informative(3).n_classes(3).label_noise(0.1).generate(4).unwrap()
}

/// For each tree, grown alone, its vote on each row that it left out.
fn ballots(data: &Dataset<'_, Classes<u32>>, n_trees: usize) -> Vec<Vec<Option<u32>>> {
    let alone = |tree| RandomForest::new().first_tree(tree).n_trees(1).fit(data).unwrap();
    (0..n_trees).map(|tree| alone(tree).out_of_bag(data).unwrap().predictions()).collect()
}

#[test]
fn rows_in_the_bag_have_no_prediction_and_are_not_scored() {
    let x = Array2::from_shape_fn((20, 1), |(row, _)| (row % 10 + row / 10 * 100) as f64);
    let data = Dataset::new(&x, b"aaaaaaaaaabbbbbbbbbb").unwrap();
    let out_of_bag = RandomForest::new().n_trees(1).fit(&data).unwrap().out_of_bag(&data).unwrap();
    assert_eq!(out_of_bag.error(), 0.0);
    assert!((1..15).contains(&out_of_bag.n_scored()));
    assert_eq!(out_of_bag.predictions().iter().flatten().count(), out_of_bag.n_scored());
}

#[test]
fn the_rows_left_out_are_exactly_those_that_the_tree_never_saw() {
    // With a class for each row, a tree is right on the rows that it saw and on no others.
    let data = Dataset::new(Array2::from_shape_fn((60, 1), |(row, _)| row as f64), (0..60).rev().collect::<Vec<u32>>())
        .unwrap();
    for learner in [RandomForest::new(), RandomForest::new().bootstrap(false).sample_size(SampleSize::Count(25))] {
        let tree = learner.n_trees(1).first_tree(5).fit(&data).unwrap();
        let wrong = tree
            .predict(&data)
            .unwrap()
            .into_iter()
            .zip(data.labels())
            .map(|(guess, label)| (guess != label).then_some(guess));
        assert_eq!(tree.out_of_bag(&data).unwrap().predictions(), wrong.collect::<Vec<_>>());
    }
}

#[test]
fn the_curve_is_the_error_of_each_smaller_forest_and_estimates_the_test_error() {
    let (train, test) = datasets::Problem::new(40_000, 6).label_noise(0.2).generate(1).unwrap().split(0.5, 1).unwrap();
    let fit = |n_trees| RandomForest::new().n_trees(n_trees).fit(&train).unwrap();
    let out_of_bag = fit(60).out_of_bag(&train).unwrap();
    assert_eq!(out_of_bag.error_curve()[6], Some(fit(7).out_of_bag(&train).unwrap().error()));
    assert!(
        (1.0 - accuracy(test.labels(), fit(60).predict(&test).unwrap()).unwrap() - out_of_bag.error()).abs() < 0.012
    );

    let data = datasets::friedman(300, 5, 1.0, 1).unwrap();
    let out_of_bag = RandomForestRegressor::new().fit(&data).unwrap().out_of_bag(&data).unwrap();
    let predictions: Vec<f64> = out_of_bag.predictions().into_iter().flatten().collect();
    assert!((mean_squared_error(data.targets(), predictions).unwrap() - out_of_bag.error()).abs() < 1e-12);
}

#[test]
fn other_data_and_forests_that_leave_nothing_out_are_refused() {
    let data = noisy();
    let forest: Classifier<ForestModel, u32> = RandomForest::new().n_trees(5).fit(&data).unwrap();
    let reordered = data.subset(&(0..300).rev().collect::<Vec<_>>()).unwrap();
    let other_cells = Dataset::new(data.features().to_array() * 2.0, data.labels()).unwrap();
    for other in [reordered, other_cells, data.clone().with_weights(vec![2.0; 300]).unwrap()] {
        assert!(forest.out_of_bag(&other).unwrap_err().to_string().contains("not the data"));
    }
    let extra = ExtraTrees::new().n_trees(5).fit(&data).unwrap();
    let refusals =
        [extra.out_of_bag(&data).err(), extra.permutation_importances(&data).err(), extra.strength(&data).err()];
    assert!(refusals.iter().all(|refusal| matches!(refusal, Some(Error::Incompatible { .. }))));
}

#[test]
fn shuffling_a_column_costs_what_theory_says() {
    // The label is the sign of column 0, so shuffling it makes half of the rows wrong.
    let x = datasets::friedman(2000, 5, 0.0, 1).unwrap().features().to_array() - 0.5;
    let data = Dataset::new(&x, x.column(0).mapv(|cell| cell > 0.0)).unwrap();
    let forest = RandomForest::new().fit(&data).unwrap();
    let importances = forest.permutation_importances(&data).unwrap();
    assert!((importances[0].value - 0.5).abs() < 0.01 && (0.01..0.03).contains(&importances[0].spread.unwrap()));
    assert!(importances[1..].iter().all(|noise| noise.value.abs() < 0.002));
    assert!(forest.importances()[0].value > 0.95);
}

#[test]
fn strength_and_correlation_follow_breimans_formulas() {
    let (data, ballots) = (noisy(), ballots(&noisy(), 40));
    let labels = data.labels();
    let share = |row: usize, class| {
        let votes: Vec<u32> = ballots.iter().filter_map(|ballot| ballot[row]).collect();
        votes.iter().filter(|&&vote| vote == class).count() as f64 / votes.len() as f64
    };
    let rival = |row: usize| {
        (0..3)
            .rev()
            .filter(|&class| class != labels[row])
            .max_by(|&a, &b| share(row, a).total_cmp(&share(row, b)))
            .unwrap()
    };
    let margins: Vec<f64> = (0..300).map(|row| share(row, labels[row]) - share(row, rival(row))).collect();
    let strength = margins.iter().sum::<f64>() / 300.0;
    let variance = margins.iter().map(|margin| (margin - strength).powi(2)).sum::<f64>() / 300.0;
    let deviations = ballots.iter().map(|ballot| {
        let share = |class_of: &dyn Fn(usize) -> u32| {
            (0..300).filter(|&row| ballot[row] == Some(class_of(row))).count() as f64
                / ballot.iter().flatten().count() as f64
        };
        let (right, for_rival) = (share(&|row| labels[row]), share(&rival));
        (right + for_rival - (right - for_rival).powi(2)).sqrt()
    });
    let correlation = variance / (deviations.sum::<f64>() / 40.0).powi(2);

    let forest = RandomForest::new().n_trees(40).fit(&data).unwrap();
    let found = forest.strength(&data).unwrap();
    assert!((found.strength - strength).abs() < 1e-12 && (found.correlation - correlation).abs() < 1e-12);
    assert!((found.error_bound.unwrap() - correlation * (1.0 / strength.powi(2) - 1.0)).abs() < 1e-9);
    assert!(found.error_bound.unwrap() > forest.out_of_bag(&data).unwrap().error());
}
