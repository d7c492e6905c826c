//! Installing the peers, apart from the workspace's own build.

use std::process::Command;

use anyhow::Result;

use crate::contest::{Entrant, Event, Family, Variant};
use crate::process::{python, root, run};

/// The peers that run in Python, and those that run in Rust.
fn rivals(family: Family, variant: Variant) -> [&'static [&'static str]; 2] {
    const BOOSTERS: &[&str] =
        &["LightGBM", "LightGBM-quantised", "XGBoost", "scikit-learn", "oneDAL-converted", "CatBoost"];
    match (family, variant) {
        (Family::Forest | Family::Tree, Variant::Plain) => {
            [&["scikit-learn", "oneDAL", "YDF"], &["linfa", "smartcore"]]
        }
        (Family::Knn | Family::KnnStandardised, Variant::Plain) => {
            [&["scikit-learn", "oneDAL", "faiss", "SciPy", "pykdtree"], &["smartcore"]]
        }
        (Family::Knn | Family::KnnStandardised, Variant::K1 | Variant::K100 | Variant::F64) => {
            [&["scikit-learn", "oneDAL", "pykdtree"], &[]]
        }
        (Family::Boosting, Variant::Categories) => [&BOOSTERS[..4], &[]],
        (Family::Boosting, _) => [BOOSTERS, &[]],
        (Family::Bayes, Variant::Plain) => [&["scikit-learn"], &["linfa"]],
        (Family::Csv, _) => [&["pandas", "Polars"], &[]],
        (Family::Forest | Family::ExtraTrees | Family::Tree | Family::Knn | Family::KnnStandardised, _)
        | (Family::KnnManhattan | Family::KnnChebyshev, _) => [&["scikit-learn", "oneDAL"], &[]],
        _ => [&["scikit-learn"], &[]],
    }
}

pub(crate) fn install(event: Event, without: &[String]) -> Result<Vec<Entrant>> {
    let sources = root().join("benches/peers");
    let built = root().join("target/peers");
    let [in_python, in_rust] = rivals(event.family, event.variant).map(|names| {
        names
            .iter()
            .copied()
            .filter(|name| !without.iter().any(|other| other.eq_ignore_ascii_case(name)))
            .collect::<Vec<_>>()
    });
    let mut entrants = Vec::new();
    if !in_python.is_empty() {
        let command = [
            python(&sources.join("python/requirements.txt"), &built.join("python"))?.into(),
            sources.join("python/worker.py").into(),
        ];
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
