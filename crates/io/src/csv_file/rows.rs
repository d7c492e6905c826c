//! A block as rows of cells.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch, u8x64};
use memchr::{memchr, memchr_iter};
use tamiz_core::simd;

use super::blocks::{self, Block};
use super::dialect::Dialect;
use super::header::Header;
use crate::{Error, Result};

/// The rows of a block that are not blank, each as wide as the header.
pub(super) struct Rows<'a> {
    /// The cells, with one byte after each.
    pub(super) text: Cow<'a, [u8]>,
    /// Where each cell starts, and where another would.
    pub(super) starts: Vec<u32>,
    /// The line on which each row starts.
    pub(super) lines: Vec<u64>,
}

impl<'a> Rows<'a> {
    pub(super) fn read(block: &'a Block, dialect: Dialect, header: &Header) -> Result<Self> {
        let not_text = std::str::from_utf8(&block.text).err().map(|error| error.valid_up_to());
        if let Some(position) = not_text.or_else(|| memchr(0, &block.text)) {
            return Err(Error::NotText { line: block.line_at(position) });
        }
        Self::split(block, dialect.separator, header).map_or_else(|| Self::parse(block, dialect, header), Ok)
    }

    /// Cuts at every separator and line end. That is several times as fast as parsing, and gives the same rows if there
    /// are no quotes and each line is a full row.
    fn split(block: &'a Block, separator: u8, header: &Header) -> Option<Self> {
        let (text, width) = (&block.text[..], header.names.len());
        if separator == 0
            || memchr(b'"', text).is_some()
            || memchr_iter(b'\r', text).any(|at| text.get(at + 1) != Some(&b'\n'))
        {
            return None;
        }
        let (n_rows, starts) =
            (blocks::count_lines(text), dispatch!(simd::level(), simd => cell_starts(simd, text, separator)));
        let is_row = |starts: &[u32]| {
            let line = &text[starts[0] as usize..starts[width] as usize];
            let cells = starts.array_windows().map(|&[start, next]| &text[start as usize..next as usize - 1]);
            line.ends_with(b"\n")
                && line.iter().any(|&byte| byte.is_ascii_graphic() && byte != separator)
                && !header.is_repeated_in(cells)
        };
        let is_regular = text.ends_with(b"\n")
            && starts.len() == n_rows as usize * width + 1
            && starts.windows(width + 1).step_by(width).all(is_row);
        is_regular.then(|| Self {
            text: text.into(),
            starts,
            lines: (block.first_line..).take(n_rows as usize).collect(),
        })
    }

    fn parse(block: &Block, dialect: Dialect, header: &Header) -> Result<Self> {
        let (mut reader, mut row) = (dialect.reader(&block.text[..]), csv::ByteRecord::new());
        let (mut text, mut starts, mut lines) = (Vec::with_capacity(block.text.len()), vec![0], Vec::new());
        while reader.read_byte_record(&mut row).expect("bytes in memory make rows of any length") {
            if trimmed(row.as_slice()).is_empty() {
                continue;
            }
            // A row's position is before the line ends that lead up to it.
            let (byte, line) = row.position().map_or((0, 1), |position| (position.byte() as usize, position.line()));
            let skipped = block.text[byte..].iter().take_while(|byte| b"\r\n".contains(byte));
            lines.push(block.first_line + line - 1 + skipped.filter(|&&byte| byte == b'\n').count() as u64);
            header.check(&row).map_err(|problem| Error::Line { line: lines[lines.len() - 1], problem })?;
            for cell in row.iter().take(header.names.len()) {
                text.extend_from_slice(cell);
                text.push(dialect.separator);
                starts.push(text.len() as u32);
            }
        }
        Ok(Self { text: text.into(), starts, lines })
    }
}

/// Zero, and the place after each separator and line feed.
#[inline(always)]
fn cell_starts<S: Simd>(simd: S, text: &[u8], separator: u8) -> Vec<u32> {
    const CHUNK: usize = 64;
    let ((chunks, rest), mut last) = (text.as_chunks::<CHUNK>(), [0; CHUNK]);
    last[..rest.len()].copy_from_slice(rest);
    let (mut starts, mut n_starts) = (Vec::with_capacity(text.len() / 2), 1);
    for (chunk, first) in chunks.iter().chain([&last]).zip((1..).step_by(CHUNK)) {
        let bytes = u8x64::from_slice(simd, chunk);
        let mut ends = (bytes.simd_eq(separator) | bytes.simd_eq(b'\n')).to_bitmask();
        if starts.len() < n_starts + CHUNK {
            starts.resize(n_starts + CHUNK * CHUNK, 0);
        }
        let n_ends = ends.count_ones() as usize;
        // Writing past the last end costs less than a branch for each.
        for group in starts[n_starts..][..n_ends.next_multiple_of(16)].as_chunks_mut::<16>().0 {
            for start in group {
                (*start, ends) = (first + ends.trailing_zeros(), ends & ends.wrapping_sub(1));
            }
        }
        n_starts += n_ends;
    }
    starts.truncate(n_starts);
    starts
}

/// The part of a cell inside its spaces. Quotes after a space are no quotes to the `csv` crate, so they go here too.
#[inline(always)]
pub(super) fn trimmed(cell: &[u8]) -> Range<usize> {
    if cell.first().is_none_or(u8::is_ascii_graphic) && cell.last().is_none_or(u8::is_ascii_graphic) {
        return 0..cell.len();
    }
    inside_spaces(cell)
}

fn inside_spaces(cell: &[u8]) -> Range<usize> {
    let Ok(text) = std::str::from_utf8(cell) else { return 0..cell.len() };
    let (start, inside) = (text.len() - text.trim_start().len(), text.trim());
    let quotes = usize::from(start > 0 && inside.len() >= 2 && inside.starts_with('"') && inside.ends_with('"'));
    start + quotes..start + inside.len() - quotes
}

#[cfg(test)]
mod tests {
    use tamiz_core::random::{self, Rng};

    use super::*;

    #[test]
    fn splitting_gives_the_rows_that_parsing_does() {
        let dialect = Dialect { separator: b',', n_title_rows: 0 };
        let header = Header::find(b"a,b\n1,2\n", dialect, Some(true), None).unwrap();
        let cells = |rows: &Rows<'_>| -> Vec<Vec<u8>> {
            let whole = rows.starts.array_windows().map(|&[start, next]| &rows.text[start as usize..next as usize - 1]);
            whole.map(|cell| cell[trimmed(cell)].to_vec()).collect()
        };
        let (mut generator, mut n_split) = (random::stream(2, 0), 0);
        for _ in 0..5000 {
            let parts = ["a,b\n", "1,2\n", "x, y\r\n", "1,2\n", ",3\n", ",", "\n", "\r", " ", "\"", "é"];
            let text = (0..4).flat_map(|_| parts[generator.random_range(0..parts.len())].bytes()).collect();
            let block = Block { text, first_line: 2 };
            if let Some(split) = Rows::split(&block, b',', &header) {
                let parsed = Rows::parse(&block, dialect, &header).unwrap();
                assert_eq!((cells(&split), &split.lines), (cells(&parsed), &parsed.lines), "{:?}", block.text);
                n_split += 1;
            }
        }
        assert!(n_split > 100);
    }
}
