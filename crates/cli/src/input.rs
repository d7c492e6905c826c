//! The options that say how to read a table.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, anyhow};
use tamiz::prelude::*;
use tamiz::{ColumnKind, Schema};

use crate::output;

pub(crate) const FILE_HELP: &str =
    "A CSV file, which may be gzipped (.gz), or a .parquet file. `-` reads standard input";

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub(crate) struct Reading {
    /// The character between cells, or `tab` [default: found from the file]
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    separator: Option<u8>,

    /// Whether 1,250 means 1.25 [default: found from the file]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    decimal_comma: Option<bool>,

    /// Whether the first row holds names. If not, they are column_1, column_2 and so on [default: found from the file]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    header: Option<bool>,
}

/// What is known of a table's columns before it is read.
#[derive(Default)]
pub(crate) struct Wanted<'a> {
    pub(crate) schema: Option<&'a Schema>,
    pub(crate) labels: Option<&'a str>,
    /// The target that `--regression` made numeric.
    pub(crate) amounts: Option<&'a str>,
    pub(crate) numeric: Vec<&'a str>,
    pub(crate) categorical: Vec<&'a str>,
    pub(crate) text: Vec<&'a str>,
    pub(crate) ignored: Vec<&'a str>,
}

impl Reading {
    pub(crate) fn read(&self, file: &Path, wanted: &Wanted<'_>) -> Result<Table> {
        let table = match (is_parquet(file), file == Path::new("-")) {
            (true, _) => parquet::read_parquet(file).and_then(|table| Ok(wanted.conform(table)?)),
            (false, true) => self.reader(wanted).read_from(std::io::stdin()),
            (false, false) => self.reader(wanted).read(file),
        };
        let table = table.map_err(|error| wanted.explain(file, error))?;
        wanted.note_new_levels(&table, &mut HashSet::new());
        Ok(table)
    }

    /// Calls `work` on each part of the table in turn. `wanted` must have a schema.
    pub(crate) fn stream(
        &self,
        file: &Path,
        wanted: &Wanted<'_>,
        mut work: impl FnMut(Table) -> Result<()>,
    ) -> Result<()> {
        let (reader, mut noted) = (self.reader(wanted), HashSet::new());
        let batches = match (is_parquet(file), file == Path::new("-")) {
            (true, _) => parquet::parquet_batches(file),
            (false, true) => reader.batches_from(std::io::stdin()),
            (false, false) => reader.batches(file),
        };
        batches.map_err(|error| wanted.explain(file, error))?.try_for_each(|table| {
            let table = table.map_err(|error| wanted.explain(file, error))?;
            let table = if is_parquet(file) { wanted.conform(table)? } else { table };
            wanted.note_new_levels(&table, &mut noted);
            work(table)
        })
    }

    fn reader(&self, wanted: &Wanted<'_>) -> CsvReader {
        let mut reader = wanted.schema.into_iter().fold(CsvReader::new(), CsvReader::schema);
        reader = self.separator.into_iter().fold(reader, CsvReader::separator);
        reader = self.decimal_comma.into_iter().fold(reader, CsvReader::decimal_comma);
        reader = self.header.into_iter().fold(reader, CsvReader::header);
        reader = wanted.labels.into_iter().fold(reader, CsvReader::labels);
        reader = wanted.numeric.iter().copied().fold(reader, CsvReader::numeric);
        reader = wanted.categorical.iter().copied().fold(reader, CsvReader::categorical);
        reader = wanted.text.iter().copied().fold(reader, CsvReader::text);
        wanted.ignored.iter().copied().fold(reader, CsvReader::ignore)
    }
}

impl Wanted<'_> {
    /// Names a level that the model has not seen, for each column that is not `noted` yet.
    fn note_new_levels(&self, table: &Table, noted: &mut HashSet<usize>) {
        for (at, field) in self.schema.iter().flat_map(|schema| schema.fields()).enumerate() {
            if let ColumnKind::Categorical(known) = &field.kind
                && let Ok(Column::Categorical(found)) = table.column(&field.name)
                && let Some(new) = found.levels().iter().find(|level| known.code(level).is_none())
                && noted.insert(at)
            {
                let name = &field.name;
                output::note(&format!(
                    "Column {name:?} has values that are new to the model, such as {new:?}. They count as gaps."
                ));
            }
        }
    }

    /// The library's remedies name its options, and the program's users need its flags.
    fn explain(&self, file: &Path, error: tamiz::io::Error) -> anyhow::Error {
        let hint = match &error {
            tamiz::io::Error::File { .. } => return error.into(),
            tamiz::io::Error::Cell { column, .. }
                if self.amounts.is_some_and(|own| own.eq_ignore_ascii_case(column)) =>
            {
                ". To predict classes, leave out --regression"
            }
            _ => "",
        };
        let message = error
            .to_string()
            .replace("set the `separator` option", "pass --separator")
            .replace("set the `decimal_comma` option", "pass --decimal-comma or --decimal-comma=false")
            .replace("set the `header` option", "pass --header=true or --header=false")
            .replace("declare the column categorical", "name the column in --categorical");
        anyhow!("{}: {message}{hint}", file.display())
    }

    /// Gives the wanted kinds to a table whose file had kinds of its own.
    pub(crate) fn conform(&self, table: Table) -> tamiz::Result<Table> {
        let fields = self.schema.iter().flat_map(|schema| schema.fields());
        let levelled = fields.filter(|field| field.kind != ColumnKind::Numeric).map(|field| field.name.as_str());
        let table = levelled.chain(self.categorical.iter().copied()).try_fold(table, Table::with_categorical)?;
        self.text.iter().copied().try_fold(table, Table::with_text)?.without(&self.ignored)
    }
}

fn is_parquet(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("parquet"))
}

#[cfg(feature = "parquet")]
use tamiz::io as parquet;

#[cfg(not(feature = "parquet"))]
mod parquet {
    use std::path::Path;

    use tamiz::io::{Batches, Error, Result};

    const NOT_BUILT: Error =
        Error::Layout { problem: "this build reads no Parquet: install it with `--features parquet`" };

    pub(super) fn read_parquet(_: &Path) -> Result<tamiz::Table> {
        Err(NOT_BUILT)
    }

    pub(super) fn parquet_batches(_: &Path) -> Result<Batches<'static>> {
        Err(NOT_BUILT)
    }
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [byte] if !b"\"\r\n".contains(byte) => Ok(*byte),
        _ => Err("give one ASCII character that is not a quote, or `tab`"),
    }
}
