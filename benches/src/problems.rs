//! The datasets, and the arrays that every entrant reads.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tamiz::ndarray::Array2;
use tamiz::prelude::*;
use tempfile::TempDir;

const TEST_SHARE: f64 = 0.2;
const SEED: u64 = 7;

/// Features with categories as codes, and each row's class.
type Numbers = (Array2<f64>, Vec<u32>);

pub(crate) struct Source {
    pub(crate) name: String,
    load: Box<dyn Fn() -> Result<Numbers>>,
}

/// A folder with `train.x`, `train.y`, `test.x` and `test.y`: row-major `f32` and `u32`, little-endian.
pub(crate) struct Arrays {
    pub(crate) folder: TempDir,
    pub(crate) n_rows: usize,
    pub(crate) n_columns: usize,
}

/// The files of `folders`, or the embedded data if there are none, and then the generated problems.
pub(crate) fn sources(folders: &[PathBuf], only: &[String]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    if folders.is_empty() {
        sources.push(Source::new("penguins", || Ok(numbers(&datasets::penguins()))));
        sources.push(Source::new("breast_cancer", || Ok(numbers(&datasets::breast_cancer()))));
        let ten_classes = datasets::Problem::new(20_000, 40).n_classes(10).label_noise(0.05);
        sources.push(Source::new("generated_10_classes", move || Ok(numbers(&ten_classes.generate(SEED)?))));
    }
    for folder in folders {
        let entries = fs::read_dir(folder).with_context(|| format!("cannot list {folder:?}"))?;
        let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.sort();
        sources.extend(files.into_iter().filter_map(|file| {
            let name = file.file_name()?.to_str()?.trim_end_matches(".gz").strip_suffix(".csv")?.to_owned();
            Some(Source::new(&name, move || read(&file)))
        }));
    }
    let large = datasets::Problem::new(200_000, 28).clusters_per_class(8).separation(0.6).label_noise(0.1);
    sources.push(Source::new("generated", move || Ok(numbers(&large.generate(SEED)?))));

    for name in only {
        ensure!(sources.iter().any(|source| source.name == *name), "there is no dataset {name:?}");
    }
    sources.retain(|source| only.is_empty() || only.contains(&source.name));
    Ok(sources)
}

fn read(file: &Path) -> Result<Numbers> {
    let table = read_csv(file).with_context(|| format!("in {file:?}"))?;
    let label = table.names().last().cloned().unwrap_or_default();
    Ok(numbers(&table.target(&label)?))
}

fn numbers<L: Ord + Clone>(data: &Dataset<'_, Classes<L>>) -> Numbers {
    (data.features().to_array(), data.targets().to_vec())
}

impl Source {
    fn new(name: &str, load: impl Fn() -> Result<Numbers> + 'static) -> Self {
        Self { name: name.to_owned(), load: Box::new(load) }
    }

    pub(crate) fn write_arrays(&self) -> Result<Arrays> {
        let (mut x, classes) = (self.load)()?;
        // Some peers take no gaps, so everyone gets a value below the column's others.
        for mut column in x.columns_mut() {
            let below_all = column.fold(0.0, |lowest, &cell| cell.min(lowest)) - 1.0;
            column.mapv_inplace(|cell| if cell.is_nan() { below_all } else { cell });
        }
        let folder = tempfile::tempdir()?;
        let (train, test) = Dataset::new(&x, classes)?.split(TEST_SHARE, SEED)?;
        for (name, part) in [("train", train), ("test", test)] {
            let cells: Vec<u8> =
                part.features().to_array().iter().flat_map(|&cell| (cell as f32).to_le_bytes()).collect();
            let labels: Vec<u8> = part.labels().into_iter().flat_map(u32::to_le_bytes).collect();
            fs::write(folder.path().join(format!("{name}.x")), cells)?;
            fs::write(folder.path().join(format!("{name}.y")), labels)?;
        }
        Ok(Arrays { folder, n_rows: x.nrows(), n_columns: x.ncols() })
    }
}
