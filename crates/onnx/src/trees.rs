//! Trees, forests and gradient boosting, as sums of leaves by `TreeEnsembleRegressor`.
//!
//! That operator adds in doubles but answers in floats. So each leaf's amount is given in two parts: a coarse one whose
//! sums a float holds exactly, and the small rest.

use tamiz_core::statistics::unit_for;
use tamiz_core::{Model, Result};
use tamiz_ensemble::{BoostingModel, ForestModel};
use tamiz_tree::{Side, Split, Tree, TreeModel, Voting};

use crate::proto::{Attribute, Tensor, kind};
use crate::{Columns, Export, Graph};

/// Coarse sums stay below 2^23, and a float holds whole numbers up to 2^24.
const COARSE_STEPS: f64 = (1 << 22) as f64;

impl Export for TreeModel {
    fn export(&self, graph: &mut Graph, x: &Columns<'_>, _: bool) -> Result<String> {
        Ok(sum_leaves(graph, x, std::slice::from_ref(self.tree()), Voting::Mean, self.n_outputs(), |_, output| output))
    }
}

impl Export for ForestModel {
    fn export(&self, graph: &mut Graph, x: &Columns<'_>, _: bool) -> Result<String> {
        let sums = sum_leaves(graph, x, self.trees(), self.voting(), self.n_outputs(), |_, output| output);
        Ok(graph.by_row("Div", &sums, [self.trees().len() as f64]))
    }
}

impl Export for BoostingModel {
    fn export(&self, graph: &mut Graph, x: &Columns<'_>, has_classes: bool) -> Result<String> {
        // The first of two classes has no trees, and keeps the score 0.
        let (n_scores, n_fixed) = (self.start().len(), self.n_outputs() - self.start().len());
        let steps =
            sum_leaves(graph, x, self.trees(), Voting::Mean, self.n_outputs(), |tree, _| n_fixed + tree % n_scores);
        let scores = graph.by_row("Add", &steps, std::iter::repeat_n(0.0, n_fixed).chain(self.start().iter().copied()));
        Ok(if has_classes { graph.across("Softmax", &[&scores]) } else { scores })
    }
}

/// The sum of the votes of the leaves that each row reaches. `place` takes a tree's number and a vote's output to its column.
fn sum_leaves(
    graph: &mut Graph,
    x: &Columns<'_>,
    trees: &[Tree],
    voting: Voting,
    width: usize,
    place: impl Fn(usize, usize) -> usize,
) -> String {
    let (mut nodes, mut votes, mut largest_sum) = (Nodes::default(), Vec::new(), 0.0);
    for (number, tree) in trees.iter().enumerate() {
        nodes.add_tree(number, tree);
        let mut largest = 0.0;
        for (node, leaf) in (0..tree.n_nodes()).filter_map(|node| Some((node, tree.leaf(node)?))) {
            leaf.for_each_vote(voting, |output, amount| {
                votes.push(([number, node, place(number, output)], amount));
                largest = amount.abs().max(largest);
            });
        }
        largest_sum += largest;
    }
    let unit = unit_for(f64::max(largest_sum, 1e-290)) * COARSE_STEPS;
    let parts = votes.into_iter().flat_map(|([tree, node, column], amount)| {
        let (coarse, rest) = ((amount * unit).round(), amount * unit - (amount * unit).round());
        std::iter::once(([tree, node, column], coarse))
            .chain((rest != 0.0).then_some(([tree, node, width + column], rest)))
    });
    let (places, amounts): (Vec<[usize; 3]>, Vec<f64>) = parts.unzip();

    let mut attributes = nodes.into_attributes();
    let names = ["target_treeids", "target_nodeids", "target_ids"].into_iter().enumerate();
    attributes
        .extend(names.map(|(at, name)| Attribute::ints(name, places.iter().map(|place| place[at] as i64).collect())));
    attributes.extend([
        Attribute::doubles("target_weights_as_tensor", amounts),
        Attribute::int("n_targets", 2 * width as i64),
    ]);

    let cells = if x.schema.first_non_numeric().is_some() { recoded(graph, x) } else { x.tensor.clone() };
    let sums = graph.ml("TreeEnsembleRegressor", &cells, attributes);
    let sums = graph.cast(&sums, kind::DOUBLE);
    let sums = graph.by("Reshape", &sums, Tensor::ints(vec![-1, 2, width as i64]));
    let whole = graph.sum(&sums, 1);
    graph.by_row("Div", &whole, [unit])
}

