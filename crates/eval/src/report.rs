//! How evaluations print.

use std::fmt::{self, Display};

use tamiz_core::text::{aligned, figure, significant};
use tamiz_core::{Classes, Outcome, Task, Values};

use crate::{Average, ConfusionMatrix, Evaluation, Score};

/// A matrix of more classes prints as its largest mistakes.
const MAX_PRINTED_CLASSES: usize = 30;

const OF_CLASSES: [Score; 9] = [
    Score::Accuracy,
    Score::BalancedAccuracy,
    Score::F1(Average::Macro),
    Score::Matthews,
    Score::Kappa,
    Score::LogLoss,
    Score::Brier,
    Score::RocAuc,
    Score::AveragePrecision,
];
const OF_NUMBERS: [Score; 3] = [Score::MeanSquaredError, Score::MeanAbsoluteError, Score::R2];

impl<O: Outcome> Evaluation<O> {
    /// The usual scores of the task, apart from those that these rows do not define.
    pub fn summary(&self) -> Vec<(Score, f64)> {
        let scores = if O::Task::HAS_CLASSES { &OF_CLASSES[..] } else { &OF_NUMBERS };
        scores.iter().filter_map(|&score| Some((score, self.score(score).ok()?))).collect()
    }

    fn summary_lines(&self) -> Vec<Vec<String>> {
        let scores = self.summary().into_iter().map(|(score, value)| vec![score.to_string(), figure(value)]);
        std::iter::once(vec!["rows".to_owned(), self.n_rows().to_string()]).chain(scores).collect()
    }
}

impl Display for Evaluation<Values> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&aligned(&self.summary_lines(), 1))
    }
}

impl<L: Ord + Clone + Display> Display for Evaluation<Classes<L>> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut summary, confusion) = (self.summary_lines(), self.confusion());
        summary[1].extend(self.accuracy_interval(0.95).map(|interval| format!("(95%: {interval})")));
        if let (Some(line), [_, second]) =
            (summary.iter_mut().find(|line| line[0] == Score::AveragePrecision.to_string()), self.classes())
        {
            line.push(format!("(of {second})"));
        }

        let mut classes = vec![["class", "precision", "recall", "F1", "rows"].map(String::from).to_vec()];
        let scores = [confusion.precisions(), confusion.recalls(), confusion.f1_scores()];
        classes.extend(self.classes().iter().enumerate().map(|(class, label)| {
            let [precision, recall, f1] = scores.each_ref().map(|scores| figure(scores[class]));
            vec![label.to_string(), precision, recall, f1, count(confusion.supports()[class])]
        }));
        write!(f, "{}\n{}\n{confusion}", aligned(&summary, 1), aligned(&classes, 1))
    }
}

impl<L: Display> Display for ConfusionMatrix<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels: Vec<String> = self.labels().iter().map(L::to_string).collect();
        if labels.len() > MAX_PRINTED_CLASSES {
            let mut mistakes: Vec<_> = self.cells().filter(|(truth, predicted, _)| truth != predicted).collect();
            mistakes.sort_by(|a, b| b.2.total_cmp(&a.2));
            let mut lines = vec![["truth", "commonest mistakes", "rows"].map(String::from).to_vec()];
            let commonest = mistakes.into_iter().take(MAX_PRINTED_CLASSES);
            lines.extend(
                commonest.map(|(truth, other, n)| vec![labels[truth].clone(), labels[other].clone(), count(n)]),
            );
            return f.write_str(&aligned(&lines, 2));
        }
        let mut lines = vec![[&["truth \\ predicted".to_owned()], &labels[..]].concat()];
        lines.extend(labels.iter().enumerate().map(|(truth, label)| {
            let counts = (0..labels.len()).map(|predicted| count(self.count(truth, predicted)));
            std::iter::once(label.clone()).chain(counts).collect()
        }));
        f.write_str(&aligned(&lines, 1))
    }
}

fn count(weight: f64) -> String {
    significant(weight, if weight.fract() == 0.0 { 15 } else { 5 })
}
