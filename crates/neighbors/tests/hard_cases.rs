//! Small inputs on which nearest neighbours are easy to get wrong, and the settings of KNN.

use std::assert_matches;

use tamiz_neighbors::Error;
use tamiz_neighbors::core::distance::pairwise;
use tamiz_neighbors::ndarray::{Array2, array};
use tamiz_neighbors::prelude::*;

const INDEXES: [Index; 5] = [Index::Auto, Index::KdTree, Index::BoxTree, Index::Scan, Index::Plain];

fn column(cells: &[f64]) -> Array2<f64> {
    Array2::from_shape_vec((cells.len(), 1), cells.to_vec()).unwrap()
}

/// The rows and distances that every index finds for the one query.
fn nearest(x: &Array2<f64>, query: &Array2<f64>, metric: Metric, k: usize) -> (Vec<usize>, Vec<f64>) {
    let found = INDEXES.map(|index| {
        NeighborSearch::new().metric(metric.clone()).index(index).fit(x).unwrap().nearest(query, k).unwrap()
    });
    assert!(found.iter().all(|other| *other == found[0]));
    found[0][0].iter().map(|neighbor| (neighbor.row, neighbor.distance)).unzip()
}

fn assert_close(found: impl IntoIterator<Item = f64>, expected: &[f64]) {
    let found: Vec<f64> = found.into_iter().take(expected.len()).collect();
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-8 * b.abs()), "{found:?} is not {expected:?}");
}

#[test]
fn a_large_offset_cancels_nothing() {
    let padded = |cells: &[f64]| {
        Array2::from_shape_fn((cells.len(), 20), |(row, column)| if column == 0 { cells[row] } else { 0.0 })
    };
    assert_eq!(
        nearest(&padded(&[1e9, 1e9 + 1.0, 1e9 + 3.0, -1e9]), &padded(&[1e9 + 2.25]), Metric::Euclidean, 1),
        (vec![2], vec![0.75])
    );
}

#[test]
fn k_can_be_the_number_of_rows_and_no_more() {
    let data = Dataset::new(column(&[0.0, 1.0, 2.0]), b"abb").unwrap();
    assert_eq!(
        KNeighbors::new().k(3).fit(&data).unwrap().predict_proba(array![[-9.0]]).unwrap(),
        array![[1.0 / 3.0, 2.0 / 3.0]]
    );
    for k in [0, 4] {
        let message = KNeighbors::new().k(k).fit(&data).unwrap_err().to_string();
        assert_eq!(message, format!("k is {k}, but must be from 1 to 3, the number of training rows"));
    }
}

#[test]
fn among_thousands_of_duplicates_ties_go_to_the_lower_row() {
    let x = Array2::from_shape_fn((5001, 2), |(row, _)| if row < 5000 { 1.0 } else { 2.0 });
    assert_eq!(nearest(&x, &array![[2.0, 2.0]], Metric::Euclidean, 3).0, [5000, 0, 1]);
}

#[test]
fn with_inverse_distance_only_exact_matches_vote() {
    let learner = KNeighbors::new().k(4).weighting(Weighting::InverseDistance);
    let model = learner.fit(&Dataset::new(column(&[0.0, 0.0, 0.0, 1e-12]), b"abba").unwrap()).unwrap();
    assert_eq!(model.predict_proba(array![[0.0]]).unwrap(), array![[1.0 / 3.0, 2.0 / 3.0]]);
    assert_close(model.predict_proba(array![[2e-12]]).unwrap(), &[0.6, 0.4]);
}

#[test]
fn ties_on_a_grid_do_not_depend_on_the_order_of_the_search() {
    let x = Array2::from_shape_fn((121, 2), |(row, column)| [row / 11, row % 11][column] as f64);
    assert_eq!(nearest(&x, &array![[5.5, 5.5]], Metric::Euclidean, 2).0, [60, 61]);
    let labels = [vec!['c'; 60], vec!['b', 'a'], vec!['c'; 59]].concat();
    for index in INDEXES {
        assert_eq!(
            KNeighbors::new()
                .k(2)
                .index(index)
                .fit(&Dataset::new(&x, &labels).unwrap())
                .unwrap()
                .predict_one(&[5.5, 5.5]),
            Ok(&'a')
        );
    }
}

#[test]
fn a_gap_is_refused_by_row_and_column_unless_an_imputer_comes_first() {
    let data = Dataset::new(array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], b"abba").unwrap();
    let (learner, queries) = (KNeighbors::new().k(1), array![[0.0, 0.0], [1.0, f64::NAN]]);
    let message = learner.fit(&data).unwrap().predict(&queries).unwrap_err().to_string();
    assert!(message.starts_with("row 1, column 1 is missing") && message.contains("Imputer"), "{message}");
    assert_eq!(
        Pipeline::new().step(Imputer::constant(1.0)).learner(learner).fit(&data).unwrap().predict(&queries).unwrap(),
        b"aa"
    );

    let penguins = datasets::penguins();
    assert!(
        KNeighbors::new()
            .fit(&penguins)
            .unwrap_err()
            .to_string()
            .contains("\"island\" is categorical but must be numeric: put a OneHotEncoder")
    );
    let encoded = Pipeline::new().step(OneHotEncoder::new()).learner(KNeighbors::new());
    assert!(encoded.fit(&penguins).unwrap_err().to_string().starts_with("row 3, column \"bill_length_mm\" is missing"));
}

