//! `tamiz tune`

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value as Json, json};
use tamiz::prelude::*;
use tamiz::random::{self, SliceRandom};

use crate::fit::Fit;
use crate::job::Job;
use crate::progress::Bar;
use crate::scores::{self, Judging};
use crate::{output, settings};

const MAX_COMBINATIONS: usize = 100_000;

#[derive(clap::Args)]
#[command(after_help = settings::help())]
pub(crate) struct Tune {
    /// Values to try for a setting, such as k=1,3,5. It can be repeated [default: a grid that suits the model]
    #[arg(long, value_name = "NAME=VALUES")]
    grid: Vec<String>,

    /// Try only this many of the combinations, drawn at random
    #[arg(long, value_name = "N")]
    random: Option<usize>,

    /// Rank a forest or bagging by its out-of-bag error, with no folds
    #[arg(long, conflicts_with_all = ["score", "folds"])]
    out_of_bag: bool,

    #[command(flatten)]
    judging: Judging,

    #[command(flatten)]
    fit: Fit,
}

/// One `NAME=VALUE` for each setting that is tuned.
#[derive(Clone)]
struct Choice(Vec<String>);

impl std::fmt::Debug for Choice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.join(" "))
    }
}

impl Choice {
    fn to_json(&self) -> Json {
        let pairs = self.0.iter().filter_map(|pair| pair.split_once('='));
        pairs
            .map(|(name, value)| (name.to_owned(), value.parse().unwrap_or_else(|_| json!(value))))
            .collect::<Map<_, _>>()
            .into()
    }
}

impl Tune {
    pub(crate) fn run(self) -> Result<()> {
        if self.fit.training.regression { self.tune::<Values>() } else { self.tune::<Classes<String>>() }
    }

    fn tune<J: Job>(&self) -> Result<()> {
        let (choices, data) = (self.choices()?, self.fit.load::<J>()?);
        let (needs, start) = (self.fit.needs(&data, true), Instant::now());
        let configure =
            |choice: &Choice| self.fit.model.configure::<J>(&[&self.fit.settings[..], &choice.0].concat(), &needs);
        choices.iter().try_for_each(|choice| configure(choice).map(drop))?;
        let score = self.judging.score::<J::Task>(self.fit.finishing.positive.class(data.outcome())?)?;
        let search =
            GridSearch::over(choices, |choice| configure(&choice).expect("each choice was checked")).score(score);

        let searched = match self.out_of_bag {
            true => search.fit_out_of_bag(&data)?,
            false => search
                .folds(self.judging.folds(&data, self.fit.training.seed)?.0)
                .fit_with(&data, &Bar::new("Tuning"))?,
        };
        match self.fit.finishing.is_wanted() {
            true => self.fit.save(&self.fit.finish(configure(searched.best_settings())?, &data)?, &data, start)?,
            false => self.fit.save(searched.best(), &data, start)?,
        }

        let candidates = searched.candidates().iter().map(|own| match &own.scores {
            Ok(scores) => json!({ "settings": own.settings.to_json(), "score": scores::to_json(scores) }),
            Err(reason) => json!({ "settings": own.settings.to_json(), "error": reason.to_string() }),
        });
        let (best, candidates) = (searched.best_settings().to_json(), candidates.collect::<Vec<_>>());
        let ranked_by = if self.out_of_bag {
            searched.ranked_by().to_owned()
        } else {
            scores::name(score, &data.outcome().labels())
        };
        let json = || json!({ "model": self.fit.model.name(), "ranked_by": ranked_by, "best": best, "candidates": candidates });
        output::report(self.judging.json, json, || searched.to_string().replacen(searched.ranked_by(), &ranked_by, 1))
    }

    /// Every combination of the grid's values, or some of them. A default grid leaves what `--set` names alone.
    fn choices(&self) -> Result<Vec<Choice>> {
        let name = |line: &str| line.split('=').next().unwrap_or_default().trim().to_owned();
        let is_free = |line: &&str| !self.fit.settings.iter().any(|set| name(set) == name(line));
        let lines: Vec<&str> = match self.grid.is_empty() {
            true => self.fit.model.default_grid().iter().copied().filter(is_free).collect(),
            false => self.grid.iter().map(String::as_str).collect(),
        };
        let mut choices = vec![Choice(Vec::new())];
        for (at, line) in lines.iter().enumerate() {
            let (setting, values) =
                line.split_once('=').with_context(|| format!("--grid {line} needs the form NAME=A,B,C"))?;
            let is_new = is_free(line) && lines[..at].iter().all(|other| name(other) != name(line));
            ensure!(is_new, "{setting} is given twice: list all of its values in one --grid");
            let is_cut = |value: &str| matches!(value.trim().as_bytes(), [b'0', b'0'..=b'9', ..]);
            let listed: std::collections::HashSet<&str> = values.split(',').map(str::trim).collect();
            ensure!(
                listed.len() == values.split(',').count() && !values.split(',').any(is_cut),
                "--grid {line} has a repeated value or a leading zero: commas go between values, so write 0.05 with a point"
            );
            choices = (choices, values.split(','))
                .combinations()
                .into_iter()
                .map(|(Choice(before), value)| {
                    Choice([before, vec![format!("{}={}", setting.trim(), value.trim())]].concat())
                })
                .collect();
            ensure!(
                choices.len() <= MAX_COMBINATIONS,
                "the grid has over {MAX_COMBINATIONS} combinations: list fewer values"
            );
        }
        if let Some(n_drawn) = self.random {
            choices.shuffle(&mut random::stream(self.fit.training.seed, 0));
            choices.truncate(n_drawn);
        }
        Ok(choices)
    }
}
