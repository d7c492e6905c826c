//! Seeded synthetic problems.

use std::f64::consts::PI;

use ndarray::{Array2, s};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::{StandardNormal, StandardUniform};

use crate::random::{self, Generator, Rng};
use crate::{Classes, Dataset, Error, MAX_CLASSES, Result, Values};

/// 32 GiB of `f64`.
const MAX_CELLS: u64 = 1 << 32;

/// Round Gaussian clusters of equal size, one for each class, with centres drawn from -10 to 10.
///
/// # Errors
/// A count is 0 or too large, or `spread` is negative or not finite.
#[doc(alias = "make_blobs")]
pub fn blobs(
    n_rows: usize,
    n_columns: usize,
    n_classes: usize,
    spread: f64,
    seed: u64,
) -> Result<Dataset<'static, Classes<u32>>> {
    require_classes(n_classes)?;
    require_noise("spread", spread)?;
    let mut generator = random::stream(seed, 0);
    let centres = uniform(n_classes, n_columns, &mut generator)? * 20.0 - 10.0;
    let mut x = normal(n_rows, n_columns, &mut generator)? * spread;
    for (row, mut cells) in x.rows_mut().into_iter().enumerate() {
        cells += &centres.row(row % n_classes);
    }
    Dataset::new(x, (0..n_rows).map(|row| (row % n_classes) as u32).collect::<Vec<_>>())
}

/// Two interleaved half circles of radius 1, with Gaussian noise of standard deviation `noise`.
///
/// # Errors
/// `n_rows` is 0 or too large, or `noise` is negative or not finite.
#[doc(alias = "make_moons")]
pub fn moons(n_rows: usize, noise: f64, seed: u64) -> Result<Dataset<'static, Classes<u32>>> {
    require_noise("noise", noise)?;
    let mut generator = random::stream(seed, 0);
    let mut x = normal(n_rows, 2, &mut generator)? * noise;
    for (row, mut cells) in x.rows_mut().into_iter().enumerate() {
        let (sin, cos) = (generator.random::<f64>() * PI).sin_cos();
        let (across, up) = if row % 2 == 0 { (cos, sin) } else { (1.0 - cos, 0.5 - sin) };
        cells[0] += across;
        cells[1] += up;
    }
    Dataset::new(x, (0..n_rows).map(|row| (row % 2) as u32).collect::<Vec<_>>())
}

/// Friedman's first regression problem (1991): `10 sin(π x0 x1) + 20 (x2 - 0.5)² + 10 x3 + 5 x4`, plus Gaussian noise.
/// The columns are uniform on 0 to 1, and those after the fifth are unrelated to the target.
///
/// # Errors
/// There are no rows, fewer than 5 columns or too many cells, or `noise` is negative or not finite.
#[doc(alias = "make_friedman1")]
pub fn friedman(n_rows: usize, n_columns: usize, noise: f64, seed: u64) -> Result<Dataset<'static, Values>> {
    Error::require(n_columns >= 5, "n_columns", n_columns, "at least 5")?;
    require_noise("noise", noise)?;
    let mut generator = random::stream(seed, 0);
    let x = uniform(n_rows, n_columns, &mut generator)?;
    let targets = x.rows().into_iter().map(|x| {
        let signal = 10.0 * (PI * x[0] * x[1]).sin() + 20.0 * (x[2] - 0.5).powi(2) + 10.0 * x[3] + 5.0 * x[4];
        signal + noise * generator.sample::<f64, _>(StandardNormal)
    });
    let targets: Vec<f64> = targets.collect();
    Dataset::regression(x, targets)
}

/// A general classification problem: each class is a few stretched Gaussian clusters in the first, informative columns,
/// and the other columns are noise.
///
/// ```
/// let data = tamiz_core::datasets::Problem::new(1000, 20).n_classes(3).label_noise(0.05).generate(7)?;
/// assert_eq!(data.classes(), [0, 1, 2]);
/// # Ok::<(), tamiz_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "make_classification")]
#[must_use]
pub struct Problem {
    n_rows: usize,
    n_columns: usize,
    n_informative: usize,
    class_shares: Option<Vec<f64>>,
    n_classes: usize,
    clusters_per_class: usize,
    separation: f64,
    label_noise: f64,
}

impl Problem {
    /// Two equally likely classes of two clusters each. Half of the columns are informative, up to 50.
    pub fn new(n_rows: usize, n_columns: usize) -> Self {
        Self {
            n_rows,
            n_columns,
            n_informative: n_columns.div_ceil(2).min(50),
            class_shares: None,
            n_classes: 2,
            clusters_per_class: 2,
            separation: 1.0,
            label_noise: 0.0,
        }
    }

