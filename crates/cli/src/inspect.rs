//! `tamiz inspect`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Map, Value as Json, json};
use tamiz::prelude::*;
use tamiz::text::{aligned, printable, quoted_list};
use tamiz::{ColumnImportance, Fitted, Importances, Schema};

use crate::output;
use crate::saved::{Labelled, Saved, label_to_json};

/// Lines of a list in the text. JSON has them all.
const MAX_LINES: usize = 40;

#[derive(clap::Args)]
pub(crate) struct Inspect {
    /// A model saved by `tamiz fit`, or by a program
    model: PathBuf,

    /// Measure importances by shuffling each column of this labelled file, which works for any model
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,

    /// Write the description as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    labelled: Labelled,
}

impl Inspect {
    pub(crate) fn run(self) -> Result<()> {
        let saved = Saved::load(&self.model)?;
        let (schema, model) = saved.parts();
        let (method, importances) = match (&self.data, &saved) {
            (None, _) => ("share of the splits' gain", split_gains(model, schema)),
            (Some(file), Saved::Classifier(own)) => (
                "fall in accuracy when shuffled",
                Some(PermutationImportance::new().of(own, &self.labelled.classes(file, own)?)?),
            ),
            (Some(file), Saved::Regressor(own)) => (
                "rise in squared error when shuffled",
                Some(PermutationImportance::new().of(own, &self.labelled.numbers(file, own)?)?),
            ),
        };
        let (classes, rules) = match &saved {
            Saved::Classifier(own) => (own.classes(), rules(own)),
            Saved::Regressor(own) => (&[][..], rules(own)),
        };
        let description = Description { schema, model: settings(model, classes), classes, method, importances, rules };
        output::report(self.json, || description.to_json(), || description.to_text())
    }
}

struct Description<'a> {
    schema: &'a Schema,
    model: Json,
    classes: &'a [AnyLabel],
    method: &'a str,
    importances: Option<Importances>,
    rules: Option<String>,
}

impl Description<'_> {
    fn to_json(&self) -> Json {
        let columns = self.schema.fields().iter().map(|field| {
            json!({ "name": field.name, "kind": field.kind.name(), "levels": field.kind.levels().map(|levels| &levels[..]) })
        });
        let importances = self.importances.as_ref().map(|importances| {
            let ranked = importances
                .ranked()
                .into_iter()
                .map(|own| json!({ "column": own.column, "value": own.value, "spread": own.spread }));
            json!({ "method": self.method, "columns": ranked.collect::<Json>() })
        });
        json!({
            "model": self.model, "target": self.schema.target(), "classes": self.classes.iter().map(label_to_json).collect::<Json>(),
            "columns": columns.collect::<Json>(), "importances": importances, "rules": self.rules,
        })
    }

    fn to_text(&self) -> String {
        let (mut settings, labels) = (Vec::new(), self.classes.iter().map(AnyLabel::to_string).collect::<Vec<_>>());
        flatten("model", &self.model, 0, &mut settings);
        let columns = self.schema.fields().iter().map(|field| {
            let levels = field.kind.levels().map(|levels| quoted_list(levels.iter().map(String::as_str)));
            vec![field.name.clone(), field.kind.name().to_owned(), levels.unwrap_or_default()]
        });
        let target = match &labels[..] {
            [] => "a number".to_owned(),
            _ => format!("one of {}", quoted_list(labels.iter().map(String::as_str))),
        };
        let name = self.schema.target().map_or(String::new(), |name| format!("{name:?}, "));
        let mut text = format!("{}\n{}\n", aligned(&settings, 2), printable(&format!("Predicts {name}{target}")));
        text += &section("Columns", &aligned(&columns.collect::<Vec<_>>(), 3));
        text += &match &self.importances {
            Some(importances) => section(&format!("Importances, as the {}", self.method), &importances.to_string()),
            None => "\nFor importances, pass a labelled file in --data.\n".to_owned(),
        };
        text + &self.rules.as_ref().map_or(String::new(), |rules| section("Rules", rules))
    }
}

