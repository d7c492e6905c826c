//! Choosing k: every k is scored from one search.

use tamiz_core::distance::{Choice, Measure, Metric};
use tamiz_core::{Classes, Dataset, Error, Learner, Result, most_likely, scratch};

use crate::KNeighbors;
use crate::candidates::Goal;

/// Rows whose verdicts are held at once, times the largest k.
const VERDICTS_PER_PASS: usize = 1 << 24;

/// The accuracy of predicting each training row from all the others.
#[derive(Debug, Clone, PartialEq)]
pub struct LeaveOneOut {
    accuracies: Vec<f64>,
}

impl LeaveOneOut {
    /// The weighted accuracy for k = 1, 2, 3 and so on.
    pub fn accuracies(&self) -> &[f64] {
        &self.accuracies
    }

    /// The k with the highest accuracy, the lowest on a tie.
    pub fn best_k(&self) -> usize {
        most_likely(&self.accuracies) + 1
    }
}

impl<M: Measure> KNeighbors<M> {
    /// The exact leave-one-out accuracy of these settings for every k up to `max_k`.
    ///
    /// # Errors
    /// `max_k` is not below the number of rows, the metric learns a covariance (which each left-out row would change),
    /// or [`fit`](Learner::fit) fails.
    pub fn leave_one_out<L: Ord + Clone>(&self, data: &Dataset<'_, Classes<L>>, max_k: usize) -> Result<LeaveOneOut> {
        let learns = match self.search.metric.choice() {
            Choice::BuiltIn(Metric::MahalanobisWith(covariance)) => covariance.is_learned(),
            choice => *choice.metric() == Metric::Mahalanobis,
        };
        Error::require(
            !learns,
            "the metric",
            format_args!("learned from the rows"),
            "fixed for leave-one-out: give the covariance",
        )?;
        let model = self.clone().k(1).fit(data)?;
        let n_points = model.searcher.n_points();
        let requirement = format!("from 1 to {}, the number of other rows", n_points - 1);
        Error::require((1..n_points).contains(&max_k), "max_k", max_k, &requirement)?;

        let rows = model.voters.rows.clone().unwrap_or_else(|| (0..n_points).collect());
        let (class_of, weight_of) =
            (|point: usize| data.targets()[rows[point]] as usize, |point: usize| data.sample().weight(rows[point]));
        let (targets, n_classes, voters) = (data.targets(), data.classes().len(), &model.voters);
        let (mut right, pass_rows) = (vec![0.0; max_k], VERDICTS_PER_PASS.div_ceil(max_k));
        for (first, listed) in (0..).step_by(pass_rows).zip(rows.chunks(pass_rows)) {
            let mut verdicts = vec![0; listed.len() * max_k];
            let (x, goal) = (data.features().select(listed)?, Goal::nearest(max_k + 1));
            model.searcher.for_each(model.metric.choice(), &x, goal, &mut verdicts, |query, found, verdicts| {
                let others = found.iter().filter(|neighbor| neighbor.row != first + query);
                scratch::with_zeros(n_classes, |votes| {
                    let (nearest, mut leader) = (others.clone().next().unwrap_or(&found[0]), 0);
                    for (neighbor, verdict) in others.zip(verdicts) {
                        let class = targets[rows[neighbor.row]] as usize;
                        votes[class] += voters.say(neighbor, nearest);
                        if (votes[class], leader) > (votes[leader], class) {
                            leader = class;
                        }
                        *verdict = leader;
                    }
                });
            })?;
            for (point, verdicts) in (first..).zip(verdicts.chunks_exact(max_k)) {
                let hits = right.iter_mut().zip(verdicts).filter(|(_, verdict)| **verdict == class_of(point));
                hits.for_each(|(right, _)| *right += weight_of(point));
            }
        }
        let total: f64 = (0..n_points).map(weight_of).sum();
        Ok(LeaveOneOut { accuracies: right.iter().map(|right| right / total).collect() })
    }
}
