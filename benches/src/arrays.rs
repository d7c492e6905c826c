//! The files that every entrant reads.

use std::fs;

use anyhow::Result;
use tamiz::prelude::*;
use tempfile::TempDir;

use crate::contest::{Event, Family, Variant};
use crate::sources::{Problem, SEED, Source};

const TEST_SHARE: f64 = 0.2;
const ROWS_FOR_LARGE_BATCH: f64 = 10_000.0;
const CSV_BYTES: usize = 100_000_000;

/// A folder with `train.x`, `train.y`, `test.x` and `test.y`: row-major `f32` and `u32`, little-endian.
/// Sparse rows have `.starts` and `.columns` files too, the reader's family has `table.csv`, and programs get
/// `train.csv` and `test.csv`.
pub(crate) struct Arrays {
    pub(crate) folder: TempDir,
    pub(crate) n_rows: usize,
    pub(crate) n_training_rows: usize,
    pub(crate) n_columns: usize,
}

impl Arrays {
    /// `None` if the data does not suit the family.
    pub(crate) fn write(source: &Source, Event { family, variant, .. }: Event) -> Result<Option<Self>> {
        let data = (source.load)()?;
        let takes_it = match data.features().as_sparse() {
            Some(_) => {
                family == Family::BayesText
                    || (source.file.is_some() && matches!(family, Family::Forest | Family::Boosting | Family::Knn))
            }
            None => family != Family::BayesText,
        };
        if !takes_it {
            return Ok(None);
        }
        let beyond_training = 1.0 - ROWS_FOR_LARGE_BATCH / data.n_rows() as f64;
        let test_share = if variant == Variant::LargeBatch { beyond_training } else { TEST_SHARE };
        let (folder, (train, test)) = (tempfile::tempdir()?, data.split(test_share, SEED)?);
        if family == Family::Csv {
            fs::write(folder.path().join("table.csv"), csv(source, &data)?)?;
        }
        let n_training_rows = train.n_rows();
        let scaler = family.wants_standardised().then(|| StandardScaler::new().fit(&train)).transpose()?;
        for (name, part) in [("train", train), ("test", test)] {
            let write = |kind: &str, words: &mut dyn Iterator<Item = u32>| {
                fs::write(
                    folder.path().join(format!("{name}.{kind}")),
                    words.flat_map(u32::to_le_bytes).collect::<Vec<u8>>(),
                )
            };
            if variant == Variant::Program {
                fs::write(folder.path().join(format!("{name}.csv")), labelled_csv(&part))?;
            }
            let single = |cell: &f64| (*cell as f32).to_bits();
            let amounts = part
                .labels()
                .into_iter()
                .zip(part.features().column(0))
                .map(|(class, cell)| f64::from(class) + cell.tanh());
            match variant {
                Variant::Regression => write("y", &mut amounts.map(|amount| single(&amount)))?,
                _ => write("y", &mut part.labels().into_iter())?,
            }
            match (part.features().as_sparse(), &scaler) {
                (Some(matrix), _) => {
                    write("starts", &mut matrix.proper_indptr().iter().map(|&start| start as u32))?;
                    write("columns", &mut matrix.indices().iter().map(|&column| column as u32))?;
                    write("x", &mut matrix.data().iter().map(single))?;
                }
                (None, Some(scaler)) => write("x", &mut scaler.transform(&part)?.to_array().iter().map(single))?,
                (None, None) => write("x", &mut part.features().to_array().iter().map(single))?,
            }
        }
        Ok(Some(Self { folder, n_rows: data.n_rows(), n_training_rows, n_columns: data.features().n_columns() }))
    }
}

/// The columns are `x0`, `x1` and so on, and then `y`.
fn labelled_csv(data: &Problem) -> String {
    let x = data.features().to_array();
    let mut text = (0..x.ncols()).map(|column| format!("x{column},")).collect::<String>() + "y\n";
    for (row, label) in x.outer_iter().zip(data.labels()) {
        text.extend(row.iter().map(|&cell| format!("{},", cell as f32)).chain([format!("{label}\n")]));
    }
    text
}

/// The source's own cells, with its rows repeated up to the size.
fn csv(source: &Source, data: &Problem) -> Result<String> {
    let table = match &source.file {
        Some(file) => read_csv(file)?,
        None => Table::from_array(data, (0..data.features().n_columns()).map(|column| format!("x{column}")))?,
    };
    let columns: Vec<_> = table.columns().iter().map(Column::to_categories).collect();
    let mut cells: Vec<_> = columns.iter().map(|column| column.iter()).collect();
    let line =
        |_| cells.iter_mut().map(|own| own.next().flatten().unwrap_or_default()).collect::<Vec<_>>().join(",") + "\n";
    let (lines, mut text) = ((0..table.n_rows()).map(line).collect::<Vec<_>>(), table.names().join(",") + "\n");
    for line in lines.iter().cycle() {
        if text.len() >= CSV_BYTES {
            break;
        }
        text += line;
    }
    Ok(text)
}
