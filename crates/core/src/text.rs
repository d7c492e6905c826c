//! Users' text and numbers on their way to a terminal or a page.

use unicode_width::UnicodeWidthStr;

/// `text` with its control characters spelled out, so that it cannot move the cursor or start a line.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders_text {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// The first few names, quoted, with a count of the rest.
pub fn quoted_list<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 20;
    let hidden = names.len().saturating_sub(SHOWN);
    let list = names.take(SHOWN).map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
    if hidden == 0 { list } else { format!("{list} and {hidden} more") }
}

/// `value` rounded to `digits` significant digits, in its shortest form.
pub fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value);
    let plain = rounded == 0.0 || (1e-5..1e15).contains(&rounded.abs());
    if plain { format!("{rounded}") } else { format!("{rounded:e}") }
}

/// A score for a table, with at least two digits that count and rarely more than seven.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 | 1e-3..1e3 => format!("{:.4}", value + 0.0),
        1e3..1e9 => format!("{value:.1}"),
        _ => significant(value, 4),
    }
}

/// `text` as it is written in HTML or SVG, between tags or in a quoted attribute.
pub fn markup(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    entities.iter().fold(text, |text, (character, entity)| text.replace(*character, entity))
}

/// How many cells of a terminal `text` takes.
pub fn width(text: &str) -> usize {
    text.width()
}

/// Lines of printable cells in columns, of which the first `n_left` are set to the left and the others to the right.
pub fn aligned(lines: &[Vec<String>], n_left: usize) -> String {
    /// A longer cell pushes its own line along, and not all of the others.
    const WIDEST: usize = 60;
    let lines: Vec<Vec<String>> =
        lines.iter().map(|cells| cells.iter().map(|cell| printable(cell)).collect()).collect();
    let widest = |column: usize| lines.iter().filter_map(|cells| cells.get(column)).map(|cell| width(cell)).max();
    let widths: Vec<usize> = (0..).map_while(widest).map(|widest| widest.min(WIDEST)).collect();
    let set = |cells: &Vec<String>| {
        let padded = cells.iter().zip(&widths).enumerate().map(|(column, (cell, full))| {
            let padding = " ".repeat(full.saturating_sub(width(cell)));
            if column < n_left { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
        });
        padded.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    lines.iter().map(set).collect()
}
