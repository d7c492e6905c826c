//! The datasets.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tamiz::ndarray::{Array2, Axis};
use tamiz::prelude::*;
use tamiz::random::{self, Rng};

pub(crate) const SEED: u64 = 7;

pub(crate) type Problem = Dataset<'static, Classes<u32>>;

pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) load: Box<dyn Fn() -> Result<Problem>>,
    pub(crate) file: Option<PathBuf>,
    runs_unasked: bool,
}

impl Source {
    fn new(name: &str, load: impl Fn() -> Result<Problem> + 'static) -> Self {
        Self { name: name.to_owned(), load: Box::new(load), file: None, runs_unasked: true }
    }
}

/// The files of `folders`, or the embedded data if there are none, and then the generated problems.
pub(crate) fn all(folders: &[PathBuf]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    if folders.is_empty() {
        sources.push(Source::new("penguins", || numbers(&datasets::penguins())));
        sources.push(Source::new("breast_cancer", || numbers(&datasets::breast_cancer())));
        sources.push(Source::new("generated_10_classes", || {
            Ok(datasets::Problem::new(20_000, 40).n_classes(10).label_noise(0.05).generate(SEED)?)
        }));
    }
    for folder in folders {
        let entries = fs::read_dir(folder).with_context(|| format!("cannot list {folder:?}"))?;
        let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.sort();
        sources.extend(files.into_iter().filter_map(|file| {
            let name = file.file_name()?.to_str()?.trim_end_matches(".gz").strip_suffix(".csv")?.to_owned();
            Some(Source { file: Some(file.clone()), ..Source::new(&name, move || read(&file)) })
        }));
    }
    sources.push(Source::new("generated", || Ok(hard(200_000, 28).generate(SEED)?)));
    sources.push(Source::new("generated_text", generated_text));
    sources.extend(SHAPES.iter().map(|&(name, load)| Source { runs_unasked: false, ..Source::new(name, load) }));
    Ok(sources)
}

pub(crate) fn chosen(mut sources: Vec<Source>, only: &[String]) -> Result<Vec<Source>> {
    for name in only {
        ensure!(sources.iter().any(|source| source.name == *name), "there is no dataset {name:?}");
    }
    sources.retain(|source| if only.is_empty() { source.runs_unasked } else { only.contains(&source.name) });
    Ok(sources)
}

fn hard(n_rows: usize, n_columns: usize) -> datasets::Problem {
    datasets::Problem::new(n_rows, n_columns).clusters_per_class(8).separation(0.6).label_noise(0.1)
}

/// The problem of 10,000 x 20, with each cell changed.
fn with_cells(change: impl Fn(f64, &mut random::Generator) -> f64) -> Result<Problem> {
    let (data, mut generator) = (hard(10_000, 20).generate(SEED)?, random::stream(SEED, 1));
    let x: Array2<f64> = data.features().to_array().mapv(|cell| change(cell, &mut generator));
    Ok(Dataset::new(x, data.targets())?)
}

type Shape = (&'static str, fn() -> Result<Problem>);
const SHAPES: [Shape; 14] = [
    ("generated_million", || Ok(hard(1_000_000, 28).generate(SEED)?)),
    ("tiny", || numbers(&datasets::iris())),
    ("medium", || Ok(hard(10_000, 20).generate(SEED)?)),
    ("medium_and_million", || Ok(hard(1_010_000, 20).generate(SEED)?)),
    ("long", || Ok(hard(2_000_000, 20).generate(SEED)?)),
    ("wide", || Ok(datasets::Problem::new(500, 20_000).generate(SEED)?)),
    ("100_classes", || Ok(datasets::Problem::new(10_000, 20).n_classes(100).separation(2.0).generate(SEED)?)),
    ("rare_class", || Ok(datasets::Problem::new(30_000, 20).class_shares(&[0.99, 0.01]).generate(SEED)?)),
    ("gaps", || with_cells(|cell, generator| if generator.random_bool(0.1) { f64::NAN } else { cell })),
    ("mostly_zeros", || with_cells(|cell, _| if cell.abs() < 1.8 { 0.0 } else { cell })),
    ("heavy_tails", || with_cells(|cell, generator| cell / generator.random_range(1e-4..1.0))),
    ("duplicates", || {
        Ok(hard(1000, 20).generate(SEED)?.subset(&(0..30_000).map(|row| row % 1000).collect::<Vec<_>>())?)
    }),
    ("sorted", || {
        let data = hard(10_000, 20).generate(SEED)?;
        let (first, mut rows) = (data.features().column(0), (0..data.n_rows()).collect::<Vec<_>>());
        rows.sort_by(|&a, &b| data.targets()[a].cmp(&data.targets()[b]).then(first[a].total_cmp(&first[b])));
        Ok(data.subset(&rows)?)
    }),
    ("few_columns", || {
        let data = hard(100_000, 10).generate(SEED)?;
        Ok(Dataset::new(data.features().to_array().select(Axis(1), &[0, 1, 2, 3, 4]), data.targets())?)
    }),
];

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
