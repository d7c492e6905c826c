//! The ensembles that take any learner.

use tamiz_ensemble::core::{Classification, Model, Monitor, Row, Sample, Schema};
use tamiz_ensemble::ndarray::{Array2, array};
use tamiz_ensemble::prelude::*;
use tamiz_ensemble::{Result, Stop};

fn line(labels: &[u8]) -> Dataset<'static, Classes<u8>> {
    Dataset::new(Array2::from_shape_fn((labels.len(), 1), |(row, _)| row as f64), labels).unwrap()
}

#[test]
fn a_perfect_first_learner_is_kept_and_ends_the_rounds() {
    let model = AdaBoost::new().fit(&line(b"aabb")).unwrap();
    assert_eq!((model.weights(), model.stop()), (&[1.0][..], Stop::Perfect));
    assert_eq!(model.predict(&line(b"aabb")).unwrap(), b"aabb");
    assert!(model.predict_proba(&line(b"aabb")).unwrap().iter().all(|share| share.is_finite()));
}

#[test]
fn a_perfect_later_learner_is_not_outvoted() {
    let model = AdaBoost::of(DecisionTree::new().max_depth(2)).fit(&line(b"abaaab")).unwrap();
    assert!((model.errors()[0] - 1.0 / 6.0).abs() < 1e-12 && (model.weights()[0] - 5f64.ln()).abs() < 1e-12);
    assert_eq!((model.errors()[1], model.weights()[1]), (0.0, 1.0 + model.weights()[0]));
    assert_eq!(model.staged_predict(&line(b"abaaab")).unwrap(), [b"aaaaab", b"abaaab"]);
}

#[test]
fn no_stump_beats_chance_on_xor_but_one_does_among_five_classes() {
    let xor = Dataset::new(array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], b"abba").unwrap();
    assert!(AdaBoost::new().fit(&xor).unwrap_err().to_string().contains("no learner beats chance"));
    let model = AdaBoost::new().n_rounds(1).fit(&line(b"abcde")).unwrap();
    assert!((model.errors()[0] - 0.6).abs() < 1e-12 && (model.weights()[0] - 0.980_829).abs() < 1e-6);
}

#[test]
fn weights_stay_finite_over_thousands_of_rounds_and_at_a_high_rate() {
    let data = line(b"aabbab");
    assert_eq!(AdaBoost::new().n_rounds(3000).fit(&data).unwrap().predict(&data).unwrap(), b"aabbab");
    let hasty = AdaBoost::new().n_rounds(1000).learning_rate(10.0).fit(&data).unwrap();
    assert_eq!(hasty.stop(), Stop::WeightUnderflow);
    assert!(hasty.weights().iter().chain(&hasty.predict_proba(&data).unwrap()).all(|number| number.is_finite()));
}

#[test]
fn r2_improves_on_its_first_tree_and_answers_alike_for_one_row() {
    let (train, test) = datasets::friedman(1500, 6, 0.5, 1).unwrap().split(0.3, 1).unwrap();
    let model = AdaBoostRegressor::new().fit(&train).unwrap();
    let stages = model.staged_predict(&test).unwrap();
    let error = |round: usize| mean_squared_error(test.targets(), &stages[round]).unwrap();
    assert!(error(stages.len() - 1) < 0.7 * error(0));
    assert_eq!(stages.last(), Some(&model.predict(&test).unwrap()));
    assert_eq!(model.predict_one(&test.features().to_array().row(0).to_vec()), Ok(stages[stages.len() - 1][0]));
}

#[test]
fn bagged_trees_are_the_forest_that_tries_every_column() {
    let data = datasets::Problem::new(300, 5).n_classes(3).label_noise(0.2).generate(1).unwrap();
    for voting in [Voting::Mean, Voting::Majority] {
        let bagged =
            Bagging::new(DecisionTree::new().max_depth(5)).n_models(20).voting(voting).seed(3).fit(&data).unwrap();
        let forest = RandomForest::new()
            .max_depth(5)
            .max_features(MaxFeatures::All)
            .n_trees(20)
            .voting(voting)
            .seed(3)
            .fit(&data)
            .unwrap();
        assert_eq!(bagged.predict_proba(&data), forest.predict_proba(&data));
        assert_eq!(bagged.out_of_bag(&data), forest.out_of_bag(&data));
    }
}

/// A learner from outside the library. It answers with the class shares of its sample, and notes its weight and columns.
struct Census;

struct Shares(Vec<f64>, f64, Vec<String>);

impl Learner for Census {
    type Task = Classification;
    type Model = Shares;
    type Prepared<'a> = Vec<String>;

    fn prepare(&self, _: Features<'_>, schema: &Schema) -> Result<Vec<String>> {
        Ok(schema.fields().iter().map(|field| field.name.clone()).collect())
    }

    fn fit_prepared(&self, names: &Vec<String>, sample: Sample<'_, Classification>, _: &dyn Monitor) -> Result<Shares> {
        let (mut shares, total) = (vec![0.0; sample.n_outputs], sample.total_weight());
        sample
            .targets
            .iter()
            .enumerate()
            .for_each(|(row, &class)| shares[class as usize] += sample.weight(row) / total);
        Ok(Shares(shares, total, names.clone()))
    }
}

impl Model for Shares {
    fn n_outputs(&self) -> usize {
        self.0.len()
    }

    fn predict_row(&self, row: Row<'_>, out: &mut [f64]) -> Result<()> {
        assert_eq!(row.cells().len(), self.2.len());
        out.copy_from_slice(&self.0);
        Ok(())
    }
}

#[test]
fn a_learner_of_ones_own_gets_its_own_columns_and_the_whole_weight() {
    let learner = Bagging::new(Census).n_models(30).bootstrap(false).sample_size(SampleSize::Count(50));
    let model = learner.max_features(MaxFeatures::Count(2)).fit(&datasets::iris()).unwrap();
    assert!(model.models().all(|member| (member.1 - 150.0).abs() < 1e-9 && member.2.len() == 2));
    assert_eq!(model.models().map(|member| &member.2).collect::<std::collections::BTreeSet<_>>().len(), 6);
    let mut one = [0.0; 3];
    model.predict_proba_one(&[0.0; 4], &mut one).unwrap();
    assert!(one.iter().all(|share| (share - 1.0 / 3.0).abs() < 0.04));
    assert_eq!(model.predict_proba(Array2::<f64>::zeros((1, 4))).unwrap().row(0).to_vec(), one);
    assert_eq!(AdaBoost::of(Census).fit(&line(b"aaab")).unwrap().stop(), Stop::NoBetterThanChance);
}
