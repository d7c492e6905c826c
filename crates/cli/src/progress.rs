//! The progress bar, which shows only on a terminal.

use std::ops::ControlFlow;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tamiz::{Monitor, Progress};

pub(crate) struct Bar(ProgressBar);

impl Bar {
    pub(crate) fn new(doing: impl Into<String>) -> Self {
        let style =
            ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left").expect("the template is valid");
        Self(
            ProgressBar::no_length().with_style(style).with_message(doing.into()).with_finish(ProgressFinish::AndClear),
        )
    }
}

impl Monitor for Bar {
    fn report(&self, Progress { done, total }: Progress) -> ControlFlow<()> {
        self.0.set_length(total as u64);
        self.0.set_position(self.0.position().max(done as u64));
        ControlFlow::Continue(())
    }
}
