//! The hook through which a long fit reports progress and is cancelled.

use std::ops::ControlFlow;

use crate::{Error, Result};

/// How far a fit has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// Units of work finished: trees for a forest, rows settled in leaves for one tree.
    pub done: usize,
    /// Units of work in all.
    pub total: usize,
}

/// Follows a fit. Any `Fn(Progress) -> ControlFlow<()>` is one.
///
/// Worker threads call it, so reports can arrive out of order.
pub trait Monitor: Sync {
    /// Takes a report. `Break` cancels the fit.
    fn report(&self, progress: Progress) -> ControlFlow<()>;

    /// Reports progress on behalf of a learner.
    ///
    /// # Errors
    /// [`Error::Cancelled`] if the fit is to stop.
    fn reached(&self, done: usize, total: usize) -> Result<()> {
        if self.report(Progress { done, total }).is_break() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

impl<F: Fn(Progress) -> ControlFlow<()> + Sync> Monitor for F {
    fn report(&self, progress: Progress) -> ControlFlow<()> {
        self(progress)
    }
}

/// The monitor that ignores reports and never cancels.
#[derive(Debug, Clone, Copy, Default)]
pub struct Silent;

impl Monitor for Silent {
    fn report(&self, _: Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}
