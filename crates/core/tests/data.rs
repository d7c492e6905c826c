//! Datasets, tables, splits and scores.

use std::assert_matches;

use tamiz_core::ndarray::{Array2, ShapeBuilder, array, s};
use tamiz_core::prelude::*;
use tamiz_core::{Error, Schema};

fn message<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn each_fault_in_training_data_is_named() {
    let x = array![[0.0], [1.0]];
    let data = || Dataset::new(&x, ["a", "b"]).unwrap();
    for (found, expected) in [
        (message(Dataset::new(Array2::<f64>::zeros((0, 2)), [0u8; 0])), "has no rows"),
        (message(Dataset::new(Array2::<f32>::zeros((2, 0)), [0, 1])), "has no feature columns"),
        (message(Dataset::new(&x, [1, 2, 3])), "3 labels for 2 rows"),
        (message(Dataset::new(array![[0.0], [f64::INFINITY]], [0, 1])), "row 1, column \"x0\" is infinite"),
        (message(Dataset::regression(&x, [0.0, f64::NAN])), "row 1 has target NaN"),
        (message(data().with_weights([1.0])), "1 weights for 2 rows"),
        (message(data().with_weights([1.0, -1.0])), "row 1 has weight -1"),
        (message(data().with_weights([f64::NAN, 1.0])), "row 0 has weight NaN"),
        (message(data().with_weights([0.0, 0.0])), "every row has weight 0"),
        (message(data().subset(&[2])), "row 2 does not exist"),
        (message(data().split(1.0, 0)), "test_share is 1.0"),
    ] {
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn each_fault_in_a_table_is_named() {
    let table =
        || Table::new([("u", Column::numeric([1.0, f64::INFINITY])), ("y", Column::categorical(["a", ""]))]).unwrap();
    for (found, expected) in [
        (message(table().target("z")), "no column \"z\": the columns are \"u\", \"y\""),
        (message(table().target("y")), "row 1 has no value in the target column \"y\""),
        (message(table().regression_target("y")), "\"y\" is categorical but must be numeric"),
        (message(Dataset::new(table(), [0, 1])), "row 1, column \"u\" is infinite"),
        (
            message(Table::new([("u", Column::numeric([1])), ("u", Column::numeric([2]))])),
            "more than one column is named",
        ),
        (message(Table::new([("u", Column::numeric([1])), ("v", Column::numeric([2, 3]))])), "2 cells in column \"v\""),
    ] {
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn every_layout_and_precision_reads_as_the_same_rows() {
    let rows = Array2::from_shape_fn((5, 3), |(row, column)| (3 * row + column) as f64);
    let columns = Array2::from_shape_fn((5, 3).f(), |at| rows[at] as f32);
    let spread = Array2::from_shape_fn((10, 3), |(row, column)| rows[[row / 2, 2 - column]]);
    let table = Table::from_array(&rows, ["a", "b", "c"]).unwrap();
    for features in [Features::from(&columns), spread.slice(s![..;2, ..;-1]).into(), table.into()] {
        assert_eq!(features.to_array(), rows);
        assert_eq!((features.column(1), features.cell(4, 2)), (rows.column(1).to_vec(), 14.0));
    }
}

#[test]
fn a_table_is_matched_by_name_and_level_and_an_array_by_width() {
    let schema = Table::new([("Size", Column::numeric([1, 2])), ("colour", Column::categorical(["red", "blue"]))])
        .unwrap()
        .schema();
    let other = Table::new([
        ("extra", Column::text(["?", "!"])),
        ("colour", Column::categorical(["red", "Red"])),
        ("SIZE", Column::numeric([7, 8])),
    ]);
    let aligned = schema.align(other.unwrap().into()).unwrap();
    assert_eq!([aligned.cell(0, 0), aligned.cell(0, 1), aligned.cell(1, 0)], [7.0, 1.0, 8.0]);
    assert!(aligned.cell(1, 1).is_nan(), "levels keep their case");

    let codes = |cells: [f64; 2]| Features::from(array![cells]).with_category_codes();
    assert!(message(schema.align(array![[1.0, 0.0]].into())).contains("with_category_codes"));
    assert!(schema.align(codes([1.0, 1.0])).is_ok());
    assert_matches!(schema.align(codes([1.0, 2.0])), Err(Error::InvalidCode { row: 0, n_levels: 2, .. }));
    for width in [1, 3] {
        let refusal = Schema::unnamed(2).align(Array2::<f64>::zeros((1, width)).into()).unwrap_err();
        assert_eq!(refusal, Error::WrongWidth { expected: 2, found: width });
    }
}

#[test]
fn a_column_does_not_stand_in_for_its_namesake_in_another_case() {
    let schema = Table::new([("a", Column::numeric([1])), ("A", Column::numeric([2]))]).unwrap().schema();
    assert!(message(schema.locate(&["a"])).contains("no column \"A\""));
}

#[test]
fn a_subset_keeps_the_classes_and_learns_its_own_levels() {
    let data = Dataset::new(Table::new([("c", Column::categorical(["x", "y", "z"]))]).unwrap(), [3, 1, 2]).unwrap();
    let (subset, weighted) = (data.subset(&[0, 2]).unwrap(), data.with_weights([1.0, 0.0, 1.0]).unwrap());
    assert_eq!((subset.classes(), subset.labels()), (&[1, 2, 3][..], vec![3, 2]));
    assert_eq!(**subset.schema().fields()[0].kind.levels().unwrap(), ["x", "z"]);
    assert_eq!(subset.schema(), weighted.schema());
}

#[test]
fn a_stratified_split_divides_each_class_in_proportion_and_loses_no_row() {
    let labels: Vec<u8> = [vec![0; 70], vec![1; 29], vec![2; 1]].concat();
    let data = Dataset::new(Array2::from_shape_fn((100, 1), |(row, _)| row as f64), labels).unwrap();
    let test_rows = |seed| {
        let (train, test) = data.split_stratified(0.2, seed).unwrap();
        assert_eq!([0, 1, 2].map(|class| test.labels().iter().filter(|&&label| label == class).count()), [14, 6, 0]);
        let mut all = [train.features().column(0), test.features().column(0)].concat();
        all.sort_by(f64::total_cmp);
        assert_eq!(all, data.features().column(0));
        test.features().column(0)
    };
    assert_eq!(test_rows(1), test_rows(1));
    assert_ne!(test_rows(1), test_rows(2));
}

#[test]
fn scores_match_hand_calculations() {
    assert_eq!(accuracy(["a", "b", "b", "a"], ["a", "b", "a", "a"]), Ok(0.75));
    assert_eq!(mean_squared_error([1.0, 2.0], [2.0, 5.0]), Ok(5.0));
    let probabilities = array![[0.5, 0.5], [0.75, 0.25]];
    assert_eq!(log_loss(["a", "b"], &probabilities, &["a", "b"]), Ok(1.5 * 2f64.ln()));
    assert_eq!(log_loss(["c", "c"], &probabilities, &["a", "b"]), Ok(-f64::EPSILON.ln()));
    assert!(accuracy([1], [1, 2]).is_err() && accuracy([0u8; 0], []).is_err());
}

#[test]
fn embedded_data_has_its_published_shape() {
    let shapes = [datasets::iris(), datasets::wine(), datasets::breast_cancer(), datasets::penguins()]
        .map(|data| (data.n_rows(), data.features().n_columns(), data.classes().len()));
    assert_eq!(shapes, [(150, 4, 3), (178, 13, 3), (569, 30, 2), (344, 7, 3)]);
    assert_eq!(datasets::penguins().features().to_array().iter().filter(|cell| cell.is_nan()).count(), 19);
}

#[test]
fn generators_follow_their_seed_and_their_formulas() {
    let blobs = |seed| datasets::blobs(30, 2, 3, 1.0, seed).unwrap().features().to_array();
    assert!(blobs(1) == blobs(1) && blobs(1) != blobs(2));

    let moons = datasets::moons(50, 0.0, 1).unwrap();
    for (row, class) in moons.features().to_array().rows().into_iter().zip(moons.labels()) {
        assert!(((row[0] - f64::from(class)).hypot(row[1] - 0.5 * f64::from(class)) - 1.0).abs() < 1e-12);
    }
    let friedman = datasets::friedman(20_000, 6, 0.0, 1).unwrap();
    assert!((friedman.targets().iter().sum::<f64>() / 20_000.0 - 14.413).abs() < 0.1);
    let rare = datasets::Problem::new(20_000, 3).class_shares(&[0.99, 0.01]).generate(1).unwrap();
    assert!((150..250).contains(&rare.labels().iter().sum::<u32>()));
    assert!(datasets::blobs(usize::MAX, 2, 2, 1.0, 0).is_err());
}

#[test]
fn tidying_leaves_out_unlabelled_rows_ids_dates_and_free_text() {
    let texts = |of: fn(u32) -> String| Column::categorical((0..40).map(of));
    let table = Table::new([
        ("row", Column::numeric(1..41)),
        ("PassengerId", Column::numeric((0..40).map(|row| row * 37 % 101))),
        ("paid", Column::numeric((0..40).map(|row| row * 37 % 101))),
        ("ticket", texts(|row| format!("T{row}"))),
        ("day", texts(|row| format!("{}/03/2024", row % 28 + 1))),
        ("version", texts(|row| format!("1.2.{}", row % 20 + 1))),
        ("note", texts(|row| format!("the guest in room {row}"))),
        ("y", texts(|row| ["a", "b", "a", "b", ""][row as usize % 5].to_owned())),
    ])
    .unwrap();
    let (tidy, done) = table.clone().tidied("y", &["ticket"]).unwrap();
    assert_eq!((tidy.n_rows(), tidy.names().join(" ")), (32, "paid ticket version y".to_owned()));
    assert_eq!((done.len(), done[0].to_string()), (5, "Left out 8 rows with no target".to_owned()));

    let (only_text, _) = table.without(["paid", "version"]).unwrap().tidied("y", &[]).unwrap();
    assert_matches!(only_text.columns(), [Column::Text(_), _]);
}
