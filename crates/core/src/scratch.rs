//! Buffers that a thread keeps, so that predicting one row allocates nothing after the first call.

use std::cell::RefCell;

thread_local! {
    static SPARE: RefCell<Vec<Vec<f64>>> = const { RefCell::new(Vec::new()) };
}

/// Lends `work` a slice of `len` zeros. Calls may nest.
#[inline]
pub fn with_zeros<R>(len: usize, work: impl FnOnce(&mut [f64]) -> R) -> R {
    let mut buffer = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
    buffer.clear();
    buffer.resize(len, 0.0);
    let result = work(&mut buffer);
    SPARE.with_borrow_mut(|spare| spare.push(buffer));
    result
}
