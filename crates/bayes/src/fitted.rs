//! What a fitted naive Bayes classifier can do besides predict.

use std::collections::BTreeSet;

use tamiz_core::ndarray::Array2;
use tamiz_core::statistics::Groups;
use tamiz_core::statistics::Scale;
use tamiz_core::{Classes, Classifier, ColumnKind, Dataset, Error, Features, Field, Fitted, Model, Result, Schema};

use crate::likelihood::Tallies;
use crate::{BayesModel, BayesSettings, Distribution, Family};

/// A column, word or level that tells a class from the others.
#[derive(Debug, Clone, PartialEq)]
pub struct Clue {
    /// The column's name, followed by `=level` for a level.
    pub name: String,
    /// The log likelihood ratio of the class against the others, as their priors mix them: for one sight of a word or
    /// level, or on average over the class for a normal column.
    pub evidence: f64,
}

/// What a fitted naive Bayes classifier can do besides predict.
pub trait Bayes<L: Ord + Clone>: Sized {
    /// The natural logs of the probabilities, which stay finite where those round to 0.
    ///
    /// # Errors
    /// As for `predict_proba`.
    fn predict_log_proba<'a>(&self, x: impl Into<Features<'a>>) -> Result<Array2<f64>>;

    /// The model of its own rows and those of `batch`, which may bring new classes and levels.
    ///
    /// # Errors
    /// The batch has other columns or cannot be fitted, or it brings a class to a model with given priors.
    #[doc(alias = "partial_fit")]
    fn updated(&self, batch: &Dataset<'_, Classes<L>>) -> Result<Self>;

    /// The model of the rows of both.
    ///
    /// # Errors
    /// They differ in columns or settings.
    fn merged(&self, other: &Self) -> Result<Self>;

    /// The `count` columns, words or levels that tell most for `class`, strongest first.
    ///
    /// # Errors
    /// The model does not have that class.
    fn clues(&self, class: &L, count: usize) -> Result<Vec<Clue>>;
}

impl<L: Ord + Clone> Bayes<L> for Classifier<BayesModel, L> {
    fn predict_log_proba<'a>(&self, x: impl Into<Features<'a>>) -> Result<Array2<f64>> {
        let x = self.schema().align(x.into())?;
        let mut logs = Array2::zeros((x.n_rows(), self.n_outputs()));
        let out = logs.as_slice_mut().expect("a new array is row-major");
        self.posterior.of_batch(&x, Scale::Log, out).map(|()| logs).map_err(|error| error.in_schema(self.schema()))
    }

    fn updated(&self, batch: &Dataset<'_, Classes<L>>) -> Result<Self> {
        let own = batch.schema();
        let names: Vec<&String> = own.fields().iter().map(|field| &field.name).collect();
        let in_order = self.schema().locate(&names)?.into_iter().zip(self.schema().fields());
        let schema = self.schema().with_fields(
            in_order.map(|(at, field)| Field { kind: own.fields()[at].kind.clone(), ..field.clone() }).collect(),
        );
        let schema = union(self.schema(), &schema)?;

        let classes = Groups { of_row: Some(batch.targets()), count: batch.classes().len(), weights: batch.weights() };
        let tallies = Tallies::count(self.settings().family, &schema.align(batch.into())?, &schema, classes);
        let tallies = tallies.map_err(|error| error.in_schema(&schema))?;
        join(self.settings(), [(self.schema(), self.classes(), self.tallies()), (&schema, batch.classes(), &tallies)])
    }

    fn merged(&self, other: &Self) -> Result<Self> {
        if self.settings() != other.settings() || self.tallies().tables != other.tallies().tables {
            return Err(Error::Incompatible {
                what: "the models differ in settings or columns".to_owned(),
                remedy: "fit both alike",
            });
        }
        join(self.settings(), [self, other].map(|model| (model.schema(), model.classes(), model.tallies())))
    }

    fn clues(&self, class: &L, count: usize) -> Result<Vec<Clue>> {
        let (class, priors) = (self.outcome().position(class)?, self.priors());
        let among_others = |of_class: &dyn Fn(usize) -> f64| {
            let others = (0..priors.len()).filter(|&other| other != class && priors[other] > 0.0);
            others.map(|other| priors[other] * of_class(other)).sum::<f64>() / (1.0 - priors[class])
        };
        let log_ratio = |rates: &[f64]| (rates[class] / among_others(&|other| rates[other])).ln();

        let mut clues = Vec::new();
        for (column, field) in self.schema().fields().iter().enumerate() {
            let mut add =
                |name: String, evidence: f64| clues.extend((evidence > 0.0).then_some(Clue { name, evidence }));
            match self.distribution(column).unwrap_or(Distribution::Skipped) {
                Distribution::Skipped => {}
                Distribution::Rates(rates) if self.settings().family == Family::Complement => {
                    add(field.name.clone(), -log_ratio(&rates))
                }
                Distribution::Rates(rates) => add(field.name.clone(), log_ratio(&rates)),
                Distribution::Levels { values, probabilities } => {
                    for (&value, rates) in values.iter().zip(&probabilities) {
                        let level = field.kind.levels().and_then(|levels| levels.get(value as usize).cloned());
                        add(format!("{}={}", field.name, level.unwrap_or_else(|| value.to_string())), log_ratio(rates));
                    }
                }
                Distribution::Gaussian { means, variances } => {
                    // The Kullback-Leibler divergence from the one normal that fits the other classes together.
                    let mean = among_others(&|other| means[other]);
                    let variance = among_others(&|other| variances[other] + (means[other] - mean).powi(2));
                    let ratio = variances[class] / variance;
                    add(
                        field.name.clone(),
                        (ratio + (means[class] - mean).powi(2) / variance - 1.0 - ratio.ln()) / 2.0,
                    );
                }
            }
        }
        clues.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
        clues.truncate(count);
        Ok(clues)
    }
}

