//! Chores of the workspace.

mod ci;
mod install;
mod process;

use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::process::{python, root, run};

const USAGE: &str = "usage:
  cargo xtask bench [FAMILY] [--data DIR] [--peers]   time the models (--help has more)
  cargo xtask breiman --data DIR                      repeat Table 2 of Breiman's \"Random Forests\"
  cargo xtask parity [SEED]                           compare with scikit-learn on fresh random problems
  cargo xtask onnx                                    run the exported models in onnxruntime
  cargo xtask install                                 use the crates from a new project, by git and from archives
  cargo xtask ci                                      run the tests, the three checks above and every lint";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("bench", rest)) => run(program("benches", "tamiz-benches").arg("--release").arg("--").args(rest)),
        Some(("breiman", rest)) => run(program(CONFORMANCE, "breiman").arg("--release").arg("--").args(rest)),
        Some(("parity", seed @ ([] | [_]))) => check_in_python("parity_cases", seed, "parity.py"),
        Some(("onnx", [])) => check_in_python("onnx_cases", &[], "onnx_check.py"),
        Some(("install", [])) => install::check(),
        Some(("ci", [])) => ci::run_all(),
        _ => bail!(USAGE),
    }
}

const CONFORMANCE: &str = "crates/conformance";

fn program(folder: &str, name: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(["run", "--bin", name, "--manifest-path"]).arg(root().join(folder).join("Cargo.toml"));
    command
}

/// Pipes the cases that one of our programs prints into a Python script. `PYTHON` names an interpreter of the user's own.
fn check_in_python(name: &str, arguments: &[String], script: &str) -> Result<()> {
    let folder = root().join(CONFORMANCE).join("python");
    let pinned = || python(&folder.join("requirements.txt"), &root().join("target/checks/python"));
    let interpreter = std::env::var_os("PYTHON").map_or_else(pinned, |own| Ok(own.into()))?;
    // Naming a test too gives the dependencies the features that `cargo test --workspace` built them with.
    let build = ["build", "--workspace", "--bin", name, "--test", "saved_files"];
    run(Command::new(env!("CARGO")).args(build).current_dir(root()))?;
    let built = std::env::current_exe()?.with_file_name(name);
    let mut cases = Command::new(built).args(arguments).stdout(Stdio::piped()).spawn()?;
    let checked =
        run(Command::new(interpreter).arg(folder.join(script)).stdin(cases.stdout.take().context("no pipe")?));
    let finished = cases.wait()?.success();
    checked?;
    ensure!(finished, "{name} failed");
    Ok(())
}
