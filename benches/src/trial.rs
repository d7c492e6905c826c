//! A worker's side of a contest. The Rust peers include this file, and `peers/python/trial.py` follows the same method.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, io};

/// A job is repeated until it has taken this long in all, and its fastest run counts.
const BATCH_SECONDS: f64 = 0.5;
const ONE_ROW_SECONDS: f64 = 0.1;
const MIN_RUNS: usize = 3;
/// A job that has taken this long is not repeated.
const ENOUGH_SECONDS: f64 = 3.0;

/// A worker prints this once it has fitted and predicted, after which it only repeats itself for a few seconds.
pub(crate) const IN_TIME: &str = "in time";

pub(crate) struct Part {
    /// Row-major.
    pub(crate) x: Vec<f32>,
    /// Classes, or the bits of `f32` targets.
    pub(crate) y: Vec<u32>,
    /// If `x` is only the cells that are not 0: where each row starts in it, and each cell's column.
    #[allow(dead_code, reason = "only a worker that takes text reads it")]
    pub(crate) sparse: Option<[Vec<usize>; 2]>,
}

pub(crate) struct Trial {
    #[allow(dead_code, reason = "only a worker with several entrants reads it")]
    pub(crate) entrant: String,
    pub(crate) family: String,
    pub(crate) variant: String,
    pub(crate) folder: PathBuf,
    pub(crate) n_columns: usize,
    pub(crate) train: Part,
    pub(crate) test: Part,
}

impl Trial {
    /// The arguments are the folder, the entrant, the family, the variant and the number of columns.
    pub(crate) fn from_arguments(mut arguments: impl Iterator<Item = String>) -> io::Result<Self> {
        let mut next = || arguments.next().ok_or_else(|| io::Error::other("a worker needs five arguments"));
        let (folder, entrant, family, variant, n_columns) =
            (next()?, next()?, next()?, next()?, next()?.parse().map_err(io::Error::other)?);
        let words =
            |name: String| fs::read(Path::new(&folder).join(name)).map(|bytes| bytes.as_chunks::<4>().0.to_vec());
        let part = |name: &str| -> io::Result<Part> {
            let x = words(format!("{name}.x"))?.into_iter().map(f32::from_le_bytes).collect();
            let indices = |kind| {
                words(format!("{name}.{kind}"))
                    .ok()
                    .map(|words| words.into_iter().map(|word| u32::from_le_bytes(word) as usize).collect())
            };
            let sparse = indices("starts").zip(indices("columns")).map(Into::into);
            Ok(Part { x, sparse, y: words(format!("{name}.y"))?.into_iter().map(u32::from_le_bytes).collect() })
        };
        Ok(Self {
            entrant,
            family,
            variant,
            n_columns,
            train: part("train")?,
            test: part("test")?,
            folder: folder.into(),
        })
    }

    /// Measures one entrant, and prints the result. `predict_one` takes the number of a test row. A scaler predicts no
    /// labels.
    pub(crate) fn run<M>(
        &self,
        fit: impl Fn() -> M,
        predict: impl Fn(&M) -> Vec<u32>,
        predict_one: impl Fn(&M, usize) -> u32,
        size_and_log_loss: impl Fn(&M) -> (Option<usize>, Option<f64>),
    ) {
        let resident = fs::write("/proc/self/clear_refs", "5").ok().and_then(|()| memory("VmRSS:"));
        let (model, first_fit) = timed(&fit);
        let peak_bytes = resident.zip(memory("VmHWM:")).map(|(before, peak)| peak.saturating_sub(before));
        let (predicted, first_predict) = timed(|| predict(&model));
        println!("{IN_TIME}");
        let (fit, predict) = (fastest(first_fit, &fit), fastest(first_predict, || predict(&model)));

        let (start, mut n_rows) = (Instant::now(), 0);
        while start.elapsed().as_secs_f64() < ONE_ROW_SECONDS {
            (n_rows..n_rows + 16).for_each(|row| _ = black_box(predict_one(&model, row % self.test.y.len())));
            n_rows += 16;
        }
        let one_row = start.elapsed().as_secs_f64() / n_rows as f64;

        let accuracy = (!predicted.is_empty()).then(|| self.accuracy(&predicted));
        let (model_bytes, log_loss) = size_and_log_loss(&model);
        let measures = serde_json::json!({
            "fit": fit, "predict": predict, "one_row": one_row,
            "peak_bytes": peak_bytes, "model_bytes": model_bytes, "accuracy": accuracy, "log_loss": log_loss,
        });
        println!("{measures}");
    }

    /// For a regression it is R².
    fn accuracy(&self, predicted: &[u32]) -> f64 {
        let (pairs, n_rows) = (predicted.iter().zip(&self.test.y), predicted.len() as f64);
        if self.variant != "regression" {
            return pairs.filter(|(a, b)| a == b).count() as f64 / n_rows;
        }
        let value = |bits: &u32| f64::from(f32::from_bits(*bits));
        let mean = self.test.y.iter().map(value).sum::<f64>() / n_rows;
        let variation: f64 = self.test.y.iter().map(|truth| (value(truth) - mean).powi(2)).sum();
        1.0 - pairs.map(|(a, b)| (value(a) - value(b)).powi(2)).sum::<f64>() / variation
    }
}

fn timed<R>(job: impl Fn() -> R) -> (R, f64) {
    let start = Instant::now();
    (black_box(job()), start.elapsed().as_secs_f64())
}

fn fastest<R>(first: f64, job: impl Fn() -> R) -> f64 {
    let (mut best, mut total, mut runs) = (first, first, 1);
    while total < ENOUGH_SECONDS && (runs < MIN_RUNS || total < BATCH_SECONDS) {
        let seconds = timed(&job).1;
        (best, total, runs) = (best.min(seconds), total + seconds, runs + 1);
    }
    best
}

/// A line of the process's status, in bytes. Only Linux has it.
fn memory(field: &str) -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix(field))?.trim().strip_suffix(" kB")?;
    kibibytes.parse::<u64>().ok().map(|kibibytes| kibibytes * 1024)
}
