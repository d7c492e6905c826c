//! The `tamiz` program.

mod compare;
mod evaluate;
mod export;
mod fit;
mod input;
mod inspect;
mod job;
mod learners;
mod output;
mod predict;
mod progress;
mod report;
mod saved;
mod scores;
mod settings;
mod training;
mod tune;

use std::io::{self, Write};
use std::num::NonZeroU16;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Choose, fit and apply a model for the rows of a table.
#[derive(Parser)]
#[command(name = "tamiz", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroU16>,
}

const EXAMPLES: &str = "Examples:
  tamiz compare penguins.csv --target species --report report.html
  tamiz tune penguins.csv --target species --model knn --out penguins.tamiz
  tamiz fit penguins.csv --target species --out penguins.tamiz
  tamiz predict penguins.tamiz new.csv --proba
  tamiz evaluate penguins.tamiz test.csv
  tamiz inspect penguins.tamiz";

/// More threads than this only slow a machine down.
const MAX_THREADS: u16 = 1024;

#[derive(Subcommand)]
enum Command {
    /// Cross-validate every kind of model on a table, and rank them
    Compare(compare::Compare),
    /// Search for a model's best settings, and save the model that has them
    Tune(tune::Tune),
    /// Train a model on a CSV file, and save it
    Fit(fit::Fit),
    /// Write a saved model's prediction for each row, as CSV
    Predict(predict::Predict),
    /// Score a saved model on rows whose labels are known
    Evaluate(evaluate::Evaluate),
    /// Show a saved model's settings, columns, classes and importances
    Inspect(inspect::Inspect),
    /// Write a saved model as ONNX
    Export(export::Export),
}

fn run(cli: Cli) -> Result<()> {
    let threads = cli.threads.map_or(0, NonZeroU16::get);
    anyhow::ensure!(threads <= MAX_THREADS, "--threads is {threads}, but must be at most {MAX_THREADS}");
    rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build()?.install(|| match cli.command {
        Command::Compare(command) => command.run(),
        Command::Tune(command) => command.run(),
        Command::Inspect(command) => command.run(),
        Command::Export(command) => command.run(),
        Command::Fit(command) => command.run(),
        Command::Predict(command) => command.run(),
        Command::Evaluate(command) => command.run(),
    })
}

fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    // The reader of a pipe, such as `head`, has all that it wanted.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let _ = writeln!(io::stderr(), "error: {}", tamiz::text::printable(&format!("{error:#}")));
    ExitCode::FAILURE
}
