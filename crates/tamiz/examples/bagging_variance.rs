//! Measures how bagging lowers the variance of a tree's predictions from one training set to the next.

use tamiz::ndarray::{Array2, Axis};
use tamiz::prelude::*;

const TRAINING_SETS: usize = 30;

fn main() -> tamiz::Result<()> {
    let truth = datasets::friedman(500, 10, 0.0, 0)?;
    println!("models  variance  squared bias");
    for n_models in [1, 2, 5, 10, 25, 50] {
        let mut predictions = Array2::zeros((TRAINING_SETS, truth.n_rows()));
        for (seed, mut row) in (1..).zip(predictions.rows_mut()) {
            let model = Bagging::new(DecisionTreeRegressor::new())
                .n_models(n_models)
                .seed(seed)
                .fit(&datasets::friedman(300, 10, 1.0, seed)?)?;
            row.assign(&tamiz::ndarray::aview1(&model.predict(&truth)?));
        }
        let variance = predictions.var_axis(Axis(0), 1.0).sum() / truth.n_rows() as f64;
        let squared_bias = mean_squared_error(truth.targets(), predictions.sum_axis(Axis(0)) / TRAINING_SETS as f64)?;
        println!("{n_models:6}  {variance:8.2}  {squared_bias:12.2}");
    }
    Ok(())
}
