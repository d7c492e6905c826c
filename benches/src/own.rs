//! The worker that times tamiz, through its public API.

use std::hint::black_box;
use std::process::Command;

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use tamiz::ensemble::{BoostingLearner, ForestLearner};
use tamiz::ndarray::{Array2, ArrayView2, ShapeBuilder, s};
use tamiz::neighbors::KnnLearner;
use tamiz::prelude::*;
use tamiz::sprs::CsMat;
use tamiz::tree::TreeLearner;
use tamiz::{Fitted, OutOfBagError, Outcome, Task};

use crate::contest::{Family, Variant};
use crate::trial::{Part, Trial};

pub(crate) const NAME: &str = "tamiz";
pub(crate) const WORKER_FLAG: &str = "--worker";

/// Test rows that are predicted one at a time, which are too many for a cache or a branch predictor to learn.
const SINGLE_ROWS: usize = 20_000;

/// With the `categories` variant, a column of up to this many values is categorical.
const MAX_LEVELS: usize = 64;

pub(crate) fn work(trial: &Trial) -> Result<()> {
    let family = Family::from_str(&trial.family, false).map_err(|error| anyhow!(error))?;
    let variant = Variant::from_str(&trial.variant, false).map_err(|error| anyhow!(error))?;
    let forest = |(leaf, columns)| RandomForest::new().min_samples_leaf(leaf).max_features(columns);
    let classifier = match (family, variant) {
        (Family::StandardScaler, _) => return time_scaler(trial, &StandardScaler::new()),
        (Family::MinMaxScaler, _) => return time_scaler(trial, &MinMaxScaler::new()),
        (Family::RobustScaler, _) => return time_scaler(trial, &RobustScaler::new()),
        (Family::Csv, _) => return time_reader(trial),
        (_, Variant::Program) => return time_program(trial),
        (_, Variant::Saved) => return time_saved(trial, &learner(family, variant)),
        (_, Variant::Regression) => return time::<Values>(trial, variant, &learner(family, variant)),
        (Family::Bayes, _) => AnyLearner::new(GaussianNb::new()),
        (Family::BayesText, _) => AnyLearner::new(MultinomialNb::new()),
        (Family::ForestSearch, _) => {
            AnyLearner::new(GridSearch::over(([1, 5], [MaxFeatures::Sqrt, MaxFeatures::Log2]).combinations(), forest))
        }
        (Family::KnnSearch, _) => AnyLearner::new(GridSearch::over([1, 3, 5, 9, 15], |k| KNeighbors::new().k(k))),
        (Family::Forest, Variant::Entropy) => AnyLearner::new(RandomForest::new().criterion(Criterion::Entropy)),
        _ => learner(family, variant),
    };
    time::<Classes<u32>>(trial, variant, &classifier)
}

fn learner<T: Task>(family: Family, variant: Variant) -> AnyLearner<T> {
    let (tree, knn) = (TreeLearner::<T>::new(), KnnLearner::<T>::new());
    match (family, variant) {
        (Family::Forest, _) => AnyLearner::new(ForestLearner::<T, false>::new()),
        (Family::ExtraTrees, _) => AnyLearner::new(ForestLearner::<T, true>::new()),
        (Family::Tree, Variant::Pruning) => AnyLearner::new(tree.ccp_alpha(1e-4)),
        (Family::Tree, _) => AnyLearner::new(tree),
        (Family::Boosting, _) => AnyLearner::new(BoostingLearner::<T>::new()),
        (Family::Adaboost, _) => {
            AnyLearner::new(AdaBoost::of(tree.max_depth(if T::HAS_CLASSES { 1 } else { 3 })).n_rounds(100))
        }
        (Family::Bagging, _) => AnyLearner::new(Bagging::new(tree).n_models(20)),
        (Family::KnnManhattan, _) => AnyLearner::new(knn.metric(Metric::Manhattan)),
        (Family::KnnChebyshev, _) => AnyLearner::new(knn.metric(Metric::Chebyshev)),
        (Family::KnnMahalanobis, _) => AnyLearner::new(knn.metric(Metric::Mahalanobis)),
        (_, Variant::Cosine) => AnyLearner::new(knn.metric(Metric::Cosine)),
        (_, Variant::Minkowski) => AnyLearner::new(knn.metric(Metric::Minkowski(3.0))),
        (_, Variant::K1) => AnyLearner::new(knn.k(1)),
        (_, Variant::K100) => AnyLearner::new(knn.k(100)),
        (_, Variant::Pipeline) => AnyLearner::new(Pipeline::new().step(StandardScaler::new()).learner(knn)),
        _ => AnyLearner::new(knn),
    }
}

