//! The training points with their metric and index.

mod queries;

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tamiz_core::distance::{Choice, Space};
use tamiz_core::{Error, Features, Result};

use crate::index::sparse::{SparseRow, SparseScan};
use crate::index::{Built, Exact, Index};
use crate::points::Points;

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
