//! Small inputs on which trees are easy to get wrong.

use tamiz_tree::ndarray::{Array2, array};
use tamiz_tree::prelude::*;
use tamiz_tree::{Side, Split, TreeModel};

const NAN: f64 = f64::NAN;

fn column(cells: &[f64]) -> Array2<f64> {
    Array2::from_shape_vec((cells.len(), 1), cells.to_vec()).unwrap()
}

fn data(x: &[f64], labels: &str) -> Dataset<'static, Classes<char>> {
    Dataset::new(column(x), labels.chars().collect::<Vec<_>>()).unwrap()
}

fn fit(x: &[f64], labels: &str) -> Classifier<TreeModel, char> {
    DecisionTree::new().fit(&data(x, labels)).unwrap()
}

/// The labels of single rows, which a batch long enough for the packed walk must repeat.
fn predict(model: &Classifier<TreeModel, char>, x: &[f64]) -> String {
    let one_by_one: String = x.iter().map(|&cell| *model.predict_one(&[cell]).unwrap()).collect();
    assert_eq!(model.predict(column(&x.repeat(10))).unwrap().into_iter().collect::<String>(), one_by_one.repeat(10));
    one_by_one
}

fn root(model: &TreeModel) -> (f64, Side) {
    let Split::Numeric { threshold, missing, .. } = model.tree().splits()[0] else { panic!("the root is numeric") };
    (threshold, missing)
}

#[test]
fn between_neighbouring_floats_the_threshold_is_the_lower() {
    let x = [1.0 + f64::EPSILON, 1.0 + 2.0 * f64::EPSILON];
    let model = fit(&x, "ab");
    assert_eq!((root(&model).0, predict(&model, &x).as_str()), (x[0], "ab"));
}

#[test]
fn large_offsets_and_tiny_values_are_not_rounded_away() {
    let x = [0.0, 1.0, 2.0, 3.0].map(|offset| 1_700_000_000.0 + offset);
    assert_eq!(root(&fit(&x, "aabb")).0, 1_700_000_001.5);
    for x in [x, [1e-9, 2e-9, 3e-9, 4e-9], [1e-300, 2e-300, 3e-300, 4e-300]] {
        assert_eq!(predict(&fit(&x, "aabb"), &x), "aabb");
    }
}

#[test]
fn midpoints_of_huge_values_do_not_overflow() {
    let model = fit(&[1.5e308, 1.7e308], "ab");
    assert!((root(&model).0 / 1.6e308 - 1.0).abs() < 1e-15);
    assert_eq!(predict(&model, &[1.5e308, 1.7e308]), "ab");
    assert_eq!(root(&fit(&[-1.7e308, 1.7e308], "ab")).0, 0.0);
}

#[test]
fn a_value_on_the_threshold_goes_left() {
    assert_eq!(predict(&fit(&[1.0, 3.0], "ab"), &[2.0, 2.000_000_000_000_000_4]), "ab");
}

#[test]
fn a_first_gain_of_zero_does_not_stop_xor() {
    let x = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
    let model = DecisionTree::new().fit(&Dataset::new(&x, ['a', 'b', 'b', 'a']).unwrap()).unwrap();
    assert_eq!((model.tree().depth(), model.tree().n_leaves()), (2, 4));
    assert_eq!(model.predict(&x).unwrap(), ['a', 'b', 'b', 'a']);
    assert_eq!(model.tree().splits()[0].column(), 0, "equal gains go to the first column");
}

#[test]
fn equal_gains_go_to_the_lower_threshold() {
    for half in [2, 30, 3000] {
        let x: Vec<f64> = (0..4 * half).map(f64::from).collect();
        let labels = ["a", "b", "b", "a"].map(|label| label.repeat(half as usize)).concat();
        assert_eq!(root(&fit(&x, &labels)).0, f64::from(half) - 0.5);
    }
}

#[test]
fn leaves_keep_their_shares_and_ties_go_to_the_first_class() {
    let model = fit(&[0.0, 0.0, 0.0, 0.0, 1.0, 1.0], "abbbcb");
    assert_eq!(model.predict_proba(column(&[0.0, 1.0])).unwrap(), array![[0.25, 0.75, 0.0], [0.0, 0.5, 0.5]]);
    assert_eq!(predict(&model, &[0.0, 1.0]), "bb");
}

#[test]
fn missing_cells_learn_their_side() {
    assert_eq!(predict(&fit(&[5.0, 5.0, NAN, NAN], "aabb"), &[5.0, 5.0, NAN, NAN, 1e308]), "aabba");
    let stump = |labels| DecisionTree::new().max_depth(1).fit(&data(&[1.0, 2.0, 3.0, 4.0, NAN, NAN], labels)).unwrap();
    assert_eq!(root(&stump("aabbaa")), (2.5, Side::Left));
    assert_eq!(root(&stump("aabbbb")), (2.5, Side::Right));
}

#[test]
fn a_missing_cell_that_training_never_saw_goes_to_the_heavier_child() {
    for (labels, expected) in [("abbb", "b"), ("aaab", "a"), ("aabb", "a"), ("bbaa", "b")] {
        assert_eq!(predict(&fit(&[1.0, 2.0, 3.0, 4.0], labels), &[NAN]), expected);
    }
}

#[test]
fn a_row_of_weight_zero_places_no_threshold() {
    let model =
        DecisionTree::new().fit(&data(&[0.0, 1.0, 10.0], "abb").with_weights([1.0, 0.0, 1.0]).unwrap()).unwrap();
    assert_eq!((root(&model).0, predict(&model, &[3.0]).as_str()), (5.0, "a"));
}

#[test]
fn weights_equal_copies_at_any_scale() {
    let weighted = [1.0, 1e-200, 1e200, 1e-320].map(|scale| {
        data(&[0.0, 1.0, 2.0, 3.0], "abab").with_weights([1.0, 2.0, 3.0, 1.0].map(|weight| weight * scale)).unwrap()
    });
    for data in weighted.into_iter().chain([data(&[0.0, 1.0, 1.0, 2.0, 2.0, 2.0, 3.0], "abbaaab")]) {
        let model = DecisionTree::new().max_depth(1).fit(&data).unwrap();
        assert_eq!(root(&model).0, 2.5);
        assert!((model.predict_proba(column(&[0.0])).unwrap()[[0, 0]] - 2.0 / 3.0).abs() < 1e-12);
    }
}

#[test]
fn a_row_of_tiny_weight_still_gets_its_leaf() {
    let x = [0.0, 1.0, 2.0, 3.0];
    let model = DecisionTree::new().fit(&data(&x, "abaa").with_weights([1e200, 1e-200, 1.0, 1e200]).unwrap()).unwrap();
    assert_eq!(predict(&model, &x), "abaa");
}

#[test]
fn regression_targets_of_any_scale_or_offset_give_the_same_split() {
    for (offset, scale) in [(0.0, 1.0), (1e15, 1.0), (0.0, 1e-300), (0.0, 1e299)] {
        let targets = [0.0, 1.0, 0.0, 8.0, 9.0].map(|target| offset + target * scale);
        let data = Dataset::regression(column(&[0.0, 1.0, 2.0, 3.0, 4.0]), targets).unwrap();
        let model = DecisionTreeRegressor::new().fit(&data).unwrap();
        assert_eq!((root(&model).0, model.predict(&data).unwrap()), (2.5, targets.to_vec()));
        assert_eq!(model.importances()[0].value, 1.0);
    }
}
