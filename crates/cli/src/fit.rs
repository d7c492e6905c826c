//! `tamiz fit`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use tamiz::prelude::*;
use tamiz::text::printable;

use crate::input::Input;
use crate::learners::ModelKind;
use crate::progress::Bar;
use crate::{output, settings};

#[derive(clap::Args)]
#[command(after_help = settings::help())]
pub(crate) struct Fit {
    #[command(flatten)]
    input: Input,

    /// The column that holds the labels
    #[arg(long, value_name = "COLUMN")]
    target: String,

    /// Where to save the model
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,

    /// The kind of model
    #[arg(long, value_enum, default_value_t)]
    model: ModelKind,

    /// A setting of the model, such as n_trees=200. It can be repeated
    #[arg(long = "set", value_name = "NAME=VALUE")]
    settings: Vec<String>,

    /// Columns to leave out, with commas between them
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ignore: Vec<String>,

    /// Columns to read as categories, even if they hold numbers
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    categorical: Vec<String>,

    /// Columns of free text, whose words are counted
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    text: Vec<String>,

    /// The column that holds each row's weight
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,

    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = tamiz::random::DEFAULT_SEED)]
    seed: u64,
}

impl Fit {
    pub(crate) fn run(self) -> Result<()> {
        let learner = self.model.configure(&self.settings, self.seed)?;
        self.check_destination()?;
        let data = self.read()?;

        let start = Instant::now();
        let model = learner(&data, &Bar::new())?;
        let seconds = start.elapsed().as_secs_f64();
        model.save(&self.out)?;
        output::note(&format!(
            "Fitted {} on {} rows, {} columns and {} classes in {seconds:.2} s, and saved it to {}",
            self.model.with_article(),
            data.n_rows(),
            data.features().n_columns(),
            data.classes().len(),
            printable(&self.out.display().to_string()),
        ));
        Ok(())
    }

    /// Finds out before a long fit, and not after it.
    fn check_destination(&self) -> Result<()> {
        let out = std::path::absolute(&self.out)?;
        ensure!(
            out.parent().is_some_and(|folder| folder.is_dir()),
            "the folder of --out {out:?} does not exist: make it first"
        );
        let is_the_input =
            out.canonicalize().is_ok_and(|out| self.input.file.canonicalize().is_ok_and(|file| file == out));
        ensure!(!is_the_input, "--out is the input file, which would be lost: choose another path");
        Ok(())
    }

    fn read(&self) -> Result<Dataset<'static, Classes<String>>> {
        let mut reader = self.categorical.iter().fold(CsvReader::new(), CsvReader::categorical);
        reader = self.text.iter().fold(reader, CsvReader::text);
        reader = self.weight.iter().fold(reader, CsvReader::numeric);
        reader = self.ignore.iter().fold(reader, CsvReader::ignore);
        let mut table = self.input.read(reader.labels(&self.target))?;
        let weights = self.weight.as_ref().map(|column| table.remove_numbers(column)).transpose()?;
        let data = table.target(&self.target)?;
        Ok(if let Some(weights) = weights { data.with_weights(weights)? } else { data })
    }
}