#[test]
fn a_high_power_neither_overflows_nor_underflows() {
    for scale in [1.0, 1e-8] {
        let (rows, distances) = nearest(
            &(array![[3000.0, 3000.0], [3010.0, 0.0]] * scale),
            &array![[0.0, 0.0]],
            Metric::Minkowski(100.0),
            2,
        );
        assert_eq!(rows, [1, 0]);
        assert_close(distances, &[3010.0 * scale, 3020.86665 * scale]);
    }
    for p in [0.5, f64::NAN] {
        assert!(
            NeighborSearch::new()
                .metric(Metric::Minkowski(p))
                .fit(array![[0.0]])
                .unwrap_err()
                .to_string()
                .contains("at least 1")
        );
    }
}

fn squared(queries: &Array2<f64>, x: &Array2<f64>, metric: Metric) -> Array2<f64> {
    pairwise(queries, x, metric).unwrap().mapv(|distance| distance * distance)
}

#[test]
fn mahalanobis_learns_from_the_training_rows_alone_and_copes_with_singular_columns() {
    let expected = [0.6675, 2.1675, 1.2675, 2.7675];
    let x = array![[0.0, 0.0], [2.0, 0.0], [0.0, 20.0], [2.0, 20.0]];
    assert_close(squared(&array![[0.5, 8.0], [0.0, 1e6]], &x, Metric::Mahalanobis), &expected);
    assert_close(
        nearest(&x, &array![[0.5, 8.0], [0.0, 1e6]], Metric::Mahalanobis, 2).1,
        &[0.6675f64.sqrt(), 1.2675f64.sqrt()],
    );

    let singular = array![[0.0, 0.0, 1.0, 7.0], [2.0, 0.0, 0.0, 7.0], [0.0, 20.0, 1.0, 7.0], [2.0, 20.0, 0.0, 7.0]];
    for units in [array![1.0, 1.0, 1.0, 1.0], array![1e-12, 1.0, 1.0, 1.0]] {
        let from = |query: Array2<f64>| squared(&(query * &units), &(&singular * &units), Metric::Mahalanobis);
        assert_close(from(array![[0.5, 8.0, 0.75, 7.0]]), &expected);
        assert_close(from(array![[0.5, 8.0, 0.25, 9.0]]), &[1.23, 1.23, 1.83, 1.83]);
    }
}

#[test]
fn a_given_covariance_is_inverted_shrunk_and_checked() {
    let with =
        |matrix: Array2<f64>, shrinkage| Metric::MahalanobisWith(Covariance::given(&matrix).shrinkage(shrinkage));
    let (query, x) = (array![[1.0, 2.0]], array![[0.0, 0.0]]);
    assert_close(squared(&query, &x, with(array![[4.0, 2.0], [2.0, 3.0]], 0.0)), &[11.0 / 8.0]);
    assert_close(squared(&query, &x, with(array![[4.0, 2.0], [2.0, 3.0]], 0.5)), &[15.0 / 11.0]);
    for not_one in
        [array![[1.0, 2.0], [2.0, 1.0]], array![[1.0, 0.5], [0.0, 1.0]], array![[-1.0, 0.0], [0.0, 1.0]], array![[1.0]]]
    {
        assert_matches!(pairwise(&query, &x, with(not_one, 0.0)), Err(Error::InvalidSetting { .. }));
    }
}

#[test]
fn weights_scale_votes_and_a_weightless_row_is_no_neighbour() {
    let x = column(&[0.0, f64::NAN, 1.0, 2.0]);
    let data = Dataset::regression(x, [10.0, 99.0, 20.0, 40.0]).unwrap().with_weights([1.0, 0.0, 3.0, 1.0]).unwrap();
    let model = KNeighborsRegressor::new().k(2).fit(&data).unwrap();
    assert_eq!(model.predict_one(&[0.0]), Ok(17.5));
    assert_eq!(
        model.nearest(array![[9.0]], 3).unwrap()[0].iter().map(|neighbor| neighbor.row).collect::<Vec<_>>(),
        [3, 2, 0]
    );
}

#[test]
fn a_distance_of_ones_own_is_used_and_checked() {
    let data = Dataset::new(column(&[1.0, 12.0, 22.0]), ["night", "noon", "evening"]).unwrap();
    let round_the_clock = |a: &[f64], b: &[f64]| (a[0] - b[0]).abs().min(24.0 - (a[0] - b[0]).abs());
    let model = KNeighbors::new().k(1).metric(round_the_clock).fit(&data).unwrap();
    assert_eq!(model.predict_one(&[23.9]), Ok(&"night"));
    assert!(model.predict_one(&[99.0]).unwrap_err().to_string().contains("finite and at least 0"));
}

#[test]
fn leave_one_out_equals_fitting_without_each_row() {
    let source = datasets::Problem::new(60, 2).n_classes(3).label_noise(0.2).generate(1).unwrap();
    let weights: Vec<f64> = (0..60).map(|row| f64::from(row % 3)).collect();
    let data = Dataset::new(source.features().to_array().mapv(f64::round), source.labels())
        .unwrap()
        .with_weights(&weights)
        .unwrap();
    for weighting in [Weighting::Uniform, Weighting::InverseDistance] {
        let learner = KNeighbors::new().weighting(weighting);
        let found = learner.leave_one_out(&data, 9).unwrap();
        for (k, &accuracy) in (1..).zip(found.accuracies()) {
            let is_right = |row: &usize| {
                let others = data.subset(&(0..60).filter(|other| other != row).collect::<Vec<_>>()).unwrap();
                learner.clone().k(k).fit(&others).unwrap().predict(data.features().select(&[*row]).unwrap()).unwrap()[0]
                    == data.labels()[*row]
            };
            assert_eq!(accuracy, (0..60).filter(is_right).map(|row| weights[row]).sum::<f64>() / 60.0, "k = {k}");
        }
        assert!(found.accuracies().iter().all(|&accuracy| accuracy <= found.accuracies()[found.best_k() - 1]));
    }
}
