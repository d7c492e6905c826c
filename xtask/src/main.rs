//! Chores of the workspace: `cargo xtask bench` and `cargo xtask ci`.

mod ci;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "usage:
  cargo xtask bench [FAMILY] [--data DIR] [--peers]   time the models (--help has more)
  cargo xtask ci                                      run the tests and every lint";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("bench", rest)) => {
            let manifest = root().join("benches/Cargo.toml");
            run(Command::new(env!("CARGO"))
                .args(["run", "--release", "--manifest-path"])
                .arg(manifest)
                .arg("--")
                .args(rest))
        }
        Some(("ci", [])) => ci::run_all(),
        _ => bail!(USAGE),
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

fn run(command: &mut Command) -> Result<()> {
    let status =
        command.status().with_context(|| format!("cannot start {command:?}: `.ci/run` installs what is needed"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}
