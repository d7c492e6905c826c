//! One value for each row, in whichever container the user has.

use std::borrow::Cow;

use ndarray::{ArrayBase, Data, Ix1};

/// Labels, targets or weights: a slice, an array, a `Vec` or a 1-D `ndarray`.
pub trait Sequence {
    /// The type of one value.
    type Item: Clone;

    /// The values in order, borrowed where they are contiguous.
    fn items(&self) -> Cow<'_, [Self::Item]>;
}

impl<T: Clone> Sequence for [T] {
    type Item = T;

    fn items(&self) -> Cow<'_, [T]> {
        Cow::Borrowed(self)
    }
}

impl<T: Clone, const N: usize> Sequence for [T; N] {
    type Item = T;

    fn items(&self) -> Cow<'_, [T]> {
        Cow::Borrowed(self)
    }
}

impl<T: Clone> Sequence for Vec<T> {
    type Item = T;

    fn items(&self) -> Cow<'_, [T]> {
        Cow::Borrowed(self)
    }
}

impl<T: Clone, S: Data<Elem = T>> Sequence for ArrayBase<S, Ix1> {
    type Item = T;

    fn items(&self) -> Cow<'_, [T]> {
        self.as_slice().map_or_else(|| Cow::Owned(self.to_vec()), Cow::Borrowed)
    }
}

impl<S: Sequence + ?Sized> Sequence for &S {
    type Item = S::Item;

    fn items(&self) -> Cow<'_, [S::Item]> {
        S::items(self)
    }
}
