//! One row given as named values.

use super::{ColumnKind, Schema};
use crate::learning::Texts;
use crate::{Error, Result, Row, scratch};

/// One cell of a record. Numbers, strings and `Option`s of them convert with `.into()`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value<'a> {
    /// A cell of a numeric column.
    Number(f64),
    /// A cell of a categorical or text column.
    Text(&'a str),
    /// A gap in any column.
    Missing,
}

macro_rules! numbers_are_values {
    ($($number:ty),*) => {$(
        impl From<$number> for Value<'_> {
            fn from(number: $number) -> Self {
                Self::Number(number.into())
            }
        }
    )*};
}
numbers_are_values!(f64, f32, i32, u32);

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a String> for Value<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(cell: Option<T>) -> Self {
        cell.map_or(Self::Missing, Into::into)
    }
}

struct Record<'a> {
    schema: &'a Schema,
    values: &'a [(&'a str, Value<'a>)],
}

impl Texts for Record<'_> {
    fn text(&self, column: usize) -> &str {
        if let Ok(Value::Text(text)) = self.schema.value_of(column, self.values) { text } else { "" }
    }
}

impl Schema {
    /// Lends `work` the record as a row in this schema's order. Extra names are ignored.
    pub(crate) fn with_record<R>(
        &self,
        record: &[(&str, Value<'_>)],
        work: impl FnOnce(Row<'_>) -> Result<R>,
    ) -> Result<R> {
        scratch::with_zeros(self.n_columns(), |cells| {
            for (column, (field, cell)) in self.fields().iter().zip(cells.iter_mut()).enumerate() {
                *cell = match (&field.kind, self.value_of(column, record)?) {
                    (_, Value::Missing) | (ColumnKind::Text, Value::Text(_)) => f64::NAN,
                    (_, Value::Number(number)) if number.is_infinite() => {
                        return Err(Error::Infinite { row: 0, column: field.name.clone() });
                    }
                    (ColumnKind::Numeric, Value::Number(number)) => number,
                    (ColumnKind::Categorical(levels), Value::Text(level)) => {
                        levels.code(level).map_or(f64::NAN, f64::from)
                    }
                    (ColumnKind::Numeric, Value::Text(_)) => return Err(field.wrong_kind("text", "pass a number")),
                    (_, Value::Number(_)) => return Err(field.wrong_kind("numeric", "pass the value as text")),
                };
            }
            work(Row::new(cells).with_texts(&Record { schema: self, values: record }))
        })
    }

    fn value_of<'v>(&self, column: usize, record: &[(&str, Value<'v>)]) -> Result<Value<'v>> {
        let field = &self.fields()[column];
        // Records usually come in the model's order, so the search starts at the column's own place.
        let (before, after) = record.split_at(column.min(record.len()));
        match after.iter().chain(before).find(|(name, _)| *name == field.name) {
            Some(&(_, value)) => Ok(value),
            None => Ok(record[self.find_by_other_case(record.iter().map(|(name, _)| *name), field)?].1),
        }
    }
}
