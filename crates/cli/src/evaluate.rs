//! `tamiz evaluate`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use tamiz::prelude::*;
use tamiz::text::quoted_list;

use crate::input::Input;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Evaluate {
    /// A model saved by `tamiz fit`, or by a program
    model: PathBuf,

    #[command(flatten)]
    input: Input,

    /// The column that holds the labels [default: the one that the model was trained on]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,

    /// Write the scores as JSON
    #[arg(long)]
    json: bool,
}

impl Evaluate {
    pub(crate) fn run(self) -> Result<()> {
        let model = AnyClassifier::<AnyLabel>::load(&self.model)?;
        let target = self.target.as_deref().or(model.schema().target());
        let target = target.context("the model does not know the name of its label column: pass --target")?;
        let data = self.input.read(CsvReader::new().labels(target).schema(model.schema()))?.target(target)?;

        let class_of_label = match_labels(data.classes(), model.classes())?;
        let truth: Vec<usize> = data.targets().iter().map(|&label| class_of_label[label as usize]).collect();
        let probabilities = model.predict_proba(&data)?;
        let predicted: Vec<usize> =
            probabilities.rows().into_iter().map(|row| tamiz::most_likely(&row.to_vec())).collect();
        let classes: Vec<usize> = (0..model.classes().len()).collect();
        let (accuracy, log_loss) = (accuracy(&truth, predicted)?, log_loss(&truth, &probabilities, &classes)?);

        let n_rows = data.n_rows();
        let report = match self.json {
            true => serde_json::json!({ "rows": n_rows, "accuracy": accuracy, "log_loss": log_loss }).to_string(),
            false => format!("rows      {n_rows}\naccuracy  {accuracy:.4}\nlog loss  {log_loss:.4}"),
        };
        Ok(writeln!(io::stdout(), "{report}")?)
    }
}

/// The model's class for each of the file's labels. One that it lacks gets a number past its classes.
fn match_labels(labels: &[String], classes: &[AnyLabel]) -> Result<Vec<usize>> {
    let spellings: Vec<String> = classes.iter().map(AnyLabel::to_string).collect();
    let means = |label: &str, class: usize| match classes[class] {
        AnyLabel::Bool(_) => label.eq_ignore_ascii_case(&spellings[class]),
        _ => {
            label.parse::<f64>().is_ok_and(|number| spellings[class].parse() == Ok(number))
                && (label.contains('.') || spellings[class].contains('.'))
        }
    };
    let exact: std::collections::HashMap<&String, usize> = spellings.iter().zip(0..).collect();
    let class_of =
        |label: &String| exact.get(label).copied().or_else(|| (0..classes.len()).find(|&class| means(label, class)));
    let matched: Vec<Option<usize>> = labels.iter().map(class_of).collect();

    let unknown: Vec<&str> =
        labels.iter().zip(&matched).filter(|(_, class)| class.is_none()).map(|(label, _)| &**label).collect();
    let (unknown_list, known_list) =
        (quoted_list(unknown.iter().copied()), quoted_list(spellings.iter().map(String::as_str)));
    anyhow::ensure!(
        unknown.is_empty() || unknown.len() < labels.len(),
        "the file's labels are {unknown_list}, and the model's are {known_list}: check --target and the labels' spelling"
    );
    if !unknown.is_empty() {
        output::note(&format!("note: the model was not trained on {unknown_list}, so those rows count as wrong"));
    }
    Ok(matched.into_iter().map(|class| class.unwrap_or(classes.len())).collect())
}
