//! The preprocessing steps.

use tamiz_core::ndarray::{Array2, Axis, array};
use tamiz_core::prelude::*;
use tamiz_core::sprs::CsMat;
use tamiz_core::statistics::{Groups, quantiles, summarise};

const NAN: f64 = f64::NAN;

fn column(cells: &[f64]) -> Array2<f64> {
    Array2::from_shape_vec((cells.len(), 1), cells.to_vec()).unwrap()
}

fn changed(step: impl Step, cells: &[f64]) -> Vec<f64> {
    step.fit(column(cells)).unwrap().transform(column(cells)).unwrap().column(0)
}

#[track_caller]
fn assert_close(found: impl IntoIterator<Item = f64>, expected: &[f64]) {
    let found: Vec<f64> = found.into_iter().collect();
    let close = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-6 || (a.is_nan() && b.is_nan());
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(close), "{found:?} is not {expected:?}");
}

#[test]
fn a_constant_column_is_only_shifted() {
    assert_eq!(changed(StandardScaler::new(), &[0.1; 1000]), [0.0; 1000]);
    assert_close(
        StandardScaler::new().fit(column(&[0.1; 1000])).unwrap().transform(array![[0.3]]).unwrap().column(0),
        &[0.2],
    );
}

#[test]
fn standard_scores_hold_at_any_offset_and_scale() {
    for (offset, scale) in [(1e9, 1.0), (0.0, 1e-200), (0.0, 1e200), (0.0, 5e307), (0.0, 1e-310)] {
        assert_close(
            changed(StandardScaler::new(), &[1.0, 2.0, 3.0].map(|cell| offset + cell * scale)),
            &[-1.224_745, 0.0, 1.224_745],
        );
    }
}

#[test]
fn tiny_and_huge_ranges_map_to_zero_and_one() {
    for cells in [[1e-20, 2e-20, 3e-20], [-1e308, 0.0, 1e308]] {
        assert_close(changed(MinMaxScaler::new(), &cells), &[0.0, 0.5, 1.0]);
    }
    assert!(Binner::uniform(2).fit(column(&[0.0, 1.0])).unwrap().transform(column(&[f64::INFINITY])).is_err());
    assert!(MinMaxScaler::new().fit(column(&[0.0, f64::NEG_INFINITY])).unwrap_err().to_string().contains("row 1"));
    let tiny = MinMaxScaler::new().fit(column(&[0.0, 1e-300])).unwrap();
    assert!(
        tiny.transform(column(&[0.0, 1e300])).unwrap_err().to_string().starts_with("row 1, column 0 becomes infinite")
    );
}

#[test]
fn rows_of_any_length_are_normalised_and_zeros_stay() {
    let x = array![[3e200, 4e200], [3e-200, 4e-200], [0.0, 0.0], [NAN, -2.0], [1.2e308, 1.6e308]];
    assert_close(
        Normalizer::l2().fit(&x).unwrap().transform(&x).unwrap().to_array(),
        &[0.6, 0.8, 0.6, 0.8, 0.0, 0.0, NAN, -1.0, 0.6, 0.8],
    );
    assert_close(Normalizer::l1().fit(&x).unwrap().transform(array![[1.0, -3.0]]).unwrap().to_array(), &[0.25, -0.75]);
}

#[test]
fn scalers_pass_gaps_on_and_can_be_undone() {
    let cells = [1.0, NAN, 2.0, 4.0, 100.0];
    assert_close(changed(RobustScaler::new(), &cells), &cells.map(|cell| (cell - 3.0) / (28.0 - 1.75)));
    for scaler in [
        StandardScaler::new().fit(column(&cells)),
        MinMaxScaler::new().fit(column(&cells)),
        RobustScaler::new().fit(column(&cells)),
    ] {
        let scaler = scaler.unwrap();
        assert_close(scaler.inverse_transform(scaler.transform(column(&cells)).unwrap()).unwrap().column(0), &cells);
    }
    assert!(Imputer::mean().fit(column(&cells)).unwrap().inverse_transform(column(&cells)).is_err());
}

#[test]
fn summaries_and_quantiles_of_weighted_rows_are_those_of_copies() {
    let x = datasets::blobs(3000, 19, 2, 3.0, 1)
        .unwrap()
        .features()
        .to_array()
        .mapv(|cell| if cell > 4.0 { 0.0 } else { cell });
    let weights: Vec<f64> = (0..3000).map(|row| f64::from(row % 4)).collect();
    let copies = x.select(Axis(0), &(0..3000).flat_map(|row| vec![row; row % 4]).collect::<Vec<_>>());
    for features in [Features::from(&x), CsMat::csr_from_dense(x.view(), 0.0).into()] {
        for (summary, cells) in summarise(&features, Groups::one(Some(&weights))).iter().zip(copies.columns()) {
            let expected =
                [4500.0, cells.mean().unwrap(), cells.std(0.0), cells.fold(f64::MAX, |low, &cell| low.min(cell))];
            assert_close([summary.weight, summary.mean, summary.deviation, summary.low], &expected);
        }
    }
    let shares = [0.0, 0.1, 0.5, 0.5001, 1.0];
    assert_eq!(
        quantiles(x.column(0).to_vec(), Some(&weights), &shares),
        quantiles(copies.column(0).to_vec(), None, &shares)
    );
}

