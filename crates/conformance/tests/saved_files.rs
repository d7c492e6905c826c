//! Files that earlier versions saved still open, and say what they said then. No file in `saved` is ever changed.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use tamiz::Fitted;
use tamiz::prelude::*;
use tamiz_conformance::{Job, outputs, zoo};

/// The rows that a model was asked about, and its answers.
#[derive(serde::Serialize, serde::Deserialize)]
struct Record {
    csv: String,
    predictions: serde_json::Value,
    outputs: Vec<f64>,
}

fn ask<T: Job>(model: &Fitted<AnyModel, T::Outcome>, csv: String) -> Record {
    let table =
        CsvReader::new().schema(model.schema()).separator(b';').decimal_comma(false).read_from(csv.as_bytes()).unwrap();
    Record {
        csv,
        predictions: serde_json::json!(model.predict(&table).unwrap()),
        outputs: outputs(model, &table).unwrap(),
    }
}

fn first_rows(x: &Features<'_>) -> String {
    let table = x
        .as_table()
        .cloned()
        .unwrap_or_else(|| Table::from_array(x, (0..x.n_columns()).map(|at| format!("x{at}"))).unwrap());
    let columns: Vec<_> = table.columns().iter().map(Column::to_categories).collect();
    let line = |row: usize| {
        columns.iter().map(|own| own.iter().nth(row).flatten().unwrap_or("")).collect::<Vec<_>>().join(";")
    };
    std::iter::once(table.names().join(";")).chain((0..8).map(line)).collect::<Vec<_>>().join("\n")
}

/// With `TAMIZ_SAVE_FIXTURES` set, a learner that has no file in this format version gets one.
fn check<T: Job>(task: &str, entries: Vec<zoo::Entry<T>>) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/saved");
    let current = root.join(format!("{task}-v{}", tamiz::io::FORMAT_VERSION));
    let mut kinds = BTreeSet::new();
    for (name, model, x) in zoo::fitted(entries) {
        let path = current.join(name).with_extension("tamiz");
        if !path.exists() && std::env::var_os("TAMIZ_SAVE_FIXTURES").is_some() {
            fs::create_dir_all(&current).unwrap();
            model.save(&path).unwrap();
            fs::write(path.with_extension("json"), serde_json::to_string(&ask::<T>(&model, first_rows(&x))).unwrap())
                .unwrap();
        }
        kinds.insert(model.kind());
    }

    let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let versions = list(&root).filter(|folder| folder.file_name().unwrap().to_string_lossy().starts_with(task));
    for path in versions.flat_map(|folder| list(&folder)).filter(|path| path.extension().unwrap() == "tamiz") {
        let (model, then) = (Fitted::load(&path).unwrap(), fs::read(path.with_extension("json")).unwrap());
        let then: Record = serde_json::from_slice(&then).unwrap();
        let now = ask::<T>(&model, then.csv);
        let same_outputs = now.outputs.iter().zip(&then.outputs).all(|(now, then)| (now - then).abs() < 1e-12);
        assert!(same_outputs && now.outputs.len() == then.outputs.len(), "{path:?}");
        assert!(!T::HAS_CLASSES || now.predictions == then.predictions, "{path:?}");
        kinds.remove(model.kind());
    }
    assert!(kinds.is_empty(), "no saved file is of the kinds {kinds:?}");
}

#[test]
fn every_saved_classifier_opens_with_its_answers() {
    check("classifiers", zoo::classifiers());
}

#[test]
fn every_saved_regressor_opens_with_its_answers() {
    check("regressors", zoo::regressors());
}
