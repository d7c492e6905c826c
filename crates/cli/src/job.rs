//! What differs between predicting classes and predicting numbers.

use std::fmt::Display;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value as Json, json};
use tamiz::eval::Calibration;
use tamiz::io::StoredOutcome;
use tamiz::plot::{self, Picture};
use tamiz::prelude::*;
use tamiz::{Outcome, Regression};

use crate::scores::ScoreName;

/// What can be put around a classifier.
#[derive(clap::Args)]
#[command(next_help_heading = "Probabilities")]
pub(crate) struct Finishing {
    /// Correct the probabilities by curves that are learned out of fold
    #[arg(long, value_name = "METHOD", value_parser = ["sigmoid", "isotonic"])]
    calibrate: Option<String>,

    /// Predict the positive class from this probability on, or from the one that is best by a score such as f1
    #[arg(long, value_name = "P|SCORE")]
    threshold: Option<String>,

    #[command(flatten)]
    pub(crate) positive: Positive,
}

#[derive(clap::Args)]
pub(crate) struct Positive {
    /// The class that a threshold, precision, recall and f1 are about [default: the second of two]
    #[arg(long, value_name = "LABEL")]
    positive: Option<String>,
}

impl Finishing {
    pub(crate) fn is_wanted(&self) -> bool {
        self.calibrate.is_some() || self.threshold.is_some()
    }
}

impl Positive {
    pub(crate) fn class<J: Job>(&self, outcome: &J) -> Result<Option<usize>> {
        let labels = outcome.labels();
        let Some(wanted) = &self.positive else { return Ok((labels.len() == 2).then_some(1)) };
        let known = tamiz::text::quoted_list(labels.iter().map(String::as_str));
        labels
            .iter()
            .position(|label| label == wanted)
            .map(Some)
            .with_context(|| format!("--positive {wanted:?} is not among the classes {known}"))
    }
}

pub(crate) trait Job: StoredOutcome<Prediction: Display> + Sync {
    fn dataset(table: Table, target: &str) -> tamiz::Result<Dataset<'static, Self>>;

    /// `classifier`, if the job is to classify.
    fn only_classifier(classifier: AnyLearner) -> Option<AnyLearner<Self::Task>>;

    fn finish(&self, learner: AnyLearner<Self::Task>, with: &Finishing, seed: u64) -> Result<AnyLearner<Self::Task>>;

    fn pictures(evaluation: &Evaluation<Self>) -> Vec<Picture>;

    fn labels(&self) -> Vec<String> {
        self.as_classes().unwrap_or_default().iter().map(ToString::to_string).collect()
    }
}

impl Job for Classes<String> {
    fn dataset(table: Table, target: &str) -> tamiz::Result<Dataset<'static, Self>> {
        table.target(target)
    }

    fn only_classifier(classifier: AnyLearner) -> Option<AnyLearner> {
        Some(classifier)
    }

    fn finish(&self, mut learner: AnyLearner, with: &Finishing, seed: u64) -> Result<AnyLearner> {
        let folds = Folds::default().seed(seed);
        if let Some(method) = &with.calibrate {
            let method = if method == "sigmoid" { Calibration::Sigmoid } else { Calibration::Isotonic };
            learner = AnyLearner::new(Calibrated::new(learner, method).folds(folds.clone()));
        }
        let class = with.positive.class(self)?;
        let Some(threshold) = &with.threshold else { return Ok(learner) };
        let class = class.context("--threshold needs one class to be about: name it in --positive")?;
        let thresholded = match (threshold.parse(), <ScoreName as clap::ValueEnum>::from_str(threshold, true)) {
            (Ok(probability), _) => Thresholded::at(learner, probability),
            (_, Ok(score)) => Thresholded::tuned(learner, score.score(Some(class))),
            _ => bail!(
                "--threshold is {threshold:?}, but must be a probability, or a score such as f1 or balanced-accuracy"
            ),
        };
        Ok(AnyLearner::new(thresholded.class(class).folds(folds)))
    }

    fn pictures(evaluation: &Evaluation<Self>) -> Vec<Picture> {
        let curves = [plot::roc(evaluation), plot::precision_recall(evaluation), plot::reliability(evaluation)];
        std::iter::once(plot::confusion_matrix(&evaluation.confusion())).chain(curves.into_iter().flatten()).collect()
    }
}

impl Job for Values {
    fn dataset(table: Table, target: &str) -> tamiz::Result<Dataset<'static, Self>> {
        table.regression_target(target)
    }

    fn only_classifier(_: AnyLearner) -> Option<AnyLearner<Regression>> {
        None
    }

    fn finish(&self, learner: AnyLearner<Regression>, with: &Finishing, _: u64) -> Result<AnyLearner<Regression>> {
        ensure!(!with.is_wanted(), "--calibrate and --threshold are for classes: leave them out");
        Ok(learner)
    }

    fn pictures(evaluation: &Evaluation<Self>) -> Vec<Picture> {
        const N_GROUPS: usize = 12;
        let mut pairs: Vec<(f64, f64)> = evaluation.predictions().into_iter().zip(evaluation.truth()).collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let groups = pairs.chunks(pairs.len().div_ceil(N_GROUPS)).map(|group| {
            let mean = |of: &dyn Fn(&(f64, f64)) -> f64| group.iter().map(of).sum::<f64>() / group.len() as f64;
            let truth = mean(&|pair| pair.1);
            (mean(&|pair| pair.0), truth, mean(&|pair| (pair.1 - truth).powi(2)).sqrt())
        });
        let chart = plot::LineChart::new("predicted", "true").band("mean and deviation", groups.clone());
        vec![chart.line("perfect", groups.map(|(x, ..)| (x, x))).draw().title("Truth against prediction")]
    }
}

/// The size of a dataset, in words and as JSON.
pub(crate) fn describe<J: Job>(data: &Dataset<'_, J>) -> (String, Json) {
    let (n_rows, n_columns, labels) = (data.n_rows(), data.features().n_columns(), data.outcome().labels());
    let count = |n: usize, one: &str, many: &str| format!("{n} {}", if n == 1 { one } else { many });
    let target = match Outcome::as_classes(data.outcome()) {
        Some(_) => count(labels.len(), "class", "classes"),
        None => "a numeric target".to_owned(),
    };
    let words = format!("{}, {} and {target}", count(n_rows, "row", "rows"), count(n_columns, "column", "columns"));
    (words, json!({ "rows": n_rows, "columns": n_columns, "target": data.schema().target(), "classes": labels }))
}
