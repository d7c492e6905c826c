//! A column of cells as a numeric, categorical or text column.

use foldhash::{HashMap, HashSet};
use tamiz_core::{Column, Numbers};

use super::cells::Cells;
use super::numbers::{self, Commas};
use super::piece::Part;
use crate::Result;

/// A column with up to this many distinct numbers could be labels, so their spellings are kept.
const MAX_SPELLINGS: usize = 1024;

/// Words in a column are taken for typos if there are at least this many numbers for each of them.
const NUMBERS_PER_TYPO: usize = 9;

/// Amounts such as `36 months` are levels if there are no more than this many different ones.
const MAX_AMOUNT_LEVELS: usize = 12;

const TYPO: &str = "is not a number, but the column's other cells are: correct it, or declare the column categorical";
const NOT_A_NUMBER: &str = "is not a number: correct it, or leave it empty if it is missing";
const INFINITE: &str = "is infinite or too large: use a finite number, or leave it empty if it is missing";
const UNIT: &str = "is a number with a unit: remove the unit, or declare the column categorical";
const UNCLEAR_COMMA: &str = "could have a decimal or a thousands separator: set the `decimal_comma` option";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Kind {
    Inferred,
    Numeric,
    Categorical,
    Labels,
    Text,
}

pub(super) fn convert(cells: Cells<'_>, kind: &Kind, commas: Commas) -> Result<Column> {
    let converted = read_as(cells, kind, commas)?;
    Ok(if *kind == Kind::Labels { Column::Categorical(converted.to_categories()) } else { converted })
}

fn read_as(cells: Cells<'_>, kind: &Kind, commas: Commas) -> Result<Column> {
    match kind {
        Kind::Text => return Ok(Column::text(cells.iter())),
        Kind::Categorical => return Ok(categories(cells)),
        Kind::Inferred | Kind::Labels | Kind::Numeric => {}
    }
    let (parsed, is_free) = (Parsed::new(cells, commas), *kind != Kind::Numeric);
    let has_code = parsed.as_ref().map_or_else(|| cells.spellings().any(numbers::is_code), |parsed| parsed.has_code);
    let first_that = |is_wrong: &dyn Fn(Option<f64>) -> bool, problem| {
        Err(cells.error(cells.iter().position(|cell| is_wrong(number_or_gap(cell, commas))).unwrap_or(0), problem))
    };
    let problem = |problem| first_that(&|number| number.is_none(), problem);
    match parsed {
        _ if is_free && has_code && holds_codes(cells) => Ok(categories(cells)),
        Some(parsed) if is_free && !parsed.values.iter().any(|value| value.is_finite()) && has_word(cells) => {
            Ok(categories(cells))
        }
        Some(parsed) if parsed.has_infinite => first_that(&|number| number.is_some_and(f64::is_infinite), INFINITE),
        Some(parsed) => Ok(Column::Numeric(parsed.into_numbers())),
        None if *kind == Kind::Labels => Ok(categories(cells)),
        None if cells.spellings().all(|cell| numbers::is_gap(cell) || numbers::parse_number(cell).is_some()) => {
            problem(UNCLEAR_COMMA)
        }
        None if !is_free => problem(NOT_A_NUMBER),
        None if is_mostly_numbers(cells) => problem(TYPO),
        None if has_units(cells) => problem(UNIT),
        None => Ok(categories(cells)),
    }
}

fn categories(cells: Cells<'_>) -> Column {
    let mut n_seen = 0;
    let places = cells.try_map(|part, places| {
        places.extend(n_seen..n_seen + part.words.len());
        n_seen += part.words.len();
        Some(())
    });
    Column::categorical(cells.spellings()).select(&places.unwrap_or_default())
}

fn number_or_gap(cell: &str, commas: Commas) -> Option<f64> {
    commas.parse(cell).or_else(|| numbers::is_gap(cell).then_some(f64::NAN))
}

