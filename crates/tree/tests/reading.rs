//! Looking inside a tree, and refusing a stored one that is not a tree.

use serde_json::json;
use tamiz_tree::TreeModel;
use tamiz_tree::ndarray::array;
use tamiz_tree::prelude::*;

fn weather(name: &str, labels: [&str; 2]) -> Classifier<TreeModel, String> {
    let [stay, go] = labels;
    let table = Table::new([
        (name, Column::categorical(["sun", "sun", "sun", "rain", "rain", "sun"])),
        ("wind", Column::numeric([1.0, 2.0, 3.0, 1.0, 2.0, 9.0])),
        ("plan", Column::categorical([go, go, go, stay, stay, stay])),
    ]);
    DecisionTree::new().fit(&table.unwrap().target("plan").unwrap()).unwrap()
}

#[test]
fn rules_use_names_levels_and_labels() {
    let expected = "if sky in {rain}: stay (stay: 2)\nif sky not in {rain} or missing\n  \
                    if wind <= 6 or missing: go (go: 3)\n  if wind > 6: stay (stay: 1)\n";
    assert_eq!(weather("sky", ["stay", "go"]).rules(), expected);
}

#[test]
fn paths_nodes_and_importances_agree_with_a_hand_count() {
    let model = weather("sky", ["stay", "go"]);
    let rows =
        Table::new([("wind", Column::numeric([7.0, 0.0])), ("sky", Column::categorical(["sun", "rain"]))]).unwrap();
    assert_eq!(model.decision_paths(&rows).unwrap(), [vec![0, 2, 4], vec![0, 1]]);
    assert_eq!(model.leaves(&rows).unwrap(), [4, 1]);

    let nodes = model.tree().nodes();
    assert_eq!((nodes[0].contents.class_counts(2), nodes[0].impurity, nodes[0].gain), (vec![3.0, 3.0], 0.5, 0.25));
    assert_eq!((nodes[2].contents.class_counts(2), nodes[2].impurity), (vec![3.0, 1.0], 0.375));
    assert_eq!(model.importances().of("sky").unwrap().value, 0.5);
}

#[test]
fn users_text_stays_text_in_dot_and_on_a_terminal() {
    let model = weather("a\"];x\\N&lt;", ["\u{1b}[2J", "line\nbreak"]);
    let dot = model.to_dot();
    assert!(dot.contains(r#"0 [label="a\"];x\\N&amp;lt; in {rain}\n"#), "{dot}");
    assert_eq!(dot.lines().count(), 3 + 5 + 4);
    assert!(model.rules().contains(r"\u{1b}[2J") && model.rules().lines().count() == 4);
}

#[test]
fn a_stored_tree_that_is_not_whole_and_in_range_is_refused() {
    let x = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
    let model = DecisionTree::new().fit(&Dataset::new(&x, ['a', 'b', 'b', 'a']).unwrap()).unwrap();
    let stored = serde_json::to_value(&model).unwrap();
    assert_eq!(serde_json::from_value::<Classifier<TreeModel, char>>(stored.clone()).unwrap(), model);
    assert_eq!(stored["model"]["grove"]["nodes"], json!([1, 5, 5, 2, 2, 2, 2]));

    for (place, value, fault) in [
        ("/model/grove/nodes", json!([1, 5, 5, 2, 2, 2]), "a child past the end"),
        ("/model/grove/nodes", json!([2, 1, 5, 5, 2, 2, 2]), "splits that no root leads to"),
        ("/model/grove/nodes", json!([]), "no root"),
        ("/model/grove/nodes/0", json!(9), "a third column"),
        ("/model/grove/nodes/3", json!(4_000_000_000u32), "a huge leaf"),
        ("/model/grove/classes/0", json!(2), "a third class"),
        ("/model/grove/weights/distinct/0", json!(0.0), "an empty leaf"),
        ("/model/grove/thresholds/uses/1", json!(7), "a threshold that is not there"),
        ("/model/grove/columns", json!([null, null, null]), "other columns than the schema's"),
        ("/model/grove/n_outputs", json!(3), "more outputs than labels"),
        ("/outcome", json!(["b", "a"]), "labels out of order"),
    ] {
        let mut changed = stored.clone();
        *changed.pointer_mut(place).unwrap() = value;
        assert!(serde_json::from_value::<Classifier<TreeModel, char>>(changed).is_err(), "{fault}");
    }
}
