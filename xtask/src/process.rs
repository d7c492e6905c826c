//! Running other programs. The benchmarks include this file too.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package is inside the workspace")
}

pub(crate) fn run(command: &mut Command) -> Result<()> {
    let status =
        command.status().with_context(|| format!("cannot start {command:?}: `.ci/run` installs the linters"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

/// The interpreter of an environment that has the pinned packages, which is made if it has to be.
pub(crate) fn python(requirements: &Path, environment: &Path) -> Result<PathBuf> {
    let (interpreter, installed) = (environment.join("bin/python"), environment.join("requirements.txt"));
    if fs::read(&installed).ok() != Some(fs::read(requirements)?) {
        eprintln!("Installing {}", requirements.display());
        run(Command::new("python3").args(["-m", "venv"]).arg(environment))?;
        run(Command::new(&interpreter).args(["-m", "pip", "install", "--quiet", "--requirement"]).arg(requirements))?;
        fs::copy(requirements, installed)?;
    }
    Ok(interpreter)
}
