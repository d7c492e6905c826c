//! A comparison as one HTML page, which needs no other file and runs no script.

use tamiz::plot::{self, Picture};
use tamiz::prelude::*;
use tamiz::text::markup;
use tamiz::tree::TreeLearner;
use tamiz::{ColumnKind, Importances};

use crate::compare::Comparison;
use crate::job::Job;

/// Held-out cells that are shuffled for the importances, each of which costs a prediction of its row.
const CELLS_TO_SHUFFLE: usize = 60_000;
const TREE_DEPTH: usize = 3;

const HEAD: &str = r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 sans-serif; color: #222; background: #fff; max-width: 1140px; margin: 2em auto; padding: 0 1em; overflow-wrap: break-word }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; display: block; overflow-x: auto }
th, td { padding: .3em .9em; border-bottom: 1px solid #ddd; text-align: right; white-space: nowrap }
th:first-child, td:first-child { text-align: left }
.pictures { display: flex; flex-wrap: wrap; gap: 1em; align-items: flex-start; margin: 1em 0 }
svg { max-width: 100%; height: auto }
</style>
"#;

pub(crate) fn page<J: Job>(source: &str, comparison: &Comparison<J>) -> String {
    let (best, title) = (&comparison.ranked[0], markup(&format!("Models for {source}")));
    let mut page = format!("{HEAD}<title>{title}</title></head><body>\n<h1>{title}</h1>\n");
    page += &paragraph(&format!("{} The spread is the standard deviation between folds.", comparison.summary()));
    page += &table(&comparison.table());
    page.extend(
        comparison.failures.iter().map(|(kind, reason)| paragraph(&format!("{} failed: {reason}", kind.name()))),
    );
    let bars = comparison.ranked.iter().map(|entry| (entry.kind.name(), entry.scores.mean(), entry.scores.spread()));
    page += &gallery([plot::bars(&comparison.score_name(), bars).title("Ranking")]);

    page += &format!("<h2>The best: {}</h2>\n", best.kind.name());
    page += &paragraph("Each row is predicted by a model that was not trained on it.");
    page += &gallery(J::pictures(&best.out_of_fold));
    page += "<h2>What it relies on</h2>\n";
    page += &paragraph(
        "Importance is how much the score of one held-out fold worsens when a column is shuffled. Decision regions hold the other columns at their middle.",
    );
    page += &explanation(comparison)
        .map_or_else(|reason| paragraph(&format!("This could not be worked out: {reason}")), gallery);

    // Trees take no free text.
    if let Ok(tree) = TreeLearner::<J::Task>::new().max_depth(TREE_DEPTH).fit(&comparison.data) {
        page += "<h2>A small tree, for reading</h2>\n";
        page += &gallery([plot::tree_diagram(&tree, TREE_DEPTH)]);
    }
    page + "</body></html>\n"
}

/// The best model's importances, and its regions over the two numeric columns that matter most.
fn explanation<J: Job>(comparison: &Comparison<J>) -> tamiz::Result<Vec<Picture>> {
    let (data, fold) = (&comparison.data, comparison.folds.split(&comparison.data)?.swap_remove(0));
    let model = comparison.ranked[0].learner.fit(&data.subset(&fold.train_rows())?)?;
    let step = (fold.test_rows().len() * model.schema().n_columns())
        .div_ceil(CELLS_TO_SHUFFLE)
        .min(fold.test_rows().len().div_ceil(100));
    let held_out = data.subset(&fold.test_rows().iter().copied().step_by(step).collect::<Vec<_>>())?;
    let importances: Importances = PermutationImportance::new().score(comparison.score).of(&model, &held_out)?;

    let is_numeric =
        |name: &&str| model.schema().fields().iter().any(|own| own.name == *name && own.kind == ColumnKind::Numeric);
    let numeric: Vec<&str> =
        importances.ranked().into_iter().map(|own| own.column.as_str()).filter(is_numeric).take(2).collect();
    let regions = numeric.try_into().ok().and_then(|columns| plot::decision_regions(&model, data, columns).ok());
    Ok(std::iter::once(plot::importances(&importances)).chain(regions).collect())
}

fn paragraph(text: &str) -> String {
    format!("<p>{}</p>\n", markup(text))
}

fn table(lines: &[Vec<String>]) -> String {
    let rows = lines.iter().enumerate().map(|(line, cells)| {
        let tag = if line == 0 { "th" } else { "td" };
        format!(
            "<tr>{}</tr>\n",
            cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", markup(cell))).collect::<String>()
        )
    });
    format!("<table>\n{}</table>\n", rows.collect::<String>())
}

fn gallery(pictures: impl IntoIterator<Item = Picture>) -> String {
    format!(
        "<div class=\"pictures\">\n{}</div>\n",
        pictures.into_iter().map(|picture| format!("{picture}\n")).collect::<String>()
    )
}
