//! Arrow batches and Parquet files.

#![cfg(feature = "parquet")]

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, Date32Array, DictionaryArray, Float32Array, Int64Array, RecordBatch,
};
use tamiz_core::{Column, Table};
use tamiz_io::{from_arrow, parquet_batches, read_parquet};

#[test]
fn each_arrow_type_becomes_its_kind_of_column_also_through_parquet() {
    let batch = RecordBatch::try_from_iter([
        ("mass", Arc::new(Float32Array::from(vec![Some(1.5), None])) as ArrayRef),
        ("key", Arc::new(Int64Array::from(vec![(1 << 53) + 1, 2]))),
        ("island", Arc::new([Some("Dream"), None].into_iter().collect::<DictionaryArray<Int8Type>>())),
        ("adult", Arc::new(BooleanArray::from(vec![true, false]))),
        ("seen", Arc::new(Date32Array::from(vec![0, 365]))),
    ]);
    let expected = Table::new([
        ("mass", Column::numeric([1.5, f64::NAN])),
        ("key", Column::categorical(["9007199254740993", "2"])),
        ("island", Column::categorical(["Dream", ""])),
        ("adult", Column::categorical(["true", "false"])),
        ("seen", Column::categorical(["1970-01-01", "1971-01-01"])),
    ]);
    let (batch, expected, file) = (batch.unwrap(), expected.unwrap(), tempfile::NamedTempFile::new().unwrap());
    assert_eq!(from_arrow(&[batch.slice(0, 1), batch.slice(1, 1)]).unwrap(), expected);

    let mut writer = parquet::arrow::ArrowWriter::try_new(file.reopen().unwrap(), batch.schema(), None).unwrap();
    writer.write(&batch).and_then(|()| writer.close()).unwrap();
    assert_eq!(read_parquet(file.path()).unwrap(), expected);
    assert_eq!(parquet_batches(file.path()).unwrap().map(Result::unwrap).collect::<Vec<_>>(), [expected]);
    std::fs::write(file.path(), "a,b\n").unwrap();
    assert!(read_parquet(file.path()).is_err());
}

#[test]
fn a_binary_column_is_refused_by_name() {
    let batch =
        RecordBatch::try_from_iter([("photo", Arc::new(BinaryArray::from(vec![&b"a"[..]])) as ArrayRef)]).unwrap();
    assert!(from_arrow(&[batch]).unwrap_err().to_string().contains("\"photo\""));
}
