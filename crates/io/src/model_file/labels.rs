//! Labels in a model file, tagged with their type.

use serde::{Deserialize, Serialize};
use tamiz_core::{Classes, Outcome, Values};

use crate::{Error, Result};

/// The labels of a saved model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum StoredLabels {
    /// A regressor has none.
    None,
    /// Strings and characters.
    Text(Vec<String>),
    /// Integers of any width.
    Integers(Vec<i128>),
    /// False, true, or both.
    Bools(Vec<bool>),
}

impl StoredLabels {
    fn describe(&self) -> String {
        match self {
            Self::None => "a regressor",
            Self::Text(_) => "a classifier with text labels",
            Self::Integers(_) => "a classifier with integer labels",
            Self::Bools(_) => "a classifier with bool labels",
        }
        .to_owned()
    }
}

/// A type of label that a model file can hold. Models with other labels go through serde.
pub trait Label: Ord + Clone {
    /// Tags the labels.
    fn store(labels: &[Self]) -> StoredLabels;

    /// The labels as this type, if they fit it.
    fn restore(stored: &StoredLabels) -> Option<Vec<Self>>;
}

/// A label of whichever type a model file has.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum AnyLabel {
    /// A string or a character.
    Text(String),
    /// An integer of any width.
    Integer(i128),
    /// True or false.
    Bool(bool),
}

impl std::fmt::Display for AnyLabel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Integer(integer) => integer.fmt(f),
            Self::Bool(truth) => truth.fmt(f),
        }
    }
}

impl Label for AnyLabel {
    fn store(labels: &[Self]) -> StoredLabels {
        let integers =
            labels.iter().map(|label| if let Self::Integer(integer) = label { Some(*integer) } else { None });
        let bools = labels.iter().map(|label| if let Self::Bool(truth) = label { Some(*truth) } else { None });
        match (integers.collect(), bools.collect()) {
            (Some(integers), _) => StoredLabels::Integers(integers),
            (_, Some(bools)) => StoredLabels::Bools(bools),
            _ => StoredLabels::Text(labels.iter().map(Self::to_string).collect()),
        }
    }

    fn restore(stored: &StoredLabels) -> Option<Vec<Self>> {
        match stored {
            StoredLabels::None => None,
            StoredLabels::Text(labels) => Some(labels.iter().cloned().map(Self::Text).collect()),
            StoredLabels::Integers(labels) => Some(labels.iter().copied().map(Self::Integer).collect()),
            StoredLabels::Bools(labels) => Some(labels.iter().copied().map(Self::Bool).collect()),
        }
    }
}

impl Label for String {
    fn store(labels: &[Self]) -> StoredLabels {
        StoredLabels::Text(labels.to_vec())
    }

    fn restore(stored: &StoredLabels) -> Option<Vec<Self>> {
        if let StoredLabels::Text(labels) = stored { Some(labels.clone()) } else { None }
    }
}

/// Saved as text, and loaded as `String`.
impl Label for &str {
    fn store(labels: &[Self]) -> StoredLabels {
        StoredLabels::Text(labels.iter().map(|&label| label.to_owned()).collect())
    }

    fn restore(_: &StoredLabels) -> Option<Vec<Self>> {
        None
    }
}

impl Label for char {
    fn store(labels: &[Self]) -> StoredLabels {
        StoredLabels::Text(labels.iter().map(char::to_string).collect())
    }

    fn restore(stored: &StoredLabels) -> Option<Vec<Self>> {
        let StoredLabels::Text(labels) = stored else { return None };
        labels.iter().map(|label| label.parse().ok()).collect()
    }
}

impl Label for bool {
    fn store(labels: &[Self]) -> StoredLabels {
        StoredLabels::Bools(labels.to_vec())
    }

    fn restore(stored: &StoredLabels) -> Option<Vec<Self>> {
        if let StoredLabels::Bools(labels) = stored { Some(labels.clone()) } else { None }
    }
}

macro_rules! integers_are_labels {
    ($($integer:ty),*) => {$(
        impl Label for $integer {
            fn store(labels: &[Self]) -> StoredLabels {
                StoredLabels::Integers(labels.iter().map(|&label| label as i128).collect())
            }

            fn restore(stored: &StoredLabels) -> Option<Vec<Self>> {
                let StoredLabels::Integers(labels) = stored else { return None };
                labels.iter().map(|&label| Self::try_from(label).ok()).collect()
            }
        }
    )*};
}
integers_are_labels!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

/// An [`Outcome`] that a model file can hold.
pub trait StoredOutcome: Outcome {
    /// Its form in the file.
    fn store(&self) -> StoredLabels;

    /// The outcome that `stored` stands for.
    ///
    /// # Errors
    /// It is of the other task or another type of label.
    fn restore(stored: StoredLabels) -> Result<Self>;
}

impl<L: Label> StoredOutcome for Classes<L> {
    fn store(&self) -> StoredLabels {
        L::store(self)
    }

    fn restore(stored: StoredLabels) -> Result<Self> {
        let labels = L::restore(&stored).ok_or_else(|| Error::OtherModel {
            found: stored.describe(),
            expected: format!("a classifier with labels of type {}", std::any::type_name::<L>()),
            remedy: "load it as what it is; any classifier loads with `AnyLabel`",
        })?;
        Ok(Self::try_from(labels)?)
    }
}

impl StoredOutcome for Values {
    fn store(&self) -> StoredLabels {
        StoredLabels::None
    }

    fn restore(stored: StoredLabels) -> Result<Self> {
        if stored == StoredLabels::None {
            return Ok(Self);
        }
        Err(Error::OtherModel {
            found: stored.describe(),
            expected: "a regressor".to_owned(),
            remedy: "load it as a classifier",
        })
    }
}
