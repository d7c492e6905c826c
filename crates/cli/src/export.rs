//! `tamiz export`

use std::path::PathBuf;

use anyhow::Result;
use tamiz::prelude::*;

use crate::output;
use crate::saved::Saved;

#[derive(clap::Args)]
pub(crate) struct Export {
    /// A model saved by `tamiz fit`, or by a program
    model: PathBuf,

    /// Where to write the ONNX file
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Export {
    pub(crate) fn run(self) -> Result<()> {
        output::check_destination(&self.out, Some(&self.model))?;
        match Saved::load(&self.model)? {
            Saved::Classifier(model) => model.save_onnx(&self.out)?,
            Saved::Regressor(model) => model.save_onnx(&self.out)?,
        }
        output::note(&format!("Wrote {}", output::shown(&self.out)));
        Ok(())
    }
}
