//! The names of the columns, and whether the file has any.

use tamiz_core::Schema;

use super::blocks::{self, count_lines};
use super::dialect::{Dialect, SAMPLE_BYTES, SAMPLE_ROWS};
use super::numbers;
use super::rows::trimmed;
use crate::{Error, Result};

/// The widest table.
const MAX_COLUMNS: usize = 200_000;

/// What the columns of a file with no header are called, before their number.
const UNNAMED: &str = "column_";

pub(super) struct Header {
    /// Separators at the end of the line name no columns, but a name before the last may be empty.
    pub(super) names: Vec<String>,
    pub(super) is_present: bool,
    pub(super) line: u64,
    /// Where the rows of data start in the file.
    pub(super) end: usize,
}

impl Header {
    /// `start` is the start of the file. `given` says whether there is a header, if the user does.
    pub(super) fn find(start: &[u8], dialect: Dialect, given: Option<bool>, schema: Option<&Schema>) -> Result<Self> {
        let mut reader = dialect.reader(start);
        let records = reader.byte_records().map_while(Result::ok).filter(|row| !trimmed(row.as_slice()).is_empty());
        let records: Vec<csv::ByteRecord> = records.skip(dialect.n_title_rows).take(SAMPLE_ROWS).collect();
        let byte_of = |row: usize| Some(records.get(row)?.position()?.byte() as usize);
        let (first, second) = (byte_of(0).ok_or(Error::Layout { problem: super::dialect::EMPTY })?, byte_of(1));
        let line = 1 + count_lines(&start[..start.len() - start[first..].trim_ascii_start().len()]);
        let own = &start[first..second.unwrap_or(start.len())];
        if std::str::from_utf8(own).is_err() || own.contains(&0) {
            return Err(Error::NotText { line });
        } else if blocks::scan(own, dialect.separator).1.is_some() {
            return Err(blocks::not_closed(line));
        } else if start.len() >= SAMPLE_BYTES && second.is_none() && !own.ends_with(b"\n") {
            return Err(Error::Line { line, problem: "the first row is longer than the limit of 4 MiB".to_owned() });
        }
        let remedy = "check the separator, or keep fewer";
        tamiz_core::Error::require_at_most("columns", records[0].len(), MAX_COLUMNS, remedy)?;

        let cells = |row: &csv::ByteRecord| {
            row.iter().map(|cell| String::from_utf8_lossy(&cell[trimmed(cell)]).into()).collect()
        };
        let rows: Vec<Vec<String>> = records.iter().map(cells).collect();
        let by_schema = schema.filter(|schema| schema.is_named()).and_then(|schema| match schema.locate(&rows[0]) {
            Ok(_) => Some(true),
            Err(_) => schema.fields().iter().all(|field| field.name.starts_with(UNNAMED)).then_some(false),
        });
        let is_present = given.or(by_schema).or_else(|| holds_names(&rows[0], &rows[1..])).ok_or_else(|| {
            Error::Line { line, problem: "the first row could be names or data: set the `header` option".to_owned() }
        })?;

        let filled = |row: &Vec<String>| row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let names = match is_present {
            true => rows[0][..filled(&rows[0])].to_vec(),
            false => {
                let width = rows.iter().map(filled).max().unwrap_or(0).min(rows[0].len());
                (1..=width).map(|number| format!("{UNNAMED}{number}")).collect()
            }
        };
        Ok(Self { names, is_present, line, end: if is_present { first + own.len() } else { first } })
    }

    /// Says what is wrong with a row of data, if anything is.
    #[inline]
    pub(super) fn check(&self, row: &csv::ByteRecord) -> Result<(), String> {
        let (width, cells) = (self.names.len(), || row.iter().map(|cell| &cell[trimmed(cell)]));
        if row.len() < width || (row.len() > width && cells().skip(width).any(|cell| !cell.is_empty())) {
            let (found, first) = (row.len(), if self.is_present { "header" } else { "first row" });
            return Err(format!(
                "the row has {found} cells and the {first} has {width}: fill or delete the row, and check its quotes"
            ));
        }
        if self.is_repeated_in(row.iter()) {
            return Err(
                "the header is repeated: delete this line, or set the `header` option if the file has none".to_owned()
            );
        }
        Ok(())
    }

    pub(super) fn is_repeated_in<'a>(&self, cells: impl Iterator<Item = &'a [u8]>) -> bool {
        self.is_present && self.names.iter().zip(cells).all(|(name, cell)| *name.as_bytes() == cell[trimmed(cell)])
    }
}

/// Whether the first row is a header, or `None` if that cannot be told.
fn holds_names(first: &[String], below: &[Vec<String>]) -> Option<bool> {
    let below: Vec<&Vec<String>> = below.iter().filter(|row| *row != first).collect();
    let (mut numbers, mut n_words, mut n_recurring) = (Vec::new(), 0, 0);
    for (column, cell) in first.iter().enumerate().filter(|(_, cell)| !numbers::is_gap(cell)) {
        let mut others = below.iter().filter_map(|row| row.get(column)).filter(|cell| !numbers::is_gap(cell));
        match (numbers::parse_number(cell), others.clone().next().map(|other| numbers::parse_number(other).is_some())) {
            (None, Some(true)) => return Some(true),
            (Some(number), Some(true) | None) => numbers.push(number),
            _ if others.any(|other| other == cell) => n_recurring += 1,
            _ => n_words += 1,
        }
    }
    if numbers.is_empty() {
        return Some(n_recurring < 2 || n_recurring <= n_words);
    }
    // Names may be numbers, such as years, positions or wavelengths, but those run in order.
    let in_order = numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b);
    let counts_up = numbers.len() >= 3 && numbers.array_windows().all(|[number, next]| next - number == 1.0);
    match (n_recurring > 0, in_order, n_words > 0) {
        (true, ..) | (false, false, false) => Some(false),
        (false, true, has_words) if counts_up || (has_words && numbers.len() > 4) => Some(true),
        _ => None,
    }
}
