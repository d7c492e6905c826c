//! Reading a CSV file into a [`Table`].
//!
//! | File | Job |
//! |---|---|
//! | `source`, `blocks` | bytes to blocks of whole rows |
//! | `dialect`, `header` | the separator, and the names of the columns |
//! | `rows`, `piece` | a block to rows of cells, and those to columns |
//! | `cells` | one column of all the blocks |
//! | `numbers` | one cell as a number or a gap |
//! | `kinds` | a column of cells to a numeric, categorical or text column |

mod blocks;
mod cells;
mod dialect;
mod header;
mod kinds;
mod numbers;
mod piece;
mod rows;
mod source;

use std::io::Read;
use std::path::Path;

use rayon::prelude::*;
use tamiz_core::{ColumnKind, Schema, Table};

use self::cells::Cells;
use self::kinds::Kind;
use self::numbers::Commas;
pub use self::numbers::parse_number;
use self::piece::Piece;
use self::source::{Origin, Source};
use crate::{Batches, Error, Result};

/// Reads a CSV file, or a gzipped one if its name ends in `.gz`. [`CsvReader`] says how, and has the options.
///
/// # Errors
/// The file cannot be read, or is not a table that can be read in only one way.
pub fn read_csv(path: impl AsRef<Path>) -> Result<Table> {
    CsvReader::new().read(path)
}

/// A CSV reader with options.
///
/// It finds the separator (comma, semicolon, tab or bar) and the header, and skips blank rows and the spaces around
/// cells. A column is numeric if all of its cells are numbers or gaps, and none has a leading zero as codes do.
/// Other columns are categorical, and there only an empty cell is a gap.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct CsvReader {
    separator: Option<u8>,
    decimal_comma: Option<bool>,
    header: Option<bool>,
    kinds: Vec<(String, Option<Kind>)>,
    schema: Option<Schema>,
}

impl CsvReader {
    /// A reader that works everything out from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// The byte between cells.
    #[doc(alias = "delimiter")]
    pub fn separator(self, separator: u8) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// Whether `1,250` is one and a quarter (true) or more than a thousand (false).
    pub fn decimal_comma(self, decimal_comma: bool) -> Self {
        Self { decimal_comma: Some(decimal_comma), ..self }
    }

    /// Whether the first row holds names. Without a header, the columns are `column_1`, `column_2` and so on.
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// Reads this column as numbers.
    pub fn numeric(self, column: impl Into<String>) -> Self {
        self.with_kind(column.into(), Some(Kind::Numeric))
    }

    /// Reads this column as categories, spelled as written.
    pub fn categorical(self, column: impl Into<String>) -> Self {
        self.with_kind(column.into(), Some(Kind::Categorical))
    }

    /// Reads this column as class labels: like categories, but among numbers `NA` is a gap,
    /// and `1.0` is the same as `1`.
    pub fn labels(self, column: impl Into<String>) -> Self {
        self.with_kind(column.into(), Some(Kind::Labels))
    }

    /// Reads this column as free text.
    pub fn text(self, column: impl Into<String>) -> Self {
        self.with_kind(column.into(), Some(Kind::Text))
    }

    /// Leaves this column out.
    pub fn ignore(self, column: impl Into<String>) -> Self {
        self.with_kind(column.into(), None)
    }

    /// Reads a file to predict on: the columns of a model's schema, as the kinds that it knows them by, and those that
    /// other options name. The rest are left out.
    pub fn schema(self, schema: &Schema) -> Self {
        Self { schema: Some(schema.clone()), ..self }
    }

    fn with_kind(mut self, column: String, kind: Option<Kind>) -> Self {
        self.kinds.push((column, kind));
        self
    }

