//! The worker that times tamiz, through its public API.

use std::hint::black_box;

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use tamiz::ndarray::{ArrayView2, s};
use tamiz::prelude::*;
use tamiz::sprs::CsMat;
use tamiz::{Classification, io::Body};

use crate::contest::Family;
use crate::trial::{Part, Trial};

pub(crate) const NAME: &str = "tamiz";
pub(crate) const WORKER_FLAG: &str = "--worker";

/// Test rows that are predicted one at a time.
const SINGLE_ROWS: usize = 1000;

pub(crate) fn work(trial: &Trial) -> Result<()> {
    match Family::from_str(&trial.family, false).map_err(|error| anyhow!(error))? {
        Family::Forest => time(trial, &RandomForest::new()),
        Family::Tree => time(trial, &DecisionTree::new()),
        Family::Knn | Family::KnnStandardised => time(trial, &KNeighbors::new()),
        Family::KnnManhattan => time(trial, &KNeighbors::new().metric(Metric::Manhattan)),
        Family::KnnChebyshev => time(trial, &KNeighbors::new().metric(Metric::Chebyshev)),
        Family::KnnMahalanobis => time(trial, &KNeighbors::new().metric(Metric::Mahalanobis)),
        Family::Boosting => time(trial, &GradientBoosting::new()),
        Family::Adaboost => time(trial, &AdaBoost::new().n_rounds(100)),
        Family::Bagging => time(trial, &Bagging::new(DecisionTree::new()).n_models(20)),
        Family::Bayes => time(trial, &GaussianNb::new()),
        Family::BayesText => time(trial, &MultinomialNb::new()),
        Family::StandardScaler => time_scaler(trial, &StandardScaler::new()),
        Family::MinMaxScaler => time_scaler(trial, &MinMaxScaler::new()),
        Family::RobustScaler => time_scaler(trial, &RobustScaler::new()),
    }
}

fn features(part: &Part, width: usize) -> Result<Features<'_>> {
    let Some([starts, columns]) = part.sparse.clone() else {
        return Ok(ArrayView2::from_shape((part.y.len(), width), &part.x)?.into());
    };
    Ok(CsMat::new((part.y.len(), width), starts, columns, part.x.iter().map(|&cell| f64::from(cell)).collect()).into())
}

fn time(trial: &Trial, learner: &impl Learner<Task = Classification, Model: Body>) -> Result<()> {
    let (train, test) = (features(&trial.train, trial.n_columns)?, features(&trial.test, trial.n_columns)?);
    let singles = (0..test.n_rows().min(SINGLE_ROWS)).map(|row| test.select(&[row])).collect::<Result<Vec<_>, _>>()?;
    let dense: Vec<Vec<f64>> = singles
        .iter()
        .filter(|row| row.as_sparse().is_none())
        .map(|row| row.to_array().into_iter().collect())
        .collect();
    trial.run(
        || Dataset::new(&train, &trial.train.y).and_then(|data| learner.fit(&data)).expect("the data is valid"),
        |model| model.predict(&test).expect("the rows fit the model"),
        |model, row| match dense.get(row % singles.len()) {
            Some(cells) => *model.predict_one(cells).expect("the row fits the model"),
            None => model.predict(&singles[row % singles.len()]).expect("the row fits the model")[0],
        },
        |model| {
            let loss = model.predict_proba(&test).and_then(|shares| log_loss(&trial.test.y, &shares, model.classes()));
            (model.to_bytes().ok().map(|bytes| bytes.len()), loss.ok())
        },
    );
    Ok(())
}

fn time_scaler(trial: &Trial, scaler: &impl Step) -> Result<()> {
    let x = features(&trial.train, trial.n_columns)?.to_array();
    trial.run(
        || scaler.fit(&x).expect("the data is valid"),
        |fitted| black_box(fitted.transform(&x)).map(|_| Vec::new()).expect("the rows fit the scaler"),
        |fitted, row| fitted.transform(x.slice(s![row..=row, ..])).expect("the row fits the scaler").n_rows() as u32,
        |_| (None, None),
    );
    Ok(())
}
