//! The cells of a block, column by column, with most repeats stored once.

use std::ops::Range;

use super::rows::{Rows, trimmed};

/// Most cells are no longer than this, and comparing a fixed length is quicker than comparing their own.
const SHORT_CELL: usize = 16;

/// The first byte of a word that points to a longer cell. No text has it.
const LONG: u8 = 0xff;

/// A cell of up to eight bytes, padded with zeros, which no text has. Otherwise `LONG`, and then the cell's length and
/// start in 28 bits each, which is more than a block needs.
pub(super) type Word = [u8; 8];

/// A column's repeats are stored once while it has, beyond a few spellings, this many rows for each.
const ROWS_PER_SPELLING: usize = 8;
const FEW_SPELLINGS: usize = 24;

/// The cells of one block, without the spaces around them.
pub(super) struct Piece {
    /// The stored cells, column after column.
    words: Vec<Word>,
    long_cells: String,
    /// For columns whose repeats are stored once, each row's place among the stored cells.
    places: Vec<u8>,
    /// Where each column starts in `words` and in `places`, and where another would.
    columns: Vec<(u32, u32)>,
    /// The line on which each row starts.
    pub(super) lines: Vec<u64>,
}

/// One column of a piece.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub(super) words: &'a [Word],
    /// Empty if each row's cell is stored.
    pub(super) places: &'a [u8],
    long_cells: &'a str,
}

impl Piece {
    pub(super) fn new(Rows { text, starts, lines }: Rows<'_>, width: usize) -> Self {
        // One pass that finds no space is far quicker than looking at the ends of each cell.
        let is_bare = text.iter().fold(true, |bare, &byte| bare & (byte.is_ascii_graphic() | (byte == b'\n')));
        let text = [&text[..], &[0; SHORT_CELL]].concat();
        let (mut words, mut places, mut columns) = (Vec::with_capacity(starts.len()), Vec::new(), vec![(0, 0)]);
        let mut long_cells = Vec::new();
        for column in 0..width {
            let (text, starts) = (&text[..], &starts[..]);
            let at = (0..lines.len()).map(|row| row * width + column);
            let cells = at.map(move |at| starts[at] as usize..starts[at + 1] as usize - 1);
            match distinct(text, cells.clone(), &mut places) {
                Some(distinct) => {
                    words.extend(distinct.into_iter().map(|cell| store::<true>(text, cell, &mut long_cells)))
                }
                None if is_bare => words.extend(cells.map(|cell| store::<false>(text, cell, &mut long_cells))),
                None => words.extend(cells.map(|cell| store::<true>(text, cell, &mut long_cells))),
            }
            columns.push((words.len() as u32, places.len() as u32));
        }
        words.shrink_to_fit();
        let long_cells = String::from_utf8(long_cells).expect("text is cut between characters");
        Self { words, long_cells, places, columns, lines }
    }

    pub(super) fn part(&self, column: usize) -> Part<'_> {
        let [start, end] = [column, column + 1].map(|at| self.columns[at]);
        let (words, places) = (start.0 as usize..end.0 as usize, start.1 as usize..end.1 as usize);
        Part { words: &self.words[words], places: &self.places[places], long_cells: &self.long_cells }
    }
}

#[inline(always)]
fn store<const TRIMS: bool>(text: &[u8], cell: Range<usize>, long_cells: &mut Vec<u8>) -> Word {
    let inside = if TRIMS { trimmed(&text[cell.clone()]) } else { 0..cell.end - cell.start };
    let (from_start, length) = (&text[cell.start + inside.start..], inside.end - inside.start);
    if length <= size_of::<Word>() {
        let head = u64::from_le_bytes(*from_start.first_chunk().expect("text is padded"));
        return (head & HEAD_MASKS[length] as u64).to_le_bytes();
    }
    let start = long_cells.len() as u64;
    long_cells.extend_from_slice(&from_start[..length]);
    (start << 36 | (length as u64) << 8 | u64::from(LONG)).to_le_bytes()
}

