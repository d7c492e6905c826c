//! The scores that `--score` names, and how models are judged by them.

use anyhow::Result;
use serde_json::{Value as Json, json};
use tamiz::eval::FoldScores;
use tamiz::prelude::*;
use tamiz::{Outcome, Task};

const DEFAULT_FOLDS: usize = 5;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum ScoreName {
    Accuracy,
    BalancedAccuracy,
    Precision,
    Recall,
    F1,
    Matthews,
    Kappa,
    LogLoss,
    Brier,
    RocAuc,
    AveragePrecision,
    Mse,
    Mae,
    R2,
}

impl ScoreName {
    /// Precision, recall, F1 and average precision are of the `positive` class, or else the mean over the classes.
    pub(crate) fn score(self, positive: Option<usize>) -> Score {
        let average = positive.map_or(Average::Macro, Average::Class);
        match self {
            Self::Accuracy => Score::Accuracy,
            Self::BalancedAccuracy => Score::BalancedAccuracy,
            Self::Precision => Score::Precision(average),
            Self::Recall => Score::Recall(average),
            Self::F1 => Score::F1(average),
            Self::Matthews => Score::Matthews,
            Self::Kappa => Score::Kappa,
            Self::LogLoss => Score::LogLoss,
            Self::Brier => Score::Brier,
            Self::RocAuc => Score::RocAuc,
            Self::AveragePrecision => positive.map_or(Score::AveragePrecision, Score::AveragePrecisionOf),
            Self::Mse => Score::MeanSquaredError,
            Self::Mae => Score::MeanAbsoluteError,
            Self::R2 => Score::R2,
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct Judging {
    /// What to rank by [default: accuracy, or mse]
    #[arg(long, value_enum)]
    score: Option<ScoreName>,

    /// The number of folds [default: 5]
    #[arg(long, value_name = "N")]
    folds: Option<usize>,

    /// Write the results as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

impl Judging {
    pub(crate) fn score<T: Task>(&self, positive: Option<usize>) -> Result<Score> {
        let Some(name) = self.score else { return Ok(Score::usual::<T>()) };
        let (score, is_of_numbers) =
            (name.score(positive), matches!(name, ScoreName::Mse | ScoreName::Mae | ScoreName::R2));
        let remedy = if is_of_numbers { "numbers: pass --regression" } else { "classes: leave out --regression" };
        anyhow::ensure!(is_of_numbers != T::HAS_CLASSES, "the {score} is a score of {remedy}, or choose another");
        Ok(score)
    }

    /// The folds, and how many they are.
    pub(crate) fn folds<O: Outcome>(&self, data: &Dataset<'_, O>, seed: u64) -> Result<(Folds, usize)> {
        let n_folds = self.folds.unwrap_or(DEFAULT_FOLDS.min(data.n_rows()).max(2));
        let folds = Folds::stratified(n_folds).seed(seed);
        Ok(folds.split(data).map(|_| (folds, n_folds))?)
    }
}

/// The score's name, with a class by its label and not by its position.
pub(crate) fn name(score: Score, labels: &[String]) -> String {
    match score {
        Score::Precision(Average::Class(class))
        | Score::Recall(Average::Class(class))
        | Score::F1(Average::Class(class))
        | Score::AveragePrecisionOf(class) => {
            score.to_string().replace(&format!("class {class}"), &format!("{:?}", labels[class]))
        }
        _ => score.to_string(),
    }
}

/// The score's name as a key in JSON.
pub(crate) fn key(score: Score) -> String {
    score.to_string().to_lowercase().replace(' ', "_").replace('²', "2")
}

pub(crate) fn to_json(scores: &FoldScores) -> Json {
    json!({ "mean": scores.mean(), "spread": scores.spread(), "folds": scores.values() })
}
