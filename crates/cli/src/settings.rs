//! The settings that `--set` names. The learners check their ranges.

use std::str::FromStr;

use anyhow::{Context, Result, bail};
use tamiz::bayes::BayesSettings;
use tamiz::ensemble::{AdaBoostSettings, BaggingSettings, BoostingSettings, ForestSettings};
use tamiz::prelude::*;
use tamiz::tree::TreeSettings;

/// A name, the values that it takes, and how to store one. `None` means that the value is not one of them.
pub(crate) struct Setting<S>(&'static str, &'static str, fn(&mut S, &str) -> Option<()>);

const COUNT: &str = "a whole number";
const LIMIT: &str = "a whole number, or none";
const NUMBER: &str = "a number";
const VOTING: [(&str, Voting); 2] = [("mean", Voting::Mean), ("majority", Voting::Majority)];
const CLASS_WEIGHTS: [(&str, ClassWeights); 2] =
    [("none", ClassWeights::Uniform), ("balanced", ClassWeights::Balanced)];
const BOOL: &str = "true or false";

pub(crate) const TREE: &[Setting<TreeSettings>] = &[
    Setting("criterion", "gini, entropy or error", |tree, value| {
        let all =
            [("gini", Criterion::Gini), ("entropy", Criterion::Entropy), ("error", Criterion::ClassificationError)];
        store(&mut tree.criterion, one_of(value, all))
    }),
    Setting("max_depth", LIMIT, |tree, value| store(&mut tree.max_depth, limit(value))),
    Setting("max_leaves", LIMIT, |tree, value| store(&mut tree.max_leaves, limit(value))),
    Setting("min_samples_leaf", COUNT, |tree, value| parse(&mut tree.min_samples_leaf, value)),
    Setting("min_samples_split", COUNT, |tree, value| parse(&mut tree.min_samples_split, value)),
    Setting("min_gain", NUMBER, |tree, value| parse(&mut tree.min_gain, value)),
    Setting("ccp_alpha", NUMBER, |tree, value| parse(&mut tree.ccp_alpha, value)),
    Setting("max_features", "a count, a share such as 0.3, all, sqrt, half_sqrt, twice_sqrt or log2", |tree, value| {
        use MaxFeatures::{All, Count, Fraction, HalfSqrt, Log2, Sqrt, TwiceSqrt};
        let named = one_of(
            value,
            [("all", All), ("sqrt", Sqrt), ("half_sqrt", HalfSqrt), ("twice_sqrt", TwiceSqrt), ("log2", Log2)],
        );
        store(&mut tree.max_features, named.or_else(|| count_or_share(value, Count, Fraction)))
    }),
    Setting("class_weights", "none or balanced", |tree, value| {
        store(&mut tree.class_weights, one_of(value, CLASS_WEIGHTS))
    }),
];

pub(crate) const FOREST: &[Setting<ForestSettings>] = &[
    Setting("n_trees", COUNT, |forest, value| parse(&mut forest.n_trees, value)),
    Setting("bootstrap", BOOL, |forest, value| parse(&mut forest.sampling.bootstrap, value)),
    Setting("sample_size", "a count, or a share such as 0.5", |forest, value| {
        store(&mut forest.sampling.size, count_or_share(value, SampleSize::Count, SampleSize::Fraction))
    }),
    Setting("balanced_sampling", BOOL, |forest, value| parse(&mut forest.sampling.balanced, value)),
    Setting("voting", "mean or majority", |forest, value| store(&mut forest.voting, one_of(value, VOTING))),
];

