//! kiddo's KD-tree. Its dimension is a constant, so one is compiled for each of 1 to 8.

use kiddo::{Chebyshev, ImmutableKdTree, Manhattan, SquaredEuclidean};
use tamiz_core::{Error, Result};

use super::distinct::Distinct;
use super::frame::Frame;
use super::gauge::Geometry;
use super::{Exact, Index, Probe};

const MAX_WIDTH: usize = 8;

/// Below this, a second thread does not speed up the build.
const POINTS_FOR_THREADS: usize = 8192;

trait AnyWidth: Send + Sync {
    /// The nearest point in the query's own leaf.
    fn near(&self, geometry: Geometry, query: &[f32]) -> u32;

    /// Calls `visit` with each point whose score is at most `limit`, and that score.
    fn within(&self, geometry: Geometry, query: &[f32], limit: f32, visit: &mut dyn FnMut(u32, f32));
}

/// Runs `$work` with `$M` as kiddo's metric.
macro_rules! with_metric {
    ($geometry:expr, $M:ident => $work:expr) => {
        match $geometry {
            Geometry::Sum => {
                type $M = Manhattan<f32>;
                $work
            }
            Geometry::Squares => {
                type $M = SquaredEuclidean<f32>;
                $work
            }
            Geometry::Max => {
                type $M = Chebyshev<f32>;
                $work
            }
        }
    };
}

impl<const K: usize> AnyWidth for ImmutableKdTree<f32, K> {
    fn near(&self, geometry: Geometry, query: &[f32]) -> u32 {
        let query = &query.as_chunks::<K>().0[0];
        with_metric!(geometry, M => self.query(query).nearest_one::<M>().approx().execute().item)
    }

    fn within(&self, geometry: Geometry, query: &[f32], limit: f32, visit: &mut dyn FnMut(u32, f32)) {
        let query = &query.as_chunks::<K>().0[0];
        with_metric!(geometry, M => self.query(query).within::<M>(limit).unsorted().visit(|found| visit(found.item, found.distance)));
    }
}

pub(crate) struct KdTree {
    tree: Box<dyn AnyWidth>,
    /// Each of kiddo's items' place in the order of the leaves, which is how points are numbered outside.
    places: Vec<u32>,
}

impl std::fmt::Debug for KdTree {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("KdTree").finish_non_exhaustive()
    }
}

impl KdTree {
    /// The tree of the listed points, and those in the order of its leaves.
    pub(super) fn new(frame: &Frame, exact: Exact<'_>, listed: &[u32]) -> Result<(Self, Vec<u32>)> {
        let requirement = format!("another for {} varying columns, since it takes {MAX_WIDTH}", frame.width());
        Error::require(frame.width() <= MAX_WIDTH, "index", Index::KdTree, &requirement)?;
        let builders = [build::<1>, build::<2>, build::<3>, build::<4>, build::<5>, build::<6>, build::<7>, build::<8>];
        let (tree, order) = builders[frame.width() - 1](&frame.project_points(exact.points, listed))?;
        let mut places = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&point, place)| places[point as usize] = place);
        Ok((Self { tree, places }, order))
    }

    /// kiddo's own search for the k nearest allocates, and does not see ties. So the points around the query's leaf set
    /// a first reach, and one search within that reach finds the rest.
    pub(super) fn search(&self, frame: &Frame, distinct: &Distinct, exact: Exact<'_>, probe: &mut Probe) {
        let (geometry, rough) = (frame.gauge.geometry, std::mem::take(&mut probe.rough));
        let start = self.places[self.tree.near(geometry, &rough) as usize] as usize;
        let mut seen = start..start;
        while probe.found.limit() == f64::INFINITY && seen.len() < distinct.len() {
            // Doubling overshoots the k that are needed, which tightens the reach.
            let more = if seen.is_empty() { 0 } else { 2 * seen.len() + 4 };
            let wider =
                seen.start.saturating_sub(more)..distinct.len().min(start + 1).max(seen.end + more).min(distinct.len());
            (wider.start..seen.start)
                .chain(seen.end..wider.end)
                .for_each(|point| _ = probe.consider(exact, distinct.rows(point)));
            seen = wider;
        }

        let limit_of = |probe: &Probe| geometry.limit(probe.reach(exact, &frame.gauge));
        let mut limit = limit_of(probe);
        self.tree.within(geometry, &rough, limit, &mut |item, score| {
            if score <= limit && !seen.contains(&(self.places[item as usize] as usize)) {
                probe.consider(exact, distinct.rows(self.places[item as usize] as usize));
                limit = limit_of(probe);
            }
        });
        probe.rough = rough;
    }
}

fn build<const K: usize>(rough: &[f32]) -> Result<(Box<dyn AnyWidth>, Vec<u32>)> {
    let points = rough.as_chunks::<K>().0;
    let tree = match points.len() < POINTS_FOR_THREADS {
        true => ImmutableKdTree::<f32, K>::new_from_slice(points),
        false => ImmutableKdTree::<f32, K>::new_from_slice_parallel(points),
    };
    let tree = tree.map_err(|error| Error::Incompatible {
        what: format!("no KD-tree could be built ({error})"),
        remedy: "set another `index`",
    })?;
    let order = tree.iter().map(|(item, _)| item).collect();
    Ok((Box::new(tree), order))
}
