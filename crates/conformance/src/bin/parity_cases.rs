//! Prints a random problem and our results on it, as JSON for `python/parity.py`: `parity_cases [SEED]`.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use serde_json::{Map, Value as Json, json};
use tamiz::ndarray::Array2;
use tamiz::prelude::*;
use tamiz::random::{self, Rng};
use tamiz_conformance::outputs;

const N_PROBLEMS: u64 = 3;

/// Each result under the name that the Python side knows it by.
#[derive(Default)]
struct Results(Map<String, Json>);

impl Results {
    fn put(&mut self, name: &str, values: impl IntoIterator<Item = f64>) {
        self.0.insert(name.to_owned(), values.into_iter().collect());
    }
}

fn problem(seed: u64) -> Result<Json> {
    let mut generator = random::stream(seed, 1);
    let (n_rows, n_classes) = (generator.random_range(300..600), 2 + seed as usize % 3);
    let drawn = datasets::Problem::new(n_rows, generator.random_range(4..9))
        .n_classes(n_classes)
        .label_noise(0.1)
        .generate(seed)?;
    // scikit-learn's trees read `f32`, and weights keep gains from tying.
    let (x, y) = (drawn.features().to_array().mapv(|cell| f64::from(cell as f32)), drawn.labels());
    let weights: Vec<f64> = (0..n_rows).map(|_| generator.random_range(0.5..2.0)).collect();
    let values: Vec<f64> =
        x.rows().into_iter().map(|row| row[0] * row[1] + row[2] + generator.random::<f64>()).collect();
    let (counts, queries) =
        (x.mapv(|cell| (cell.abs() * 3.0).floor()), x.mapv(|cell| cell + generator.random_range(-0.3..0.3)));
    let gaps: Array2<f64> = counts.mapv(|cell| if generator.random_bool(0.1) { f64::NAN } else { cell });
    let texts: Vec<String> =
        counts.rows().into_iter().map(|row| row.iter().map(|count| format!("Word{count}, ")).collect()).collect();

    let mut results = Results::default();
    models(&mut results, [&x, &counts, &queries], &y, &values, &weights)?;
    steps(&mut results, [&x, &gaps], &texts)?;
    let shares = GaussianNb::new().fit(&drawn)?.predict_proba(&queries)?.mapv(|share| (share * 20.0).round() + 1.0);
    let shares = &shares / &shares.sum_axis(tamiz::ndarray::Axis(1)).insert_axis(tamiz::ndarray::Axis(1));
    scores(&mut results, &Evaluation::of_probabilities(&y, &shares, drawn.classes())?.with_weights(&weights)?)?;
    let of_numbers = Evaluation::of_values(&values, x.column(2))?.with_weights(&weights)?;
    of_numbers.summary().into_iter().for_each(|(score, value)| results.put(&score.to_string(), [value]));

    let rows = |matrix: &Array2<f64>| matrix.rows().into_iter().map(|row| json!(row.to_vec())).collect::<Json>();
    let arrays = json!({
        "x": rows(&x), "counts": rows(&counts), "gaps": rows(&gaps), "queries": rows(&queries), "shares": rows(&shares),
        "values": values, "weights": weights,
    });
    Ok(json!({ "seed": seed, "arrays": arrays, "y": y, "texts": texts, "results": results.0 }))
}

