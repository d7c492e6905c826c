//! One cell as a number, or as a gap.

use fearless_simd::dispatch;
use tamiz_core::simd;

use super::cells::Cells;
use super::dialect::Dialect;
use super::piece::Word;

/// Words for a missing number, in any letter case.
const GAPS: [&str; 16] =
    ["", "na", "n/a", "nan", "null", "none", "nil", "missing", "?", "-", "--", ".", "#n/a", "<na>", "n.a.", "k.a."];

/// Spellings in each column that are searched for what a comma means.
const SAMPLED: usize = 1000;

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

/// The number that a cell is, with its commas between thousands or else before the fraction.
pub fn parse_number(cell: &str) -> Option<f64> {
    Commas::Thousands.parse(cell).or_else(|| Commas::Decimal.parse(cell))
}

/// Whether a cell is a number with a currency or percent sign beside it, or a word after it.
pub(super) fn has_unit(cell: &str) -> bool {
    let bare = cell.trim_matches(['$', '€', '£', '¥', '%', ' ']);
    parse_number(bare.trim_end_matches(char::is_alphabetic).trim_end()).is_some()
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
    /// The same where decimal commas are usual, so `1.234` cannot be read either.
    Either,
}

impl Commas {
    /// Lets the cells that can be read in only one way decide. Failing those, semicolons go with decimal commas, and
    /// commas with decimal points.
    pub(super) fn in_file(columns: &[Cells<'_>], dialect: Dialect, decimal_comma: Option<bool>) -> Self {
        let (mut for_decimal, mut for_thousands, mut has_comma) = (0, 0, false);
        let cells = columns.iter().flat_map(|cells| cells.spellings().take(SAMPLED));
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
            (_, b';') => Self::Either,
            _ => Self::Unknown,
        }
    }

    /// Adds the number in each word that has only a minus, digits and a decimal mark and is no code, and NaN for others.
    pub(super) fn parse_plain(self, words: &[Word], values: &mut Vec<f64>) {
        /// No text has this byte.
        const NO_MARK: u8 = 0xfe;
        let mark = match self {
            Self::Decimal => b',',
            Self::Thousands | Self::Unknown => b'.',
            Self::Either => NO_MARK,
        };
        let first = values.len();
        values.resize(first + words.len(), 0.0);
        dispatch!(simd::level(), _ => for (value, &word) in values[first..].iter_mut().zip(words) {
            *value = parse_word(u64::from_le_bytes(word), mark);
        });
    }

    /// The finite or infinite number that `cell` is.
    #[inline]
    pub(super) fn parse(self, cell: &str) -> Option<f64> {
        if (matches!(self, Self::Thousands | Self::Unknown) || !cell.contains('.'))
            && let Ok(number) = fast_float2::parse::<f64, _>(cell)
        {
            return Some(number).filter(|number| !number.is_nan());
        }
        match self {
            Self::Decimal => parse_punctuated(cell, '.', ','),
            Self::Thousands => parse_punctuated(cell, ',', '.'),
            Self::Unknown => None,
            Self::Either => {
                parse_number(cell).filter(|&number| Self::Decimal.parse(cell).is_none_or(|other| other == number))
            }
        }
    }
}

/// Reads all digits at once and without a branch, so that a vector can take several words.
#[inline(always)]
fn parse_word(word: u64, decimal_mark: u8) -> f64 {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    let minus = u64::from(word & 0xff == u64::from(b'-'));
    let unsigned = word >> (8 * minus);
    let n_unused_bits = u64::from(unsigned.leading_zeros()) & 56;
    let bytes = (unsigned ^ (EACH_BYTE * u64::from(b'0'))) << n_unused_bits;
    // A one in each byte that is not a digit.
    let mark = (bytes.wrapping_add(EACH_BYTE * (0x80 - 10)) | bytes) >> 7 & EACH_BYTE;
    let (before, at_mark) = (mark.saturating_sub(1), mark.wrapping_mul(0xff));
    let is_plain = (mark & before == 0)
        & (bytes & at_mark == (EACH_BYTE * u64::from(decimal_mark ^ b'0')) & at_mark)
        & (unsigned != u64::from(decimal_mark))
        & (unsigned & 0xf0ff != u64::from(u16::from_le_bytes(*b"00")));

    let digits = (bytes & before) << 8 | bytes & !(before | at_mark);
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100).wrapping_add(pairs >> 16) & 0x0000_ffff_0000_ffff;
    let whole = ((fours & 0xffff) * 10_000 + (fours >> 32)) as i32;
    let n_decimals = u64::from(mark.leading_zeros()) / 8;
    let power = |bit: u64, factor: f64| if n_decimals & bit == 0 { 1.0 } else { factor };
    // Both operands are exact, so the quotient is correctly rounded.
    let magnitude = f64::from(whole) / (power(1, 1e1) * power(2, 1e2) * power(4, 1e4));
    if is_plain { f64::from_bits(magnitude.to_bits() | minus << 63) } else { f64::NAN }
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

#[cfg(test)]
mod tests {
    use tamiz_core::random::{self, Rng};

    use super::*;

    #[test]
    fn short_numbers_have_the_bits_that_the_full_parser_gives() {
        let (mut generator, mut n_parsed) = (random::stream(4, 0), 0);
        let letters: Vec<char> = "01234567899900..,,-+e/:é".chars().collect();
        for commas in [Commas::Decimal, Commas::Thousands, Commas::Unknown, Commas::Either].repeat(20_000) {
            let length = generator.random_range(0..10);
            let cell: String = (0..length).map(|_| letters[generator.random_range(0..letters.len())]).collect();
            let (padded, mut parsed) = (format!("{cell:\0<8}"), Vec::new());
            commas.parse_plain(padded.as_bytes().as_chunks().0, &mut parsed);
            if cell.len() <= 8 && !parsed[0].is_nan() {
                assert_eq!(Some(parsed[0].to_bits()), commas.parse(&cell).map(f64::to_bits), "{cell}");
                assert!(!is_code(&cell));
                n_parsed += 1;
            }
        }
        assert!(n_parsed > 5000);
    }
}