const MISSING_LEVEL: f64 = -1.0;
const NO_LEVEL: f64 = -2.0;

/// onnxruntime 1.32 folds a chain of tests for 1 to 32 into a mask, and then takes wrong turns. So codes start higher.
const FIRST_LEVEL: f64 = 64.0;

/// Moves the codes up, and gives a missing category a code of its own, so that a set of levels can list it.
fn recoded(graph: &mut Graph, x: &Columns<'_>) -> String {
    let for_levels =
        |own: f64, others: f64| x.schema.kinds().map(move |kind| if kind.levels().is_some() { own } else { others });
    let moved = graph.by_row("Add", &x.tensor, for_levels(FIRST_LEVEL, 0.0));
    graph.filled(&moved, for_levels(MISSING_LEVEL, f64::NAN))
}

/// The operator's lists of nodes.
#[derive(Default)]
struct Nodes {
    /// Each one's tree, number, column, child if true, child if false, and whether NaN counts as true.
    numbers: Vec<[usize; 6]>,
    modes: Vec<String>,
    values: Vec<f64>,
}

impl Nodes {
    fn push(&mut self, mode: &str, value: f64, numbers: [usize; 6]) {
        self.numbers.push(numbers);
        self.modes.push(mode.to_owned());
        self.values.push(value);
    }

    fn add_tree(&mut self, number: usize, tree: &Tree) {
        let mut unused = tree.n_nodes();
        for node in 0..tree.n_nodes() {
            match tree.split(node) {
                None => self.push("LEAF", 0.0, [number, node, 0, 0, 0, 0]),
                Some((&Split::Numeric { column, threshold, missing }, left)) => {
                    self.push(
                        "BRANCH_LEQ",
                        threshold,
                        [number, node, column as usize, left, left + 1, (missing == Side::Left).into()],
                    );
                }
                // A set of levels is a chain of tests that all lead to one child.
                Some((Split::Categorical { column, levels, missing }, left)) => {
                    let last = if *missing == levels.side { MISSING_LEVEL } else { NO_LEVEL };
                    let needs_last = last == MISSING_LEVEL || levels.codes.is_empty();
                    let mut codes = levels
                        .codes
                        .iter()
                        .map(|&code| FIRST_LEVEL + f64::from(code))
                        .chain(needs_last.then_some(last))
                        .peekable();
                    let ([listed, other], mut test) =
                        ([levels.side, levels.side.other()].map(|side| left + side as usize), node);
                    while let Some(code) = codes.next() {
                        let next = if codes.peek().is_some() { (unused, unused += 1).0 } else { other };
                        self.push(
                            "BRANCH_EQ",
                            code,
                            [number, std::mem::replace(&mut test, next), *column as usize, listed, next, 0],
                        );
                    }
                }
            }
        }
    }

    fn into_attributes(self) -> Vec<Attribute> {
        let names = ["treeids", "nodeids", "featureids", "truenodeids", "falsenodeids", "missing_value_tracks_true"];
        let lists = names.iter().enumerate().map(|(at, name)| {
            Attribute::ints(&format!("nodes_{name}"), self.numbers.iter().map(|numbers| numbers[at] as i64).collect())
        });
        lists
            .chain([
                Attribute::strings("nodes_modes", self.modes),
                Attribute::doubles("nodes_values_as_tensor", self.values),
            ])
            .collect()
    }
}