#[test]
fn each_imputer_fills_with_its_own_value() {
    let filled = |imputer: Imputer| changed(imputer, &[NAN, 1.0, 1.0, 4.0, 10.0])[0];
    assert_eq!(
        [Imputer::mean(), Imputer::median(), Imputer::commonest(), Imputer::constant(-1.0)].map(filled),
        [4.0, 2.5, 1.0, -1.0]
    );
    assert_eq!(changed(Imputer::median(), &[NAN]), [0.0]);

    let table = Table::new([("c", Column::categorical(["z", "", "a", "z"]))]).unwrap();
    for (imputer, fill) in
        [(Imputer::commonest(), "z"), (Imputer::constant_level("m"), "m"), (Imputer::constant_level("a"), "a")]
    {
        let filled = imputer.fit(&table).unwrap().transform(&table).unwrap();
        assert_eq!(filled.as_table().unwrap().columns(), [Column::categorical(["z", fill, "a", "z"])]);
    }
}

#[test]
fn steps_change_the_columns_that_they_suit_or_are_given_and_keep_names() {
    let table = Table::new([
        ("a", Column::numeric([0, 2])),
        ("c", Column::categorical(["y", "x"])),
        ("t", Column::text(["one", "two"])),
        ("b", Column::numeric([0, 4])),
    ])
    .unwrap();
    let scaled = MinMaxScaler::new().columns(["b"]).fit(&table).unwrap().transform(&table).unwrap();
    assert_eq!(scaled.as_table().unwrap().columns(), [&table.columns()[..3], &[Column::numeric([0, 1])]].concat());
    assert!(
        MinMaxScaler::new()
            .columns(["c"])
            .fit(&table)
            .unwrap_err()
            .to_string()
            .contains("\"c\" is categorical but must be numeric")
    );

    let new = Table::new([("c", Column::categorical(["x", "new", ""]))]).unwrap();
    let encoded = OneHotEncoder::new().fit(table.without(["a", "b", "t"]).unwrap()).unwrap().transform(&new).unwrap();
    assert_eq!(encoded.as_table().unwrap().names(), ["c=x", "c=y"]);
    assert_eq!(encoded.to_array(), array![[1.0, 0.0], [0.0, 0.0], [0.0, 0.0]]);
}

#[test]
fn bins_hold_equal_weights_or_widths_and_are_never_empty_at_the_bottom() {
    let cells = [0.0, 1.0, 2.0, 3.0, NAN, 4.0, 100.0];
    assert_close(changed(Binner::quantiles(3), &cells), &[0.0, 0.0, 1.0, 1.0, NAN, 2.0, 2.0]);
    assert_close(changed(Binner::uniform(2), &cells), &[0.0, 0.0, 0.0, 0.0, NAN, 0.0, 1.0]);
    assert_eq!(changed(Binner::quantiles(2), &[0.0, 0.0, 0.0, 5.0]), [0.0, 0.0, 0.0, 1.0]);
    let binner = Binner::uniform(2).fit(column(&cells)).unwrap();
    assert_eq!(**binner.output_schema().fields()[0].kind.levels().unwrap(), ["0 [-inf, 50)", "1 [50, inf)"]);
}

#[test]
fn words_are_found_in_any_script_and_form() {
    let table = Table::new([
        ("t", Column::text(["Café, CAFE\u{301}! don’t", "ΟΔΟΣ οδος 猫 ｃａｆé", ""])),
        ("n", Column::numeric([0, 0, 7])),
    ])
    .unwrap();
    let words = BagOfWords::new().fit(&table).unwrap();
    let names: Vec<&str> = words.output_schema().fields().iter().map(|field| field.name.as_str()).collect();
    assert_eq!(names, ["t:café", "t:don't", "t:οδοσ", "t:猫", "n"]);
    let counts = words.transform(&table).unwrap();
    assert_eq!(counts.as_sparse().unwrap().nnz(), 6);
    assert_eq!(
        counts.to_array(),
        array![[2.0, 1.0, 0.0, 0.0, 0.0], [1.0, 0.0, 2.0, 1.0, 0.0], [0.0, 0.0, 0.0, 0.0, 7.0]]
    );
    for fewer in [BagOfWords::new().min_rows(2), BagOfWords::new().max_words(1)] {
        assert_eq!(
            fewer.fit(&table).unwrap().transform(&table).unwrap().to_array(),
            array![[2.0, 0.0], [1.0, 0.0], [0.0, 7.0]]
        );
    }

    let (common, rare) = (2.0 * (1.0 + (4f64 / 3.0).ln()), 1.0 + 2f64.ln());
    let weighted = BagOfWords::new().tf_idf(true).fit(&table).unwrap().transform(&table).unwrap();
    assert_close([weighted.cell(0, 0), weighted.cell(0, 1)], &[common, rare].map(|value| value / common.hypot(rare)));
}

#[test]
fn the_vectorised_exponential_and_logarithm_are_right_to_rounding() {
    for x in (-7069..7090).map(|tenths| f64::from(tenths) / 10.0 + 0.0123) {
        assert!((tamiz_core::simd::ln(x.exp()) / x.exp().ln() - 1.0).abs() < 3.0 * f64::EPSILON, "{x}");
        assert!((tamiz_core::simd::exp(x) / x.exp() - 1.0).abs() < 2.0 * f64::EPSILON, "{x}");
    }
    assert_eq!([0.0, -800.0, f64::NEG_INFINITY].map(tamiz_core::simd::exp), [1.0, 0.0, 0.0]);
}
