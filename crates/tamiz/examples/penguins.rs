//! From a CSV file with gaps and text to a compared, tuned, explained and saved model.

use tamiz::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = read_csv("crates/core/data/penguins.csv")?.target("species")?;
    let (train, test) = data.split_stratified(0.2, 7)?;

    let forest = cross_validate(&RandomForest::new(), &train, &Folds::stratified(5))?;
    println!("a forest's accuracy is {}\n", forest.scores(Score::Accuracy)?);

    let steps = Pipeline::new().step(Imputer::median()).step(StandardScaler::new()).step(OneHotEncoder::new());
    let search = GridSearch::over([1, 3, 5, 9, 15], |k| steps.clone().learner(KNeighbors::new().k(k))).fit(&train)?;
    println!("{search}\n{}", evaluate(search.best(), &test)?);
    println!("{}", PermutationImportance::new().of(search.best(), &test)?);

    Ok(search.best().save("penguins.tamiz")?)
}
