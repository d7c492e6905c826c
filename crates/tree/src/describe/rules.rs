//! A tree as indented text.

use super::Wording;
use crate::Side;

/// Deeper lines give their depth as a number, or the text would grow with the square of the depth.
const MAX_INDENT: usize = 40;

pub(super) fn write(wording: &Wording<'_>) -> String {
    let mut text = String::new();
    let mut stack = vec![(0, 0, "always".to_owned())];
    while let Some((node, depth, condition)) = stack.pop() {
        let indent = "  ".repeat(usize::saturating_sub(depth, 1).min(MAX_INDENT));
        let mark = if depth > MAX_INDENT { format!("[{depth}] ") } else { String::new() };
        if let Some(leaf) = wording.tree.leaf(node) {
            text += &format!("{indent}{mark}{condition}: {}\n", wording.verdict(&leaf));
        } else if node != 0 {
            text += &format!("{indent}{mark}{condition}\n");
        }
        if let Some((split, left)) = wording.tree.split(node) {
            let child =
                |side: Side| (left + side as usize, depth + 1, format!("if {}", wording.condition(split, side)));
            stack.extend([child(Side::Right), child(Side::Left)]);
        }
    }
    text
}
