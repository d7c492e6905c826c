//! Gradient boosting against a plain floating-point one, and on hard inputs.

use std::collections::BTreeSet;

use tamiz_ensemble::BoostingModel;
use tamiz_ensemble::core::random::{self, Rng};
use tamiz_ensemble::core::{Silent, SparseBuilder};
use tamiz_ensemble::ndarray::{Array2, array};
use tamiz_ensemble::prelude::*;
use tamiz_ensemble::tree::{Contents, Side};

fn plain() -> GradientBoosting {
    GradientBoosting::new().min_samples_leaf(1).l2(0.0).learning_rate(1.0)
}

fn data(x: &[f64], labels: &[u8]) -> Dataset<'static, Classes<u8>> {
    Dataset::new(Array2::from_shape_vec((x.len(), 1), x.to_vec()).unwrap(), labels).unwrap()
}

fn second_at_0_and_1(model: &Classifier<BoostingModel, u8>) -> Vec<f64> {
    model.predict_proba(array![[0.0], [1.0]]).unwrap().column(1).to_vec()
}

#[test]
fn the_newton_step_is_right_at_any_scale_of_weights() {
    for weight in [1.0, 1e-12] {
        let data = data(&[0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0], b"aaababbb").with_weights([weight; 8]).unwrap();
        for (n_rounds, low) in [(1, 0.268_941), (50, 0.25)] {
            let found = second_at_0_and_1(&plain().n_rounds(n_rounds).fit(&data).unwrap());
            assert!((found[0] - low).abs() < 1e-6 && (found[1] - (1.0 - low)).abs() < 1e-6, "{found:?}");
        }
    }
}

#[test]
fn a_rare_class_does_not_overshoot() {
    let data = data(&[vec![0.0; 998], vec![1.0; 2]].concat(), &[&[b'a'; 997][..], b"bab"].concat());
    let model = plain().learning_rate(0.1).n_rounds(500).fit(&data).unwrap();
    let (found, losses) = (second_at_0_and_1(&model), model.train_losses());
    assert!((found[0] * 998.0 - 1.0).abs() < 0.01 && (found[1] - 0.5).abs() < 0.005);
    assert!((losses[0] - 0.014_427).abs() < 1e-6 && (losses[500] - 0.009_292).abs() < 1e-6);
}

#[test]
fn one_class_and_saturated_probabilities_stay_finite() {
    assert_eq!(
        plain().fit(&data(&[0.0, 1.0, 2.0], b"aaa")).unwrap().predict_proba(array![[5.0]]).unwrap(),
        array![[1.0]]
    );
    let separable = data(&[0.0, 1.0, 2.0, 3.0], b"aabb");
    let shares = plain().n_rounds(1000).fit(&separable).unwrap().predict_proba(&separable).unwrap();
    assert!((0..4).all(|row| shares[[row, row / 2]] > 0.999));
    let one_sided = separable.with_weights([0.0, 0.0, 1.0, 1.0]).unwrap();
    assert_eq!(second_at_0_and_1(&plain().fit(&one_sided).unwrap()), [1.0, 1.0]);
}

/// Columns of few values, so that bins lose nothing: with gaps, one-hot ones that share a lane, a plain one, and some
/// rare ones.
fn coarse(seed: u64, n_classes: u32, n_rare: usize) -> (Array2<f64>, Vec<u32>, Vec<f64>) {
    let (mut rng, mut x) = (random::stream(seed, 0), Array2::zeros((400, 7 + n_rare)));
    let labels = x.rows_mut().into_iter().map(|mut row| {
        row[0] = if rng.random_bool(0.2) { f64::NAN } else { f64::from(rng.random_range(0..30)) };
        row[1] = f64::from(rng.random_range(-50..50)) / 7.0;
        row[rng.random_range(2..7)] = [1.0, 2.0, f64::NAN][rng.random_range(0..3)];
        for cell in row.iter_mut().skip(7) {
            *cell = if rng.random_bool(0.04) { [-1.0, 1.0, 1.0, 2.0, f64::NAN][rng.random_range(0..5)] } else { 0.0 };
        }
        (row[0].min(12.0) / 9.0 + row[1].abs() / 3.0 + row[3].max(0.0) + rng.random::<f64>()) as u32 % n_classes
    });
    let labels = labels.collect();
    (x, labels, (0..400).map(|_| rng.random_range(0.1..3.0)).collect())
}

