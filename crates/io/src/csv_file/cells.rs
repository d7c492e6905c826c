//! A file's cells, column by column, before anything is known of their kinds.

use super::blocks::Block;
use super::dialect::Dialect;
use super::header::Header;
use crate::{Error, Result};

/// Most cells are no longer than this, and copying a fixed length is quicker than copying their own.
const SHORT_CELL: usize = 16;

/// The cells of one block, column after column, without the spaces around them.
pub(super) struct Piece {
    text: String,
    /// Where each cell starts, and where the last ends.
    bounds: Vec<u32>,
    /// The line on which each row starts.
    lines: Vec<u64>,
}

impl Piece {
    pub(super) fn read(block: &Block, dialect: Dialect, header: &Header) -> Result<Self> {
        let not_text = std::str::from_utf8(&block.text).err().map(|error| error.valid_up_to());
        if let Some(position) = not_text.or_else(|| memchr::memchr(0, &block.text)) {
            return Err(Error::NotText { line: block.line_at(position) });
        }
        let (mut reader, mut row) = (dialect.reader(&block.text[..]), csv::ByteRecord::new());
        let (mut text, mut spans, mut lines) = (Vec::with_capacity(block.text.len()), Vec::new(), Vec::new());
        while reader.read_byte_record(&mut row).expect("bytes in memory make rows of any length") {
            if trimmed(row.as_slice()).is_empty() {
                continue;
            }
            // A row's position is before the line ends that lead up to it.
            let (byte, line) = row.position().map_or((0, 1), |position| (position.byte() as usize, position.line()));
            let skipped = block.text[byte..].iter().take_while(|byte| b"\r\n".contains(byte));
            lines.push(block.first_line + line - 1 + skipped.filter(|&&byte| byte == b'\n').count() as u64);
            header.check(&row).map_err(|problem| Error::Line { line: lines[lines.len() - 1], problem })?;

            let mut start = text.len();
            spans.extend(row.iter().take(header.names.len()).map(|cell| {
                let (own, first) = (trimmed(cell), start);
                start += cell.len();
                ((first + own.start) as u32, own.len() as u32)
            }));
            text.extend_from_slice(row.as_slice());
        }
        Ok(Self::transposed(text, &spans, lines))
    }

    /// `spans` has the start and length of each cell in `rows`, row after row.
    fn transposed(mut rows: Vec<u8>, spans: &[(u32, u32)], lines: Vec<u64>) -> Self {
        rows.extend([0; SHORT_CELL]);
        let (width, mut text) = (spans.len() / lines.len().max(1), vec![0; rows.len()]);
        let (mut bounds, mut end) = (Vec::with_capacity(spans.len() + 1), 0);
        for column in 0..width {
            bounds.extend(spans[column..].iter().step_by(width).map(|&(start, length)| {
                let (from, to, length) = (start as usize, end, length as usize);
                match length <= SHORT_CELL {
                    true => text[to..to + SHORT_CELL].copy_from_slice(&rows[from..from + SHORT_CELL]),
                    false => text[to..to + length].copy_from_slice(&rows[from..from + length]),
                }
                end += length;
                to as u32
            }));
        }
        bounds.push(end as u32);
        text.truncate(end);
        Self { text: String::from_utf8(text).expect("text is cut between characters"), bounds, lines }
    }

    pub(super) fn n_rows(&self) -> usize {
        self.lines.len()
    }

    #[inline]
    fn column(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        let bounds = &self.bounds[column * self.n_rows()..=(column + 1) * self.n_rows()];
        bounds.windows(2).map(|ends| &self.text[ends[0] as usize..ends[1] as usize])
    }
}

/// The part of a cell inside its spaces. Quotes after a space are no quotes to the `csv` crate, so they go here too.
#[inline]
pub(super) fn trimmed(cell: &[u8]) -> std::ops::Range<usize> {
    if cell.first().is_none_or(u8::is_ascii_graphic) && cell.last().is_none_or(u8::is_ascii_graphic) {
        return 0..cell.len();
    }
    let Ok(text) = std::str::from_utf8(cell) else { return 0..cell.len() };
    let (start, inside) = (text.len() - text.trim_start().len(), text.trim());
    let quotes = usize::from(start > 0 && inside.len() >= 2 && inside.starts_with('"') && inside.ends_with('"'));
    start + quotes..start + inside.len() - quotes
}

/// The cells of one column.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    pub(super) name: &'a str,
    pub(super) pieces: &'a [Piece],
    pub(super) column: usize,
}

impl<'a> Cells<'a> {
    #[inline]
    pub(super) fn iter(self) -> impl Iterator<Item = &'a str> + Clone {
        self.pieces.iter().flat_map(move |piece| piece.column(self.column))
    }

    pub(super) fn len(self) -> usize {
        self.pieces.iter().map(Piece::n_rows).sum()
    }

    pub(super) fn all_differ(self) -> bool {
        let mut seen = foldhash::HashSet::default();
        self.iter().all(|cell| seen.insert(cell))
    }

    pub(super) fn error(self, row: usize, problem: &'static str) -> Error {
        const SHOWN: usize = 60;
        let cell = self.iter().nth(row).unwrap_or_default().chars().take(SHOWN).collect();
        let line = self.pieces.iter().flat_map(|piece| &piece.lines).nth(row).copied().unwrap_or(0);
        Error::Cell { line, column: self.name.to_owned(), cell, problem }
    }
}
