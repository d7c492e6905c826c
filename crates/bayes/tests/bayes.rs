//! Naive Bayes against hand calculations, on ordinary and on hard inputs.

use statrs::distribution::{Continuous, Normal};
use tamiz_bayes::core::random::{self, Rng};
use tamiz_bayes::core::sprs::CsMat;
use tamiz_bayes::ndarray::{Array2, Axis, array};
use tamiz_bayes::prelude::*;
use tamiz_bayes::{BayesModel, Distribution};

const NAN: f64 = f64::NAN;

fn column(cells: &[f64]) -> Array2<f64> {
    Array2::from_shape_vec((cells.len(), 1), cells.to_vec()).unwrap()
}

fn gaussian(x: &[f64], labels: &[u8]) -> Classifier<BayesModel, u8> {
    GaussianNb::new().fit(&Dataset::new(column(x), labels).unwrap()).unwrap()
}

/// The probability of the first class, which must be the same alone, in a batch and as a sparse row.
#[track_caller]
fn assert_first(model: &Classifier<BayesModel, u8>, row: &[f64], expected: f64) {
    let (mut alone, batch) =
        (vec![0.0; model.classes().len()], Array2::from_shape_vec((1, row.len()), row.to_vec()).unwrap());
    model.predict_proba_one(row, &mut alone).unwrap();
    assert_eq!(model.predict_proba(&batch).unwrap().row(0).to_vec(), alone);
    let sparse = CsMat::new((1, row.len()), vec![0, row.len()], (0..row.len()).collect(), row.to_vec());
    for found in [
        alone[0],
        model.predict_proba(&sparse).unwrap()[[0, 0]],
        model.predict_log_proba(&batch).unwrap()[[0, 0]].exp(),
    ] {
        assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
    }
}

#[test]
fn one_columns_scale_does_not_erase_another() {
    let x = array![[-1e9, 0.0], [1e9, 0.002], [-1e9, 0.010], [1e9, 0.012]];
    assert_first(&GaussianNb::new().fit(&Dataset::new(x, b"aabb").unwrap()).unwrap(), &[0.0, 0.0059], 0.731_059);
}

#[test]
fn a_class_with_one_row_takes_its_variance_from_the_range() {
    let model = gaussian(&[0.0, 2.0, 5.0], b"aab");
    let Some(Distribution::Gaussian { means, variances }) = model.distribution(0) else {
        panic!("the column is normal")
    };
    assert!(means == [1.0, 5.0] && (variances[1] - 25.0).abs() < 1e-12);
    assert_first(&model, &[5.0], 1.0 - 0.996_657);
    assert_first(&model, &[1.0], 0.932_301);
}

#[test]
fn a_constant_column_gives_the_priors() {
    [0.1, 7.0, NAN].into_iter().for_each(|cell| assert_first(&gaussian(&[0.1; 4], b"aaab"), &[cell], 0.75));
}

#[test]
fn a_far_query_keeps_the_difference_between_huge_squares() {
    assert_first(&gaussian(&[-1.0, 1.0, -2.0, 2.0], b"aabb"), &[1e200], 0.0);
    let shifted = gaussian(&[-1.0, 1.0, 9.0, 11.0], b"aabb");
    assert_first(&shifted, &[1e18], 0.0);
    assert_first(&shifted, &[-1e308], 1.0);
    assert_eq!(shifted.predict_log_proba(array![[1e18]]).unwrap(), array![[-1e19, 0.0]]);
}

#[test]
fn batches_and_single_rows_give_the_one_shot_model() {
    let (x, labels) = ([0.0, 2.0, 1e6, 1e6 + 2.0], b"aabb");
    let batch = |rows: std::ops::Range<usize>| Dataset::new(column(&x[rows.clone()]), &labels[rows]).unwrap();
    let row_by_row = (1..4).fold(gaussian(&x[..1], b"a"), |model, row| model.updated(&batch(row..row + 1)).unwrap());
    assert_eq!(gaussian(&x[..3], b"aab").updated(&batch(3..4)).unwrap(), gaussian(&x, labels));
    assert_eq!(row_by_row, gaussian(&x, labels));
}

