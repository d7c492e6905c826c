//! How much each column matters to a model.

use std::fmt;

use crate::Schema;
use crate::text::{aligned, figure};

/// A model that can say how much each column lowered its training impurity.
pub trait ColumnImportance {
    /// One non-negative score for each of `n_columns`. They sum to 1, unless no split gained anything.
    fn column_importances(&self, n_columns: usize) -> Vec<f64>;
}

/// One column's importance.
#[derive(Debug, Clone, PartialEq)]
pub struct Importance {
    /// The column's name.
    pub column: String,
    /// The score. Higher matters more.
    pub value: f64,
    /// The standard deviation of the measurements whose mean is `value`, if there were several.
    pub spread: Option<f64>,
}

/// The importance of each column, in the schema's order. It prints as a ranked table.
#[derive(Debug, Clone, PartialEq)]
pub struct Importances(Vec<Importance>);

impl Importances {
    /// Names `scores`, which are each column's value and spread.
    pub fn new(schema: &Schema, scores: impl IntoIterator<Item = (f64, Option<f64>)>) -> Self {
        let named = schema.fields().iter().zip(scores);
        Self(named.map(|(field, (value, spread))| Importance { column: field.name.clone(), value, spread }).collect())
    }

    /// The importance of the column of this name.
    pub fn of(&self, column: &str) -> Option<&Importance> {
        self.0.iter().find(|importance| importance.column == column)
    }

    /// The columns from most to least important.
    pub fn ranked(&self) -> Vec<&Importance> {
        let mut ranked: Vec<&Importance> = self.0.iter().collect();
        ranked.sort_by(|a, b| b.value.total_cmp(&a.value));
        ranked
    }
}

impl std::ops::Deref for Importances {
    type Target = [Importance];

    fn deref(&self) -> &[Importance] {
        &self.0
    }
}

impl fmt::Display for Importances {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = self.ranked().into_iter().map(|Importance { column, value, spread }| {
            [column.clone(), figure(*value)]
                .into_iter()
                .chain(spread.map(|spread| format!("± {}", figure(spread))))
                .collect()
        });
        f.write_str(&aligned(&lines.collect::<Vec<_>>(), 1))
    }
}
