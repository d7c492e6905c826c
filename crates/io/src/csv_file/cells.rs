//! A file's cells, column by column, before anything is known of their kinds.

use std::io::{self, Read};

use super::dialect::Dialect;
use super::numbers;
use crate::{Error, Result};

/// The widest table.
const MAX_COLUMNS: usize = 200_000;

/// The longest row, which also stops a quote that is never closed.
const MAX_ROW_BYTES: u64 = 16 << 20;

/// Added to every file. Text has no NUL, so no row of the file can be taken for it.
const END_MARK: &str = "\n\0";

/// The cells of one column, end to end, without the spaces around them.
#[derive(Default, Clone)]
pub(super) struct Cells {
    text: String,
    ends: Vec<usize>,
}

impl Cells {
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        let mut start = 0;
        self.ends.iter().map(move |&end| &self.text[std::mem::replace(&mut start, end)..end])
    }

    fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len());
    }
}

pub(super) struct Sheet {
    pub(super) names: Vec<String>,
    pub(super) columns: Vec<Cells>,
    /// The line on which each row starts.
    lines: Vec<u64>,
}

impl Sheet {
    pub(super) fn read(text: impl Read, dialect: Dialect, max_bytes: u64) -> Result<Self> {
        // A quote that is never closed swallows this last line, and so shows itself.
        let text = text.chain(END_MARK.as_bytes());
        let mut rows =
            Rows { reader: dialect.reader(text.take(0)), record: csv::StringRecord::new(), max_bytes, line: 1 };
        for _ in 0..=dialect.n_title_rows {
            rows.advance()?;
        }
        let header_line = rows.line;
        let names: Vec<String> = rows.record.iter().map(|name| name.trim().to_owned()).collect();
        tamiz_core::Error::require_at_most("columns", names.len(), MAX_COLUMNS, "check the separator, or keep fewer")?;

        let mut sheet = Self { columns: vec![Cells::default(); names.len()], names, lines: Vec::new() };
        while rows.advance()? {
            sheet.push(&rows.record, rows.line)?;
        }
        sheet.settle_names(header_line)?;
        Ok(sheet)
    }

    fn push(&mut self, row: &csv::StringRecord, line: u64) -> Result<()> {
        let width = self.names.len();
        // Separators at the end of a line make empty cells that mean nothing.
        let only_empty_differ = || match row.len() > width {
            true => row.iter().skip(width).all(|cell| cell.trim().is_empty()),
            false => self.names[row.len()..].iter().all(String::is_empty),
        };
        if row.len() != width && !only_empty_differ() {
            let problem = format!(
                "the row has {} cells and the header has {width}: fill or delete the row, and check its quotes",
                row.len()
            );
            return Err(Error::Line { line, problem });
        }
        if row.iter().map(str::trim).eq(&self.names) {
            return Err(Error::Line { line, problem: "the header is repeated: delete this line".to_owned() });
        }
        self.columns
            .iter_mut()
            .zip(row.iter().chain(std::iter::repeat("")))
            .for_each(|(cells, cell)| cells.push(cell.trim()));
        self.lines.push(line);
        Ok(())
    }

    /// Drops the columns that have neither name nor cells, and refuses a header that is not one.
    fn settle_names(&mut self, line: u64) -> Result<()> {
        let named = std::mem::take(&mut self.names).into_iter().zip(std::mem::take(&mut self.columns));
        (self.names, self.columns) = named.filter(|(name, cells)| !name.is_empty() || !cells.text.is_empty()).unzip();

        if self.header_looks_like_data() {
            let problem = "the first row holds numbers, and not names: add a header row".to_owned();
            return Err(Error::Line { line, problem });
        }
        // An unnamed first column is how pandas and R write their row labels, which are not data.
        if self.names.len() > 1 && self.names[0].is_empty() && all_differ(&self.columns[0]) {
            self.names.remove(0);
            self.columns.remove(0);
        }
        match self.names.iter().position(String::is_empty) {
            Some(at) => {
                Err(Error::Line { line, problem: format!("column {} has no name: name it or delete it", at + 1) })
            }
            None => Ok(()),
        }
    }

    /// Names may be numbers, such as years, positions or wavelengths, but those run in order.
    fn header_looks_like_data(&self) -> bool {
        let over_numbers = self.names.iter().zip(&self.columns).filter(|(_, cells)| {
            cells.iter().find(|cell| !numbers::is_gap(cell)).is_some_and(|cell| numbers::loosely(cell).is_some())
        });
        let names = over_numbers.filter(|(name, _)| !name.is_empty()).map(|(name, _)| numbers::loosely(name));
        let Some(names) = names.collect::<Option<Vec<f64>>>().filter(|names| !names.is_empty()) else { return false };
        let in_order = names.is_sorted_by(|a, b| a < b) || names.is_sorted_by(|a, b| a > b);
        let repeats_a_cell = || {
            let mut words = self.names.iter().zip(&self.columns).filter(|(name, _)| numbers::loosely(name).is_none());
            words.any(|(name, cells)| !name.is_empty() && cells.iter().any(|cell| cell == name))
        };
        !in_order || repeats_a_cell()
    }

    pub(super) fn cell_error(&self, row: usize, column: usize, problem: &'static str) -> Error {
        const SHOWN: usize = 60;
        let cell = self.columns[column].iter().nth(row).unwrap_or_default().chars().take(SHOWN).collect();
        Error::Cell { line: self.lines[row], column: self.names[column].clone(), cell, problem }
    }
}

fn all_differ(cells: &Cells) -> bool {
    let mut seen = foldhash::HashSet::default();
    cells.iter().all(|cell| seen.insert(cell))
}

/// The rows that are not blank.
struct Rows<R> {
    reader: csv::Reader<io::Take<R>>,
    record: csv::StringRecord,
    max_bytes: u64,
    line: u64,
}

impl<R: Read> Rows<R> {
    fn is_at_end(&mut self) -> bool {
        self.reader.read_byte_record(&mut csv::ByteRecord::new()).is_ok_and(|more| !more)
    }

    /// Reads the next row into `record`, and returns whether there was one.
    fn advance(&mut self) -> Result<bool> {
        // The blank rows before a row count towards its length, so that endless ones are refused too.
        self.reader.get_mut().set_limit(MAX_ROW_BYTES);
        loop {
            let read = self.reader.read_record(&mut self.record);
            let end = self.reader.position().clone();
            if self.reader.get_ref().limit() == 0 {
                let problem = "the next row is longer than the limit of 16 MiB: look for a quote that is not closed";
                return Err(Error::Line { line: self.line, problem: problem.to_owned() });
            }
            if end.byte() > self.max_bytes {
                return Err(Error::Layout {
                    problem: "the table is larger than the limit of 16 GiB: read it in parts",
                });
            }
            self.line = self.record.position().map_or(self.line, csv::Position::line);
            match read.map_err(csv::Error::into_kind) {
                Err(csv::ErrorKind::Io(cause)) => return Err(Error::Read(cause)),
                Err(_) => return Err(Error::NotText { line: self.line }),
                Ok(_) if self.record.as_slice() == &END_MARK[1..] && self.is_at_end() => return Ok(false),
                Ok(_) if self.record.as_slice().ends_with(END_MARK) => {
                    return Err(Error::Line { line: self.line, problem: "a quote is not closed: close it".to_owned() });
                }
                Ok(_) if self.record.as_slice().contains('\0') => return Err(Error::NotText { line: self.line }),
                Ok(true) if self.record.as_slice().trim().is_empty() => {}
                Ok(more) => return Ok(more),
            }
        }
    }
}
