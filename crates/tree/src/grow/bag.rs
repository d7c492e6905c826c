//! The rows of one node, and dividing them between its children.

use fearless_simd::{Level, Select, Simd, SimdBase, SimdMask, dispatch};

use crate::search::PADDING;

/// A row's class and its number of copies, in one word.
#[derive(Clone, Copy)]
pub(crate) struct Tag(pub(crate) u32);

impl Tag {
    #[inline]
    pub(super) fn new(class: u32, copies: u16) -> Self {
        Self(class << 16 | u32::from(copies))
    }

    #[inline]
    pub(crate) fn class(self) -> u32 {
        self.0 >> 16
    }

    #[inline]
    pub(crate) fn copies(self) -> u32 {
        self.0 & 0xffff
    }
}

/// Distinct rows, sorted by class and then by number, each with its [`Tag`].
pub(crate) struct Bag<'a> {
    pub(crate) rows: &'a mut [u32],
    pub(crate) tags: &'a mut [u32],
}

/// How a cut divided a bag.
#[derive(Clone, Copy)]
pub(super) struct Partition {
    pub(super) n_left: usize,
    /// The highest rank on the left.
    pub(super) below: i32,
    /// The lowest rank on the right.
    pub(super) above: i32,
}

impl<'a> Bag<'a> {
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn split_at(self, n_left: usize) -> [Bag<'a>; 2] {
        let ((left_rows, right_rows), (left_tags, right_tags)) =
            (self.rows.split_at_mut(n_left), self.tags.split_at_mut(n_left));
        [Bag { rows: left_rows, tags: left_tags }, Bag { rows: right_rows, tags: right_tags }]
    }

    /// Moves the rows whose rank is at most `cut` to the front. Both parts keep their order.
    pub(super) fn partition(&mut self, level: Level, ranks: &[i32], cut: i32, scratch: &mut Vec<u32>) -> Partition {
        let room = self.len() + 2 * PADDING;
        scratch.resize(scratch.len().max(2 * room), 0);
        let (rows, tags) = scratch.split_at_mut(room);
        let mut right = Bag { rows, tags };
        let partition = dispatch!(level, simd => self.sift(simd, &ranks[..self.len()], cut, &mut right));
        let n_right = self.len() - partition.n_left;
        self.rows[partition.n_left..].copy_from_slice(&right.rows[..n_right]);
        self.tags[partition.n_left..].copy_from_slice(&right.tags[..n_right]);
        partition
    }

    /// Packs the left rows in place and the right rows into `right`.
    #[inline(always)]
    fn sift<S: Simd>(&mut self, simd: S, ranks: &[i32], cut: i32, right: &mut Bag<'_>) -> Partition {
        let lanes = S::i32s::LEN;
        let (lowest, highest) = (S::i32s::splat(simd, 0), S::i32s::splat(simd, i32::MAX));
        let (mut below, mut above, mut n_left) = (lowest, highest, 0);
        let n_whole = ranks.len() - ranks.len() % lanes;
        for at in (0..n_whole).step_by(lanes) {
            let ranks = S::i32s::from_slice(simd, &ranks[at..at + lanes]);
            let goes_left = ranks.simd_le(cut);
            below = below.max(goes_left.select(ranks, lowest));
            above = above.min(goes_left.select(highest, ranks));
            for (words, right) in [(&mut *self.rows, &mut *right.rows), (&mut *self.tags, &mut *right.tags)] {
                let chunk = S::u32s::from_slice(simd, &words[at..at + lanes]);
                chunk.compress(goes_left).store_slice(&mut words[n_left..][..lanes]);
                chunk.compress(!goes_left).store_slice(&mut right[at - n_left..][..lanes]);
            }
            n_left += goes_left.to_bitmask().count_ones() as usize;
        }

        let (mut below, mut above) = (below.reduce_max(), above.reduce_min());
        for (at, &rank) in ranks.iter().enumerate().skip(n_whole) {
            let (goes_left, row, tag) = (rank <= cut, self.rows[at], self.tags[at]);
            below = below.max(std::hint::select_unpredictable(goes_left, rank, 0));
            above = above.min(std::hint::select_unpredictable(goes_left, i32::MAX, rank));
            (self.rows[n_left], self.tags[n_left]) = (row, tag);
            (right.rows[at - n_left], right.tags[at - n_left]) = (row, tag);
            n_left += usize::from(goes_left);
        }
        Partition { n_left, below, above }
    }
}
