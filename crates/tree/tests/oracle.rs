//! The fast search and the fast walk, each against a plain one.

use proptest::prelude::*;
use tamiz_tree::core::random::{self, Rng};
use tamiz_tree::core::{Fitted, Outcome, Targets};
use tamiz_tree::impurity::squared_error;
use tamiz_tree::prelude::*;
use tamiz_tree::{Contents, Grove, Side, Split, Thresholds, Tree, TreeLearner, TreeModel, Voting};

#[derive(Debug, Clone)]
struct Case {
    seed: u64,
    n_rows: usize,
    /// 1 is a regression.
    n_classes: usize,
    criterion: Criterion,
    min_leaf: usize,
}

fn cases(most_rows: usize) -> impl Strategy<Value = Case> {
    let criteria = prop::sample::select(vec![Criterion::Gini, Criterion::Entropy, Criterion::ClassificationError]);
    (
        any::<u64>(),
        2..most_rows,
        prop::sample::select(vec![1, 2, 2, 3, 7]),
        criteria,
        prop::sample::select(vec![1, 1, 2, 9]),
    )
        .prop_map(|(seed, n_rows, n_classes, criterion, min_leaf)| Case {
            seed,
            n_rows,
            n_classes,
            criterion,
            min_leaf,
        })
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Columns with ties, gaps, many zeros and heavy tails, targets that depend on them a little or a lot, and one kind of weights.
struct Problem {
    table: Table,
    classes: Vec<u32>,
    values: Vec<f64>,
    weights: Vec<f64>,
}

impl Problem {
    fn new(case: &Case, n_levels: Option<u32>) -> Self {
        let mut rng = random::stream(case.seed, 0);
        let (mut columns, mut signal) = (Vec::new(), vec![0.0; case.n_rows]);
        for column in 0..rng.random_range(1..5) {
            let levels = n_levels.filter(|_| column != 1);
            let n_values = levels.unwrap_or([2, 5, 40, 300, 1_000_000][rng.random_range(0..5)]);
            let (gaps, power) = ([0.0, 0.0, 0.2][rng.random_range(0..3)], rng.random_range(1..4));
            // As a number, a draw of 20 is zero.
            let zeros =
                if levels.is_none() && rng.random_bool(0.5) { [0.7, 0.9, 0.98][rng.random_range(0..3)] } else { 0.0 };
            let draw = |_| {
                let drawn = if rng.random_bool(zeros) { 20 } else { rng.random_range(0..n_values) };
                (!rng.random_bool(gaps)).then_some(drawn)
            };
            let draws: Vec<Option<u32>> = (0..case.n_rows).map(draw).collect();
            for (sum, draw) in signal.iter_mut().zip(&draws) {
                *sum += draw.map_or(0.7, |draw| {
                    (7.0 * f64::from(draw) / f64::from(n_values.min(levels.map_or(u32::MAX, |_| 3)))).sin()
                });
            }
            let cells = match levels {
                Some(_) => {
                    Column::categorical(draws.iter().map(|draw| draw.map_or(String::new(), |level| level.to_string())))
                }
                None => Column::numeric(
                    draws.iter().map(|draw| draw.map_or(f64::NAN, |n| (f64::from(n) * 0.1 - 2.0).powi(power))),
                ),
            };
            columns.push((format!("c{column}"), cells));
        }
        let noise = [0.1, 1.0, 30.0][rng.random_range(0..3)];
        let values: Vec<f64> = signal.iter().map(|signal| signal + noise * rng.random::<f64>()).collect();
        let classes = values.iter().map(|value| (value + 9.0) as u32 % case.n_classes as u32).collect();
        let kind = rng.random_range(0..3);
        let weight = |row| match kind {
            0 => 1.0,
            1 => f64::from(rng.random_range(u32::from(row == 0)..4)),
            _ => (6.0 * rng.random::<f64>()).exp(),
        };
        Self { table: Table::new(columns).unwrap(), classes, values, weights: (0..case.n_rows).map(weight).collect() }
    }
}

/// The textbook search, on the rows of one node.
struct Oracle<'a> {
    case: &'a Case,
    x: Features<'a>,
    is_categorical: Vec<bool>,
    targets: Targets<'a>,
    weights: &'a [f64],
}

