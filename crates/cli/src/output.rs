//! Writing users' text so that it stays text.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use anyhow::ensure;
use serde_json::Value;
use tamiz::text::printable;

/// Tells the user something on standard error. A closed one is no reason to fail.
pub(crate) fn note(message: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(message));
}

/// Writes a report as JSON, or else as text.
pub(crate) fn report(as_json: bool, json: impl FnOnce() -> Value, text: impl FnOnce() -> String) -> anyhow::Result<()> {
    let report = if as_json { format!("{:#}\n", json()) } else { text() };
    Ok(io::stdout().write_all(report.as_bytes())?)
}

/// `text` as a CSV cell that neither a spreadsheet nor a terminal will act on. Numbers are left as they are.
pub(crate) fn inert(text: &str, for_terminal: bool) -> Cow<'_, str> {
    let is_number = || text.parse::<f64>().is_ok_and(f64::is_finite);
    let is_formula = text.len() > 1 && text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number();
    let text = if is_formula { Cow::Owned(format!("'{text}")) } else { Cow::Borrowed(text) };
    if for_terminal { Cow::Owned(printable(&text)) } else { text }
}

/// Finds out before a long job, and not after it, whether its result can be written to `path`.
pub(crate) fn check_destination(path: &Path, input: Option<&Path>) -> anyhow::Result<()> {
    let path = std::path::absolute(path)?;
    ensure!(path.parent().is_some_and(Path::is_dir), "the folder of {path:?} does not exist: make it first");
    let is_the_input = path
        .canonicalize()
        .is_ok_and(|path| input.is_some_and(|file| file.canonicalize().is_ok_and(|file| file == path)));
    ensure!(!is_the_input, "{path:?} is the input file, which would be lost: choose another path");
    Ok(())
}

pub(crate) fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}
