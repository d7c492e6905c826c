//! One column of a table.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Categories, ColumnKind};

/// The cells of one column. Cloning shares them.
#[derive(Debug, Clone, PartialEq)]
pub enum Column {
    /// Numbers. NaN is missing.
    Numeric(Numbers),
    /// Values from an unordered set.
    Categorical(Categories),
    /// Free text, which only pipeline steps read.
    Text(Arc<Vec<String>>),
}

impl Column {
    /// A numeric column. NaN is missing.
    pub fn numeric<N: Into<f64>>(cells: impl IntoIterator<Item = N>) -> Self {
        Self::Numeric(Numbers::new(cells.into_iter().map(Into::into).collect()))
    }

    /// A categorical column. The empty string is missing.
    pub fn categorical<S: AsRef<str>>(cells: impl IntoIterator<Item = S>) -> Self {
        Self::Categorical(Categories::new(cells.into_iter().map(|cell| (!cell.as_ref().is_empty()).then_some(cell))))
    }

    /// A column of free text.
    pub fn text<S: Into<String>>(cells: impl IntoIterator<Item = S>) -> Self {
        Self::Text(Arc::new(cells.into_iter().map(Into::into).collect()))
    }

    /// The number of cells.
    pub fn n_rows(&self) -> usize {
        match self {
            Self::Numeric(numbers) => numbers.len(),
            Self::Categorical(categories) => categories.codes().len(),
            Self::Text(texts) => texts.len(),
        }
    }

    /// What the column holds.
    pub fn kind(&self) -> ColumnKind {
        match self {
            Self::Numeric(_) => ColumnKind::Numeric,
            Self::Categorical(categories) => ColumnKind::Categorical(categories.levels().clone()),
            Self::Text(_) => ColumnKind::Text,
        }
    }

    /// Each distinct cell as a category. Numbers keep the spelling that their file gave them.
    pub fn to_categories(&self) -> Categories {
        match self {
            Self::Numeric(numbers) => Categories::new(numbers.iter().map(|&number| numbers.spell(number))),
            Self::Categorical(categories) => categories.clone(),
            Self::Text(texts) => Categories::new(texts.iter().map(|text| (!text.is_empty()).then_some(text))),
        }
    }

    /// Writes the cells from row `first` on into `out` as numbers: categories as codes, text as NaN.
    pub(crate) fn read<'a>(&self, first: usize, out: impl Iterator<Item = &'a mut f64>) {
        match self {
            Self::Numeric(numbers) => out.zip(&numbers[first..]).for_each(|(cell, &number)| *cell = number),
            Self::Categorical(categories) => {
                out.zip(&categories.codes()[first..])
                    .for_each(|(cell, &code)| *cell = Categories::code_as_number(code));
            }
            Self::Text(_) => out.for_each(|cell| *cell = f64::NAN),
        }
    }

    /// The cells in these rows, which may repeat.
    ///
    /// # Panics
    /// A row is past the end.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Numeric(numbers) => Self::Numeric(Numbers {
                values: Arc::new(rows.iter().map(|&row| numbers[row]).collect()),
                spellings: numbers.spellings.clone(),
            }),
            Self::Categorical(categories) => Self::Categorical(categories.select(rows)),
            Self::Text(texts) => Self::text(rows.iter().map(|&row| texts[row].as_str())),
        }
    }
}

/// The cells of a numeric column.
#[derive(Debug, Clone)]
pub struct Numbers {
    values: Arc<Vec<f64>>,
    /// Sorted by value.
    spellings: Arc<[(f64, String)]>,
}

impl Numbers {
    /// Takes the values as they are. NaN is missing.
    pub fn new(values: Vec<f64>) -> Self {
        Self { values: Arc::new(values), spellings: Arc::default() }
    }

    /// Remembers how a file wrote these values, so that a class label such as `1.0` or `+1` comes back as written.
    #[must_use]
    pub fn with_spellings(self, mut spellings: Vec<(f64, String)>) -> Self {
        spellings.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { spellings: spellings.into(), ..self }
    }

    fn spell(&self, number: f64) -> Option<Cow<'_, str>> {
        let number = number + 0.0; // -0 is 0
        match self.spellings.binary_search_by(|(value, _)| value.total_cmp(&number)) {
            _ if number.is_nan() => None,
            Ok(found) => Some(Cow::Borrowed(&self.spellings[found].1)),
            Err(_) => Some(Cow::Owned(number.to_string())),
        }
    }
}

impl std::ops::Deref for Numbers {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.values
    }
}

/// Columns are equal when they hold the same numbers and the same gaps.
impl PartialEq for Numbers {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().zip(other.iter()).all(|(a, b)| a == b || (a.is_nan() && b.is_nan()))
    }
}