    /// The number of rows.
    pub fn n_rows(self, n_rows: usize) -> Self {
        Self { n_rows, ..self }
    }

    /// The number of equally likely classes.
    pub fn n_classes(self, n_classes: usize) -> Self {
        Self { n_classes, class_shares: None, ..self }
    }

    /// One class for each share, drawn in proportion to it.
    pub fn class_shares(self, shares: &[f64]) -> Self {
        Self { n_classes: shares.len(), class_shares: Some(shares.to_vec()), ..self }
    }

    /// How many columns depend on the class.
    pub fn n_informative(self, n_informative: usize) -> Self {
        Self { n_informative, ..self }
    }

    /// How many clusters make up each class.
    pub fn clusters_per_class(self, clusters_per_class: usize) -> Self {
        Self { clusters_per_class, ..self }
    }

    /// The standard deviation of the clusters' centres, where a cluster's own is about 1. The default is 1.
    pub fn separation(self, separation: f64) -> Self {
        Self { separation, ..self }
    }

    /// The share of rows whose label is drawn again at random. The default is 0.
    pub fn label_noise(self, label_noise: f64) -> Self {
        Self { label_noise, ..self }
    }

    /// Draws the rows.
    ///
    /// # Errors
    /// A setting is out of range.
    pub fn generate(&self, seed: u64) -> Result<Dataset<'static, Classes<u32>>> {
        let (informative, clusters) = (self.n_informative, self.clusters_per_class);
        require_classes(self.n_classes)?;
        require_noise("separation", self.separation)?;
        Error::require(
            (1..=self.n_columns).contains(&informative),
            "n_informative",
            informative,
            "from 1 to n_columns",
        )?;
        Error::require((1..=MAX_CLASSES).contains(&clusters), "clusters_per_class", clusters, "from 1 to 65536")?;
        Error::require((0.0..=1.0).contains(&self.label_noise), "label_noise", self.label_noise, "from 0 to 1")?;
        let shares = self.class_shares.clone().unwrap_or_else(|| vec![1.0; self.n_classes]);
        let valid = shares.iter().all(|&share| share > 0.0) && shares.iter().sum::<f64>().is_finite();
        Error::require(valid, "class_shares", &shares, "positive and finite")?;
        let draw_class =
            ndarray_rand::rand_distr::weighted::WeightedIndex::new(shares).expect("the shares are checked");

        let mut generator = random::stream(seed, 0);
        let centres = normal(self.n_classes * clusters, informative, &mut generator)? * self.separation;
        let stretches = uniform(centres.nrows(), informative, &mut generator)? + 0.5;
        let mut x = normal(self.n_rows, self.n_columns, &mut generator)?;
        let mut labels = Vec::with_capacity(self.n_rows);
        for mut cells in x.slice_mut(s![.., ..informative]).rows_mut() {
            let class = generator.sample(&draw_class);
            let cluster = class * clusters + generator.random_range(0..clusters);
            cells *= &stretches.row(cluster);
            cells += &centres.row(cluster);
            let redrawn = generator.random_bool(self.label_noise);
            labels.push(if redrawn { generator.sample(&draw_class) } else { class } as u32);
        }
        Dataset::new(x, labels)
    }
}

fn normal(n_rows: usize, n_columns: usize, generator: &mut Generator) -> Result<Array2<f64>> {
    Ok(Array2::random_using(shape(n_rows, n_columns)?, StandardNormal, generator))
}

fn uniform(n_rows: usize, n_columns: usize, generator: &mut Generator) -> Result<Array2<f64>> {
    Ok(Array2::random_using(shape(n_rows, n_columns)?, StandardUniform, generator))
}

fn shape(n_rows: usize, n_columns: usize) -> Result<(usize, usize)> {
    let n_cells = (n_rows as u64).saturating_mul(n_columns as u64);
    Error::require((1..=MAX_CELLS).contains(&n_cells), "rows times columns", n_cells, "from 1 to 2^32")?;
    Ok((n_rows, n_columns))
}

fn require_classes(n_classes: usize) -> Result<()> {
    Error::require((1..=MAX_CLASSES).contains(&n_classes), "n_classes", n_classes, "from 1 to 65536")
}

fn require_noise(name: &'static str, deviation: f64) -> Result<()> {
    Error::require(deviation >= 0.0 && deviation.is_finite(), name, deviation, "finite and at least 0")
}
