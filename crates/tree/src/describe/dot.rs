//! A tree in Graphviz's DOT language.

use tamiz_core::text::significant;

use super::{Caption, DIGITS};

pub(super) fn write(captions: Vec<Caption>) -> String {
    let mut dot = String::from("digraph tree {\n  node [shape=box, style=rounded];\n");
    for (id, Caption { question, children, verdict, impurity }) in captions.into_iter().enumerate() {
        let impurity = format!("impurity {}", significant(impurity, DIGITS));
        let lines: Vec<String> = question.into_iter().chain([verdict, impurity]).map(escaped).collect();
        dot += &format!("  {id} [label=\"{}\"];\n", lines.join("\\n"));
        if let Some([yes, no]) = children {
            dot += &format!("  {id} -> {yes} [label=\"yes\"];\n  {id} -> {no} [label=\"no\"];\n");
        }
    }
    dot + "}\n"
}

/// In a quoted label, Graphviz reads backslash sequences and HTML entities.
fn escaped(line: String) -> String {
    line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
