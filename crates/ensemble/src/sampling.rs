//! Which rows each member of an ensemble is trained on.

use serde::{Deserialize, Serialize};
use tamiz_core::random::{Generator, Rng};
use tamiz_core::{Error, Result, Targets};
use tamiz_tree::Population;

/// How many rows are drawn for each member. Rows of weight 0 do not count.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum SampleSize {
    /// This share of the rows, rounded, and at least 1.
    Fraction(f64),
    /// This many.
    Count(usize),
}

/// How each member's rows are drawn. Every row of positive weight is as likely, and keeps its weight.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sampling {
    /// Whether rows are drawn with replacement.
    pub bootstrap: bool,
    /// How many are drawn.
    pub size: SampleSize,
    /// Whether each class gives the same number of rows. `size` is then measured against the smallest class times the
    /// number of classes.
    pub balanced: bool,
}

impl Sampling {
    pub(crate) fn of_all_rows(bootstrap: bool) -> Self {
        Self { bootstrap, size: SampleSize::Fraction(1.0), balanced: false }
    }

    pub(crate) fn plan(&self, population: &Population<'_>) -> Result<Plan> {
        let strata: Vec<usize> =
            if self.balanced { population.class_sizes().collect() } else { vec![population.rows().len()] };
        let available = strata.iter().min().map_or(0, |smallest| smallest * strata.len());
        let size = match self.size {
            SampleSize::Fraction(share) => {
                Error::require(share > 0.0 && share <= 1.0, "sample_size", share, "a share above 0 and at most 1")?;
                (share * available as f64).round() as usize
            }
            SampleSize::Count(count) => {
                let requirement = format!("from 1 to {available}, the number of rows to draw from");
                Error::require((1..=available).contains(&count), "sample_size", count, &requirement)?;
                count
            }
        };
        Ok(Plan { bootstrap: self.bootstrap, per_stratum: (size / strata.len()).max(1), strata })
    }
}

/// A [`Sampling`] worked out for one population.
pub(crate) struct Plan {
    bootstrap: bool,
    strata: Vec<usize>,
    per_stratum: usize,
}

impl Plan {
    /// Draws a bag from `rows`, and returns those that are not in it.
    pub(crate) fn left_out(&self, rows: &[u32], generator: &mut Generator) -> Vec<usize> {
        let mut copies = Vec::new();
        self.draw(generator, &mut copies);
        rows.iter().zip(copies).filter(|&(_, copies)| copies == 0).map(|(&row, _)| row as usize).collect()
    }

    /// Fills `copies` with how often each of the population's rows is drawn.
    pub(crate) fn draw(&self, generator: &mut Generator, copies: &mut Vec<u16>) {
        copies.clear();
        for &size in &self.strata {
            let start = copies.len();
            copies.resize(start + size, 0);
            let stratum = &mut copies[start..];
            if self.bootstrap {
                for _ in 0..self.per_stratum {
                    let drawn = &mut stratum[generator.random_range(0..size as u32) as usize];
                    *drawn = drawn.saturating_add(1);
                }
            } else {
                draw_subset(stratum, self.per_stratum, generator);
            }
        }
    }
}

/// Sets `count` of the `flags`, which are all unset. By Floyd's algorithm, every subset of that size is as likely.
pub(crate) fn draw_subset<F: Copy + PartialEq + From<bool>>(flags: &mut [F], count: usize, generator: &mut Generator) {
    if count == flags.len() {
        return flags.fill(true.into());
    }
    for last in flags.len() - count..flags.len() {
        let drawn = generator.random_range(0..=last as u32) as usize;
        flags[if flags[drawn] == false.into() { drawn } else { last }] = true.into();
    }
}

/// A hash of the targets and weights of the rows that carry weight, in the order that they are drawn from.
pub(crate) fn fingerprint(population: &Population<'_>) -> u64 {
    // The offset and prime of FNV, with a rotation so that high bits reach the low ones. Model files depend on it.
    let mix = |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x0100_0000_01b3);
    population.rows().iter().fold(0xcbf2_9ce4_8422_2325, |hash, &row| {
        let target = match population.targets() {
            Targets::Classes { classes, .. } => classes[row as usize].into(),
            Targets::Values(values) => values[row as usize].to_bits(),
        };
        mix(mix(hash, target), population.weight(row).to_bits())
    })
}
