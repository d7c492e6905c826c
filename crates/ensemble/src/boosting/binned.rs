//! The binned columns, packed by column for dividing a leaf and by row for histograms.
//!
//! Columns that are never away from their commonest bin in the same row, such as one-hot ones, share a byte, which is
//! called a *lane*. Its value is 0 if all of them are at their commonest, and otherwise the one's offset plus its bin.
//!
//! A histogram costs one store for each byte of a row. So in the rows, two lanes of few values are the halves of one byte.
//! Where rare columns are many, as words are, a row lists only those that are away from their commonest bin.

use std::ops::Range;

use rayon::prelude::*;
use tamiz_core::memory;

use super::columns::{BinnedColumn, Cells, ROWS_PER_TASK, spelled_out};
use super::edges::Edges;

/// The bytes of one group, whose histograms together are about the size of the first-level cache.
const GROUP: usize = 16;

/// The values of half a byte.
pub(super) const NIBBLE: usize = 16;

/// A column can share a lane if at most one row in this many is away from its commonest bin, or if it has two bins.
const SPARSE: usize = 4;
const LANES_TRIED: usize = 16;

/// Up to this many rare columns cost less in lanes than a second pass over the rows for their lists.
const FEW_RARE_COLUMNS: usize = 64;

/// The lanes of a group of lists, which a byte can number.
const LISTED_GROUP: usize = 256;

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
    fn new(column: BinnedColumn, (lane, offset, implied): (usize, usize, Option<usize>), source: Source) -> Self {
        Self { column: column.column, edges: column.edges, lane, offset, has_gaps: column.has_gaps, implied, source }
    }

    pub(super) fn values(&self) -> Range<usize> {
        self.offset..self.offset + self.edges.n_bins() + usize::from(self.has_gaps)
    }
}

/// Some lanes, row by row, and their features in ascending order.
pub(super) struct Group {
    pub(super) rows: GroupRows,
    /// How many values each lane uses.
    pub(super) n_values: Vec<usize>,
    pub(super) features: Vec<usize>,
}

pub(super) enum GroupRows {
    /// The first `2 × n_pairs` lanes are pairs: lane `i` is the high half of byte `i`, and lane `n_pairs + i` the low half.
    /// Each row is padded to a power of two, so that none lies across two cache lines.
    Bytes { n_pairs: usize, bytes: Vec<u8> },
    /// Where each row starts, and the lane and value of each of its cells. Here a lane can have several in one row.
    Lists { starts: Vec<usize>, cells: Vec<[u8; 2]> },
}

pub(super) struct Binned {
    pub(super) features: Vec<Feature>,
    pub(super) lanes: Vec<Vec<u8>>,
    pub(super) groups: Vec<Group>,
    /// The size of a leaf's histograms, and the additions that one row makes to them.
    pub(super) n_lanes: usize,
    pub(super) n_bins: usize,
    pub(super) cells_per_row: f64,
}

impl Binned {
    pub(super) fn new(columns: Vec<BinnedColumn>, n_rows: usize, min_groups: usize) -> Self {
        let lists =
            columns.iter().filter(|column| matches!(column.cells, Cells::Elsewhere(_))).count() > FEW_RARE_COLUMNS;
        let (mut features, mut lanes) = (Vec::new(), Vec::new());
        for mut column in columns {
            let bins = match std::mem::replace(&mut column.cells, Cells::All(Vec::new())) {
                Cells::Elsewhere(cells) if lists => {
                    let unplaced = (0, 0, Some(column.commonest.into()));
                    features.push(Feature::new(column, unplaced, Source::Elsewhere(cells)));
                    continue;
                }
                Cells::Elsewhere(cells) => spelled_out(cells, column.commonest, n_rows),
                Cells::All(bins) => bins,
            };
            let placed = place(&mut lanes, bins, &column);
            features.push(Feature::new(column, placed, Source::Lane(placed.0)));
        }
        let mut groups = groups_of_bytes(&lanes, &mut features, min_groups);
        groups.extend(groups_of_lists(&mut features, n_rows, min_groups));
        let cells_per_row = |group: &Group| match &group.rows {
            GroupRows::Bytes { n_pairs, .. } => (group.n_values.len() - n_pairs) as f64,
            GroupRows::Lists { cells, .. } => cells.len() as f64 / n_rows as f64,
        };
        Self {
            features,
            lanes: lanes.into_iter().map(|lane| lane.values).collect(),
            n_lanes: groups.iter().map(|group| group.n_values.len()).sum(),
            n_bins: groups.iter().flat_map(|group| &group.n_values).sum(),
            cells_per_row: groups.iter().map(cells_per_row).sum(),
            groups,
        }
    }
}

struct Lane {
    values: Vec<u8>,
    n_values: usize,
    is_shared: bool,
}

/// Finds a lane for a column. Returns the lane, the column's offset there, and its implied bin.
fn place(lanes: &mut Vec<Lane>, bins: Vec<u8>, column: &BinnedColumn) -> (usize, usize, Option<usize>) {
    let n_values = column.n_values();
    if n_values > 64 || (n_values > 2 && column.n_elsewhere * SPARSE > bins.len()) {
        lanes.push(Lane { values: bins, n_values, is_shared: false });
        return (lanes.len() - 1, 0, None);
    }
    let clashes = |lane: &Lane| {
        let mut blocks = lane.values.chunks(ROWS_PER_TASK).zip(bins.chunks(ROWS_PER_TASK));
        blocks.any(|(values, bins)| {
            values
                .iter()
                .zip(bins)
                .fold(false, |found, (&value, &bin)| found | (value != 0) & (bin != column.commonest))
        })
    };
    let mut open = (0..lanes.len())
        .rev()
        .filter(|&at| lanes[at].is_shared && lanes[at].n_values + n_values <= 256)
        .take(LANES_TRIED);
    let at = open.find(|&at| !clashes(&lanes[at])).unwrap_or_else(|| {
        lanes.push(Lane { values: vec![0; bins.len()], n_values: 1, is_shared: true });
        lanes.len() - 1
    });
    let offset = lanes[at].n_values;
    lanes[at].n_values += n_values;
    for (value, &bin) in lanes[at].values.iter_mut().zip(&bins) {
        *value = if bin == column.commonest { *value } else { bin.wrapping_add(offset as u8) };
    }
    (at, offset, Some(column.commonest.into()))
}

