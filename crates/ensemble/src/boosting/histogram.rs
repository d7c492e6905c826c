//! The sums of gradients, hessians and rows in each bin.
//!
//! They are whole numbers, so a sibling's histogram follows exactly by subtraction, and no sum depends on its order.

use fearless_simd::{SimdBase, dispatch, i64x2};
use tamiz_core::{memory, simd};

use super::binned::Group;

/// A gradient in fixed point, and a hessian in fixed point above a count of rows. One vector addition adds all three.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(align(16))]
pub(super) struct Sums(pub(super) [i64; 2]);

impl std::ops::Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self([self.0[0].wrapping_add(other.0[0]), self.0[1].wrapping_add(other.0[1])])
    }
}

impl std::ops::Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self([self.0[0].wrapping_sub(other.0[0]), self.0[1].wrapping_sub(other.0[1])])
    }
}

/// A few more than a byte has values, so that the same bin of each lane does not fall in the same cache set.
pub(super) const LANE_LENGTH: usize = 260;

/// One group's sums: for each lane, for each of its values.
pub(super) type Histogram = Vec<[Sums; LANE_LENGTH]>;

/// Fills `histogram` from the listed rows.
pub(super) fn build(group: &Group, rows: &[u32], of_row: &[Sums], histogram: &mut Histogram) {
    histogram.resize(group.lanes.len(), [Sums::default(); LANE_LENGTH]);
    histogram.iter_mut().zip(&group.n_values).for_each(|(lane, &used)| lane[..used].fill(Sums::default()));
    macro_rules! for_width {
        ($($width:literal)*) => { [$(add_rows::<$width>),*] };
    }
    for_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)[group.lanes.len() - 1](&group.rows, rows, of_row, histogram);
}

fn add_rows<const WIDTH: usize>(values: &[u8], rows: &[u32], of_row: &[Sums], histogram: &mut [[Sums; LANE_LENGTH]]) {
    /// A leaf's rows are scattered, so each is asked for this many rows before it is needed.
    const AHEAD: usize = 48;
    let histogram = &mut histogram[..WIDTH];
    dispatch!(simd::level(), simd => for (at, &row) in rows.iter().enumerate() {
        let (row, coming) = (row as usize, rows.get(at + AHEAD).map_or(0, |&row| row as usize));
        let stride = WIDTH.next_power_of_two();
        memory::prefetch(values, coming * stride);
        memory::prefetch(of_row, coming);
        let (values, sums) = (&values[row * stride..row * stride + WIDTH], i64x2::load_array_ref(simd, &of_row[row].0));
        for lane in 0..WIDTH {
            let cell = &mut histogram[lane][usize::from(values[lane])].0;
            (i64x2::load_array_ref(simd, cell) + sums).store_array(cell);
        }
    });
}

/// Turns a parent's histogram into that of the child whose sibling has `sibling`.
pub(super) fn subtract(group: &Group, parent: &mut Histogram, sibling: &Histogram) {
    dispatch!(simd::level(), _ => for ((lane, sibling), &used) in parent.iter_mut().zip(sibling).zip(&group.n_values) {
        lane[..used].iter_mut().zip(sibling).for_each(|(sums, sibling)| *sums = *sums - *sibling);
    });
}
