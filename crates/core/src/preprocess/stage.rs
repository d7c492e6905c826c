//! One fitted step, applied to a row or to many.

use fearless_simd::dispatch;
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::rule::{Affine, Rule};
use crate::distance::Norm;
use crate::{
    Column, ColumnKind, Error, Features, Result, Row, Schema, SparseBuilder, Table, memory, scratch, simd,
    try_share_out,
};

/// Output cells that one task writes: about a huge page.
const CELLS_PER_TASK: usize = 1 << 18;
/// Cells that are read and changed together, in the first-level cache.
const CELLS_PER_PASS: usize = 512;
const SPARSE_ROWS_PER_TASK: usize = 512;

/// One-hot columns for more levels than this make the output sparse.
const MAX_DENSE_LEVELS: usize = 256;

const INFINITE: &str = "is infinite: use a finite number, or NaN for a missing value";
const OVERFLOW: &str = "becomes infinite when it is scaled: check its value and its unit";

/// What a [`Step`](super::Step) has learned: a rule for each column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    rules: Vec<Rule>,
    /// The norm, and which columns are divided by their length in each row. Such a stage keeps all columns.
    normalised: Option<(Norm, Vec<bool>)>,
}

impl Stage {
    pub(super) fn new(rules: Vec<Rule>) -> Self {
        Self { rules, normalised: None }
    }

    pub(super) fn normalising(norm: Norm, chosen: Vec<bool>) -> Self {
        Self { rules: vec![Rule::Keep; chosen.len()], normalised: Some((norm, chosen)) }
    }

    /// What it does to each column.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// If it divides rows by their length: the norm, and whether each column takes part.
    pub fn normalised(&self) -> Option<(Norm, &[bool])> {
        self.normalised.as_ref().map(|(norm, chosen)| (*norm, &chosen[..]))
    }

    pub(super) fn width(&self) -> usize {
        self.rules.iter().map(Rule::width).sum()
    }

    /// The columns that come out when those of `input` go in.
    pub(super) fn output_schema(&self, input: &Schema) -> Result<Schema> {
        let suited = self.rules.len() == input.n_columns()
            && self.rules.iter().zip(input.kinds()).all(|(rule, kind)| rule.suits(kind));
        let normalises_numbers = self.normalised.as_ref().is_none_or(|(norm, chosen)| {
            let is_valid = |((&chosen, kind), rule): ((&bool, _), &Rule)| {
                *rule == Rule::Keep && (!chosen || kind == &ColumnKind::Numeric)
            };
            !matches!(norm, Norm::Power(_))
                && chosen.len() == self.rules.len()
                && chosen.iter().zip(input.kinds()).zip(&self.rules).all(is_valid)
        });
        Error::require_stored(suited && normalises_numbers, "a step does not fit its columns")?;
        if self.width() == 0 {
            return Err(Error::Empty { what: "words or levels to make columns of" });
        }
        if self.rules.iter().all(Rule::keeps_field) {
            return Ok(input.clone());
        }
        Ok(Schema::new(self.rules.iter().zip(input.fields()).flat_map(|(rule, field)| rule.fields(field)).collect()))
    }

    pub(super) fn inverse(&self) -> Result<Self> {
        let undo = |rule: &Rule| match rule {
            Rule::Keep if self.normalised.is_none() => Ok(Rule::Keep),
            Rule::Scale(affine) => Ok(Rule::Unscale(*affine)),
            _ => Err(Error::Incompatible {
                what: "this step has no inverse".to_owned(),
                remedy: "keep the original rows",
            }),
        };
        self.rules.iter().map(undo).collect::<Result<_>>().map(Self::new)
    }

    /// The input column that is passed on as output column `output`.
    pub(super) fn source_of(&self, output: usize) -> usize {
        let ends = self.rules.iter().scan(0, |end, rule| {
            *end += rule.width();
            Some(*end)
        });
        ends.take_while(|&end| end <= output).count()
    }

