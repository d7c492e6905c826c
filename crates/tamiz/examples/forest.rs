//! Trains a random forest on the Palmer penguins, and prints its test scores.

use tamiz::prelude::*;

fn main() -> tamiz::Result<()> {
    let (train, test) = datasets::penguins().split_stratified(0.2, 7)?;
    let forest = RandomForest::new().n_trees(200).seed(7).fit(&train)?;

    let truth = test.labels();
    println!("Trained on {} penguins and tested on {}.\n", train.n_rows(), test.n_rows());
    println!("test accuracy     {:.4}", accuracy(&truth, forest.predict(&test)?)?);
    println!("test log loss     {:.4}", log_loss(&truth, &forest.predict_proba(&test)?, forest.classes())?);
    println!("out-of-bag error  {:.4}\n", forest.out_of_bag(&train)?.error());
    print!("Rise in a tree's error when a column is shuffled:\n{}", forest.permutation_importances(&train)?);
    Ok(())
}
