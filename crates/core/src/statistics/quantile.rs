//! Quantiles and the commonest value of one column.

use std::cmp::Ordering;

use super::weight_of_one_row;

/// The value at each of the ascending `shares` of the way through the sorted cells, interpolated between neighbours,
/// where a row of weight `w` stands `w` times. `None` if no cell is present.
pub fn quantiles(mut cells: Vec<f64>, weights: Option<&[f64]>, shares: &[f64]) -> Option<Vec<f64>> {
    if weights.is_some() {
        return weighted_quantiles(&sorted(cells, weights), shares);
    }
    cells.retain(|cell| !cell.is_nan());
    let last = cells.len().checked_sub(1)?;
    // Each selection leaves the lower cells behind it, so the next has less to do.
    let (mut settled, mut at_place) = (0, Vec::new());
    for &share in shares {
        let place = share * last as f64;
        let [below, above] = [place.floor(), place.ceil()].map(|index| {
            let index = index as usize;
            if index >= settled {
                cells[settled..].select_nth_unstable_by(index - settled, |a, b| {
                    if a < b {
                        Ordering::Less
                    } else if a > b {
                        Ordering::Greater
                    } else {
                        Ordering::Equal
                    }
                });
                settled = index + 1;
            }
            cells[index]
        });
        at_place.push(between(below, above, place.fract()));
    }
    Some(at_place)
}

fn weighted_quantiles(sorted: &[(f64, f64)], shares: &[f64]) -> Option<Vec<f64>> {
    // Rows too light to move the total would otherwise make it overflow.
    let total: f64 = sorted.iter().map(|&(_, weight)| weight).sum();
    let one = weight_of_one_row(sorted.iter().map(|&(_, weight)| weight)).max(total * f64::EPSILON);
    let ends: Vec<f64> = sorted
        .iter()
        .scan(0.0, |end, &(_, weight)| {
            *end += weight / one;
            Some(*end)
        })
        .collect();
    let last = ends.last()? - 1.0;
    let at = |index: f64| sorted[ends.partition_point(|&end| end <= index).min(sorted.len() - 1)].0;
    Some(
        shares
            .iter()
            .map(|share| share * last)
            .map(|place| between(at(place.floor()), at(place.ceil()), place.fract()))
            .collect(),
    )
}

/// The value with the most weight, the lowest on a tie. `None` if no cell is present.
pub fn commonest(cells: Vec<f64>, weights: Option<&[f64]>) -> Option<f64> {
    let sorted = sorted(cells, weights);
    let runs =
        sorted.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run.iter().map(|&(_, weight)| weight).sum::<f64>()));
    runs.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(value, _)| value)
}

/// The cells that are present and carry weight, with their weights.
fn sorted(cells: Vec<f64>, weights: Option<&[f64]>) -> Vec<(f64, f64)> {
    let weighted = cells.into_iter().enumerate().map(|(row, cell)| (cell, weights.map_or(1.0, |weights| weights[row])));
    let mut present: Vec<(f64, f64)> = weighted.filter(|&(cell, weight)| !cell.is_nan() && weight > 0.0).collect();
    present.sort_by(|a, b| a.0.total_cmp(&b.0));
    present
}

fn between(below: f64, above: f64, share: f64) -> f64 {
    (below * (1.0 - share) + above * share).clamp(below.min(above), above)
}