fn section(title: &str, body: &str) -> String {
    let hidden = body.lines().skip(MAX_LINES).count();
    let more = (hidden > 0).then(|| format!("and {hidden} more lines, which --json has"));
    let lines = body.lines().take(MAX_LINES).chain(more.as_deref());
    format!("\n{title}:\n{}", lines.map(|line| format!("  {line}\n")).collect::<String>())
}

/// A line for each setting, with those of an inner model indented below its kind.
fn flatten(name: &str, value: &Json, depth: usize, lines: &mut Vec<Vec<String>>) {
    let shown = |value: &Json| match value {
        Json::Null => "none".to_owned(),
        Json::String(text) => text.clone(),
        Json::Array(steps) if steps.iter().all(Json::is_string) => {
            steps.iter().filter_map(Json::as_str).collect::<Vec<_>>().join("; ")
        }
        other => other.to_string().replace(['{', '}', '"'], "").replace(':', " "),
    };
    let fields = value.as_object().filter(|fields| fields.len() > 1 || fields.contains_key("kind"));
    let heading = fields.map_or_else(|| shown(value), |fields| fields.get("kind").map(shown).unwrap_or_default());
    lines.push(vec![format!("{}{name}", "  ".repeat(depth)), heading]);
    fields
        .into_iter()
        .flatten()
        .filter(|(name, _)| *name != "kind")
        .for_each(|(name, value)| flatten(name, value, depth + 1, lines));
}

/// The model's kind and settings, with any model inside it under `of`.
fn settings(model: &AnyModel, classes: &[AnyLabel]) -> Json {
    let (own, inner) = match model {
        AnyModel::Tree(tree) => (json!(tree.settings()), None),
        AnyModel::Forest(forest) => (json!(forest.settings()), None),
        AnyModel::Boosting(boosting) => (json!(boosting.settings()), None),
        AnyModel::Bayes(bayes) => (json!(bayes.settings()), None),
        AnyModel::Knn(knn) => (json!({ "k": knn.k(), "metric": knn.metric(), "weighting": knn.weighting() }), None),
        AnyModel::Bagging(bagging) => (json!(bagging.settings()), bagging.models().next()),
        AnyModel::AdaBoost(adaboost) => (json!(adaboost.settings()), adaboost.models().next()),
        AnyModel::Pipeline(own) => {
            (json!({ "steps": own.stages().map(ToString::to_string).collect::<Json>() }), Some(own.inner().0))
        }
        AnyModel::Calibrated(own) => (json!({ "method": own.method() }), Some(own.inner())),
        AnyModel::Threshold(own) => (
            json!({ "class": classes.get(own.class()).map(label_to_json), "threshold": own.threshold() }),
            Some(own.inner()),
        ),
        _ => (Json::Null, None),
    };
    let mut all = Map::from_iter([("kind".to_owned(), json!(model.kind()))]);
    all.extend(own.as_object().cloned().unwrap_or_default());
    if !classes.is_empty() {
        // The setting is a regressor's, and a classifier always has the log loss.
        all.remove("loss");
    }
    all.extend(inner.map(|inner| ("of".to_owned(), settings(inner, classes))));
    all.into()
}

/// The importances of the columns that the model's trees see, if it has trees.
fn split_gains(model: &AnyModel, schema: &Schema) -> Option<Importances> {
    match model {
        AnyModel::Pipeline(pipeline) => split_gains(pipeline.inner().0, pipeline.inner().1),
        AnyModel::Calibrated(own) => split_gains(own.inner(), schema),
        AnyModel::Threshold(own) => split_gains(own.inner(), schema),
        _ => {
            let gains =
                Some(model.column_importances(schema.n_columns())).filter(|gains| gains.iter().any(|&gain| gain > 0.0));
            gains.map(|gains| Importances::new(schema, gains.into_iter().map(|gain| (gain, None))))
        }
    }
}

fn rules<O: tamiz::Outcome<Prediction: std::fmt::Display>>(model: &Fitted<AnyModel, O>) -> Option<String> {
    let AnyModel::Tree(tree) = model.model() else { return None };
    Fitted::new(model.schema().clone(), model.outcome().clone(), (**tree).clone()).ok().map(|tree| tree.rules())
}
