//! The datasets, and the arrays that every entrant reads.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tamiz::prelude::*;
use tamiz::random::{self, Rng};
use tempfile::TempDir;

use crate::contest::Family;

const TEST_SHARE: f64 = 0.2;
const SEED: u64 = 7;

type Problem = Dataset<'static, Classes<u32>>;

pub(crate) struct Source {
    pub(crate) name: String,
    load: Box<dyn Fn() -> Result<Problem>>,
}

/// A folder with `train.x`, `train.y`, `test.x` and `test.y`: row-major `f32` and `u32`, little-endian.
/// Sparse rows have `.starts` and `.columns` files too.
pub(crate) struct Arrays {
    pub(crate) folder: TempDir,
    pub(crate) n_rows: usize,
    pub(crate) n_columns: usize,
}

/// The files of `folders`, or the embedded data if there are none, and then the generated problems.
pub(crate) fn sources(folders: &[PathBuf], only: &[String]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    if folders.is_empty() {
        sources.push(Source::new("penguins", || numbers(&datasets::penguins())));
        sources.push(Source::new("breast_cancer", || numbers(&datasets::breast_cancer())));
        let ten_classes = datasets::Problem::new(20_000, 40).n_classes(10).label_noise(0.05);
        sources.push(Source::new("generated_10_classes", move || Ok(ten_classes.generate(SEED)?)));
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
    let huge = large.clone().n_rows(1_000_000);
    if only.iter().any(|name| name == "generated_million") {
        sources.push(Source::new("generated_million", move || Ok(huge.generate(SEED)?)));
    }
    sources.push(Source::new("generated", move || Ok(large.generate(SEED)?)));
    sources.push(Source::new("generated_text", generated_text));

    for name in only {
        ensure!(sources.iter().any(|source| source.name == *name), "there is no dataset {name:?}");
    }
    sources.retain(|source| only.is_empty() || only.contains(&source.name));
    Ok(sources)
}

/// A file with one column of words before the label is read as text, and its words are counted.
fn read(file: &Path) -> Result<Problem> {
    let table = read_csv(file).with_context(|| format!("in {file:?}"))?;
    let label = table.names().last().cloned().unwrap_or_default();
    let [Column::Categorical(texts), _] = table.columns() else { return numbers(&table.target(&label)?) };
    let texts = Table::new([("text", Column::text(texts.iter().map(Option::unwrap_or_default)))])?;
    Ok(Dataset::new(BagOfWords::new().fit(&texts)?.transform(&texts)?, table.target(&label)?.targets())?)
}

/// Categories as codes. Some peers take no gaps, so everyone gets a value below the column's others.
fn numbers(data: &Dataset<'_, Classes<String>>) -> Result<Problem> {
    let mut x = data.features().to_array();
    for mut column in x.columns_mut() {
        let below_all = column.fold(0.0, |lowest, &cell| cell.min(lowest)) - 1.0;
        column.mapv_inplace(|cell| if cell.is_nan() { below_all } else { cell });
    }
    Ok(Dataset::new(x, data.targets())?)
}

/// 100,000 texts of 80 words out of 50,000, whose frequencies follow Zipf's law. A tenth of the words tell the topic.
fn generated_text() -> Result<Problem> {
    const N_WORDS: usize = 50_000;
    let (mut generator, mut counts) = (random::stream(SEED, 0), tamiz::SparseBuilder::default());
    let topics: Vec<u32> = (0..100_000).map(|_| generator.random_range(0..4)).collect();
    for &topic in &topics {
        let draw = |at: usize| {
            (N_WORDS as f64).powf(generator.random()) as usize
                + if at.is_multiple_of(10) { 100 * topic as usize } else { 0 }
        };
        let mut words: Vec<usize> = (0..80).map(draw).map(|word| word % N_WORDS).collect();
        words.sort_unstable();
        words.chunk_by(usize::eq).for_each(|run| counts.push(run[0], run.len() as f64));
        counts.end_row();
    }
    Ok(Dataset::new(counts.finish(N_WORDS), topics)?)
}

impl Source {
    fn new(name: &str, load: impl Fn() -> Result<Problem> + 'static) -> Self {
        Self { name: name.to_owned(), load: Box::new(load) }
    }

    /// `None` if the data does not suit the family.
    pub(crate) fn write_arrays(&self, family: Family) -> Result<Option<Arrays>> {
        let data = (self.load)()?;
        if data.features().as_sparse().is_some() != (family == Family::BayesText) {
            return Ok(None);
        }
        let (folder, (train, test)) = (tempfile::tempdir()?, data.split(TEST_SHARE, SEED)?);
        let scaler = family.wants_standardised().then(|| StandardScaler::new().fit(&train)).transpose()?;
        for (name, part) in [("train", train), ("test", test)] {
            let write = |kind: &str, words: &mut dyn Iterator<Item = u32>| {
                fs::write(
                    folder.path().join(format!("{name}.{kind}")),
                    words.flat_map(u32::to_le_bytes).collect::<Vec<u8>>(),
                )
            };
            let single = |cell: &f64| (*cell as f32).to_bits();
            write("y", &mut part.labels().into_iter())?;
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
        Ok(Some(Arrays { folder, n_rows: data.n_rows(), n_columns: data.features().n_columns() }))
    }
}
