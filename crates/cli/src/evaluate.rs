//! `tamiz evaluate`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value as Json, json};
use tamiz::Outcome;
use tamiz::prelude::*;

use crate::input::FILE_HELP;
use crate::saved::{Labelled, Saved, label_to_json};
use crate::{output, scores};

#[derive(clap::Args)]
pub(crate) struct Evaluate {
    /// A model saved by `tamiz fit`, or by a program
    model: PathBuf,

    #[arg(help = FILE_HELP)]
    file: PathBuf,

    /// Write the scores as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    labelled: Labelled,
}

impl Evaluate {
    pub(crate) fn run(self) -> Result<()> {
        match Saved::load(&self.model)? {
            Saved::Regressor(model) => {
                let evaluation = evaluate(&model, &self.labelled.numbers(&self.file, &model)?)?;
                output::report(self.json, || summary(&evaluation), || evaluation.to_string())
            }
            Saved::Classifier(model) => {
                let evaluation = evaluate(&model, &self.labelled.classes(&self.file, &model)?)?;
                output::report(self.json, || with_classes(&evaluation), || evaluation.to_string())
            }
        }
    }
}

fn summary<O: Outcome>(evaluation: &Evaluation<O>) -> Json {
    let scores = evaluation.summary().into_iter().map(|(score, value)| (scores::key(score), json!(value)));
    std::iter::once(("rows".to_owned(), json!(evaluation.n_rows()))).chain(scores).collect()
}

fn with_classes(evaluation: &Evaluation<Classes<AnyLabel>>) -> Json {
    let (mut report, confusion) = (summary(evaluation), evaluation.confusion());
    let (precisions, recalls, f1_scores) = (confusion.precisions(), confusion.recalls(), confusion.f1_scores());
    let label = |class: usize| label_to_json(&confusion.labels()[class]);
    let classes = confusion.supports().iter().enumerate().map(|(class, &rows)| {
        json!({ "label": label(class), "precision": precisions[class], "recall": recalls[class], "f1": f1_scores[class], "rows": rows as u64 })
    });
    report["accuracy_interval"] =
        json!(evaluation.accuracy_interval(0.95).ok().map(|interval| [interval.low, interval.high]));
    report["classes"] = classes.collect();
    let cells = confusion
        .cells()
        .map(|(truth, other, rows)| json!({ "truth": label(truth), "predicted": label(other), "rows": rows as u64 }));
    report["confusion"] = cells.collect();
    report
}
