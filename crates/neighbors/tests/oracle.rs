//! Every index against a plain scan, and the one distance routine against the textbook formulas.

use proptest::prelude::*;
use tamiz_neighbors::Neighbor;
use tamiz_neighbors::core::distance::pairwise;
use tamiz_neighbors::core::random::{self, Rng};
use tamiz_neighbors::core::sprs::CsMat;
use tamiz_neighbors::ndarray::{Array2, ArrayView1, s};
use tamiz_neighbors::prelude::*;

const N_QUERIES: usize = 23;

fn metrics() -> impl Strategy<Value = Metric> {
    use Metric::{Chebyshev, Cosine, Euclidean, Mahalanobis, Manhattan, Minkowski};
    let powers = [1.1, 1.5, 3.0, 40.0].map(Minkowski);
    prop::sample::select([&[Euclidean, Euclidean, Manhattan, Chebyshev, Cosine, Mahalanobis][..], &powers].concat())
}

/// Rows with duplicates, ties, outliers, large offsets, constant columns and extreme scales.
fn awkward(seed: u64, n_rows: usize, n_columns: usize) -> Array2<f64> {
    let mut rng = random::stream(seed, 0);
    let scale = [1.0, 1.0, 1.0, 1e-250, 1e200, 1e-320][rng.random_range(0..6)];
    let (mut x, alike) = (Array2::zeros((n_rows, n_columns)), rng.random_bool(0.5).then(|| rng.random_range(0..6)));
    for mut column in x.columns_mut() {
        let (kind, offset) = (alike.unwrap_or(rng.random_range(0..7)), [0.0, 0.0, 0.0, 1e9][rng.random_range(0..4)]);
        column.mapv_inplace(|_: f64| {
            let cell = match kind {
                0 => rng.random::<f64>(),
                1 => f64::from(rng.random_range(0..3)),
                2 => f64::from(rng.random_range(0..40)) * 0.1,
                3 => rng.random::<f64>().powi(-3),
                4 => rng.random::<f64>() + if rng.random_bool(0.01) { 1e20 } else { 0.0 },
                5 => f64::from(rng.random_bool(0.02)),
                _ => 7.0,
            };
            (cell + offset) * scale
        });
    }
    for row in (0..n_rows).step_by(rng.random_range(2..9)) {
        let other = x.row(rng.random_range(0..n_rows)).to_owned();
        x.row_mut(row).assign(&other);
    }
    x
}

fn sorted(distances: ArrayView1<'_, f64>) -> Vec<Neighbor> {
    let mut all: Vec<Neighbor> =
        distances.iter().enumerate().map(|(row, &distance)| Neighbor { row, distance }).collect();
    all.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    all
}

fn check_indexes(points: &Features<'_>, queries: &Features<'_>, metric: &Metric, k: usize) {
    let expected: Vec<Vec<Neighbor>> =
        pairwise(queries, points, metric.clone()).unwrap().rows().into_iter().map(sorted).collect();
    let (k, radius) = (k.min(points.n_rows()), expected[0][k.min(points.n_rows()) - 1].distance);
    let kd_tree = (points.n_columns() < 8).then_some(Index::KdTree);
    for index in [Index::Auto, Index::BoxTree, Index::Scan, Index::Plain].into_iter().chain(kd_tree) {
        let search = NeighborSearch::new().metric(metric.clone()).index(index).fit(points).unwrap();
        let (nearest, within) = (search.nearest(queries, k).unwrap(), search.within(queries, radius).unwrap());
        for ((all, nearest), within) in expected.iter().zip(nearest).zip(within) {
            assert_eq!(nearest, all[..k], "{index:?}");
            assert_eq!(within, all[..all.partition_point(|neighbor| neighbor.distance <= radius)], "{index:?}");
        }
    }
}