    /// Writes the new cells of row number `row` into `out`, which starts as zeros.
    pub(super) fn apply_row<'t>(
        &self,
        row: usize,
        cells: &[f64],
        text: impl Fn(usize) -> &'t str,
        out: &mut [f64],
    ) -> Result<()> {
        let mut start = 0;
        for (column, (rule, &cell)) in self.rules.iter().zip(cells).enumerate() {
            rule.emit(cell, || text(column), |offset, value| out[start + offset] = value);
            if cell.is_infinite() {
                return Err(Error::in_cell(row, column, INFINITE));
            }
            if matches!(rule, Rule::Scale(_) | Rule::Unscale(_)) && out[start].is_infinite() {
                return Err(Error::in_cell(row, column, OVERFLOW));
            }
            start += rule.width();
        }
        self.normalise(0.., out);
        Ok(())
    }

    /// Divides the chosen cells by their length. Missing ones are left out of it.
    fn normalise(&self, columns: impl Iterator<Item = usize> + Clone, cells: &mut [f64]) {
        let Some((norm, chosen)) = &self.normalised else { return };
        scratch::with_zeros(cells.len(), |counted| {
            for ((counted, &cell), column) in counted.iter_mut().zip(&*cells).zip(columns.clone()) {
                *counted = if chosen[column] && !cell.is_nan() { cell } else { 0.0 };
            }
            // The length of a row of huge cells is itself too large.
            let unit = crate::statistics::unit_for(Norm::Max.length(counted));
            counted.iter_mut().for_each(|cell| *cell *= unit);
            let length = norm.length(counted);
            let changed = cells.iter_mut().zip(columns).filter(|(_, column)| chosen[*column] && length > 0.0);
            changed.for_each(|(cell, _)| *cell = *cell * unit / length);
        });
    }

    /// The new features, with categories as codes. They are a table only if free text is passed on.
    ///
    /// It finds infinite cells as it goes, which saves a pass over the input.
    pub(super) fn apply<'o>(&self, x: &Features<'_>) -> Result<Features<'o>> {
        let texts: Vec<Option<&Column>> = match x.as_table() {
            Some(table) => {
                table.columns().iter().map(|column| matches!(column, Column::Text(_)).then_some(column)).collect()
            }
            None => Vec::new(),
        };
        let passes_text = texts.iter().zip(&self.rules).any(|(text, rule)| text.is_some() && *rule == Rule::Keep);
        let is_sparse = match x.as_sparse() {
            Some(_) => 2 * self.columns_that_change_zero().len() < self.rules.len(),
            None => {
                !passes_text
                    && self.rules.iter().any(|rule| matches!(rule, Rule::Words(_)) || rule.width() > MAX_DENSE_LEVELS)
            }
        };
        if is_sparse {
            return self.apply_sparse(x);
        }
        let numbers = Features::from(self.apply_dense(x)?);
        if !passes_text {
            return Ok(numbers);
        }
        let sources = texts
            .iter()
            .zip(&self.rules)
            .flat_map(|(text, rule)| vec![text.filter(|_| *rule == Rule::Keep); rule.width()]);
        let columns = sources
            .enumerate()
            .map(|(at, text)| (at.to_string(), text.cloned().unwrap_or_else(|| Column::numeric(numbers.column(at)))));
        Ok(Table::new(columns)?.into())
    }

    fn apply_dense(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        let (n_columns, width) = (self.rules.len(), self.width());
        Features::require_dense_size(x.n_rows(), width)?;
        let (mut out, task_rows, scaling) =
            (memory::zeroed(x.n_rows() * width), CELLS_PER_TASK.div_ceil(width), self.as_scaling(x.n_rows()));
        let pass_rows = CELLS_PER_PASS.div_ceil(n_columns);
        try_share_out(out.chunks_mut(task_rows * width), true, |buffer, task, out| {
            out.chunks_mut(pass_rows * width).enumerate().try_for_each(|(pass, out)| {
                let first = task * task_rows + pass * pass_rows;
                let cells = x.rows(first..first + out.len() / width, buffer);
                if scaling.as_ref().is_some_and(|scaling| scale(scaling, cells, out)) {
                    return Ok(());
                }
                let rows = (first..).zip(cells.chunks_exact(n_columns)).zip(out.chunks_exact_mut(width));
                rows.into_iter()
                    .try_for_each(|((row, cells), out)| self.apply_row(row, cells, |column| x.text(row, column), out))
            })
        })?;
        Ok(Array2::from_shape_vec((x.n_rows(), width), out).expect("each row is of the stage's width"))
    }

    /// If the stage only scales: the units, centres and spreads of a whole pass of rows.
    fn as_scaling(&self, n_rows: usize) -> Option<[Vec<f64>; 3]> {
        let affine = |rule: &Rule| match rule {
            Rule::Scale(affine) => Some(*affine),
            Rule::Keep if self.normalised.is_none() => Some(Affine::IDENTITY),
            _ => None,
        };
        let pass = self
            .rules
            .iter()
            .map(affine)
            .collect::<Option<Vec<_>>>()?
            .repeat(CELLS_PER_PASS.div_ceil(self.rules.len()).min(n_rows));
        Some(
            [|a: &Affine| a.unit, |a: &Affine| a.centre, |a: &Affine| a.spread]
                .map(|part| pass.iter().map(part).collect()),
        )
    }

    /// The columns that must be visited in every row, since a cell that is not stored gives something.
    fn columns_that_change_zero(&self) -> Vec<usize> {
        let changes_zero = |rule: &Rule| {
            let mut found = matches!(rule, Rule::Words(_));
            rule.emit(0.0, || "", |_, value| found |= value != 0.0);
            found
        };
        (0..self.rules.len()).filter(|&column| changes_zero(&self.rules[column])).collect()
    }

    fn apply_sparse<'o>(&self, x: &Features<'_>) -> Result<Features<'o>> {
        let always = self.columns_that_change_zero();
        let starts: Vec<usize> =
            self.rules.iter().scan(0, |end, rule| Some(std::mem::replace(end, *end + rule.width()))).collect();
        let tasks = (0..x.n_rows().div_ceil(SPARSE_ROWS_PER_TASK)).into_par_iter().map(|task| {
            let (mut built, mut cells) = (SparseBuilder::default(), Vec::new());
            for row in task * SPARSE_ROWS_PER_TASK..x.n_rows().min((task + 1) * SPARSE_ROWS_PER_TASK) {
                cells.clear();
                x.for_each_nonzero(row, |column, cell| cells.push((column, cell)));
                cells.extend(always.iter().map(|&column| (column, 0.0)));
                cells.sort_by_key(|&(column, _)| column);
                cells.dedup_by_key(|&mut (column, _)| column);
                for &(column, cell) in &cells {
                    if cell.is_infinite() {
                        return Err(Error::in_cell(row, column, INFINITE));
                    }
                    self.rules[column].emit(
                        cell,
                        || x.text(row, column),
                        |offset, value| built.push(starts[column] + offset, value),
                    );
                    if built.open_row().1.last().is_some_and(|value| value.is_infinite()) {
                        return Err(Error::in_cell(row, column, OVERFLOW));
                    }
                }
                let (columns, values) = built.open_row();
                self.normalise(columns.iter().copied(), values);
                built.end_row();
            }
            Ok(built)
        });
        let mut all = SparseBuilder::default();
        for part in tasks.collect::<Vec<Result<_>>>() {
            all.append(&part?);
        }
        Ok(all.finish(self.width()).into())
    }

    /// Lends `work` the row that this stage makes of `row`.
    pub(super) fn with_row<R>(&self, row: Row<'_>, work: impl FnOnce(Row<'_>) -> Result<R>) -> Result<R> {
        struct PassedOn<'a>(&'a Stage, Row<'a>);
        impl crate::learning::Texts for PassedOn<'_> {
            fn text(&self, column: usize) -> &str {
                self.1.text(self.0.source_of(column))
            }
        }
        scratch::with_zeros(self.width(), |out| {
            self.apply_row(0, row.cells(), |column| row.text(column), out)?;
            work(Row::new(out).with_texts(&PassedOn(self, row)))
        })
    }
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verbs: Vec<&str> = self.rules.iter().filter_map(Rule::verb).collect();
        match verbs[..] {
            [] if self.normalised.is_some() => write!(f, "divides each row by its length"),
            [] => write!(f, "changes nothing"),
            [verb] => write!(f, "{verb} 1 column"),
            [verb, ..] => write!(f, "{verb} {} columns", verbs.len()),
        }
    }
}

/// Scales many rows as one flat run. Returns false if a cell overflowed.
fn scale([units, centres, spreads]: &[Vec<f64>; 3], cells: &[f64], out: &mut [f64]) -> bool {
    dispatch!(simd::level(), _ => {
        let mut overflowed = false;
        for ((out, &cell), ((&unit, &centre), &spread)) in out.iter_mut().zip(cells).zip(units.iter().zip(centres).zip(spreads)) {
            *out = Affine { unit, centre, spread }.apply(cell);
            overflowed |= out.abs() == f64::INFINITY;
        }
        !overflowed
    })
}