    /// Reads a file, or a gzipped one if its name ends in `.gz`.
    ///
    /// # Errors
    /// The file cannot be read, an option names no column, or it is not a table that can be read in only one way.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table> {
        self.read_whole(Origin::file(path.as_ref())?)
    }

    /// Reads UTF-8 text, or UTF-16 with a byte order mark.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_from(&self, source: impl Read) -> Result<Table> {
        self.read_whole(Origin::stream(source))
    }

    /// Reads a file as tables of a few megabytes each, so that it can be of any length. It needs a [`schema`](Self::schema).
    ///
    /// # Errors
    /// There is no schema, or as for [`read`](Self::read). After an error there are no more tables.
    pub fn batches(&self, path: impl AsRef<Path>) -> Result<Batches<'_>> {
        self.read_batches(Origin::file(path.as_ref())?)
    }

    /// [`batches`](Self::batches) from any text.
    ///
    /// # Errors
    /// As for [`batches`](Self::batches).
    pub fn batches_from<'a>(&'a self, source: impl Read + 'a) -> Result<Batches<'a>> {
        self.read_batches(Origin::stream(source))
    }

    fn read_whole(&self, origin: Origin<'_>) -> Result<Table> {
        let (mut source, mut pieces) = (Source::open(origin, self)?, Vec::new());
        while let Some(batch) = source.next_batch()? {
            if source.n_bytes > source::MAX_BYTES {
                return Err(Error::Layout {
                    problem: "the table is larger than the limit of 16 GiB: read it in batches",
                });
            }
            pieces.extend(batch);
        }
        self.convert(&source, &pieces, &mut None)
    }

    fn read_batches<'a>(&'a self, origin: Origin<'a>) -> Result<Batches<'a>> {
        let problem = "each batch could be inferred differently: give the reader a `schema`";
        self.schema.as_ref().ok_or(Error::Layout { problem })?;
        let (mut source, mut commas) = (Source::open(origin, self)?, None);
        // The first batch comes even if it has no rows, so that a wrong header is never passed over.
        let mut next = Some(source.next_batch().map(Option::unwrap_or_default));
        Ok(Box::new(std::iter::from_fn(move || {
            let table = next.take()?.and_then(|pieces| self.convert(&source, &pieces, &mut commas));
            next = table.as_ref().ok().and_then(|_| source.next_batch().transpose());
            Some(table)
        })))
    }

    /// `commas` keeps what earlier rows have shown a comma to mean.
    fn convert(&self, source: &Source<'_>, pieces: &[Piece], commas: &mut Option<Commas>) -> Result<Table> {
        let all = source.header.names.iter().enumerate().map(|(column, name)| Cells { name, pieces, column });
        // An unnamed first column is how pandas and R write their row labels, which are not data.
        let means_nothing = |cells: &Cells<'_>| {
            cells.name.is_empty() && (cells.iter().all(str::is_empty) || (cells.column == 0 && cells.all_differ()))
        };
        let columns: Vec<Cells<'_>> = all.filter(|cells| !means_nothing(cells)).collect();
        let wanted = self.wanted_columns(&columns.iter().map(|cells| cells.name).collect::<Vec<_>>());
        let wanted = wanted.map_err(|error| match error {
            tamiz_core::Error::UnknownColumn { name, .. } if !source.header.is_present => {
                Error::NoHeader { name, width: columns.len() }
            }
            other => other.into(),
        })?;
        if let Some((at, _)) = wanted.iter().find(|(at, _)| columns[*at].name.is_empty()) {
            let problem = format!("column {} has no name: name it or delete it", columns[*at].column + 1);
            return Err(Error::Line { line: source.header.line, problem });
        }

        let meaning = commas.filter(|&known| matches!(known, Commas::Decimal | Commas::Thousands));
        let meaning =
            *commas.insert(meaning.unwrap_or_else(|| Commas::in_file(&columns, source.dialect, self.decimal_comma)));
        let converted = wanted
            .par_iter()
            .with_max_len(1)
            .map(|(at, kind)| Ok((columns[*at].name, kinds::convert(columns[*at], kind, meaning)?)));
        Ok(Table::new(converted.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?)?)
    }

    /// The place and kind of each column to read, in the file's order.
    fn wanted_columns(&self, names: &[&str]) -> tamiz_core::Result<Vec<(usize, Kind)>> {
        let mut kinds = vec![self.schema.is_none().then_some(Kind::Inferred); names.len()];
        let mut named = vec![false; names.len()];
        for (name, kind) in &self.kinds {
            let column = Schema::find(names.iter().copied(), name)?;
            (kinds[column], named[column]) = (kind.clone(), true);
        }
        if let Some(schema) = &self.schema {
            // An array's columns are the file's others, in order.
            let others: Vec<usize> = (0..names.len()).filter(|&column| schema.is_named() || !named[column]).collect();
            let found = schema.locate(&others.iter().map(|&column| names[column]).collect::<Vec<_>>())?;
            for (field, found) in schema.fields().iter().zip(found) {
                kinds[others[found]] = Some(match field.kind {
                    ColumnKind::Numeric => Kind::Numeric,
                    ColumnKind::Categorical(_) => Kind::Categorical,
                    ColumnKind::Text => Kind::Text,
                });
            }
        }
        Ok(kinds.into_iter().enumerate().filter_map(|(column, kind)| Some((column, kind?))).collect())
    }
}
