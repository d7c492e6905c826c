//! Ways to skip most of the points without missing a neighbour.
//!
//! Every index works on rough coordinates whose distances are proven lower bounds, and hands each point that it cannot
//! rule out to a [`Probe`], which measures it exactly.
//!
//! | File | Job |
//! |---|---|
//! | `gauge` | the slack that covers rounding |
//! | `frame` | rough coordinates, centred and scaled |
//! | `distinct` | equal points merged |
//! | `kd` | kiddo's KD-tree, for a few columns |
//! | `boxes`, `box_search` | a tree of bounding boxes, cut where the points spread most |
//! | `grid` | rough coordinates as bytes |
//! | `byte_scan`, `long_scan`, `float_scan` | a pass over all points |
//! | `kernel`, `long_kernel`, `folds`, `products`, `shortlist` | those passes' scores, and the order in which points are measured |
//! | `sparse` | the scan for sparse rows |

mod box_search;
mod boxes;
mod byte_scan;
mod distinct;
mod float_scan;
mod folds;
mod frame;
mod gauge;
mod grid;
mod kd;
mod kernel;
mod long_kernel;
mod long_scan;
mod products;
mod shortlist;
pub(crate) mod sparse;

use serde::{Deserialize, Serialize};
use tamiz_core::Result;
use tamiz_core::distance::Space;

use self::boxes::BoxTree;
use self::byte_scan::ByteScan;
use self::distinct::Distinct;
use self::float_scan::FloatScan;
use self::frame::Frame;
use self::gauge::Gauge;
use self::kd::KdTree;
use self::long_scan::LongScan;
use crate::candidates::{Candidates, Goal};
use crate::points::Points;

/// Up to this many varying columns, the box tree needs no trial.
const LOW_DIMENSIONS: usize = 3;

/// With no more points than this, a pass that needs no frame is as quick as any index.
const FEW_POINTS: usize = 256;

/// The same holds with this many columns for each point, where distances are too alike for bytes to rule any out.
const COLUMNS_PER_POINT: usize = 16;

/// A tree of up to this many coordinates stays in the second-level cache, with its exact points.
const CACHED_COORDINATES: usize = 300_000;

/// These many queries, even of the widest, stay in the cache while all points are measured.
const QUERIES_IN_CACHE: usize = 4;

/// How neighbours are looked for. It changes the time, and never the answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[doc(alias = "algorithm")]
pub enum Index {
    /// The scan for few rows, and else the box tree for up to 3 varying columns. Otherwise either, by a trial on a sample.
    #[default]
    Auto,
    /// kiddo's KD-tree, for up to 8 varying columns.
    KdTree,
    /// A tree that cuts where the points spread most. It suits data that lies near a few dimensions.
    BoxTree,
    /// A pass over all points in 8, 16 or 32 bits, which leaves few to measure exactly.
    Scan,
    /// The exact distance to every point.
    #[doc(alias = "brute")]
    Plain,
}

/// An index over some points.
#[derive(Debug)]
pub(crate) enum Built {
    Framed(Box<Framed>),
    Long(LongScan),
    Floats,
    Plain,
}

/// The points in rough coordinates, with equal ones merged if they are many.
#[derive(Debug)]
pub(crate) struct Framed {
    frame: Frame,
    distinct: Distinct,
    structure: Structure,
}

#[derive(Debug)]
enum Structure {
    KdTree(KdTree),
    BoxTree(BoxTree),
    Bytes(ByteScan),
}

/// The buffers of the scans.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    bytes: byte_scan::Queries,
    long: long_scan::Queries,
    floats: FloatScan,
    /// The queries that are left to the pass in floats, or to the plain one.
    astray: Vec<usize>,
}

/// One query in progress.
#[derive(Debug, Default)]
pub(crate) struct Probe {
    /// The query as a point.
    pub(crate) point: Vec<f64>,
    pub(crate) found: Candidates,
    /// The query in the rough coordinates of the search that has it.
    rough: Vec<f32>,
    slack: f64,
}

/// The exact side of a search.
#[derive(Clone, Copy)]
pub(crate) struct Exact<'a> {
    pub(crate) points: &'a Points,
    pub(crate) space: &'a Space,
}

impl Exact<'_> {
    pub(crate) fn n_points(&self) -> usize {
        self.points.n_cells() / self.space.width()
    }
}

impl Probe {
    /// Measures the point of `rows`, which ascend and are all at one place. Returns whether the reach has shrunk.
    #[inline]
    fn consider(&mut self, exact: Exact<'_>, rows: &[u32]) -> bool {
        let (before, distance) =
            (self.found.limit(), exact.points.distance(exact.space, &self.point, rows[0] as usize));
        for &row in rows {
            if !self.found.offer(row, distance) {
                break;
            }
        }
        self.found.limit() < before
    }

    /// A rough distance beyond which no point can get in.
    #[inline]
    fn reach(&self, exact: Exact<'_>, gauge: &Gauge) -> f64 {
        gauge.reach(exact.space.length_of(self.found.limit())) + self.slack
    }
}

