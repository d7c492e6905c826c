//! Installing the peers, apart from the workspace's own build.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::contest::{Entrant, Event, Family, Variant};
use crate::process::{python, root, run};

/// Python fits and converts its model, and then hands over to the Rust peers' program.
pub(crate) const ONLY_PREDICTS: &str = "onnxruntime";

pub(crate) fn rust_program() -> PathBuf {
    root().join("target/peers/rust/release/peers")
}

/// The peers that run in Python, and those that run in Rust.
fn rivals(family: Family, variant: Variant) -> [&'static [&'static str]; 2] {
    const BOOSTERS: &[&str] =
        &["LightGBM", "LightGBM-quantised", "XGBoost", "scikit-learn", "oneDAL-converted", "CatBoost", ONLY_PREDICTS];
    match (family, variant) {
        (Family::Forest | Family::Tree, Variant::Plain) | (Family::Tree, Variant::LargeBatch) => {
            [&["scikit-learn", "oneDAL", "YDF", ONLY_PREDICTS], &["linfa", "smartcore"]]
        }
        (Family::Knn | Family::KnnStandardised, Variant::Plain) => {
            [&["scikit-learn", "oneDAL", "faiss", "SciPy", "pykdtree"], &["smartcore"]]
        }
        (
            Family::Knn | Family::KnnStandardised,
            Variant::K1 | Variant::K100 | Variant::F64 | Variant::Batches1 | Variant::Batches10,
        ) => [&["scikit-learn", "oneDAL", "pykdtree"], &[]],
        (Family::Boosting, Variant::Categories) => [&BOOSTERS[..4], &[]],
        (Family::Boosting, Variant::Plain) => [BOOSTERS, &[]],
        (Family::Boosting, _) => [&BOOSTERS[..6], &[]],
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
    let (mut entrants, needs_rust) = (Vec::new(), !in_rust.is_empty() || in_python.contains(&ONLY_PREDICTS));
    if !in_python.is_empty() {
        let command = [
            python(&sources.join("python/requirements.txt"), &built.join("python"))?.into(),
            sources.join("python/worker.py").into(),
        ];
        entrants.extend(in_python.into_iter().map(|name| Entrant { name, command: command.clone() }));
    }
    if needs_rust {
        let mut build = Command::new(env!("CARGO"));
        build
            .args(["build", "--quiet", "--release", "--locked", "--manifest-path"])
            .arg(sources.join("rust/Cargo.toml"));
        run(build.arg("--target-dir").arg(built.join("rust")))?;
        let command = [rust_program().into(), crate::own::WORKER_FLAG.into()];
        entrants.extend(in_rust.into_iter().map(|name| Entrant { name, command: command.clone() }));
    }
    Ok(entrants)
}
