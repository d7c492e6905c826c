//! Everything that can be passed as [`Features`].

use std::borrow::Cow;

use ndarray::{Array2, ArrayBase, ArrayView2, Data, Ix2};
use sprs::CsMat;

use super::{Features, Float, Storage, Table};

impl<'a> From<Storage<'a>> for Features<'a> {
    fn from(storage: Storage<'a>) -> Self {
        let storage = match storage {
            Storage::Sparse(matrix) if !matrix.is_csr() => Storage::Sparse(Cow::Owned(matrix.to_csr())),
            other => other,
        };
        Self { storage, holds_codes: false }
    }
}

impl<'a, F: Float, S: Data<Elem = F>> From<&'a ArrayBase<S, Ix2>> for Features<'a> {
    fn from(matrix: &'a ArrayBase<S, Ix2>) -> Self {
        matrix.view().into()
    }
}

impl<'a, F: Float> From<ArrayView2<'a, F>> for Features<'a> {
    fn from(matrix: ArrayView2<'a, F>) -> Self {
        F::store(matrix.into()).into()
    }
}

impl<F: Float> From<Array2<F>> for Features<'_> {
    fn from(matrix: Array2<F>) -> Self {
        F::store(matrix.into()).into()
    }
}

impl<'a> From<&'a Table> for Features<'a> {
    fn from(table: &'a Table) -> Self {
        Storage::Table(Cow::Borrowed(table)).into()
    }
}

impl From<Table> for Features<'_> {
    fn from(table: Table) -> Self {
        Storage::Table(Cow::Owned(table)).into()
    }
}

impl<'a> From<&'a Features<'_>> for Features<'a> {
    fn from(features: &'a Features<'_>) -> Self {
        features.view()
    }
}

impl<'a> From<&'a CsMat<f64>> for Features<'a> {
    fn from(matrix: &'a CsMat<f64>) -> Self {
        Storage::Sparse(Cow::Borrowed(matrix)).into()
    }
}

impl From<CsMat<f64>> for Features<'_> {
    fn from(matrix: CsMat<f64>) -> Self {
        Storage::Sparse(Cow::Owned(matrix)).into()
    }
}

impl From<&CsMat<f32>> for Features<'_> {
    fn from(matrix: &CsMat<f32>) -> Self {
        matrix.map(|&cell| f64::from(cell)).into()
    }
}
