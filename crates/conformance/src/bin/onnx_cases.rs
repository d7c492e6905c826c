//! Prints each exportable model as ONNX, with rows to ask it about and our answers: a line of JSON for `python/onnx_check.py`.

use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};
use tamiz::ndarray::Array2;
use tamiz::prelude::*;
use tamiz::tree::{Split, Tree};
use tamiz::{ColumnKind, Fitted};
use tamiz_conformance::{Job, outputs, problems, zoo};

const NOT_EXPORTED: [&str; 5] = ["\"knn\"", "\"baseline\"", "\"calibrated\"", "\"threshold\"", "free text"];

fn trees(model: &AnyModel) -> &[Tree] {
    match model {
        AnyModel::Tree(model) => std::slice::from_ref(model.tree()),
        AnyModel::Forest(model) => model.trees(),
        AnyModel::Boosting(model) => model.trees(),
        _ => &[],
    }
}

/// The training rows, then the same with gaps and unknown levels, then rows on and beside the model's thresholds.
fn queries(model: &AnyModel, x: &Features<'_>) -> Result<Features<'static>> {
    let (mut cells, n_rows) = (x.to_array(), x.n_rows());
    let with_gaps =
        Array2::from_shape_fn(cells.dim(), |at| if (at.0 + 3 * at.1) % 4 == 0 { f64::NAN } else { cells[at] });
    cells.append(tamiz::ndarray::Axis(0), with_gaps.view())?;
    for (at, split) in trees(model).iter().flat_map(Tree::splits).enumerate() {
        let &Split::Numeric { column, threshold: threshold @ ..1e30, .. } = split else { continue };
        let narrow = threshold as f32;
        for value in [threshold, threshold.next_up(), narrow.next_down().into(), narrow.next_up().into()] {
            let mut row = cells.row(at % n_rows).to_owned();
            row[column as usize] = value;
            cells.push_row(row.view())?;
        }
    }
    if x.as_table().is_none() {
        return Ok(cells.mapv(|cell| cell as f32).into());
    }
    let schema = x.schema();
    let columns = schema.fields().iter().zip(cells.columns()).map(|(field, cells)| {
        let level = |(row, code): (usize, &f64), levels: &[String]| match code.is_nan() {
            true => ["", "unknown"][row % 2].to_owned(),
            false => levels[*code as usize].clone(),
        };
        match &field.kind {
            ColumnKind::Categorical(levels) => {
                (&field.name, Column::categorical(cells.iter().enumerate().map(|at| level(at, levels))))
            }
            _ => (&field.name, Column::numeric(cells.to_vec())),
        }
    });
    Ok(Table::new(columns)?.into())
}

fn case<T: Job>(name: String, model: &Fitted<AnyModel, T::Outcome>, x: &Features<'_>) -> Result<()> {
    let onnx = match model.to_onnx() {
        Ok(bytes) => bytes,
        Err(error) => {
            ensure!(NOT_EXPORTED.iter().any(|what| error.to_string().contains(what)), "{name}: {error}");
            return Ok(());
        }
    };
    let x = queries(model, x)?;
    let column = |at: usize| match x.as_table().map(|table| &table.columns()[at]) {
        Some(Column::Categorical(cells)) => cells.iter().map(Option::unwrap_or_default).collect::<Json>(),
        _ => json!(x.column(at)),
    };
    let (columns, predictions) = ((0..x.n_columns()).map(column).collect::<Json>(), model.predict(&x)?);
    println!(
        "{}",
        json!({ "name": name, "onnx": onnx, "columns": columns, "predictions": predictions, "outputs": outputs(model, &x)? })
    );
    Ok(())
}

fn cases<T: Job>(entries: Vec<zoo::Entry<T>>) -> Result<()> {
    for (problem, data) in problems::all::<T>() {
        for (name, model) in entries.iter().filter_map(|(name, learner, _)| Some((name, learner.fit(&data).ok()?))) {
            case::<T>(format!("{name} ({:?}) on {problem}", T::default()), &model, data.features())?;
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let full_size = [
        ("default-forest", AnyLearner::new(RandomForest::new())),
        ("default-boosting", AnyLearner::new(GradientBoosting::new())),
        ("default-adaboost", AnyLearner::new(AdaBoost::new())),
    ];
    for (name, learner) in &full_size {
        let cancer = datasets::breast_cancer();
        let two_classes = Dataset::new(cancer.features().to_array(), cancer.targets())?;
        case::<tamiz::Classification>(
            format!("{name} on two classes"),
            &learner.fit(&two_classes)?,
            two_classes.features(),
        )?;
    }
    cases(full_size.map(|(name, learner)| (name, learner, tamiz_conformance::Weights::CountOnce)).into())?;
    cases(zoo::classifiers()).and(cases(zoo::regressors()))
}