impl Oracle<'_> {
    fn gain(&self, rows: &[usize], goes_left: impl Fn(usize) -> bool) -> Option<f64> {
        let sides: [Vec<usize>; 2] = rows.iter().partition(|&&row| goes_left(row)).into();
        if sides.iter().any(|side| side.len() < self.case.min_leaf) {
            return None;
        }
        let weight = |rows: &[usize]| rows.iter().map(|&row| self.weights[row]).sum::<f64>();
        Some(match self.targets {
            Targets::Classes { classes, n_classes } => {
                let [left, right] = sides.map(|side| {
                    let mut counts = vec![0.0; n_classes];
                    side.iter().for_each(|&row| counts[classes[row] as usize] += self.weights[row]);
                    counts
                });
                self.case.criterion.gain(&left, &right)
            }
            Targets::Values(values) => {
                let error = |rows: &[usize]| {
                    let mean = rows.iter().map(|&row| self.weights[row] * values[row]).sum::<f64>() / weight(rows);
                    rows.iter().map(|&row| self.weights[row] * (values[row] - mean).powi(2)).sum::<f64>()
                };
                (error(rows) - error(&sides[0]) - error(&sides[1])) / weight(rows)
            }
        })
    }

    fn best_gain(&self, rows: &[usize]) -> Option<f64> {
        let mut gains = Vec::new();
        for (column, &is_categorical) in self.is_categorical.iter().enumerate() {
            let cells = self.x.column(column);
            let mut values: Vec<f64> = rows.iter().map(|&row| cells[row]).filter(|cell| !cell.is_nan()).collect();
            values.sort_by(f64::total_cmp);
            values.dedup();
            for missing_left in [true, false] {
                let gain = |left: &dyn Fn(f64) -> bool| {
                    self.gain(rows, |row| if cells[row].is_nan() { missing_left } else { left(cells[row]) })
                };
                match is_categorical {
                    true => {
                        gains.extend((0..1u32 << 6).filter_map(|subset| gain(&|code| subset >> code as u32 & 1 == 1)))
                    }
                    false => gains.extend(values.iter().filter_map(|&threshold| gain(&|cell| cell <= threshold))),
                }
            }
        }
        gains.into_iter().reduce(f64::max)
    }

    /// Every split has the best gain, says so, and every leaf is pure, too deep, or cannot be split.
    fn check(&self, tree: &Tree, max_depth: usize) {
        let nodes = tree.nodes();
        let mut stack = vec![(0, 0, (0..self.x.n_rows()).filter(|&row| self.weights[row] > 0.0).collect::<Vec<_>>())];
        while let Some((id, depth, rows)) = stack.pop() {
            let (node, tolerance) = (&nodes[id], 1e-9 * (1.0 + nodes[id].impurity));
            let weight: f64 = rows.iter().map(|&row| self.weights[row]).sum();
            assert!((node.contents.weight() - weight).abs() <= 1e-9 * weight);
            let (Some(split), Some([left, right])) = (node.split, node.children) else {
                assert!(
                    node.impurity == 0.0 || depth == max_depth || self.best_gain(&rows).is_none(),
                    "node {id} could split"
                );
                continue;
            };
            let goes_left = |row: usize| split.side(self.x.cell(row, split.column())) == Side::Left;
            let (chosen, best) = (self.gain(&rows, goes_left).unwrap(), self.best_gain(&rows).unwrap());
            assert!((chosen - best).abs() <= tolerance, "node {id}: {split:?} gains {chosen}, and the best {best}");
            assert!((node.gain - chosen).abs() <= tolerance);
            let (left_rows, right_rows) = rows.iter().partition(|&&row| goes_left(row));
            stack.extend([(left, depth + 1, left_rows), (right, depth + 1, right_rows)]);
        }
    }
}

fn check_search(case: &Case, n_levels: Option<u32>, max_depth: usize) {
    fn run<O: Outcome>(case: &Case, learner: TreeLearner<O::Task>, data: &Dataset<'_, O>, max_depth: usize) {
        let model = learner.min_samples_leaf(case.min_leaf).max_depth(max_depth).fit(data).unwrap();
        let is_categorical = model.schema().fields().iter().map(|field| field.kind.levels().is_some()).collect();
        let (x, targets) = (model.schema().align(data.into()).unwrap(), data.sample().any_targets());
        Oracle { case, x, is_categorical, targets, weights: data.weights().unwrap() }.check(model.tree(), max_depth);
    }
    let Problem { table, classes, values, weights } = Problem::new(case, n_levels);
    if case.n_classes == 1 {
        run(
            case,
            DecisionTreeRegressor::new(),
            &Dataset::regression(table, values).unwrap().with_weights(weights).unwrap(),
            max_depth,
        );
    } else {
        let data = Dataset::new(table, classes).unwrap().with_weights(weights).unwrap();
        run(case, DecisionTree::new().criterion(case.criterion), &data, max_depth);
    }
}

