//! Finding the separator, and any titles above the table, from the start of a file.

use std::io::Read;

use foldhash::HashMap;

use crate::{Error, Result};

/// Enough for a few rows of the widest table.
pub(super) const SAMPLE_BYTES: usize = 4 << 20;
pub(super) const SAMPLE_ROWS: usize = 200;
const SEPARATORS: [u8; 4] = *b"\t;|,";
pub(super) const EMPTY: &str = "the file is empty: it needs rows of cells";

#[derive(Debug, Clone, Copy)]
pub(super) struct Dialect {
    pub(super) separator: u8,
    /// Rows above the header, blank ones not counted.
    pub(super) n_title_rows: usize,
}

/// How well a separator makes a table of the sample. Better readings sort higher.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    has_columns: bool,
    /// Rows of the header's width, the header among them.
    n_regular: usize,
    width: usize,
}

impl Dialect {
    pub(super) fn detect(start: &[u8], separator: Option<u8>) -> Result<Self> {
        let candidates = separator.as_ref().map_or(&SEPARATORS[..], std::slice::from_ref);
        let mut readings: Vec<(Fit, Self)> =
            candidates.iter().filter_map(|&separator| Self::try_with(start, separator)).collect();
        readings.sort_by(|a, b| b.0.cmp(&a.0));
        match &readings[..] {
            [] => Err(Error::Layout { problem: EMPTY }),
            [(best, _), (second, _), ..] if best == second && best.has_columns => {
                Err(Error::Layout { problem: "two separators fit the file equally well: set the `separator` option" })
            }
            [(_, dialect), ..] => Ok(*dialect),
        }
    }

    fn try_with(start: &[u8], separator: u8) -> Option<(Fit, Self)> {
        let mut reader = Self { separator, n_title_rows: 0 }.reader(start);
        let records = reader.byte_records().map_while(Result::ok);
        // For each row that is not blank: its cells, and those that are filled.
        let shapes = records.map(|row| (row.len(), row.iter().filter(|cell| !cell.trim_ascii().is_empty()).count()));
        let shapes: Vec<(usize, usize)> = shapes.filter(|&(_, filled)| filled > 0).take(SAMPLE_ROWS).collect();

        let mut n_rows_of_width = HashMap::<usize, usize>::default();
        shapes.iter().for_each(|&(width, _)| *n_rows_of_width.entry(width).or_default() += 1);
        let (n_regular, width) = n_rows_of_width.into_iter().map(|(width, n_rows)| (n_rows, width)).max()?;

        // A title fills at most half of the cells that the rows below it do. Spreadsheets pad it to their width.
        let fullest = shapes.iter().filter(|shape| shape.0 == width).map(|shape| shape.1).max()?;
        let is_title = |&&(cells, filled): &&(usize, usize)| {
            2 * filled <= fullest && (cells != width || filled == 1 && fullest > 2)
        };
        let n_title_rows = shapes.iter().take_while(is_title).count();
        let header_fits = shapes.get(n_title_rows).is_some_and(|&(cells, _)| cells > 1);
        let fit = Fit { has_columns: width > 1 && header_fits, n_regular, width };
        Some((fit, Self { separator, n_title_rows }))
    }

    pub(super) fn reader<R: Read>(self, text: R) -> csv::Reader<R> {
        csv::ReaderBuilder::new().delimiter(self.separator).has_headers(false).flexible(true).from_reader(text)
    }
}
