//! Repeats Table 2 of L. Breiman, "Random Forests", Machine Learning 45 (2001), by its protocol.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use rayon::prelude::*;
use tamiz::prelude::*;

/// Each set with the published errors in percent of Selection, a single input and AdaBoost. A large set has its number
/// of training rows and of trees.
type Published = (&'static str, [f64; 3], Option<(usize, usize)>);
const TABLE: [Published; 15] = [
    ("glass", [20.6, 21.2, 22.0], None),
    ("breast_cancer", [2.9, 2.7, 3.2], None),
    ("diabetes", [24.2, 24.3, 26.6], None),
    ("sonar", [15.9, 18.0, 15.6], None),
    ("vowel", [3.4, 3.3, 4.1], None),
    ("ionosphere", [7.1, 7.5, 6.4], None),
    ("vehicle", [25.8, 26.4, 23.2], None),
    ("german_credit", [24.4, 26.2, 23.5], None),
    ("image_segmentation", [2.1, 2.7, 1.6], None),
    ("ecoli", [12.8, 13.0, 14.8], None),
    ("votes", [4.1, 4.6, 4.8], None),
    ("liver", [25.1, 24.7, 30.7], None),
    ("letters", [3.5, 4.7, 3.4], Some((15_000, 100))),
    ("sat_images", [8.6, 10.5, 8.8], Some((4_435, 100))),
    ("zip_code", [6.3, 7.8, 6.2], Some((7_291, 200))),
];

const HELD_OUT: f64 = 0.1;
const N_TREES: usize = 100;

/// A tree that is right on every row would end AdaBoost, and outweigh all of the others.
const ADABOOST_MIN_LEAF: usize = 5;

type Data = Dataset<'static, Classes<String>>;

/// Prints our test errors, with their standard errors, beside Breiman's.
#[derive(Parser)]
#[command(name = "cargo xtask breiman")]
struct Options {
    /// The folder of the files NAME.csv.gz, each with the label in the column `class`
    #[arg(long, value_name = "DIR")]
    data: PathBuf,

    /// Random splits of each small set
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u64).range(2..=10_000))]
    repeats: u64,
}

/// The test errors of the forest with the lower out-of-bag error, of the one that tries a single input, and of AdaBoost.
fn errors(train: &Data, test: &Data, n_trees: usize, seed: u64) -> tamiz::Result<[f64; 3]> {
    let forest = |n_inputs: usize| {
        let model =
            RandomForest::new().n_trees(n_trees).max_features(MaxFeatures::Count(n_inputs)).seed(seed).fit(train)?;
        Ok::<_, tamiz::Error>((model.out_of_bag(train)?.error(), 1.0 - accuracy(test.labels(), model.predict(test)?)?))
    };
    let (single, several) = (forest(1)?, forest(train.features().n_columns().ilog2() as usize + 1)?);
    let boosted =
        AdaBoost::of(DecisionTree::new().min_samples_leaf(ADABOOST_MIN_LEAF)).n_rounds(n_trees / 2).fit(train)?;
    Ok([
        if single.0 < several.0 { single.1 } else { several.1 },
        single.1,
        1.0 - accuracy(test.labels(), boosted.predict(test)?)?,
    ])
}

/// Each mean error with its standard error: between the splits, or binomial for a fixed split.
fn measure(data: &Data, fixed: Option<(usize, usize)>, repeats: u64) -> tamiz::Result<[(f64, f64); 3]> {
    if let Some((n_train, n_trees)) = fixed {
        let [train, test] = [0..n_train, n_train..data.n_rows()].map(|rows| data.subset(&rows.collect::<Vec<_>>()));
        let (test, n_test) = (test?, (data.n_rows() - n_train) as f64);
        return Ok(errors(&train?, &test, n_trees, 0)?.map(|error| (error, (error * (1.0 - error) / n_test).sqrt())));
    }
    let runs = (0..repeats)
        .into_par_iter()
        .map(|seed| data.split(HELD_OUT, seed).and_then(|(train, test)| errors(&train, &test, N_TREES, seed)));
    let (runs, n) = (runs.collect::<tamiz::Result<Vec<_>>>()?, repeats as f64);
    Ok(std::array::from_fn(|method| {
        let mean = runs.iter().map(|run| run[method]).sum::<f64>() / n;
        (mean, (runs.iter().map(|run| (run[method] - mean).powi(2)).sum::<f64>() / (n - 1.0) / n).sqrt())
    }))
}

fn main() -> Result<()> {
    let (options, mut means) = (Options::parse(), [(0.0, 0.0); 3]);
    println!(
        "| Set | Selection | Published | Single input | Published | AdaBoost | Published |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    for (name, published, fixed) in TABLE {
        let data = read_csv(options.data.join(format!("{name}.csv.gz")))?
            .target("class")
            .with_context(|| format!("in {name}"))?;
        print!("| {name} |");
        for (((error, spread), published), mean) in
            measure(&data, fixed, options.repeats)?.into_iter().zip(published).zip(&mut means)
        {
            print!(" {:.1} ± {:.1} | {published:.1} |", 100.0 * error, 100.0 * spread);
            *mean = (mean.0 + 100.0 * error / TABLE.len() as f64, mean.1 + published / TABLE.len() as f64);
        }
        println!();
    }
    println!("| mean |{}", means.map(|(ours, published)| format!(" {ours:.2} | {published:.2} |")).concat());
    Ok(())
}