fn groups_of_bytes(lanes: &[Lane], features: &mut [Feature], min_groups: usize) -> Vec<Group> {
    let (plans, mut homes) = (plan_groups(lanes, min_groups), vec![(0, 0); lanes.len()]);
    for (group, (_, order)) in plans.iter().enumerate() {
        order.iter().enumerate().for_each(|(at, &lane)| homes[lane] = (group, at));
    }
    let groups = plans.par_iter().map(|(n_pairs, order)| {
        let own: Vec<&Lane> = order.iter().map(|&lane| &lanes[lane]).collect();
        let rows = GroupRows::Bytes { n_pairs: *n_pairs, bytes: interleave(&own, *n_pairs) };
        Group { rows, n_values: own.iter().map(|lane| lane.n_values).collect(), features: Vec::new() }
    });
    let mut groups: Vec<Group> = groups.collect();
    for (index, feature) in features.iter_mut().enumerate() {
        if let Source::Lane(lane) = feature.source {
            groups[homes[lane].0].features.push(index);
            feature.lane = homes[lane].1;
        }
    }
    groups
}

/// Deals the bytes out to groups in turn. Gives each group's number of pairs, and its lanes in their order there.
fn plan_groups(lanes: &[Lane], min_groups: usize) -> Vec<(usize, Vec<usize>)> {
    let (mut halves, mut wholes): (Vec<usize>, Vec<usize>) =
        (0..lanes.len()).partition(|&at| lanes[at].n_values <= NIBBLE);
    wholes.extend(halves.split_off(halves.len() / 2 * 2));
    let (pairs, n_bytes) = (halves.as_chunks::<2>().0, halves.len() / 2 + wholes.len());
    let n_groups = n_bytes.div_ceil(GROUP).next_multiple_of(min_groups).min(n_bytes);
    let plan = |group: usize| {
        let (paired, whole): (Vec<usize>, Vec<usize>) =
            (group..n_bytes).step_by(n_groups).partition(|&byte| byte < pairs.len());
        let half = |side: usize| paired.iter().map(move |&byte| pairs[byte][side]);
        (paired.len(), half(0).chain(half(1)).chain(whole.iter().map(|byte| wholes[byte - pairs.len()])).collect())
    };
    (0..n_groups).map(plan).collect()
}

fn interleave(lanes: &[&Lane], n_pairs: usize) -> Vec<u8> {
    let stride = (lanes.len() - n_pairs).next_power_of_two();
    let mut rows = memory::zeroed::<u8>(stride * lanes[0].values.len());
    rows.par_chunks_mut(ROWS_PER_TASK * stride).enumerate().for_each(|(block, rows)| {
        for (at, lane) in lanes.iter().enumerate() {
            let (byte, factor) = if at < n_pairs { (at, NIBBLE as u8) } else { (at - n_pairs, 1) };
            let values = rows.chunks_exact_mut(stride).zip(&lane.values[block * ROWS_PER_TASK..]);
            values.for_each(|(row, &value)| row[byte] += value * factor);
        }
    });
    rows
}

/// Lays the bins of the listed features end to end in lanes, and deals those out to groups in turn.
fn groups_of_lists(features: &mut [Feature], n_rows: usize, min_groups: usize) -> Vec<Group> {
    let (mut n_values, mut listed) = (Vec::<usize>::new(), Vec::new());
    for (index, feature) in
        features.iter_mut().enumerate().filter(|(_, own)| matches!(own.source, Source::Elsewhere(_)))
    {
        if n_values.last().is_none_or(|used| used + feature.values().len() > 256) {
            n_values.push(0);
        }
        let lane = n_values.len() - 1;
        feature.offset = n_values[lane];
        n_values[lane] = feature.values().end;
        listed.push((index, lane));
    }
    let n_groups = n_values.len().div_ceil(LISTED_GROUP).next_multiple_of(min_groups).min(n_values.len());
    listed.iter().for_each(|&(index, lane)| features[index].lane = lane / n_groups);
    let groups = (0..n_groups).into_par_iter().map(|group| {
        let own: Vec<usize> =
            listed.iter().filter(|(_, lane)| lane % n_groups == group).map(|&(index, _)| index).collect();
        let rows = list_rows(own.iter().map(|&index| &features[index]), n_rows);
        Group { rows, n_values: n_values[group..].iter().copied().step_by(n_groups).collect(), features: own }
    });
    groups.collect()
}

fn list_rows<'a>(features: impl Iterator<Item = &'a Feature> + Clone, n_rows: usize) -> GroupRows {
    let all = features.flat_map(|feature| {
        let cells = if let Source::Elsewhere(cells) = &feature.source { &cells[..] } else { &[] };
        cells.iter().map(|&(row, bin)| (row as usize, [feature.lane as u8, feature.offset as u8 + bin]))
    });
    let (starts, cells) = tamiz_core::group_by_key(all, n_rows);
    GroupRows::Lists { starts, cells }
}
