//! The question that a node asks of a row.

use serde::{Deserialize, Serialize};

/// One of a node's two children.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    /// The first child.
    Left = 0,
    /// The second child.
    Right = 1,
}

impl Side {
    /// The side that this one is not.
    #[must_use]
    pub fn other(self) -> Self {
        Self::right_if(self == Self::Left)
    }

    /// The right if `condition` holds, and otherwise the left.
    #[inline]
    pub fn right_if(condition: bool) -> Self {
        if condition { Self::Right } else { Self::Left }
    }
}

/// How a node divides its rows.
#[derive(Debug, Clone, PartialEq)]
pub enum Split {
    /// A number goes left if it is at most the threshold.
    Numeric {
        /// The column's position.
        column: u32,
        /// Halfway between two training values. `f64::MAX` parts all numbers from the missing cells.
        threshold: f64,
        /// Where a missing cell goes.
        missing: Side,
    },
    /// A level goes one way if it is listed, and the other way if not.
    Categorical {
        /// The column's position.
        column: u32,
        /// The levels that go to the lighter child.
        levels: Box<LevelSet>,
        /// Where a missing cell goes, and a level that the training rows did not have.
        missing: Side,
    },
}

/// Some levels of a categorical column, and the side that they go to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LevelSet {
    /// The levels' codes, ascending.
    pub codes: Vec<u32>,
    /// Where they go.
    pub side: Side,
}

impl Split {
    /// The threshold that parts two values: their midpoint, unless that rounds up to `above`.
    pub fn threshold_between(below: f64, above: f64) -> f64 {
        Some(below.midpoint(above)).filter(|&middle| middle < above).unwrap_or(below)
    }

    /// The position of the column that it reads.
    #[inline]
    pub fn column(&self) -> usize {
        let (Self::Numeric { column, .. } | Self::Categorical { column, .. }) = self;
        *column as usize
    }

    /// Where a missing cell goes.
    #[inline]
    pub fn missing(&self) -> Side {
        let (Self::Numeric { missing, .. } | Self::Categorical { missing, .. }) = self;
        *missing
    }

    /// Where `cell` goes: a number, a level's code, or NaN for missing.
    #[inline]
    pub fn side(&self, cell: f64) -> Side {
        match self {
            _ if cell.is_nan() => self.missing(),
            Self::Numeric { threshold, .. } => Side::right_if(cell > *threshold),
            Self::Categorical { levels, .. } if levels.codes.binary_search(&(cell as u32)).is_ok() => levels.side,
            Self::Categorical { levels, .. } => levels.side.other(),
        }
    }
}
