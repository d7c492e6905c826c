//! The error type of every learner and model.

/// The result of anything in tamiz that can fail on its input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and what to do about it. Rows count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    #[error("the data has no {what}: give it at least one")]
    Empty { what: &'static str },

    #[error("there are {found} {what} for {expected} rows: give one for each row")]
    LengthMismatch { what: String, expected: usize, found: usize },

    #[error("row {row}, column {column:?} is infinite: use a finite number, or NaN for a missing value")]
    Infinite { row: usize, column: String },

    /// Models know a column by its `position`, and [`in_schema`](Self::in_schema) adds its name.
    #[error("row {row}, column {} {problem}", column.as_ref().map_or(position.to_string(), |name| format!("{name:?}")))]
    Cell { row: usize, position: usize, column: Option<String>, problem: &'static str },

    #[error("row {row} has weight {weight:?}: a weight must be a number from 0 to 1e250")]
    InvalidWeight { row: usize, weight: f64 },

    #[error("every row has weight 0: give at least one row a positive weight")]
    NoWeight,

    #[error("row {row} has target {value:?}: a target must be a number from -1e300 to 1e300, so fix or drop the row")]
    InvalidTarget { row: usize, value: f64 },

    #[error("row {row} has no value in the target column {column:?}: fill it in, or drop such rows with `tidied`")]
    MissingLabel { row: usize, column: String },

    #[error("row {row} has a label that the model was not trained on: drop the row, or train with that class")]
    UnknownLabel { row: usize },

    #[error("row {row} does not exist: the data has {n_rows} rows")]
    NoSuchRow { row: usize, n_rows: usize },

    #[error("the model takes {expected} columns and the input has {found}: pass the columns that it was trained on")]
    WrongWidth { expected: usize, found: usize },

    #[error("the model has {expected} classes and the output slice holds {found}: pass one slot for each class")]
    WrongOutputLength { expected: usize, found: usize },

    #[error("there is no column {name:?}: the columns are {available}")]
    UnknownColumn { name: String, available: String },

    #[error("more than one column is named {name:?}: rename one of them")]
    DuplicateColumn { name: String },

    #[error("column {column:?} is {found} but must be {expected}: {remedy}")]
    WrongKind { column: String, expected: &'static str, found: &'static str, remedy: &'static str },

    #[error("row {row}, column {column:?} holds {value:?}: a category code is a whole number below {n_levels}")]
    InvalidCode { row: usize, column: String, value: f64, n_levels: usize },

    #[error("{name} is {value}, but must be {requirement}")]
    InvalidSetting { name: &'static str, value: String, requirement: String },

    #[error("there are {found} {what}, and the limit is {limit}: {remedy}")]
    TooLarge { what: &'static str, found: usize, limit: usize, remedy: &'static str },

    #[error("{what}: {remedy}")]
    Incompatible { what: String, remedy: &'static str },

    #[error("the stored model is not valid ({reason}): restore it from a good copy, or fit it again")]
    InvalidModel { reason: String },

    #[error("the fit was cancelled")]
    Cancelled,
}

impl Error {
    /// The error for a cell that an algorithm cannot use. `problem` completes "row 3, column 1 …".
    pub fn in_cell(row: usize, position: usize, problem: &'static str) -> Self {
        Self::Cell { row, position, column: None, problem }
    }

    /// The error with its column named as in `schema`, unless it is named already or the schema is an array's.
    #[must_use]
    pub fn in_schema(self, schema: &crate::Schema) -> Self {
        match self {
            Self::Cell { row, position, column: None, problem } if schema.is_named() => Self::Cell {
                row,
                position,
                column: schema.fields().get(position).map(|field| field.name.clone()),
                problem,
            },
            other => other,
        }
    }

    /// The error from some of the rows, with its row numbered as in the whole. `rows` lists them.
    #[must_use]
    pub fn in_rows(mut self, rows: &[usize]) -> Self {
        if let Self::Cell { row, .. } = &mut self {
            *row = rows.get(*row).copied().unwrap_or(*row);
        }
        self
    }

    /// The error from some of the columns, with its column placed as in the whole. `columns` lists them.
    #[must_use]
    pub fn in_columns(mut self, columns: &[usize]) -> Self {
        if let Self::Cell { position, column: None, .. } = &mut self {
            *position = columns.get(*position).copied().unwrap_or(*position);
        }
        self
    }

    /// Checks one setting of a learner.
    ///
    /// # Errors
    /// [`Error::InvalidSetting`] unless `valid` holds.
    pub fn require(
        valid: bool,
        name: &'static str,
        value: impl std::fmt::Debug,
        requirement: impl ToString,
    ) -> Result<()> {
        if valid {
            return Ok(());
        }
        Err(Self::InvalidSetting { name, value: format!("{value:?}"), requirement: requirement.to_string() })
    }

    /// Checks one invariant of a model that is being loaded.
    ///
    /// # Errors
    /// [`Error::InvalidModel`] unless `valid` holds.
    pub fn require_stored(valid: bool, reason: &str) -> Result<()> {
        valid.ok_or_else(|| Self::InvalidModel { reason: reason.to_owned() })
    }

    /// Checks that there is one of `what` for each row.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] unless `found` equals `n_rows`.
    pub fn require_length(what: &str, found: usize, n_rows: usize) -> Result<()> {
        if found == n_rows {
            return Ok(());
        }
        Err(Self::LengthMismatch { what: what.to_owned(), expected: n_rows, found })
    }

    /// Checks a stated limit on the size of the input.
    ///
    /// # Errors
    /// [`Error::TooLarge`] if `found` is above `limit`.
    pub fn require_at_most(what: &'static str, found: usize, limit: usize, remedy: &'static str) -> Result<()> {
        if found <= limit { Ok(()) } else { Err(Self::TooLarge { what, found, limit, remedy }) }
    }
}