#[test]
fn splits_and_leaves_are_those_of_plain_floating_point() {
    let cases = [(1, 2, 20, 1.0, 0), (2, 2, 1, 0.0, 0), (3, 3, 7, 0.5, 9), (4, 4, 20, 1.0, 0), (5, 2, 3, 1.0, 90)];
    for (seed, n_classes, min_leaf, l2, n_rare) in cases {
        let (x, labels, weights) = coarse(seed, n_classes, n_rare);
        let learner =
            GradientBoosting::new().n_rounds(8).learning_rate(0.5).max_leaves(9).min_samples_leaf(min_leaf).l2(l2);
        let model = learner.fit(&Dataset::new(&x, &labels).unwrap().with_weights(&weights).unwrap()).unwrap();
        let (width, k) = (model.start().len(), f64::from(n_classes));
        let mut scores = Array2::from_shape_fn((400, width), |(_, score)| model.start()[score]);
        for round in model.trees().chunks(width) {
            let odds = scores.mapv(f64::exp);
            for (score, tree) in round.iter().enumerate() {
                let (own, damping) = if width == 1 { (1, 1.0) } else { (score as u32, k / (k - 1.0)) };
                // The capped step of some rows, and how much it lowers the loss.
                let newton = |rows: &[usize]| {
                    let (gradient, hessian) = rows.iter().fold((0.0, l2), |(g, h), &row| {
                        let p = odds[[row, score]] / (odds.row(row).sum() + f64::from(width == 1));
                        (
                            g + weights[row] * (p - f64::from(labels[row] == own)),
                            h + weights[row] * damping * p * (1.0 - p),
                        )
                    });
                    let step = f64::clamp(-gradient / hessian, -4.0, 4.0);
                    (step, -step * (2.0 * gradient + hessian * step))
                };
                let mut stack = vec![(0, (0..400).collect::<Vec<usize>>())];
                while let Some((node, rows)) = stack.pop() {
                    assert!(rows.len() >= min_leaf);
                    let Some((split, left)) = tree.split(node) else {
                        let Some(Contents::Values(leaf)) = tree.leaf(node) else { panic!("a leaf has a value") };
                        assert!((leaf.mean - 0.5 * newton(&rows).0).abs() < 1e-9 && leaf.weight == rows.len() as f64);
                        rows.iter().for_each(|&row| scores[[row, score]] += leaf.mean);
                        continue;
                    };
                    let divide = |goes_left: &dyn Fn(usize) -> bool| {
                        <[Vec<usize>; 2]>::from(rows.iter().partition(|&&row| goes_left(row)))
                    };
                    let worth = |sides: &[Vec<usize>; 2]| {
                        if sides.iter().all(|side| side.len() >= min_leaf) {
                            newton(&sides[0]).1 + newton(&sides[1]).1
                        } else {
                            0.0
                        }
                    };
                    let mut cuts: Vec<(usize, u64)> = (0..x.ncols())
                        .flat_map(|column| rows.iter().map(move |&row| (column, row)))
                        .map(|(column, row)| (column, x[[row, column]].to_bits()))
                        .collect();
                    cuts.sort_unstable();
                    cuts.dedup();
                    let all = cuts.iter().flat_map(|&(column, bits)| {
                        [true, false].map(|gaps_left| {
                            worth(&divide(&|row| {
                                x[[row, column]] <= f64::from_bits(bits) || (gaps_left && x[[row, column]].is_nan())
                            }))
                        })
                    });
                    let sides = divide(&|row| split.side(x[[row, split.column()]]) == Side::Left);
                    assert!(worth(&sides) >= all.fold(0.0, f64::max) * (1.0 - 1e-9));
                    stack.extend([left, left + 1].into_iter().zip(sides));
                }
            }
        }
    }
}

#[test]
fn batches_single_rows_and_stages_agree_and_the_training_loss_is_the_models() {
    let (x, labels, _) = coarse(5, 3, 0);
    let levels = Column::categorical(
        labels
            .iter()
            .enumerate()
            .map(|(row, label)| if row % 9 == 0 { String::new() } else { ((row as u32 % 3 + label) % 5).to_string() }),
    );
    let table = Table::new([
        ("a", Column::numeric(x.column(0).to_vec())),
        ("b", Column::numeric(x.column(1).to_vec())),
        ("c", levels),
    ]);
    let data = Dataset::new(table.unwrap(), labels).unwrap();
    for learner in [
        GradientBoosting::new().row_share(0.7).column_share(0.7),
        GradientBoosting::new().max_leaves(300).min_samples_leaf(1).l2(0.0),
    ] {
        let model = learner.n_rounds(12).fit(&data).unwrap();
        let (shares, mut last) = (model.predict_proba(&data).unwrap(), Vec::new());
        model.for_each_stage(&data, |stage| last = stage.to_vec()).unwrap();
        assert_eq!(shares.as_slice().unwrap(), last);
        assert!((log_loss(data.labels(), &shares, data.classes()).unwrap() - model.train_losses()[12]).abs() < 1e-9);
        assert!(model.importances().of("c").unwrap().value > 0.1);
    }
}

