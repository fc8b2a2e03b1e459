//! `cargo xtask assemble`: NVIDIA's assembler judges all of the repository's PTX.
//!
//! The PTX that the build scripts made is assembled for three architectures, as a driver would on
//! each. Every kernel crate is then built for a fourth, where `cfg`s and LLVM choose other code.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use cargo_metadata::{Message, Metadata};
use cuda_builder::{CudaBuilder, NvvmArch};
use rayon::prelude::*;
use warpsmith_ptx::variants::{self, Target};

use crate::repo;

const OLDER: [(&str, (u32, u32)); 3] = [("sm_75", (7, 5)), ("sm_80", (8, 0)), ("sm_90", (9, 0))];
/// `tests/compat` builds for this one too, so `cuda_std` is compiled for it once.
const NEWEST: NvvmArch = NvvmArch::Compute100f;

/// One PTX module.
struct Module {
    name: String,
    ptx: String,
}

pub fn run() -> Result<()> {
    let ptxas = env::var_os("PTXAS").unwrap_or("ptxas".into());
    repo::require(
        &ptxas,
        "install the CUDA toolkit or the Python package `nvidia-cuda-nvcc`, then put `ptxas` on \
         the PATH or name it in PTXAS",
    )?;
    let metadata = repo::metadata()?;
    let mut modules = from_build_scripts(&metadata)?;
    let folder = metadata.target_directory.join("cuda-builder");
    for package in repo::kernel_crates(&metadata) {
        let path = package.manifest_path.with_file_name("");
        modules.push(build(path.as_ref(), NEWEST, folder.as_ref())?);
    }
    for example in repo::examples()? {
        let path = example.join("kernels");
        for arch in [NvvmArch::default(), NEWEST]
            .iter()
            .filter(|_| path.is_dir())
        {
            modules.push(build(&path, *arch, folder.as_ref())?);
        }
    }

    let mut jobs = Vec::new();
    for module in &modules {
        jobs.extend(targets(module)?.into_iter().map(|sm| (module, sm)));
    }
    let failed = jobs
        .par_iter()
        .with_max_len(1)
        .filter(|(Module { name, ptx }, sm)| {
            let outcome = assemble(&ptxas, ptx, sm);
            match &outcome {
                Ok(kernels) => println!("{name:40} {sm:7} ok, kernels: {kernels}"),
                Err(error) => eprintln!("{name:40} {sm:7} FAILED\n{error:#}"),
            }
            outcome.is_err()
        });
    let (failures, total) = (failed.count(), jobs.len());
    ensure!(
        failures == 0,
        "{failures} of {total} modules did not assemble cleanly"
    );
    Ok(())
}

/// The PTX in the output folders of the workspace's build scripts.
fn from_build_scripts(metadata: &Metadata) -> Result<Vec<Module>> {
    let mut cargo = repo::cargo(repo::root());
    // With the tests, since a package that has nothing else runs its script for them alone.
    cargo.args([
        "build",
        "--workspace",
        "--all-targets",
        "--message-format=json-render-diagnostics",
    ]);
    let mut modules = Vec::new();
    for message in Message::parse_stream(&repo::output(&mut cargo)?.stdout[..]) {
        let Message::BuildScriptExecuted(script) = message? else {
            continue;
        };
        let Some(package) = metadata
            .packages
            .iter()
            .find(|one| one.id == script.package_id && !repo::is_large(one))
        else {
            continue;
        };
        let is_ptx = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "ptx");
        for path in repo::list(script.out_dir.as_ref())?
            .into_iter()
            .filter(is_ptx)
        {
            let name = format!(
                "{} {}",
                package.name,
                path.file_name().unwrap_or_default().display()
            );
            let file = fs::read_to_string(&path)?;
            let parts = match variants::split(&file)? {
                Some(all) => all.iter().map(|variant| variant.ptx().into()).collect(),
                None => vec![file],
            };
            modules.extend(parts.into_iter().map(|ptx| Module {
                name: name.clone(),
                ptx,
            }));
        }
    }
    ensure!(!modules.is_empty(), "no build script made any PTX");
    Ok(modules)
}

/// Builds the crate at `path`, with all of its features.
fn build(path: &Path, arch: NvvmArch, folder: &Path) -> Result<Module> {
    let name = path.strip_prefix(repo::root())?.display().to_string();
    let built = CudaBuilder::new(path)
        .arch(arch)
        .build_args(&["--all-features"])
        .target_dir(folder)
        .build()
        .map_err(|error| anyhow!("cannot build {name} for {arch}: {error}"))?;
    let ptx = fs::read_to_string(built)?;
    Ok(Module { name, ptx })
}

/// The module's own target, and those of [`OLDER`] that can run it.
fn targets(Module { name, ptx }: &Module) -> Result<Vec<&str>> {
    let own = ptx.lines().find_map(|line| line.strip_prefix(".target "));
    let (own, target) = (own.zip(own.and_then(Target::parse)))
        .with_context(|| format!("{name} names no target"))?;
    let is_other = |(sm, device): &(&str, _)| target.runs_on(*device) && !own.starts_with(sm);
    let others = OLDER.into_iter().filter(is_other).map(|(sm, _)| sm);
    Ok([own].into_iter().chain(others).collect())
}

/// Assembles `ptx` for `sm`, and counts its kernels.
fn assemble(ptxas: &OsStr, ptx: &str, sm: &str) -> Result<usize> {
    let folder = tempfile::tempdir()?;
    let [cubin, source] = ["module.cubin", "module.ptx"].map(|name| folder.path().join(name));
    fs::write(&source, ptx)?;
    let mut command = Command::new(ptxas);
    command
        .args(["--gpu-name", sm, "--output-file"])
        .args([cubin, source]);
    let output = repo::output(&mut command)?;
    // It prints nothing about PTX that it has no quarrel with.
    let remarks = [output.stdout, output.stderr].concat();
    ensure!(
        remarks.is_empty(),
        "{}",
        String::from_utf8_lossy(&remarks).trim_end()
    );

    let kernels = ptx.matches(".entry ").count();
    ensure!(kernels > 0, "it has no kernels");
    Ok(kernels)
}
