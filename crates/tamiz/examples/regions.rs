//! Draws the decision regions of every kind of classifier, side by side: `regions [OUT.svg]`.

use tamiz::plot::{Picture, decision_regions};
use tamiz::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (penguins, columns) = (datasets::penguins(), ["bill_length_mm", "flipper_length_mm"]);
    let all = penguins.features().as_table().ok_or("the penguins are a table")?;
    let two =
        Table::new([(columns[0], all.column(columns[0])?.clone()), (columns[1], all.column(columns[1])?.clone())])?;
    let data = Dataset::new(two, penguins.labels())?;

    let scaled = Pipeline::new().step(Imputer::median()).step(StandardScaler::new());
    let learners = [
        ("Nearest neighbours", AnyLearner::new(scaled.learner(KNeighbors::new()))),
        ("Naive Bayes", AnyLearner::new(GaussianNb::new())),
        ("Decision tree", AnyLearner::new(DecisionTree::new())),
        ("Bagged trees", AnyLearner::new(Bagging::new(DecisionTree::new()).n_models(50))),
        ("Random forest", AnyLearner::new(RandomForest::new())),
        ("Extra trees", AnyLearner::new(ExtraTrees::new())),
        ("AdaBoost", AnyLearner::new(AdaBoost::new())),
        ("Gradient boosting", AnyLearner::new(GradientBoosting::new())),
    ];
    let mut pictures = Vec::new();
    for (name, learner) in learners {
        pictures.push(decision_regions(&learner.fit(&data)?, &data, columns)?.title(name));
    }
    Ok(Picture::grid(&pictures, 4).save(std::env::args().nth(1).unwrap_or("regions.svg".to_owned()))?)
}
