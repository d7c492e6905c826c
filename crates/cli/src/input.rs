//! The options that say how to read a table.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use tamiz::prelude::*;

#[derive(clap::Args)]
pub(crate) struct Input {
    /// A CSV file with a header, which may be gzipped (.gz). `-` reads standard input
    pub(crate) file: PathBuf,

    /// The character between cells, or `tab` [default: found from the file]
    #[arg(long, value_name = "CHAR", value_parser = separator, help_heading = "Reading")]
    separator: Option<u8>,

    /// Whether 1,250 means 1.25 [default: found from the file]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = "Reading")]
    decimal_comma: Option<bool>,
}

impl Input {
    pub(crate) fn read(&self, mut reader: CsvReader) -> Result<Table> {
        if let Some(separator) = self.separator {
            reader = reader.separator(separator);
        }
        if let Some(decimal_comma) = self.decimal_comma {
            reader = reader.decimal_comma(decimal_comma);
        }
        let table =
            if self.file == Path::new("-") { reader.read_from(std::io::stdin()) } else { reader.read(&self.file) };
        table.map_err(|error| match error {
            tamiz::io::Error::File { .. } => error.into(),
            _ => anyhow!("{}: {}", self.file.display(), in_flags(&error.to_string())),
        })
    }
}

/// The library's remedies name its options, and the program's users need its flags.
fn in_flags(message: &str) -> String {
    message
        .replace("set the `separator` option", "pass --separator")
        .replace("set the `decimal_comma` option", "pass --decimal-comma or --decimal-comma=false")
        .replace("declare the column categorical", "name the column in --categorical")
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [byte] if !b"\"\r\n".contains(byte) => Ok(*byte),
        _ => Err("give one ASCII character that is not a quote, or `tab`"),
    }
}
