//! Adding operators to a graph. Each method returns the name of the tensor that it makes.

use crate::proto::{self, Attribute, Node, Tensor, kind};

/// The domain of the operators for trees and labels.
pub(crate) const ML: &str = "ai.onnx.ml";

/// Starts the names of the tensors inside the graph. No input's name does.
pub(crate) const INNER: &str = "tamiz/";

/// An ONNX graph under construction.
#[derive(Debug, Default)]
pub struct Graph {
    pub(crate) proto: proto::Graph,
}

impl Graph {
    fn fresh_name(&self) -> String {
        format!("{INNER}{}", self.proto.node.len() + self.proto.initializer.len())
    }

    /// An operator with one output. [`last_node`](Self::last_node) can change it.
    pub(crate) fn with(&mut self, operator: &str, inputs: &[&String], attribute: Vec<Attribute>) -> String {
        let (name, input) = (self.fresh_name(), inputs.iter().map(|&input| input.clone()).collect());
        self.proto.node.push(Node {
            input,
            output: vec![name.clone()],
            op_type: operator.to_owned(),
            attribute,
            domain: String::new(),
        });
        name
    }

    pub(crate) fn last_node(&mut self) -> &mut Node {
        self.proto.node.last_mut().expect("an operator was added")
    }

    pub(crate) fn op(&mut self, operator: &str, inputs: &[&String]) -> String {
        self.with(operator, inputs, Vec::new())
    }

    /// An operator across each row.
    pub(crate) fn across(&mut self, operator: &str, inputs: &[&String]) -> String {
        self.with(operator, inputs, vec![Attribute::int("axis", 1)])
    }

    pub(crate) fn ml(&mut self, operator: &str, input: &String, attributes: Vec<Attribute>) -> String {
        let name = self.with(operator, &[input], attributes);
        self.last_node().domain = ML.to_owned();
        name
    }

    pub(crate) fn constant(&mut self, mut tensor: Tensor) -> String {
        tensor.name = self.fresh_name();
        self.proto.initializer.push(tensor);
        self.proto.initializer[self.proto.initializer.len() - 1].name.clone()
    }

    /// One number for each column, or one for all.
    pub(crate) fn row(&mut self, numbers: impl IntoIterator<Item = f64>) -> String {
        let numbers: Vec<f64> = numbers.into_iter().collect();
        self.constant(Tensor::doubles(&[numbers.len()], numbers))
    }

    /// An operator on `x` and a [`row`](Self::row).
    pub(crate) fn by_row(&mut self, operator: &str, x: &String, numbers: impl IntoIterator<Item = f64>) -> String {
        let numbers = self.row(numbers);
        self.op(operator, &[x, &numbers])
    }

    /// An operator on `x` and a constant.
    pub(crate) fn by(&mut self, operator: &str, x: &String, constant: Tensor) -> String {
        let constant = self.constant(constant);
        self.op(operator, &[x, &constant])
    }

    pub(crate) fn cast(&mut self, x: &String, to: i32) -> String {
        self.with("Cast", &[x], vec![Attribute::int("to", to.into())])
    }

    /// 1 where a comparison with a row holds, and 0 elsewhere. It never holds for NaN.
    pub(crate) fn indicator(&mut self, comparison: &str, x: &String, numbers: impl IntoIterator<Item = f64>) -> String {
        let holds = self.by_row(comparison, x, numbers);
        self.cast(&holds, kind::DOUBLE)
    }

    /// `x` with each NaN replaced from a row.
    pub(crate) fn filled(&mut self, x: &String, fills: impl IntoIterator<Item = f64>) -> String {
        let (is_missing, fills) = (self.op("IsNaN", &[x]), self.row(fills));
        self.op("Where", &[&is_missing, &fills, x])
    }

    pub(crate) fn columns(&mut self, x: &String, columns: impl IntoIterator<Item = usize>) -> String {
        let columns = self.constant(Tensor::ints(columns.into_iter().map(|column| column as i64).collect()));
        self.across("Gather", &[x, &columns])
    }

    /// Sums along `axis`, and drops it.
    pub(crate) fn sum(&mut self, x: &String, axis: i64) -> String {
        let axes = self.constant(Tensor::ints(vec![axis]));
        self.with("ReduceSum", &[x, &axes], vec![Attribute::int("keepdims", 0)])
    }

    /// Adds a last axis of length 1 to a tensor of `rank` axes.
    pub(crate) fn deepen(&mut self, x: &String, rank: i64) -> String {
        self.by("Unsqueeze", x, Tensor::ints(vec![rank]))
    }

    /// The sum of `terms`, added in their order.
    pub(crate) fn total(&mut self, terms: Vec<String>) -> String {
        terms.into_iter().reduce(|sum, term| self.op("Add", &[&sum, &term])).expect("there is a term")
    }

    /// 1 for each row's first likeliest class, and 0 for the others.
    pub(crate) fn vote(&mut self, probabilities: &String, n_classes: usize) -> String {
        let likeliest = self.across("ArgMax", &[probabilities]);
        let likeliest = self.cast(&likeliest, kind::DOUBLE);
        self.indicator("Equal", &likeliest, (0..n_classes).map(|class| class as f64))
    }
}
