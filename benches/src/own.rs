//! The worker that times tamiz, through its public API.

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use tamiz::ndarray::ArrayView2;
use tamiz::prelude::*;
use tamiz::{Classification, io::Body};

use crate::contest::Family;
use crate::trial::Trial;

pub(crate) const NAME: &str = "tamiz";
pub(crate) const WORKER_FLAG: &str = "--worker";

pub(crate) fn work(trial: &Trial) -> Result<()> {
    match Family::from_str(&trial.family, false).map_err(|error| anyhow!(error))? {
        Family::Forest => time(trial, &RandomForest::new()),
        Family::Tree => time(trial, &DecisionTree::new()),
    }
}

fn time(trial: &Trial, learner: &impl Learner<Task = Classification, Model: Body>) -> Result<()> {
    let width = trial.n_columns;
    let train = ArrayView2::from_shape((trial.train.y.len(), width), &trial.train.x)?;
    let test = ArrayView2::from_shape((trial.test.y.len(), width), &trial.test.x)?;
    let rows: Vec<f64> = trial.test.x.iter().map(|&cell| cell.into()).collect();
    trial.run(
        || Dataset::new(train, &trial.train.y).and_then(|data| learner.fit(&data)).expect("the data is valid"),
        |model| model.predict(test).expect("the rows fit the model"),
        |model, row| *model.predict_one(&rows[row * width..][..width]).expect("the row fits the model"),
        |model| model.to_bytes().ok().map(|bytes| bytes.len()),
    );
    Ok(())
}
