//! Running one entrant on one dataset.

use std::ffi::OsString;
use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::own;
use crate::problems::Arrays;

/// A model with fixed settings, which every entrant knows by name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Family {
    /// 100 unpruned trees on bootstrap samples, with the square root of the columns at each node
    Forest,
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
}

impl Family {
    pub(crate) fn wants_standardised(self) -> bool {
        matches!(self, Self::KnnStandardised | Self::KnnManhattan | Self::KnnChebyshev | Self::KnnMahalanobis)
    }

    pub(crate) fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

/// What a worker prints, as one line of JSON. Times are in seconds.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Measures {
    pub(crate) fit: f64,
    pub(crate) predict: f64,
    pub(crate) one_row: f64,
    pub(crate) peak_bytes: Option<f64>,
    pub(crate) model_bytes: Option<f64>,
    pub(crate) accuracy: Option<f64>,
    pub(crate) log_loss: Option<f64>,
}

/// The measures, or why there are none.
pub(crate) type Outcome = Result<Measures, String>;

pub(crate) struct Entrant {
    pub(crate) name: &'static str,
    /// The program and its first argument.
    pub(crate) command: [OsString; 2],
}

impl Entrant {
    pub(crate) fn own() -> Result<Self> {
        Ok(Self { name: own::NAME, command: [std::env::current_exe()?.into(), own::WORKER_FLAG.into()] })
    }

    pub(crate) fn run(
        &self,
        family: Family,
        arrays: &Arrays,
        threads: usize,
        limit: Option<Duration>,
    ) -> Result<Outcome> {
        let [printed, complaints] = ["stdout", "stderr"].map(|name| arrays.folder.path().join(name));
        let mut command = Command::new(&self.command[0]);
        command.arg(&self.command[1]).arg(arrays.folder.path());
        command.args([self.name, &family.name(), &arrays.n_columns.to_string(), &threads.to_string()]);
        for variable in ["RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"] {
            command.env(variable, threads.to_string());
        }
        // These can hold a peer's linear algebra to an older CPU.
        command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
        let mut child = command.stdout(File::create(&printed)?).stderr(File::create(&complaints)?).spawn()?;

        let start = Instant::now();
        let status = loop {
            match (child.try_wait()?, limit) {
                (Some(status), _) => break status,
                (None, Some(limit)) if start.elapsed() > limit => {
                    child.kill().and_then(|()| child.wait())?;
                    return Ok(Err(format!("stopped after {} s", limit.as_secs())));
                }
                (None, _) => std::thread::sleep(Duration::from_millis(100)),
            }
        };
        let last_line = |path| fs::read_to_string(path).map(|text| text.lines().last().unwrap_or_default().to_owned());
        if !status.success() {
            return Ok(Err(format!("failed: {}", last_line(&complaints)?)));
        }
        serde_json::from_str(&last_line(&printed)?)
            .map(Ok)
            .with_context(|| format!("{} printed no measures", self.name))
    }
}
