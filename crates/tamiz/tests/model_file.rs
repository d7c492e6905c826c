//! Saving and loading.

use std::assert_matches;

use tamiz::io::Error;
use tamiz::ndarray::{Array2, array};
use tamiz::prelude::*;
use tamiz::tree::TreeModel;

fn encoded() -> Pipeline {
    Pipeline::new().step(Imputer::median()).step(StandardScaler::new()).step(OneHotEncoder::new())
}

fn xor_tree() -> Classifier<TreeModel, char> {
    let x = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
    DecisionTree::new().fit(&Dataset::new(&x, ['a', 'b', 'b', 'a']).unwrap()).unwrap()
}

#[test]
fn every_kind_comes_back_equal_from_a_file_and_from_json() {
    let data = datasets::penguins();
    let classifiers: [AnyClassifier<String>; 9] = [
        GradientBoosting::new().n_rounds(5).fit(&data).unwrap().into_any(),
        AdaBoost::new().fit(&data).unwrap().into_any(),
        Bagging::new(NaiveBayes::new()).max_features(MaxFeatures::Count(3)).fit(&data).unwrap().into_any(),
        NaiveBayes::new().fit(&data).unwrap().into_any(),
        encoded().learner(KNeighbors::new().metric(Metric::Mahalanobis)).fit(&data).unwrap().into_any(),
        Pipeline::new()
            .step(Binner::quantiles(4))
            .learner(encoded().learner(BernoulliNb::new()))
            .fit(&data)
            .unwrap()
            .into_any(),
        DecisionTree::new().class_weights(ClassWeights::Balanced).max_depth(3).fit(&data).unwrap().into_any(),
        RandomForest::new().n_trees(10).voting(Voting::Majority).fit(&data).unwrap().into_any(),
        ExtraTrees::new().n_trees(10).fit(&data).unwrap().into_any(),
    ];
    for model in classifiers {
        let from_json: AnyClassifier<String> = serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
        for loaded in [AnyClassifier::from_bytes(&model.to_bytes().unwrap()).unwrap(), from_json] {
            assert_eq!(loaded, model);
            assert_eq!(loaded.predict_proba(&data), model.predict_proba(&data));
        }
    }
    let values = datasets::friedman(200, 5, 1.0, 1).unwrap();
    let regressor = RandomForestRegressor::new().n_trees(10).min_samples_leaf(3).fit(&values).unwrap();
    assert_eq!(
        AnyRegressor::from_bytes(&regressor.to_bytes().unwrap()).unwrap().predict(&values),
        regressor.predict(&values)
    );
}

#[test]
fn thresholds_between_neighbouring_floats_and_beside_gaps_survive() {
    let x = Array2::from_shape_fn((1000, 1), |(row, _)| ((row / 2 + 2) as f64).sqrt());
    let x = Array2::from_shape_fn((1000, 1), |at| if at.0 % 2 == 0 { x[at] } else { x[at].next_up() });
    let gaps = array![[5.0], [5.0], [f64::NAN], [f64::NAN]];
    for (x, labels) in [(x, ['a', 'b'].repeat(500)), (gaps, vec!['a', 'a', 'b', 'b'])] {
        let model = DecisionTree::new().fit(&Dataset::new(&x, &labels).unwrap()).unwrap();
        let from_json: Classifier<TreeModel, char> =
            serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
        assert_eq!(AnyClassifier::<char>::from_bytes(&model.to_bytes().unwrap()).unwrap().predict(&x).unwrap(), labels);
        assert_eq!(from_json.predict(&x).unwrap(), labels);
    }
}

#[test]
fn nothing_recurses_on_the_depth_of_a_tree() {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(256 << 10).build().unwrap();
    pool.install(|| {
        let x = Array2::from_shape_fn((10_000, 1), |(row, _)| row as f64);
        let data = Dataset::new(&x, [0u8, 1].repeat(5000)).unwrap();
        let model = DecisionTree::new().fit(&data).unwrap();
        assert_eq!(model.tree().depth(), 9999);
        assert_eq!((model.rules().lines().count(), model.importances()[0].value), (19_998, 1.0));
        assert_eq!(model.tree().pruning_path().last().unwrap().n_leaves, 1);
        let loaded = AnyClassifier::<u8>::from_bytes(&model.clone().to_bytes().unwrap()).unwrap();
        assert_eq!(loaded.predict(&x).unwrap(), data.labels());
    });
}

