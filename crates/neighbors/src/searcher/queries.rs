//! Running queries, alone or in blocks.

use std::cell::Cell;
use std::ops::Range;

use rayon::prelude::*;
use tamiz_core::distance::{self, Choice};
use tamiz_core::{Features, Result, even_block, try_share_out};

use super::{Form, Searcher};
use crate::candidates::{Goal, Neighbor};
use crate::index::{self, Exact, Index, Probe, sparse};

/// The most queries that go through the scan together. Their bytes stay in the second-level cache.
const BLOCK: usize = 240;

/// Rows are embedded about this many cells at a time.
const CELLS_PER_PASS: usize = 1 << 15;

/// A thread keeps its workspace if the queries' coordinates and neighbours are at most this many, which is a few MB.
const KEPT_CELLS: usize = 1 << 17;

/// Below this much work, which is about 80 µs, a batch stays on one thread.
const WORK_FOR_THREADS: usize = 8_000_000;

/// With fewer queries than this, too few would fall in one district of a tree to gain from each other.
const QUERIES_TO_SORT: usize = 1024;

#[derive(Default)]
struct Workspace {
    probes: Vec<Probe>,
    rows: Vec<f64>,
    points: Vec<f64>,
    dense: index::Scratch,
    sparse: sparse::Scratch,
}

impl Searcher {
    /// Calls `take` with each row's number, its neighbours, and its share of `out`.
    pub(crate) fn for_each<T: Send>(
        &self,
        choice: Choice<'_>,
        x: &Features<'_>,
        goal: Goal,
        out: &mut [T],
        take: impl Fn(usize, &[Neighbor], &mut [T]) + Sync,
    ) -> Result<()> {
        let Some(per_row) = out.len().checked_div(x.n_rows()) else { return Ok(()) };
        let is_shared = x.n_rows().saturating_mul(self.work_of_a_query()) >= WORK_FOR_THREADS;
        let block = even_block(x.n_rows(), BLOCK, is_shared);
        let Some(districts) = self.districts(x)? else {
            return try_share_out(out.chunks_mut(block * per_row), is_shared, |(), task, out| {
                let first = task * block;
                self.search_rows(choice, x, first..first + out.len() / per_row, goal, &mut |row, found| {
                    take(row, found, &mut out[(row - first) * per_row..][..per_row])
                })
            });
        };
        let mut jobs: Vec<_> = districts.into_iter().zip(out.chunks_mut(per_row).enumerate()).collect();
        jobs.par_sort_unstable_by_key(|(district, _)| *district);
        try_share_out(jobs.chunks_mut(block), is_shared, |(), _, jobs| {
            let rows: Vec<usize> = jobs.iter().map(|(_, (row, _))| *row).collect();
            self.search_rows(choice, &x.select(&rows)?, 0..rows.len(), goal, &mut |at, found| {
                take(rows[at], found, jobs[at].1.1)
            })
        })
    }

    /// Roughly, in the time that the scan takes for one byte.
    fn work_of_a_query(&self) -> usize {
        const OF_ANY_QUERY: usize = 40_000;
        let of_a_point = match (&self.0.form, self.index()) {
            (Form::Sparse(_), _) => 400,
            (_, Index::BoxTree | Index::KdTree) => return OF_ANY_QUERY * self.n_columns().div_ceil(4),
            (_, Index::Plain) => 30 * self.n_columns(),
            _ => self.n_columns(),
        };
        OF_ANY_QUERY + of_a_point * self.n_points()
    }

