//! A pass over very long rows, whose distances are too alike for bytes, with 16 bits for each coordinate.
//!
//! Clamping never lengthens a distance, and rounding changes each coordinate's gap by at most one step.

use fearless_simd::dispatch;
use rayon::prelude::*;
use tamiz_core::distance::Norm;
use tamiz_core::{Float, memory, simd};

use super::frame::sample;
use super::gauge::{Gauge, clamped};
use super::kernel::{self, PANEL, Words};
use super::long_kernel::{self, LARGEST, Piece};
use super::shortlist::{NO_POINT, Shortlist, Stretch};
use super::{Exact, Probe};
use crate::points::with_cells;

/// Shorter rows would not repay the sum across the lanes that each pair takes here.
pub(super) const MIN_WIDTH: usize = 1024;

/// Points from which the centre and the range are taken. A poor estimate costs only time.
const SAMPLE: usize = 8;

/// A query is astray if more than one point in this many is still in reach, besides its neighbours.
const PATIENCE: usize = 8;

const PIECES_PER_TASK: usize = 256;

#[derive(Debug)]
pub(crate) struct LongScan {
    /// A coordinate is stored as its distance from the centre, in the gauge's unit, clamped and rounded.
    centres: Vec<f64>,
    gauge: Gauge,
    /// The length of one step in every coordinate.
    slack: f64,
    /// Point after point, padded with zeros.
    pieces: Vec<Piece>,
}

/// A block of queries in 16 bits, and their scores.
#[derive(Debug, Default)]
pub(super) struct Queries {
    pieces: Vec<Piece>,
    scores: Vec<Words>,
    shortlist: Shortlist,
}

impl LongScan {
    pub(super) fn new(exact: Exact<'_>) -> Self {
        let width = exact.space.width();
        let (centres, range) = with_cells!(exact.points, cells => centres_and_range(cells, width));
        let gauge = Gauge::new(exact.space.norm(), width, LARGEST / range.max(1e-300));
        let slack = gauge.geometry.norm().length(&vec![1.001; width]);
        let mut scan = Self { centres, gauge, slack, pieces: Vec::new() };
        let (n_pieces, n_all) = (scan.n_pieces(), exact.n_points() * scan.n_pieces());
        let (mut pieces, all) =
            (memory::with_capacity(n_all), (0..n_all).into_par_iter().with_min_len(PIECES_PER_TASK));
        with_cells!(exact.points, cells => {
            pieces.par_extend(all.map(|at| scan.encode(&cells[at / n_pieces * width..], at % n_pieces)));
        });
        scan.pieces = pieces;
        scan
    }

    fn n_pieces(&self) -> usize {
        self.centres.len().div_ceil(Piece::LEN)
    }

    /// One piece of the point that `cells` start with.
    fn encode<F: Float>(&self, cells: &[F], piece: usize) -> Piece {
        let (first, mut steps) = (piece * Piece::LEN, [0; Piece::LEN]);
        dispatch!(simd::level(), _ => for ((steps, &cell), centre) in steps.iter_mut().zip(&cells[first..]).zip(&self.centres[first..]) {
            *steps = simd::nearest(clamped((cell.into() - centre) * self.gauge.unit, LARGEST)) as i16;
        });
        Piece(steps)
    }

    /// Fills the candidates of the probes, apart from those that it adds to `astray`, of which it can tell too little.
    pub(super) fn search(
        &self,
        exact: Exact<'_>,
        probes: &mut [Probe],
        queries: &mut Queries,
        astray: &mut Vec<usize>,
    ) {
        let (Queries { pieces, scores, shortlist }, n_points) = (queries, exact.n_points());
        pieces.clear();
        probes
            .iter()
            .for_each(|probe| pieces.extend((0..self.n_pieces()).map(|piece| self.encode(&probe.point, piece))));
        long_kernel::score(self.gauge.geometry, pieces, &self.pieces, self.n_pieces(), scores);

        let limit_of = |probe: &Probe| kernel::float_limit(self.gauge.geometry.score(probe.reach(exact, &self.gauge)));
        for (query, (probe, scores)) in probes.iter_mut().zip(scores.chunks_mut(n_points.div_ceil(PANEL))).enumerate() {
            scores[(n_points - 1) / PANEL].0[(n_points - 1) % PANEL + 1..].fill(NO_POINT);
            probe.slack = self.slack;
            let (count, limit) = (probe.found.count(), limit_of(probe));
            let stretch = Stretch { scores, count, limit, patience: count.saturating_add(n_points / PATIENCE) };
            let measure = |point: usize| probe.consider(exact, &[point as u32]).then(|| limit_of(probe));
            astray.extend(shortlist.measure(stretch, measure).is_err().then_some(query));
        }
    }
}

/// Each coordinate's mean in a sample, and the sample's largest distance from one.
fn centres_and_range<F: Float>(cells: &[F], width: usize) -> (Vec<f64>, f64) {
    let sampled = sample(cells.len() / width, SAMPLE).map(|point| &cells[point * width..][..width]);
    let (mut centres, mut ranges, share) = (vec![0.0; width], vec![0.0; width], 1.0 / sampled.clone().count() as f64);
    dispatch!(simd::level(), _ => {
        for point in sampled.clone() {
            centres.iter_mut().zip(point).for_each(|(centre, &cell)| *centre += cell.into() * share);
        }
        for point in sampled {
            for ((range, centre), &cell) in ranges.iter_mut().zip(&centres).zip(point) {
                *range = (cell.into() - centre).abs().max(*range);
            }
        }
    });
    (centres, Norm::Max.length(&ranges))
}
