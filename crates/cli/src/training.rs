//! From a table to training data.

use std::path::Path;

use anyhow::{Result, bail};
use tamiz::Tidying;
use tamiz::io::parse_number;
use tamiz::prelude::*;

use crate::input::{Reading, Wanted};
use crate::job::Job;
use crate::output;

/// A numeric target with more distinct values than this is probably no set of classes.
const MANY_CLASSES: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Training {
    /// Predict a number, and not a class
    #[arg(long)]
    pub(crate) regression: bool,

    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = tamiz::random::DEFAULT_SEED)]
    pub(crate) seed: u64,

    /// Columns to leave out, with commas between them
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', help_heading = "Columns")]
    ignore: Vec<String>,

    /// Columns to keep as categories, even if they hold numbers, ids or dates
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', help_heading = "Columns")]
    categorical: Vec<String>,

    /// Columns to keep as numbers, even if they look like ids or codes
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', help_heading = "Columns")]
    numeric: Vec<String>,

    /// Columns of free text, whose words are counted
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', help_heading = "Columns")]
    text: Vec<String>,

    /// The column that holds each row's weight
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    weight: Option<String>,

    #[command(flatten)]
    reading: Reading,
}

fn names(columns: &[String]) -> Vec<&str> {
    columns.iter().map(String::as_str).collect()
}

impl Training {
    /// Reads the file, or takes the embedded penguins, and says what was left out.
    pub(crate) fn load<J: Job>(&self, file: Option<&Path>, target: &str) -> Result<Dataset<'static, J>> {
        let mut wanted = Wanted {
            labels: (!self.regression).then_some(target),
            amounts: self.regression.then_some(target),
            numeric: names(&self.numeric),
            categorical: names(&self.categorical),
            text: names(&self.text),
            ignored: names(&self.ignore),
            schema: None,
        };
        wanted.numeric.extend(self.weight.as_deref().into_iter().chain(wanted.amounts));
        let table = file.map_or_else(|| Ok(wanted.conform(penguins()?)?), |file| self.reading.read(file, &wanted))?;
        if table.names().first().is_some_and(|name| name == "column_1") {
            output::note("The columns are called column_1, column_2 and so on.");
        }

        let (mut table, done) = table.tidied(target, &[wanted.numeric, wanted.categorical.clone()].concat())?;
        for step in done {
            let remedy = match step {
                Tidying::Id(_) => ": to keep it, name it in --numeric or --categorical",
                Tidying::Dates(_) => ": to keep it, name it in --categorical",
                Tidying::FreeText(_) => ": to count its words, name it in --text",
                _ => "",
            };
            output::note(&format!("{step}{remedy}."));
        }
        note_words_among_numbers(&table, &[&wanted.categorical[..], &[target]].concat());
        if !self.regression && !wanted.categorical.iter().any(|name| name.eq_ignore_ascii_case(target)) {
            check_labels(&table, target)?;
        }
        let weights = self.weight.as_ref().map(|column| table.remove_numbers(column)).transpose()?;
        let data = J::dataset(table, target)?;
        Ok(if let Some(weights) = weights { data.with_weights(weights)? } else { data })
    }
}

fn penguins() -> tamiz::Result<Table> {
    let data = datasets::penguins();
    let table = data.features().as_table().expect("the penguins are a table");
    let columns = table.names().iter().map(String::as_str).zip(table.columns().iter().cloned());
    Table::new(columns.chain([("species", Column::categorical(data.labels()))]))
}

/// Points out columns that are categories only because of a word or two among their numbers.
fn note_words_among_numbers(table: &Table, declared: &[&str]) {
    for (name, column) in table.names().iter().zip(table.columns()) {
        let Column::Categorical(categories) = column else { continue };
        let words: Vec<&String> = categories.levels().iter().filter(|level| parse_number(level).is_none()).collect();
        let is_declared = declared.iter().any(|declared| declared.eq_ignore_ascii_case(name));
        if (1..=2).contains(&words.len()) && categories.levels().len() > 2 * words.len() && !is_declared {
            output::note(&format!(
                "Column {name:?} is read as categories, because of {:?}. If that means a gap, empty those cells.",
                words[0]
            ));
        }
    }
}

/// Refuses a target that is plainly continuous, and points out labels that may be slips.
fn check_labels(table: &Table, target: &str) -> Result<()> {
    let categories = table.column(target)?.to_categories();
    let labels = categories.levels();
    let numbers: Option<Vec<f64>> = labels.iter().map(|label| parse_number(label)).collect();
    let (are_many, mostly_differ) =
        (labels.len() > MANY_CLASSES, labels.len() > 4 && 2 * labels.len() > table.n_rows());
    if let Some(numbers) = numbers {
        let found = format!("{target:?} holds {} different numbers", labels.len());
        if (are_many && mostly_differ) || ((are_many || mostly_differ) && numbers.iter().any(|n| n.fract() != 0.0)) {
            bail!("{found}: pass --regression to predict them, or name it in --categorical if each is a class");
        } else if are_many {
            output::note(&format!(
                "Column {found}, and each is taken for a class. To predict an amount, pass --regression."
            ));
        }
    }
    let mut folded = std::collections::HashMap::new();
    if let Some((one, other)) =
        labels.iter().find_map(|label| Some((folded.insert(label.to_lowercase(), label)?, label)))
    {
        output::note(&format!("The labels {one:?} and {other:?} differ only in case, and are two classes."));
    }
    if let Some(label) = labels.iter().find(|label| ["NA", "N/A", "NaN", "NULL", "?"].contains(&label.as_str())) {
        output::note(&format!(
            "The label {label:?} is taken for a class. If it means that the label is missing, empty those cells."
        ));
    }
    Ok(())
}