/// Labels or numbers, to and from the words of the files.
trait Words: tamiz::io::StoredOutcome {
    fn dataset<'a>(x: &'a Features<'_>, words: &[u32]) -> tamiz::Result<Dataset<'a, Self>>;
    fn word(prediction: &Self::Prediction) -> u32;
    fn predict_one(model: &Fitted<AnyModel, Self>, row: &[f64]) -> tamiz::Result<u32>;
}

impl Words for Classes<u32> {
    fn dataset<'a>(x: &'a Features<'_>, words: &[u32]) -> tamiz::Result<Dataset<'a, Self>> {
        Dataset::new(x, words)
    }

    fn word(class: &u32) -> u32 {
        *class
    }

    fn predict_one(model: &AnyClassifier<u32>, row: &[f64]) -> tamiz::Result<u32> {
        model.predict_one(row).copied()
    }
}

impl Words for Values {
    fn dataset<'a>(x: &'a Features<'_>, words: &[u32]) -> tamiz::Result<Dataset<'a, Self>> {
        Dataset::regression(x, words.iter().copied().map(f32::from_bits).collect::<Vec<_>>())
    }

    fn word(value: &f64) -> u32 {
        (*value as f32).to_bits()
    }

    fn predict_one(model: &AnyRegressor, row: &[f64]) -> tamiz::Result<u32> {
        model.predict_one(row).map(|value| Self::word(&value))
    }
}

fn features<'a>(trial: &Trial, part: &'a Part, variant: Variant) -> Result<Features<'a>> {
    let shape = (part.y.len(), trial.n_columns);
    if let Some([starts, columns]) = part.sparse.clone() {
        return Ok(CsMat::new(shape, starts, columns, part.x.iter().map(|&cell| f64::from(cell)).collect()).into());
    }
    let (x, names) = (ArrayView2::from_shape(shape, &part.x)?, (0..trial.n_columns).map(|column| format!("x{column}")));
    let has_levels = |&(column, _): &(usize, String)| {
        let values = trial.train.x[column..].iter().step_by(trial.n_columns).map(|cell| cell.to_bits());
        variant == Variant::Categories && values.collect::<std::collections::HashSet<_>>().len() <= MAX_LEVELS
    };
    Ok(match variant {
        Variant::F64 => x.mapv(f64::from).into(),
        Variant::ColumnMajor => Array2::from_shape_fn(shape.f(), |at| x[at]).into(),
        Variant::Table | Variant::Categories => {
            let table = Table::from_array(x, names.clone())?;
            names
                .enumerate()
                .filter(has_levels)
                .try_fold(table, |table, (_, name)| table.with_categorical(&name))?
                .into()
        }
        _ => x.into(),
    })
}

