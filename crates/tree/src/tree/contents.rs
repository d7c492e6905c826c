//! What a node remembers of its training rows.

use std::borrow::Cow;

use tamiz_core::{MAX_STORED_TARGET, MAX_STORED_WEIGHT};

use crate::{Criterion, Voting};

/// The total weight of one class in a node. Without weights, it is the count of rows, bootstrap copies included.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ClassWeight {
    /// The position of the label among the model's classes.
    pub class: u32,
    /// Above 0.
    pub weight: f64,
}

/// A summary of the targets in a regression node.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moments {
    /// The total weight of the rows.
    pub weight: f64,
    /// The weighted mean.
    pub mean: f64,
    /// The standard deviation, which unlike the variance cannot overflow.
    pub deviation: f64,
}

/// The training rows of a node.
#[derive(Debug, Clone, PartialEq)]
pub enum Contents<'a> {
    /// The classes that occur, ascending.
    Classes(Cow<'a, [ClassWeight]>),
    /// The targets of a regression.
    Values(Moments),
}

impl Contents<'_> {
    /// The total weight of the rows.
    pub fn weight(&self) -> f64 {
        match self {
            Self::Classes(classes) => classes.iter().map(|class| class.weight).sum(),
            Self::Values(moments) => moments.weight,
        }
    }

    /// The weight of one class. It is 0 in a regression.
    pub fn class_weight(&self, class: usize) -> f64 {
        let Self::Classes(classes) = self else { return 0.0 };
        classes.binary_search_by_key(&class, |entry| entry.class as usize).map_or(0.0, |found| classes[found].weight)
    }

    /// The weight of each of the first `n_classes`.
    pub fn class_counts(&self, n_classes: usize) -> Vec<f64> {
        (0..n_classes).map(|class| self.class_weight(class)).collect()
    }

    /// The heaviest class, the first on a tie, or `None` for a regression.
    pub fn majority(&self) -> Option<usize> {
        let Self::Classes(classes) = self else { return None };
        classes
            .iter()
            .reduce(|best, next| if next.weight > best.weight { next } else { best })
            .map(|best| best.class as usize)
    }

    /// Calls `cast` with each output that this leaf adds to, and the amount.
    #[inline]
    pub fn for_each_vote(&self, voting: Voting, mut cast: impl FnMut(usize, f64)) {
        match (self, voting) {
            (Self::Values(moments), _) => cast(0, moments.mean),
            (Self::Classes(_), Voting::Majority) => self.majority().into_iter().for_each(|class| cast(class, 1.0)),
            (Self::Classes(classes), Voting::Mean) => {
                let total = self.weight();
                classes.iter().for_each(|entry| cast(entry.class as usize, entry.weight / total));
            }
        }
    }

    /// The impurity. A regression's is the variance in units of `scale`.
    pub(crate) fn impurity(&self, criterion: Criterion, scale: f64) -> f64 {
        match self {
            Self::Classes(classes) => criterion.impurity_of(classes.iter().map(|class| class.weight)),
            Self::Values(moments) => (moments.deviation / scale).powi(2),
        }
    }

    /// The rows of two nodes of one tree, together.
    pub(crate) fn merged(&self, other: &Contents<'_>) -> Contents<'static> {
        match (self, other) {
            (Self::Classes(left), Contents::Classes(right)) => {
                let mut both = [&left[..], &right[..]].concat();
                both.sort_by_key(|entry| entry.class);
                both.dedup_by(|next, kept| {
                    let same = next.class == kept.class;
                    kept.weight += if same { next.weight } else { 0.0 };
                    same
                });
                Contents::Classes(both.into())
            }
            (Self::Values(left), Contents::Values(right)) => {
                let weight = left.weight + right.weight;
                let (p, q, gap) = (left.weight / weight, right.weight / weight, right.mean - left.mean);
                let within = (p.sqrt() * left.deviation).hypot(q.sqrt() * right.deviation);
                Contents::Values(Moments {
                    weight,
                    mean: left.mean + q * gap,
                    deviation: within.hypot((p * q).sqrt() * gap),
                })
            }
            _ => unreachable!("the leaves of a tree are of one task"),
        }
    }
}

/// The contents of all leaves of a tree, end to end. One of the two tasks' lists is empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Leaves {
    class_ends: Vec<u32>,
    classes: Vec<ClassWeight>,
    moments: Vec<Moments>,
}

impl Leaves {
    /// Empty, with room for exactly what `other` holds.
    pub(crate) fn sized_like(other: &Self) -> Self {
        Self {
            class_ends: Vec::with_capacity(other.class_ends.len()),
            classes: Vec::with_capacity(other.classes.len()),
            moments: Vec::with_capacity(other.moments.len()),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.class_ends.len() + self.moments.len()
    }

    pub(crate) fn are_of_one_task(&self) -> bool {
        self.class_ends.is_empty() || self.moments.is_empty()
    }

    /// Whether every leaf names only classes below `n_outputs`, and no sum over the tree or a forest can overflow.
    pub(crate) fn are_valid(&self, n_outputs: usize) -> bool {
        let is_weight = |weight: f64| weight > 0.0 && weight <= MAX_STORED_WEIGHT;
        (0..self.len()).all(|leaf| match self.get(leaf) {
            Contents::Classes(classes) => {
                classes.is_sorted_by(|a, b| a.class < b.class)
                    && classes.iter().all(|entry| (entry.class as usize) < n_outputs && is_weight(entry.weight))
            }
            Contents::Values(Moments { weight, mean, deviation }) => {
                n_outputs == 1
                    && is_weight(weight)
                    && mean.abs() <= MAX_STORED_TARGET
                    && (0.0..=MAX_STORED_TARGET).contains(&deviation)
            }
        })
    }

    pub(crate) fn clear(&mut self) {
        self.class_ends.clear();
        self.classes.clear();
        self.moments.clear();
    }

    #[inline]
    pub(crate) fn get(&self, leaf: usize) -> Contents<'_> {
        if let Some(moments) = self.moments.get(leaf) {
            return Contents::Values(*moments);
        }
        let start = self.class_ends.get(leaf.wrapping_sub(1)).map_or(0, |&end| end as usize);
        Contents::Classes(Cow::Borrowed(&self.classes[start..self.class_ends[leaf] as usize]))
    }

    /// Adds a leaf and returns its number.
    #[inline]
    pub(crate) fn push(&mut self, contents: &Contents<'_>) -> usize {
        match contents {
            Contents::Classes(classes) => return self.push_classes(classes.iter().copied()),
            Contents::Values(moments) => self.moments.push(*moments),
        }
        self.len() - 1
    }

    #[inline]
    pub(crate) fn push_classes(&mut self, classes: impl Iterator<Item = ClassWeight>) -> usize {
        classes.for_each(|class| self.classes.push(class));
        self.class_ends.push(self.classes.len() as u32);
        self.len() - 1
    }
}
