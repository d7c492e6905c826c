//! Each column replaced, once, by the ranks of its distinct values.
//!
//! Splits depend only on order, so ranks lose nothing, and they are small integers that can index a histogram.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tamiz_core::simd::flip_negatives;
use tamiz_core::{ColumnKind, Error, Features, Result, Schema};

/// The rank of a missing cell. Values rank from 1, and a level's rank is its code plus 1.
pub(crate) const MISSING: i32 = 0;

/// Leaves room for two flags beside a column's number in a `u32`.
pub(crate) const MAX_COLUMNS: usize = 1 << 24;

/// Up to this many distinct values, a hash table stays in cache and ranks a column faster than a sort.
const FEW_VALUES: usize = 7000;

/// What trees need to know of a schema: for each column, its number of levels, or `None` if it is numeric.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout(pub(crate) Vec<Option<u32>>);

impl Layout {
    /// The layout of `schema`.
    ///
    /// # Errors
    /// A column is free text, or there are too many.
    pub fn of(schema: &Schema) -> Result<Self> {
        Error::require_at_most("columns", schema.n_columns(), MAX_COLUMNS, "select fewer columns")?;
        let levels = schema.fields().iter().map(|field| match &field.kind {
            ColumnKind::Numeric => Ok(None),
            ColumnKind::Categorical(levels) => Ok(Some(levels.len() as u32)),
            ColumnKind::Text => Err(field.unusable("numeric or categorical", "")),
        });
        levels.collect::<Result<_>>().map(Self)
    }

    /// The number of levels of a categorical column.
    pub fn n_levels(&self, column: usize) -> Option<u32> {
        self.0.get(column).copied().flatten()
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.0.len()
    }
}

/// Training features in the form that trees grow from. It takes at most twice the memory of the features.
#[derive(Debug, Clone)]
pub struct RankedColumns {
    pub(crate) columns: Vec<RankedColumn>,
    pub(crate) has_mostly_zeros: bool,
    layout: Layout,
    n_rows: usize,
}

impl RankedColumns {
    /// Ranks features that are aligned with `schema`.
    ///
    /// # Errors
    /// A column is free text, there are too many, or a sparse matrix has too many cells to spell out.
    pub fn new(x: &Features<'_>, schema: &Schema) -> Result<Self> {
        if x.as_sparse().is_some() {
            Features::require_dense_size(x.n_rows(), x.n_columns())?;
        }
        let layout = Layout::of(schema)?;
        let columns = x.map_columns(|column, cells| match layout.n_levels(column) {
            None => RankedColumn::numeric(cells),
            Some(n_levels) => RankedColumn::categorical(&cells, n_levels as usize),
        });
        let has_mostly_zeros = columns.iter().any(|column| column.non_zeros.is_some());
        Ok(Self { columns, has_mostly_zeros, n_rows: x.n_rows(), layout })
    }

    /// The columns' kinds.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }
}

#[derive(Debug, Clone)]
pub(crate) struct RankedColumn {
    pub(crate) ranks: Ranks,
    pub(crate) domain: Domain,
    pub(crate) non_zeros: Option<NonZeros>,
    /// A rank that most rows have.
    pub(crate) usual: Option<i32>,
}

/// A column without gaps that is mostly zeros.
#[derive(Debug, Clone)]
pub(crate) struct NonZeros {
    /// The rank of zero.
    pub(crate) zero: i32,
    /// The row and rank of each other cell.
    pub(crate) cells: Vec<(u32, i32)>,
}

impl NonZeros {
    const ROWS_PER_CELL: usize = 32;

    fn of(ranks: &[i32], values: &[f64]) -> Option<Self> {
        let zero = values.binary_search_by(|value| value.total_cmp(&0.0)).ok()? as i32 + 1;
        let n_cells = ranks.iter().filter(|&&rank| rank != zero).count();
        (n_cells * Self::ROWS_PER_CELL <= ranks.len() && !ranks.contains(&MISSING)).then(|| {
            let mut cells = Vec::with_capacity(n_cells);
            cells.extend((0..).zip(ranks.iter().copied()).filter(|&(_, rank)| rank != zero));
            Self { zero, cells }
        })
    }
}

/// One rank for each row, in the narrowest type that holds them.
#[derive(Debug, Clone)]
pub(crate) enum Ranks {
    Byte(Vec<u8>),
    Short(Vec<u16>),
    Long(Vec<i32>),
}

/// What the ranks stand for.
#[derive(Debug, Clone)]
pub(crate) enum Domain {
    Numbers(DistinctValues),
    Levels { n_levels: usize },
}

/// A column's distinct values, ascending. `f32` is used only if it holds every one exactly.
#[derive(Debug, Clone)]
pub(crate) enum DistinctValues {
    Single(Vec<f32>),
    Double(Vec<f64>),
}

impl RankedColumn {
    fn numeric(cells: Vec<f64>) -> Self {
        let (ranks, values) = rank(cells);
        let non_zeros = NonZeros::of(&ranks, &values);
        Self {
            usual: usual_rank(&ranks),
            ranks: Ranks::narrowed(ranks, values.len()),
            domain: Domain::Numbers(DistinctValues::narrowed(values)),
            non_zeros,
        }
    }

