//! Shows AdaBoost's row weights moving to the hard points: those near the border between two classes.

use tamiz::Model;
use tamiz::prelude::*;

fn main() -> tamiz::Result<()> {
    // The border is the diagonal of a square, which no one stump can follow.
    let x = datasets::friedman(1000, 5, 0.0, 1)?.features().to_array();
    let labels: Vec<bool> = x.rows().into_iter().map(|row| row[0] > row[1]).collect();
    let is_hard: Vec<bool> = x.rows().into_iter().map(|row| (row[0] - row[1]).abs() < 0.05).collect();
    let model = AdaBoost::new().n_rounds(100).fit(&Dataset::new(&x, &labels)?)?;

    println!("round  error  share of the weight near the border");
    let mut weights = vec![1.0; labels.len()];
    for (round, ((stump, say), error)) in (1..).zip(model.models().zip(model.weights()).zip(model.errors())) {
        let near: f64 = weights.iter().zip(&is_hard).filter(|(_, hard)| **hard).map(|(weight, _)| weight).sum();
        if [1, 2, 5, 10, 20, 50, 100].contains(&round) {
            println!("{round:5}  {error:.3}  {:.2}", near / weights.iter().sum::<f64>());
        }
        // Each round multiplies the weight of the rows that its stump got wrong.
        let mut shares = vec![0.0; 2 * labels.len()];
        stump.predict_batch(&(&x).into(), &mut shares)?;
        for ((weight, shares), &label) in weights.iter_mut().zip(shares.chunks(2)).zip(&labels) {
            *weight *= if (shares[1] > shares[0]) == label { 1.0 } else { say.exp() };
        }
    }
    Ok(())
}
