//! A fixed list of cells that each vary one thing, as one table of ratios.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use tamiz::plot::{Picture, bars};
use tamiz::text::significant;

use crate::Stage;
use crate::arrays::Arrays;
use crate::contest::{Event, Family, Measures, Outcome, STOPPED, Variant};
use crate::report::{Time, fastest};

/// Each family with its cells. A cell is a dataset, and then any variant, `1-thread` or `avx2`.
const CELLS: [(&str, &str); 11] = [
    (
        "forest",
        "tiny, medium, generated, long, wide, sms_spam, mostly_zeros, heavy_tails, rare_class, duplicates, sorted, 100_classes, \
         gaps, adult categories, medium regression, medium entropy, medium weights, medium out-of-bag, medium importances, \
         medium f64, medium column-major, medium table, medium batches1, medium batches10, medium batches1000, \
         medium_and_million large-batch, medium saved, medium program, medium 1-thread, medium avx2",
    ),
    ("extra-trees", "medium, medium regression"),
    ("tree", "medium, generated, medium regression, medium pruning, medium_and_million large-batch"),
    (
        "boosting",
        "tiny, medium, long, wide, sms_spam, mostly_zeros, heavy_tails, rare_class, duplicates, sorted, 100_classes, gaps, \
         adult categories, medium regression, medium weights, medium column-major, medium table, medium batches10, \
         medium_and_million large-batch, medium saved, generated program, medium 1-thread, medium avx2",
    ),
    (
        "knn",
        "tiny, medium, few_columns, wide, sms_spam, mostly_zeros, heavy_tails, duplicates, sorted, medium k1, medium k100, \
         medium cosine, medium minkowski, medium regression, medium pipeline, medium f64, medium batches1, medium batches10, \
         medium_and_million large-batch, medium saved, medium 1-thread, medium avx2",
    ),
    ("knn-manhattan", "medium"),
    ("knn-chebyshev", "medium"),
    ("knn-mahalanobis", "medium"),
    ("adaboost", "medium, medium regression"),
    ("bagging", "medium"),
    ("bayes", "tiny, long"),
];

/// A peer that is stopped on one of these is not tried again in that family on as many rows.
const QUALIFYING: [&str; 2] = ["medium", "generated"];

/// A fit of neighbours only stores them, so it is judged together with the search.
fn times(family: &str) -> &'static [(&'static str, Time)] {
    match family.starts_with("knn") {
        true => &[("fit + predict", |own| own.fit + own.predict)],
        false => &[("fit", |own| own.fit), ("predict", |own| own.predict)],
    }
}

/// For each family and time, the ratio of each cell.
type Ratios = BTreeMap<String, Vec<(String, f64)>>;

pub(crate) fn run(stage: &Stage<'_>, threads: usize, only: &[String], chart: Option<&Path>) -> Result<()> {
    println!(
        "| Cell | Fit ms | Ratio | Predict ms | Ratio | One row µs | Ratio | Fastest peers | Accuracy | Its accuracy |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|---|--:|--:|");
    let (mut ratios, mut too_slow) = (Ratios::new(), Vec::<(&str, &str, usize)>::new());
    let is_wanted = |name: String| only.is_empty() || only.iter().any(|word| name.contains(word));
    let cells = CELLS.iter().flat_map(|(family, cells)| cells.split(", ").map(move |cell| (*family, cell)));
    for (family, cell) in cells.filter(|(family, cell)| is_wanted(format!("{family} {cell}"))) {
        let (data, change) = cell.split_once(' ').unwrap_or((cell, "plain"));
        let event = Event {
            family: Family::from_str(family, false).map_err(|error| anyhow!(error))?,
            variant: Variant::from_str(change, false).unwrap_or_default(),
            threads: if change == "1-thread" { 1 } else { threads },
            avx2: change == "avx2",
        };
        let source = stage.sources.iter().find(|source| source.name == data);
        let Some(arrays) = source.map(|source| Arrays::write(source, event)).transpose()?.flatten() else {
            println!("| {family} {cell} | needs --data | | | | | | | | |");
            continue;
        };
        let n_trained = arrays.n_training_rows;
        let left_out = too_slow.iter().filter(|&&(own, _, n_rows)| own == family && n_rows <= n_trained);
        let results = stage.race(event, &arrays, &left_out.map(|(_, peer, _)| peer.to_string()).collect::<Vec<_>>())?;
        for (peer, reason) in results.iter().filter_map(|(peer, outcome)| Some((*peer, outcome.as_ref().err()?))) {
            eprintln!("{family} {cell}: {peer} {reason}");
            too_slow.extend(
                (QUALIFYING.contains(&cell) && reason.starts_with(STOPPED)).then_some((family, peer, n_trained)),
            );
        }
        print_row(family, cell, event.variant, &results, &mut ratios)?;
    }
    summarise(ratios, chart)
}

fn print_row(
    family: &str,
    cell: &str,
    variant: Variant,
    results: &[(&str, Outcome)],
    ratios: &mut Ratios,
) -> Result<()> {
    let ours = results[0].1.as_ref().map_err(|reason| anyhow!("{family} {cell} {reason}"))?;
    let ratio = |time: Time| fastest(results, time).map(|(_, peer)| time(peer) / time(ours));
    let shown = |time: Time, unit: f64| {
        [significant(time(ours) * unit, 3), ratio(time).map_or(String::new(), |ratio| significant(ratio, 2))]
    };
    let (mut columns, mut rivals) = (vec![format!("{family} {cell}")], Vec::new());
    for &(name, time) in times(family) {
        columns.extend(shown(time, 1e3));
        rivals.extend(fastest(results, time));
        ratios.entry(format!("{family} {name}")).or_default().extend(ratio(time).map(|ratio| (cell.to_owned(), ratio)));
    }
    columns.resize(5, String::new());
    let has_single_rows = !matches!(variant, Variant::Saved | Variant::Program);
    columns.extend(if has_single_rows { shown(|own| own.one_row, 1e6) } else { Default::default() });
    rivals.dedup_by_key(|(name, _)| *name);
    columns.push(rivals.iter().map(|(name, _)| *name).collect::<Vec<_>>().join("; "));
    let accuracy = |own: Option<&Measures>| own?.accuracy.map(|share| format!("{share:.3}"));
    columns.extend([Some(ours), rivals.first().map(|rival| rival.1)].map(|own| accuracy(own).unwrap_or_default()));
    println!("| {} |", columns.join(" | "));
    Ok(())
}

/// For each family of many cells: the geometric mean, and a picture.
fn summarise(ratios: Ratios, chart: Option<&Path>) -> Result<()> {
    const MANY_CELLS: usize = 5;
    const LONGEST_BAR: f64 = 10.0;
    let mut pictures = Vec::new();
    for (name, cells) in ratios.into_iter().filter(|(_, cells)| cells.len() >= MANY_CELLS) {
        let mean = (cells.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / cells.len() as f64).exp();
        println!(
            "\n{name}: geometric mean {mean:.2}x, lowest {:.2}x",
            cells.iter().map(|cell| cell.1).fold(f64::MAX, f64::min)
        );
        let capped = cells.into_iter().map(|(cell, ratio)| (cell, ratio.min(LONGEST_BAR), None));
        pictures.push(bars("times the fastest peer, cut off at 10", capped).title(name));
    }
    Ok(chart.into_iter().try_for_each(|path| Picture::grid(&pictures, 3).save(path))?)
}