    fn categorical(codes: &[f64], n_levels: usize) -> Self {
        let ranks = codes.iter().map(|&code| if code.is_nan() { MISSING } else { code as i32 + 1 }).collect();
        Self {
            ranks: Ranks::narrowed(ranks, n_levels),
            domain: Domain::Levels { n_levels },
            non_zeros: None,
            usual: None,
        }
    }
}

/// By a sample, since only time depends on it. Such a rank is the median.
fn usual_rank(ranks: &[i32]) -> Option<i32> {
    const SAMPLE: usize = 16;
    let mut sample: [i32; SAMPLE] =
        std::array::from_fn(|at| ranks.get(at * ranks.len() / SAMPLE).copied().unwrap_or(MISSING));
    let median = *sample.select_nth_unstable(SAMPLE / 2).1;
    (median != MISSING && 2 * sample.iter().filter(|&&rank| rank == median).count() > SAMPLE).then_some(median)
}

/// Each cell's rank, from 1 or 0 if it is missing, and the distinct values, ascending.
pub fn rank(mut cells: Vec<f64>) -> (Vec<i32>, Vec<f64>) {
    cells.iter_mut().for_each(|cell| *cell += 0.0); // -0 is 0
    rank_by_hashing(&cells).unwrap_or_else(|| rank_by_sorting(&cells))
}

/// Ranks and distinct values, or `None` if the column has more than a few of them.
fn rank_by_hashing(cells: &[f64]) -> Option<(Vec<i32>, Vec<f64>)> {
    let limit = FEW_VALUES.min(cells.len() / 6);
    let n_non_zeros = cells.iter().filter(|&&cell| cell != 0.0).count();
    let mut first_seen = HashMap::<u64, i32>::with_capacity_and_hasher(limit.min(n_non_zeros), Default::default());
    // Zero is the commonest value by far, and is number 0 without a search.
    let (mut ids, has_zero) = (vec![0; cells.len()], n_non_zeros < cells.len());
    first_seen.extend(has_zero.then_some((0, 0)));
    for (cell, id) in cells.iter().zip(&mut ids).filter(|(cell, _)| **cell != 0.0) {
        let next = first_seen.len();
        if next > limit {
            return None;
        }
        let known = first_seen.get(&cell.to_bits()).copied();
        *id = known.unwrap_or_else(|| *first_seen.entry(cell.to_bits()).or_insert(next as i32));
    }
    let mut distinct = vec![0.0; first_seen.len()];
    first_seen.into_iter().for_each(|(bits, id)| distinct[id as usize] = f64::from_bits(bits));
    let (rank_of_id, values) = rank_by_sorting(&distinct);
    ids.iter_mut().for_each(|id| *id = rank_of_id[*id as usize]);
    Some((ids, values))
}

fn rank_by_sorting(cells: &[f64]) -> (Vec<i32>, Vec<f64>) {
    // One word sorts twice as fast as a pair, so the row takes the place of the value's last bits.
    let row_mask = cells.len().next_power_of_two() as i64 - 1;
    let cell_of = |word: &i64| cells[(word & row_mask) as usize];
    let mut words = Vec::with_capacity(cells.len());
    let present = cells.iter().zip(0..).filter(|(cell, _)| !cell.is_nan());
    words.extend(present.map(|(cell, row)| flip_negatives(cell.to_bits().cast_signed()) & !row_mask | row));
    words.sort_unstable();

    let (mut ranks, mut values) = (vec![MISSING; cells.len()], Vec::with_capacity(words.len()));
    for close in words.chunk_by_mut(|a, b| (a ^ b) & !row_mask == 0) {
        close.sort_unstable_by(|a, b| cell_of(a).total_cmp(&cell_of(b)));
        for word in &*close {
            if values.last() != Some(&cell_of(word)) {
                values.push(cell_of(word));
            }
            ranks[(word & row_mask) as usize] = values.len() as i32;
        }
    }
    (ranks, values)
}

impl Ranks {
    fn narrowed(ranks: Vec<i32>, highest: usize) -> Self {
        match highest {
            0..=0xff => Self::Byte(ranks.iter().map(|&rank| rank as u8).collect()),
            0x100..=0xffff => Self::Short(ranks.iter().map(|&rank| rank as u16).collect()),
            _ => Self::Long(ranks),
        }
    }
}

impl DistinctValues {
    fn narrowed(mut values: Vec<f64>) -> Self {
        if values.iter().all(|&value| f64::from(value as f32) == value) {
            return Self::Single(values.iter().map(|&value| value as f32).collect());
        }
        values.shrink_to_fit();
        Self::Double(values)
    }

    /// The value of a rank other than [`MISSING`].
    pub(crate) fn value(&self, rank: i32) -> f64 {
        match self {
            Self::Single(values) => values[rank as usize - 1].into(),
            Self::Double(values) => values[rank as usize - 1],
        }
    }

    /// The highest rank from `low` to `high` whose value is at most `limit`. The value of `low` must be.
    pub(crate) fn rank_at_most(&self, limit: f64, low: i32, high: i32) -> i32 {
        let above_low = low as usize..high as usize;
        low + match self {
            Self::Single(values) => values[above_low].partition_point(|&value| f64::from(value) <= limit),
            Self::Double(values) => values[above_low].partition_point(|&value| value <= limit),
        } as i32
    }
}
