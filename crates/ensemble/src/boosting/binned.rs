//! The binned columns in groups, by column for dividing a leaf and by row for histograms.

use std::ops::Range;

use super::columns::{BinnedColumn, Cells};
use super::edges::Edges;
use super::{bundles, lists};

/// Up to this many rare columns cost less in lanes than a second pass over the rows for their lists.
const FEW_RARE_COLUMNS: usize = 64;

pub(super) struct Feature {
    pub(super) column: u32,
    pub(super) edges: Edges,
    /// Its place in its group's histogram.
    pub(super) lane: usize,
    /// Its bins are the lane's values from here on. If it has gaps, one more follows for them.
    pub(super) offset: usize,
    pub(super) has_gaps: bool,
    /// The bin that its rows leave out.
    pub(super) implied: Option<usize>,
    pub(super) source: Source,
}

/// Where to find a feature's bin in each row.
pub(super) enum Source {
    /// In this one of [`Binned::lanes`].
    Lane(usize),
    /// It is the implied one, but for these rows.
    Elsewhere(Vec<(u32, u8)>),
}

impl Feature {
    /// A feature whose commonest bin is implied.
    pub(super) fn new(binned: BinnedColumn, lane: usize, offset: usize, source: Source) -> Self {
        let BinnedColumn { column, edges, has_gaps, commonest, .. } = binned;
        Self { column, edges, lane, offset, has_gaps, implied: Some(commonest.into()), source }
    }

    pub(super) fn values(&self) -> Range<usize> {
        self.offset..self.offset + self.edges.n_values(self.has_gaps)
    }
}

/// Some lanes, row by row, and their features in ascending order.
pub(super) struct Group {
    pub(super) rows: GroupRows,
    /// How many values each lane uses.
    pub(super) n_values: Vec<usize>,
    pub(super) features: Vec<Feature>,
}

pub(super) enum GroupRows {
    /// The first `2 × n_pairs` lanes are pairs: lane `i` is the high half of byte `i`, and lane `n_pairs + i` the low half.
    /// Each row is padded to a power of two, so that none lies across two cache lines.
    Bytes { n_pairs: usize, bytes: Vec<u8> },
    /// Where each row starts, and each of its cells as 256 times its lane plus its value. Here a lane can have several in one row.
    Lists { starts: Vec<usize>, cells: Vec<u32> },
}

pub(super) struct Binned {
    /// The columns of the features, ascending.
    pub(super) columns: Vec<u32>,
    pub(super) lanes: Vec<Vec<u8>>,
    pub(super) groups: Vec<Group>,
    /// The size of a leaf's histograms, and the additions that one row makes to them.
    pub(super) n_lanes: usize,
    pub(super) n_bins: usize,
    pub(super) cells_per_row: f64,
}

impl Binned {
    pub(super) fn new(columns: Vec<BinnedColumn>, n_rows: usize, min_groups: usize) -> Self {
        let is_rare = |column: &BinnedColumn| matches!(column.cells, Cells::Elsewhere(_));
        let (numbers, n_rare) =
            (columns.iter().map(|own| own.column).collect(), columns.iter().filter(|own| is_rare(own)).count());
        let (listed, others) = columns.into_iter().partition(|column| n_rare > FEW_RARE_COLUMNS && is_rare(column));
        let (mut groups, lanes) = bundles::group(others, n_rows, min_groups);
        groups.extend(lists::group(listed, n_rows, min_groups));
        let cells_per_row = |group: &Group| match &group.rows {
            GroupRows::Bytes { n_pairs, .. } => (group.n_values.len() - n_pairs) as f64,
            GroupRows::Lists { cells, .. } => cells.len() as f64 / n_rows as f64,
        };
        Self {
            columns: numbers,
            lanes,
            n_lanes: groups.iter().map(|group| group.n_values.len()).sum(),
            n_bins: groups.iter().flat_map(|group| &group.n_values).sum(),
            cells_per_row: groups.iter().map(cells_per_row).sum(),
            groups,
        }
    }
}
