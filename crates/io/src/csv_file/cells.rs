//! The cells of one of a file's columns, before anything is known of its kind.

use super::piece::{Part, Piece};
use crate::Error;

/// The cells of one column.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    pub(super) name: &'a str,
    pub(super) pieces: &'a [Piece],
    pub(super) column: usize,
}

impl<'a> Cells<'a> {
    pub(super) fn iter(self) -> impl Iterator<Item = &'a str> + Clone {
        self.parts().flat_map(Part::rows)
    }

    /// The cells without most of their repeats.
    pub(super) fn spellings(self) -> impl Iterator<Item = &'a str> + Clone {
        self.parts().flat_map(Part::stored)
    }

    /// A value for each row, unless `convert` fails. It adds a value for each of a part's stored cells.
    pub(super) fn try_map<T: Copy>(
        self,
        mut convert: impl FnMut(Part<'a>, &mut Vec<T>) -> Option<()>,
    ) -> Option<Vec<T>> {
        let (mut values, mut distinct) = (tamiz_core::memory::with_capacity(self.len()), Vec::new());
        for part in self.parts() {
            distinct.clear();
            convert(part, if part.places.is_empty() { &mut values } else { &mut distinct })?;
            values.extend(part.places.iter().map(|&place| distinct[usize::from(place)]));
        }
        Some(values)
    }

    pub(super) fn len(self) -> usize {
        self.pieces.iter().map(|piece| piece.lines.len()).sum()
    }

    fn parts(self) -> impl Iterator<Item = Part<'a>> + Clone {
        self.pieces.iter().map(move |piece| piece.part(self.column))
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
