//! Limits, pruning, weights and categories.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use tamiz_tree::core::random::{self, Rng};
use tamiz_tree::ndarray::array;
use tamiz_tree::prelude::*;
use tamiz_tree::{Error, Tree};

fn noisy() -> Dataset<'static, Classes<u32>> {
    datasets::Problem::new(600, 5).n_classes(3).label_noise(0.2).generate(1).unwrap()
}

/// Each split's gain times its node's share of the weight.
fn weighted_gains(tree: &Tree) -> Vec<f64> {
    let nodes = tree.nodes();
    nodes
        .iter()
        .filter(|node| node.split.is_some())
        .map(|node| node.gain * node.contents.weight() / nodes[0].contents.weight())
        .collect()
}

#[test]
fn limits_on_depth_and_rows_hold_and_are_reached() {
    let data = noisy();
    assert_eq!(DecisionTree::new().max_depth(4).fit(&data).unwrap().tree().depth(), 4);
    let lightest = |learner: DecisionTree, splits: bool| {
        let model = learner.fit(&data).unwrap();
        model
            .tree()
            .nodes()
            .iter()
            .filter(|node| node.split.is_some() == splits)
            .map(|node| node.contents.weight() as usize)
            .min()
    };
    assert_eq!(lightest(DecisionTree::new().min_samples_leaf(7), false), Some(7));
    assert_eq!(lightest(DecisionTree::new().min_samples_split(7), true), Some(7));
    assert_eq!(DecisionTree::new().min_samples_leaf(usize::MAX).fit(&data).unwrap().tree().n_leaves(), 1);
}

#[test]
fn limited_leaves_take_the_largest_gain_on_offer() {
    let data = datasets::friedman(400, 6, 1.0, 2).unwrap();
    let full = DecisionTreeRegressor::new().fit(&data).unwrap();
    let nodes = full.tree().nodes();
    let worth = |node: usize| nodes[node].gain * nodes[node].contents.weight() / 400.0;
    let (mut frontier, mut expected) = (vec![0], 0.0);
    for n_leaves in 2..30 {
        frontier.sort_by(|&a, &b| worth(a).total_cmp(&worth(b)));
        let best = frontier.pop().unwrap();
        expected += worth(best);
        frontier.extend(nodes[best].children.unwrap());
        let model = DecisionTreeRegressor::new().max_leaves(n_leaves).fit(&data).unwrap();
        assert_eq!(model.tree().n_leaves(), n_leaves);
        assert!((weighted_gains(model.tree()).iter().sum::<f64>() - expected).abs() < 1e-9);
    }
    assert_eq!(DecisionTreeRegressor::new().max_leaves(usize::MAX).fit(&data).unwrap().tree(), full.tree());
}

#[test]
fn a_split_is_made_exactly_when_it_reaches_the_least_gain() {
    let (classes, values) = (noisy(), datasets::friedman(200, 5, 1.0, 2).unwrap());
    let grown: [&dyn Fn(f64) -> Tree; 3] = [
        &|gain| DecisionTree::new().max_depth(1).min_gain(gain).fit(&classes).unwrap().tree().clone(),
        &|gain| {
            DecisionTree::new()
                .criterion(Criterion::Entropy)
                .max_depth(1)
                .min_gain(gain)
                .fit(&classes)
                .unwrap()
                .tree()
                .clone()
        },
        &|gain| DecisionTreeRegressor::new().max_depth(1).min_gain(gain).fit(&values).unwrap().tree().clone(),
    ];
    for grow in grown {
        let gain = weighted_gains(&grow(0.0))[0];
        assert_eq!([grow(gain).n_leaves(), grow(gain * (1.0 + 1e-9)).n_leaves()], [2, 1]);
    }
    let deep = DecisionTree::new().min_gain(0.004).fit(&classes).unwrap();
    assert!(deep.tree().depth() > 2 && weighted_gains(deep.tree()).iter().all(|&gain| gain >= 0.004));
}

#[test]
fn pruning_gives_the_cheapest_subtree_and_follows_its_path() {
    let data = noisy();
    let full = DecisionTree::new().fit(&data).unwrap();
    let (nodes, path) = (full.tree().nodes(), full.tree().pruning_path());
    assert_eq!(path.last().unwrap().n_leaves, 1);
    for [step, next] in path.array_windows().filter(|[step, next]| next.alpha > step.alpha * 1.001) {
        let alpha = step.alpha.midpoint(next.alpha);
        let mut cheapest = vec![0.0; nodes.len()];
        for (id, node) in nodes.iter().enumerate().rev() {
            let as_leaf = node.impurity * node.contents.weight() / 600.0 + alpha;
            cheapest[id] = node.children.map_or(as_leaf, |[left, right]| as_leaf.min(cheapest[left] + cheapest[right]));
        }
        let pruned = DecisionTree::new().ccp_alpha(alpha).fit(&data).unwrap();
        let own = pruned.tree().pruning_path()[0];
        assert_eq!(own.n_leaves, step.n_leaves);
        assert!((own.impurity - step.impurity).abs() < 1e-12);
        assert!((own.impurity + alpha * own.n_leaves as f64 - cheapest[0]).abs() < 1e-12);
    }
}

