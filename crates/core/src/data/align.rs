//! Matching new rows to the columns that a model knows.

use super::{Column, ColumnKind, Features, Field, Schema, Table, dense};
use crate::{Error, Result};

const PASS_A_TABLE: &str = "pass a table or a record, or mark the array with `with_category_codes`";

impl Features<'_> {
    /// The schema whose levels are those of the rows that carry weight.
    pub fn schema_of_rows(&self, weights: Option<&[f64]>) -> Schema {
        let Some(table) = self.as_table() else { return self.schema() };
        let counts = |row: usize| weights.is_none_or(|weights| weights[row] > 0.0);
        let fields = table.names().iter().zip(table.columns()).map(|(name, column)| {
            let kind = match column {
                Column::Categorical(categories) => ColumnKind::Categorical(categories.levels_in(counts)),
                other => other.kind(),
            };
            Field::new(name, kind)
        });
        Schema::new(fields.collect())
    }
}

impl Schema {
    /// `x` with this schema's columns in this schema's order, and its categories as this schema's codes.
    ///
    /// # Errors
    /// A column is absent or of another kind, an array has another width, or a cell is infinite.
    pub fn align<'a>(&self, x: Features<'a>) -> Result<Features<'a>> {
        let aligned = self.arrange(x)?;
        aligned.require_finite()?;
        Ok(aligned)
    }

    /// [`align`](Self::align) without the check of the cells.
    pub(crate) fn arrange<'a>(&self, x: Features<'a>) -> Result<Features<'a>> {
        if let Some(table) = x.as_table() {
            let positions = self.locate(table.names())?;
            let columns = self.fields().iter().zip(positions).map(|(field, at)| conform(field, &table.columns()[at]));
            return Ok(Table::with_schema(self, columns.collect::<Result<_>>()?, table.n_rows()).into());
        }
        self.require_width(x.n_columns())?;
        match self.first_non_numeric() {
            Some(field) if !x.holds_codes => Err(field.wrong_kind("numeric", PASS_A_TABLE)),
            Some(_) => self.require_codes(&x).map(|()| x),
            None => Ok(x),
        }
    }

    /// Checks one row of numbers against this schema.
    #[inline]
    pub(crate) fn require_row(&self, row: &[f64]) -> Result<()> {
        self.require_width(row.len())?;
        if let Some(field) = self.first_non_numeric() {
            return Err(field.wrong_kind("numeric", "use `predict_record`, which takes named values"));
        }
        match dense::any_infinite(row).then(|| row.iter().position(|cell| cell.is_infinite())).flatten() {
            Some(column) => Err(Error::Infinite { row: 0, column: self.fields()[column].name.clone() }),
            None => Ok(()),
        }
    }

    fn require_codes(&self, x: &Features<'_>) -> Result<()> {
        for (at, field) in self.fields().iter().enumerate() {
            let n_levels = match &field.kind {
                ColumnKind::Numeric => continue,
                ColumnKind::Categorical(levels) => levels.len(),
                ColumnKind::Text => return Err(field.wrong_kind("numeric", "pass a table or a record")),
            };
            let is_code =
                |value: f64| value.is_nan() || (value.fract() == 0.0 && (0.0..n_levels as f64).contains(&value));
            if let Some((row, value)) = x.column(at).into_iter().enumerate().find(|&(_, value)| !is_code(value)) {
                return Err(Error::InvalidCode { row, column: field.name.clone(), value, n_levels });
            }
        }
        Ok(())
    }
}

fn conform(field: &Field, column: &Column) -> Result<Column> {
    match (&field.kind, column) {
        (ColumnKind::Numeric, Column::Numeric(_)) | (ColumnKind::Text, Column::Text(_)) => Ok(column.clone()),
        (ColumnKind::Categorical(levels), Column::Categorical(_) | Column::Text(_)) => {
            Ok(Column::Categorical(column.to_categories().recoded(levels)))
        }
        (ColumnKind::Text, Column::Categorical(categories)) => {
            Ok(Column::text(categories.iter().map(Option::unwrap_or_default)))
        }
        _ => Err(field.wrong_kind(column.kind().name(), "build or read the table with the model's schema")),
    }
}
