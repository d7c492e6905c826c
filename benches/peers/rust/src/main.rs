//! Times one peer from Rust. Neither linfa nor smartcore uses more than one thread for these models.

#[path = "../../../src/trial.rs"]
mod trial;

use std::cell::RefCell;

use linfa::prelude::{Fit, Predict};
use ndarray::{Array1, Array2, s};
use ort::session::Session;
use ort::value::TensorRef;
use rand::SeedableRng;
use smartcore::ensemble::random_forest_classifier::RandomForestClassifier;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::neighbors::knn_classifier::{KNNClassifier, KNNClassifierParameters};
use smartcore::tree::decision_tree_classifier::DecisionTreeClassifier;
use trial::Trial;

fn main() -> std::io::Result<()> {
    let trial = Trial::from_arguments(std::env::args().skip(2))?;
    match trial.entrant.as_str() {
        "linfa" => linfa(&trial),
        "onnxruntime" => onnx_runtime(&trial),
        _ => smartcore(&trial),
    }
    Ok(())
}

/// A batch gets all threads, and a single row one, as in tamiz.
fn onnx_runtime(trial: &Trial) {
    let environment = ort::init().with_telemetry(false).build().unwrap();
    let open = |threads| {
        let mut builder = Session::builder(&environment).unwrap().with_intra_threads(threads).unwrap();
        RefCell::new(builder.commit_from_file(trial.folder.join("model.onnx")).unwrap())
    };
    let (for_batches, for_rows) = (open(std::env::var("OMP_NUM_THREADS").unwrap().parse().unwrap()), open(1));
    let labels = |session: &RefCell<Session>, cells: &[f32]| -> Vec<u32> {
        let x = TensorRef::from_array_view(([cells.len() / trial.n_columns, trial.n_columns], cells)).unwrap();
        let mut session = session.borrow_mut();
        let outputs = session.run(ort::inputs![x]).unwrap();
        outputs[0].try_extract_tensor::<i64>().unwrap().1.iter().map(|&label| label as u32).collect()
    };
    trial.run(
        || (),
        |()| labels(&for_batches, &trial.test.x),
        |(), row| labels(&for_rows, &trial.test.x[row * trial.n_columns..][..trial.n_columns])[0],
        |()| (None, None),
    );
}

fn linfa(trial: &Trial) {
    let matrix =
        |cells: &[f32]| Array2::from_shape_vec((cells.len() / trial.n_columns, trial.n_columns), cells.to_vec());
    let labels: Array1<usize> = trial.train.y.iter().map(|&label| label as usize).collect();
    let (train, test) = (linfa::Dataset::new(matrix(&trial.train.x).unwrap(), labels), matrix(&trial.test.x).unwrap());
    macro_rules! time {
        ($parameters:expr) => {
            trial.run(
                || $parameters.fit(&train).unwrap(),
                |model| Array1::<usize>::iter(&model.predict(&test)).map(|&label| label as u32).collect(),
                |model, row| Array1::<usize>::sum(&model.predict(&test.slice(s![row..=row, ..]).to_owned())) as u32,
                |_| (None, None),
            )
        };
    }
    let tree = linfa_trees::DecisionTree::params;
    match trial.family.as_str() {
        "tree" => time!(tree()),
        "bayes" => time!(linfa_bayes::GaussianNb::params()),
        // It draws columns once for each tree and not at each node, so no setting matches. Each tree gets half.
        _ => time!(
            linfa_ensemble::RandomForestParams::new_fixed_rng(tree(), rand::rngs::SmallRng::seed_from_u64(0))
                .ensemble_size(100)
                .bootstrap_proportion(1.0)
                .feature_proportion(0.5)
        ),
    }
}

fn smartcore(trial: &Trial) {
    let width = trial.n_columns;
    let matrix = |cells: &[f32]| DenseMatrix::new(cells.len() / width, width, cells.to_vec(), false).unwrap();
    let (train, test) = (matrix(&trial.train.x), matrix(&trial.test.x));
    let rows: Vec<_> = trial.test.x.chunks(width).map(matrix).collect();
    macro_rules! time {
        ($model:ident, $parameters:expr) => {
            trial.run(
                || $model::fit(&train, &trial.train.y, $parameters).unwrap(),
                |model| model.predict(&test).unwrap(),
                |model, row| model.predict(&rows[row]).unwrap()[0],
                |_| (None, None),
            )
        };
    }
    match trial.family.as_str() {
        "tree" => time!(DecisionTreeClassifier, Default::default()),
        "knn" | "knn-standardised" => time!(KNNClassifier, KNNClassifierParameters::default().with_k(5)),
        _ => time!(RandomForestClassifier, Default::default()),
    }
}
