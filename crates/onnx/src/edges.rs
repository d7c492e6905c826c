//! A graph's inputs and outputs.

use std::collections::HashSet;
use std::path::Path;

use prost::Message;
use tamiz_core::{ColumnKind, Error, Fitted, Result, Schema};
use tamiz_io::{StoredLabels, StoredOutcome};

use crate::graph::{INNER, ML};
use crate::proto::{self, Attribute, OperatorSet, Tensor, ValueInfo, kind};
use crate::{Columns, Export, Graph, refusal};

/// The versions of ONNX 1.12, which is the first whose trees take thresholds as doubles.
const IR_VERSION: i64 = 8;
const OPERATOR_SETS: [(&str, i64); 2] = [("", 17), (ML, 3)];

const OUTPUTS: [&str; 3] = ["label", "probabilities", "prediction"];

/// Writing a fitted model as ONNX.
///
/// A model of an array takes `input`, a float matrix. A model of a table takes a vector for each column, under its name:
/// doubles with NaN for missing, or strings. A classifier gives `label` and `probabilities`, and a regressor `prediction`.
pub trait ToOnnx {
    /// The bytes of the ONNX file.
    ///
    /// # Errors
    /// Some part of the model has no form in ONNX, or the file would be over the format's limit of 2 GiB.
    fn to_onnx(&self) -> Result<Vec<u8>>;

    /// Writes the ONNX file.
    ///
    /// # Errors
    /// As for [`to_onnx`](Self::to_onnx), and if the file cannot be written.
    fn save_onnx(&self, path: impl AsRef<Path>) -> tamiz_io::Result<()> {
        tamiz_io::write_whole(path, &self.to_onnx()?)
    }
}

impl<M: Export, O: StoredOutcome> ToOnnx for Fitted<M, O> {
    fn to_onnx(&self) -> Result<Vec<u8>> {
        let (mut graph, labels) = (Graph::default(), self.outcome().store());
        let x = Columns { tensor: add_inputs(&mut graph, self.schema())?, schema: self.schema() };
        let outputs = self.model().export(&mut graph, &x, labels != StoredLabels::None)?;
        add_outputs(&mut graph, &outputs, labels, self.n_outputs())?;
        let model = proto::Model {
            ir_version: IR_VERSION,
            producer_name: "tamiz".to_owned(),
            graph: Some(proto::Graph { name: "model".to_owned(), ..graph.proto }),
            opset_import: OPERATOR_SETS
                .map(|(domain, version)| OperatorSet { domain: domain.to_owned(), version })
                .into(),
        };
        Error::require_at_most(
            "bytes of ONNX",
            model.encoded_len(),
            i32::MAX as usize,
            "export fewer or smaller trees",
        )?;
        Ok(model.encode_to_vec())
    }
}

fn add_inputs(graph: &mut Graph, schema: &Schema) -> Result<String> {
    if !schema.is_named() {
        graph.proto.input.push(ValueInfo::rows("input", kind::FLOAT, Some(schema.n_columns())));
        return Ok(graph.cast(&"input".to_owned(), kind::DOUBLE));
    }
    let mut taken: HashSet<String> = schema.fields().iter().map(|field| field.name.clone()).collect();
    let mut columns = Vec::new();
    for field in schema.fields() {
        let mut name = field.name.clone();
        if name.is_empty() || name.starts_with(INNER) || OUTPUTS.contains(&name.as_str()) {
            while !taken.insert(name.clone()) {
                name.insert_str(0, "input_");
            }
        }
        let (elem_type, numbers) = match &field.kind {
            ColumnKind::Numeric => (kind::DOUBLE, name.clone()),
            ColumnKind::Categorical(levels) => (kind::STRING, encode(graph, &name, levels)),
            ColumnKind::Text => return Err(refusal(&format!("the free text in column {:?}", field.name))),
        };
        graph.proto.input.push(ValueInfo::rows(&name, elem_type, None));
        columns.push(graph.deepen(&numbers, 1));
    }
    Ok(graph.across("Concat", &columns.iter().collect::<Vec<_>>()))
}

/// Each string's code among `levels`, or NaN.
fn encode(graph: &mut Graph, strings: &String, levels: &[String]) -> String {
    // The operator needs a key, even for a column that never had a value.
    let keys = if levels.is_empty() { vec![String::new()] } else { levels.to_vec() };
    let places = Attribute::ints("values_int64s", (0..keys.len() as i64).collect());
    let attributes =
        vec![Attribute::strings("keys_strings", keys), places, Attribute::int("default_int64", levels.len() as i64)];
    let places = graph.ml("LabelEncoder", strings, attributes);
    let codes = graph.row((0..levels.len()).map(|code| code as f64).chain([f64::NAN]));
    graph.op("Gather", &[&codes, &places])
}

fn add_outputs(graph: &mut Graph, outputs: &String, labels: StoredLabels, n_outputs: usize) -> Result<()> {
    let name_last = |graph: &mut Graph, name: &str, elem_type, width| {
        graph.last_node().output = vec![name.to_owned()];
        graph.proto.output.push(ValueInfo::rows(name, elem_type, width));
    };
    let labels = match labels {
        StoredLabels::None => {
            graph.by("Squeeze", outputs, Tensor::ints(vec![1]));
            name_last(graph, OUTPUTS[2], kind::DOUBLE, None);
            return Ok(());
        }
        StoredLabels::Text(labels) => Tensor::strings(&labels),
        StoredLabels::Bools(labels) => Tensor::bools(&labels),
        StoredLabels::Integers(labels) => {
            let narrowed = labels.into_iter().map(i64::try_from).collect::<Result<_, _>>();
            Tensor::ints(narrowed.map_err(|_| refusal("a label beyond 64 signed bits"))?)
        }
    };
    let likeliest = graph.with("ArgMax", &[outputs], vec![Attribute::int("axis", 1), Attribute::int("keepdims", 0)]);
    let (elem_type, labels) = (labels.data_type, graph.constant(labels));
    graph.op("Gather", &[&labels, &likeliest]);
    name_last(graph, OUTPUTS[0], elem_type, None);
    graph.cast(outputs, kind::FLOAT);
    name_last(graph, OUTPUTS[1], kind::FLOAT, Some(n_outputs));
    Ok(())
}
