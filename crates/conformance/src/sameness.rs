//! What must not change an answer.

use tamiz::ndarray::{Array2, ShapeBuilder, s};
use tamiz::prelude::*;
use tamiz::sprs::CsMat;

use crate::{Case, Job, Subject, Trained, assert_equal_to_rounding, outputs};

/// The outputs of the case's model for `x`, and those of a model that is fitted on `x`.
fn through<L: Subject>(case: &Case<'_, L>, x: Features<'_>) -> [Vec<f64>; 2] {
    [outputs(&case.model, &x).unwrap(), case.refitted_on(&L::Task::dataset(&x, &L::Task::signal(case.data)).unwrap())]
}

pub(crate) fn layout_and_precision_change_nothing<L: Subject>(case: &Case<'_, L>) {
    if case.data.features().as_table().is_some() {
        return;
    }
    let x = case.data.features().to_array();
    let by_columns = Array2::from_shape_fn(x.raw_dim().f(), |at| x[at]);
    let backwards =
        Array2::from_shape_fn((x.nrows(), 2 * x.ncols()), |(row, column)| x[[x.nrows() - 1 - row, column / 2]]);
    let table = Table::from_array(&x, (0..x.ncols()).map(|column| format!("x{column}"))).unwrap();
    for form in
        [by_columns.into(), backwards.slice(s![..;-1, ..;2]).into(), x.mapv(|cell| cell as f32).into(), table.into()]
    {
        let model = case.learner.fit(&L::Task::dataset(&form, &L::Task::signal(case.data)).unwrap()).unwrap();
        let form: Features<'_> = form;
        assert!(
            outputs(&case.model, &form).unwrap() == case.outputs() && outputs(&model, &form).unwrap() == case.outputs()
        );
    }
}

pub(crate) fn sparse_rows_equal_dense_ones<L: Subject>(case: &Case<'_, L>) {
    if case.data.features().as_table().is_some() {
        return;
    }
    let (x, mut sparse) = (case.data.features().to_array(), tamiz::SparseBuilder::default());
    for row in x.rows() {
        row.iter().enumerate().for_each(|(column, &cell)| sparse.push(column, cell));
        sparse.end_row();
    }
    let sparse: CsMat<f64> = sparse.finish(x.ncols());
    through(case, sparse.into()).iter().for_each(|found| assert_equal_to_rounding(found, &case.outputs()));
}

pub(crate) fn threads_change_no_bit<L: Subject>(case: &Case<'_, L>) {
    // Enough rows for the work to be shared out.
    let many = case.data.subset(&(0..5000).map(|row| row * 7 % case.data.n_rows()).collect::<Vec<_>>()).unwrap();
    let [one, two, seven] = [1, 2, 7].map(|n_threads| {
        rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap().install(|| {
            let model = case.learner.fit(&many).unwrap();
            (model.to_bytes().unwrap(), outputs(&model, &many).unwrap())
        })
    });
    assert!(one == two && one == seven);
}

pub(crate) fn a_saved_model_keeps_its_bits<L: Subject>(case: &Case<'_, L>) {
    let bytes = case.model.to_bytes().unwrap();
    let through_json = serde_json::from_str(&serde_json::to_string(&case.model).unwrap()).unwrap();
    for loaded in [Trained::<L>::from_bytes(&bytes).unwrap(), through_json] {
        assert!(outputs(&loaded, case.data).unwrap() == case.outputs() && loaded.to_bytes().unwrap() == bytes);
        assert_eq!(loaded.predict(case.data).unwrap(), case.model.predict(case.data).unwrap());
    }
}

pub(crate) fn many_threads_can_share_one_model<L: Subject>(case: &Case<'_, L>) {
    let (model, data, expected) = (&case.model, case.data, case.outputs());
    std::thread::scope(|scope| {
        (0..7).for_each(|_| _ = scope.spawn(|| assert!(outputs(model, data).unwrap() == expected)))
    });
}
