//! The names and kinds of a model's columns.

use std::sync::Arc;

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
}

impl Field {
    /// The error for a column of another kind given in this one's place.
    pub fn wrong_kind(&self, found: &'static str, remedy: &'static str) -> Error {
        Error::WrongKind { column: self.name.clone(), expected: self.kind.name(), found, remedy }
    }
}

/// The columns that a model was trained on. Cloning shares them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredSchema")]
pub struct Schema {
    fields: Arc<[Field]>,
    named: bool,
    target: Option<String>,
    #[serde(skip_serializing)]
    all_numeric: bool,
}

#[derive(Deserialize)]
struct StoredSchema {
    fields: Vec<Field>,
    named: bool,
    target: Option<String>,
}

impl From<StoredSchema> for Schema {
    fn from(StoredSchema { fields, named, target }: StoredSchema) -> Self {
        Self {
            all_numeric: fields.iter().all(|field| field.kind == ColumnKind::Numeric),
            fields: fields.into(),
            named,
            target,
        }
    }
}

impl Schema {
    /// The schema of a table with these columns.
    pub fn new(fields: Vec<Field>) -> Self {
        StoredSchema { fields, named: true, target: None }.into()
    }

    /// The schema of an array with `width` columns.
    pub fn unnamed(width: usize) -> Self {
        let fields = (0..width).map(|column| Field { name: format!("x{column}"), kind: ColumnKind::Numeric });
        StoredSchema { fields: fields.collect(), named: false, target: None }.into()
    }

    /// The columns, in the model's order.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.fields.len()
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
        if self.all_numeric { None } else { self.fields.iter().find(|field| field.kind != ColumnKind::Numeric) }
    }

    /// Where each of this schema's columns is among `names`.
    ///
    /// The schema of an array takes the columns in order, unless `names` has all of `x0`, `x1` and so on.
    ///
    /// # Errors
    /// A column is absent or ambiguous, or an array's schema has another width.
    pub fn locate<S: AsRef<str>>(&self, names: &[S]) -> Result<Vec<usize>> {
        let exact: HashMap<&str, usize> = names.iter().enumerate().map(|(at, name)| (name.as_ref(), at)).collect();
        let by_name = self.fields.iter().map(|field| match exact.get(field.name.as_str()) {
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
        if self.fields.iter().any(|other| Some(other.name.as_str()) == names.clone().nth(found)) {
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