#[test]
fn a_file_cut_or_changed_at_any_byte_is_refused() {
    let bytes = xor_tree().to_bytes().unwrap();
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        assert!(
            AnyClassifier::<char>::from_bytes(&bytes[..at]).is_err()
                && AnyClassifier::<char>::from_bytes(&changed).is_err()
        );
    }
}

#[test]
fn with_a_valid_checksum_a_cut_body_is_refused_and_a_changed_one_cannot_panic() {
    let data = datasets::penguins();
    let few = data.subset(&[0, 1, 200, 201, 300, 301]).unwrap();
    change_each_byte(&RandomForest::new().n_trees(2).max_depth(3).fit(&data).unwrap().to_bytes().unwrap(), &few);
    change_each_byte(&GradientBoosting::new().n_rounds(1).max_leaves(3).fit(&data).unwrap().to_bytes().unwrap(), &few);
    change_each_byte(&NaiveBayes::new().fit(&few).unwrap().to_bytes().unwrap(), &few);
    change_each_byte(
        &encoded().learner(KNeighbors::new().index(Index::Scan)).fit(&few).unwrap().to_bytes().unwrap(),
        &few,
    );
}

fn change_each_byte(bytes: &[u8], data: &Dataset<'_, Classes<String>>) {
    let content = &bytes[..bytes.len() - 4];
    let load = |content: &[u8]| {
        AnyClassifier::<String>::from_bytes(&[content, &crc32fast::hash(content).to_le_bytes()].concat())
    };
    assert!(load(&content[..content.len() - 1]).unwrap_err().to_string().contains("ends before the model does"));
    for at in 0..content.len() {
        assert!(load(&content[..at]).is_err());
        for byte in [0, 1, 2, 0x7f, 0xff, content[at].wrapping_add(1)] {
            let mut changed = content.to_vec();
            changed[at] = byte;
            if let Ok(Ok(probabilities)) = load(&changed).map(|model| model.predict_proba(data)) {
                assert!(probabilities.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-9));
            }
        }
    }
}

#[test]
fn a_typed_pipeline_opens_as_any_model_and_nesting_is_limited() {
    let data = datasets::iris();
    let model = encoded().learner(GaussianNb::new()).fit(&data).unwrap();
    let mut any = AnyClassifier::<String>::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(any.predict_proba(&data), model.predict_proba(&data));

    let mut stored = serde_json::to_value(&any).unwrap();
    for depth in 2..=17 {
        let inner = stored["model"].take();
        stored["model"] = serde_json::json!(["pipeline", { "stages": [], "schema": stored["schema"], "model": inner }]);
        let loaded = serde_json::from_value(stored.clone());
        assert_eq!(loaded.is_ok(), depth <= 16);
        any = loaded.unwrap_or(any);
    }
    assert_eq!(any.predict_proba(&data), model.predict_proba(&data));
}

#[test]
fn a_file_of_another_version_kind_or_label_says_so() {
    let mut bytes = xor_tree().to_bytes().unwrap();
    assert!(AnyClassifier::<u8>::from_bytes(&bytes).unwrap_err().to_string().contains("text labels"));
    assert!(AnyRegressor::from_bytes(&bytes).unwrap_err().to_string().contains("not a regressor"));
    let as_forest = Classifier::<tamiz::ensemble::ForestModel, char>::from_bytes(&bytes);
    assert!(as_forest.unwrap_err().to_string().contains("holds a \"tree\" model"));
    assert_matches!(AnyRegressor::from_bytes(b"a,b\n1,2\n"), Err(Error::NotAModel));
    bytes[8] = 99;
    assert_matches!(AnyClassifier::<char>::from_bytes(&bytes), Err(Error::NewerFormat { found: 99, .. }));
}

#[test]
fn a_save_replaces_the_old_file_and_a_failed_one_leaves_it_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.tamiz");
    std::fs::write(&path, "old").unwrap();
    xor_tree().save(&path).unwrap();

    let mut permissions = std::fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&path, permissions).unwrap();
    let other = DecisionTree::new().fit(&datasets::iris()).unwrap();
    assert_matches!(other.save(&path), Err(Error::File { .. }));
    assert!(other.save(folder.path().join("absent/model.tamiz")).is_err());
    assert_eq!(Classifier::load(&path).ok(), Some(xor_tree()));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}