pub(crate) const BAGGING: &[Setting<BaggingSettings>] = &[
    Setting("n_models", COUNT, |bagging, value| parse(&mut bagging.n_models, value)),
    Setting("bootstrap", BOOL, |bagging, value| parse(&mut bagging.sampling.bootstrap, value)),
    Setting("sample_size", "a count, or a share such as 0.5", |bagging, value| {
        store(&mut bagging.sampling.size, count_or_share(value, SampleSize::Count, SampleSize::Fraction))
    }),
    Setting("columns", "a count or a share, drawn for each model", |bagging, value| {
        store(&mut bagging.columns, count_or_share(value, MaxFeatures::Count, MaxFeatures::Fraction))
    }),
    Setting("voting", "mean or majority", |bagging, value| store(&mut bagging.voting, one_of(value, VOTING))),
];

pub(crate) const ADABOOST: &[Setting<AdaBoostSettings>] = &[
    Setting("n_rounds", COUNT, |adaboost, value| parse(&mut adaboost.n_rounds, value)),
    Setting("learning_rate", NUMBER, |adaboost, value| parse(&mut adaboost.learning_rate, value)),
];

pub(crate) const BOOSTING: &[Setting<BoostingSettings>] = &[
    Setting("n_rounds", COUNT, |boosting, value| parse(&mut boosting.n_rounds, value)),
    Setting("learning_rate", NUMBER, |boosting, value| parse(&mut boosting.learning_rate, value)),
    Setting("max_leaves", COUNT, |boosting, value| parse(&mut boosting.max_leaves, value)),
    Setting("min_samples_leaf", COUNT, |boosting, value| parse(&mut boosting.min_samples_leaf, value)),
    Setting("l2", NUMBER, |boosting, value| parse(&mut boosting.l2, value)),
    Setting("max_bins", COUNT, |boosting, value| parse(&mut boosting.max_bins, value)),
    Setting("row_share", NUMBER, |boosting, value| parse(&mut boosting.row_share, value)),
    Setting("column_share", NUMBER, |boosting, value| parse(&mut boosting.column_share, value)),
    Setting("validation_share", NUMBER, |boosting, value| parse(&mut boosting.validation_share, value)),
    Setting("loss", "with --regression: squared, absolute, huber:SIZE or quantile:SHARE", |boosting, value| {
        let loss = match value.split_once(':') {
            Some(("huber", size)) => size.parse().ok().map(Loss::Huber),
            Some(("quantile", share)) => share.parse().ok().map(Loss::Quantile),
            _ => one_of(value, [("squared", Loss::Squared), ("absolute", Loss::Absolute)]),
        };
        store(&mut boosting.loss, loss)
    }),
    Setting("max_depth", LIMIT, |boosting, value| store(&mut boosting.max_depth, limit(value))),
    Setting("early_stopping", "rounds of patience, or none", |boosting, value| {
        store(&mut boosting.patience, limit(value))
    }),
    Setting("class_weights", "none or balanced", |boosting, value| {
        store(&mut boosting.class_weights, one_of(value, CLASS_WEIGHTS))
    }),
];

pub(crate) struct KnnSettings {
    pub(crate) k: Option<usize>,
    pub(crate) metric: Option<Metric>,
    pub(crate) weighting: Weighting,
    pub(crate) standardise: bool,
}

impl Default for KnnSettings {
    fn default() -> Self {
        Self { k: None, metric: None, weighting: Weighting::default(), standardise: true }
    }
}

pub(crate) const KNN: &[Setting<KnnSettings>] = &[
    Setting("k", COUNT, |knn, value| store(&mut knn.k, value.parse().ok().map(Some))),
    Setting("metric", "euclidean, manhattan, chebyshev, cosine, mahalanobis, or Minkowski's p", |knn, value| {
        use Metric::{Chebyshev, Cosine, Euclidean, Mahalanobis, Manhattan, Minkowski};
        let all = [
            ("euclidean", Euclidean),
            ("manhattan", Manhattan),
            ("chebyshev", Chebyshev),
            ("cosine", Cosine),
            ("mahalanobis", Mahalanobis),
        ];
        store(&mut knn.metric, one_of(value, all).or_else(|| value.parse().ok().map(Minkowski)).map(Some))
    }),
    Setting("weighting", "uniform or distance", |knn, value| {
        store(
            &mut knn.weighting,
            one_of(value, [("uniform", Weighting::Uniform), ("distance", Weighting::InverseDistance)]),
        )
    }),
    Setting("standardise", BOOL, |knn, value| parse(&mut knn.standardise, value)),
];