fn textbook(metric: &Metric, a: ArrayView1<'_, f64>, b: ArrayView1<'_, f64>) -> f64 {
    let gaps = (&a - &b).mapv(f64::abs);
    match metric {
        Metric::Manhattan => gaps.sum(),
        Metric::Chebyshev => gaps.fold(0.0, |most, &gap| gap.max(most)),
        Metric::Minkowski(p) => gaps.mapv(|gap| gap.powf(*p)).sum().powf(1.0 / p),
        Metric::Cosine if a.dot(&a) * b.dot(&b) == 0.0 => 1.0,
        Metric::Cosine => 1.0 - a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt(),
        _ => gaps.dot(&gaps).sqrt(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_index_finds_the_rows_of_a_plain_scan_in_their_order(
        seed in any::<u64>(),
        n_rows in prop_oneof![8 => 1..400usize, 1 => 2000..3000usize],
        n_columns in prop_oneof![1..8usize, 8..40usize],
        metric in metrics(),
        k in prop_oneof![4 => 1..8usize, 1 => 8..200usize],
    ) {
        let x = awkward(seed, n_rows + N_QUERIES, n_columns);
        let (points, queries) = (x.slice(s![N_QUERIES.., ..]), x.slice(s![..N_QUERIES, ..]));
        check_indexes(&points.into(), &queries.into(), &metric, k);
        if x.iter().all(|cell| (*cell as f32).is_finite()) {
            check_indexes(&points.mapv(|cell| cell as f32).into(), &queries.into(), &metric, k);
        }
    }

    #[test]
    fn distances_are_the_textbook_ones_and_sparse_rows_give_the_same(seed in any::<u64>(), n_columns in 1..30usize, metric in metrics()) {
        prop_assume!(metric != Metric::Mahalanobis);
        let mut rng = random::stream(seed, 0);
        let x = Array2::from_shape_simple_fn((60, n_columns), || if rng.random_bool(0.3) { rng.random_range(-2.0..5.0) } else { 0.0 });
        let sparse = CsMat::csr_from_dense(x.view(), 0.0);
        let found = NeighborSearch::new().metric(metric.clone()).fit(&sparse).unwrap().nearest(&sparse, 7).unwrap();
        for (query, (found, dense)) in found.iter().zip(pairwise(&x, &x, metric.clone()).unwrap().rows()).enumerate() {
            for (row, distance) in dense.iter().enumerate() {
                assert!((distance - textbook(&metric, x.row(query), x.row(row))).abs() < 1e-12);
            }
            for (found, expected) in found.iter().zip(sorted(dense)) {
                assert!((found.distance - expected.distance).abs() < 1e-12 && (found.distance - dense[found.row]).abs() < 1e-12);
            }
        }
    }
}

#[test]
fn outlying_queries_and_very_wide_rows_find_the_rows_of_a_plain_scan() {
    let mut rng = random::stream(7, 0);
    for (n_points, n_columns, n_queries) in [(5000, 12, 150), (70, 17_000, 9)] {
        let mut heavy_tailed = |n_rows| {
            Array2::from_shape_simple_fn((n_rows, n_columns), || {
                (rng.random::<f32>() - 0.5) / rng.random_range(1e-4..1.0)
            })
        };
        let (points, queries) = (heavy_tailed(n_points).into(), heavy_tailed(n_queries).into());
        for metric in [Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev] {
            check_indexes(&points, &queries, &metric, 5);
        }
    }
}

#[test]
fn long_rows_find_the_rows_of_a_plain_scan() {
    let metrics = [Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev, Metric::Cosine, Metric::Minkowski(3.0)];
    for (seed, metric) in (0..30).zip(metrics.iter().cycle()) {
        let mut rng = random::stream(seed, 1);
        let (n_queries, n_columns) = (rng.random_range(1..12), rng.random_range(1024..1600));
        let x = awkward(seed, n_queries + rng.random_range(1..80), n_columns);
        check_indexes(&x.slice(s![n_queries.., ..]).into(), &x.slice(s![..n_queries, ..]).into(), metric, 3);
    }
}

#[test]
fn long_rows_at_the_ends_of_their_range_and_within_a_step_of_each_other_are_told_apart() {
    let mut rng = random::stream(7, 0);
    for metric in [Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev] {
        // The query is opposite to every other point, so their gaps are the largest that a lane can meet.
        let cell = |(row, _)| [1.0, -1.0][row % 2] * (1.0 - 3e-4 * rng.random::<f64>());
        let x = Array2::from_shape_fn((48, 2048), cell);
        for k in [3, 30] {
            check_indexes(&x.slice(s![6.., ..]).into(), &x.slice(s![..6, ..]).into(), &metric, k);
        }
    }
}

#[test]
fn queries_that_are_sorted_for_a_large_tree_keep_their_rows() {
    let mut rng = random::stream(7, 0);
    let mut cloud = |n_rows| Array2::from_shape_simple_fn((n_rows, 3), || rng.random::<f32>());
    let (search, mut queries) = (NeighborSearch::new().fit(cloud(110_000)).unwrap(), cloud(1500));
    let one_by_one = (0..1500).flat_map(|row| search.nearest(queries.slice(s![row..=row, ..]), 3).unwrap());
    assert_eq!(search.nearest(&queries, 3).unwrap(), one_by_one.collect::<Vec<_>>());
    (queries[[700, 1]], queries[[1400, 0]]) = (f32::NAN, f32::NAN);
    let message = search.nearest(&queries, 3).unwrap_err().to_string();
    assert!(message.starts_with("row 700, column 1 is missing"), "{message}");
}

#[test]
fn the_index_is_chosen_from_the_data() {
    let chosen = |x: Array2<f64>| NeighborSearch::new().fit(x).unwrap().index();
    let cloud = |n_columns| datasets::blobs(20_000, n_columns, 1, 1.0, 1).unwrap().features().to_array();
    let mut nearly_flat = cloud(30);
    nearly_flat.slice_mut(s![.., 3..]).mapv_inplace(|cell| cell / 1000.0);
    assert_eq!(
        [chosen(cloud(3)), chosen(cloud(30)), chosen(nearly_flat)],
        [Index::BoxTree, Index::Scan, Index::BoxTree]
    );
}
