//! The contract of every learner, as named checks. One line runs them all.
//!
//! ```
//! use tamiz::prelude::*;
//! use tamiz_conformance::{Weights, assert_conforms};
//!
//! assert_conforms(&GaussianNb::new(), Weights::AreCopies);
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `problems` | the data that the checks use |
//! | `answers`, `sameness`, `weights`, `edges` | the checks |
//! | `zoo` | every built-in learner |
//! | `bin` | Breiman's table, and the cases for scikit-learn and onnxruntime |

mod answers;
mod edges;
pub mod problems;
mod sameness;
mod weights;
pub mod zoo;

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tamiz::io::Body;
use tamiz::{Dataset, Fitted, Learner};

pub use self::problems::Job;

/// What a whole weight above 1 means to a learner.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weights {
    /// That many copies of the row.
    AreCopies,
    /// Not quite that, because the learner draws rows at random, or has a setting that counts them.
    CountOnce,
}

/// A learner whose model can be saved.
pub trait Subject: Learner<Task: Job, Model: Body + Serialize + DeserializeOwned> {}

impl<L: Learner<Task: Job, Model: Body + Serialize + DeserializeOwned>> Subject for L {}

type Outcome<L> = <<L as Learner>::Task as Job>::Outcome;
type Data<L> = Dataset<'static, Outcome<L>>;
type Trained<L> = Fitted<<L as Learner>::Model, Outcome<L>>;

/// A learner, some data that it takes, and its model of that data.
struct Case<'a, L: Subject> {
    learner: &'a L,
    data: &'a Data<L>,
    model: Trained<L>,
    weights: Weights,
}

macro_rules! checks {
    ($($module:ident::$check:ident,)*) => { [$((stringify!($check), $module::$check as fn(&Case<'_, L>))),*] };
}

/// Each check that `learner` fails, with the data that it fails on. It may refuse all data but whole counts.
pub fn failures<L: Subject>(learner: &L, weights: Weights) -> Vec<String> {
    let checks = checks![
        answers::outputs_are_finite_and_probabilities_sum_to_one,
        answers::every_way_of_asking_agrees,
        answers::an_answer_does_not_depend_on_its_batch,
        sameness::layout_and_precision_change_nothing,
        sameness::sparse_rows_equal_dense_ones,
        sameness::threads_change_no_bit,
        sameness::a_saved_model_keeps_its_bits,
        sameness::many_threads_can_share_one_model,
        weights::zero_weight_equals_leaving_the_row_out,
        weights::a_whole_weight_equals_copies,
        edges::degenerate_data_works_or_is_refused,
        edges::bad_rows_are_refused,
        edges::extreme_cells_give_no_nan,
        edges::a_fit_can_be_cancelled,
    ];
    let mut failures = Vec::new();
    for (problem, data) in problems::all::<L::Task>() {
        let model = match learner.fit(&data) {
            Ok(model) => model,
            Err(error) => {
                failures.extend((problem == problems::COUNTS).then(|| format!("it refuses {problem}: {error}")));
                continue;
            }
        };
        let weights = if problem == problems::MANY_LEVELS { Weights::CountOnce } else { weights };
        let case = Case { learner, data: &data, model, weights };
        let failed = checks.iter().filter(|(_, check)| catch_unwind(AssertUnwindSafe(|| check(&case))).is_err());
        failures.extend(failed.map(|(check, _)| format!("{check}, on {problem}")));
    }
    failures
}

/// Runs every check.
///
/// # Panics
/// If one fails.
pub fn assert_conforms<L: Subject>(learner: &L, weights: Weights) {
    let failures = failures(learner, weights);
    assert!(failures.is_empty(), "{failures:#?}");
}

/// A model's probabilities or numbers, row after row.
///
/// # Errors
/// The model cannot use the rows.
pub fn outputs<'a, M: tamiz::Model, O: tamiz::Outcome>(
    model: &Fitted<M, O>,
    x: impl Into<tamiz::Features<'a>>,
) -> tamiz::Result<Vec<f64>> {
    model.on_aligned(x.into(), tamiz::outputs_of)
}

impl<L: Subject> Case<'_, L> {
    fn outputs(&self) -> Vec<f64> {
        outputs(&self.model, self.data).unwrap()
    }

    /// What a model of other data says of this case's rows.
    fn refitted_on(&self, data: &Dataset<'_, Outcome<L>>) -> Vec<f64> {
        outputs(&self.learner.fit(data).unwrap(), self.data).unwrap()
    }
}

#[track_caller]
fn assert_equal_to_rounding(found: &[f64], expected: &[f64]) {
    let gap = found.iter().zip(expected).map(|(found, expected)| (found - expected).abs()).fold(0.0, f64::max);
    assert!(
        found.len() == expected.len() && gap < 1e-9 && found.iter().all(|own| own.is_finite()),
        "they differ by {gap}"
    );
}
