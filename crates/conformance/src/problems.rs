//! Small problems for either task.

use tamiz::io::StoredOutcome;
use tamiz::ndarray::Array2;
use tamiz::prelude::*;
use tamiz::random::{self, Rng};
use tamiz::{Classification, Fitted, Model, Regression, Result, Task};

/// The name of the problem that every learner has to take.
pub const COUNTS: &str = "counts";

/// The name of the problem with over 32 levels in a column, of which trees pool those that have one row.
pub const MANY_LEVELS: &str = "many levels";

const N_ROWS: usize = 150;

/// What the checks need to know of a task.
pub trait Job: Task {
    /// Its labels or numbers.
    type Outcome: StoredOutcome<Task = Self, Prediction: PartialEq + std::fmt::Debug + Send + serde::Serialize>
        + serde::Serialize
        + serde::de::DeserializeOwned
        + Send
        + Sync;

    /// Data whose targets follow `signal`, which runs from 0 to about 3. Its whole part is the class.
    ///
    /// # Errors
    /// The features are not valid.
    fn dataset<'a>(x: impl Into<Features<'a>>, signal: &[f64]) -> Result<Dataset<'a, Self::Outcome>>;

    /// The signal that gives a dataset's targets again.
    fn signal(data: &Dataset<'_, Self::Outcome>) -> Vec<f64>;

    /// The prediction and the outputs for one row of numbers.
    ///
    /// # Errors
    /// The model cannot use the row.
    fn ask_row(model: &Fitted<impl Model, Self::Outcome>, row: &[f64]) -> Result<Answer<Self>>;

    /// The same for named values.
    ///
    /// # Errors
    /// The model cannot use the record.
    fn ask_record(model: &Fitted<impl Model, Self::Outcome>, record: &[(&str, Value<'_>)]) -> Result<Answer<Self>>;
}

/// A prediction, and the outputs that go with it.
pub type Answer<T> = (<<T as Job>::Outcome as tamiz::Outcome>::Prediction, Vec<f64>);

impl Job for Classification {
    type Outcome = Classes<u32>;

    fn dataset<'a>(x: impl Into<Features<'a>>, signal: &[f64]) -> Result<Dataset<'a, Classes<u32>>> {
        Dataset::new(x, signal.iter().map(|&signal| (signal as u32).min(2)).collect::<Vec<_>>())
    }

    fn signal(data: &Dataset<'_, Classes<u32>>) -> Vec<f64> {
        data.labels().into_iter().map(f64::from).collect()
    }

    fn ask_row(model: &Classifier<impl Model, u32>, row: &[f64]) -> Result<Answer<Self>> {
        let mut shares = vec![f64::NAN; model.classes().len()];
        model.predict_proba_one(row, &mut shares)?;
        Ok((*model.predict_one(row)?, shares))
    }

    fn ask_record(model: &Classifier<impl Model, u32>, record: &[(&str, Value<'_>)]) -> Result<Answer<Self>> {
        let mut shares = vec![f64::NAN; model.classes().len()];
        model.predict_proba_record(record, &mut shares)?;
        Ok((*model.predict_record(record)?, shares))
    }
}

impl Job for Regression {
    type Outcome = Values;

    fn dataset<'a>(x: impl Into<Features<'a>>, signal: &[f64]) -> Result<Dataset<'a, Values>> {
        Dataset::regression(x, signal)
    }

    fn signal(data: &Dataset<'_, Values>) -> Vec<f64> {
        data.targets().to_vec()
    }

    fn ask_row(model: &Regressor<impl Model>, row: &[f64]) -> Result<Answer<Self>> {
        model.predict_one(row).map(|value| (value, vec![value]))
    }

    fn ask_record(model: &Regressor<impl Model>, record: &[(&str, Value<'_>)]) -> Result<Answer<Self>> {
        model.predict_record(record).map(|value| (value, vec![value]))
    }
}

/// Each problem with its name, from the plainest to the richest. Every cell is an `f32`.
///
/// # Panics
/// Never: the data is valid.
pub fn all<T: Job>() -> Vec<(&'static str, Dataset<'static, T::Outcome>)> {
    let mut generator = random::stream(1, 0);
    let signal: Vec<f64> = (0..N_ROWS).map(|_| generator.random_range(0.0..3.0)).collect();
    let numbers = Array2::from_shape_fn((N_ROWS, 5), |(row, column)| {
        f64::from((signal[row] * [1.0, -0.7, 0.0, 2.0, 0.3][column] + generator.random_range(-1.5..1.5)) as f32)
    });
    let counts = numbers.mapv(|cell| (cell * 2.0 + 1.0).max(0.0).floor());
    let gaps = numbers.mapv(|cell| if generator.random_bool(0.1) { f64::NAN } else { cell });
    let level = |row: usize| ["", "red", "green", "blue", "grey"][(counts[[row, 0]] as usize + row / 140) % 5];
    let shops = |per_unit: f64| {
        Column::categorical((0..N_ROWS).map(|row| format!("shop {}", (numbers[[row, 3]] * per_unit) as i32)))
    };
    let columns = [
        ("size", Column::numeric(gaps.column(1).to_vec())),
        ("colour", Column::categorical((0..N_ROWS).map(level))),
        ("label", Column::numeric(numbers.column(3).to_vec())),
        ("shop", shops(2.0)),
    ];
    let many_levels = Table::new([("size", columns[0].1.clone()), ("shop", shops(7.0))]).unwrap();
    let text =
        ("note", Column::text((0..N_ROWS).map(|row| format!("A {} thing, no. {}", level(row), counts[[row, 3]]))));
    let [table, with_text] =
        [Table::new(columns.clone()), Table::new(columns.into_iter().chain([text]))].map(Result::unwrap);
    let all: [(_, Features<'static>); 6] = [
        (COUNTS, counts.into()),
        ("numbers", numbers.into()),
        ("gaps", gaps.into()),
        (MANY_LEVELS, many_levels.into()),
        ("categories", table.into()),
        ("text", with_text.into()),
    ];
    all.into_iter().map(|(name, x)| (name, T::dataset(x, &signal).unwrap())).collect()
}