/// The first cell of each spelling, with each cell's place among those added to `places`. `None` if there are many.
fn distinct(
    text: &[u8],
    cells: impl ExactSizeIterator<Item = Range<usize>>,
    places: &mut Vec<u8>,
) -> Option<Vec<Range<usize>>> {
    const SLOTS: usize = 1024;
    const FREE: u8 = u8::MAX;
    let start = places.len();
    if cells.len() <= FEW_SPELLINGS {
        return None;
    }
    let (mut slots, mut keys, mut firsts) = ([FREE; SLOTS], [0_u128; 256], Vec::<Range<usize>>::new());
    places.resize(start + cells.len(), 0);
    for (row, (place, cell)) in places[start..].iter_mut().zip(cells).enumerate() {
        // Text has no zero bytes, so a short cell and its key stand for each other.
        let head = u128::from_le_bytes(*text[cell.start..].first_chunk().expect("text is padded"));
        let key = head & HEAD_MASKS[cell.len().min(SHORT_CELL)];
        let mixed = (key as u64 ^ ((key >> 64) as u64).rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut slot = (mixed >> (64 - SLOTS.ilog2())) as usize;
        *place = loop {
            let found = usize::from(slots[slot]);
            if slots[slot] == FREE {
                if firsts.len() >= (FEW_SPELLINGS + row / ROWS_PER_SPELLING).min(FREE.into()) {
                    places.truncate(start);
                    return None;
                }
                (slots[slot], keys[firsts.len()]) = (firsts.len() as u8, key);
                firsts.push(cell);
                break slots[slot];
            }
            if keys[found] == key && (cell.len() < SHORT_CELL || text[firsts[found].clone()] == text[cell.clone()]) {
                break slots[slot];
            }
            slot = (slot + 1) % SLOTS;
        };
    }
    Some(firsts)
}

/// For each length, ones in that many bytes.
const HEAD_MASKS: [u128; SHORT_CELL + 1] = {
    let (mut masks, mut length) = ([0; SHORT_CELL + 1], 1);
    while length <= SHORT_CELL {
        masks[length] = masks[length - 1] << 8 | 0xff;
        length += 1;
    }
    masks
};

impl<'a> Part<'a> {
    pub(super) fn stored(self) -> impl Iterator<Item = &'a str> + Clone {
        (0..self.words.len()).map(move |place| self.cell(place))
    }

    /// The cell of each row.
    pub(super) fn rows(self) -> impl Iterator<Item = &'a str> + Clone {
        let n_rows = self.places.len().max(self.words.len());
        (0..n_rows).map(move |row| self.cell(self.places.get(row).map_or(row, |&place| place.into())))
    }

    #[inline]
    pub(super) fn cell(self, place: usize) -> &'a str {
        let (word, bits) = (&self.words[place], u64::from_le_bytes(self.words[place]));
        match word[0] {
            LONG => &self.long_cells[(bits >> 36) as usize..][..(bits >> 8 & 0xfff_ffff) as usize],
            _ => std::str::from_utf8(&word[..8 - bits.leading_zeros() as usize / 8]).expect("cells are text"),
        }
    }
}

#[cfg(test)]
mod tests {
    use tamiz_core::random::{self, Rng};

    use super::*;

    #[test]
    fn a_piece_gives_back_the_cells_that_it_was_made_of() {
        let mut generator = random::stream(3, 0);
        for n_rows in [0, 1, 9, 100, 3000] {
            let n_spellings = [1, 2, 12, 250, 256, 5000];
            let cells: Vec<String> = (0..n_rows * n_spellings.len())
                .map(|at| generator.random_range(0..n_spellings[at % n_spellings.len()]))
                .map(|number: usize| format!("{}{number}", &"a long start that is shared"[..number % 2 * 14]))
                .collect();
            let (mut text, mut starts) = (Vec::new(), vec![0]);
            for cell in &cells {
                text.extend(format!("{cell},").bytes());
                starts.push(text.len() as u32);
            }
            let piece = Piece::new(Rows { text: text.into(), starts, lines: vec![0; n_rows] }, n_spellings.len());
            for column in 0..n_spellings.len() {
                assert!(piece.part(column).rows().eq(cells.iter().skip(column).step_by(n_spellings.len())));
            }
        }
    }
}