/// Queries that sit on, just under and just over the tree's thresholds, with gaps.
fn hard_queries(
    model: &Fitted<TreeModel, impl Outcome>,
    x: &Features<'_>,
    seed: u64,
) -> tamiz_tree::ndarray::Array2<f64> {
    let (mut queries, mut rng) = (model.schema().align(x.view()).unwrap().to_array(), random::stream(seed, 1));
    let (splits, gaps) = (model.tree().splits(), [0.0, 0.1][rng.random_range(0..2)]);
    for mut row in queries.rows_mut() {
        if let Some(Split::Numeric { column, threshold, .. }) = splits.get(rng.random_range(0..=splits.len())) {
            let near = [threshold.next_down(), *threshold, threshold.next_up(), f64::from(*threshold as f32)];
            row[*column as usize] = near[rng.random_range(0..4)].min(f64::MAX);
        }
        row.mapv_inplace(|cell| if rng.random_bool(gaps) { f64::NAN } else { cell });
    }
    queries
}

fn check_walk(case: &Case, n_levels: Option<u32>, voting: Voting) {
    fn run<O: Outcome>(learner: TreeLearner<O::Task>, data: &Dataset<'_, O>, seed: u64, voting: Voting) {
        use tamiz_tree::core::{Model, Row};
        let learners = [learner.clone(), learner.clone().max_depth(2), learner.thresholds(Thresholds::Random)];
        let models = learners.map(|learner| learner.fit(data).unwrap());
        let (trees, width) = (models.iter().map(|model| model.tree().clone()).collect(), data.outcome().n_outputs());
        let grove = Grove::new(trees, tamiz_tree::Layout::of(models[0].schema()).unwrap(), width, voting).unwrap();

        let queries = hard_queries(&models[0], data.features(), seed);
        let mut batch = vec![0.0; queries.nrows() * width];
        grove.predict_batch(&(&queries).into(), &mut batch).unwrap();
        for (row, from_batch) in queries.rows().into_iter().zip(batch.chunks(width)) {
            let (mut plain, mut alone) = (vec![0.0; width], vec![0.0; width]);
            for tree in grove.trees() {
                tree.leaf_for(|column| row[column]).for_each_vote(voting, |output, vote| plain[output] += vote);
            }
            plain.iter_mut().for_each(|sum| *sum /= 3.0);
            grove.predict_row(Row::new(row.as_slice().unwrap()), &mut alone).unwrap();
            assert_eq!((from_batch, &alone), (&plain[..], &plain), "row {row}");
        }
    }
    let Problem { table, classes, values, .. } = Problem::new(case, n_levels);
    match case.n_classes {
        1 => run(DecisionTreeRegressor::new(), &Dataset::regression(table, values).unwrap(), case.seed, voting),
        _ => run(DecisionTree::new(), &Dataset::new(table, classes).unwrap(), case.seed, voting),
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn every_node_of_a_small_tree_has_the_best_gain(case in cases(120)) {
        check_search(&case, None, 100);
    }

    #[test]
    fn ordering_levels_finds_the_best_of_all_subsets(case in cases(80)) {
        check_search(&Case { n_classes: case.n_classes.min(2), min_leaf: 1, ..case }, Some(6), 100);
    }

    #[test]
    fn packed_trees_answer_as_plain_ones(
        case in cases(700),
        n_levels in prop::sample::select(vec![None, Some(3), Some(30)]),
        voting in prop::sample::select(vec![Voting::Mean, Voting::Majority]),
    ) {
        check_walk(&case, n_levels, voting);
    }
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn skipping_gaps_of_the_grid_never_loses_the_best_gain(case in cases(1500)) {
        check_search(&case, None, 2);
    }
}

#[test]
fn columns_with_too_many_levels_for_bitmaps_answer_as_plain_ones() {
    check_walk(
        &Case { seed: 1, n_rows: 20_000, n_classes: 2, criterion: Criterion::Gini, min_leaf: 1 },
        Some(3000),
        Voting::Mean,
    );
}

#[test]
fn ranks_keep_apart_numbers_that_differ_in_their_last_bit() {
    let mut rng = random::stream(7, 0);
    let close =
        |_| f64::from_bits([1.5f64, -1e-300, f64::NAN][rng.random_range(0..3)].to_bits() + rng.random_range(0..2000));
    let cells: Vec<f64> = (0..3000).map(close).collect();
    let (ranks, values) = tamiz_tree::rank(cells.clone());
    assert!(values.is_sorted_by(|a, b| a < b));
    for (cell, rank) in cells.into_iter().zip(ranks) {
        assert_eq!(Some(cell).filter(|cell| !cell.is_nan()), (rank > 0).then(|| values[rank as usize - 1]));
    }
}

#[test]
fn a_regression_node_reports_the_mean_and_variance_of_its_rows() {
    let data = datasets::friedman(300, 5, 1.0, 3).unwrap();
    let model = DecisionTreeRegressor::new().max_depth(4).fit(&data).unwrap();
    let root = &model.tree().nodes()[0];
    let Contents::Values(moments) = root.contents else { panic!("a regression has moments") };
    assert!((moments.mean - data.targets().iter().sum::<f64>() / 300.0).abs() < 1e-12);
    assert!((root.impurity - squared_error(data.targets())).abs() < 1e-10);
}
