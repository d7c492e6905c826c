//! Every combination of some lists of settings.

pub(crate) const MAX_CANDIDATES: usize = 1_000_000;

/// A tuple of lists of values, such as `([1, 5], [Metric::Euclidean, Metric::Cosine])`.
pub trait Grid {
    /// A tuple with a value from each list.
    type Point;

    /// Every combination. The last list changes fastest.
    fn combinations(self) -> Vec<Self::Point>;
}

impl<A: IntoIterator<Item: Clone>, B: IntoIterator<Item: Clone>> Grid for (A, B) {
    type Point = (A::Item, B::Item);

    fn combinations(self) -> Vec<Self::Point> {
        // One more than a search takes is enough for it to refuse them.
        let seconds: Vec<B::Item> = self.1.into_iter().take(MAX_CANDIDATES + 1).collect();
        let firsts = self.0.into_iter().take(MAX_CANDIDATES + 1);
        firsts.flat_map(|a| seconds.iter().map(move |b| (a.clone(), b.clone()))).take(MAX_CANDIDATES + 1).collect()
    }
}

macro_rules! longer_grids {
    ($(($($List:ident $list:ident),*))*) => {$(
        impl<$($List: IntoIterator<Item: Clone>,)* Z: IntoIterator<Item: Clone>> Grid for ($($List,)* Z) {
            type Point = ($($List::Item,)* Z::Item);

            fn combinations(self) -> Vec<Self::Point> {
                let ($($list,)* last) = self;
                let nested = (($($list),*).combinations(), last).combinations();
                nested.into_iter().map(|(($($list),*), last)| ($($list,)* last)).collect()
            }
        }
    )*};
}
longer_grids!((A a, B b) (A a, B b, C c) (A a, B b, C c, D d));
