//! Leaving out of a real table what no model should learn from.

use std::fmt;

use foldhash::HashSet;

use super::{Categories, Column, Table};
use crate::Result;

/// In a shorter table, all cells of a column may differ by chance.
const MIN_ROWS: usize = 20;

/// A column is an id or free text if at least this share of its cells are different.
const MOSTLY_DISTINCT: f64 = 0.9;

/// Free text has at least this many words in a cell, on average. It repeats more than ids do.
const WORDS_OF_TEXT: usize = 4;

/// Up to this many dates, such as the waves of a survey, are levels.
const FEW_DATES: usize = 12;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// One thing that [`Table::tidied`] did.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tidying {
    /// It left out this many rows that have no target.
    Unlabelled(usize),
    /// It left out this column, which names or counts the rows.
    Id(String),
    /// It left out this column of dates, which new rows will not repeat.
    Dates(String),
    /// It left out this column of free text.
    FreeText(String),
    /// It made this column free text, since there is nothing else to learn from.
    OnlyText(String),
}

impl fmt::Display for Tidying {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unlabelled(1) => write!(f, "Left out 1 row with no target"),
            Self::Unlabelled(n_rows) => write!(f, "Left out {n_rows} rows with no target"),
            Self::Id(name) => write!(f, "Left out column {name:?}, which looks like an id"),
            Self::Dates(name) => write!(f, "Left out column {name:?}, which holds dates"),
            Self::FreeText(name) => write!(f, "Left out column {name:?}, which looks like free text"),
            Self::OnlyText(name) => write!(f, "Read column {name:?} as free text"),
        }
    }
}

impl Table {
    /// The table without the rows that lack a `target`, and without the columns of ids, dates and free text, apart from
    /// those in `keep`. It lists what it did. If no other column would be left, all stay.
    ///
    /// # Errors
    /// A named column does not exist.
    pub fn tidied(mut self, target: &str, keep: &[&str]) -> Result<(Self, Vec<Tidying>)> {
        let target = self.position(target)?;
        let kept = keep.iter().map(|name| self.position(name)).collect::<Result<HashSet<usize>>>()?;
        let judged =
            (0..self.names().len()).filter(|at| *at != target && !kept.contains(at) && self.n_rows() >= MIN_ROWS);
        let unfit: Vec<(String, Tidying)> = judged
            .filter_map(|at| Some((self.names()[at].clone(), verdict(&self.names()[at], &self.columns()[at])?)))
            .collect();

        let labelled = |&row: &usize| match &self.columns()[target] {
            Column::Numeric(numbers) => !numbers[row].is_nan(),
            Column::Categorical(categories) => categories.codes()[row] != Categories::MISSING,
            Column::Text(texts) => !texts[row].is_empty(),
        };
        let (rows, mut done): (Vec<usize>, _) = ((0..self.n_rows()).filter(labelled).collect(), Vec::new());
        if rows.len() < self.n_rows() {
            done.push(Tidying::Unlabelled(self.n_rows() - rows.len()));
            self = self.select(&rows);
        }

        let are_all = unfit.len() + 1 == self.names().len();
        let has_text = unfit.iter().any(|(_, verdict)| matches!(verdict, Tidying::FreeText(_)));
        for (name, verdict) in unfit.into_iter().filter(|_| !are_all || has_text) {
            if are_all && matches!(verdict, Tidying::FreeText(_)) {
                self = self.with_text(&name)?;
                done.push(Tidying::OnlyText(name));
            } else {
                self.remove(&name)?;
                done.push(verdict);
            }
        }
        Ok((self, done))
    }
}

/// Why a column is not to be learned from, if it is not.
fn verdict(name: &str, column: &Column) -> Option<Tidying> {
    match column {
        Column::Numeric(numbers) => {
            let counts_rows = numbers[0].fract() == 0.0 && numbers.is_sorted_by(|a, b| b - a == 1.0);
            let mostly_distinct = || {
                let distinct: HashSet<u64> = numbers.iter().map(|number| number.to_bits()).collect();
                distinct.len() as f64 >= MOSTLY_DISTINCT * numbers.len() as f64
            };
            let is_key = names_an_id(name) && numbers.iter().all(|number| number.fract() == 0.0) && mostly_distinct();
            (counts_rows || is_key).then(|| Tidying::Id(name.to_owned()))
        }
        Column::Categorical(categories) => {
            let (levels, n_present) = (categories.levels(), categories.iter().flatten().count());
            let distinct = if n_present < MIN_ROWS { 0.0 } else { levels.len() as f64 / n_present as f64 };
            let n_words = || levels.iter().map(|level| level.split_whitespace().count()).sum::<usize>();
            if levels.len() > FEW_DATES && levels.iter().filter(|level| !is_date(level)).count() <= levels.len() / 10 {
                Some(Tidying::Dates(name.to_owned()))
            } else if distinct >= MOSTLY_DISTINCT / 2.0 && n_words() >= WORDS_OF_TEXT * levels.len() {
                Some(Tidying::FreeText(name.to_owned()))
            } else {
                (distinct >= MOSTLY_DISTINCT).then(|| Tidying::Id(name.to_owned()))
            }
        }
        Column::Text(_) => None,
    }
}

/// As `id`, `user_id`, `PassengerId` and `row number` do, and `paid` does not.
fn names_an_id(name: &str) -> bool {
    let last_word = name.rsplit(|letter: char| !letter.is_alphanumeric()).next().unwrap_or(name).to_lowercase();
    ["id", "key", "no", "nr", "number"].contains(&last_word.as_str())
        || name.ends_with("Id")
        || (name.ends_with("ID") && name.contains(char::is_lowercase))
}

/// Whether a cell starts with a year, a month and a day, in any order.
fn is_date(cell: &str) -> bool {
    let parts: Vec<&str> = cell.split(['-', '/', '.', ',', ' ', 'T']).filter(|part| !part.is_empty()).take(3).collect();
    let within = |part: &&str, range: std::ops::RangeInclusive<u32>| part.parse().is_ok_and(|n| range.contains(&n));
    let is_month = |part: &&str| part.get(..3).is_some_and(|start| MONTHS.contains(&start.to_lowercase().as_str()));
    let is_short = cell.contains('/') || parts.iter().any(is_month);
    let is_year = |part: &&str| within(part, 1000..=2999) || (is_short && part.len() == 2 && within(part, 0..=99));
    let are_days = |parts: &[&str]| parts.iter().all(|part| within(part, 1..=31) || is_month(part));
    parts.len() == 3 && ((is_year(&parts[0]) && are_days(&parts[1..])) || (is_year(&parts[2]) && are_days(&parts[..2])))
}
