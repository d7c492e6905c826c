//! Using the crates as a stranger does: from a new project outside the checkout, by git and from `cargo package` archives.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::{root, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PUBLISHED: [&str; 11] = [
    "tamiz-core",
    "tamiz-neighbors",
    "tamiz-bayes",
    "tamiz-tree",
    "tamiz-ensemble",
    "tamiz-eval",
    "tamiz-io",
    "tamiz-plot",
    "tamiz-onnx",
    "tamiz",
    "tamiz-cli",
];

/// Each algorithm crate, and a learner of it.
const ALONE: [(&str, &str); 4] = [
    ("tamiz-neighbors", "KNeighbors"),
    ("tamiz-bayes", "GaussianNb"),
    ("tamiz-tree", "DecisionTree"),
    ("tamiz-ensemble", "RandomForest"),
];

/// Every build shares one folder, so the dependencies compile once.
fn cargo(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments).arg("--quiet").current_dir(folder);
    command.env("CARGO_TARGET_DIR", root().join("target/checks/install")).env("CARGO_PROFILE_DEV_DEBUG", "false");
    // By git, the workspace would bring its own level, and all would compile a second time.
    command.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0");
    command
}

pub(crate) fn check() -> Result<()> {
    let outside = tempfile::tempdir()?;
    let outside = outside.path();

    let url = format!("file://{}", snapshot(&outside.join("tamiz.git"))?.display());
    use_crates(&outside.join("by-git"), &format!("{{ git = {url:?} }}"))?;
    install(&outside.join("by-git"), &["--git", &url, "tamiz-cli"])?;

    let (project, unpacked) = (outside.join("by-archive"), outside.join("archives"));
    fs::create_dir_all(&unpacked).and_then(|()| fs::create_dir_all(project.join(".cargo")))?;
    run(cargo(root(), &["package", "--no-verify", "--allow-dirty"])
        .args(PUBLISHED.iter().flat_map(|name| ["--package", name])))?;
    let mut patches = String::from("[patch.crates-io]\n");
    for name in PUBLISHED {
        let archive = root().join(format!("target/checks/install/package/{name}-{VERSION}.crate"));
        run(Command::new("tar").arg("-xzf").arg(archive).current_dir(&unpacked))?;
        patches += &format!("{name} = {{ path = {:?} }}\n", unpacked.join(format!("{name}-{VERSION}")));
    }
    // The archives name each other by version, as they will on crates.io.
    fs::write(project.join(".cargo/config.toml"), patches)?;
    use_crates(&project, &format!("{VERSION:?}"))?;
    let (program, config) = (unpacked.join(format!("tamiz-cli-{VERSION}")), project.join(".cargo/config.toml"));
    install(&project, &["--path", &program.to_string_lossy(), "--config", &config.to_string_lossy()])
}

/// A repository of the working tree as it is, with any changes that are not committed.
fn snapshot(repository: &Path) -> Result<&Path> {
    run(Command::new("git").args(["init", "--quiet", "--bare"]).arg(repository))?;
    for step in [
        &["add", "--all"][..],
        &["-c", "user.name=tamiz", "-c", "user.email=", "commit", "--quiet", "--message=Snapshot"],
    ] {
        run(Command::new("git")
            .args(step)
            .env("GIT_DIR", repository)
            .env("GIT_WORK_TREE", root())
            .current_dir(root()))?;
    }
    Ok(repository)
}

/// Runs the README's example on the umbrella crate, and a fit on each algorithm crate alone.
fn use_crates(project: &Path, source: &str) -> Result<()> {
    let readme = fs::read_to_string(root().join("README.md"))?;
    let example = readme.split("```rust,no_run\n").nth(1).and_then(|rest| rest.split("```").next());
    let alone = ALONE.map(|(name, learner)| {
        let fit = format!("{learner}::new().fit(&data).unwrap().predict(&data).unwrap()");
        let body = format!("let data = datasets::iris(); assert!(accuracy(data.labels(), {fit}).unwrap() > 0.9);");
        (name, format!("use {}::prelude::*;\nfn main() {{ {body} }}\n", name.replace('-', "_")))
    });
    fs::create_dir_all(project.join("src"))?;
    fs::copy(root().join("crates/core/data/penguins.csv"), project.join("penguins.csv"))?;
    for (name, main) in
        std::iter::once(("tamiz", example.context("the README has no example")?.to_owned())).chain(alone)
    {
        let manifest =
            format!("[package]\nname = \"newcomer\"\nedition = \"2024\"\n[dependencies]\n{name} = {source}\n");
        fs::write(project.join("Cargo.toml"), manifest).and_then(|()| fs::write(project.join("src/main.rs"), main))?;
        run(&mut cargo(project, &["run"]))?;
    }
    Ok(())
}

/// Installs the program, and opens the model that the README's example saved.
fn install(project: &Path, source: &[&str]) -> Result<()> {
    run(cargo(project, &["install", "--debug", "--root", "installed"]).args(source))?;
    run(Command::new(project.join("installed/bin/tamiz"))
        .args(["evaluate", "penguins.tamiz", "penguins.csv"])
        .current_dir(project))
}
