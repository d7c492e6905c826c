//! Ways to skip most of the points without missing a neighbour.
//!
//! Every index works on rough coordinates whose distances are proven lower bounds, and hands each point that it cannot
//! rule out to a [`Probe`], which measures it exactly.
//!
//! | File | Job |
//! |---|---|
//! | `frame` | the rough coordinates, and the slack that covers their rounding |
//! | `distinct` | equal points merged |
//! | `kd` | kiddo's KD-tree, for a few columns |
//! | `boxes`, `box_search` | a tree of bounding boxes, cut where the points spread most |
//! | `scan`, `scan_kernel` | all points, as bytes |
//! | `sparse` | the scan for sparse rows |

mod box_search;
mod boxes;
mod distinct;
mod frame;
mod kd;
mod scan;
mod scan_kernel;
pub(crate) mod sparse;

use serde::{Deserialize, Serialize};
use tamiz_core::distance::Space;
use tamiz_core::{Error, Result};

use self::boxes::BoxTree;
use self::distinct::Distinct;
use self::frame::Frame;
use self::kd::KdTree;
use self::scan::ByteScan;
pub(crate) use self::scan::Queries;
use crate::candidates::{Candidates, Goal};
use crate::points::Points;

/// Up to this many varying columns, the box tree needs no trial.
const LOW_DIMENSIONS: usize = 3;

/// With no more points than this, measuring them all is as quick as any index.
const FEW_POINTS: usize = 32;

/// The same holds with this many columns for each point, where distances are too alike for a bound to rule any out.
const COLUMNS_PER_POINT: usize = 16;

/// How neighbours are looked for. It changes the time, and never the answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[doc(alias = "algorithm")]
pub enum Index {
    /// The box tree for up to 3 varying columns. Otherwise the box tree or the scan, by a trial on a sample.
    #[default]
    Auto,
    /// kiddo's KD-tree, for up to 8 varying columns.
    KdTree,
    /// A tree that cuts where the points spread most. It suits data that lies near a few dimensions.
    BoxTree,
    /// A pass over all points as bytes, which leaves few to measure exactly.
    Scan,
    /// The exact distance to every point.
    #[doc(alias = "brute")]
    Plain,
}

/// An index over some points.
#[derive(Debug)]
pub(crate) enum Built {
    KdTree(Frame, Distinct, KdTree),
    BoxTree(Frame, Distinct, BoxTree),
    Scan(Frame, Distinct, ByteScan),
    Plain,
}

/// One query in progress.
#[derive(Debug, Default)]
pub(crate) struct Probe {
    /// The query as a point.
    pub(crate) point: Vec<f64>,
    pub(crate) found: Candidates,
    /// The query in the index's frame.
    rough: Vec<f32>,
    slack: f64,
}

/// The exact side of a search.
#[derive(Clone, Copy)]
pub(crate) struct Exact<'a> {
    pub(crate) points: &'a Points,
    pub(crate) space: &'a Space,
}

impl Probe {
    /// Measures the point of `rows`, which ascend and are all at one place.
    #[inline]
    fn consider(&mut self, exact: Exact<'_>, rows: &[u32]) {
        let distance = exact.points.distance(exact.space, &self.point, rows[0] as usize);
        for &row in rows {
            if !self.found.offer(row, distance) {
                break;
            }
        }
    }

    /// A rough distance beyond which no point can get in.
    #[inline]
    fn reach(&self, exact: Exact<'_>, frame: &Frame) -> f64 {
        frame.reach(exact.space.length_of(self.found.limit())) + self.slack
    }
}

impl Built {
    pub(crate) fn new(wanted: Index, exact: Exact<'_>) -> Result<Self> {
        let n_points = exact.points.n_cells() / exact.space.width();
        if wanted == Index::Plain
            || (wanted == Index::Auto && n_points <= FEW_POINTS.max(exact.space.width() / COLUMNS_PER_POINT))
        {
            return Ok(Self::Plain);
        }
        let (frame, distinct) = (Frame::new(exact), Distinct::new(exact.points, exact.space.width()));
        let places = distinct.representatives();
        let chosen = match wanted {
            Index::Auto if frame.width() <= LOW_DIMENSIONS || box_search::beats_scan(&frame, exact, &places) => {
                Index::BoxTree
            }
            Index::Auto => Index::Scan,
            named => named,
        };
        if chosen == Index::Scan {
            let scan = ByteScan::new(&frame, exact.points, &places);
            return Ok(Self::Scan(frame, distinct, scan));
        }
        let fits = chosen != Index::KdTree || frame.width() <= kd::MAX_WIDTH;
        Error::require(
            fits,
            "index",
            chosen,
            &format!("another for {} varying columns, since it takes 8", frame.width()),
        )?;
        let rough = frame.project_points(exact.points, &places);
        Ok(if chosen == Index::KdTree {
            let (tree, order) = KdTree::new(&frame, &rough)?;
            Self::KdTree(frame, distinct.reordered(&order), tree)
        } else {
            let (tree, order) = BoxTree::new(&rough, frame.width());
            Self::BoxTree(frame, distinct.reordered(&order), tree)
        })
    }

    pub(crate) fn kind(&self) -> Index {
        match self {
            Self::KdTree(..) => Index::KdTree,
            Self::BoxTree(..) => Index::BoxTree,
            Self::Scan(..) => Index::Scan,
            Self::Plain => Index::Plain,
        }
    }

    /// Fills the candidates of each probe, whose point is set.
    pub(crate) fn search(&self, exact: Exact<'_>, goal: Goal, probes: &mut [Probe], queries: &mut Queries) {
        for probe in &mut *probes {
            probe.found.restart(goal);
            if let Self::KdTree(frame, ..) | Self::BoxTree(frame, ..) | Self::Scan(frame, ..) = self {
                probe.slack = frame.project_query(&probe.point, &mut probe.rough);
            }
        }
        match self {
            Self::KdTree(frame, distinct, tree) => {
                probes.iter_mut().for_each(|probe| tree.search(frame, distinct, exact, probe))
            }
            Self::BoxTree(frame, distinct, tree) => {
                for probe in probes {
                    let (rough, reach) = (std::mem::take(&mut probe.rough), probe.reach(exact, frame));
                    tree.search(frame.geometry(), &rough, reach, |point, _| {
                        probe.consider(exact, distinct.rows(point));
                        probe.reach(exact, frame)
                    });
                    probe.rough = rough;
                }
            }
            Self::Scan(frame, distinct, scan) => scan.search(frame, distinct, exact, probes, queries),
            Self::Plain => {
                let n_points = (exact.points.n_cells() / exact.space.width()) as u32;
                // A few queries stay in the cache while the points pass.
                for probes in probes.chunks_mut(4) {
                    (0..n_points).for_each(|row| probes.iter_mut().for_each(|probe| probe.consider(exact, &[row])));
                }
            }
        }
    }
}
