//! Every check that a change must pass.

use std::process::Command;
use std::{panic, thread};

use anyhow::Result;

use crate::install;
use crate::process::{root, run};

const TESTS: &[&str] = &[
    "cargo test --workspace",
    "TAMIZ_SIMD=avx2 cargo test --workspace --tests",
    "TAMIZ_SIMD=baseline cargo test --workspace --tests",
];

const OTHER_STEPS: &[&str] = &[
    "cargo test --package tamiz-io --features parquet --test columnar",
    "cargo xtask parity 1",
    "cargo xtask onnx",
    "cargo fmt --all --check",
    "cargo fmt --check --manifest-path benches/peers/rust/Cargo.toml",
    "cargo clippy --workspace --all-targets --all-features -- -D warnings",
    "RUSTDOCFLAGS=-Dwarnings cargo doc --workspace --all-features --no-deps",
    "cargo deny --all-features check licenses bans sources",
    "ruff check",
    "ruff format --check",
    "mypy",
];

/// Each feature of the umbrella crate has to build alone, and so has none.
const FEATURES: [&str; 12] =
    ["", "bayes", "neighbors", "tree", "ensemble", "eval", "io", "csv", "arrow", "parquet", "plot", "onnx"];

pub(crate) fn run_all() -> Result<()> {
    let alone = FEATURES.map(|feature| {
        format!("cargo clippy --package tamiz --no-default-features --features={feature} -- -D warnings")
    });
    TESTS.iter().copied().try_for_each(run_step)?;
    // Both often leave a core idle, and they build in different folders.
    thread::scope(|scope| {
        eprintln!("==> cargo xtask install, beside the steps below");
        let installation = scope.spawn(install::check);
        OTHER_STEPS.iter().copied().chain(alone.iter().map(String::as_str)).try_for_each(run_step)?;
        installation.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}

/// A step is a command line, after any `NAME=value` words for its environment.
fn run_step(step: &str) -> Result<()> {
    eprintln!("==> {step}");
    let words: Vec<&str> = step.split(' ').collect();
    let (variables, line) = words.split_at(words.iter().take_while(|word| word.contains('=')).count());
    let variables = variables.iter().filter_map(|variable| variable.split_once('='));
    run(Command::new(line[0]).args(&line[1..]).envs(variables).current_dir(root()))
}