impl Built {
    pub(crate) fn new(wanted: Index, exact: Exact<'_>) -> Result<Self> {
        let width = exact.space.width();
        let is_few = exact.n_points() <= FEW_POINTS.max(width / COLUMNS_PER_POINT);
        Ok(match wanted {
            Index::Plain => Self::Plain,
            Index::Auto if is_few && width < long_scan::MIN_WIDTH => Self::Floats,
            Index::Auto if is_few => Self::Long(LongScan::new(exact)),
            Index::Auto | Index::Scan if width > byte_scan::MAX_WIDTH => Self::Long(LongScan::new(exact)),
            _ => Self::Framed(Box::new(Framed::new(wanted, exact)?)),
        })
    }

    pub(crate) fn kind(&self) -> Index {
        match self {
            Self::Framed(framed) => match framed.structure {
                Structure::KdTree(_) => Index::KdTree,
                Structure::BoxTree(_) => Index::BoxTree,
                Structure::Bytes(_) => Index::Scan,
            },
            Self::Long(_) | Self::Floats => Index::Scan,
            Self::Plain => Index::Plain,
        }
    }

    /// Which part of a tree each point falls in, if the tree is so large that searching part by part is quicker.
    pub(crate) fn districts(&self) -> Option<impl Fn(&[f64], &mut Vec<f32>) -> u32 + Sync> {
        let Self::Framed(framed) = self else { return None };
        let Framed { frame, distinct, structure: Structure::BoxTree(tree) } = &**framed else { return None };
        (distinct.len() * frame.width() > CACHED_COORDINATES).then_some(|point: &[f64], rough: &mut Vec<f32>| {
            frame.project_query(point, rough);
            tree.district_of(frame.gauge.geometry, rough)
        })
    }

    /// Fills the candidates of each probe, whose point is set.
    pub(crate) fn search(&self, exact: Exact<'_>, goal: Goal, probes: &mut [Probe], scratch: &mut Scratch) {
        probes.iter_mut().for_each(|probe| probe.found.restart(goal));
        // With room from the start, a first astray query allocates nothing.
        scratch.astray.clear();
        scratch.astray.reserve(probes.len());
        match self {
            Self::Framed(framed) => framed.search(exact, probes, scratch),
            Self::Long(scan) => scan.search(exact, probes, &mut scratch.long, &mut scratch.astray),
            Self::Floats | Self::Plain => scratch.astray.extend(0..probes.len()),
        }
        let astray = &scratch.astray;
        astray.iter().for_each(|&probe| probes[probe].found.start_again());
        if !matches!(self, Self::Plain) && float_scan::pays(astray.len(), astray.len() * exact.n_points(), exact) {
            return scratch.floats.search(exact, probes, astray);
        }
        for astray in astray.chunks(QUERIES_IN_CACHE) {
            for row in 0..exact.n_points() as u32 {
                astray.iter().for_each(|&probe| _ = probes[probe].consider(exact, &[row]));
            }
        }
    }
}

impl Framed {
    fn new(wanted: Index, exact: Exact<'_>) -> Result<Self> {
        let (frame, distinct) = (Frame::new(exact), Distinct::new(exact));
        let places = distinct.representatives();
        let suits_tree = || frame.width() <= LOW_DIMENSIONS || box_search::beats_scan(&frame, exact, &places);
        let (structure, distinct) = if wanted == Index::KdTree {
            let (tree, order) = KdTree::new(&frame, exact, &places)?;
            (Structure::KdTree(tree), distinct.reordered(order))
        } else if wanted == Index::BoxTree || (wanted == Index::Auto && suits_tree()) {
            let (tree, order) = BoxTree::new(&frame.project_points(exact.points, &places), frame.width());
            (Structure::BoxTree(tree), distinct.reordered(order))
        } else {
            (Structure::Bytes(ByteScan::new(&frame, exact, &places)), distinct)
        };
        Ok(Self { frame, distinct, structure })
    }

    fn search(&self, exact: Exact<'_>, probes: &mut [Probe], scratch: &mut Scratch) {
        let Self { frame, distinct, structure } = self;
        probes.iter_mut().for_each(|probe| probe.slack = frame.project_query(&probe.point, &mut probe.rough));
        match structure {
            Structure::KdTree(tree) => probes.iter_mut().for_each(|probe| tree.search(frame, distinct, exact, probe)),
            Structure::BoxTree(tree) => {
                for probe in probes {
                    let (rough, reach) = (std::mem::take(&mut probe.rough), probe.reach(exact, &frame.gauge));
                    tree.search(frame.gauge.geometry, &rough, reach, |point, _| {
                        probe.consider(exact, distinct.rows(point));
                        probe.reach(exact, &frame.gauge)
                    });
                    probe.rough = rough;
                }
            }
            Structure::Bytes(scan) => {
                scan.search(frame, distinct, exact, probes, &mut scratch.bytes, &mut scratch.astray)
            }
        }
    }
}
