//! The weight rule.

use crate::{Case, Subject, Weights, assert_equal_to_rounding};

fn assert_weights_equal_copies<L: Subject>(case: &Case<'_, L>, copies: impl Fn(usize) -> usize) {
    let rows = 0..case.data.n_rows();
    let weighted =
        case.data.clone().with_weights(rows.clone().map(|row| copies(row) as f64).collect::<Vec<_>>()).unwrap();
    let copied =
        case.data.subset(&rows.flat_map(|row| std::iter::repeat_n(row, copies(row))).collect::<Vec<_>>()).unwrap();
    assert_equal_to_rounding(&case.refitted_on(&weighted), &case.refitted_on(&copied));
}

pub(crate) fn zero_weight_equals_leaving_the_row_out<L: Subject>(case: &Case<'_, L>) {
    assert_weights_equal_copies(case, |row| usize::from(row % 3 != 0));
}

pub(crate) fn a_whole_weight_equals_copies<L: Subject>(case: &Case<'_, L>) {
    if case.weights == Weights::AreCopies {
        assert_weights_equal_copies(case, |row| row * 7 % 4);
    }
}
