//! Pipelines. A step works on the whole matrix, with constants that leave its other columns as they are.

use tamiz_core::Result;
use tamiz_core::distance::Norm;
use tamiz_core::preprocess::{Affine, PipelineModel, Rule, Stage};

use crate::proto::{Tensor, kind};
use crate::{Columns, Export, Graph, refusal};

impl<M: Export> Export for PipelineModel<M> {
    fn export(&self, graph: &mut Graph, x: &Columns<'_>, has_classes: bool) -> Result<String> {
        let tensor = self.stages().try_fold(x.tensor.clone(), |tensor, stage| apply(graph, tensor, stage))?;
        let (model, schema) = self.inner();
        model.export(graph, &Columns { tensor, schema }, has_classes)
    }
}

/// A step's rules are all of one kind, apart from those that keep their column.
fn apply(graph: &mut Graph, x: String, stage: &Stage) -> Result<String> {
    let rules = stage.rules();
    Ok(match (rules.iter().find(|rule| **rule != Rule::Keep), stage.normalised()) {
        (None, None) => x,
        (None, Some((norm, chosen))) => normalise(graph, &x, norm, chosen),
        (Some(Rule::Scale(_)), _) => scale(graph, &x, rules),
        (Some(Rule::Fill(_) | Rule::FillNewLevel { .. }), _) => fill(graph, &x, rules),
        (Some(Rule::OneHot { .. }), _) => one_hot(graph, &x, rules),
        (Some(Rule::Bin { .. }), _) => bin(graph, &x, rules),
        _ => return Err(refusal(&format!("a step that {stage}"))),
    })
}

fn scale(graph: &mut Graph, x: &String, rules: &[Rule]) -> String {
    let affines = rules.iter().map(|rule| if let Rule::Scale(affine) = rule { *affine } else { Affine::IDENTITY });
    let in_units = graph.by_row("Mul", x, affines.clone().map(|affine| affine.unit));
    let centred = graph.by_row("Sub", &in_units, affines.clone().map(|affine| affine.centre));
    graph.by_row("Div", &centred, affines.map(|affine| affine.spread))
}

fn fill(graph: &mut Graph, x: &String, rules: &[Rule]) -> String {
    let new_level = |rule: &Rule| if let Rule::FillNewLevel { code, .. } = rule { f64::from(*code) } else { f64::NAN };
    let moves_up = graph.indicator("GreaterOrEqual", x, rules.iter().map(new_level));
    let recoded = graph.op("Add", &[x, &moves_up]);
    graph.filled(&recoded, rules.iter().map(|rule| if let Rule::Fill(fill) = rule { *fill } else { new_level(rule) }))
}

fn one_hot(graph: &mut Graph, x: &String, rules: &[Rule]) -> String {
    let outputs = rules.iter().enumerate().flat_map(|(column, rule)| (0..rule.width()).map(move |code| (column, code)));
    let spread = graph.columns(x, outputs.clone().map(|(column, _)| column));
    let encoded = graph.indicator("Equal", &spread, outputs.clone().map(|(_, code)| code as f64));
    let keeps =
        graph.constant(Tensor::bools(&outputs.map(|(column, _)| rules[column] == Rule::Keep).collect::<Vec<_>>()));
    graph.op("Where", &[&keeps, &spread, &encoded])
}

fn bin(graph: &mut Graph, x: &String, rules: &[Rule]) -> String {
    let edges = rules.iter().map(|rule| if let Rule::Bin { edges } = rule { &edges[..] } else { &[] });
    let most = edges.clone().map(<[f64]>::len).max().unwrap_or(0).max(1);
    let padded = edges.flat_map(|edges| (0..most).map(move |at| edges.get(at).copied().unwrap_or(f64::NAN)));
    let cells = graph.deepen(x, 2);
    let reached = graph.by("GreaterOrEqual", &cells, Tensor::doubles(&[rules.len(), most], padded.collect()));
    let reached = graph.cast(&reached, kind::DOUBLE);
    let (bins, is_missing) = (graph.sum(&reached, 2), graph.op("IsNaN", &[x]));
    let stays =
        graph.by("Or", &is_missing, Tensor::bools(&rules.iter().map(|rule| *rule == Rule::Keep).collect::<Vec<_>>()));
    graph.op("Where", &[&stays, x, &bins])
}

fn normalise(graph: &mut Graph, x: &String, norm: Norm, chosen: &[bool]) -> String {
    let present = graph.filled(x, [0.0]);
    let counted = graph.by_row("Mul", &present, chosen.iter().map(|&chosen| f64::from(chosen)));
    let sizes = if norm == Norm::L2 { graph.op("Mul", &[&counted, &counted]) } else { graph.op("Abs", &[&counted]) };
    let sums = graph.sum(&sizes, 1);
    let lengths = if norm == Norm::L2 { graph.op("Sqrt", &[&sums]) } else { sums };
    let lengths = graph.deepen(&lengths, 1);
    let (divided, has_length) = (graph.op("Div", &[x, &lengths]), graph.by_row("Greater", &lengths, [0.0]));
    let changes = graph.by("And", &has_length, Tensor::bools(chosen));
    graph.op("Where", &[&changes, &divided, x])
}