    /// Each row's district, if it pays to sort the rows by that. Those of one district then find its points in the cache.
    fn districts(&self, x: &Features<'_>) -> Result<Option<Vec<u32>>> {
        let (Form::Dense(_, built), space) = (&self.0.form, &self.0.space) else { return Ok(None) };
        let Some(district_of) = built.districts().filter(|_| x.n_rows() >= QUERIES_TO_SORT) else { return Ok(None) };
        let mut districts = vec![0; x.n_rows()];
        try_share_out(
            districts.chunks_mut(BLOCK),
            true,
            |(Workspace { rows, points, .. }, rough), task, districts| {
                points.resize(districts.len() * space.width(), 0.0);
                space.embed(task * BLOCK, x.rows(task * BLOCK..task * BLOCK + districts.len(), rows), points).map(
                    |()| {
                        let points = points.chunks_exact(space.width());
                        districts
                            .iter_mut()
                            .zip(points)
                            .for_each(|(district, point)| *district = district_of(point, rough));
                    },
                )
            },
        )?;
        Ok(Some(districts))
    }

    /// Lends `take` the neighbours of one row.
    pub(crate) fn for_one(
        &self,
        choice: Choice<'_>,
        cells: &[f64],
        goal: Goal,
        mut take: impl FnMut(&[Neighbor]),
    ) -> Result<()> {
        let x = tamiz_core::ndarray::aview1(cells).insert_axis(tamiz_core::ndarray::Axis(0)).into();
        self.search_rows(choice, &x, 0..1, goal, &mut |_, found| take(found))
    }

    /// Works in memory that the thread keeps.
    fn search_rows(
        &self,
        choice: Choice<'_>,
        x: &Features<'_>,
        rows: Range<usize>,
        goal: Goal,
        take: &mut dyn FnMut(usize, &[Neighbor]),
    ) -> Result<()> {
        thread_local! {
            static FOR_ONE_ROW: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
            static FOR_BLOCKS: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
        }
        let kept = if rows.len() == 1 { &FOR_ONE_ROW } else { &FOR_BLOCKS };
        // A user's distance may itself search, so the workspace is taken and not borrowed.
        let mut workspace = kept.take().unwrap_or_default();
        let result = self.fill_probes(choice, x, rows.clone(), goal, &mut workspace);
        if result.is_ok() {
            rows.clone().zip(&mut workspace.probes).for_each(|(row, probe)| take(row, probe.found.finish()));
        }
        if rows.len() == 1 || rows.len() * (self.n_columns() + goal.count.min(self.n_points())) <= KEPT_CELLS {
            kept.set(Some(workspace));
        }
        result
    }

    fn fill_probes(
        &self,
        choice: Choice<'_>,
        x: &Features<'_>,
        rows: Range<usize>,
        goal: Goal,
        Workspace { probes, rows: buffer, points: embedded, dense, sparse }: &mut Workspace,
    ) -> Result<()> {
        probes.resize_with(probes.len().max(rows.len()), Probe::default);
        let (space, probes) = (&self.0.space, &mut probes[..rows.len()]);
        let (points, built) = match &self.0.form {
            Form::Dense(points, built) => (points, built),
            Form::Sparse(scan) => {
                return rows.zip(probes).try_for_each(|(row, probe)| {
                    sparse.query.embed(space, row, |visit| x.for_each_nonzero(row, visit))?;
                    probe.found.restart(goal);
                    scan.search(space, sparse, &mut probe.found);
                    Ok(())
                });
            }
        };
        let pass = CELLS_PER_PASS.div_ceil(space.n_columns());
        for (first, probes) in rows.step_by(pass).zip(probes.chunks_mut(pass)) {
            embedded.resize(probes.len() * space.width(), 0.0);
            space.embed(first, x.rows(first..first + probes.len(), buffer), embedded)?;
            let points = probes.iter_mut().zip(embedded.chunks_exact(space.width()));
            points.for_each(|(probe, point)| point.clone_into(&mut probe.point));
        }
        let Choice::Own(own) = choice else {
            built.search(Exact { points, space }, goal, probes, dense);
            return Ok(());
        };
        let point = &mut embedded[..space.width()];
        for probe in probes {
            probe.found.restart(goal);
            for row in 0..self.n_points() {
                points.read(row, point);
                probe.found.offer(row as u32, distance::checked(own, &probe.point, point)?);
            }
        }
        Ok(())
    }
}
