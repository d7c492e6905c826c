//! One cell as a number, or as a gap.

use super::cells::Cells;
use super::dialect::Dialect;

/// Words for a missing number, in any letter case.
const GAPS: [&str; 14] =
    ["", "na", "n/a", "nan", "null", "none", "nil", "missing", "?", "-", "--", ".", "#n/a", "<na>"];

/// Cells of each column that are searched for what a comma means.
const SAMPLE_ROWS: usize = 10_000;

pub(super) fn is_gap(cell: &str) -> bool {
    GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(cell))
}

/// Whether a number is written as codes are, with a leading zero or more digits than an `f64` holds.
#[inline]
pub(super) fn is_code(cell: &str) -> bool {
    const EXACT_DIGITS: usize = 15;
    let suspect = matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..])
        || (cell.len() > EXACT_DIGITS && cell.parse::<u128>().is_ok_and(|n| n as f64 as u128 != n));
    suspect && cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// The number that a cell is under some reading of its commas.
pub(super) fn loosely(cell: &str) -> Option<f64> {
    Commas::Thousands.parse(cell).or_else(|| Commas::Decimal.parse(cell))
}

/// Whether a cell is a number with a currency or percent sign beside it, or a word after it.
pub(super) fn has_unit(cell: &str) -> bool {
    let bare = cell.trim_matches(['$', '€', '£', '¥', '%', ' ']);
    loosely(bare.trim_end_matches(char::is_alphabetic).trim_end()).is_some()
}

/// What a comma inside a number is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Commas {
    /// `1.234,5`
    Decimal,
    /// `1,234.5`
    Thousands,
    /// The file does not tell, so `1,234` cannot be read.
    Unknown,
}

impl Commas {
    /// Lets the cells that can be read in only one way decide. Failing those, semicolons go with decimal commas, and
    /// commas with decimal points.
    pub(super) fn in_file(columns: &[Cells<'_>], dialect: Dialect, decimal_comma: Option<bool>) -> Self {
        let (mut for_decimal, mut for_thousands, mut has_comma) = (0, 0, false);
        let cells = columns.iter().flat_map(|cells| cells.iter().take(SAMPLE_ROWS));
        if let Some(decimal_comma) = decimal_comma {
            return if decimal_comma { Self::Decimal } else { Self::Thousands };
        }
        for cell in cells.filter(|cell| cell.bytes().any(|byte| byte == b',' || byte == b'.')) {
            let (decimal, thousands) = (Self::Decimal.parse(cell).is_some(), Self::Thousands.parse(cell).is_some());
            for_decimal += usize::from(decimal && !thousands);
            for_thousands += usize::from(thousands && !decimal);
            has_comma |= decimal && cell.contains(',');
        }
        match (for_decimal.cmp(&for_thousands), dialect.separator) {
            (std::cmp::Ordering::Greater, _) => Self::Decimal,
            (std::cmp::Ordering::Less, _) | (_, b',') => Self::Thousands,
            (_, b';') if has_comma => Self::Decimal,
            _ => Self::Unknown,
        }
    }

    /// The finite or infinite number that `cell` is.
    #[inline]
    pub(super) fn parse(self, cell: &str) -> Option<f64> {
        if (self != Self::Decimal || !cell.contains('.'))
            && let Ok(number) = fast_float2::parse::<f64, _>(cell)
        {
            return Some(number).filter(|number| !number.is_nan());
        }
        match self {
            Self::Decimal => parse_punctuated(cell, '.', ','),
            Self::Thousands => parse_punctuated(cell, ',', '.'),
            Self::Unknown => None,
        }
    }
}

/// Reads a number whose whole part may be in groups of three digits, and whose minus may be the typographic one.
fn parse_punctuated(cell: &str, between_groups: char, before_fraction: char) -> Option<f64> {
    let unsigned = cell.strip_prefix(['-', '+', '−']).unwrap_or(cell);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == before_fraction) {
        return None;
    }
    let (whole, fraction) =
        unsigned.split_once(before_fraction).map_or((unsigned, None), |(whole, rest)| (whole, Some(rest)));
    let groups: Vec<&str> = whole.split([between_groups, '\u{a0}', '\u{202f}']).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
    {
        let well_grouped =
            (1..=3).contains(&first.len()) && !first.starts_with('0') && rest.iter().all(|group| group.len() == 3);
        if !well_grouped {
            return None;
        }
    }
    let plain = groups.concat() + &fraction.map_or(String::new(), |fraction| format!(".{fraction}"));
    let magnitude: f64 = fast_float2::parse(plain).ok()?;
    Some(if cell.starts_with(['-', '−']) { -magnitude } else { magnitude })
}
