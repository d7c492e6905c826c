//! The program, run as a user runs it.

use std::process::Command;

use tamiz::prelude::*;

const PENGUINS: &str = include_str!("../../core/data/penguins.csv");

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    /// Standard output on success, and otherwise standard error.
    fn run(&self, line: &str) -> Result<String, String> {
        let output =
            Command::new(env!("CARGO_BIN_EXE_tamiz")).args(line.split(' ')).current_dir(&self.0).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success() || (out.is_empty() && !errors.contains("panicked")), "{errors}");
        if output.status.success() { Ok(out) } else { Err(errors) }
    }
}

#[test]
fn fit_predict_and_evaluate_agree_with_the_library() {
    let folder = Folder::with(&[("p.csv", PENGUINS)]);
    folder.run("fit p.csv --target species --set n_trees=7 --set max_depth=2 --seed 3 --threads 1 --out m").unwrap();
    let data = datasets::penguins();
    let model = RandomForest::new().n_trees(7).max_depth(2).seed(3).fit(&data).unwrap();
    let (labels, probabilities) = (model.predict(&data).unwrap(), model.predict_proba(&data).unwrap());

    assert_eq!(folder.run("predict m p.csv").unwrap(), format!("prediction\n{}\n", labels.join("\n")));
    let first = probabilities.row(0);
    let start = format!("prediction,p_Adelie,p_Chinstrap,p_Gentoo\nAdelie,{},{},{}\n", first[0], first[1], first[2]);
    assert!(folder.run("predict m p.csv --proba").unwrap().starts_with(&start));

    let scores: serde_json::Value = serde_json::from_str(&folder.run("evaluate m p.csv --json").unwrap()).unwrap();
    assert_eq!(scores["accuracy"], accuracy(data.labels(), labels).unwrap());
    assert_eq!(scores["log_loss"], log_loss(data.labels(), &probabilities, data.classes()).unwrap());
}

#[test]
fn neighbours_and_bayes_take_categories_gaps_and_text_as_they_come() {
    let texts = "note,n,y\nwin cash now,1,spam\nsee you at lunch,,ham\n";
    let folder = Folder::with(&[("p.csv", PENGUINS), ("t.csv", texts), ("new.csv", "n,note\n1,LUNCH at noon?\n")]);
    for model in ["knn --set k=1", "bayes"] {
        folder.run(&format!("fit p.csv --target species --out m --model {model}")).unwrap();
        let scores: serde_json::Value = serde_json::from_str(&folder.run("evaluate m p.csv --json").unwrap()).unwrap();
        assert!(scores["accuracy"].as_f64().unwrap() > 0.97);
        folder.run(&format!("fit t.csv --target y --text note --out m --model {model}")).unwrap();
        assert_eq!(folder.run("predict m new.csv").unwrap(), "prediction\nham\n");
    }
    folder.run("fit t.csv --target y --out m --model knn").unwrap();
}

#[test]
fn every_ensemble_fits_with_its_settings() {
    let folder = Folder::with(&[("p.csv", PENGUINS)]);
    for model in
        ["bagging --set n_models=5", "adaboost --set max_depth=2", "boosting --set early_stopping=5", "extra-trees"]
    {
        folder.run(&format!("fit p.csv --target species --out m --model {model}")).unwrap();
        let scores: serde_json::Value = serde_json::from_str(&folder.run("evaluate m p.csv --json").unwrap()).unwrap();
        assert!(scores["accuracy"].as_f64().unwrap() > 0.97, "{model}");
    }
}

#[test]
fn columns_match_by_name_and_a_missing_one_is_an_error() {
    let folder = Folder::with(&[
        ("t.csv", "u,v,y\n0,0,a\n0,1,a\n1,0,b\n1,1,b\n"),
        ("vu.csv", "v,u\n0,1\n"),
        ("v.csv", "v,w\n0,1\n"),
    ]);
    folder.run("fit t.csv --target y --model tree --out m").unwrap();
    assert_eq!(folder.run("predict m vu.csv").unwrap(), "prediction\nb\n");
    assert!(folder.run("predict m v.csv").unwrap_err().contains("no column \"u\""));
}

#[test]
fn weights_and_ignored_columns_are_not_features() {
    let folder = Folder::with(&[("t.csv", "id,w,x,y\n1,1,0,a\n2,1,0,a\n3,6,0,b\n"), ("x.csv", "x\n0\n")]);
    folder.run("fit t.csv --target y --model tree --weight w --ignore id --out m").unwrap();
    assert_eq!(folder.run("predict m x.csv --proba").unwrap(), "prediction,p_a,p_b\nb,0.25,0.75\n");
}

#[test]
fn a_model_that_a_program_saved_from_an_array_opens() {
    let folder = Folder::with(&[("x.csv", "size\n1\n9\n"), ("xy.csv", "size,y\n1,2\n9,10.0\n9,7\n")]);
    let data = Dataset::new(tamiz::ndarray::array![[0.0], [10.0]], [2, 10]).unwrap();
    DecisionTree::new().fit(&data).unwrap().save(folder.0.path().join("m")).unwrap();
    assert_eq!(folder.run("predict m x.csv").unwrap(), "prediction\n2\n10\n");
    assert!(folder.run("evaluate m xy.csv --target y").unwrap().contains("accuracy  0.6667"));
}

#[test]
fn labels_stay_text_in_a_spreadsheet_and_numbers_stay_numbers() {
    let folder = Folder::with(&[("t.csv", "x,y\n1,=1+1\n2,-1\n3,\"a\"\"b,c\"\n")]);
    folder.run("fit t.csv --target y --model tree --out m").unwrap();
    assert_eq!(folder.run("predict m t.csv").unwrap(), "prediction\n'=1+1\n-1\n\"a\"\"b,c\"\n");
}

#[test]
fn each_mistake_is_named_on_standard_error() {
    let folder = Folder::with(&[("p.csv", PENGUINS)]);
    for (line, expected) in [
        ("fit absent.csv --target y --out m", "cannot read \"absent.csv\""),
        ("fit p.csv --target kind --out m", "no column \"kind\""),
        ("fit p.csv --target species --out m --set trees=5", "no setting \"trees\": its settings are n_trees"),
        ("fit p.csv --target species --out m --set n_trees=many", "n_trees is \"many\", but must be a whole number"),
        ("fit p.csv --target species --out m --set n_trees=0", "n_trees is 0"),
        ("fit p.csv --target species --out m --weight island", "line 2, column \"island\""),
        ("fit p.csv --target species --out p.csv", "would be lost"),
        ("fit p.csv --target species --out absent/m", "does not exist"),
        ("predict p.csv p.csv", "not a tamiz model file"),
    ] {
        let found = folder.run(line).unwrap_err();
        assert!(found.contains(expected), "{found}");
    }
}

#[cfg(unix)]
#[test]
fn a_save_that_runs_out_of_room_leaves_the_old_file_whole() {
    let folder = Folder::with(&[("p.csv", PENGUINS), ("m", "old")]);
    let script = "trap '' XFSZ; ulimit -f 1; \"$0\" fit p.csv --target species --out m";
    let output =
        Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_tamiz")]).current_dir(&folder.0).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write"));
    assert_eq!(std::fs::read(folder.0.path().join("m")).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 2);
}