pub(crate) const BAYES: &[Setting<BayesSettings>] = &[
    Setting("alpha", NUMBER, |bayes, value| parse(&mut bayes.alpha, value)),
    Setting("priors", "one share for each class in sorted order, such as 0.9,0.1", |bayes, value| {
        store(
            &mut bayes.priors,
            value.split(',').map(|share| share.trim().parse().ok()).collect::<Option<_>>().map(Some),
        )
    }),
];

/// The list of settings for `--help`.
pub(crate) fn help() -> String {
    fn section<S>(models: &str, settings: &[Setting<S>]) -> String {
        let lines = settings.iter().map(|Setting(name, values, _)| format!("\n  {name:18} {values}"));
        format!("Settings of {models}:{}", lines.collect::<String>())
    }
    [
        section("tree, and of the trees of forest, extra-trees, bagging and adaboost", TREE),
        section("bagging", BAGGING),
        section("adaboost", ADABOOST),
        section("boosting", BOOSTING),
        section("forest and extra-trees", FOREST),
        section("knn", KNN),
        section("bayes", BAYES),
    ]
    .join("\n\n")
}

/// The `--set` arguments that have not been applied yet.
pub(crate) struct Assignments<'a> {
    pending: Vec<(&'a str, &'a str)>,
    known: Vec<&'static str>,
    has_classes: bool,
}

impl<'a> Assignments<'a> {
    pub(crate) fn parse(arguments: &'a [String], has_classes: bool) -> Result<Self> {
        let pending = arguments.iter().map(|argument| {
            let (name, value) =
                argument.split_once('=').with_context(|| format!("{argument:?} needs the form NAME=VALUE"))?;
            Ok((name.trim(), value.trim()))
        });
        Ok(Self { pending: pending.collect::<Result<_>>()?, known: Vec::new(), has_classes })
    }

    pub(crate) fn apply<S>(&mut self, table: &[Setting<S>], settings: &mut S) -> Result<()> {
        for Setting(name, values, set) in table {
            let for_classes = ["criterion", "class_weights", "voting", "balanced_sampling"].contains(name);
            if (for_classes && !self.has_classes) || (*name == "loss" && self.has_classes) {
                continue;
            }
            self.known.push(name);
            for (_, value) in self.pending.extract_if(.., |(given, _)| given == name) {
                set(settings, &value.to_lowercase())
                    .with_context(|| format!("{name} is {value:?}, but must be {values}"))?;
            }
        }
        Ok(())
    }

    pub(crate) fn finish(self, model: &str) -> Result<()> {
        if let Some((name, _)) = self.pending.first() {
            bail!("--model {model} has no setting {name:?}: its settings are {}", self.known.join(", "));
        }
        Ok(())
    }
}

fn store<T>(slot: &mut T, value: Option<T>) -> Option<()> {
    value.map(|value| *slot = value)
}

fn parse<T: FromStr>(slot: &mut T, value: &str) -> Option<()> {
    store(slot, value.parse().ok())
}

fn limit(value: &str) -> Option<Option<usize>> {
    if value == "none" { Some(None) } else { value.parse().ok().map(Some) }
}

fn one_of<T, const N: usize>(value: &str, choices: [(&str, T); N]) -> Option<T> {
    choices.into_iter().find(|(name, _)| *name == value).map(|(_, choice)| choice)
}

fn count_or_share<T>(value: &str, count: fn(usize) -> T, share: fn(f64) -> T) -> Option<T> {
    value.parse().map(count).or_else(|_| value.parse().map(share)).ok()
}
