//! Free text as counts of its words.

use std::cell::RefCell;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use super::rule::Rule;
use super::{Selection, Stage, Step, selects_columns};
use crate::distance::Norm;
use crate::statistics::weight_of_one_row;
use crate::{ColumnKind, Error, Features, Result, Schema};

/// Rows whose words one task counts. It is fixed, so that weights are summed in one order.
const ROWS_PER_TASK: usize = 2048;

/// Replaces a text column by a sparse column `name:word` for each word of the training rows.
///
/// Words are found by Unicode's rules (UAX 29), after NFKC normalisation and lowercasing. Chinese and Japanese
/// characters are a word each. Words that training did not have are ignored.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "CountVectorizer", alias = "TfidfVectorizer")]
#[must_use]
pub struct BagOfWords {
    selection: Selection,
    tf_idf: bool,
    min_rows: usize,
    max_words: usize,
}

selects_columns!(BagOfWords);

impl BagOfWords {
    /// Counts the words of every text column.
    pub fn new() -> Self {
        Self { selection: Selection::default(), tf_idf: false, min_rows: 1, max_words: usize::MAX }
    }

    /// Whether each count is multiplied by `1 + ln((1 + rows) / (1 + rows with the word))`, and each text then scaled to
    /// length 1. The default is false.
    pub fn tf_idf(self, tf_idf: bool) -> Self {
        Self { tf_idf, ..self }
    }

    /// The fewest training rows that a word must be in. The default is 1.
    #[doc(alias = "min_df")]
    pub fn min_rows(self, min_rows: usize) -> Self {
        Self { min_rows, ..self }
    }

    /// The most words for one column: those in the most rows are kept. The default is no limit.
    #[doc(alias = "max_features")]
    pub fn max_words(self, max_words: usize) -> Self {
        Self { max_words, ..self }
    }

    fn vocabulary(&self, x: &Features<'_>, column: usize, weights: Option<&[f64]>) -> Result<Vocabulary> {
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let tasks = (0..x.n_rows().div_ceil(ROWS_PER_TASK)).into_par_iter().map(|task| {
            let (mut seen, mut folded) = (HashMap::<String, Occurrence>::default(), String::new());
            for row in
                (task * ROWS_PER_TASK..x.n_rows().min((task + 1) * ROWS_PER_TASK)).filter(|&row| weight(row) > 0.0)
            {
                for word in words(x.text(row, column), &mut folded) {
                    match seen.get_mut(word) {
                        Some(known) if known.last_row == row => {}
                        Some(known) => known.add(Occurrence { n_rows: 1, weight: weight(row), last_row: row }),
                        None => {
                            _ = seen
                                .insert(word.to_owned(), Occurrence { n_rows: 1, weight: weight(row), last_row: row })
                        }
                    }
                }
            }
            seen
        });
        let mut all = HashMap::<String, Occurrence>::default();
        tasks
            .collect::<Vec<_>>()
            .into_iter()
            .flatten()
            .for_each(|(word, found)| all.entry(word).or_default().add(found));

        let mut kept: Vec<(String, Occurrence)> =
            all.into_iter().filter(|(_, found)| found.n_rows >= self.min_rows).collect();
        if kept.len() > self.max_words {
            kept.select_nth_unstable_by(self.max_words, |a, b| {
                b.1.weight.total_cmp(&a.1.weight).then_with(|| a.0.cmp(&b.0))
            });
            kept.truncate(self.max_words);
        }
        kept.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let (total, one) = ((0..x.n_rows()).map(weight).sum::<f64>(), weight_of_one_row((0..x.n_rows()).map(weight)));
        let rarity =
            |(_, found): &(String, Occurrence)| 1.0 + ((one + total).ln() - (one + found.weight).ln()).max(0.0);
        let rarities = self.tf_idf.then(|| kept.iter().map(rarity).collect());
        StoredVocabulary { words: kept.into_iter().map(|(word, _)| word).collect(), rarities }.try_into()
    }
}

impl Default for BagOfWords {
    fn default() -> Self {
        Self::new()
    }
}

impl Step for BagOfWords {
    fn learn(&self, x: &Features<'_>, schema: &Schema, weights: Option<&[f64]>) -> Result<Stage> {
        Error::require(self.max_words > 0, "max_words", 0, "at least 1")?;
        let chosen = self.selection.resolve(schema, "free text", |kind| *kind == ColumnKind::Text)?;
        let rule = |(column, chosen)| {
            Ok(if chosen { Rule::Words(Box::new(self.vocabulary(x, column, weights)?)) } else { Rule::Keep })
        };
        chosen.into_iter().enumerate().map(rule).collect::<Result<_>>().map(Stage::new)
    }
}

/// The rows that have a word.
#[derive(Clone, Copy, Default)]
struct Occurrence {
    n_rows: usize,
    weight: f64,
    last_row: usize,
}

impl Occurrence {
    fn add(&mut self, later: Self) {
        *self =
            Self { n_rows: self.n_rows + later.n_rows, weight: self.weight + later.weight, last_row: later.last_row };
    }
}

fn words<'f>(text: &str, folded: &'f mut String) -> impl Iterator<Item = &'f str> {
    folded.clear();
    if text.is_ascii() {
        folded.push_str(text);
        folded.make_ascii_lowercase();
    } else {
        // Greek has two small sigmas for one capital, and keyboards have two apostrophes.
        let unify = |letter: char| match letter {
            'ς' => 'σ',
            '’' => '\'',
            other => other,
        };
        folded.extend(text.nfkc().flat_map(char::to_lowercase).map(unify));
    }
    folded.unicode_words()
}

/// The words that a [`BagOfWords`] has learned for one column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredVocabulary")]
pub struct Vocabulary {
    words: Vec<String>,
    /// Each word's inverse document frequency, for TF-IDF.
    rarities: Option<Vec<f64>>,
    #[serde(skip_serializing)]
    places: HashMap<String, u32>,
}

#[derive(Deserialize)]
struct StoredVocabulary {
    words: Vec<String>,
    rarities: Option<Vec<f64>>,
}

impl TryFrom<StoredVocabulary> for Vocabulary {
    type Error = Error;

    fn try_from(StoredVocabulary { words, rarities }: StoredVocabulary) -> Result<Self> {
        let fit = |rarities: &Vec<f64>| {
            rarities.len() == words.len() && rarities.iter().all(|rarity| (1.0..1e4).contains(rarity))
        };
        Error::require_stored(rarities.as_ref().is_none_or(fit), "a vocabulary's weights do not fit its words")?;
        Ok(Self { places: words.iter().cloned().zip(0..).collect(), words, rarities })
    }
}

impl Vocabulary {
    /// The words, sorted.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// Calls `write` with the place and value of each known word of `text`, in order.
    pub(super) fn emit(&self, text: &str, mut write: impl FnMut(usize, f64)) {
        thread_local!(static BUFFERS: RefCell<(String, Vec<u32>, Vec<f64>)> = RefCell::default());
        BUFFERS.with_borrow_mut(|(folded, places, values)| {
            places.clear();
            places.extend(words(text, folded).filter_map(|word| self.places.get(word)));
            places.sort_unstable();
            let rarity = |place: u32| self.rarities.as_ref().map_or(1.0, |rarities| rarities[place as usize]);
            values.clear();
            values.extend(places.chunk_by(u32::eq).map(|run| run.len() as f64 * rarity(run[0])));
            places.dedup();
            let length = if self.rarities.is_some() { Norm::L2.length(values) } else { 1.0 };
            places.iter().zip(values).for_each(|(&place, value)| write(place as usize, *value / length));
        });
    }
}
