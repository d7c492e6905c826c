//! What can go wrong with a file.

use std::path::{Path, PathBuf};

/// The result of reading or writing a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and what to do about it. Lines count from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    #[error("cannot {action} {path:?}: {cause}")]
    File { action: &'static str, path: PathBuf, cause: std::io::Error },

    #[error("cannot read the table: {0}")]
    Read(std::io::Error),

    #[error("line {line} is not UTF-8 text: save the table as CSV in UTF-8")]
    NotText { line: u64 },

    #[error("line {line}: {problem}")]
    Line { line: u64, problem: String },

    #[error("line {line}, column {column:?}: {cell:?} {problem}")]
    Cell { line: u64, column: String, cell: String, problem: &'static str },

    #[error(
        "the first row looks like data, so there is no column {name:?}, only \"column_1\" to \"column_{width}\": \
         use those names, add a header, or set the `header` option"
    )]
    NoHeader { name: String, width: usize },

    #[error("cannot read the Arrow or Parquet data: {reason}")]
    Columnar { reason: String },

    #[error("{problem}")]
    Layout { problem: &'static str },

    #[error("this is not a tamiz model file: pass a file written by `save` or `tamiz fit`")]
    NotAModel,

    #[error("the model file has format version {found}, and this tamiz reads up to {supported}: upgrade tamiz")]
    NewerFormat { found: u32, supported: u32 },

    #[error("the model file is damaged ({reason}): restore it from a good copy, or fit the model again")]
    Damaged { reason: String },

    #[error("the file holds {found}, not {expected}: {remedy}")]
    OtherModel { found: String, expected: String, remedy: &'static str },

    #[error(transparent)]
    Data(#[from] tamiz_core::Error),
}

impl Error {
    pub(crate) fn file(action: &'static str, path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::File { action, path: path.to_owned(), cause }
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn columnar(reason: impl ToString) -> Self {
        Self::Columnar { reason: reason.to_string() }
    }

    pub(crate) fn damaged(reason: impl ToString) -> Self {
        Self::Damaged { reason: reason.to_string() }
    }
}