#[test]
fn class_weights_scale_the_leaves() {
    let x = array![[0.0], [0.0], [0.0], [0.0]];
    let data = Dataset::new(&x, [0, 0, 0, 1]).unwrap();
    let shares = |weights| {
        DecisionTree::new().class_weights(weights).fit(&data).unwrap().predict_proba(&x).unwrap().row(0).to_vec()
    };
    assert_eq!(shares(ClassWeights::Balanced), [0.5, 0.5]);
    assert_eq!(shares(ClassWeights::Given(vec![1.0, 9.0])), [0.25, 0.75]);
    assert_eq!(shares(ClassWeights::Given(vec![0.0, 1.0])), [0.0, 1.0]);
}

#[test]
fn whole_weights_give_the_tree_of_that_many_copies() {
    let data = noisy();
    let copies: Vec<usize> = (0..600).flat_map(|row| vec![row; row % 4]).collect();
    let weighted = data.clone().with_weights((0..600).map(|row| f64::from(row % 4)).collect::<Vec<_>>()).unwrap();
    for criterion in [Criterion::Gini, Criterion::ClassificationError] {
        let learner = DecisionTree::new().criterion(criterion);
        assert_eq!(learner.fit(&weighted).unwrap(), learner.fit(&data.subset(&copies).unwrap()).unwrap());
    }
}

/// Accuracy on new rows, when the label follows a number and, if `matters`, a column of 2000 levels.
fn accuracy_with_many_levels(matters: bool, with_levels: bool) -> (f64, f64) {
    let mut rng = random::stream(5, 0);
    let (levels, numbers): (Vec<u32>, Vec<f64>) =
        (0..25_000).map(|_| (rng.random_range(0..2000), rng.random::<f64>())).unzip();
    let labels = levels
        .iter()
        .zip(&numbers)
        .map(|(level, &number)| rng.random_bool(0.1) ^ if matters { level % 2 == 0 } else { number > 0.5 });
    let labels: Vec<bool> = labels.collect();
    let columns =
        [("number", Column::numeric(numbers)), ("id", Column::categorical(levels.iter().map(u32::to_string)))];
    let table = Table::new(columns.into_iter().take(1 + usize::from(with_levels))).unwrap();
    let (train, test) = Dataset::new(table, labels).unwrap().split(0.2, 0).unwrap();
    let model = DecisionTree::new().min_samples_leaf(10).fit(&train).unwrap();
    (
        accuracy(test.labels(), model.predict(&test).unwrap()).unwrap(),
        model.importances().of("id").map_or(0.0, |id| id.value),
    )
}

#[test]
fn thousands_of_levels_are_used_if_they_matter_and_not_otherwise() {
    let ((with_noise, importance), (without, _)) =
        (accuracy_with_many_levels(false, true), accuracy_with_many_levels(false, false));
    assert!(
        with_noise > without - 0.01 && importance < 0.05,
        "{with_noise} against {without}, importance {importance}"
    );
    assert!(accuracy_with_many_levels(true, true).0 > 0.87);
}

#[test]
fn a_new_level_is_missing_and_one_that_the_node_lacked_goes_to_the_heavier_child() {
    let table = Table::new([
        ("side", Column::numeric([0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1])),
        (
            "colour",
            Column::categorical(["red", "red", "red", "blue", "", "green", "red", "red", "red", "blue", "blue", ""]),
        ),
    ]);
    let model = DecisionTree::new().fit(&Dataset::new(table.unwrap(), "aaabbccccccc".as_bytes()).unwrap()).unwrap();
    let label = |colour: &str| *model.predict_record(&[("colour", colour.into()), ("side", 0.into())]).unwrap();
    assert_eq!(["red", "blue", "green", "purple"].map(label), *b"abab");
}

#[test]
fn each_invalid_setting_is_named() {
    let tree = DecisionTree::new;
    for (learner, expected) in [
        (tree().max_depth(0), "max_depth"),
        (tree().max_leaves(1), "max_leaves"),
        (tree().min_samples_leaf(0), "min_samples_leaf"),
        (tree().min_samples_split(1), "min_samples_split"),
        (tree().min_gain(-1.0), "min_gain"),
        (tree().ccp_alpha(f64::NAN), "ccp_alpha"),
        (tree().max_features(MaxFeatures::Count(6)), "max_features"),
        (tree().max_features(MaxFeatures::Fraction(0.0)), "max_features"),
        (tree().class_weights(ClassWeights::Given(vec![1.0])), "class_weights"),
    ] {
        assert!(
            matches!(learner.fit(&noisy()), Err(Error::InvalidSetting { name, .. }) if name == expected),
            "{expected}"
        );
    }
}

#[test]
fn max_features_rounds_down_and_stays_in_range() {
    use MaxFeatures::{All, Count, Fraction, HalfSqrt, Log2, Sqrt, TwiceSqrt};
    let all = [All, Count(1), Fraction(0.29), HalfSqrt, Sqrt, TwiceSqrt, Log2];
    assert_eq!(all.map(|rule| rule.resolve(100).unwrap()), [100, 1, 29, 5, 10, 20, 6]);
    assert_eq!(all.map(|rule| rule.resolve(1).unwrap()), [1; 7]);
}

#[test]
fn progress_reaches_every_row_and_can_cancel() {
    let (data, most) = (datasets::moons(20_000, 0.5, 1).unwrap(), AtomicUsize::new(0));
    let follow = |progress: Progress| ControlFlow::Continue(_ = most.fetch_max(progress.done, Ordering::Relaxed));
    DecisionTree::new().fit_with(&data, &follow).unwrap();
    assert_eq!(most.into_inner(), 20_000);
    assert_eq!(DecisionTree::new().fit_with(&data, &|_| ControlFlow::Break(())), Err(Error::Cancelled));
}
