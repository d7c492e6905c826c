//! A tree in Graphviz's DOT language.

use tamiz_core::text::significant;

use super::{DIGITS, Wording};
use crate::{Side, Split};

pub(super) fn write(wording: &Wording<'_>) -> String {
    let mut dot = String::from("digraph tree {\n  node [shape=box, style=rounded];\n");
    for (id, node) in wording.tree.nodes().iter().enumerate() {
        // "In" is easier to answer than "not in".
        let yes = if let Some(Split::Categorical { levels, .. }) = node.split { levels.side } else { Side::Left };
        let question = node.split.map(|split| wording.condition(split, yes));
        let impurity = format!("impurity {}", significant(node.impurity, DIGITS));
        let lines: Vec<String> =
            question.into_iter().chain([wording.verdict(&node.contents), impurity]).map(escaped).collect();
        dot += &format!("  {id} [label=\"{}\"];\n", lines.join("\\n"));
        if let Some(children) = node.children {
            let [yes, no] = [yes, yes.other()].map(|side| children[side as usize]);
            dot += &format!("  {id} -> {yes} [label=\"yes\"];\n  {id} -> {no} [label=\"no\"];\n");
        }
    }
    dot + "}\n"
}

/// In a quoted label, Graphviz reads backslash sequences and HTML entities.
fn escaped(line: String) -> String {
    line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