#[test]
fn lanes_of_rows_and_of_trees_give_the_bits_of_plain_walks() {
    // The trees read one page of columns, several, and too many for a byte. The last band is not full.
    for (seed, n_columns, n_classes, n_read) in [(1, 3, 2, 3), (2, 150, 3, 129), (3, 700, 4, 257)] {
        let mut generator = random::stream(seed, 0);
        let cell = || if generator.random_bool(0.1) { f64::NAN } else { generator.random_range(-40..40).into() };
        let x = Array2::from_shape_simple_fn((300, n_columns), cell);
        let labels: Vec<u32> = (0..300).map(|_| generator.random_range(0..n_classes)).collect();
        let learner = GradientBoosting::new().n_rounds(70).max_leaves(9).min_samples_leaf(4).column_share(0.3);
        let model = learner.fit(&Dataset::new(&x, labels).unwrap()).unwrap();
        let read: BTreeSet<usize> =
            model.trees().iter().flat_map(|tree| tree.splits()).map(|own| own.column()).collect();
        assert!(read.len() >= n_read, "{}", read.len());

        // Halves land on the thresholds.
        let (x, mut plain, mut one) = (x + 0.5, Vec::new(), vec![0.0; n_classes as usize]);
        model.for_each_stage(&x, |stage| plain = stage.to_vec()).unwrap();
        assert_eq!(model.predict_proba(&x).unwrap().as_slice().unwrap(), plain);
        for (row, plain) in x.outer_iter().zip(plain.chunks(one.len())) {
            model.predict_proba_one(row.as_slice().unwrap(), &mut one).unwrap();
            assert_eq!(one, plain);
        }
    }
}

#[test]
fn lanes_look_up_the_levels_of_every_page() {
    for n_levels in [63, 64, 129, 255] {
        let codes = || (0..3000).map(|row| row % (n_levels + 1));
        let levels = codes().map(|code| if code == n_levels { String::new() } else { format!("{code:03}") });
        let labels: Vec<bool> = codes().map(|code| code * code % 7 < 2).collect();
        let data = Dataset::new(Table::new([("level", Column::categorical(levels))]).unwrap(), &labels).unwrap();
        let model = GradientBoosting::new().n_rounds(3).learning_rate(1.0).min_samples_leaf(1).fit(&data).unwrap();
        assert_eq!(model.predict(&data).unwrap(), labels);
    }
}

#[test]
fn a_sparse_matrix_gives_the_trees_and_answers_of_its_dense_form() {
    for n_rare in [9, 200] {
        let (x, labels, mut weights) = coarse(6, 2, n_rare);
        weights.iter_mut().for_each(|weight| *weight = weight.floor());
        let mut sparse = SparseBuilder::default();
        for row in x.rows() {
            row.indexed_iter().filter(|(_, cell)| **cell != 0.0).for_each(|(column, &cell)| sparse.push(column, cell));
            sparse.end_row();
        }
        let [dense, sparse] = [Features::from(&x), sparse.finish(x.ncols()).into()].map(|x| {
            let data = Dataset::new(x, &labels).unwrap().with_weights(&weights).unwrap();
            let model = GradientBoosting::new().n_rounds(4).min_samples_leaf(2).fit(&data).unwrap();
            (model.predict_proba(&data).unwrap(), model)
        });
        assert!(
            dense == sparse && dense.1.trees().iter().flat_map(|tree| tree.splits()).any(|split| split.column() > 7)
        );
    }
}

#[test]
fn a_sparse_matrix_is_never_spelled_out() {
    let (mut words, labels) = (SparseBuilder::default(), (0..20_000).map(|row| row % 200 < 10).collect::<Vec<_>>());
    for row in 0..20_000 {
        words.push(row % 200 * 5000, 1.0);
        words.end_row();
    }
    let data = Dataset::new(words.finish(1_000_000), &labels).unwrap();
    assert_eq!(plain().n_rounds(3).fit(&data).unwrap().predict(&data).unwrap(), labels);
}

#[test]
fn copies_of_columns_change_nothing_though_their_histograms_are_not_kept() {
    let data = datasets::Problem::new(600, 10).generate(7).unwrap();
    let x = data.features().to_array();
    let [once, often] = [10, 400].map(|width| {
        let copies = Array2::from_shape_fn((600, width), |(row, column)| x[[row, column % 10]]);
        GradientBoosting::new().n_rounds(3).fit(&Dataset::new(copies, data.targets()).unwrap()).unwrap()
    });
    assert_eq!(once.trees(), often.trees());
}

#[test]
fn more_threads_than_groups_share_the_rows_and_give_the_same_model() {
    let data = datasets::Problem::new(70_000, 10).generate(7).unwrap();
    let [one, seven] = [1, 7].map(|n_threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap();
        pool.install(|| GradientBoosting::new().n_rounds(3).fit(&data).unwrap())
    });
    assert_eq!(one, seven);
}

