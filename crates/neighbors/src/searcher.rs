//! The training points with their metric and index, and the running of queries.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tamiz_core::distance::{self, Choice, Space};
use tamiz_core::{Error, Features, Result, even_block};

use crate::candidates::{Goal, Neighbor};
use crate::index::sparse::{self, SparseRow, SparseScan};
use crate::index::{self, Built, Exact, Index, Probe};
use crate::points::Points;

/// The most queries that go through the scan together. Their bytes stay in the second-level cache.
const BLOCK: usize = 240;

/// Rows are embedded about this many cells at a time.
const CELLS_PER_PASS: usize = 1 << 15;

/// A thread keeps its workspace if the queries' coordinates and neighbours are at most this many, which is a few MB.
const KEPT_CELLS: usize = 1 << 17;

/// Queries times coordinates of points, below which a batch stays on one thread.
const WORK_FOR_THREADS: usize = 1 << 20;

/// Cloning shares the points.
#[derive(Debug, Clone)]
pub(crate) struct Searcher(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    space: Space,
    wanted: Index,
    form: Form,
}

#[derive(Debug)]
enum Form {
    Dense(Points, Built),
    Sparse(SparseScan),
}

/// What is saved. The index is built again on load.
#[derive(PartialEq, Serialize, Deserialize)]
struct Stored<'a> {
    space: Cow<'a, Space>,
    index: Index,
    points: StoredPoints<'a>,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum StoredPoints<'a> {
    Dense(Cow<'a, Points>),
    Sparse(Cow<'a, [SparseRow]>),
}

#[derive(Default)]
struct Workspace {
    probes: Vec<Probe>,
    rows: Vec<f64>,
    points: Vec<f64>,
    dense: index::Scratch,
    sparse: sparse::Scratch,
}

impl Searcher {
    pub(crate) fn new(x: &Features<'_>, weights: Option<&[f64]>, choice: Choice<'_>, index: Index) -> Result<Self> {
        let is_own = matches!(choice, Choice::Own(_));
        Error::require(
            !is_own || matches!(index, Index::Auto | Index::Plain),
            "index",
            index,
            "Auto or Plain for a distance of your own",
        )?;
        let space = Space::new(choice.metric(), x, weights)?;
        let points = match SparseScan::suits(x, &space) && !is_own && matches!(index, Index::Auto | Index::Scan) {
            true => StoredPoints::Sparse(SparseScan::embed_all(x, &space)?.into()),
            false => StoredPoints::Dense(Cow::Owned(Points::new(x, &space)?)),
        };
        Self::build(Stored { space: Cow::Owned(space), index: if is_own { Index::Plain } else { index }, points })
    }

    fn build(Stored { space, index, points }: Stored<'_>) -> Result<Self> {
        let form = match points {
            StoredPoints::Sparse(rows) => Form::Sparse(SparseScan::new(rows.into_owned())?),
            StoredPoints::Dense(points) => {
                let built = Built::new(index, Exact { points: &points, space: &space })?;
                Form::Dense(points.into_owned(), built)
            }
        };
        Ok(Self(Arc::new(Inner { space: space.into_owned(), wanted: index, form })))
    }

    fn stored(&self) -> Stored<'_> {
        let points = match &self.0.form {
            Form::Dense(points, _) => StoredPoints::Dense(Cow::Borrowed(points)),
            Form::Sparse(scan) => StoredPoints::Sparse(Cow::Borrowed(&scan.rows)),
        };
        Stored { space: Cow::Borrowed(&self.0.space), index: self.0.wanted, points }
    }

    pub(crate) fn n_points(&self) -> usize {
        match &self.0.form {
            Form::Dense(points, _) => Exact { points, space: &self.0.space }.n_points(),
            Form::Sparse(scan) => scan.rows.len(),
        }
    }

    pub(crate) fn n_columns(&self) -> usize {
        self.0.space.n_columns()
    }

    pub(crate) fn index(&self) -> Index {
        if let Form::Dense(_, built) = &self.0.form { built.kind() } else { Index::Scan }
    }

    pub(crate) fn require_count(&self, k: usize) -> Result<()> {
        let n_points = self.n_points();
        Error::require(
            (1..=n_points).contains(&k),
            "k",
            k,
            format_args!("from 1 to {n_points}, the number of training rows"),
        )
    }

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
        let work = x.n_rows().saturating_mul(self.n_points()).saturating_mul(self.n_columns());
        let block = even_block(x.n_rows(), BLOCK, work >= WORK_FOR_THREADS);
        let tasks = out.par_chunks_mut(block * per_row).enumerate().map(|(task, out)| {
            let first = task * block;
            self.search_rows(choice, x, first..first + out.len() / per_row, goal, &mut |row, found| {
                take(row, found, &mut out[(row - first) * per_row..][..per_row])
            })
        });
        tasks.find_first(Result::is_err).unwrap_or(Ok(()))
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

impl PartialEq for Searcher {
    fn eq(&self, other: &Self) -> bool {
        self.stored() == other.stored()
    }
}

impl Serialize for Searcher {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Searcher {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        let is_valid = stored.space.is_valid()
            && match &stored.points {
                StoredPoints::Dense(points) => {
                    points.n_cells() > 0 && points.n_cells() % stored.space.width() == 0 && points.are_measurable()
                }
                StoredPoints::Sparse(rows) => !rows.is_empty(),
            };
        Error::require_stored(is_valid, "its points do not fit its metric")
            .and_then(|()| Self::build(stored))
            .map_err(serde::de::Error::custom)
    }
}
