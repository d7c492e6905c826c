//! The training rows as bytes: by column for dividing a leaf, and by row for histograms.
//!
//! Columns that are never away from their commonest bin in the same row, such as one-hot ones, share a byte, which is
//! called a *lane*. Its value is 0 if all of them are at their commonest, and otherwise the one's offset plus its bin.
//!
//! A histogram costs one store for each byte of a row. So in the rows, two lanes of few values are the halves of one byte.

use rayon::prelude::*;
use tamiz_core::random::{self, Rng};
use tamiz_core::{Features, memory};
use tamiz_tree::Layout;

use super::BoostingSettings;
use super::edges::{Edges, MISSING};

/// Edges are learned from about this many rows, which is 250 for each bin.
const EDGE_SAMPLE: usize = 64_000;

/// The bytes of one group, whose histograms together are about the size of the first-level cache.
const GROUP: usize = 16;

/// The values of half a byte.
pub(super) const NIBBLE: usize = 16;

/// A column can share a lane if at most one row in this many is away from its commonest bin, or if it has two bins.
const SPARSE: usize = 4;
const LANES_TRIED: usize = 16;
const CELLS_PER_PASS: usize = 1 << 12;
const ROWS_PER_TASK: usize = 4096;

pub(super) struct Feature {
    pub(super) column: u32,
    pub(super) edges: Edges,
    pub(super) lane: usize,
    /// Its bins are the lane's values from here on. If it has gaps, one more follows for them.
    pub(super) offset: usize,
    pub(super) has_gaps: bool,
    /// The bin that a shared lane leaves out.
    pub(super) implied: Option<usize>,
}

impl Feature {
    pub(super) fn values(&self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.edges.n_bins() + usize::from(self.has_gaps)
    }
}

/// Some lanes, row-major, and their features.
pub(super) struct Group {
    pub(super) lanes: std::ops::Range<usize>,
    /// The first `2 × n_pairs` lanes are pairs: lane `i` is the high half of byte `i`, and lane `n_pairs + i` the low half.
    pub(super) n_pairs: usize,
    /// Each row is padded to a power of two, so that none lies across two cache lines.
    pub(super) rows: Vec<u8>,
    /// How many values each lane uses.
    pub(super) n_values: Vec<usize>,
    pub(super) features: Vec<usize>,
}

pub(super) struct Binned {
    pub(super) features: Vec<Feature>,
    pub(super) lanes: Vec<Vec<u8>>,
    pub(super) groups: Vec<Group>,
}

impl Binned {
    /// Bins the listed rows, which are numbered by their place in the list from then on.
    pub(super) fn new(
        x: &Features<'_>,
        layout: &Layout,
        rows: &[usize],
        weights: Option<&[f64]>,
        settings: &BoostingSettings,
        min_groups: usize,
    ) -> Self {
        let kept = columns_to_bin(x, settings.min_samples_leaf);
        let narrowed = (kept.len() < x.n_columns()).then(|| x.select_columns(&kept));
        let x = narrowed.as_ref().unwrap_or(x);
        let edges = learn_edges(x, &|at| layout.n_levels(kept[at]), rows, weights, settings.max_bins);
        let mut columns: Vec<Vec<u8>> = edges.iter().map(|_| memory::zeroed(rows.len())).collect();
        let mut tasks: Vec<Vec<&mut [u8]>> = rows.chunks(ROWS_PER_TASK).map(|_| Vec::new()).collect();
        columns.iter_mut().for_each(|bins| {
            tasks.iter_mut().zip(bins.chunks_mut(ROWS_PER_TASK)).for_each(|(task, part)| task.push(part))
        });
        tasks.into_par_iter().zip(rows.par_chunks(ROWS_PER_TASK)).for_each(|(mut parts, rows)| {
            let (width, pass_rows) = (edges.len(), CELLS_PER_PASS.div_ceil(edges.len()).next_multiple_of(8));
            let mut cells = vec![0.0; pass_rows * width];
            for (first, rows) in (0..).step_by(pass_rows).zip(rows.chunks(pass_rows)) {
                x.read_listed_rows(rows, &mut cells[..rows.len() * width]);
                for (column, (edges, bins)) in edges.iter().zip(&mut parts).enumerate() {
                    edges.apply(&cells[column..rows.len() * width], width, &mut bins[first..first + rows.len()]);
                }
            }
        });

        let censuses: Vec<Census> =
            columns.par_iter_mut().zip(&edges).map(|(bins, edges)| Census::take(bins, edges.n_bins())).collect();
        let (mut features, mut lanes) = (Vec::new(), Vec::<Lane>::new());
        for (column, ((bins, edges), census)) in
            kept.iter().map(|&column| column as u32).zip(columns.into_iter().zip(edges).zip(censuses))
        {
            // One side of any split has no row of the commonest bin.
            if census.n_elsewhere >= settings.min_samples_leaf {
                let (lane, offset, implied) =
                    place(&mut lanes, bins, edges.n_bins() + usize::from(census.has_gaps), &census);
                features.push(Feature { column, edges, lane, offset, has_gaps: census.has_gaps, implied });
            }
        }
        let plans = plan_groups(&lanes, min_groups);
        let mut place_of = vec![0; lanes.len()];
        plans.iter().flat_map(|(_, order)| order).zip(0..).for_each(|(&lane, place)| place_of[lane] = place);
        features.iter_mut().for_each(|feature| feature.lane = place_of[feature.lane]);
        let mut placed: Vec<(usize, Lane)> = place_of.iter().copied().zip(lanes).collect();
        placed.sort_unstable_by_key(|(place, _)| *place);
        let lanes: Vec<Lane> = placed.into_iter().map(|(_, lane)| lane).collect();
        let groups = plans.par_iter().map(|(n_pairs, order)| {
            Group::new(place_of[order[0]]..place_of[order[0]] + order.len(), *n_pairs, &lanes, &features)
        });
        let groups = groups.collect();
        Self { features, lanes: lanes.into_iter().map(|lane| lane.values).collect(), groups }
    }
}

