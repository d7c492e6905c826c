//! Named columns of mixed kinds.

use foldhash::HashSet;

use super::{Categories, Column, ColumnKind, Dataset, Features, Field, Schema};
use crate::{Classes, Error, Result, Values};

/// Named numeric, categorical and text columns of one length. Cloning shares the cells.
///
/// ```
/// use tamiz_core::{Column, Table};
///
/// let data = Table::new([
///     ("mass", Column::numeric([3750.0, f64::NAN, 5200.0])),
///     ("island", Column::categorical(["Dream", "Dream", "Biscoe"])),
///     ("species", Column::categorical(["Adelie", "Adelie", "Gentoo"])),
/// ])?
/// .target("species")?;
/// assert_eq!(data.classes(), ["Adelie", "Gentoo"]);
/// # Ok::<(), tamiz_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    names: Vec<String>,
    columns: Vec<Column>,
    n_rows: usize,
}

impl Table {
    /// A table of these columns, in this order.
    ///
    /// # Errors
    /// Two columns share a name or differ in length.
    pub fn new<S: Into<String>>(columns: impl IntoIterator<Item = (S, Column)>) -> Result<Self> {
        let (names, columns): (Vec<String>, Vec<Column>) =
            columns.into_iter().map(|(name, column)| (name.into(), column)).unzip();
        let n_rows = columns.first().map_or(0, Column::n_rows);
        let mut seen = HashSet::default();
        for (name, column) in names.iter().zip(&columns) {
            if !seen.insert(name) {
                return Err(Error::DuplicateColumn { name: name.clone() });
            }
            Error::require_length(&format!("cells in column {name:?}"), column.n_rows(), n_rows)?;
        }
        Ok(Self { names, columns, n_rows })
    }

    /// Copies an array into a table, one name for each column.
    ///
    /// # Errors
    /// The names do not match the array's width, or repeat.
    pub fn from_array<'a, S: Into<String>>(
        x: impl Into<Features<'a>>,
        names: impl IntoIterator<Item = S>,
    ) -> Result<Self> {
        let (x, names): (_, Vec<S>) = (x.into(), names.into_iter().collect());
        let width = format!("{}, the array's width", x.n_columns());
        Error::require(names.len() == x.n_columns(), "the number of names", names.len(), &width)?;
        Self::new(names.into_iter().enumerate().map(|(at, name)| (name, Column::numeric(x.column(at)))))
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The columns' names, in order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The columns' names and kinds.
    pub fn schema(&self) -> Schema {
        let fields = self.names.iter().zip(&self.columns);
        Schema::new(fields.map(|(name, column)| Field::new(name, column.kind())).collect())
    }

    /// The column of this name.
    ///
    /// # Errors
    /// There is none.
    pub fn column(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[self.position(name)?])
    }

    /// Takes the column of this name out of the table.
    ///
    /// # Errors
    /// There is none.
    pub fn remove(&mut self, name: &str) -> Result<Column> {
        let position = self.position(name)?;
        self.names.remove(position);
        Ok(self.columns.remove(position))
    }

    /// Takes a numeric column out of the table, for use as weights or targets.
    ///
    /// # Errors
    /// There is no such column, or it is not numeric.
    pub fn remove_numbers(&mut self, name: &str) -> Result<Vec<f64>> {
        let Column::Numeric(numbers) = self.column(name)? else {
            let field = Field::new(name, ColumnKind::Numeric);
            return Err(field.wrong_kind(self.column(name)?.kind().name(), "choose a column of numbers"));
        };
        let numbers = numbers.to_vec();
        self.remove(name)?;
        Ok(numbers)
    }

    /// The table without these columns.
    ///
    /// # Errors
    /// One of them does not exist.
    pub fn without<S: AsRef<str>>(mut self, names: impl IntoIterator<Item = S>) -> Result<Self> {
        for name in names {
            self.remove(name.as_ref())?;
        }
        Ok(self)
    }

    /// The table with a column of codes, such as postal districts, turned into categories.
    ///
    /// # Errors
    /// There is no such column.
    pub fn with_categorical(mut self, name: &str) -> Result<Self> {
        let position = self.position(name)?;
        self.columns[position] = Column::Categorical(self.columns[position].to_categories());
        Ok(self)
    }

    /// The table with a column turned into free text.
    ///
    /// # Errors
    /// There is no such column.
    pub fn with_text(mut self, name: &str) -> Result<Self> {
        let position = self.position(name)?;
        self.columns[position] =
            Column::text(self.columns[position].to_categories().iter().map(Option::unwrap_or_default));
        Ok(self)
    }

    /// A dataset that predicts the labels in column `name` from the other columns.
    ///
    /// # Errors
    /// There is no such column, a row has no label, or [`Dataset::new`] refuses the data.
    pub fn target(mut self, name: &str) -> Result<Dataset<'static, Classes<String>>> {
        let name = &self.names[self.position(name)?].clone();
        let categories = self.remove(name)?.to_categories();
        let labels = categories.iter().enumerate();
        let labels =
            labels.map(|(row, label)| label.ok_or_else(|| Error::MissingLabel { row, column: name.to_owned() }));
        Ok(Dataset::new(self, labels.collect::<Result<Vec<&str>>>()?)?
            .relabelled(str::to_owned)
            .with_target_name(name.clone()))
    }

    /// A dataset that predicts the numbers in column `name` from the other columns.
    ///
    /// # Errors
    /// There is no such numeric column, or [`Dataset::regression`] refuses the data.
    pub fn regression_target(mut self, name: &str) -> Result<Dataset<'static, Values>> {
        let name = self.names[self.position(name)?].clone();
        let targets = self.remove_numbers(&name)?;
        Ok(Dataset::regression(self, targets)?.with_target_name(name))
    }

    pub(super) fn position(&self, name: &str) -> Result<usize> {
        Schema::find(self.names.iter().map(String::as_str), name)
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let columns = self.columns.iter().map(|column| column.select(rows)).collect();
        Self { names: self.names.clone(), columns, n_rows: rows.len() }
    }

    /// The table that `x` stands for, where `x` holds `schema`'s categories as codes.
    pub(crate) fn decoded(schema: &Schema, x: &Features<'_>) -> Self {
        let columns = schema.kinds().enumerate().map(|(at, kind)| match kind {
            ColumnKind::Numeric => Column::numeric(x.column(at)),
            ColumnKind::Categorical(levels) => Column::Categorical(Categories::from_numbers(&x.column(at), levels)),
            ColumnKind::Text => Column::text((0..x.n_rows()).map(|row| x.text(row, at))),
        });
        Self::with_schema(schema, columns.collect(), x.n_rows())
    }

    /// A table of `schema`'s names over columns that are known to have `n_rows` cells.
    pub(crate) fn with_schema(schema: &Schema, columns: Vec<Column>, n_rows: usize) -> Self {
        Self { names: schema.fields().iter().map(|field| field.name.clone()).collect(), columns, n_rows }
    }
}