#[test]
fn shards_with_their_own_levels_and_classes_merge_into_the_one_shot_model() {
    let table = |rows: std::ops::Range<usize>| {
        let data = datasets::penguins().subset(&rows.collect::<Vec<_>>()).unwrap();
        Dataset::new(data.features().as_table().unwrap().clone(), data.labels()).unwrap()
    };
    let fit = |rows| NaiveBayes::new().fit(&table(rows)).unwrap();
    let expected = fit(0..344).predict_proba(&table(0..344)).unwrap();
    for model in [fit(152..344).merged(&fit(0..152)).unwrap(), fit(0..10).updated(&table(10..344)).unwrap()] {
        assert!((model.predict_proba(&table(0..344)).unwrap() - &expected).iter().all(|gap| gap.abs() < 1e-9));
    }
    assert!(fit(0..9).merged(&NaiveBayes::new().alpha(2.0).fit(&table(0..9)).unwrap()).is_err());
}

#[test]
fn an_unseen_category_is_missing() {
    let table = Table::new([
        ("colour", Column::categorical(["red", "red", "blue", "blue"])),
        ("size", Column::categorical(["S", "L", "L", "S"])),
    ]);
    let (model, mut out) =
        (CategoricalNb::new().fit(&Dataset::new(table.unwrap(), b"aaab").unwrap()).unwrap(), [0.0; 2]);
    for colour in [Some("green"), None] {
        model.predict_proba_record(&[("colour", colour.into()), ("size", "S".into())], &mut out).unwrap();
        assert!((out[0] - 9.0 / 14.0).abs() < 1e-12);
    }
    assert_eq!(model.clues(&b'a', 1).unwrap()[0].name, "colour=red");
    let codes = CategoricalNb::new()
        .fit(&Dataset::new(array![[-5.0, 0.0], [-5.0, 900.0], [3.0, 900.0], [3.0, 0.0]], b"aaab").unwrap())
        .unwrap();
    assert_first(&codes, &[4.0, 0.0], 9.0 / 14.0);
}

#[test]
fn without_smoothing_a_zero_count_is_no_nan_and_an_impossible_row_gets_the_priors() {
    let model = MultinomialNb::new()
        .alpha(0.0)
        .fit(&Dataset::new(array![[2.0, 0.0, 0.0], [1.0, 1.0, 0.0]], b"ab").unwrap())
        .unwrap();
    let reloaded: Classifier<BayesModel, u8> = serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
    for (row, expected) in [([1.0, 0.0, 0.0], 2.0 / 3.0), ([0.0, 1.0, 0.0], 0.0), ([0.0, 0.0, 1.0], 0.5)] {
        assert_first(&model, &row, expected);
        assert_eq!(reloaded.predict_proba(array![row]), model.predict_proba(array![row]));
    }
}

#[test]
fn a_long_document_does_not_underflow() {
    let model = MultinomialNb::new().fit(&Dataset::new(array![[3.0, 1.0], [1.0, 3.0]], b"ab").unwrap()).unwrap();
    assert_first(&model, &[100_001.0, 100_000.0], 2.0 / 3.0);
}

#[test]
fn bernoulli_complement_and_given_priors_match_hand_calculations() {
    let data = Dataset::new(array![[3.0, 0.0], [1.0, NAN], [0.0, 2.0]], b"aab").unwrap();
    let odds = |a: f64, b: f64| a / (a + b);
    assert_first(&BernoulliNb::new().fit(&data).unwrap(), &[9.0, 0.0], odds(2.0 * 0.75 * (2.0 / 3.0), 1.0 / 9.0));
    assert_first(&BernoulliNb::new().threshold(2.0).fit(&data).unwrap(), &[9.0, NAN], odds(2.0 * 0.5, 1.0 / 3.0));
    assert_first(&BernoulliNb::new().threshold(-1.0).alpha(0.0).fit(&data).unwrap(), &[0.0, 5.0], 2.0 / 3.0);
    assert_first(&ComplementNb::new().fit(&data).unwrap(), &[1.0, 0.0], odds(4.0, 6.0 / 5.0));
    assert_first(
        &MultinomialNb::new().priors([0.1, 0.9]).fit(&data).unwrap(),
        &[1.0, 0.0],
        odds(0.1 * 5.0 / 6.0, 0.9 / 4.0),
    );
}

