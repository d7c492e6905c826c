//! The saved form of a [`Grove`]: flat lists of small integers, and each distinct number once.

use foldhash::HashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tamiz_core::{Error, Result};

use super::{Grove, Voting};
use crate::tree::{Leaves, Role, Slot};
use crate::{ClassWeight, Contents, Criterion, Layout, LevelSet, Moments, Side, Split, Tree};

#[derive(Serialize, Deserialize)]
struct StoredGrove {
    columns: Layout,
    n_outputs: u32,
    criterion: Criterion,
    voting: Voting,
    /// The nodes of all trees, each tree level by level. A split is `4 × column + 2 × (missing goes right) + 1`.
    /// A leaf is twice its number of classes, which is 0 in a regression.
    nodes: Vec<u32>,
    /// One for each split of a numeric column.
    thresholds: Pool,
    /// One for each split of a categorical column.
    level_sets: Vec<LevelSet>,
    /// The classes of each leaf.
    classes: Vec<u32>,
    /// One for each of `classes`, or for each regression leaf.
    weights: Pool,
    /// One of each for each regression leaf.
    means: Pool,
    deviations: Pool,
}

/// A list of numbers in which repeats are cheap.
#[derive(Default, Serialize, Deserialize)]
struct Pool {
    /// In order of first use.
    distinct: Vec<f64>,
    /// For each number of the list: 0 for the next of `distinct`, or its place there counted from 1.
    uses: Vec<u32>,
    #[serde(skip)]
    places: HashMap<u64, u32>,
}

impl Pool {
    fn push(&mut self, number: f64) {
        let next = self.distinct.len() as u32 + 1;
        let place = *self.places.entry(number.to_bits()).or_insert(next);
        self.distinct.extend((place == next).then_some(number));
        self.uses.push(if place == next { 0 } else { place });
    }

    /// The list. It ends early at a use that points nowhere.
    fn numbers(&self) -> impl Iterator<Item = f64> {
        let mut unused = self.distinct.iter();
        self.uses.iter().map_while(move |&place| match place {
            0 => unused.next().copied(),
            _ => self.distinct.get(place as usize - 1).copied(),
        })
    }
}

impl StoredGrove {
    fn of(grove: &Grove) -> Self {
        let mut stored = Self {
            columns: grove.layout.clone(),
            n_outputs: grove.n_outputs as u32,
            criterion: grove.trees[0].criterion,
            voting: grove.voting,
            nodes: Vec::new(),
            thresholds: Pool::default(),
            level_sets: Vec::new(),
            classes: Vec::new(),
            weights: Pool::default(),
            means: Pool::default(),
            deviations: Pool::default(),
        };
        for tree in grove.trees() {
            for slot in &tree.slots {
                match slot.role() {
                    Role::Split(split) => stored.push_split(&tree.splits[split]),
                    Role::Leaf(leaf) => stored.push_leaf(&tree.leaves.get(leaf)),
                }
            }
        }
        stored
    }

    fn push_split(&mut self, split: &Split) {
        self.nodes.push(4 * split.column() as u32 + 2 * split.missing() as u32 + 1);
        match split {
            Split::Numeric { threshold, .. } => self.thresholds.push(*threshold),
            Split::Categorical { levels, .. } => self.level_sets.push(LevelSet::clone(levels)),
        }
    }

    fn push_leaf(&mut self, leaf: &Contents<'_>) {
        match leaf {
            Contents::Classes(classes) => {
                self.nodes.push(2 * classes.len() as u32);
                self.classes.extend(classes.iter().map(|entry| entry.class));
                classes.iter().for_each(|entry| self.weights.push(entry.weight));
            }
            Contents::Values(moments) => {
                self.nodes.push(0);
                self.weights.push(moments.weight);
                self.means.push(moments.mean);
                self.deviations.push(moments.deviation);
            }
        }
    }

    /// The trees, or `None` unless the lists fit each other exactly. [`Grove::new`] checks their values.
    fn trees(&self) -> Option<Vec<Tree>> {
        let (mut nodes, mut level_sets, mut classes) = (self.nodes.iter(), self.level_sets.iter(), self.classes.iter());
        let [mut thresholds, mut weights, mut means, mut deviations] =
            [&self.thresholds, &self.weights, &self.means, &self.deviations].map(Pool::numbers);
        let (mut trees, mut entries) = (Vec::new(), Vec::new());
        while nodes.len() > 0 {
            let mut tree =
                Tree { slots: Vec::new(), splits: Vec::new(), leaves: Leaves::default(), criterion: self.criterion };
            // Each split calls for two more nodes, so a tree ends itself.
            while tree.slots.len() < 2 * tree.splits.len() + 1 {
                let code = *nodes.next()?;
                if code % 2 == 1 {
                    let (column, missing) = (code / 4, Side::right_if(code & 2 != 0));
                    tree.slots.push(Slot::split(tree.splits.len()));
                    tree.splits.push(match self.columns.0.get(column as usize)? {
                        None => Split::Numeric { column, missing, threshold: thresholds.next()? },
                        Some(_) => Split::Categorical { column, missing, levels: Box::new(level_sets.next()?.clone()) },
                    });
                    continue;
                }
                entries.clear();
                for _ in 0..code / 2 {
                    entries.push(ClassWeight { class: *classes.next()?, weight: weights.next()? });
                }
                let leaf = match code {
                    0 => Contents::Values(Moments {
                        weight: weights.next()?,
                        mean: means.next()?,
                        deviation: deviations.next()?,
                    }),
                    _ => Contents::Classes(entries.as_slice().into()),
                };
                tree.slots.push(Slot::leaf(tree.leaves.push(&leaf)));
            }
            trees.push(tree.leaves.are_of_one_task().then_some(tree)?);
        }
        let numbers_left = thresholds.chain(weights).chain(means).chain(deviations).count();
        (numbers_left + level_sets.len() + classes.len() == 0).then_some(trees)
    }

    fn into_grove(self) -> Result<Grove> {
        let trees = self.trees();
        Error::require_stored(trees.is_some(), "its nodes do not form whole trees on its columns")?;
        Grove::new(trees.unwrap_or_default(), self.columns, self.n_outputs as usize, self.voting)
    }
}

impl Serialize for Grove {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StoredGrove::of(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Grove {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredGrove::deserialize(deserializer)?.into_grove().map_err(serde::de::Error::custom)
    }
}
