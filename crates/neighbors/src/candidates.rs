//! The best rows found so far for one query.

use std::collections::BinaryHeap;

/// A training row, and how far it is from a query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbor {
    /// Its number in the training data.
    pub row: usize,
    /// Its distance by the metric.
    pub distance: f64,
}

/// What a query asks for: at most `count` rows, within `radius`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Goal {
    pub(crate) count: usize,
    pub(crate) radius: f64,
}

impl Goal {
    pub(crate) fn nearest(count: usize) -> Self {
        Self { count, radius: f64::INFINITY }
    }

    pub(crate) fn within(radius: f64) -> Self {
        Self { count: usize::MAX, radius }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Candidates {
    count: usize,
    radius: f64,
    /// No row beyond this distance can get in.
    limit: f64,
    /// The bits of the distance above the row, which sort as the pair does.
    worst_first: BinaryHeap<u128>,
    sorted: Vec<Neighbor>,
}

impl Candidates {
    pub(crate) fn restart(&mut self, goal: Goal) {
        (self.count, self.radius) = (goal.count, goal.radius);
        self.start_again();
    }

    /// Forgets the rows, and keeps the goal.
    pub(crate) fn start_again(&mut self) {
        self.limit = self.radius;
        self.worst_first.clear();
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub(crate) fn limit(&self) -> f64 {
        self.limit
    }

    /// Returns whether the row got in. Each row is offered at most once.
    #[inline]
    pub(crate) fn offer(&mut self, row: u32, distance: f64) -> bool {
        if distance > self.limit {
            return false;
        }
        let entry = u128::from(distance.to_bits()) << 64 | u128::from(row);
        if self.worst_first.len() < self.count {
            self.worst_first.push(entry);
        } else if let Some(mut worst) = self.worst_first.peek_mut().filter(|worst| entry < **worst) {
            *worst = entry;
        } else {
            return false;
        }
        if let (true, Some(&worst)) = (self.worst_first.len() == self.count, self.worst_first.peek()) {
            self.limit = f64::from_bits((worst >> 64) as u64);
        }
        true
    }

    /// The rows, nearest first and then lowest first.
    pub(crate) fn finish(&mut self) -> &[Neighbor] {
        let mut entries = std::mem::take(&mut self.worst_first).into_vec();
        entries.sort_unstable();
        self.sorted.clear();
        let unpack =
            |entry: u128| Neighbor { row: entry as u32 as usize, distance: f64::from_bits((entry >> 64) as u64) };
        self.sorted.extend(entries.drain(..).map(unpack));
        self.worst_first = entries.into();
        &self.sorted
    }
}
