//! The shapes that a kernel crate can have.

use crate::project::{Project, assert_value, cuda_std, kernel, shared_target};
use crate::tools::{Run, assert_has};

#[test]
fn a_cdylib_and_its_cdylib_dependency_both_give_kernels() {
    let library = format!("[lib]\ncrate-type = ['cdylib', 'rlib']\n{}", cuda_std());
    let project = Project::new("cdylib", "");
    let rest = format!("{library}more.path = '../more'\n");
    project.package("kernels", &rest, &(kernel("1001") + "use more as _;"));
    let value = "2000 + option_env!(\"MORE\").is_some() as u32";
    project.package("more", &library, &kernel(value).replace("store", "more"));
    let ptx = project.run().ptx;
    assert_has(&ptx, &[".entry store(", ".entry more("]);
    assert_value(&ptx, 1001);
    assert_value(&ptx, 2000);
    assert!(!project.run().rebuilt);
    assert_value(&project.cargo("run").env("MORE", "").succeeds().out, 2001);

    project.replace("kernels/Cargo.toml", ", 'rlib'", "");
    assert_eq!(project.run().ptx, ptx);
}

#[test]
fn the_implied_attributes_may_be_written_too() {
    let body = r#"
#[cuda_std::kernel]
pub unsafe fn k() {
    unsafe { core::arch::asm!("membar.cta;") };
}"#;
    let project = Project::new("attributes", "");
    for attributes in [
        "",
        "#![no_std]\n#![feature(asm_experimental_arch)]",
        "#![cfg_attr(\n    target_os = \"cuda\",\n    no_std,\n    feature(asm_experimental_arch)\n)]",
        "#![forbid(unstable_features)]\n// #![feature(asm_experimental_arch)]",
    ] {
        let source = format!("#![deny(warnings, unused)]\n{attributes}\n{body}");
        project.write("kernels/src/lib.rs", &source);
        let said = project.driver(&shared_target()).succeeds();
        assert_has(&said.out, &["membar.cta;"]);
        assert_eq!(said.err, "", "with {attributes}");
    }
}

#[test]
fn a_build_scripts_probe_finds_no_arm_assembly() {
    let script = r##"fn main() {
        let var = |name: &str| std::env::var(name).unwrap();
        let probe = var("OUT_DIR") + "/probe.rs";
        let compiles = |body: &str| {
            std::fs::write(&probe, format!("#![no_std] pub unsafe fn f() {{ {body} }}")).unwrap();
            let mut rustc = std::process::Command::new(var("RUSTC_WRAPPER"));
            rustc.args([&var("RUSTC"), &probe, "--crate-type=lib", "--target", &var("TARGET")]);
            rustc.args(["--out-dir", &var("OUT_DIR")]);
            rustc.args(var("CARGO_ENCODED_RUSTFLAGS").split('\x1f')).status().unwrap().success()
        };
        assert!(compiles("") && !compiles(r#"core::arch::asm!("clrex")"#));
    }"##;
    let project = Project::bare("probe", "1001");
    project.write("kernels/build.rs", script);
    assert_value(&project.driver(&shared_target()).succeeds().out, 1001);
}

#[test]
fn a_crate_without_kernels_is_a_warning() {
    let project = Project::new("no-kernels", "use cuda_std as _;");
    let said = project.driver(&shared_target()).succeeds();
    assert_has(&said.err, &["no `#[kernel]` function"]);
}

#[test]
fn one_barrier_in_the_source_is_one_in_the_ptx() {
    let source = r#"
#[cuda_std::kernel]
pub unsafe fn k(to: *mut u32) {
    let first = cuda_std::thread::thread_idx_x() == 0;
    if first { unsafe { to.write_volatile(1) } }
    BARRIER;
    if first { unsafe { to.write_volatile(2) } }
}"#;
    let by_hand = r#"unsafe { core::arch::asm!("bar.sync 0;") }"#;
    for barrier in ["cuda_std::thread::sync_threads()", by_hand] {
        let project = Project::new("barrier", &source.replace("BARRIER", barrier));
        let ptx = project.driver(&shared_target()).succeeds().out;
        let count = ptx.matches("bar.sync").count() + ptx.matches("barrier.sync").count();
        assert_eq!(count, 1, "{ptx}");
    }
}
