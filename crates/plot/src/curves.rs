//! The curves of an evaluation.

use std::fmt::Display;

use tamiz_core::{Classes, Result};
use tamiz_eval::{Curve, CurvePoint, Evaluation, FoldScores, Ranking};

use crate::matrix::commonest_classes;
use crate::picture::shortened;
use crate::{LineChart, Picture};

/// More curves than colours cannot be told apart, so only the commonest classes get one.
const MAX_CURVES: usize = 8;
const RELIABILITY_BINS: usize = 10;

/// The ROC curve of the second of two classes, or else of each of the eight commonest against the rest.
///
/// # Errors
/// Probabilities are not known, or the rows are of one class.
pub fn roc<L: Ord + Clone + Display>(evaluation: &Evaluation<Classes<L>>) -> Result<Picture> {
    let chart = unit_square("false positive rate", "true positive rate", true);
    let line = |label: String, ranking: Ranking| (format!("{label}, area {:.3}", ranking.roc_auc()), ranking.roc());
    Ok(for_each_class(evaluation, chart, line)?.title("ROC curve"))
}

/// The precision-recall curves of the same classes as [`roc`].
///
/// # Errors
/// As for [`roc`].
pub fn precision_recall<L: Ord + Clone + Display>(evaluation: &Evaluation<Classes<L>>) -> Result<Picture> {
    let line = |label: String, ranking: Ranking| {
        // Each precision holds over the recall that it adds, as in the area.
        let steps = ranking.precision_recall().array_windows().flat_map(|&[from, to]| [(from.0, to.1), to]).collect();
        (format!("{label}, area {:.3}", ranking.average_precision()), steps)
    };
    Ok(for_each_class(evaluation, unit_square("recall", "precision", false), line)?.title("Precision and recall"))
}

/// Probabilities against how often they came true, for the same classes as [`roc`]. Honest ones lie on the diagonal.
///
/// # Errors
/// As for [`roc`].
pub fn reliability<L: Ord + Clone + Display>(evaluation: &Evaluation<Classes<L>>) -> Result<Picture> {
    let line = |label: String, ranking: Ranking| {
        (label, ranking.reliability(RELIABILITY_BINS).iter().map(|bin| (bin.predicted, bin.observed)).collect())
    };
    let chart = unit_square("predicted probability", "observed share", true);
    Ok(for_each_class(evaluation, chart, line)?.title("Reliability"))
}

fn unit_square(x_label: &str, y_label: &str, has_diagonal: bool) -> LineChart {
    let mut chart = LineChart::new(x_label, y_label);
    (chart.is_unit_square, chart.has_diagonal) = (true, has_diagonal);
    chart
}

fn for_each_class<L: Ord + Clone + Display>(
    evaluation: &Evaluation<Classes<L>>,
    mut chart: LineChart,
    line: impl Fn(String, Ranking) -> (String, Vec<(f64, f64)>),
) -> Result<Picture> {
    let (labels, confusion) = (evaluation.classes(), evaluation.confusion());
    let mut classes = commonest_classes(&confusion, MAX_CURVES);
    classes.retain(|&class| confusion.supports()[class] > 0.0);
    for class in if labels.len() == 2 { vec![1] } else { classes } {
        let (name, points) = line(shortened(&labels[class].to_string(), 18), evaluation.ranking(&labels[class])?);
        chart = chart.line(name, points);
    }
    Ok(chart.draw())
}

/// A setting that has a place on an axis.
pub trait Coordinate {
    /// Its place.
    fn coordinate(&self) -> f64;
}

macro_rules! numbers_are_coordinates {
    ($($number:ty),*) => {$(
        impl Coordinate for $number {
            fn coordinate(&self) -> f64 {
                *self as f64
            }
        }
    )*};
}
numbers_are_coordinates!(usize, u32, u64, i32, i64, f32, f64);

/// A learning or validation curve, with the spread between the folds shaded.
pub fn curve<X: Coordinate>(curve: &Curve<X>, x_label: &str) -> Picture {
    let points = |scores: fn(&CurvePoint<X>) -> &FoldScores| {
        curve
            .points
            .iter()
            .map(move |point| (point.at.coordinate(), scores(point).mean(), scores(point).spread().unwrap_or(0.0)))
    };
    let chart = LineChart::new(x_label, curve.score.to_string());
    chart.band("training", points(|point| &point.train)).band("held out", points(|point| &point.held_out)).draw()
}
