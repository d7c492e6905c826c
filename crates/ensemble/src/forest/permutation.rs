//! Out-of-bag permutation importance (Breiman, 2001, section 10).

use tamiz_core::Result;
use tamiz_core::random::SliceRandom;

use super::bags::{Bags, LeftOut};
use crate::out_of_bag::nothing_out_of_bag;

/// For each column, the mean and the standard deviation over the trees of the rise in error.
pub(super) fn importances(bags: &Bags<'_>) -> Result<Vec<(f64, Option<f64>)>> {
    // Welford's running mean and sum of squared deviations.
    let (mut moments, mut n_trees) = (vec![(0.0, 0.0); bags.x.n_columns()], 0.0);
    for rises in bags.map_trees(|left_out| rises_in_error(bags, left_out)).flatten() {
        n_trees += 1.0;
        for ((mean, squares), rise) in moments.iter_mut().zip(rises) {
            let step = rise - *mean;
            *mean += step / n_trees;
            *squares += step * (rise - *mean);
        }
    }
    if n_trees == 0.0 {
        return Err(nothing_out_of_bag());
    }
    let summary = |(mean, squares): (f64, f64)| (mean, (n_trees > 1.0).then(|| (squares / (n_trees - 1.0)).sqrt()));
    let importances: Vec<_> = moments.into_iter().map(summary).collect();
    let finite = importances.iter().all(|(mean, spread)| mean.is_finite() && spread.is_none_or(f64::is_finite));
    tamiz_core::Error::require(finite, "the scale of the targets", "too large", "small enough to square twice")?;
    Ok(importances)
}

/// How much one tree's error rises when each column is shuffled among its out-of-bag rows, if it has any.
fn rises_in_error(bags: &Bags<'_>, LeftOut { tree, rows, mut generator }: LeftOut<'_>) -> Option<Vec<f64>> {
    let weight = |row: usize| bags.weights.map_or(1.0, |weights| weights[row]);
    let total_weight: f64 = rows.iter().map(|&row| weight(row)).sum();
    // Columns are measured one at a time, so one shuffle serves them all.
    let mut donors = rows.clone();
    donors.shuffle(&mut generator);

    let mut outputs = vec![0.0; bags.n_outputs];
    let mut loss = |row: usize, donor: usize, shuffled: Option<usize>| {
        outputs.fill(0.0);
        let leaf = tree.leaf_for(|column| bags.x.cell(if Some(column) == shuffled { donor } else { row }, column));
        leaf.for_each_vote(bags.voting, |output, vote| outputs[output] = vote);
        bags.targets.loss(row, &outputs)
    };
    let (mut rises, mut read) = (vec![0.0; bags.x.n_columns()], Vec::new());
    for (&row, &donor) in rows.iter().zip(&donors) {
        // Only a column on the row's path, where the donor's value turns the other way, can change its leaf.
        read.clear();
        let splits = tree.path(|column| bags.x.cell(row, column)).filter_map(|node| tree.split(node));
        read.extend(splits.filter_map(|(split, _)| {
            let [own, donated] = [row, donor].map(|row| split.side(bags.x.cell(row, split.column())));
            (own != donated).then_some(split.column())
        }));
        read.sort_unstable();
        read.dedup();
        let intact = loss(row, donor, None);
        for &column in &read {
            rises[column] += weight(row) / total_weight * (loss(row, donor, Some(column)) - intact);
        }
    }
    (!rows.is_empty()).then_some(rises)
}
