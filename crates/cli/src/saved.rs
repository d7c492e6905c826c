//! A saved model of either task, and labelled rows to try it on.

use std::path::Path;

use anyhow::{Context, Result};
use tamiz::Schema;
use tamiz::prelude::*;
use tamiz::text::quoted_list;

use crate::input::{Reading, Wanted};
use crate::output;

pub(crate) enum Saved {
    Classifier(AnyClassifier<AnyLabel>),
    Regressor(AnyRegressor),
}

impl Saved {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let classifier = AnyClassifier::load(path).map(Self::Classifier);
        Ok(match classifier {
            Err(tamiz::io::Error::OtherModel { .. }) => AnyRegressor::load(path).map(Self::Regressor).or(classifier)?,
            Err(error @ tamiz::io::Error::File { .. }) => return Err(error.into()),
            loaded => loaded.with_context(|| output::shown(path).to_string())?,
        })
    }

    pub(crate) fn parts(&self) -> (&Schema, &AnyModel) {
        match self {
            Self::Classifier(model) => (model.schema(), model.model()),
            Self::Regressor(model) => (model.schema(), model.model()),
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct Labelled {
    /// The column that holds the truth [default: the one that the model was trained on]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,

    #[command(flatten)]
    reading: Reading,
}

impl Labelled {
    pub(crate) fn numbers(&self, file: &Path, model: &AnyRegressor) -> Result<Dataset<'static, Values>> {
        let target = self.target(model.schema())?;
        Ok(self
            .read(file, target, Wanted { numeric: vec![target], ..Wanted::default() }, model.schema())?
            .regression_target(target)?)
    }

    /// The rows, with their labels as the model spells them.
    pub(crate) fn classes(
        &self,
        file: &Path,
        model: &AnyClassifier<AnyLabel>,
    ) -> Result<Dataset<'static, Classes<AnyLabel>>> {
        let target = self.target(model.schema())?;
        let mut table =
            self.read(file, target, Wanted { labels: Some(target), ..Wanted::default() }, model.schema())?;
        let written = table.remove(target)?.to_categories();
        let labels = match_labels(written.levels(), model.classes())?;
        Ok(Dataset::new(table, written.codes().iter().map(|&code| labels[code as usize].clone()).collect::<Vec<_>>())?)
    }

    fn target<'a>(&'a self, schema: &'a Schema) -> Result<&'a str> {
        self.target
            .as_deref()
            .or(schema.target())
            .context("the model does not know the name of its target: pass --target")
    }

    fn read(&self, file: &Path, target: &str, wanted: Wanted<'_>, schema: &Schema) -> Result<Table> {
        let table = self.reading.read(file, &Wanted { schema: Some(schema), ..wanted })?;
        let all = table.names().to_vec();
        let (table, done) = table.tidied(target, &all.iter().map(String::as_str).collect::<Vec<_>>())?;
        done.iter().for_each(|step| output::note(&format!("{step}.")));
        Ok(table)
    }
}

/// The model's class for each of the file's labels, or the label itself if the model lacks it.
fn match_labels(labels: &[String], classes: &[AnyLabel]) -> Result<Vec<AnyLabel>> {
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
    let matched: Vec<(&String, Option<usize>)> = labels.iter().map(|label| (label, class_of(label))).collect();

    let unknown: Vec<&str> =
        matched.iter().filter(|(_, class)| class.is_none()).map(|(label, _)| label.as_str()).collect();
    let (unknown_list, known_list) =
        (quoted_list(unknown.iter().copied()), quoted_list(spellings.iter().map(String::as_str)));
    anyhow::ensure!(
        unknown.is_empty() || unknown.len() < labels.len(),
        "the file's labels are {unknown_list}, and the model's are {known_list}: check --target and the labels' spelling"
    );
    if !unknown.is_empty() {
        output::note(&format!("The model was not trained on {unknown_list}, so those rows count as wrong."));
    }
    Ok(matched
        .into_iter()
        .map(|(label, class)| class.map_or_else(|| AnyLabel::Text(label.clone()), |class| classes[class].clone()))
        .collect())
}

pub(crate) fn label_to_json(label: &AnyLabel) -> serde_json::Value {
    match label {
        AnyLabel::Text(text) => text.as_str().into(),
        _ => label.to_string().parse().unwrap_or_default(),
    }
}
