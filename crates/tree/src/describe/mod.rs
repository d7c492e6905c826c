//! A fitted tree in the user's own names and labels.

mod dot;
mod rules;

use std::fmt::Display;

use tamiz_core::text::{printable, significant};
use tamiz_core::{Features, Fitted, Outcome, Result, Schema};

use crate::{Contents, Side, Split, Tree, TreeModel};

/// Digits shown of weights, means and impurities. Thresholds have 15, which hides only a midpoint's rounding.
const DIGITS: usize = 4;

/// Ways to look inside a fitted [`DecisionTree`](crate::DecisionTree) or its regressor.
pub trait ReadTree {
    /// The number of the leaf that each row reaches, as in [`Tree::nodes`].
    ///
    /// # Errors
    /// The rows do not match the schema, or have an infinite cell.
    #[doc(alias = "apply")]
    fn leaves<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<usize>>;

    /// The numbers of the nodes that each row passes, from the root to its leaf.
    ///
    /// # Errors
    /// The rows do not match the schema, or have an infinite cell.
    #[doc(alias = "decision_path")]
    fn decision_paths<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<Vec<usize>>>;

    /// The tree as indented rules.
    #[doc(alias = "export_text")]
    fn rules(&self) -> String;

    /// The tree in Graphviz's DOT language.
    #[doc(alias = "export_graphviz")]
    fn to_dot(&self) -> String;

    /// The words for each node, by number, for a drawing of your own.
    fn captions(&self) -> Vec<Caption>;
}

/// What a drawing says of one node.
#[derive(Debug, Clone, PartialEq)]
pub struct Caption {
    /// What it asks of a row, unless it is a leaf.
    pub question: Option<String>,
    /// The nodes that "yes" and "no" lead to.
    pub children: Option<[usize; 2]>,
    /// What it would predict, and on what evidence.
    pub verdict: String,
    /// Its impurity.
    pub impurity: f64,
}

impl<O: Outcome<Prediction: Display>> ReadTree for Fitted<TreeModel, O> {
    fn leaves<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<usize>> {
        let x = self.schema().align(x.into())?;
        Ok((0..x.n_rows()).filter_map(|row| self.tree().path(|column| x.cell(row, column)).last()).collect())
    }

    fn decision_paths<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<Vec<usize>>> {
        let x = self.schema().align(x.into())?;
        Ok((0..x.n_rows()).map(|row| self.tree().path(|column| x.cell(row, column)).collect()).collect())
    }

    fn rules(&self) -> String {
        rules::write(&Wording::of(self))
    }

    fn to_dot(&self) -> String {
        dot::write(self.captions())
    }

    fn captions(&self) -> Vec<Caption> {
        let wording = Wording::of(self);
        let captions = self.tree().nodes().into_iter().map(|node| {
            // "In" is easier to answer than "not in".
            let yes = if let Some(Split::Categorical { levels, .. }) = node.split { levels.side } else { Side::Left };
            Caption {
                question: node.split.map(|split| wording.condition(split, yes)),
                children: node.children.map(|children| [yes, yes.other()].map(|side| children[side as usize])),
                verdict: wording.verdict(&node.contents),
                impurity: node.impurity,
            }
        });
        captions.collect()
    }
}

/// The words for a tree's splits and leaves. They hold no control characters.
struct Wording<'a> {
    tree: &'a Tree,
    schema: &'a Schema,
    labels: Vec<String>,
}

impl<'a> Wording<'a> {
    fn of<O: Outcome<Prediction: Display>>(model: &'a Fitted<TreeModel, O>) -> Self {
        let labels = model.outcome().as_classes().unwrap_or_default().iter().map(|label| printable(&label.to_string()));
        Self { tree: model.tree(), schema: model.schema(), labels: labels.collect() }
    }

    /// What is true of the rows that go to `side`.
    fn condition(&self, split: &Split, side: Side) -> String {
        let field = &self.schema.fields()[split.column()];
        let name = printable(&field.name);
        let or_missing = if split.missing() == side { " or missing" } else { "" };
        let test = match split {
            Split::Numeric { threshold: f64::MAX, missing: Side::Right, .. } => None,
            Split::Numeric { threshold, .. } => {
                Some(format!("{} {}", if side == Side::Left { "<=" } else { ">" }, significant(*threshold, 15)))
            }
            Split::Categorical { levels, .. } if levels.codes.is_empty() && split.missing() == levels.side => None,
            Split::Categorical { levels, .. } => {
                let known = field.kind.levels().map_or(&[][..], |known| known);
                let listed: Vec<String> = levels.codes.iter().map(|&code| printable(&known[code as usize])).collect();
                Some(format!("{} {{{}}}", if side == levels.side { "in" } else { "not in" }, listed.join(", ")))
            }
        };
        match test {
            Some(test) => format!("{name} {test}{or_missing}"),
            None if split.missing() == side => format!("{name} is missing"),
            None => format!("{name} is present"),
        }
    }

    /// What a node would predict, and on what evidence.
    fn verdict(&self, contents: &Contents<'_>) -> String {
        let round =
            |number: f64| if number.fract() == 0.0 { significant(number, 17) } else { significant(number, DIGITS) };
        match contents {
            Contents::Classes(classes) => {
                let counts = classes
                    .iter()
                    .map(|entry| format!("{}: {}", self.labels[entry.class as usize], round(entry.weight)));
                let label = &self.labels[contents.majority().unwrap_or(0)];
                format!("{label} ({})", counts.collect::<Vec<_>>().join(", "))
            }
            Contents::Values(moments) => {
                let (deviation, weight) = (significant(moments.deviation, DIGITS), round(moments.weight));
                format!("{} (± {deviation}, weight {weight})", significant(moments.mean, 2 * DIGITS))
            }
        }
    }
}
