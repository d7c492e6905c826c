//! `tamiz predict`

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use tamiz::prelude::*;
use tamiz::{Model, outputs_of};

use crate::input::{FILE_HELP, Reading, Wanted};
use crate::output::inert;
use crate::saved::Saved;

#[derive(clap::Args)]
pub(crate) struct Predict {
    /// A model saved by `tamiz fit`, or by a program
    model: PathBuf,

    #[arg(help = FILE_HELP)]
    file: PathBuf,

    /// Add a column p_<class> with each class's probability
    #[arg(long)]
    proba: bool,

    /// Columns to copy in front of the predictions, such as ids, with commas between them
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    keep: Vec<String>,

    #[command(flatten)]
    reading: Reading,
}

impl Predict {
    pub(crate) fn run(self) -> Result<()> {
        let (saved, for_terminal) = (Saved::load(&self.model)?, io::stdout().is_terminal());
        let labels: Vec<String> = match &saved {
            Saved::Classifier(model) => model.classes().iter().map(AnyLabel::to_string).collect(),
            Saved::Regressor(_) => Vec::new(),
        };
        ensure!(!self.proba || !labels.is_empty(), "a regressor has no probabilities: leave out --proba");
        let shares = labels.iter().filter(|_| self.proba).map(|label| format!("p_{label}"));
        let names = self.keep.iter().cloned().chain(["prediction".to_owned()]).chain(shares);
        let mut header = Some(names.map(|name| inert(&name, for_terminal).into_owned()).collect::<Vec<_>>());
        let labels: Vec<_> = labels.iter().map(|label| inert(label, for_terminal)).collect();

        let ((schema, model), mut n_done) = (saved.parts(), 0);
        let is_feature = |name: &&str| {
            schema.is_named() && schema.fields().iter().any(|field| field.name.eq_ignore_ascii_case(name))
        };
        let categorical = self.keep.iter().map(String::as_str).filter(|name| !is_feature(name)).collect();
        let wanted = Wanted { schema: Some(schema), categorical, ..Wanted::default() };
        self.reading.stream(&self.file, &wanted, |table| {
            let kept =
                self.keep.iter().map(|name| Ok(table.column(name)?.to_categories())).collect::<Result<Vec<_>>>()?;
            let features = if schema.is_named() { table } else { table.without(&self.keep)? };
            let rows: Vec<usize> = (n_done..n_done + features.n_rows()).collect();
            let outputs = schema.align((&features).into()).and_then(|x| outputs_of(model, &x));
            let outputs = outputs.map_err(|error| error.in_schema(schema).in_rows(&rows))?;
            n_done += rows.len();

            let (mut out, mut number) = (csv::Writer::from_writer(Vec::new()), String::new());
            header.take().iter().try_for_each(|header| out.write_record(header))?;
            for (row, own) in outputs.chunks_exact(model.n_outputs()).enumerate() {
                for column in &kept {
                    let cell = column.levels().get(column.codes()[row] as usize).map_or("", String::as_str);
                    out.write_field(&*inert(cell, for_terminal))?;
                }
                labels.get(model.decide(own)).iter().try_for_each(|label| out.write_field(label.as_bytes()))?;
                for value in own.iter().filter(|_| self.proba || labels.is_empty()) {
                    number.clear();
                    match *value == 0.0 || (1e-5..1e16).contains(&value.abs()) {
                        true => write!(number, "{value}")?,
                        false => write!(number, "{value:e}")?,
                    }
                    out.write_field(&number)?;
                }
                out.write_record(None::<&[u8]>)?;
            }
            Ok(io::stdout().write_all(&out.into_inner()?)?)
        })
    }
}