#[test]
fn gaussian_probabilities_are_products_of_normal_densities() {
    let data = datasets::Problem::new(5000, 11).n_classes(3).generate(1).unwrap();
    let (x, found) = (data.features().to_array(), GaussianNb::new().fit(&data).unwrap().predict_proba(&data).unwrap());
    let classes = [0, 1, 2]
        .map(|class| x.select(Axis(0), &(0..5000).filter(|&row| data.targets()[row] == class).collect::<Vec<_>>()));
    let normals = classes.each_ref().map(|own| {
        own.columns()
            .into_iter()
            .map(|cells| Normal::new(cells.mean().unwrap(), cells.std(0.0)).unwrap())
            .collect::<Vec<_>>()
    });
    for (row, found) in x.rows().into_iter().zip(found.rows()) {
        let joint = [0, 1, 2].map(|class| {
            classes[class].nrows() as f64
                * normals[class].iter().zip(row).map(|(normal, &cell)| normal.pdf(cell)).product::<f64>()
        });
        assert!(
            joint.iter().zip(found).all(|(own, found)| (own / joint.iter().sum::<f64>() / found - 1.0).abs() < 1e-10)
        );
    }
}

#[test]
fn sparse_rows_and_whole_weights_give_the_model_of_dense_copies() {
    fn check(learner: impl Learner<Task = tamiz_bayes::core::Classification>) {
        let mut rng = random::stream(1, 0);
        let x = Array2::from_shape_simple_fn((300, 12), || {
            f64::from(rng.random_range(0..4) * i32::from(rng.random_bool(0.3)))
        });
        let labels: Vec<bool> = x.rows().into_iter().map(|row| row[0] + row[1] > rng.random_range(0.0..3.0)).collect();
        let (sparse, weights) =
            (CsMat::csr_from_dense(x.view(), 0.0), (0..300).map(|row| f64::from(row % 3)).collect::<Vec<_>>());
        let copies = Dataset::new(&x, &labels)
            .unwrap()
            .subset(&(0..300).flat_map(|row| vec![row; row % 3]).collect::<Vec<_>>())
            .unwrap();
        let expected = learner.fit(&copies).unwrap().predict_proba(&x).unwrap();
        for features in [Features::from(&x), (&sparse).into()] {
            let model =
                learner.fit(&Dataset::new(&features, &labels).unwrap().with_weights(&weights).unwrap()).unwrap();
            assert!((model.predict_proba(&features).unwrap() - &expected).iter().all(|gap| gap.abs() < 1e-10));
        }
    }
    check(GaussianNb::new());
    check(CategoricalNb::new());
    check(MultinomialNb::new());
    check(BernoulliNb::new().alpha(0.0));
    check(ComplementNb::new());
}

#[test]
fn each_fault_is_named_with_its_remedy() {
    let (good, bad) =
        (Dataset::new(column(&[1.0, 2.0]), b"ab").unwrap(), Dataset::new(column(&[1.0, -2.5]), b"ab").unwrap());
    for (error, expected) in [
        (
            MultinomialNb::new().fit(&bad).unwrap_err(),
            "row 1, column 0 is not a count from 0 to 1e30: put a MinMaxScaler first",
        ),
        (ComplementNb::new().fit(&good).unwrap().predict(&bad).unwrap_err(), "row 1, column 0 is not a count"),
        (CategoricalNb::new().fit(&bad).unwrap_err(), "row 1, column 0 is not a whole number"),
        (MultinomialNb::new().alpha(-1.0).fit(&good).unwrap_err(), "alpha is -1.0, but must be from 0"),
        (GaussianNb::new().priors([0.5, 0.6]).fit(&good).unwrap_err(), "2 numbers from 0 up that sum to 1"),
        (
            GaussianNb::new().fit(&datasets::penguins()).unwrap_err(),
            "\"island\" is categorical but must be numeric: use NaiveBayes",
        ),
    ] {
        assert!(error.to_string().contains(expected), "{error}");
    }
}