#[test]
fn early_stopping_keeps_the_best_round() {
    let (train, held) = datasets::Problem::new(900, 8).label_noise(0.4).generate(1).unwrap().split(0.3, 1).unwrap();
    let learner = GradientBoosting::new().n_rounds(500).early_stopping(5);
    let model = learner.fit_validated(&train, &held, &Silent).unwrap();
    let (losses, best) = (model.validation_losses(), model.n_rounds());
    assert!(losses.len() == best + 6 && losses.iter().all(|&loss| loss >= losses[best]));
    assert!(
        (log_loss(held.labels(), &model.predict_proba(&held).unwrap(), held.classes()).unwrap() - losses[best]).abs()
            < 1e-9
    );
    assert!(learner.fit(&train).unwrap().n_rounds() < 60);
    let narrow = Dataset::new(array![[0.0]], [0]).unwrap();
    assert!(
        learner
            .fit_validated(&train, &narrow, &Silent)
            .unwrap_err()
            .to_string()
            .contains("takes 8 columns and the input has 1")
    );
}

#[test]
fn each_loss_aims_where_it_should() {
    // In each group, the targets are its offset plus 0 to 98, and one outlier.
    let x = Array2::from_shape_fn((2000, 1), |(row, _)| (row / 1000) as f64);
    let targets: Vec<f64> =
        (0..2000).map(|row| f64::from(row / 1000 * 30 + if row % 100 == 99 { 10_049 } else { row % 100 })).collect();
    for (loss, expected) in
        [(Loss::Squared, 149.0), (Loss::Absolute, 49.5), (Loss::Huber(5.0), 49.5), (Loss::Quantile(0.9), 89.5)]
    {
        let model =
            GradientBoostingRegressor::new().loss(loss).fit(&Dataset::regression(&x, &targets).unwrap()).unwrap();
        let found = model.predict(array![[0.0], [1.0]]).unwrap();
        assert!((found[0] - expected).abs() < 0.6 && (found[1] - 30.0 - expected).abs() < 0.6, "{loss:?}: {found:?}");
    }
}

#[test]
fn the_defaults_suit_few_rows_and_a_rare_class() {
    let (train, test) = datasets::iris().split_stratified(1.0 / 3.0, 1).unwrap();
    assert!(
        accuracy(test.labels(), GradientBoosting::new().fit(&train).unwrap().predict(&test).unwrap()).unwrap() >= 0.9
    );
    let (train, test) = datasets::Problem::new(30_000, 10)
        .class_shares(&[0.995, 0.005])
        .generate(1)
        .unwrap()
        .split_stratified(0.3, 1)
        .unwrap();
    let model = GradientBoosting::new().fit(&train).unwrap();
    assert!(
        log_loss(test.labels(), &model.predict_proba(&test).unwrap(), test.classes()).unwrap()
            < 0.8 * model.train_losses()[0]
    );
}

#[test]
fn each_invalid_setting_is_named() {
    let (new, data) = (GradientBoosting::new, data(&[0.0, 1.0], b"ab"));
    for (learner, expected) in [
        (new().learning_rate(0.0), "learning_rate"),
        (new().row_share(1.5), "row_share"),
        (new().column_share(f64::NAN), "column_share"),
        (new().max_bins(256), "max_bins"),
        (new().l2(-1.0), "l2"),
        (new().early_stopping(3), "the number of rows"),
    ] {
        assert!(learner.fit(&data).unwrap_err().to_string().starts_with(expected), "{expected}");
    }
    assert!(AdaBoost::new().learning_rate(-1.0).fit(&data).unwrap_err().to_string().starts_with("learning_rate"));
}

#[test]
fn a_categorical_split_is_the_best_of_all_subsets_of_equally_common_levels() {
    for seed in 0..10 {
        let mut rng = random::stream(seed, 0);
        let targets: Vec<f64> = (0..7 * 30).map(|_| rng.random()).collect();
        let table = Table::new([("c", Column::categorical((0..targets.len()).map(|row| (row % 7).to_string())))]);
        let data = Dataset::regression(table.unwrap(), &targets).unwrap();
        let model = GradientBoostingRegressor::new().n_rounds(1).max_leaves(2).l2(0.0).learning_rate(1.0).fit(&data);
        let squares = |subset: u32| -> f64 {
            let side: Vec<f64> = (0..210).filter(|row| subset >> (row % 7) & 1 == 1).map(|row| targets[row]).collect();
            tamiz_ensemble::tree::impurity::squared_error(&side) * side.len() as f64 / 210.0
        };
        let best = (1..127).map(|subset| squares(subset) + squares(!subset)).fold(f64::MAX, f64::min);
        let found = mean_squared_error(&targets, model.unwrap().predict(&data).unwrap()).unwrap();
        assert!((found - best).abs() < 1e-12);
    }
}
