//! A fixed list of cells that each vary one thing, as one table of ratios.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use tamiz::plot::{Picture, bars};
use tamiz::text::significant;

use crate::Stage;
use crate::arrays::Arrays;
use crate::contest::{Event, Family, Measures, Variant};

/// Each family with its cells. A cell is a dataset, and then any variant, `1-thread` or `avx2`.
const CELLS: [(&str, &str); 11] = [
    (
        "forest",
        "tiny, medium, generated, wide, sms_spam, mostly_zeros, heavy_tails, rare_class, duplicates, sorted, 100_classes, gaps, \
         adult categories, medium regression, medium entropy, medium weights, medium out-of-bag, medium importances, medium f64, \
         medium column-major, medium table, medium batches10, medium batches1000, medium 1-thread, medium avx2",
    ),
    ("extra-trees", "medium"),
    ("tree", "medium, generated, medium regression, medium pruning"),
    (
        "boosting",
        "tiny, medium, long, wide, sms_spam, mostly_zeros, rare_class, 100_classes, gaps, adult categories, medium regression, \
         medium weights, medium table, medium batches10, medium 1-thread, medium avx2",
    ),
    (
        "knn",
        "tiny, medium, few_columns, wide, sms_spam, mostly_zeros, heavy_tails, duplicates, medium k1, medium k100, medium cosine, \
         medium minkowski, medium regression, medium pipeline, medium f64, medium batches10, medium 1-thread, medium avx2",
    ),
    ("knn-manhattan", "medium"),
    ("knn-chebyshev", "medium"),
    ("knn-mahalanobis", "medium"),
    ("adaboost", "medium, medium regression"),
    ("bagging", "medium"),
    ("bayes", "tiny, long"),
];

type Time = (&'static str, fn(&Measures) -> f64);

/// A fit of neighbours only stores them, so it is judged together with the search.
fn times(family: &str) -> &'static [Time] {
    match family.starts_with("knn") {
        true => &[("fit + predict", |own| own.fit + own.predict)],
        false => &[("fit", |own| own.fit), ("predict", |own| own.predict)],
    }
}

pub(crate) fn run(stage: &Stage<'_>, threads: usize, only: &[String], chart: Option<&Path>) -> Result<()> {
    println!(
        "| Cell | Fit ms | Ratio | Predict ms | Ratio | One row µs | Ratio | Fastest peer | Accuracy | Its accuracy |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|---|--:|--:|");
    let mut ratios = BTreeMap::<String, Vec<(String, f64)>>::new();
    let cells = CELLS.iter().flat_map(|(family, cells)| cells.split(", ").map(move |cell| (*family, cell)));
    for (family, cell) in cells
        .filter(|(family, cell)| only.is_empty() || only.iter().any(|word| format!("{family} {cell}").contains(word)))
    {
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
        let results = stage.race(event, &arrays)?;
        let ours = results[0].1.as_ref().map_err(|reason| anyhow!("{family} {cell} {reason}"))?;
        let peers = results[1..]
            .iter()
            .filter(|(name, _)| *name != "CatBoost")
            .filter_map(|(name, own)| Some((*name, own.as_ref().ok()?)));
        let fastest = |time: fn(&Measures) -> f64| peers.clone().min_by(|a, b| time(a.1).total_cmp(&time(b.1)));
        let ratio = |time: fn(&Measures) -> f64| fastest(time).map(|(_, peer)| time(peer) / time(ours));
        let shown = |time, unit: f64| {
            let ratio = ratio(time).map_or(String::new(), |ratio| significant(ratio, 2));
            format!(" {} | {ratio} |", significant(time(ours) * unit, 3))
        };

        print!("| {family} {cell} |");
        for &(name, time) in times(family) {
            print!("{}", shown(time, 1e3));
            ratios
                .entry(format!("{family} {name}"))
                .or_default()
                .extend(ratio(time).map(|ratio| (cell.to_owned(), ratio)));
        }
        let (rival, padding) = (fastest(times(family)[0].1), " | |".repeat(2 - times(family).len()));
        let [own, theirs] = [Some(ours), rival.map(|rival| rival.1)]
            .map(|own| own.and_then(|own| own.accuracy).map_or(String::new(), |own| format!("{own:.3}")));
        println!(
            "{padding}{} {} | {own} | {theirs} |",
            shown(|own| own.one_row, 1e6),
            rival.map_or("", |rival| rival.0)
        );
    }
    summarise(ratios, chart)
}

/// For each family of many cells: the geometric mean, and a picture.
fn summarise(ratios: BTreeMap<String, Vec<(String, f64)>>, chart: Option<&Path>) -> Result<()> {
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
