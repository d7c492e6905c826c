//! A counting sort.

/// Sorts `items` by their keys, which are below `n_keys`, and keeps the order of those with one key.
/// Returns where each key's items start, with their total last, and the items.
///
/// # Panics
/// If a key is too large.
pub fn group_by_key<T: Copy + Default>(
    items: impl Iterator<Item = (usize, T)> + Clone,
    n_keys: usize,
) -> (Vec<usize>, Vec<T>) {
    let mut starts = vec![0; n_keys + 2];
    items.clone().for_each(|(key, _)| starts[key + 2] += 1);
    (2..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
    let mut sorted = vec![T::default(); starts.pop().unwrap_or(0)];
    // Each key's next place moves up to where the following key starts.
    items.for_each(|(key, item)| {
        sorted[starts[key + 1]] = item;
        starts[key + 1] += 1;
    });
    (starts, sorted)
}
