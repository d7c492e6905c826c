//! Reading a CSV file into a [`Table`].
//!
//! | File | Job |
//! |---|---|
//! | `dialect` | the separator, and where the header is |
//! | `cells` | text to columns of cells |
//! | `numbers` | one cell as a number or a gap |
//! | `kinds` | a column of cells to a numeric, categorical or text column |

mod cells;
mod dialect;
mod kinds;
mod numbers;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use rayon::prelude::*;
use tamiz_core::{ColumnKind, Schema, Table};

use self::cells::Sheet;
use self::dialect::Dialect;
use self::kinds::Kind;
use crate::{Error, Result};

/// The most text that is read, after decompression.
const MAX_BYTES: u64 = 16 << 30;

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

    /// Reads this column as numbers.
    pub fn numeric(self, column: impl Into<String>) -> Self {
        self.with_kind(column.into(), Some(Kind::Numeric))
    }

    /// Reads this column as categories, spelled as written.
    pub fn categorical(self, column: impl Into<String>) -> Self {
        self.with_kind(column.into(), Some(Kind::Categorical))
    }

    /// Reads this column as class labels: like categories, but every row must have one. Among numbers, `NA` is no
    /// label, and `1.0` is the same as `1`.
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
        let path = path.as_ref();
        let file = File::open(path).map_err(Error::file("read", path))?;
        let table = match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            true => self.read_from(flate2::read::MultiGzDecoder::new(file)),
            false => self.read_from(file),
        };
        table.map_err(|error| if let Error::Read(cause) = error { Error::file("read", path)(cause) } else { error })
    }

    /// Reads UTF-8 text, or UTF-16 with a byte order mark.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_from(&self, source: impl Read) -> Result<Table> {
        let mut text =
            encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        let mut start = Vec::new();
        text.by_ref().take(dialect::SAMPLE_BYTES).read_to_end(&mut start).map_err(Error::Read)?;
        let dialect = Dialect::detect(&start, self.separator)?;
        let sheet = Sheet::read(start.as_slice().chain(text), dialect, MAX_BYTES)?;

        let wanted = self.wanted_columns(&sheet.names)?;
        let commas = numbers::Commas::in_file(&sheet, dialect, self.decimal_comma);
        let columns: Vec<Result<_>> = wanted
            .into_par_iter()
            .map(|(name, column, kind)| Ok((name, kinds::convert(&sheet, column, &kind, commas)?)))
            .collect();
        Ok(Table::new(columns.into_iter().collect::<Result<Vec<_>>>()?)?)
    }

    /// The name, place and kind of each column to read, in the file's order.
    fn wanted_columns(&self, names: &[String]) -> Result<Vec<(String, usize, Kind)>> {
        let mut kinds = vec![self.schema.is_none().then_some(Kind::Inferred); names.len()];
        let mut named = vec![false; names.len()];
        for (name, kind) in &self.kinds {
            let column = Schema::find(names.iter().map(String::as_str), name)?;
            (kinds[column], named[column]) = (kind.clone(), true);
        }
        if let Some(schema) = &self.schema {
            // An array's columns are the file's others, in order.
            let others: Vec<usize> = (0..names.len()).filter(|&column| schema.is_named() || !named[column]).collect();
            let found = schema.locate(&others.iter().map(|&column| &names[column]).collect::<Vec<_>>())?;
            for (field, found) in schema.fields().iter().zip(found) {
                kinds[others[found]] = Some(match field.kind {
                    ColumnKind::Numeric => Kind::Numeric,
                    ColumnKind::Categorical(_) => Kind::Categorical,
                    ColumnKind::Text => Kind::Text,
                });
            }
        }
        Ok(kinds
            .into_iter()
            .enumerate()
            .filter_map(|(column, kind)| Some((names[column].clone(), column, kind?)))
            .collect())
    }
}
