//! Categorical values, held as codes into a sorted list of levels.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The distinct values of a categorical column, sorted. A level's position is its code.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Levels(Arc<[String]>);

impl Levels {
    /// The code of `level`, if it is one of these.
    pub fn code(&self, level: &str) -> Option<u32> {
        self.0.binary_search_by(|known| known.as_str().cmp(level)).ok().map(|code| code as u32)
    }
}

impl std::ops::Deref for Levels {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl TryFrom<Vec<String>> for Levels {
    type Error = Error;

    fn try_from(levels: Vec<String>) -> Result<Self> {
        Error::require_stored(levels.is_sorted_by(|a, b| a < b), "a column's levels are not sorted")?;
        Ok(Self(levels.into()))
    }
}

/// The cells of a categorical column.
#[derive(Debug, Clone, PartialEq)]
pub struct Categories {
    codes: Arc<Vec<u32>>,
    levels: Levels,
}

impl Categories {
    /// The code of a missing cell.
    pub const MISSING: u32 = u32::MAX;

    /// Encodes cells, of which `None` is missing.
    pub fn new<S: AsRef<str>>(cells: impl IntoIterator<Item = Option<S>>) -> Self {
        let mut first_seen = HashMap::<String, u32>::default();
        let mut code_of = |level: &str| {
            first_seen.get(level).copied().unwrap_or_else(|| {
                let code = first_seen.len() as u32;
                first_seen.insert(level.to_owned(), code);
                code
            })
        };
        let codes: Vec<u32> =
            cells.into_iter().map(|cell| cell.map_or(Self::MISSING, |level| code_of(level.as_ref()))).collect();

        let mut levels: Vec<(String, u32)> = first_seen.into_iter().collect();
        levels.sort_unstable();
        let mut sorted_code = vec![0; levels.len()];
        for (position, (_, code)) in levels.iter().enumerate() {
            sorted_code[*code as usize] = position as u32;
        }
        Self::translated(&codes, &sorted_code, Levels(levels.into_iter().map(|(level, _)| level).collect()))
    }

    /// One code for each row: a position in [`levels`](Self::levels), or [`MISSING`](Self::MISSING).
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The distinct values, sorted.
    pub fn levels(&self) -> &Levels {
        &self.levels
    }

    /// The cells as text, `None` where missing.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&str>> {
        self.codes.iter().map(|&code| self.levels.get(code as usize).map(String::as_str))
    }

    /// A code in the form that models read: itself, or NaN if missing.
    #[inline]
    pub fn code_as_number(code: u32) -> f64 {
        if code == Self::MISSING { f64::NAN } else { f64::from(code) }
    }

    pub(crate) fn from_numbers(codes: &[f64], levels: &Levels) -> Self {
        let codes = codes.iter().map(|&code| if code.is_nan() { Self::MISSING } else { code as u32 });
        Self { codes: Arc::new(codes.collect()), levels: levels.clone() }
    }

    /// The same cells as codes into `levels`. A value that is not among them becomes missing.
    pub(crate) fn recoded(&self, levels: &Levels) -> Self {
        if *levels == self.levels {
            return self.clone();
        }
        let new_code: Vec<u32> = self.levels.iter().map(|level| levels.code(level).unwrap_or(Self::MISSING)).collect();
        Self::translated(&self.codes, &new_code, levels.clone())
    }

    /// The levels that occur in the rows that `counts` accepts.
    pub(crate) fn levels_in(&self, counts: impl Fn(usize) -> bool) -> Levels {
        let mut occurs = vec![false; self.levels.len()];
        for (row, &code) in self.codes.iter().enumerate() {
            if code != Self::MISSING && counts(row) {
                occurs[code as usize] = true;
            }
        }
        Levels(self.levels.iter().zip(occurs).filter(|(_, occurs)| *occurs).map(|(level, _)| level.clone()).collect())
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self { codes: Arc::new(rows.iter().map(|&row| self.codes[row]).collect()), levels: self.levels.clone() }
    }

    fn translated(codes: &[u32], new_code: &[u32], levels: Levels) -> Self {
        let codes = codes.iter().map(|&code| new_code.get(code as usize).copied().unwrap_or(Self::MISSING));
        Self { codes: Arc::new(codes.collect()), levels }
    }
}
