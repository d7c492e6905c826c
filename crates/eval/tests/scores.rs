//! Scores, curves, intervals and reports, against values worked out by hand.

use tamiz_eval::Ranking;
use tamiz_eval::ndarray::array;
use tamiz_eval::prelude::*;

fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn truth_and_prediction_keep_their_roles() {
    let evaluation = Evaluation::of_labels([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0]).unwrap();
    for (score, expected) in [
        (Score::Precision(Average::Class(1)), 0.5),
        (Score::Recall(Average::Class(1)), 0.25),
        (Score::F1(Average::Class(1)), 1.0 / 3.0),
        (Score::Recall(Average::Weighted), 1.0 / 3.0),
        (Score::BalancedAccuracy, 0.375),
        (Score::Matthews, -0.25),
        (Score::Kappa, -0.2),
    ] {
        assert_near(evaluation.score(score).unwrap(), expected);
    }
    assert_eq!(
        evaluation.confusion().to_string(),
        "truth \\ predicted  0  1\n0                  1  1\n1                  3  1\n"
    );
    assert!(evaluation.score(Score::LogLoss).unwrap_err().to_string().contains("without probabilities"));
    assert!(evaluation.score(Score::R2).is_err());
}

#[test]
fn tied_scores_give_one_area_in_any_order() {
    let (mut truth, mut scores) = ([true, false, true, false, true, false], [0.4, 0.4, 0.9, 0.1, 0.4, 0.9]);
    for _ in 0..6 {
        let ranking = Ranking::new(truth, scores).unwrap();
        assert_near(ranking.roc_auc(), 11.0 / 18.0);
        assert_near(ranking.average_precision(), 0.5 / 3.0 + 0.6 * 2.0 / 3.0);
        truth.rotate_left(1);
        scores.rotate_left(1);
    }
    assert!(Ranking::new([true, true], [0.1, 0.2]).is_err() && Ranking::new([true, false], [0.1, f64::NAN]).is_err());
}

#[test]
fn a_weight_equals_copies_at_any_scale() {
    let shares = array![[0.8, 0.2], [0.3, 0.7], [0.4, 0.6], [0.1, 0.9]];
    let copies = shares.select(tamiz_eval::ndarray::Axis(0), &[0, 0, 1, 2, 2, 2]);
    let expected = Evaluation::of_probabilities([0, 0, 1, 0, 0, 0], &copies, &[0, 1]).unwrap().summary();
    for unit in [1.0, 1e-200, 1e200] {
        let weighted = Evaluation::of_probabilities([0, 1, 0, 1], &shares, &[0, 1]).unwrap();
        let found = weighted.with_weights([2.0, 1.0, 3.0, 0.0].map(|weight| weight * unit)).unwrap().summary();
        assert_eq!(found.len(), 9);
        found.iter().zip(&expected).for_each(|(found, expected)| assert_near(found.1, expected.1));
    }
}

#[test]
fn r2_does_not_depend_on_the_unit() {
    for unit in [1.0, 1e-200, 1e200] {
        let evaluation =
            Evaluation::of_values([1.0, 2.0, 3.0].map(|y| y * unit), [1.0, 2.0, 4.0].map(|y| y * unit)).unwrap();
        assert_near(evaluation.score(Score::R2).unwrap(), 0.5);
        assert_near(evaluation.score(Score::MeanAbsoluteError).unwrap() / unit, 1.0 / 3.0);
    }
}

#[test]
fn a_label_that_the_model_lacks_counts_as_wrong() {
    let model = Baseline::new().fit(&Dataset::new(array![[0.0], [0.0], [0.0]], ["b", "c", "c"]).unwrap()).unwrap();
    let evaluation = evaluate(&model, &Dataset::new(array![[0.0], [0.0]], ["a", "c"]).unwrap()).unwrap();
    assert_eq!((evaluation.classes(), evaluation.predictions()), (&["a", "b", "c"][..], vec!["c", "c"]));
    assert_eq!(evaluation.probabilities().unwrap().row(0), array![0.0, 1.0 / 3.0, 2.0 / 3.0]);
}

#[test]
fn intervals_and_mcnemar_match_the_textbook() {
    let right_on = |rows: std::ops::Range<usize>| {
        Evaluation::of_labels([true; 100], (0..100).map(|row| rows.contains(&row)).collect::<Vec<_>>()).unwrap()
    };
    let wilson = right_on(0..80).accuracy_interval(0.95).unwrap();
    assert_eq!(wilson.to_string(), "0.7112 to 0.8666");
    let bootstrap = right_on(0..80).interval(Score::Accuracy, 0.95, 1).unwrap();
    assert!((bootstrap.low - 0.72).abs() < 0.02 && (bootstrap.high - 0.88).abs() < 0.02);

    let test = right_on(0..80).mcnemar(&right_on(8..82)).unwrap();
    assert_eq!((test.only_first, test.only_second), (8, 2));
    assert_near(test.p_value, 2.0 * (1.0 + 10.0 + 45.0) / 1024.0);
    assert_eq!(right_on(0..80).mcnemar(&right_on(0..80)).unwrap().p_value, 1.0);
}

#[test]
fn a_report_cannot_move_the_cursor() {
    let report = Evaluation::of_labels(["\u{1b}[2J", "a\nb"], ["a\nb", "a\nb"]).unwrap().to_string();
    assert!(report.contains("\\u{1b}[2J") && report.contains("a\\nb") && !report.contains('\u{1b}'));
}
