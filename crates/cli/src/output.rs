//! Writing users' text so that it stays text.

use std::io::{self, IsTerminal, Write};

use tamiz::text::printable;

/// Tells the user something on standard error. A closed one is no reason to fail.
pub(crate) fn note(message: &str) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// `text` as one CSV cell that neither a spreadsheet nor a terminal will act on. Numbers are left as they are.
pub(crate) fn csv_cell(text: &str) -> io::Result<String> {
    let is_number = text.parse::<f64>().is_ok_and(f64::is_finite);
    let is_formula = text.len() > 1 && text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number;
    let text = if is_formula { format!("'{text}") } else { text.to_owned() };
    let text = if io::stdout().is_terminal() { printable(&text) } else { text };

    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record([text])?;
    let line = writer.into_inner().map_err(csv::IntoInnerError::into_error)?;
    Ok(String::from_utf8_lossy(&line[..line.len() - 1]).into_owned())
}
