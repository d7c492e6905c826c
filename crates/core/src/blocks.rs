//! Cutting rows into blocks for the threads.

/// The rows in a block, at most `most` and at least 1. If the work is `shared`, each thread gets as many blocks of that
/// size, so that they end together.
pub fn even_block(n_rows: usize, most: usize, shared: bool) -> usize {
    let n_threads = if shared { rayon::current_num_threads() } else { 1 };
    n_rows.div_ceil(n_rows.div_ceil(most).next_multiple_of(n_threads).max(1)).max(1)
}