/// All columns, but of a sparse matrix only the first and those that store enough cells to fill a leaf.
fn columns_to_bin(x: &Features<'_>, min_rows: usize) -> Vec<usize> {
    let mut n_cells = vec![0; x.n_columns()];
    x.as_sparse().iter().flat_map(|matrix| matrix.indices()).for_each(|&column| n_cells[column] += 1);
    (0..x.n_columns()).filter(|&column| x.as_sparse().is_none() || column == 0 || n_cells[column] >= min_rows).collect()
}

fn learn_edges(
    x: &Features<'_>,
    n_levels: &(dyn Fn(usize) -> Option<u32> + Sync),
    rows: &[usize],
    weights: Option<&[f64]>,
    max_bins: usize,
) -> Vec<Edges> {
    let (mut generator, chance) = (random::stream(0, 0), (EDGE_SAMPLE as f64 / rows.len() as f64).min(1.0));
    let sampled: Vec<usize> = (0..rows.len()).filter(|_| generator.random_bool(chance)).collect();
    let learn = |column: usize, cells: Vec<f64>| {
        let weight = |at: usize| weights.map_or(1.0, |weights| weights[sampled[at]]);
        let edges = Edges::learn(cells, weight, n_levels(column), max_bins);
        if edges.n_bins() > 1 || sampled.len() == rows.len() {
            return edges;
        }
        // The sample may have missed a column's few other values.
        Edges::learn(rows.iter().map(|&row| x.cell(row, column)).collect(), |_| 1.0, n_levels(column), max_bins)
    };
    if sampled.len() == x.n_rows() {
        return x.map_columns(learn);
    }
    x.select(&sampled.iter().map(|&at| rows[at]).collect::<Vec<_>>()).expect("the rows exist").map_columns(learn)
}

struct Census {
    has_gaps: bool,
    commonest: u8,
    n_elsewhere: usize,
}

impl Census {
    /// Also moves the missing cells to the bin after the others.
    fn take(bins: &mut [u8], n_bins: usize) -> Self {
        let has_gaps = bins.contains(&MISSING);
        bins.iter_mut().for_each(|bin| *bin = (*bin).min(n_bins as u8));
        let mut counts = [0u32; 256];
        bins.iter().step_by(bins.len().div_ceil(1024) | 1).for_each(|&bin| counts[usize::from(bin)] += 1);
        let commonest = (0..=u8::MAX).max_by_key(|&bin| counts[usize::from(bin)]).unwrap_or(0);
        Self { has_gaps, commonest, n_elsewhere: bins.iter().filter(|&&bin| bin != commonest).count() }
    }
}

struct Lane {
    values: Vec<u8>,
    n_values: usize,
    is_shared: bool,
}

/// Finds a lane for a column. Returns the lane, the column's offset there, and its implied bin.
fn place(lanes: &mut Vec<Lane>, bins: Vec<u8>, n_values: usize, census: &Census) -> (usize, usize, Option<usize>) {
    if n_values > 64 || (n_values > 2 && census.n_elsewhere * SPARSE > bins.len()) {
        lanes.push(Lane { values: bins, n_values, is_shared: false });
        return (lanes.len() - 1, 0, None);
    }
    let clashes = |lane: &Lane| {
        let mut blocks = lane.values.chunks(ROWS_PER_TASK).zip(bins.chunks(ROWS_PER_TASK));
        blocks.any(|(values, bins)| {
            values
                .iter()
                .zip(bins)
                .fold(false, |found, (&value, &bin)| found | (value != 0) & (bin != census.commonest))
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
        *value = if bin == census.commonest { *value } else { bin.wrapping_add(offset as u8) };
    }
    (at, offset, Some(census.commonest.into()))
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

impl Group {
    fn new(own: std::ops::Range<usize>, n_pairs: usize, lanes: &[Lane], features: &[Feature]) -> Self {
        let (lanes, stride) = (&lanes[own.clone()], (own.len() - n_pairs).next_power_of_two());
        let mut rows = memory::zeroed::<u8>(stride * lanes[0].values.len());
        rows.par_chunks_mut(ROWS_PER_TASK * stride).enumerate().for_each(|(block, rows)| {
            for (at, lane) in lanes.iter().enumerate() {
                let (byte, factor) = if at < n_pairs { (at, NIBBLE as u8) } else { (at - n_pairs, 1) };
                let values = rows.chunks_exact_mut(stride).zip(&lane.values[block * ROWS_PER_TASK..]);
                values.for_each(|(row, &value)| row[byte] += value * factor);
            }
        });
        let features = (0..features.len()).filter(|&at| own.contains(&features[at].lane)).collect();
        Self { lanes: own, n_pairs, rows, n_values: lanes.iter().map(|lane| lane.n_values).collect(), features }
    }
}