fn time<O: Words>(trial: &Trial, variant: Variant, learner: &AnyLearner<<O as Outcome>::Task>) -> Result<()> {
    let (train, test) = (features(trial, &trial.train, variant)?, features(trial, &trial.test, variant)?);
    let in_batches = |size: usize, n_rows: usize| {
        (0..n_rows).collect::<Vec<_>>().chunks(size).map(|rows| test.select(rows)).collect::<tamiz::Result<Vec<_>>>()
    };
    let batches = match variant {
        Variant::Batches1 => in_batches(1, test.n_rows())?,
        Variant::Batches10 => in_batches(10, test.n_rows())?,
        Variant::Batches1000 => in_batches(1000, test.n_rows())?,
        _ => Vec::new(),
    };
    let singles = in_batches(1, test.n_rows().min(SINGLE_ROWS))?;
    let takes_numbers = test.as_sparse().is_none() && variant != Variant::Categories;
    let dense: Vec<Vec<f64>> =
        singles.iter().filter(|_| takes_numbers).map(|row| row.to_array().into_iter().collect()).collect();

    let fit = || {
        let mut data = O::dataset(&train, &trial.train.y)?;
        if variant == Variant::Weights {
            data =
                data.with_weights((0..train.n_rows()).map(|row| 1.0 + (row % 7) as f64 / 4.0).collect::<Vec<_>>())?;
        }
        let model = learner.fit(&data)?;
        black_box((variant == Variant::Importances).then(|| model.importances()));
        black_box((variant == Variant::OutOfBag).then(|| AnyModel::out_of_bag_error(&model, &data)))
            .transpose()
            .map(|_| model)
    };
    let predict = |model: &Fitted<AnyModel, O>, x: &Features<'_>| {
        model.predict(x).expect("the rows fit the model").iter().map(O::word).collect::<Vec<_>>()
    };
    trial.run(
        || fit().expect("the data is valid"),
        |model| {
            if batches.is_empty() {
                predict(model, &test)
            } else {
                batches.iter().flat_map(|batch| predict(model, batch)).collect()
            }
        },
        |model, row| match dense.get(row % singles.len()) {
            Some(cells) => O::predict_one(model, cells).expect("the row fits the model"),
            None => predict(model, &singles[row % singles.len()])[0],
        },
        |model| {
            let loss = O::dataset(&test, &trial.test.y).and_then(|test| evaluate(model, &test)?.score(Score::LogLoss));
            (model.to_bytes().ok().map(|bytes| bytes.len()), loss.ok())
        },
    );
    Ok(())
}

fn time_saved(trial: &Trial, learner: &AnyLearner) -> Result<()> {
    let (train, test) = (features(trial, &trial.train, Variant::Plain)?, features(trial, &trial.test, Variant::Plain)?);
    let fit = || anyhow::Ok(learner.fit(&Dataset::new(&train, &trial.train.y)?)?.to_bytes()?);
    let predict = |bytes: &[u8]| anyhow::Ok(AnyClassifier::<u32>::from_bytes(bytes)?.predict(&test)?);
    trial.run(
        || fit().expect("the data is valid"),
        |bytes| predict(bytes).expect("the model is whole"),
        |_, _| 0,
        |bytes| (Some(bytes.len()), None),
    );
    Ok(())
}

fn time_program(trial: &Trial) -> Result<()> {
    let program = std::env::current_exe()?.with_file_name("tamiz");
    let run = |arguments: &[&str]| {
        let output = Command::new(&program).args(arguments).current_dir(&trial.folder).output().expect("it is built");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    trial.run(
        || run(&["fit", "train.csv", "--target", "y", "--model", &trial.family, "--out", "model"]),
        |_| run(&["predict", "model", "test.csv"]).lines().filter_map(|label| label.parse().ok()).collect(),
        |_, _| 0,
        |_| (None, None),
    );
    Ok(())
}

fn time_scaler(trial: &Trial, scaler: &impl Step) -> Result<()> {
    let x = features(trial, &trial.train, Variant::Plain)?.to_array();
    trial.run(
        || scaler.fit(&x).expect("the data is valid"),
        |fitted| black_box(fitted.transform(&x)).map(|_| Vec::new()).expect("the rows fit the scaler"),
        |fitted, row| fitted.transform(x.slice(s![row..=row, ..])).expect("the row fits the scaler").n_rows() as u32,
        |_| (None, None),
    );
    Ok(())
}

fn time_reader(trial: &Trial) -> Result<()> {
    trial.run(
        || read_csv(trial.folder.join("table.csv")).expect("the table is valid"),
        |_| Vec::new(),
        |_, _| 0,
        |_| (None, None),
    );
    Ok(())
}
