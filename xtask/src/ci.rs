//! Every check that a change must pass.

use std::process::Command;

use anyhow::Result;

use crate::{root, run};

/// Each step is a command line, after any `NAME=value` words for its environment.
const STEPS: &[&str] = &[
    "cargo test --workspace",
    "TAMIZ_SIMD=avx2 cargo test --workspace --tests",
    "TAMIZ_SIMD=baseline cargo test --workspace --tests",
    "cargo fmt --all --check",
    "cargo fmt --check --manifest-path benches/peers/rust/Cargo.toml",
    "cargo clippy --workspace --all-targets -- -D warnings",
    "cargo clippy --package tamiz --no-default-features -- -D warnings",
    "RUSTDOCFLAGS=-Dwarnings cargo doc --workspace --no-deps",
    "cargo deny check licenses bans sources",
    "ruff check",
    "ruff format --check",
    "mypy",
];

pub(crate) fn run_all() -> Result<()> {
    for step in STEPS {
        eprintln!("==> {step}");
        let words: Vec<&str> = step.split(' ').collect();
        let (variables, line) = words.split_at(words.iter().take_while(|word| word.contains('=')).count());
        let variables = variables.iter().filter_map(|variable| variable.split_once('='));
        run(Command::new(line[0]).args(&line[1..]).envs(variables).current_dir(root()))?;
    }
    Ok(())
}
