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
    assert!(folder.run("evaluate m xy.csv --target y").unwrap().contains("0.6667  (95%"));
}

#[test]
fn labels_stay_text_in_a_spreadsheet_and_numbers_stay_numbers() {
    let folder = Folder::with(&[("t.csv", "x,y\n1,=1+1\n2,-1\n3,\"a\"\"b,c\"\n")]);
    folder.run("fit t.csv --target y --model tree --out m").unwrap();
    assert_eq!(folder.run("predict m t.csv").unwrap(), "prediction\n'=1+1\n-1\n\"a\"\"b,c\"\n");
}

#[test]
fn each_mistake_is_named_on_standard_error() {
    let amounts = (100..140).fold("x;y\n".to_owned(), |text, row| format!("{text}{};2.{row},51\n", row % 3));
    let folder = Folder::with(&[("p.csv", PENGUINS), ("amounts.csv", &amounts)]);
    for (line, expected) in [
        ("fit absent.csv --target y --out m", "cannot read \"absent.csv\""),
        ("fit p.csv --target kind --out m", "no column \"kind\""),
        ("fit p.csv --target species --out m --set trees=5", "no setting \"trees\": its settings are n_trees"),
        ("fit p.csv --target species --out m --set n_trees=many", "n_trees is \"many\", but must be a whole number"),
        ("fit p.csv --target species --out m --set n_trees=0", "n_trees is 0"),
        ("fit p.csv --target species --out m --weight island", "line 2, column \"island\""),
        ("fit p.csv --target species --out p.csv", "would be lost"),
        ("fit p.csv --target species --out absent/m", "does not exist"),
        ("predict p.csv p.csv", "p.csv: this is not a tamiz model file"),
        ("fit p.csv --target species --out m --positive yes", "not among the classes"),
        ("fit p.csv --target species --out m --regression", "leave out --regression"),
        ("fit amounts.csv --target y --out m", "pass --regression"),
        ("tune p.csv --target species --out m --model boosting --grid learning_rate=0,05", "with a point"),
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

fn json(text: Result<String, String>) -> serde_json::Value {
    serde_json::from_str(&text.unwrap()).unwrap()
}

#[test]
fn compare_ranks_every_family_above_the_baseline() {
    for (line, n_models) in [("compare --json", 9), ("compare --regression --score r2 --json", 8)] {
        let models = json(Folder::with(&[]).run(line))["models"].as_array().unwrap().clone();
        assert_eq!((models.len(), &models[n_models - 1]["model"]), (n_models, &"baseline".into()));
        assert!(models.iter().map(|own| own["score"]["mean"].as_f64().unwrap()).is_sorted_by(|a, b| a >= b));
    }
}

#[test]
fn compare_ranks_by_the_positive_class() {
    let text =
        (0..40).fold("x,y\n".to_owned(), |text, row| format!("{text}0,{}\n", if row < 10 { "ja" } else { "nein" }));
    let folder = Folder::with(&[("t.csv", &text)]);
    let shown = folder.run("compare t.csv --target y --models tree --score average-precision --positive ja").unwrap();
    assert!(shown.contains("average precision of \"ja\"") && shown.contains("0.25"), "{shown}");
}

#[test]
fn tune_saves_the_winner_which_inspect_describes() {
    let folder = Folder::with(&[("p.csv", PENGUINS)]);
    let tuned = json(folder.run("tune p.csv --target species --model knn --grid k=900,200,5 --out m --json"));
    assert!(tuned["best"]["k"] == 5 && tuned["candidates"][2]["error"].as_str().unwrap().contains("k is 900"));
    let described = json(folder.run("inspect m --data p.csv --json"));
    assert!(described["model"]["of"]["k"] == 5 && described["importances"]["columns"][0]["column"] == "bill_length_mm");
    for model in ["forest --out-of-bag", "extra-trees", "boosting", "bayes", "tree", "bagging", "adaboost"] {
        assert!(
            folder
                .run(&format!("tune p.csv --target species --random 2 --out m --model {model}"))
                .unwrap()
                .contains("rank")
        );
    }
}

#[test]
fn a_threshold_is_saved_with_the_model() {
    let folder = Folder::with(&[("t.csv", "x,y\n0,no\n0,no\n0,no\n0,yes\n"), ("x.csv", "id,x\n007,0\n")]);
    folder.run("fit t.csv --target y --model tree --threshold 0.2 --out m").unwrap();
    assert_eq!(
        folder.run("predict m x.csv --keep id --proba").unwrap(),
        "id,prediction,p_no,p_yes\n007,yes,0.75,0.25\n"
    );
}

#[test]
fn a_continuous_target_gets_a_hint_and_regression_predicts_numbers() {
    let folder = Folder::with(&[("p.csv", PENGUINS)]);
    assert!(folder.run("fit p.csv --target bill_length_mm --out m").unwrap_err().contains("pass --regression"));
    folder.run("fit p.csv --target bill_length_mm --regression --out m").unwrap();
    assert!(json(folder.run("evaluate m p.csv --json"))["r2"].as_f64().unwrap() > 0.9);
    assert!(
        folder
            .run("predict m p.csv")
            .unwrap()
            .lines()
            .skip(1)
            .all(|line| (30.0..60.0).contains(&line.parse::<f64>().unwrap()))
    );
}

#[test]
fn a_file_with_no_header_is_fitted_and_predicted_by_position() {
    let folder = Folder::with(&[("t.csv", "1,9,a\n2,8,a\n8,2,b\n9,1,b\n"), ("x.csv", "8,9\n")]);
    assert!(folder.run("fit t.csv --target y --out m").unwrap_err().contains("\"column_1\" to \"column_3\""));
    folder.run("fit t.csv --target column_3 --model tree --out m").unwrap();
    assert_eq!(folder.run("predict m x.csv").unwrap(), "prediction\nb\n");
}

#[test]
fn markup_stays_text_in_the_report_and_json_is_verbatim() {
    let folder = Folder::with(&[(
        "p.csv",
        &PENGUINS.replace("Adelie", "<script>").replace("Gentoo", "=1+1").replace("island", "<img>"),
    )]);
    let found = json(folder.run("compare p.csv --target species --models tree --report r.html --json"));
    assert_eq!(found["data"]["classes"], serde_json::json!(["<script>", "=1+1", "Chinstrap"]));
    let page = std::fs::read_to_string(folder.0.path().join("r.html")).unwrap();
    assert!(
        page.contains("&lt;script&gt;")
            && page.contains("&lt;img&gt;")
            && !page.contains("<script")
            && !page.contains("<img")
    );
    assert_eq!(page.matches("<svg").count(), 8);
}

#[cfg(unix)]
#[test]
fn predict_answers_an_endless_input_and_ends_quietly_on_a_closed_pipe() {
    let folder = Folder::with(&[("t.csv", "x,y\n1,a\n2,b\n")]);
    folder.run("fit t.csv --target y --model tree --out m").unwrap();
    let script = "(echo x; yes 2.000000000000000000000) | (\"$0\" predict m -; echo $? >&2) | head -2";
    let output =
        Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_tamiz")]).current_dir(&folder.0).output().unwrap();
    assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"prediction\nb\n"[..], &b"0\n"[..]));
}

#[test]
fn export_refuses_neighbours_by_name() {
    let folder = Folder::with(&[("p.csv", PENGUINS)]);
    folder.run("fit p.csv --target species --model knn --out m").unwrap();
    assert!(folder.run("export m --out m.onnx").unwrap_err().contains("a \"knn\" model cannot be exported"));
    folder.run("fit p.csv --target species --model tree --out m").and(folder.run("export m --out m.onnx")).unwrap();
    let expected = DecisionTree::new().fit(&datasets::penguins()).unwrap().to_onnx().unwrap();
    assert_eq!(std::fs::read(folder.0.path().join("m.onnx")).unwrap(), expected);
}
