//! The names and kinds of a model's columns.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Levels;
use crate::text::quoted_list;
use crate::{Error, Result};

/// What a column holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColumnKind {
    /// Numbers.
    Numeric,
    /// One of these levels.
    Categorical(Levels),
    /// Free text.
    Text,
}

impl ColumnKind {
    /// The kind in a word or two, for messages.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Numeric => "numeric",
            Self::Categorical(_) => "categorical",
            Self::Text => "free text",
        }
    }

    /// The levels of a categorical column.
    pub fn levels(&self) -> Option<&Levels> {
        if let Self::Categorical(levels) = self { Some(levels) } else { None }
    }
}

/// One column of a [`Schema`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// The column's name. An array's columns are `x0`, `x1` and so on.
    pub name: String,
    /// What the column holds.
    pub kind: ColumnKind,
    /// Whether it is a numeric column that counts a word of some text.
    pub counts_a_word: bool,
}

impl Field {
    /// A column that does not count a word.
    pub fn new(name: impl Into<String>, kind: ColumnKind) -> Self {
        Self { name: name.into(), kind, counts_a_word: false }
    }

    /// The error for a learner that needs this column to be `expected`. Free text has a remedy of its own.
    pub fn unusable(&self, expected: &'static str, remedy: &'static str) -> Error {
        let remedy = if self.kind == ColumnKind::Text { "put a BagOfWords first" } else { remedy };
        Error::WrongKind { column: self.name.clone(), expected, found: self.kind.name(), remedy }
    }

    /// The error for a column of another kind given in this one's place.
    pub fn wrong_kind(&self, found: &'static str, remedy: &'static str) -> Error {
        Error::WrongKind { column: self.name.clone(), expected: self.kind.name(), found, remedy }
    }
}

/// The columns that a model was trained on. Cloning shares them.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "StoredSchema", into = "StoredSchema")]
pub struct Schema {
    /// An array's are made when first asked for, since a sparse matrix can have millions.
    fields: Arc<OnceLock<Vec<Field>>>,
    n_columns: usize,
    named: bool,
    target: Option<String>,
    all_numeric: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredSchema {
    fields: Vec<Field>,
    named: bool,
    target: Option<String>,
}

impl From<StoredSchema> for Schema {
    fn from(StoredSchema { fields, named, target }: StoredSchema) -> Self {
        let (n_columns, all_numeric) = (fields.len(), fields.iter().all(|field| field.kind == ColumnKind::Numeric));
        Self { fields: Arc::new(fields.into()), n_columns, named, target, all_numeric }
    }
}

impl From<Schema> for StoredSchema {
    fn from(schema: Schema) -> Self {
        Self { fields: schema.fields().to_vec(), named: schema.named, target: schema.target }
    }
}

/// Schemas are equal when their columns are.
impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.named == other.named && self.fields() == other.fields()
    }
}

impl Schema {
    /// The schema of a table with these columns.
    pub fn new(fields: Vec<Field>) -> Self {
        StoredSchema { fields, named: true, target: None }.into()
    }

    /// The schema of an array with `n_columns`.
    pub fn unnamed(n_columns: usize) -> Self {
        Self { fields: Arc::default(), n_columns, named: false, target: None, all_numeric: true }
    }

    /// The columns, in the model's order.
    pub fn fields(&self) -> &[Field] {
        let field = |column| Field::new(format!("x{column}"), ColumnKind::Numeric);
        self.fields.get_or_init(|| (0..self.n_columns).map(field).collect())
    }

    /// What each column holds.
    pub fn kinds(&self) -> impl ExactSizeIterator<Item = &ColumnKind> {
        (0..self.n_columns)
            .map(|column| if self.all_numeric { &ColumnKind::Numeric } else { &self.fields()[column].kind })
    }

    /// Whether the column at this position [counts a word](Field::counts_a_word).
    pub fn holds_counts(&self, column: usize) -> bool {
        self.named && self.fields()[column].counts_a_word
    }

