//! Naive Bayes, as the softmax of the log priors plus a term for each kind of column.

use tamiz_bayes::{BayesModel, Distribution, Family};
use tamiz_core::{Model, Result};

use crate::proto::{Attribute, Tensor};
use crate::{Columns, Export, Graph, refusal};

/// Stands for the log of 0, which a cell of 0 would turn into NaN.
const IMPOSSIBLE: f64 = -1e250;

/// As the model counts the log of a word that no other class has.
const COMPLEMENT_FLOOR: f64 = -750.0;

/// Things that a cell can show, each with its column, a number to test the cell by, and a log factor for each class.
#[derive(Default)]
struct Terms {
    columns: Vec<usize>,
    numbers: Vec<f64>,
    logs: Vec<f64>,
}

impl Terms {
    fn push(&mut self, column: usize, number: f64, logs: impl Iterator<Item = f64>) {
        self.columns.push(column);
        self.numbers.push(number);
        self.logs.extend(logs.map(|log| log.max(IMPOSSIBLE)));
    }

    /// The summed factors of the terms whose comparison holds, or with none, of each term times its cell.
    fn sum(self, graph: &mut Graph, x: &String, comparison: Option<&str>) -> Option<String> {
        let shape = [self.columns.len(), self.logs.len().checked_div(self.columns.len())?];
        let cells = graph.columns(x, self.columns);
        let amounts = match comparison {
            Some(comparison) => graph.indicator(comparison, &cells, self.numbers),
            None => graph.filled(&cells, [0.0]),
        };
        Some(graph.by("MatMul", &amounts, Tensor::doubles(&shape, self.logs)))
    }
}

impl Export for BayesModel {
    fn export(&self, graph: &mut Graph, x: &Columns<'_>, _: bool) -> Result<String> {
        let ([mut levels, mut counts, mut present, mut absent], mut normals) = (<[Terms; 4]>::default(), Vec::new());
        for column in 0..x.schema.n_columns() {
            match (self.distribution(column), self.settings().family) {
                (Some(Distribution::Gaussian { means, variances }), _) => normals.push((column, means, variances)),
                (Some(Distribution::Levels { values, probabilities }), _) => {
                    values
                        .iter()
                        .zip(probabilities)
                        .for_each(|(&value, own)| levels.push(column, value, own.into_iter().map(f64::ln)));
                }
                (Some(Distribution::Rates(rates)), Family::Bernoulli { threshold }) => {
                    present.push(column, threshold, rates.iter().map(|rate| rate.ln()));
                    absent.push(column, threshold, rates.iter().map(|rate| (-rate).ln_1p()));
                }
                (Some(Distribution::Rates(rates)), Family::Complement) => {
                    counts.push(column, 0.0, rates.iter().map(|rate| -rate.ln().max(COMPLEMENT_FLOOR)));
                }
                (Some(Distribution::Rates(rates)), _) => counts.push(column, 0.0, rates.into_iter().map(f64::ln)),
                _ => {}
            }
        }

        // Adding no column at all gives the priors a row for each row of the input.
        let first = graph.columns(&x.tensor, [0]);
        let zeros = graph.indicator("Equal", &first, [f64::NAN]);
        let priors = graph.by_row("Add", &zeros, self.priors().into_iter().map(f64::ln));
        let tested =
            [(levels, Some("Equal")), (counts, None), (present, Some("Greater")), (absent, Some("LessOrEqual"))];
        let mut terms: Vec<String> =
            tested.into_iter().filter_map(|(terms, test)| terms.sum(graph, &x.tensor, test)).collect();
        terms.extend(normal_factors(graph, &x.tensor, &normals, self.n_outputs())?);
        terms.push(priors.clone());
        let scores = graph.total(terms);

        let best = graph.with("ReduceMax", &[&scores], vec![Attribute::ints("axes", vec![1])]);
        let is_possible = graph.by_row("Greater", &best, [IMPOSSIBLE * 1e-50]);
        let scores = graph.op("Where", &[&is_possible, &scores, &priors]);
        Ok(graph.across("Softmax", &[&scores]))
    }
}

/// `normals` has each normal column with its classes' means and variances.
fn normal_factors(
    graph: &mut Graph,
    x: &String,
    normals: &[(usize, Vec<f64>, Vec<f64>)],
    n_classes: usize,
) -> Result<Option<String>> {
    let variances = normals.iter().flat_map(|(_, _, variances)| variances);
    if normals.is_empty() {
        return Ok(None);
    } else if !variances.clone().all(|variance| variance.is_normal()) {
        return Err(refusal("a variance beyond the range of doubles"));
    }
    let table = |numbers: Vec<f64>| Tensor::doubles(&[normals.len(), n_classes], numbers);
    let cells = graph.columns(x, normals.iter().map(|(column, ..)| *column));
    let cells = graph.deepen(&cells, 2);
    let gaps = graph.by("Sub", &cells, table(normals.iter().flat_map(|(_, means, _)| means.clone()).collect()));
    let z = graph.by("Mul", &gaps, table(variances.clone().map(|variance| (0.5 / variance).sqrt()).collect()));
    let (squares, heights) =
        (graph.op("Mul", &[&z, &z]), graph.constant(table(variances.map(|variance| -0.5 * variance.ln()).collect())));
    let factors = graph.op("Sub", &[&heights, &squares]);
    let factors = graph.filled(&factors, [0.0]);
    Ok(Some(graph.sum(&factors, 1)))
}
