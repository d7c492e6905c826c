//! The table of results, in Markdown.

use tamiz::text::{printable, significant};

use crate::contest::{Event, Measures, Outcome, name_of};

pub(crate) type Time = fn(&Measures) -> f64;

const TIMES: [(&str, Time); 4] = [
    ("fit", |m| m.fit),
    ("predict", |m| m.predict),
    ("one row", |m| m.one_row),
    ("fit + predict", |m| m.fit + m.predict),
];

pub(crate) struct Report {
    /// For each dataset with a peer, the fastest peer's time over ours, for each of `TIMES`.
    ratios: Vec<[f64; 4]>,
}

impl Report {
    pub(crate) fn start(event: Event) -> Self {
        println!("\n{} ({}), {} threads\n", name_of(event.family), name_of(event.variant), event.threads);
        print_row([
            "Data",
            "Entrant",
            "Fit ms",
            "Predict ms",
            "One row µs",
            "Peak MB",
            "Model MB",
            "Accuracy",
            "Log loss",
        ]);
        println!("|---|---|--:|--:|--:|--:|--:|--:|--:|");
        Self { ratios: Vec::new() }
    }

    /// Prints one dataset's results, of which ours is the first.
    pub(crate) fn add(&mut self, data: &str, results: &[(&str, Outcome)]) {
        let megabytes = |bytes: Option<f64>| bytes.map_or("n/a".to_owned(), |bytes| significant(bytes / 1e6, 3));
        for (at, (name, outcome)) in results.iter().enumerate() {
            let data = &if at == 0 { printable(data) } else { String::new() };
            match outcome {
                Ok(m) => {
                    let [fit, predict, one_row] = [m.fit * 1e3, m.predict * 1e3, m.one_row * 1e6]
                        .map(|time| if time.is_finite() { significant(time, 3) } else { "n/a".to_owned() });
                    let (peak, size, accuracy) = (
                        megabytes(m.peak_bytes),
                        megabytes(m.model_bytes),
                        m.accuracy.map_or("n/a".to_owned(), |share| format!("{share:.4}")),
                    );
                    print_row([
                        data,
                        name,
                        &fit,
                        &predict,
                        &one_row,
                        &peak,
                        &size,
                        &accuracy,
                        &m.log_loss.map_or("n/a".to_owned(), |loss| format!("{loss:.4}")),
                    ]);
                }
                Err(reason) => print_row([data, name, &printable(reason), "", "", "", "", "", ""]),
            }
        }
        if let (Ok(ours), Some(_)) = (&results[0].1, raced(results).next()) {
            let ratios = TIMES.map(|(_, time)| fastest(results, time).map_or(0.0, |(_, peer)| time(peer) / time(ours)));
            let [fit, predict, one_row, both] = ratios.map(|ratio| format!("**{ratio:.1}x**"));
            print_row(["", &format!("ratio; sum {both}"), &fit, &predict, &one_row, "", "", "", ""]);
            self.ratios.push(ratios);
        }
    }

    pub(crate) fn finish(self) {
        for (at, (name, _)) in TIMES.iter().enumerate().filter(|_| !self.ratios.is_empty()) {
            let ratios = || self.ratios.iter().map(|ratios| ratios[at]);
            let mean = (ratios().map(f64::ln).sum::<f64>() / self.ratios.len() as f64).exp();
            print!(
                "\n{name}: geometric mean {mean:.2}x the fastest peer, lowest {:.2}x",
                ratios().fold(f64::INFINITY, f64::min)
            );
        }
        println!();
    }
}

/// The peers that finished. CatBoost's trees have another shape, so it is listed but not raced.
fn raced<'a, 'n>(results: &'a [(&'n str, Outcome)]) -> impl Iterator<Item = (&'n str, &'a Measures)> {
    results[1..]
        .iter()
        .filter(|(name, _)| *name != "CatBoost")
        .filter_map(|(name, own)| Some((*name, own.as_ref().ok()?)))
}

pub(crate) fn fastest<'a, 'n>(results: &'a [(&'n str, Outcome)], time: Time) -> Option<(&'n str, &'a Measures)> {
    raced(results).min_by(|a, b| time(a.1).total_cmp(&time(b.1)))
}

/// The peers that are the fastest at something.
pub(crate) fn leaders<'n>(results: &[(&'n str, Outcome)]) -> Vec<&'n str> {
    TIMES.iter().filter_map(|&(_, time)| Some(fastest(results, time)?.0)).collect()
}

fn print_row([data, entrant, measures @ ..]: [&str; 9]) {
    println!("| {data:34} | {entrant:14} |{}", measures.map(|cell| format!(" {cell:>10} |")).concat());
}
