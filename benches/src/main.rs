//! Times tamiz and its peers on the same arrays and threads, each in a process of its own.

mod arrays;
mod cells;
mod contest;
mod own;
mod peers;
#[path = "../../xtask/src/process.rs"]
mod process;
mod report;
mod sources;
mod trial;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;

use crate::arrays::Arrays;
use crate::contest::{Entrant, Event, Family, Outcome, Variant};

// `cargo test` does not build the kernels' benchmark, and would call its dependency unused.
#[cfg(test)]
use criterion as _;

/// Times fit, batch predict and single-row predict, and measures memory, model size and accuracy.
#[derive(Parser)]
#[command(name = "cargo xtask bench")]
struct Options {
    /// The models to time [default: all]
    #[arg(value_enum)]
    family: Option<Family>,

    /// One change to its settings, or to the way that it is called
    #[arg(long, value_enum, default_value_t)]
    variant: Variant,

    /// Hold everyone to AVX2, apart from oneDAL on an Intel CPU
    #[arg(long)]
    avx2: bool,

    /// Run the fixed list of cells, each of which varies one thing. --only then picks those whose name has a word
    #[arg(long, conflicts_with_all = ["family", "variant", "avx2"])]
    cells: bool,

    /// With --cells, also draw the ratios in this SVG file
    #[arg(long, value_name = "FILE", requires = "cells")]
    chart: Option<PathBuf>,

    /// A folder of CSV files with the label last, to use in place of the embedded data. It can be repeated
    #[arg(long, value_name = "DIR")]
    data: Vec<PathBuf>,

    /// Also time the peers, which are installed under `target` on first use
    #[arg(long)]
    peers: bool,

    /// Only the datasets of these names. The larger and odder generated ones run only if they are named
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    only: Vec<String>,

    /// Leave out the peers of these names
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    without: Vec<String>,

    /// Threads for every entrant [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,

    /// A peer is stopped if one fit and predict take this many seconds more than five times ours
    #[arg(long, value_name = "SECONDS", default_value_t = 90)]
    limit: u64,
}

fn main() -> Result<()> {
    if std::env::args().nth(1).as_deref() == Some(own::WORKER_FLAG) {
        return own::work(&trial::Trial::from_arguments(std::env::args().skip(2))?);
    }
    let options = Options::parse();
    let threads = options.threads.map_or_else(std::thread::available_parallelism, Ok)?.get();
    let mut stage = Stage { sources: sources::all(&options.data)?, options: &options };
    if options.cells {
        return cells::run(&stage, threads, &options.only, options.chart.as_deref());
    }
    stage.sources = sources::chosen(stage.sources, &options.only)?;
    for family in options.family.map_or(<Family as clap::ValueEnum>::value_variants().to_vec(), |family| vec![family]) {
        let event = Event { family, variant: options.variant, threads, avx2: options.avx2 };
        let mut report = report::Report::start(event);
        for source in &stage.sources {
            let Some(arrays) = Arrays::write(source, event)? else { continue };
            report.add(
                &format!("{} ({} x {})", source.name, arrays.n_rows, arrays.n_columns),
                &stage.race(event, &arrays, &[])?,
            );
        }
        report.finish();
    }
    Ok(())
}

/// A peer may take this many times as long as tamiz, besides `--limit`.
const PATIENCE: f64 = 5.0;

/// A shared machine has slow spells of seconds, which can cover every run of a job that is shorter than this.
const SHORT_SECONDS: f64 = 1.0;

/// The datasets and the rules of one run.
struct Stage<'a> {
    sources: Vec<sources::Source>,
    options: &'a Options,
}

impl Stage<'_> {
    /// Each entrant's result, with ours first. The peers that are `left_out` join those of `--without`.
    ///
    /// A short job has a second heat, for us and the peers that lead.
    fn race(&self, event: Event, arrays: &Arrays, left_out: &[String]) -> Result<Vec<(&'static str, Outcome)>> {
        let without = [&self.options.without[..], left_out].concat();
        let peers = if self.options.peers { peers::install(event, &without)? } else { Vec::new() };
        let own = Entrant::own(event)?;
        let ours = own.run(event, arrays, None)?;
        let own_seconds = ours.as_ref().map_or(0.0, |own| own.fit + own.predict);
        let limit = Duration::from_secs(self.options.limit) + Duration::from_secs_f64(PATIENCE * own_seconds);
        let mut results = vec![(own.name, ours)];
        for peer in &peers {
            results.push((peer.name, peer.run(event, arrays, Some(limit))?));
        }

        let leaders = report::leaders(&results);
        if own_seconds < SHORT_SECONDS && !leaders.is_empty() {
            let heat = std::iter::once(&own).chain(&peers).zip(&mut results);
            for (entrant, (_, first)) in heat.filter(|(_, (name, _))| *name == own.name || leaders.contains(name)) {
                if let (Ok(first), Ok(second)) = (first, entrant.run(event, arrays, None)?) {
                    first.keep_fastest(&second);
                }
            }
        }
        Ok(results)
    }
}
