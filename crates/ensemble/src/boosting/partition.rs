//! Dividing a leaf's rows between its children, in order.

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch, u8x64};
use rayon::prelude::*;
use tamiz_core::simd;

/// Marking this many rows takes a few times as long as handing a task over.
const ROWS_PER_TASK: usize = 1 << 11;

/// Marking is the slower pass, so it is cut this much finer.
const MARKED_PER_DEALT: usize = 4;

const ROWS_PER_WORD: usize = u64::BITS as usize;

/// Each row's byte, and the side that each byte sends it to.
#[derive(Clone, Copy)]
pub(super) struct Sides<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) goes_left: &'a [bool; 256],
}

/// Writes the `rows` that go left into `out` and then the others, in about `n_parts` tasks. Returns how many go left.
pub(super) fn partition(rows: &[u32], sides: Sides<'_>, n_parts: usize, bits: &mut Vec<u64>, out: &mut [u32]) -> usize {
    let n_parts = if n_parts > 1 { n_parts * MARKED_PER_DEALT } else { 1 };
    let part = rows.len().div_ceil(n_parts).next_multiple_of(ROWS_PER_TASK);
    bits.resize(rows.len().div_ceil(ROWS_PER_WORD), 0);
    let parts = rows.par_chunks(part).zip(bits.par_chunks_mut(part / ROWS_PER_WORD));
    let counts: Vec<usize> = parts
        .with_max_len(1)
        .map(|(rows, bits)| dispatch!(simd::level(), simd => mark(simd, rows, sides, bits)))
        .collect();

    let n_left = counts.iter().sum();
    let (mut left, mut right) = out.split_at_mut(n_left);
    let places = rows.chunks(part).zip(counts).filter_map(|(rows, n_left)| {
        Some([left.split_off_mut(..n_left)?, right.split_off_mut(..rows.len() - n_left)?])
    });
    let parts = places.collect::<Vec<_>>().into_par_iter().zip(rows.par_chunks(part));
    parts.zip(bits.par_chunks(part / ROWS_PER_WORD)).with_max_len(MARKED_PER_DEALT).for_each(
        |((places, rows), bits)| {
            dispatch!(simd::level(), simd => deal(simd, rows, bits, places));
        },
    );
    n_left
}

/// Sets a bit for each row that goes left, and counts them.
#[inline(always)]
fn mark<S: Simd>(simd: S, rows: &[u32], Sides { bytes, goes_left }: Sides<'_>, bits: &mut [u64]) -> usize {
    // Flags are stored some words ahead of being read as vectors, which would otherwise wait for them.
    let (mut flags, flag) = ([0; 8 * ROWS_PER_WORD], |row: u32| u8::from(goes_left[usize::from(bytes[row as usize])]));
    for (rows, bits) in rows.chunks(flags.len()).zip(bits.chunks_mut(flags.len() / ROWS_PER_WORD)) {
        let (whole, rest) = rows.as_chunks::<8>();
        for (flags, rows) in flags.as_chunks_mut::<8>().0.iter_mut().zip(whole) {
            flags.iter_mut().zip(rows).for_each(|(own, &row)| *own = flag(row));
        }
        flags[whole.len() * 8..].iter_mut().zip(rest).for_each(|(own, &row)| *own = flag(row));
        flags[rows.len()..].fill(0);
        for (word, flags) in bits.iter_mut().zip(flags.as_chunks().0) {
            *word = u8x64::load_array_ref(simd, flags).simd_gt(0).to_bitmask();
        }
    }
    bits.iter().map(|word| word.count_ones() as usize).sum()
}

#[inline(always)]
fn deal<S: Simd>(simd: S, rows: &[u32], bits: &[u64], places: [&mut [u32]; 2]) {
    let (lanes, mut filled) = (S::u32s::LEN, [0; 2]);
    let bits_from = |at: usize| bits[at / ROWS_PER_WORD] >> (at % ROWS_PER_WORD);
    let n_whole = rows.len() - rows.len() % lanes;
    for at in (0..n_whole).step_by(lanes) {
        let chunk = S::u32s::from_slice(simd, &rows[at..at + lanes]);
        for (side, bits) in [bits_from(at), !bits_from(at)].into_iter().enumerate() {
            let (packed, count) =
                (chunk.compress(S::mask32s::from_bitmask(simd, bits)), bits << (ROWS_PER_WORD - lanes));
            match &mut places[side][filled[side]..] {
                room if room.len() >= lanes => packed.store_slice(&mut room[..lanes]),
                room if count != 0 => room.copy_from_slice(&packed.as_slice()[..room.len()]),
                _ => {}
            }
            filled[side] += count.count_ones() as usize;
        }
    }
    for (at, &row) in rows.iter().enumerate().skip(n_whole) {
        let side = (!bits_from(at) & 1) as usize;
        places[side][filled[side]] = row;
        filled[side] += 1;
    }
}