    /// The same schema with other columns.
    #[must_use]
    pub fn with_fields(&self, fields: Vec<Field>) -> Self {
        StoredSchema { fields, named: self.named, target: self.target.clone() }.into()
    }

    /// The schema of the columns at these positions.
    ///
    /// # Panics
    /// If one does not exist.
    #[must_use]
    pub fn select(&self, columns: &[usize]) -> Self {
        self.with_fields(columns.iter().map(|&column| self.fields()[column].clone()).collect())
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// Checks that every column holds numbers.
    ///
    /// # Errors
    /// One is free text, or is categorical, for which the message gives `remedy`.
    pub fn require_numeric(&self, remedy: &'static str) -> Result<()> {
        self.first_non_numeric().map_or(Ok(()), |field| Err(field.unusable("numeric", remedy)))
    }

    /// The name of the column that the targets came from, if they came from a table.
    pub fn target(&self) -> Option<&str> {
        self.target.as_deref()
    }

    pub(crate) fn with_target(self, target: Option<String>) -> Self {
        Self { target, ..self }
    }

    /// Whether the names are the user's, and not made up for an array.
    pub fn is_named(&self) -> bool {
        self.named
    }

    /// The first column that does not hold numbers.
    #[inline]
    pub fn first_non_numeric(&self) -> Option<&Field> {
        if self.all_numeric { None } else { self.fields().iter().find(|field| field.kind != ColumnKind::Numeric) }
    }

    /// Where each of this schema's columns is among `names`.
    ///
    /// The schema of an array takes the columns in order, unless `names` has all of `x0`, `x1` and so on.
    ///
    /// # Errors
    /// A column is absent or ambiguous, or an array's schema has another width.
    pub fn locate<S: AsRef<str>>(&self, names: &[S]) -> Result<Vec<usize>> {
        let exact: HashMap<&str, usize> = names.iter().enumerate().map(|(at, name)| (name.as_ref(), at)).collect();
        let by_name = self.fields().iter().map(|field| match exact.get(field.name.as_str()) {
            Some(&at) => Ok(at),
            None => self.find_by_other_case(names.iter().map(AsRef::as_ref), field),
        });
        match by_name.collect() {
            Err(_) if !self.named => self.require_width(names.len()).map(|()| (0..names.len()).collect()),
            located => located,
        }
    }

    /// The position of `name` among `names`. Letter case is ignored if nothing matches exactly.
    ///
    /// # Errors
    /// Nothing matches, or several names match in other cases.
    pub fn find<'a>(names: impl ExactSizeIterator<Item = &'a str> + Clone, name: &str) -> Result<usize> {
        if let Some(exact) = names.clone().position(|candidate| candidate == name) {
            return Ok(exact);
        }
        let folded = |text: &'a str| text.chars().flat_map(char::to_lowercase);
        let mut matches =
            names.clone().enumerate().filter(|(_, other)| folded(other).eq(name.chars().flat_map(char::to_lowercase)));
        match (matches.next(), matches.next()) {
            (Some((only, _)), None) => Ok(only),
            (Some(_), Some(_)) => Err(Error::DuplicateColumn { name: name.to_owned() }),
            (None, _) => Err(Error::UnknownColumn { name: name.to_owned(), available: quoted_list(names) }),
        }
    }

    /// Like [`find`](Self::find), but a name that is exactly another field's belongs to that field.
    pub(crate) fn find_by_other_case<'a>(
        &self,
        names: impl ExactSizeIterator<Item = &'a str> + Clone,
        field: &Field,
    ) -> Result<usize> {
        let found = Self::find(names.clone(), &field.name)?;
        if self.fields().iter().any(|other| Some(other.name.as_str()) == names.clone().nth(found)) {
            return Err(Error::UnknownColumn { name: field.name.clone(), available: quoted_list(names) });
        }
        Ok(found)
    }

    #[inline]
    pub(crate) fn require_width(&self, found: usize) -> Result<()> {
        let expected = self.n_columns();
        if found == expected { Ok(()) } else { Err(Error::WrongWidth { expected, found }) }
    }
}
