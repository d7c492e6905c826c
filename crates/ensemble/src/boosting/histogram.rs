//! The sums of gradients, hessians and rows in each bin.
//!
//! They are whole numbers, so a sibling's histogram follows exactly by subtraction, and no sum depends on its order.

use std::ops::{Add, Range, Sub};
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::{Simd, SimdBase, SimdCombine, SimdSplit, dispatch, i64x2, i64x8};
use tamiz_core::{memory, simd};

use super::binned::{Group, GroupRows};
use super::bundles::NIBBLE;

/// A gradient in fixed point, and a hessian in fixed point above a count of rows. One vector addition adds all three.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(align(16))]
pub(super) struct Sums(pub(super) [i64; 2]);

impl Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self([self.0[0].wrapping_add(other.0[0]), self.0[1].wrapping_add(other.0[1])])
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self([self.0[0].wrapping_sub(other.0[0]), self.0[1].wrapping_sub(other.0[1])])
    }
}

/// A byte's values and the scan's padding. The same bin of each lane then falls in another cache set, too.
const LANE_LENGTH: usize = 268;

/// One lane's sums for each of its values, starting on a cache line.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Bins(pub(super) [Sums; LANE_LENGTH]);

/// The sums of each lane of one group.
pub(super) type Histogram = Vec<Bins>;

/// A thread takes this many rows at a time. Counting them takes about as long as clearing and merging a histogram.
const ROWS_PER_TURN: usize = 2048;

/// A leaf's rows are scattered, so each is asked for this many rows before it is needed.
const AHEAD: usize = 48;

/// Fills `histogram` from the listed rows, in up to `n_parts` tasks.
pub(super) fn build(group: &Group, rows: &[u32], of_row: &[Sums], n_parts: usize, histogram: &mut Histogram) {
    let count = Count { group, rows, of_row, n_taken: AtomicUsize::new(0) };
    count.share(n_parts, histogram);
}

/// The counting of one leaf in one group. Threads that run out of work join in, each with a histogram of its own.
struct Count<'a> {
    group: &'a Group,
    rows: &'a [u32],
    of_row: &'a [Sums],
    n_taken: AtomicUsize,
}

impl Count<'_> {
    fn is_worth_joining(&self) -> bool {
        self.n_taken.load(Ordering::Relaxed) + 2 * ROWS_PER_TURN <= self.rows.len()
    }

    fn share(&self, n_parts: usize, histogram: &mut Histogram) {
        if n_parts < 2 || !self.is_worth_joining() {
            return self.take_turns(histogram);
        }
        let help = || {
            let mut own = self.is_worth_joining().then(Histogram::new)?;
            self.share(n_parts / 2, &mut own);
            Some(own)
        };
        if let ((), Some(helped)) = rayon::join(|| self.share(n_parts - n_parts / 2, histogram), help) {
            combine(self.group, histogram, &helped, Sums::add);
        }
    }

    /// Counts rows until none is left.
    fn take_turns(&self, histogram: &mut Histogram) {
        let Self { group, rows, of_row, n_taken } = self;
        let turns = std::iter::repeat_with(|| n_taken.fetch_add(ROWS_PER_TURN, Ordering::Relaxed))
            .take_while(|&first| first < rows.len())
            .map(|first| first..rows.len().min(first + ROWS_PER_TURN));
        histogram.resize_with(group.n_values.len(), || Bins([Sums::default(); LANE_LENGTH]));
        match &group.rows {
            GroupRows::Bytes { n_pairs, bytes } => self.count_bytes(*n_pairs, bytes, turns, histogram),
            GroupRows::Lists { starts, cells } => {
                clear(histogram, |lane| group.n_values[lane]);
                turns.for_each(|turn| add_lists(starts, cells, &rows[turn], of_row, histogram));
            }
        }
    }

    fn count_bytes(
        &self,
        n_pairs: usize,
        bytes: &[u8],
        turns: impl Iterator<Item = Range<usize>>,
        histogram: &mut [Bins],
    ) {
        macro_rules! for_width {
            ($($width:literal)*) => { [$(add_rows::<$width>),*] };
        }
        // The bytes of the pairs are counted where the later of the paired lanes will be.
        let of_bytes = &mut histogram[n_pairs..];
        clear(of_bytes, |byte| if byte < n_pairs { NIBBLE * NIBBLE } else { self.group.n_values[n_pairs + byte] });
        let add_rows = for_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)[of_bytes.len() - 1];
        turns.for_each(|turn| add_rows(bytes, &self.rows[turn.start..], turn.len(), self.of_row, of_bytes));

        let (highs, lows) = histogram.split_at_mut(n_pairs);
        dispatch!(simd::level(), simd => for (high, low) in highs.iter_mut().zip(lows) {
            separate(simd, high, low);
        });
    }
}

