//! What a fitted step does to one cell.

use serde::{Deserialize, Serialize};

use super::words::Vocabulary;
use crate::{ColumnKind, Field, Levels};

/// What a fitted step does to one column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's sentence explains its fields")]
pub enum Rule {
    /// Nothing.
    Keep,
    /// A number is shifted and scaled.
    Scale(Affine),
    /// That is undone.
    Unscale(Affine),
    /// The number or level's code that a missing cell becomes.
    Fill(f64),
    /// A missing cell becomes `name`, which is added to the levels at `code`.
    FillNewLevel { name: String, code: u32 },
    /// A level becomes a column of 0 or 1 for each level.
    OneHot { n_levels: u32 },
    /// A number becomes the count of the edges that are at most it.
    Bin { edges: Vec<f64> },
    /// A text becomes a column for each word.
    Words(Box<Vocabulary>),
}

/// `(x × unit - centre) / spread`. The unit is below 1 only where a difference could overflow.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the formula explains the fields")]
pub struct Affine {
    pub unit: f64,
    pub centre: f64,
    pub spread: f64,
}

impl Affine {
    /// Changes nothing.
    pub const IDENTITY: Self = Self { unit: 1.0, centre: 0.0, spread: 1.0 };

    /// Maps `centre` to 0, and divides by `high - low`, or by 1 if that is 0.
    pub(super) fn new(centre: f64, low: f64, high: f64) -> Self {
        const HUGE: f64 = 1e300;
        let unit = if centre.abs().max(high).max(-low) > HUGE { 0.25 } else { 1.0 };
        Self { unit, centre: centre * unit, spread: if high > low { high * unit - low * unit } else { unit } }
    }

    #[inline(always)]
    pub(super) fn apply(self, cell: f64) -> f64 {
        (cell * self.unit - self.centre) / self.spread
    }
}

impl Rule {
    /// What it does to a column, as a verb.
    pub(super) fn verb(&self) -> Option<&'static str> {
        Some(match self {
            Self::Keep => return None,
            Self::Scale(_) | Self::Unscale(_) => "scales",
            Self::Fill(_) | Self::FillNewLevel { .. } => "fills the gaps of",
            Self::OneHot { .. } => "one-hot encodes",
            Self::Bin { .. } => "bins",
            Self::Words(_) => "counts the words of",
        })
    }

    /// The number of columns that it writes.
    #[inline]
    pub fn width(&self) -> usize {
        match self {
            Self::OneHot { n_levels } => *n_levels as usize,
            Self::Words(vocabulary) => vocabulary.words().len(),
            _ => 1,
        }
    }

    /// Calls `write` with each of its columns that may not be 0, in order, and the value there.
    #[inline]
    pub(super) fn emit<'t>(&self, cell: f64, text: impl FnOnce() -> &'t str, mut write: impl FnMut(usize, f64)) {
        let number = match self {
            Self::Words(vocabulary) => return vocabulary.emit(text(), write),
            Self::OneHot { n_levels } if cell < f64::from(*n_levels) => return write(cell as usize, 1.0),
            Self::OneHot { .. } => return,
            Self::Fill(fill) if cell.is_nan() => *fill,
            Self::FillNewLevel { code, .. } if cell.is_nan() => f64::from(*code),
            Self::FillNewLevel { code, .. } => cell + f64::from(u8::from(cell >= f64::from(*code))),
            Self::Bin { edges } if !cell.is_nan() => edges.partition_point(|&edge| edge <= cell) as f64,
            Self::Scale(affine) => affine.apply(cell),
            Self::Unscale(affine) => (cell * affine.spread + affine.centre) / affine.unit,
            Self::Keep | Self::Fill(_) | Self::Bin { .. } => cell,
        };
        write(0, number);
    }

    /// Whether a column of `kind` can come in, and its numbers are in range.
    pub(super) fn suits(&self, kind: &ColumnKind) -> bool {
        match (self, kind) {
            (Self::Keep, _) | (Self::Words(_), ColumnKind::Text) => true,
            (Self::Scale(affine) | Self::Unscale(affine), ColumnKind::Numeric) => {
                affine.centre.is_finite()
                    && [affine.unit, affine.spread].iter().all(|part| part.is_finite() && *part > 0.0)
            }
            (Self::Fill(fill), ColumnKind::Numeric) => fill.is_finite(),
            (Self::Fill(code), ColumnKind::Categorical(levels)) => {
                code.fract() == 0.0 && (0.0..levels.len() as f64).contains(code)
            }
            (Self::FillNewLevel { name, code }, ColumnKind::Categorical(levels)) => {
                levels.binary_search(name) == Err(*code as usize)
            }
            (Self::OneHot { n_levels }, ColumnKind::Categorical(levels)) => *n_levels as usize == levels.len(),
            (Self::Bin { edges }, ColumnKind::Numeric) => edges.is_sorted_by(|a, b| a < b),
            _ => false,
        }
    }

    /// Whether its output has the name and kind of its input.
    pub(super) fn keeps_field(&self) -> bool {
        matches!(self, Self::Keep | Self::Scale(_) | Self::Unscale(_) | Self::Fill(_))
    }

    /// The columns that it makes of `field`, which it [`suits`](Self::suits).
    pub(super) fn fields(&self, field: &Field) -> Vec<Field> {
        let numeric = |separator: char, parts: &[String]| {
            parts
                .iter()
                .map(|part| Field {
                    name: format!("{}{separator}{part}", field.name),
                    kind: ColumnKind::Numeric,
                    counts_a_word: matches!(self, Self::Words(_)),
                })
                .collect()
        };
        let levels = field.kind.levels().map_or(&[][..], |levels| levels);
        let categorical = |levels: Vec<String>| {
            let levels = Levels::try_from(levels).expect("the levels are made in order");
            vec![Field::new(&field.name, ColumnKind::Categorical(levels))]
        };
        match self {
            Self::OneHot { .. } => numeric('=', levels),
            Self::Words(vocabulary) => numeric(':', vocabulary.words()),
            Self::FillNewLevel { name, code } => {
                categorical([&levels[..*code as usize], std::slice::from_ref(name), &levels[*code as usize..]].concat())
            }
            Self::Bin { edges } => {
                // Levels sort as text, so each starts with its number, padded.
                let digits = edges.len().to_string().len();
                let edge = |at: Option<usize>, end: &str| {
                    at.and_then(|at| edges.get(at)).map_or(end.to_owned(), |edge| crate::text::significant(*edge, 6))
                };
                let name = |bin: usize| {
                    format!("{bin:0digits$} [{}, {})", edge(bin.checked_sub(1), "-inf"), edge(Some(bin), "inf"))
                };
                categorical((0..=edges.len()).map(name).collect())
            }
            _ => vec![field.clone()],
        }
    }
}
