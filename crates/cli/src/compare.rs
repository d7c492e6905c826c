//! `tamiz compare`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail};
use clap::ValueEnum;
use serde_json::{Map, Value as Json, json};
use tamiz::Task;
use tamiz::eval::{CrossValidation, FoldScores, cross_validate_with};
use tamiz::prelude::*;
use tamiz::text::{aligned, figure, printable};

use crate::input::FILE_HELP;
use crate::job::{self, Job, Positive};
use crate::learners::{ModelKind, Needs};
use crate::progress::Bar;
use crate::scores::{self, Judging};
use crate::training::Training;
use crate::{output, report};

#[derive(clap::Args)]
pub(crate) struct Compare {
    #[arg(help = format!("{FILE_HELP} [default: the embedded penguins]"), requires = "target")]
    file: Option<PathBuf>,

    /// The column to predict
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,

    /// Also write one HTML page with the results and their pictures
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Compare only these, with commas between them [default: all]
    #[arg(long, value_enum, value_delimiter = ',', hide_possible_values = true)]
    models: Vec<ModelKind>,

    #[command(flatten)]
    judging: Judging,

    #[command(flatten)]
    positive: Positive,

    #[command(flatten)]
    training: Training,
}

/// One kind of model that was cross-validated.
pub(crate) struct Entry<J: Job> {
    pub(crate) kind: ModelKind,
    pub(crate) learner: AnyLearner<J::Task>,
    pub(crate) scores: FoldScores,
    pub(crate) out_of_fold: Evaluation<J>,
    seconds: f64,
}

pub(crate) struct Comparison<J: Job> {
    pub(crate) data: Dataset<'static, J>,
    pub(crate) folds: Folds,
    pub(crate) score: Score,
    n_folds: usize,
    /// From best to worst, and never empty.
    pub(crate) ranked: Vec<Entry<J>>,
    pub(crate) failures: Vec<(ModelKind, String)>,
}

impl Compare {
    pub(crate) fn run(self) -> Result<()> {
        if self.training.regression { self.compare::<Values>() } else { self.compare::<Classes<String>>() }
    }

    fn compare<J: Job>(&self) -> Result<()> {
        self.report.iter().try_for_each(|report| output::check_destination(report, self.file.as_deref()))?;
        let usual = if J::Task::HAS_CLASSES { "species" } else { "body_mass_g" };
        let comparison = self
            .cross_validate(self.training.load::<J>(self.file.as_deref(), self.target.as_deref().unwrap_or(usual))?)?;
        if let Some(path) = &self.report {
            let source = self
                .file
                .as_deref()
                .and_then(|file| file.file_name())
                .map_or("penguins".into(), |name| name.to_string_lossy());
            tamiz::io::write_whole(path, report::page(&source, &comparison).as_bytes())?;
            output::note(&format!("Wrote the report to {}", output::shown(path)));
        }
        output::report(self.judging.json, || comparison.to_json(), || comparison.to_text())
    }

    fn cross_validate<J: Job>(&self, data: Dataset<'static, J>) -> Result<Comparison<J>> {
        let ((folds, n_folds), needs) =
            (self.judging.folds(&data, self.training.seed)?, Needs::of(&data, true, self.training.seed));
        let score = self.judging.score::<J::Task>(self.positive.class(data.outcome())?)?;
        let is_wanted = |kind: &ModelKind| match self.models.is_empty() {
            true => J::Task::HAS_CLASSES || *kind != ModelKind::Bayes,
            false => self.models.contains(kind) || *kind == ModelKind::Baseline,
        };
        let (mut ranked, mut failures) = (Vec::new(), Vec::new());
        for kind in ModelKind::value_variants().iter().copied().filter(is_wanted) {
            let (learner, start) = (kind.configure::<J>(&[], &needs)?, Instant::now());
            let validated = cross_validate_with(&learner, &data, &folds, &Bar::new(kind.name()));
            let seconds = start.elapsed().as_secs_f64();
            match validated.and_then(|own: CrossValidation<J>| Ok((own.scores(score)?, own.out_of_fold()))) {
                Ok((scores, out_of_fold)) => ranked.push(Entry { kind, learner, scores, out_of_fold, seconds }),
                Err(reason) => failures.push((kind, reason.to_string())),
            }
        }
        if let ([], [(_, reason), ..]) = (&ranked[..], &failures[..]) {
            bail!("{reason}");
        }
        // A model has to beat the baseline to rank above it.
        ranked.sort_by_key(|entry| entry.kind != ModelKind::Baseline);
        ranked.sort_by(|a, b| score.merit(b.scores.mean()).total_cmp(&score.merit(a.scores.mean())));
        Ok(Comparison { data, folds, score, n_folds, ranked, failures })
    }
}

impl<J: Job> Comparison<J> {
    pub(crate) fn score_name(&self) -> String {
        scores::name(self.score, &self.data.outcome().labels())
    }

    pub(crate) fn summary(&self) -> String {
        let (schema, size) = (self.data.schema(), job::describe(&self.data).0);
        format!("Predicting {:?} from {size}, on {} folds.", schema.target().unwrap_or_default(), self.n_folds)
    }

    /// The header, and a line for each model. Scores besides the chosen one are of all folds together.
    pub(crate) fn table(&self) -> Vec<Vec<String>> {
        let others = match J::Task::HAS_CLASSES {
            true => vec![Score::Accuracy, Score::BalancedAccuracy, Score::RocAuc, Score::LogLoss],
            false => vec![Score::MeanSquaredError, Score::MeanAbsoluteError, Score::R2],
        };
        let others = others.into_iter().filter(|other| other.to_string() != self.score.to_string());
        let header =
            ["model".to_owned(), self.score_name()].into_iter().chain(others.clone().map(|score| score.to_string()));
        let lines = self.ranked.iter().map(|entry| {
            let scores = others.clone().map(|score| entry.out_of_fold.score(score).map_or("n/a".to_owned(), figure));
            [entry.kind.name(), entry.scores.to_string()]
                .into_iter()
                .chain(scores)
                .chain([format!("{:.3}", entry.seconds)])
                .collect()
        });
        std::iter::once(header.chain(["seconds".to_owned()]).collect()).chain(lines).collect()
    }

    fn to_text(&self) -> String {
        let failures =
            self.failures.iter().map(|(kind, reason)| format!("{} failed: {}\n", kind.name(), printable(reason)));
        format!("{}\n\n{}{}", printable(&self.summary()), aligned(&self.table(), 1), failures.collect::<String>())
    }

    fn to_json(&self) -> Json {
        let ranked = self.ranked.iter().map(|entry| {
            let all: Map<_, _> = entry.out_of_fold.summary().into_iter().map(|(score, value)| (scores::key(score), json!(value))).collect();
            json!({ "model": entry.kind.name(), "score": scores::to_json(&entry.scores), "out_of_fold": all, "seconds": entry.seconds })
        });
        let failures = self.failures.iter().map(|(kind, reason)| json!({ "model": kind.name(), "error": reason }));
        let (data, models) = (job::describe(&self.data).1, ranked.chain(failures).collect::<Vec<_>>());
        json!({ "data": data, "folds": self.n_folds, "ranked_by": self.score_name(), "models": models })
    }
}