/// A column of numbers and gaps, and what was seen on the way through it.
#[derive(Default)]
struct Parsed<'a> {
    values: Vec<f64>,
    /// By a value's bits, until there are too many.
    first_spellings: HashMap<u64, &'a str>,
    has_code: bool,
    has_infinite: bool,
}

impl<'a> Parsed<'a> {
    fn new(cells: Cells<'a>, commas: Commas) -> Option<Self> {
        let mut seen = Self::default();
        let values = cells.try_map(|part, values| {
            let first = values.len();
            commas.parse_plain(part.words, values);
            seen.finish(part, &mut values[first..], commas)
        })?;
        Some(Self { values, ..seen })
    }

    /// Reads the cells that were not plain, and notes spellings.
    fn finish(&mut self, part: Part<'a>, values: &mut [f64], commas: Commas) -> Option<()> {
        for (place, value) in values.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
            let cell = part.cell(place);
            *value = number_or_gap(cell, commas)?;
            self.has_infinite |= value.is_infinite();
            self.has_code |= numbers::is_code(cell);
        }
        for (place, value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            if self.first_spellings.len() > MAX_SPELLINGS {
                break;
            }
            self.first_spellings.entry((value + 0.0).to_bits()).or_insert_with(|| part.cell(place));
        }
        Some(())
    }

    fn into_numbers(self) -> Numbers {
        if self.first_spellings.len() > MAX_SPELLINGS {
            return Numbers::new(self.values);
        }
        let spellings = self.first_spellings.into_iter().map(|(bits, cell)| (f64::from_bits(bits), cell.to_owned()));
        Numbers::new(self.values).with_spellings(spellings.collect())
    }
}

/// Whether the cells are amounts such as `$12` or `3.5 kg`, and too many different ones to be meant as levels.
fn has_units(cells: Cells<'_>) -> bool {
    let mut amounts = cells.spellings().filter(|cell| !numbers::is_gap(cell));
    let mut distinct = HashSet::default();
    amounts.clone().all(numbers::has_unit)
        && amounts.any(|cell| distinct.insert(cell) && distinct.len() > MAX_AMOUNT_LEVELS)
}

/// Whether the cells are codes. A leading zero among fractions, or a lone one among many lengths, is only a spelling.
fn holds_codes(cells: Cells<'_>) -> bool {
    let (n_codes, present) =
        (cells.iter().filter(|cell| numbers::is_code(cell)).count(), || cells.iter().filter(|cell| !cell.is_empty()));
    let is_lone = || {
        n_codes == 1 && cells.len() > NUMBERS_PER_TYPO && present().map(str::len).min() != present().map(str::len).max()
    };
    !is_lone() && !present().any(|cell| numbers::parse_number(cell).is_some_and(|number| number.fract() != 0.0))
}

/// With no number beside them, words such as `none` and `NA` are categories.
fn has_word(cells: Cells<'_>) -> bool {
    let mut words = cells.spellings().filter(|cell| !cell.is_empty());
    words.next().is_some_and(|first| words.any(|word| word != first))
}

/// Whether the words are few enough to be mistakes. A word that keeps coming back, such as `5more`, is a level.
fn is_mostly_numbers(cells: Cells<'_>) -> bool {
    if cells.spellings().all(|cell| numbers::parse_number(cell).is_none()) {
        return false;
    }
    let allowed = (cells.len() / (NUMBERS_PER_TYPO + 1)).max(1);
    let (mut n_words, mut n_numbers, mut distinct_numbers) = (0, 0, HashSet::default());
    for cell in cells.iter().filter(|cell| !numbers::is_gap(cell)) {
        if numbers::parse_number(cell).is_some() {
            n_numbers += 1;
            distinct_numbers.extend((distinct_numbers.len() <= NUMBERS_PER_TYPO).then_some(cell));
        } else if n_words == allowed {
            return false;
        } else {
            n_words += 1;
        }
    }
    let is_rare = n_words == 1 || n_words * NUMBERS_PER_TYPO.pow(2) <= n_numbers;
    n_numbers > 2 * n_words && (is_rare || distinct_numbers.len() > NUMBERS_PER_TYPO)
}
