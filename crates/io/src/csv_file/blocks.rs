//! Cutting text into blocks of whole rows, which threads can then read apart.

use std::io::Read;

use memchr::{memchr_iter, memrchr2};

use crate::{Error, Result};

/// A block and its cells stay in the second-level cache.
pub(super) const BLOCK_BYTES: usize = 256 << 10;

/// The longest row, which also stops a quote that is never closed.
pub(super) const MAX_ROW_BYTES: usize = 16 << 20;

/// Whole rows of text.
pub(super) struct Block {
    pub(super) text: Vec<u8>,
    pub(super) first_line: u64,
}

impl Block {
    pub(super) fn line_at(&self, position: usize) -> u64 {
        self.first_line + count_lines(&self.text[..position])
    }
}

pub(super) fn count_lines(text: &[u8]) -> u64 {
    memchr_iter(b'\n', text).count() as u64
}

pub(super) fn too_long(line: u64) -> Error {
    let problem = "the next row is longer than the limit of 16 MiB: look for a quote that is not closed";
    Error::Line { line, problem: problem.to_owned() }
}

pub(super) fn not_closed(line: u64) -> Error {
    Error::Line { line, problem: "a quote is not closed: close it".to_owned() }
}

pub(super) struct Blocks<R> {
    pub(super) source: R,
    pub(super) separator: u8,
    /// The start of a row that the last block did not hold.
    pub(super) rest: Block,
}

impl<R: Read> Blocks<R> {
    pub(super) fn next(&mut self) -> Result<Option<Block>> {
        loop {
            let wanted = BLOCK_BYTES.max(self.rest.text.len());
            self.rest.text.reserve(wanted);
            let n_read =
                self.source.by_ref().take(wanted as u64).read_to_end(&mut self.rest.text).map_err(Error::Read)?;
            let (last_end, open_quote) = scan(&self.rest.text, self.separator);
            let end = match (n_read < wanted, open_quote) {
                (true, Some(quote)) => return Err(not_closed(self.rest.line_at(quote))),
                (true, None) => self.rest.text.len(),
                (false, _) if last_end == 0 && self.rest.text.len() < MAX_ROW_BYTES => continue,
                (false, _) if last_end == 0 => return Err(too_long(self.rest.first_line)),
                (false, _) => last_end,
            };
            let rest = Block { first_line: self.rest.line_at(end), text: self.rest.text.split_off(end) };
            return Ok(Some(std::mem::replace(&mut self.rest, rest)).filter(|block| !block.text.is_empty()));
        }
    }
}

/// Where the last whole row ends, and where a quote opens that is not closed. As for the `csv` crate, a quote opens only
/// at the start of a cell.
pub(super) fn scan(text: &[u8], separator: u8) -> (usize, Option<usize>) {
    let (mut quotes, mut start, mut last_end) = (memchr_iter(b'"', text).peekable(), 0, 0);
    loop {
        let opening = quotes.find(|&at| at == 0 || [separator, b'\n', b'\r'].contains(&text[at - 1]));
        if let Some(at) = memrchr2(b'\n', b'\r', &text[start..opening.unwrap_or(text.len())]) {
            last_end = start + at + 1;
        }
        start = loop {
            match quotes.next() {
                None => return (last_end, opening),
                Some(at) if quotes.next_if_eq(&(at + 1)).is_none() => break at + 1,
                Some(_doubled) => {}
            }
        };
    }
}

#[cfg(test)]
mod tests {
    use tamiz_core::random::{self, Rng};

    use super::*;
    use crate::csv_file::dialect::Dialect;

    #[test]
    fn rows_read_in_two_parts_are_those_of_the_whole() {
        let rows = |text: &[u8]| -> Vec<csv::ByteRecord> {
            Dialect { separator: b',', n_title_rows: 0 }.reader(text).byte_records().map(Result::unwrap).collect()
        };
        let mut generator = random::stream(1, 0);
        for _ in 0..2000 {
            let text: Vec<u8> = (0..24).map(|_| b"a,\"\"\n\r "[generator.random_range(0..7)]).collect();
            let (end, _) = scan(&text[..generator.random_range(0..24)], b',');
            assert_eq!([rows(&text[..end]), rows(&text[end..])].concat(), rows(&text), "{text:?}");
        }
    }
}
