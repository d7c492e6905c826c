//! What a model says, however it is asked.

use tamiz::prelude::*;
use tamiz::{Model, Outcome, Task};

use crate::{Case, Job, Subject, outputs};

pub(crate) fn outputs_are_finite_and_probabilities_sum_to_one<L: Subject>(case: &Case<'_, L>) {
    assert_sound::<L::Task>(&case.outputs(), case.model.n_outputs());
}

#[track_caller]
pub(crate) fn assert_sound<T: Task>(outputs: &[f64], width: usize) {
    for row in outputs.chunks_exact(width) {
        let are_shares = row.iter().all(|&share| share >= 0.0) && (row.iter().sum::<f64>() - 1.0).abs() < 1e-9;
        assert!(row.iter().all(|output| output.is_finite()) && (are_shares || !T::HAS_CLASSES), "{row:?}");
    }
}

pub(crate) fn every_way_of_asking_agrees<L: Subject>(case: &Case<'_, L>) {
    let (model, x, schema) = (&case.model, case.data.features(), case.data.features().schema());
    let (all, predictions) = (case.outputs(), model.predict(x).unwrap());
    for (row, (own, prediction)) in all.chunks_exact(model.n_outputs()).zip(predictions).enumerate() {
        assert_eq!(model.outcome().prediction(L::Task::decide(model.model(), own)), prediction);
        let value = |(column, field): (usize, &'_ tamiz::Field)| match x.cell(row, column) {
            _ if field.kind == tamiz::ColumnKind::Text => Some(Err(x.text(row, column).to_owned())),
            cell if cell.is_nan() => None,
            cell => Some(field.kind.levels().map_or(Ok(cell), |levels| Err(levels[cell as usize].clone()))),
        };
        let values: Vec<_> = schema.fields().iter().enumerate().map(value).collect();
        let record = schema.fields().iter().zip(&values).rev().map(|(field, value)| {
            (
                field.name.as_str(),
                value.as_ref().map(|value| value.as_ref().map_or_else(Value::from, |&cell| cell.into())).into(),
            )
        });
        let expected = (prediction, own.to_vec());
        assert_eq!(L::Task::ask_record(model, &record.collect::<Vec<_>>()).unwrap(), expected);
        if x.as_table().is_none() {
            assert_eq!(L::Task::ask_row(model, x.rows(row..row + 1, &mut Vec::new())).unwrap(), expected);
        }
    }
}

pub(crate) fn an_answer_does_not_depend_on_its_batch<L: Subject>(case: &Case<'_, L>) {
    let (all, width, n_rows) = (case.outputs(), case.model.n_outputs(), case.data.n_rows());
    for length in [0, 1, 7, 65, 3000] {
        let rows: Vec<usize> = (0..length).map(|at| (at * 37 + length) % n_rows).collect();
        let expected: Vec<f64> = rows.iter().flat_map(|row| &all[row * width..][..width]).copied().collect();
        let x = case.data.features().select(&rows).unwrap();
        assert!(outputs(&case.model, &x).unwrap() == expected, "in a batch of {length}");
        assert_eq!(case.model.predict(&x).unwrap().len(), length);
    }
}
