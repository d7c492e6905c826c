//! Arrow record batches as a [`Table`].

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_cast::cast;
use arrow_schema::{ArrowError, DataType};
use tamiz_core::{Categories, Column, Table};

use crate::{Error, Result};

/// From here on, not every whole number is an `f64`.
const INEXACT: f64 = (1u64 << 53) as f64;

/// The rows of record batches of one schema, in order.
///
/// Numbers and decimals are numeric. Strings, dictionaries, bools, dates and times are categorical, and so are integers
/// that an `f64` cannot hold. Nulls are missing.
///
/// # Errors
/// There is no batch, their schemas differ, or a column is nested or binary.
pub fn from_arrow(batches: &[RecordBatch]) -> Result<Table> {
    let schema = batches.first().ok_or(tamiz_core::Error::Empty { what: "record batches" })?.schema();
    if batches.iter().any(|batch| batch.schema().fields() != schema.fields()) {
        return Err(Error::columnar("the batches have different columns: pass batches of one schema"));
    }
    let columns = schema.fields().iter().enumerate().map(|(at, field)| {
        let parts: Vec<&ArrayRef> = batches.iter().map(|batch| batch.column(at)).collect();
        let column = convert(field.data_type(), &parts).map_err(|cause| {
            Error::columnar(format!("column {:?} is no column of numbers or text ({cause}): drop it", field.name()))
        });
        Ok((field.name(), column?))
    });
    Ok(Table::new(columns.collect::<Result<Vec<_>>>()?)?)
}

fn convert(kind: &DataType, parts: &[&ArrayRef]) -> Result<Column, ArrowError> {
    let all_as = |kind: DataType| parts.iter().map(|part| cast(part, &kind)).collect::<Result<Vec<_>, _>>();
    if kind.is_nested() || matches!(kind, DataType::Binary | DataType::LargeBinary | DataType::BinaryView) {
        return Err(ArrowError::CastError(format!("it holds {kind}")));
    }
    if kind.is_numeric() || kind.is_null() {
        let parts = all_as(DataType::Float64)?;
        let cells =
            parts.iter().flat_map(|part| part.as_primitive::<Float64Type>()).map(|cell| cell.unwrap_or(f64::NAN));
        let numbers: Vec<f64> = cells.collect();
        if !kind.is_integer() || !numbers.iter().any(|number| number.abs() >= INEXACT) {
            return Ok(Column::Numeric(tamiz_core::Numbers::new(numbers)));
        }
    }
    let texts = match kind {
        // Writing a moment in a named zone would need a table of the zones.
        DataType::Timestamp(unit, Some(_)) => {
            let in_utc =
                all_as(DataType::Int64)?.into_iter().map(|part| cast(&part, &DataType::Timestamp(*unit, None)));
            in_utc.map(|part| cast(&part?, &DataType::LargeUtf8)).collect::<Result<_, _>>()?
        }
        _ => all_as(DataType::LargeUtf8)?,
    };
    let cells = texts.iter().flat_map(|part| part.as_string::<i64>()).map(|cell| cell.filter(|text| !text.is_empty()));
    Ok(Column::Categorical(Categories::new(cells)))
}
