//! Bagging and AdaBoost of any models that can be exported.

use tamiz_core::{Model, Result};
use tamiz_ensemble::{AdaBoostModel, BaggingModel, Voting};

use crate::proto::{Attribute, Tensor};
use crate::{Columns, Export, Graph};

impl<M: Export> Export for BaggingModel<M> {
    fn export(&self, graph: &mut Graph, x: &Columns<'_>, has_classes: bool) -> Result<String> {
        let members = self.models().zip(self.columns()).map(|(model, columns)| {
            let outputs = match columns {
                None => model.export(graph, x, has_classes)?,
                Some(columns) => {
                    let own = Columns {
                        tensor: graph.columns(&x.tensor, columns.to_vec()),
                        schema: &x.schema.select(columns),
                    };
                    model.export(graph, &own, has_classes)?
                }
            };
            Ok(if self.settings().voting == Voting::Majority {
                graph.vote(&outputs, self.n_outputs())
            } else {
                outputs
            })
        });
        let members = members.collect::<Result<_>>()?;
        let sum = graph.total(members);
        Ok(graph.by_row("Div", &sum, [self.models().len() as f64]))
    }
}

impl<M: Export> Export for AdaBoostModel<M> {
    fn export(&self, graph: &mut Graph, x: &Columns<'_>, has_classes: bool) -> Result<String> {
        let members = self.models().map(|model| model.export(graph, x, has_classes)).collect::<Result<Vec<_>>>()?;
        if !has_classes {
            return Ok(weighted_median(graph, &members, self.weights()));
        }
        let says = members.iter().zip(self.weights()).map(|(outputs, &weight)| {
            let vote = graph.vote(outputs, self.n_outputs());
            graph.by_row("Mul", &vote, [weight])
        });
        let says = says.collect();
        let scores = graph.total(says);
        Ok(graph.across("Softmax", &[&scores]))
    }
}

/// The lowest answer that, with those below it, has half of the weight.
fn weighted_median(graph: &mut Graph, answers: &[String], weights: &[f64]) -> String {
    let (answers, count) =
        (graph.across("Concat", &answers.iter().collect::<Vec<_>>()), Tensor::ints(vec![weights.len() as i64]));
    let count = graph.constant(count);
    let sorted = graph.with("TopK", &[&answers, &count], vec![Attribute::int("largest", 0)]);
    let order = format!("{sorted}/order");
    graph.last_node().output.push(order.clone());

    let all = graph.row(weights.to_vec());
    let in_order = graph.op("Gather", &[&all, &order]);
    let running = graph.by("CumSum", &in_order, Tensor::int(1));
    let reaches_half = graph.indicator("GreaterOrEqual", &running, [weights.iter().sum::<f64>() / 2.0]);
    let first = graph.across("ArgMax", &[&reaches_half]);
    graph.across("GatherElements", &[&sorted, &first])
}
