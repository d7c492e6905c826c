//! What a model predicts across the plane of two columns.

use std::collections::BTreeMap;
use std::fmt::Display;

use tamiz_core::statistics::{commonest, quantiles};
use tamiz_core::text::significant;
use tamiz_core::{Column, ColumnKind, Dataset, Features, Fitted, Model, Outcome, Result, Schema, Table, Targets, Task};

use crate::Picture;
use crate::axes::{Axes, CORNER, SIZE, Scale};
use crate::palette::{colour, shade};

/// Cells across and down, each two pixels wide.
const GRID: (usize, usize) = (160, 145);
const MAX_POINTS: usize = 800;

/// A regressor's numbers are shown in this many steps.
const SHADES: usize = 8;

/// The model's prediction at each point of two numeric columns, under up to 800 of the rows of `data`. Its other columns
/// are held at their median or commonest level. An array's columns are `x0`, `x1` and so on.
///
/// # Errors
/// A column does not exist or is not numeric, the two are the same, or `data` does not match the model.
#[doc(alias = "DecisionBoundaryDisplay")]
pub fn decision_regions<M: Model, O: Outcome<Prediction: Display>>(
    model: &Fitted<M, O>,
    data: &Dataset<'_, O>,
    columns: [&str; 2],
) -> Result<Picture> {
    let (schema, truth) = (model.schema(), data.targets_among(model.outcome())?);
    let (x, [across, up]) = (schema.align(data.into())?, [numeric(schema, columns[0])?, numeric(schema, columns[1])?]);
    tamiz_core::Error::require(across != up, "the second column", columns[1], "another than the first")?;
    let (xs, ys) = (x.column(across), x.column(up));
    let axes =
        Axes { x: (columns[0], Scale::around(xs.clone(), 0.05)), y: (columns[1], Scale::around(ys.clone(), 0.05)) };
    let predicted = model.on_aligned(plane(schema, &x, [across, up], &axes)?.into(), O::Task::predict)?;

    let [truth, predicted] = [&truth, &predicted].map(|targets| O::Task::targets(targets, model.n_outputs()));
    let range = if let Targets::Values(values) = truth { Scale::around(values.to_vec(), 0.0) } else { Scale::UNIT };
    let series = |targets: Targets<'_>, row: usize| match targets {
        Targets::Classes { classes, .. } => classes[row] as usize,
        Targets::Values(values) => ((range.share(values[row]) * SHADES as f64) as usize).min(SHADES - 1),
    };
    let legend: Vec<(String, String)> = match model.outcome().as_classes() {
        Some(labels) => (0..).zip(labels).map(|(class, label)| (label.to_string(), colour(class).to_owned())).collect(),
        None => (0..SHADES).map(|step| shade_in_legend(&range, step)).collect(),
    };

    let mut picture = axes.picture("Decision regions", &legend);
    let cells: Vec<usize> = (0..GRID.0 * GRID.1).map(|cell| series(predicted, cell)).collect();
    let opacity = if O::Task::HAS_CLASSES { 0.25 } else { 0.7 };
    for (series, outline) in outlines(&cells) {
        picture.path(
            &outline,
            &format!("fill=\"{}\" opacity=\"{opacity}\" shape-rendering=\"crispEdges\"", legend[series].1),
        );
    }
    let mut points = BTreeMap::<usize, Vec<_>>::new();
    let n_shown = xs.len().min(MAX_POINTS);
    for row in (0..n_shown).map(|at| at * xs.len() / n_shown).filter(|&row| !xs[row].is_nan() && !ys[row].is_nan()) {
        points.entry(series(truth, row)).or_default().push(axes.place((xs[row], ys[row])));
    }
    points.into_iter().for_each(|(series, points)| picture.markers_in(&legend[series].1, points, series));
    Ok(picture)
}

fn shade_in_legend(range: &Scale, step: usize) -> (String, String) {
    let [from, to] = [step, step + 1].map(|step| step as f64 / SHADES as f64);
    (format!("from {}", significant(range.at(from), 3)), shade(to))
}

fn numeric(schema: &Schema, name: &str) -> Result<usize> {
    let column = Schema::find(schema.fields().iter().map(|field| field.name.as_str()), name)?;
    match &schema.fields()[column] {
        field if field.kind == ColumnKind::Numeric => Ok(column),
        field => Err(field.unusable("numeric", "choose two columns of numbers")),
    }
}

/// A row for each cell of the grid, from the top left.
fn plane(schema: &Schema, x: &Features<'_>, [across, up]: [usize; 2], axes: &Axes<'_>) -> Result<Table> {
    let (cells, middle) = (0..GRID.0 * GRID.1, |at: usize, of: usize| (at as f64 + 0.5) / of as f64);
    Features::require_dense_size(cells.len(), schema.n_columns())?;
    let columns = schema.fields().iter().enumerate().map(|(column, field)| {
        let cells = cells.clone();
        let filled = match &field.kind {
            _ if column == across => Column::numeric(cells.map(|cell| axes.x.1.at(middle(cell % GRID.0, GRID.0)))),
            _ if column == up => Column::numeric(cells.map(|cell| axes.y.1.at(1.0 - middle(cell / GRID.0, GRID.1)))),
            ColumnKind::Numeric => {
                let median = quantiles(x.column(column), None, &[0.5]).map_or(f64::NAN, |median| median[0]);
                Column::numeric(cells.map(|_| median))
            }
            ColumnKind::Categorical(levels) => {
                let level = commonest(x.column(column), None).map_or("", |code| &levels[code as usize]);
                Column::categorical(cells.map(|_| level))
            }
            ColumnKind::Text => Column::text(cells.map(|_| "")),
        };
        (&field.name, filled)
    });
    Table::new(columns)
}

/// For each series, the outline of its cells, as runs along the rows.
fn outlines(cells: &[usize]) -> BTreeMap<usize, String> {
    let (width, height, mut outlines) =
        (SIZE.0 / GRID.0 as f64, SIZE.1 / GRID.1 as f64, BTreeMap::<usize, String>::new());
    for (row, cells) in cells.chunks(GRID.0).enumerate() {
        let (mut x, y) = (CORNER.0, CORNER.1 + row as f64 * height);
        for run in cells.chunk_by(usize::eq) {
            let length = run.len() as f64 * width;
            *outlines.entry(run[0]).or_default() += &format!("M{x} {y}h{length}v{height}h-{length}z");
            x += length;
        }
    }
    outlines
}
