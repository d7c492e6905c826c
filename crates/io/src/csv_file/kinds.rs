//! A column of cells as a numeric, categorical or text column.

use foldhash::{HashMap, HashSet};
use tamiz_core::{Column, Numbers};

use super::cells::Cells;
use super::numbers::{self, Commas};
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
    let categories = || Ok(Column::categorical(cells.iter()));
    match kind {
        Kind::Text => return Ok(Column::text(cells.iter())),
        Kind::Categorical => return categories(),
        Kind::Inferred | Kind::Labels if holds_codes(cells) => return categories(),
        Kind::Inferred | Kind::Labels | Kind::Numeric => {}
    }
    let problem = |row, problem| Err(cells.error(row, problem));
    match parse_all(cells, commas) {
        Ok(values) if *kind != Kind::Numeric && values.iter().all(|value| !value.is_finite()) && has_word(cells) => {
            categories()
        }
        Ok(values) => match values.iter().position(|value| value.is_infinite()) {
            Some(row) => problem(row, INFINITE),
            None => Ok(Column::Numeric(spelled(values, cells))),
        },
        Err(_) if *kind == Kind::Labels => categories(),
        Err(row) if cells.iter().all(|cell| numbers::is_gap(cell) || numbers::loosely(cell).is_some()) => {
            problem(row, UNCLEAR_COMMA)
        }
        Err(row) if *kind == Kind::Numeric => problem(row, NOT_A_NUMBER),
        Err(row) if is_mostly_numbers(cells) => problem(row, TYPO),
        Err(row) if has_units(cells) => problem(row, UNIT),
        Err(_) => categories(),
    }
}

/// Whether the cells are amounts such as `$12` or `3.5 kg`, and too many different ones to be meant as levels.
fn has_units(cells: Cells<'_>) -> bool {
    let mut amounts = cells.iter().filter(|cell| !numbers::is_gap(cell));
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
    n_codes > 0
        && !is_lone()
        && !present().any(|cell| numbers::loosely(cell).is_some_and(|number| number.fract() != 0.0))
}

/// The numbers, or the first row that is neither a number nor a gap.
fn parse_all(cells: Cells<'_>, commas: Commas) -> Result<Vec<f64>, usize> {
    let mut values = tamiz_core::memory::with_capacity(cells.len());
    let parsed = cells.iter().try_for_each(|cell| {
        commas.parse(cell).or_else(|| numbers::is_gap(cell).then_some(f64::NAN)).map(|value| values.push(value))
    });
    if parsed.is_some() { Ok(values) } else { Err(values.len()) }
}

/// With no number beside them, words such as `none` and `NA` are categories.
fn has_word(cells: Cells<'_>) -> bool {
    let mut words = cells.iter().filter(|cell| !cell.is_empty());
    words.next().is_some_and(|first| words.any(|word| word != first))
}

/// Whether the words are few enough to be mistakes. A word that keeps coming back, such as `5more`, is a level.
fn is_mostly_numbers(cells: Cells<'_>) -> bool {
    let allowed = (cells.len() / (NUMBERS_PER_TYPO + 1)).max(1);
    let (mut n_words, mut n_numbers, mut distinct_numbers) = (0, 0, HashSet::default());
    for cell in cells.iter().filter(|cell| !numbers::is_gap(cell)) {
        if numbers::loosely(cell).is_some() {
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

fn spelled(values: Vec<f64>, cells: Cells<'_>) -> Numbers {
    let mut first_spelling = HashMap::<u64, &str>::default();
    for (value, cell) in values.iter().zip(cells.iter()).filter(|(value, _)| !value.is_nan()) {
        let bits = (value + 0.0).to_bits();
        if !first_spelling.contains_key(&bits)
            && first_spelling.insert(bits, cell).is_none()
            && first_spelling.len() > MAX_SPELLINGS
        {
            return Numbers::new(values);
        }
    }
    let spellings = first_spelling.into_iter().map(|(bits, cell)| (f64::from_bits(bits), cell.to_owned()));
    Numbers::new(values).with_spellings(spellings.collect())
}