fn add_lists(starts: &[usize], cells: &[u32], rows: &[u32], of_row: &[Sums], histogram: &mut [Bins]) {
    dispatch!(simd::level(), simd => for &row in rows {
        let (row, sums) = (row as usize, i64x2::load_array_ref(simd, &of_row[row as usize].0));
        for &cell in &cells[starts[row]..starts[row + 1]] {
            histogram[cell as usize >> 8].add(cell as u8, sums);
        }
    });
}

impl Bins {
    #[inline(always)]
    fn add<S: Simd>(&mut self, value: u8, sums: i64x2<S>) {
        let cell = &mut self.0[usize::from(value)].0;
        (i64x2::load_array_ref(sums.simd, cell) + sums).store_array(cell);
    }
}

fn clear(histogram: &mut [Bins], n_used: impl Fn(usize) -> usize) {
    dispatch!(simd::level(), _ => for (lane, sums) in histogram.iter_mut().enumerate() {
        sums.0[..n_used(lane).next_multiple_of(4)].as_chunks_mut().0.fill([Sums::default(); 4]);
    });
}

/// Turns the counts of a pair's byte, which are in `low`, into those of its two lanes.
#[inline(always)]
fn separate<S: Simd>(simd: S, Bins(high): &mut Bins, Bins(low): &mut Bins) {
    let mut of_low = [i64x8::splat(simd, 0); NIBBLE / 4];
    for (high, by_low) in high.iter_mut().zip(low.as_chunks::<NIBBLE>().0) {
        let mut all = i64x8::splat(simd, 0);
        for (of_low, sums) in of_low.iter_mut().zip(by_low.as_chunks().0) {
            (*of_low, all) = (*of_low + four(simd, sums), all + four(simd, sums));
        }
        let halves = all.split().0 + all.split().1;
        (halves.split().0 + halves.split().1).store_array(&mut high.0);
    }
    for (low, sums) in low.as_chunks_mut::<4>().0.iter_mut().zip(of_low) {
        *low = std::array::from_fn(|at| Sums([sums[2 * at], sums[2 * at + 1]]));
    }
}

#[inline(always)]
pub(super) fn four<S: Simd>(simd: S, sums: &[Sums; 4]) -> i64x8<S> {
    let [a, b, c, d] = [&sums[0].0, &sums[1].0, &sums[2].0, &sums[3].0];
    let low = i64x2::load_array_ref(simd, a).combine(i64x2::load_array_ref(simd, b));
    low.combine(i64x2::load_array_ref(simd, c).combine(i64x2::load_array_ref(simd, d)))
}

/// Adds the first `n_rows` of `rows`.
fn add_rows<const WIDTH: usize>(values: &[u8], rows: &[u32], n_rows: usize, of_row: &[Sums], histogram: &mut [Bins]) {
    let histogram = histogram.as_mut_array::<WIDTH>().expect("there is a lane for each byte");
    dispatch!(simd::level(), simd => for (at, &row) in rows[..n_rows].iter().enumerate() {
        let (row, coming) = (row as usize, rows.get(at + AHEAD).map_or(0, |&row| row as usize));
        let stride = WIDTH.next_power_of_two();
        memory::prefetch(values, coming * stride);
        memory::prefetch(of_row, coming);
        let (values, sums) = (&values[row * stride..row * stride + WIDTH], i64x2::load_array_ref(simd, &of_row[row].0));
        for lane in 0..WIDTH {
            histogram[lane].add(values[lane], sums);
        }
    });
}

/// Turns a parent's histogram into that of the child whose sibling has `sibling`.
pub(super) fn subtract(group: &Group, parent: &mut Histogram, sibling: &Histogram) {
    combine(group, parent, sibling, Sums::sub);
}

fn combine(group: &Group, histogram: &mut [Bins], other: &[Bins], join: impl Fn(Sums, Sums) -> Sums) {
    dispatch!(simd::level(), _ => for ((lane, other), &used) in histogram.iter_mut().zip(other).zip(&group.n_values) {
        lane.0[..used].iter_mut().zip(&other.0).for_each(|(sums, other)| *sums = join(*sums, *other));
    });
}
