//! Installing the peers, apart from the workspace's own build.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::contest::{Entrant, Family};

/// The peers that run in Python, and those that run in Rust.
fn rivals(family: Family) -> [&'static [&'static str]; 2] {
    match family {
        Family::Forest | Family::Tree => [&["scikit-learn", "oneDAL", "YDF"], &["linfa", "smartcore"]],
        Family::Knn | Family::KnnStandardised => {
            [&["scikit-learn", "oneDAL", "faiss", "SciPy", "pykdtree"], &["smartcore"]]
        }
        Family::Boosting => {
            [&["LightGBM", "LightGBM-quantised", "XGBoost", "scikit-learn", "oneDAL-converted", "CatBoost"], &[]]
        }
        Family::Bayes => [&["scikit-learn"], &["linfa"]],
        _ => [&["scikit-learn"], &[]],
    }
}

pub(crate) fn install(family: Family, without: &[String]) -> Result<Vec<Entrant>> {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("peers");
    let built = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/peers");
    let [in_python, in_rust] = rivals(family).map(|names| {
        names
            .iter()
            .copied()
            .filter(|name| !without.iter().any(|other| other.eq_ignore_ascii_case(name)))
            .collect::<Vec<_>>()
    });
    let mut entrants = Vec::new();
    if !in_python.is_empty() {
        let command = [python(&sources, &built)?.into(), sources.join("python/worker.py").into()];
        entrants.extend(in_python.into_iter().map(|name| Entrant { name, command: command.clone() }));
    }
    if !in_rust.is_empty() {
        let mut build = Command::new(env!("CARGO"));
        build
            .args(["build", "--quiet", "--release", "--locked", "--manifest-path"])
            .arg(sources.join("rust/Cargo.toml"));
        run(build.arg("--target-dir").arg(built.join("rust")))?;
        let command = [built.join("rust/release/peers").into(), crate::own::WORKER_FLAG.into()];
        entrants.extend(in_rust.into_iter().map(|name| Entrant { name, command: command.clone() }));
    }
    Ok(entrants)
}

/// The interpreter of an environment that has the pinned packages.
fn python(sources: &Path, built: &Path) -> Result<PathBuf> {
    let (requirements, environment) = (sources.join("python/requirements.txt"), built.join("python"));
    let (interpreter, installed) = (environment.join("bin/python"), environment.join("requirements.txt"));
    if fs::read(&installed).ok() != Some(fs::read(&requirements)?) {
        eprintln!("Installing the Python peers");
        run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
        run(Command::new(&interpreter).args(["-m", "pip", "install", "--quiet", "--requirement"]).arg(&requirements))?;
        fs::copy(requirements, installed)?;
    }
    Ok(interpreter)
}

fn run(command: &mut Command) -> Result<()> {
    ensure!(command.status().with_context(|| format!("cannot start {command:?}"))?.success(), "{command:?} failed");
    Ok(())
}
