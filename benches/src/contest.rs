//! Running one entrant on one dataset.

use std::ffi::OsString;
use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::arrays::Arrays;
use crate::trial::IN_TIME;
use crate::{own, peers, process};

/// A model with fixed settings, which every entrant knows by name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Family {
    /// 100 unpruned trees on bootstrap samples, with the square root of the columns at each node
    Forest,
    /// 100 extremely randomised trees
    ExtraTrees,
    /// One unpruned tree
    Tree,
    /// 100 rounds of 31 leaves, at rate 0.1, with 255 bins, 20 rows in a leaf and L2 of 1
    Boosting,
    /// 100 stumps
    Adaboost,
    /// 20 unpruned trees on bootstrap samples
    Bagging,
    /// The 5 nearest neighbours by Euclidean distance
    Knn,
    /// The same, on standardised columns
    KnnStandardised,
    /// By Manhattan distance, on standardised columns
    KnnManhattan,
    /// By Chebyshev distance, on standardised columns
    KnnChebyshev,
    /// By Mahalanobis distance, on standardised columns
    KnnMahalanobis,
    /// Gaussian naive Bayes
    Bayes,
    /// Multinomial naive Bayes on sparse counts of words
    BayesText,
    /// The standard scaler on `f64`. Its "predict" is transforming the training rows
    StandardScaler,
    /// The min-max scaler, likewise
    MinMaxScaler,
    /// The robust scaler, likewise
    RobustScaler,
    /// A grid search on 5 folds: forests with 1 and 5 rows in a leaf, and the square root or the logarithm of the columns
    ForestSearch,
    /// A grid search on 5 folds: 1, 3, 5, 9 and 15 neighbours
    KnnSearch,
    /// Reading the dataset from a CSV file of 100 MB, as "fit"
    Csv,
}

/// One change to a family's settings, or to the way that it is called.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Variant {
    #[default]
    Plain,
    Regression,
    Entropy,
    Weights,
    Categories,
    OutOfBag,
    Importances,
    Pruning,
    K1,
    K100,
    Cosine,
    Minkowski,
    Pipeline,
    F64,
    ColumnMajor,
    Table,
    Batches1,
    Batches10,
    Batches1000,
    /// All but 10,000 rows are held out
    LargeBatch,
    /// "Fit" includes saving the model to bytes, and "predict" loading it
    Saved,
    /// Both are processes, from start to exit, with CSV files and a model file
    Program,
}

/// What is timed, and how.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Event {
    pub(crate) family: Family,
    pub(crate) variant: Variant,
    pub(crate) threads: usize,
    /// Whether everyone is held to AVX2.
    pub(crate) avx2: bool,
}

pub(crate) fn name_of(value: impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// What holds each library to AVX2. oneDAL has no such variable, and goes past AVX2 only on Intel's CPUs.
const AVX2: [(&str, &str); 5] = [
    ("TAMIZ_SIMD", "avx2"),
    ("MKL_ENABLE_INSTRUCTIONS", "AVX2"),
    ("OPENBLAS_CORETYPE", "Haswell"),
    ("FAISS_OPT_LEVEL", "avx2"),
    ("NPY_DISABLE_CPU_FEATURES", "X86_V4"),
];

impl Family {
    pub(crate) fn wants_standardised(self) -> bool {
        matches!(self, Self::KnnStandardised | Self::KnnManhattan | Self::KnnChebyshev | Self::KnnMahalanobis)
    }
}

/// What a worker prints, as one line of JSON. Times are in seconds.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Measures {
    /// Infinite for an entrant that only predicts.
    pub(crate) fit: f64,
    pub(crate) predict: f64,
    pub(crate) one_row: f64,
    pub(crate) peak_bytes: Option<f64>,
    pub(crate) model_bytes: Option<f64>,
    pub(crate) accuracy: Option<f64>,
    pub(crate) log_loss: Option<f64>,
}

impl Measures {
    pub(crate) fn keep_fastest(&mut self, other: &Self) {
        self.fit = self.fit.min(other.fit);
        self.predict = self.predict.min(other.predict);
        self.one_row = self.one_row.min(other.one_row);
    }
}

/// The measures, or why there are none.
pub(crate) type Outcome = Result<Measures, String>;

/// How the reason starts if a peer took too long.
pub(crate) const STOPPED: &str = "stopped";

pub(crate) struct Entrant {
    pub(crate) name: &'static str,
    /// The program and its first argument.
    pub(crate) command: [OsString; 2],
}

impl Entrant {
    pub(crate) fn own(event: Event) -> Result<Self> {
        if event.variant == Variant::Program {
            let build = ["build", "--quiet", "--release", "--package", "tamiz-cli"];
            process::run(Command::new(env!("CARGO")).args(build).current_dir(process::root()))?;
        }
        Ok(Self { name: own::NAME, command: [std::env::current_exe()?.into(), own::WORKER_FLAG.into()] })
    }

    pub(crate) fn run(
        &self,
        Event { family, variant, threads, avx2 }: Event,
        arrays: &Arrays,
        limit: Option<Duration>,
    ) -> Result<Outcome> {
        let [printed, complaints] = ["stdout", "stderr"].map(|name| arrays.folder.path().join(name));
        let mut command = Command::new(&self.command[0]);
        command.arg(&self.command[1]).arg(arrays.folder.path());
        command.args([
            self.name,
            &name_of(family),
            &name_of(variant),
            &arrays.n_columns.to_string(),
            &threads.to_string(),
        ]);
        for variable in ["RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"] {
            command.env(variable, threads.to_string());
        }
        // These can hold a peer's linear algebra to an older CPU.
        command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
        command.envs(AVX2.into_iter().filter(|_| avx2));
        command.env("RUST_PEERS", peers::rust_program());
        let mut child = command.stdout(File::create(&printed)?).stderr(File::create(&complaints)?).spawn()?;

        let start = Instant::now();
        let status = loop {
            match (child.try_wait()?, limit) {
                (Some(status), _) => break status,
                (None, Some(limit)) if start.elapsed() > limit && !fs::read_to_string(&printed)?.contains(IN_TIME) => {
                    child.kill().and_then(|()| child.wait())?;
                    return Ok(Err(format!("{STOPPED} after {} s", limit.as_secs())));
                }
                (None, _) => std::thread::sleep(Duration::from_millis(100)),
            }
        };
        let last_line = |path| fs::read_to_string(path).map(|text| text.lines().last().unwrap_or_default().to_owned());
        if !status.success() {
            return Ok(Err(format!("failed: {}", last_line(&complaints)?)));
        }
        let measures: Measures = serde_json::from_str(&last_line(&printed)?)
            .with_context(|| format!("{} printed no measures", self.name))?;
        Ok(Ok(Measures {
            fit: if self.name == peers::ONLY_PREDICTS { f64::INFINITY } else { measures.fit },
            ..measures
        }))
    }
}
