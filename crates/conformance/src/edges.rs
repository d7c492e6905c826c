//! Data at the edge of what makes sense. A panic fails a check.

use std::ops::ControlFlow;

use tamiz::ndarray::Array2;
use tamiz::prelude::*;
use tamiz::{Error, Model};

use crate::answers::assert_sound;
use crate::{Case, Job, Outcome, Subject, outputs};

/// A fit on `data` is refused, or gives a model that loads and is sound on `x`, or refuses it.
#[track_caller]
fn assert_sound_or_refused<L: Subject>(case: &Case<'_, L>, data: &Dataset<'_, Outcome<L>>, x: &Features<'_>) {
    let Ok(model) = case.learner.fit(data) else { return };
    crate::Trained::<L>::from_bytes(&model.to_bytes().unwrap()).unwrap();
    outputs(&model, x).inspect(|found| assert_sound::<L::Task>(found, model.n_outputs())).ok();
}

pub(crate) fn degenerate_data_works_or_is_refused<L: Subject>(case: &Case<'_, L>) {
    let (x, signal, n_rows) = (case.data.features(), L::Task::signal(case.data), case.data.n_rows());
    let weighted =
        |weight: fn(usize) -> f64| case.data.clone().with_weights((0..n_rows).map(weight).collect::<Vec<_>>());
    for data in [
        case.data.subset(&[3]),
        case.data.subset(&[3, 4]),
        case.data.subset(&[3; 40]),
        L::Task::dataset(x.clone(), &vec![1.0; n_rows]),
        L::Task::dataset(x.select(&vec![5; n_rows]).unwrap(), &signal),
        weighted(|row| f64::from(row == 9)),
        weighted(|_| 1e-300),
        weighted(|row| [1e-250, 1.0, 1e250][row % 3]),
    ] {
        assert_sound_or_refused(case, &data.unwrap(), x);
    }
}

pub(crate) fn bad_rows_are_refused<L: Subject>(case: &Case<'_, L>) {
    let width = case.data.features().n_columns();
    for row in [vec![1.0; width - 1], vec![1.0; width + 1], vec![f64::INFINITY; width]] {
        assert!(L::Task::ask_row(&case.model, &row).is_err());
        assert!(case.model.predict(Array2::from_shape_vec((1, row.len()), row).unwrap()).is_err());
    }
    assert!(L::Task::ask_record(&case.model, &[("unknown", 1.into())]).is_err());
}

pub(crate) fn extreme_cells_give_no_nan<L: Subject>(case: &Case<'_, L>) {
    const EXTREMES: [f64; 8] = [f64::MAX, f64::MIN, 1e200, -1e-200, 5e-324, 0.0, 1e18, f64::NAN];
    if case.data.features().as_table().is_some() {
        return;
    }
    let (x, signal) = (case.data.features().to_array(), L::Task::signal(case.data));
    for extreme in EXTREMES {
        let scaled = x.mapv(|cell| (cell / 20.0 * extreme).clamp(f64::MIN, f64::MAX));
        let spiked = Array2::from_shape_fn(
            x.dim(),
            |(row, column)| if (row + column) % 7 == 0 { extreme } else { x[[row, column]] },
        );
        for x in [scaled, spiked] {
            outputs(&case.model, &x).inspect(|found| assert_sound::<L::Task>(found, case.model.n_outputs())).ok();
            assert_sound_or_refused(case, &L::Task::dataset(&x, &signal).unwrap(), &(&x).into());
        }
    }
    for unit in [1e-300, 3e299] {
        let scaled: Vec<f64> = signal.iter().map(|signal| signal * unit).collect();
        assert_sound_or_refused(case, &L::Task::dataset(&x, &scaled).unwrap(), &(&x).into());
    }
}

pub(crate) fn a_fit_can_be_cancelled<L: Subject>(case: &Case<'_, L>) {
    assert_eq!(case.learner.fit_with(case.data, &|_: Progress| ControlFlow::Break(())).err(), Some(Error::Cancelled));
}
