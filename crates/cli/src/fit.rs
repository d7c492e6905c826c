//! `tamiz fit`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use tamiz::prelude::*;

use crate::input::FILE_HELP;
use crate::job::{self, Finishing, Job};
use crate::learners::{ModelKind, Needs};
use crate::progress::Bar;
use crate::training::Training;
use crate::{output, settings};

#[derive(clap::Args)]
#[command(after_help = settings::help())]
pub(crate) struct Fit {
    #[arg(help = FILE_HELP)]
    file: PathBuf,

    /// The column to predict
    #[arg(long, value_name = "COLUMN")]
    target: String,

    /// Where to save the model
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,

    /// The kind of model
    #[arg(long, value_enum, default_value_t)]
    pub(crate) model: ModelKind,

    /// A setting of the model, such as n_trees=200. It can be repeated
    #[arg(long = "set", value_name = "NAME=VALUE")]
    pub(crate) settings: Vec<String>,

    #[command(flatten)]
    pub(crate) training: Training,

    #[command(flatten)]
    pub(crate) finishing: Finishing,
}

impl Fit {
    pub(crate) fn run(self) -> Result<()> {
        if self.training.regression { self.fit::<Values>() } else { self.fit::<Classes<String>>() }
    }

    fn fit<J: Job>(&self) -> Result<()> {
        let data = self.load::<J>()?;
        let learner = self.model.configure::<J>(&self.settings, &self.needs(&data, self.finishing.is_wanted()))?;
        let start = Instant::now();
        self.save(&self.finish(learner, &data)?, &data, start)
    }

    pub(crate) fn load<J: Job>(&self) -> Result<Dataset<'static, J>> {
        output::check_destination(&self.out, Some(&self.file))?;
        self.training.load(Some(&self.file), &self.target)
    }

    /// Also says what the model needs done to the columns.
    pub(crate) fn needs<J: Job>(&self, data: &Dataset<'_, J>, has_folds: bool) -> Needs {
        let needs = Needs::of(data, has_folds, self.training.seed);
        self.model.preparation(&needs).inspect(|preparation| output::note(preparation));
        needs
    }

    /// Fits `learner` with any calibration and threshold around it.
    pub(crate) fn finish<J: Job>(
        &self,
        learner: AnyLearner<J::Task>,
        data: &Dataset<'_, J>,
    ) -> Result<tamiz::Fitted<AnyModel, J>> {
        Ok(data.outcome().finish(learner, &self.finishing, self.training.seed)?.fit_with(data, &Bar::new("Fitting"))?)
    }

    pub(crate) fn save<J: Job>(
        &self,
        model: &tamiz::Fitted<AnyModel, J>,
        data: &Dataset<'_, J>,
        start: Instant,
    ) -> Result<()> {
        let (kind, size, seconds) = (self.model.name(), job::describe(data).0, start.elapsed().as_secs_f64());
        model.save(&self.out)?;
        output::note(&format!(
            "Fitted {kind} on {size} in {seconds:.2} s, and saved it to {}",
            output::shown(&self.out)
        ));
        Ok(())
    }
}
