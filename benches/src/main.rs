//! Times tamiz and its peers on the same arrays and threads, each in a process of its own.

mod contest;
mod own;
mod peers;
mod problems;
mod report;
mod trial;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;

use crate::contest::{Entrant, Family};

/// Times fit, batch predict and single-row predict, and measures memory, model size and accuracy.
#[derive(Parser)]
#[command(name = "cargo xtask bench")]
struct Options {
    /// The models to time [default: all]
    #[arg(value_enum)]
    family: Option<Family>,

    /// A folder of CSV files with the label last, to use in place of the embedded data. It can be repeated
    #[arg(long, value_name = "DIR")]
    data: Vec<PathBuf>,

    /// Also time the peers, which are installed under `target` on first use
    #[arg(long)]
    peers: bool,

    /// Only the datasets of these names. `generated_million` runs only if it is named
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    only: Vec<String>,

    /// Leave out the peers of these names
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    without: Vec<String>,

    /// Threads for every entrant [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,

    /// Seconds after which a peer is stopped on one dataset
    #[arg(long, value_name = "SECONDS", default_value_t = 90)]
    limit: u64,
}

fn main() -> Result<()> {
    if std::env::args().nth(1).as_deref() == Some(own::WORKER_FLAG) {
        return own::work(&trial::Trial::from_arguments(std::env::args().skip(2))?);
    }
    let options = Options::parse();
    let threads = options.threads.map_or_else(std::thread::available_parallelism, Ok)?.get();
    let sources = problems::sources(&options.data, &options.only)?;
    for family in options.family.map_or(<Family as clap::ValueEnum>::value_variants().to_vec(), |family| vec![family]) {
        let mut entrants = vec![Entrant::own()?];
        if options.peers {
            entrants.extend(peers::install(family, &options.without)?);
        }
        let mut report = report::Report::start(family, threads);
        for source in &sources {
            let Some(arrays) = source.write_arrays(family)? else { continue };
            let limit = |entrant: &Entrant| (entrant.name != own::NAME).then(|| Duration::from_secs(options.limit));
            let results = entrants
                .iter()
                .map(|entrant| Ok((entrant.name, entrant.run(family, &arrays, threads, limit(entrant))?)));
            report.add(
                &format!("{} ({} x {})", source.name, arrays.n_rows, arrays.n_columns),
                &results.collect::<Result<Vec<_>>>()?,
            );
        }
        report.finish();
    }
    Ok(())
}