fn models(
    results: &mut Results,
    [x, counts, queries]: [&Array2<f64>; 3],
    y: &[u32],
    values: &[f64],
    weights: &[f64],
) -> Result<()> {
    macro_rules! fit_each {
        ($data:expr, $asked:expr => $($name:literal: $learner:expr,)*) => {
            let data = $data;
            $(results.put($name, outputs(&$learner.fit(&data)?, $asked)?);)*
        };
    }
    let (tree, regression_tree) =
        (|| DecisionTree::new().min_samples_leaf(8), || DecisionTreeRegressor::new().min_samples_leaf(8));
    fit_each!(Dataset::new(x, y)?.with_weights(weights)?, x =>
        "tree": tree().max_depth(4),
        "entropy tree": tree().max_depth(4).criterion(Criterion::Entropy),
        "best-first tree": tree().max_leaves(9),
        "pruned tree": tree().max_depth(5).ccp_alpha(0.01),
        "Gaussian NB": GaussianNb::new(),
    );
    fit_each!(Dataset::regression(x, values)?.with_weights(weights)?, x =>
        "regression tree": regression_tree().max_depth(5),
        "regression tree with least gain": regression_tree().min_gain(0.02),
    );
    fit_each!(Dataset::new(x, y)?, queries =>
        "KNN": KNeighbors::new(),
        "KNN by distance": KNeighbors::new().k(9).weighting(Weighting::InverseDistance),
        "KNN Manhattan": KNeighbors::new().metric(Metric::Manhattan),
        "KNN Chebyshev": KNeighbors::new().metric(Metric::Chebyshev),
        "KNN Minkowski": KNeighbors::new().metric(Metric::Minkowski(3.0)),
        "KNN cosine": KNeighbors::new().metric(Metric::Cosine),
        "KNN Mahalanobis": KNeighbors::new().metric(Metric::Mahalanobis),
    );
    fit_each!(Dataset::regression(x, values)?, queries => "KNN regressor": KNeighborsRegressor::new(),);
    fit_each!(Dataset::new(counts, y)?.with_weights(weights)?, counts =>
        "multinomial NB": MultinomialNb::new().alpha(0.5),
        "complement NB": ComplementNb::new(),
        "Bernoulli NB": BernoulliNb::new().threshold(2.0),
        "categorical NB": CategoricalNb::new(),
        "baseline": Baseline::new(),
    );
    let second: Vec<bool> = y.iter().map(|&class| class == 1).collect();
    fit_each!(Dataset::new(counts, second)?.with_weights(weights)?, counts => "boosting": GradientBoosting::new().n_rounds(5).max_leaves(6),);
    fit_each!(Dataset::regression(counts, values)?, counts => "boosting regressor": GradientBoostingRegressor::new().n_rounds(5).max_leaves(6),);

    let data = Dataset::new(x, y)?.with_weights(weights)?;
    let boosted = AdaBoost::new().n_rounds(20).fit(&data)?;
    results.put(
        "AdaBoost",
        [boosted.errors(), boosted.weights()]
            .concat()
            .into_iter()
            .chain(boosted.predict(x)?.into_iter().map(f64::from)),
    );
    results.put("importances", tree().max_depth(2).fit(&data)?.importances().iter().map(|own| own.value));
    Ok(())
}

fn steps(results: &mut Results, [x, gaps]: [&Array2<f64>; 2], texts: &[String]) -> Result<()> {
    macro_rules! transform_each {
        ($x:expr => $($name:literal: $step:expr,)*) => { $(results.put($name, $step.fit($x)?.transform($x)?.to_array());)* };
    }
    transform_each!(gaps =>
        "standard scaler": StandardScaler::new(),
        "min-max scaler": MinMaxScaler::new(),
        "robust scaler": RobustScaler::new(),
        "mean imputer": Imputer::mean(),
        "median imputer": Imputer::median(),
        "commonest imputer": Imputer::commonest(),
    );
    transform_each!(x =>
        "L1 normaliser": Normalizer::l1(),
        "L2 normaliser": Normalizer::l2(),
        "uniform bins": Binner::uniform(7),
        "quantile bins": Binner::quantiles(4),
    );
    let (words, levels) =
        (Table::new([("text", Column::text(texts))])?, Column::categorical(texts.iter().map(|text| &text[..6])));
    let levels = Table::new([("level", levels)])?;
    transform_each!(&words => "word counts": BagOfWords::new(), "TF-IDF": BagOfWords::new().tf_idf(true),);
    transform_each!(&levels => "one-hot": OneHotEncoder::new(),);
    Ok(())
}

fn scores(results: &mut Results, evaluation: &Evaluation<Classes<u32>>) -> Result<()> {
    let averages = [Average::Macro, Average::Weighted, Average::Micro, Average::Class(1)];
    let averaged = averages
        .into_iter()
        .flat_map(|average| [Score::Precision, Score::Recall, Score::F1].map(|score| score(average)));
    for score in averaged.chain(evaluation.summary().into_iter().map(|(score, _)| score)) {
        results.put(&score.to_string(), [evaluation.score(score)?]);
    }
    let (confusion, n, ranking) = (evaluation.confusion(), evaluation.classes().len(), evaluation.ranking(&1)?);
    results.put("confusion matrix", (0..n * n).map(|cell| confusion.count(cell / n, cell % n)));
    results.put("ROC curve", ranking.roc().into_iter().flat_map(<[f64; 2]>::from));
    results.put("precision-recall curve", ranking.precision_recall().into_iter().flat_map(<[f64; 2]>::from));
    Ok(())
}

fn main() -> Result<()> {
    let fresh = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
    let seed = std::env::args().nth(1).map_or(Ok(fresh), |seed| seed.parse::<u32>().map(u64::from))?;
    (seed..seed + N_PROBLEMS).try_for_each(|seed| problem(seed).map(|case| println!("{case}")))
}