/// One model from two sets of tallies, each with its own levels and classes.
fn join<L: Ord + Clone>(
    settings: &BayesSettings,
    parts: [(&Schema, &[L], &Tallies); 2],
) -> Result<Classifier<BayesModel, L>> {
    let schema = union(parts[0].0, parts[1].0)?;
    let labels: Vec<L> = parts.iter().flat_map(|part| part.1).collect::<BTreeSet<_>>().into_iter().cloned().collect();
    let [first, second] = parts.map(|(own_schema, classes, tallies)| {
        let new_class: Vec<usize> = classes.iter().map(|class| labels.partition_point(|label| label < class)).collect();
        tallies.renumbered(&new_class, labels.len(), |column, code| {
            let level = own_schema.fields()[column].kind.levels().and_then(|levels| levels.get(code as usize));
            level.and_then(|level| schema.fields()[column].kind.levels()?.code(level)).map_or(code, f64::from)
        })
    });
    Fitted::new(schema, labels.try_into()?, BayesModel::new(settings.clone(), first.merged(&second))?)
}

/// The same columns, with the levels of both.
fn union(a: &Schema, b: &Schema) -> Result<Schema> {
    if !a.fields().iter().map(|field| &field.name).eq(b.fields().iter().map(|field| &field.name)) {
        return Err(Error::Incompatible {
            what: "the models have different columns".to_owned(),
            remedy: "fit both on the same, in one order",
        });
    }
    let fields = a.fields().iter().zip(b.fields()).map(|(a, b)| match (&a.kind, &b.kind) {
        (ColumnKind::Categorical(own), ColumnKind::Categorical(other)) => {
            let levels: Vec<String> =
                own.iter().chain(other.iter()).collect::<BTreeSet<_>>().into_iter().cloned().collect();
            Ok(Field { kind: ColumnKind::Categorical(levels.try_into()?), ..a.clone() })
        }
        (own, other) if own == other => Ok(a.clone()),
        (_, other) => Err(a.wrong_kind(other.name(), "read every batch with the first one's schema")),
    });
    Ok(a.with_fields(fields.collect::<Result<_>>()?))
}
