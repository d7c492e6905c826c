//! The models that `--model` names.

use anyhow::Result;
use tamiz::Monitor;
use tamiz::ensemble::ForestLearner;
use tamiz::prelude::*;

use crate::settings::{self, FOREST, TREE};

/// A configured learner of any kind.
pub(crate) type Fitter =
    Box<dyn Fn(&Dataset<'_, Classes<String>>, &dyn Monitor) -> tamiz::Result<AnyClassifier<String>>>;

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub(crate) enum ModelKind {
    /// A random forest
    #[default]
    Forest,
    /// Extremely randomised trees
    ExtraTrees,
    /// One decision tree
    Tree,
}

impl ModelKind {
    pub(crate) fn with_article(self) -> &'static str {
        match self {
            Self::Forest => "a random forest",
            Self::ExtraTrees => "extra trees",
            Self::Tree => "a decision tree",
        }
    }

    pub(crate) fn configure(self, assignments: &[String], seed: u64) -> Result<Fitter> {
        let mut given = settings::Assignments::parse(assignments)?;
        let fitter = match self {
            Self::Forest => forest(RandomForest::new().seed(seed), &mut given)?,
            Self::ExtraTrees => forest(ExtraTrees::new().seed(seed), &mut given)?,
            Self::Tree => {
                let mut tree = DecisionTree::new().seed(seed);
                given.apply(TREE, tree.settings_mut())?;
                fitter(tree)
            }
        };
        given.finish().map(|()| fitter)
    }
}

fn forest<const EXTRA: bool>(
    mut forest: ForestLearner<tamiz::Classification, EXTRA>,
    given: &mut settings::Assignments<'_>,
) -> Result<Fitter> {
    given.apply(FOREST, forest.settings_mut())?;
    given.apply(TREE, &mut forest.settings_mut().tree)?;
    Ok(fitter(forest))
}

fn fitter<L>(learner: L) -> Fitter
where
    L: Learner<Task = tamiz::Classification> + 'static,
    AnyModel: From<L::Model>,
{
    Box::new(move |data, monitor| Ok(learner.fit_with(data, monitor)?.into_any()))
}
