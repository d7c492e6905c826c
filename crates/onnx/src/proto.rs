//! The parts of `onnx.proto` that are written, with its field numbers.

use prost::Message;

/// `TensorProto.DataType`
pub(crate) mod kind {
    pub(crate) const FLOAT: i32 = 1;
    pub(crate) const INT64: i32 = 7;
    pub(crate) const STRING: i32 = 8;
    pub(crate) const BOOL: i32 = 9;
    pub(crate) const DOUBLE: i32 = 11;
}

#[derive(Message)]
pub(crate) struct Model {
    #[prost(int64, tag = 1)]
    pub(crate) ir_version: i64,
    #[prost(string, tag = 2)]
    pub(crate) producer_name: String,
    #[prost(message, optional, tag = 7)]
    pub(crate) graph: Option<Graph>,
    #[prost(message, repeated, tag = 8)]
    pub(crate) opset_import: Vec<OperatorSet>,
}

#[derive(Message)]
pub(crate) struct OperatorSet {
    #[prost(string, required, tag = 1)]
    pub(crate) domain: String,
    #[prost(int64, tag = 2)]
    pub(crate) version: i64,
}

#[derive(Message)]
pub(crate) struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub(crate) node: Vec<Node>,
    #[prost(string, tag = 2)]
    pub(crate) name: String,
    #[prost(message, repeated, tag = 5)]
    pub(crate) initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = 11)]
    pub(crate) input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = 12)]
    pub(crate) output: Vec<ValueInfo>,
}

#[derive(Message)]
pub(crate) struct Node {
    #[prost(string, repeated, tag = 1)]
    pub(crate) input: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub(crate) output: Vec<String>,
    #[prost(string, tag = 4)]
    pub(crate) op_type: String,
    #[prost(message, repeated, tag = 5)]
    pub(crate) attribute: Vec<Attribute>,
    #[prost(string, tag = 7)]
    pub(crate) domain: String,
}

#[derive(Message)]
pub(crate) struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(int64, optional, tag = 3)]
    i: Option<i64>,
    #[prost(message, optional, tag = 5)]
    t: Option<Tensor>,
    #[prost(int64, repeated, tag = 8)]
    ints: Vec<i64>,
    #[prost(string, repeated, tag = 9)]
    strings: Vec<String>,
    #[prost(int32, tag = 20)]
    r#type: i32,
}

impl Attribute {
    pub(crate) fn int(name: &str, value: i64) -> Self {
        Self { name: name.to_owned(), r#type: 2, i: Some(value), ..Self::default() }
    }

    pub(crate) fn doubles(name: &str, values: Vec<f64>) -> Self {
        Self { name: name.to_owned(), r#type: 4, t: Some(Tensor::doubles(&[values.len()], values)), ..Self::default() }
    }

    pub(crate) fn ints(name: &str, ints: Vec<i64>) -> Self {
        Self { name: name.to_owned(), r#type: 7, ints, ..Self::default() }
    }

    pub(crate) fn strings(name: &str, strings: Vec<String>) -> Self {
        Self { name: name.to_owned(), r#type: 8, strings, ..Self::default() }
    }
}

#[derive(Message)]
pub(crate) struct Tensor {
    #[prost(int64, repeated, tag = 1)]
    dims: Vec<i64>,
    #[prost(int32, tag = 2)]
    pub(crate) data_type: i32,
    #[prost(int32, repeated, tag = 5)]
    int32_data: Vec<i32>,
    #[prost(string, repeated, tag = 6)]
    string_data: Vec<String>,
    #[prost(int64, repeated, tag = 7)]
    int64_data: Vec<i64>,
    #[prost(string, tag = 8)]
    pub(crate) name: String,
    #[prost(double, repeated, tag = 10)]
    double_data: Vec<f64>,
}

impl Tensor {
    fn empty(data_type: i32, shape: &[usize]) -> Self {
        Self { data_type, dims: shape.iter().map(|&length| length as i64).collect(), ..Self::default() }
    }

    pub(crate) fn doubles(shape: &[usize], double_data: Vec<f64>) -> Self {
        Self { double_data, ..Self::empty(kind::DOUBLE, shape) }
    }

    pub(crate) fn ints(values: Vec<i64>) -> Self {
        let empty = Self::empty(kind::INT64, &[values.len()]);
        Self { int64_data: values, ..empty }
    }

    pub(crate) fn int(value: i64) -> Self {
        Self { int64_data: vec![value], ..Self::empty(kind::INT64, &[]) }
    }

    pub(crate) fn bools(values: &[bool]) -> Self {
        Self {
            int32_data: values.iter().map(|&value| value.into()).collect(),
            ..Self::empty(kind::BOOL, &[values.len()])
        }
    }

    pub(crate) fn strings(values: &[String]) -> Self {
        Self { string_data: values.to_vec(), ..Self::empty(kind::STRING, &[values.len()]) }
    }
}

#[derive(Message)]
pub(crate) struct ValueInfo {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, optional, tag = 2)]
    r#type: Option<Type>,
}

impl ValueInfo {
    /// A tensor with any number of rows, and with `width` columns if it is a matrix.
    pub(crate) fn rows(name: &str, elem_type: i32, width: Option<usize>) -> Self {
        let rows = Dimension { dim_param: Some("rows".to_owned()), dim_value: None };
        let columns = width.map(|width| Dimension { dim_param: None, dim_value: Some(width as i64) });
        let shape = Some(Shape { dim: std::iter::once(rows).chain(columns).collect() });
        Self { name: name.to_owned(), r#type: Some(Type { tensor_type: Some(TensorType { elem_type, shape }) }) }
    }
}

#[derive(Message)]
struct Type {
    #[prost(message, optional, tag = 1)]
    tensor_type: Option<TensorType>,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = 1)]
    elem_type: i32,
    #[prost(message, optional, tag = 2)]
    shape: Option<Shape>,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = 1)]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = 1)]
    dim_value: Option<i64>,
    #[prost(string, optional, tag = 2)]
    dim_param: Option<String>,
}
