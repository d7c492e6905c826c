//! Every picture is well-formed, and shows users' text as text.

use tamiz_eval::prelude::*;
use tamiz_plot::{LineChart, Picture};
use tamiz_tree::prelude::*;

const NAMES: [&str; 3] = ["<script>", "a\"b&c", "=1+1"];

/// The picture's texts.
fn parse(picture: &Picture) -> Vec<String> {
    let svg = picture.to_string();
    assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
    let document = roxmltree::Document::parse(&svg).unwrap();
    let known = ["svg", "title", "g", "rect", "path", "text"];
    assert!(
        document.descendants().filter(|node| node.is_element()).all(|node| known.contains(&node.tag_name().name()))
    );
    document.descendants().filter(|node| node.is_text()).filter_map(|node| Some(node.text()?.to_owned())).collect()
}

#[test]
fn labels_and_names_stay_text() {
    let blobs = datasets::blobs(90, 3, 3, 4.0, 1).unwrap();
    let labels: Vec<&str> = blobs.labels().iter().map(|&class| NAMES[class as usize]).collect();
    let data = Dataset::new(Table::from_array(&blobs, NAMES).unwrap(), labels).unwrap();
    let model = DecisionTree::new().max_depth(2).fit(&data).unwrap();
    let evaluation = evaluate(&model, &data).unwrap();
    for picture in [
        tamiz_plot::decision_regions(&model, &data, [NAMES[0], NAMES[1]]).unwrap(),
        tamiz_plot::tree_diagram(&model, 3),
        tamiz_plot::confusion_matrix(&evaluation.confusion()),
        tamiz_plot::roc(&evaluation).unwrap(),
        tamiz_plot::precision_recall(&evaluation).unwrap(),
        tamiz_plot::reliability(&evaluation).unwrap(),
        tamiz_plot::importances(&model.importances()),
    ] {
        let texts = parse(&Picture::grid(&[picture.title("</title>\u{1}")], 1));
        assert!(NAMES.iter().all(|name| texts.iter().any(|text| text.contains(name))), "{texts:?}");
    }
}

#[test]
fn regions_change_colour_where_the_model_changes_its_answer() {
    let data = Dataset::new(tamiz_tree::ndarray::array![[0.0, 0.0], [10.0, 1.0]], [0, 1]).unwrap();
    let svg = tamiz_plot::decision_regions(&DecisionTree::new().fit(&data).unwrap(), &data, ["x0", "x1"])
        .unwrap()
        .to_string();
    assert!(svg.contains("M68 8h160v2h-160z") && svg.contains("M228 8h160v2h-160z"));
}

#[test]
fn empty_flat_and_extreme_lines_are_drawn() {
    for points in [vec![], vec![(1.0, 1.0)], vec![(f64::MIN, 1e-310), (f64::MAX, 2e-310), (f64::NAN, 0.0)]] {
        assert!(parse(&LineChart::new("k", "error").line("own", points).draw()).contains(&"own".to_owned()));
    }
    let trees = |depth: usize| DecisionTree::new().max_depth(depth);
    let curve = validation_curve([1, 2, 3], trees, &datasets::iris(), &Folds::default(), Score::Accuracy).unwrap();
    assert!(parse(&tamiz_plot::curve(&curve, "depth")).contains(&"held out".to_owned()));
}
