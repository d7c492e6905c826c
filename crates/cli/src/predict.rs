//! `tamiz predict`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use tamiz::prelude::*;

use crate::input::Input;
use crate::output::csv_cell;

#[derive(clap::Args)]
pub(crate) struct Predict {
    /// A model saved by `tamiz fit`, or by a program
    model: PathBuf,

    #[command(flatten)]
    input: Input,

    /// Add a column p_<class> with each class's probability
    #[arg(long)]
    proba: bool,
}

impl Predict {
    pub(crate) fn run(self) -> Result<()> {
        let model = AnyClassifier::<AnyLabel>::load(&self.model)?;
        let table = self.input.read(CsvReader::new().schema(model.schema()))?;
        let probabilities = model.predict_proba(&table)?;

        let mut out = BufWriter::new(io::stdout().lock());
        write!(out, "prediction")?;
        for class in model.classes().iter().filter(|_| self.proba) {
            write!(out, ",{}", csv_cell(&format!("p_{class}"))?)?;
        }
        let labels =
            model.classes().iter().map(|class| csv_cell(&class.to_string())).collect::<io::Result<Vec<_>>>()?;
        for row in probabilities.rows() {
            let row = row.to_slice().expect("probabilities are row-major");
            write!(out, "\n{}", labels[tamiz::most_likely(row)])?;
            row.iter().filter(|_| self.proba).try_for_each(|probability| write!(out, ",{probability}"))?;
        }
        writeln!(out)?;
        Ok(out.flush()?)
    }
}
