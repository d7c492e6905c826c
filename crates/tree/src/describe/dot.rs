//! A tree in Graphviz's DOT language.

use tamiz_core::text::significant;

use super::{DIGITS, Wording};
use crate::Side;

pub(super) fn write(wording: &Wording<'_>) -> String {
    let mut dot = String::from("digraph tree {\n  node [shape=box, style=rounded];\n");
    for (id, node) in wording.tree.nodes().iter().enumerate() {
        let question = node.split.map(|split| wording.condition(split, Side::Left));
        let impurity = format!("impurity {}", significant(node.impurity, DIGITS));
        let lines: Vec<String> =
            question.into_iter().chain([wording.verdict(&node.contents), impurity]).map(escaped).collect();
        dot += &format!("  {id} [label=\"{}\"];\n", lines.join("\\n"));
        if let Some([left, right]) = node.children {
            dot += &format!("  {id} -> {left} [label=\"yes\"];\n  {id} -> {right} [label=\"no\"];\n");
        }
    }
    dot + "}\n"
}

/// In a quoted label, Graphviz reads backslash sequences and HTML entities.
fn escaped(line: String) -> String {
    line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
