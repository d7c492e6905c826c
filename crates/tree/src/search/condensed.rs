//! Far fewer entries with the same best cut: those of equal rank and channel merged, or only those among some cuts.

use fearless_simd::{Bytes, Level, Simd, SimdBase, SimdMask, dispatch};

use super::scan::Span;
use super::tally::Entries;
use super::{Amount, PADDING};

#[derive(Default)]
pub(super) struct Condensed<A> {
    pub(super) ranks: Vec<i32>,
    pub(super) amounts: Vec<A>,
    pub(super) ends: Vec<u32>,
}

impl<A: Amount> Condensed<A> {
    pub(super) fn clear(&mut self) {
        self.ranks.clear();
        self.amounts.clear();
        self.ends.clear();
    }

    #[inline]
    pub(super) fn push(&mut self, rank: i32, amount: A) {
        self.ranks.push(rank);
        self.amounts.push(amount);
    }

    pub(super) fn end_channel(&mut self) {
        self.ends.push(self.ranks.len() as u32);
    }

    /// Takes the entries whose rank is in `inside`.
    pub(super) fn take_inside(&mut self, level: Level, entries: Entries<'_, A>, inside: Span, scratch: &mut Vec<i32>) {
        let positions = positions_of(level, entries.ranks, inside, true, scratch);
        self.clear();
        self.extend(entries, positions);
        self.ends.extend(entries.ends.iter().map(|&end| positions.partition_point(|&at| (at as u32) < end) as u32));
    }

    /// Takes all entries, with those of one rank as one in each channel.
    pub(super) fn take_merging(
        &mut self,
        level: Level,
        entries: Entries<'_, A>,
        totals: &[f64],
        rank: i32,
        scratch: &mut Vec<i32>,
    ) {
        let mut positions = positions_of(level, entries.ranks, Span { first: rank, last: rank }, false, scratch);
        self.clear();
        for (&end, &total) in entries.ends.iter().zip(totals) {
            let (own, later) = positions.split_at(positions.partition_point(|&at| (at as u32) < end));
            self.extend(entries, own);
            self.end_channel_with_rest(rank, total);
            positions = later;
        }
    }

    fn extend(&mut self, entries: Entries<'_, A>, positions: &[i32]) {
        self.ranks.extend(positions.iter().map(|&at| entries.ranks[at as usize]));
        self.amounts.extend(positions.iter().map(|&at| entries.amounts[at as usize]));
    }

    /// Gives `rank` what the channel lacks of its `total`.
    pub(super) fn end_channel_with_rest(&mut self, rank: i32, total: f64) {
        let own = &self.amounts[self.ends.last().map_or(0, |&end| end as usize)..];
        self.push(rank, own.iter().fold(A::whole(total), |rest, &amount| rest - amount));
        self.end_channel();
    }

    /// The entries, under these ranks.
    pub(super) fn entries<'a>(&'a self, ranks: &'a [i32]) -> Entries<'a, A> {
        Entries { ranks, amounts: &self.amounts, ends: &self.ends, base: &[] }
    }
}

/// The positions of the ranks that are in `span`, or of those that are not.
fn positions_of<'a>(level: Level, ranks: &[i32], span: Span, inside: bool, scratch: &'a mut Vec<i32>) -> &'a [i32] {
    scratch.resize(scratch.len().max(ranks.len() + 2 * PADDING), 0);
    // Counted from the start of the wanted ranks, and around the end if need be, they are the lowest.
    let (start, end) = if inside { (span.first, span.last + 1) } else { (span.last + 1, span.first) };
    let n_found = dispatch!(level, simd => find(simd, ranks, start, end.wrapping_sub(start).cast_unsigned(), scratch));
    &scratch[..n_found]
}

#[inline(always)]
fn find<S: Simd>(simd: S, ranks: &[i32], start: i32, width: u32, positions: &mut [i32]) -> usize {
    let lanes = S::i32s::LEN;
    let (mut here, mut n_found) = (S::i32s::from_fn(simd, |lane| lane as i32), 0);
    let mut chunks = ranks.chunks_exact(lanes);
    for chunk in &mut chunks {
        let keep = (S::i32s::from_slice(simd, chunk) - start).bitcast::<S::u32s>().simd_lt(width);
        here.compress(keep).store_slice(&mut positions[n_found..][..lanes]);
        n_found += keep.to_bitmask().count_ones() as usize;
        here += lanes as i32;
    }
    for (at, rank) in (ranks.len() - chunks.remainder().len()..).zip(chunks.remainder()) {
        positions[n_found] = at as i32;
        n_found += usize::from(rank.wrapping_sub(start).cast_unsigned() < width);
    }
    n_found
}
