//! Writes a random program for each seed.

use std::path::PathBuf;
use std::{env, fs};

mod grammar;
mod program;
mod seeds;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seeds = seeds::chosen()?;
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let mut source = String::new();
    for seed in seeds.clone() {
        // In a file of its own, it has the same lines whichever others are built with it.
        let file = format!("p{seed}.generated.rs");
        fs::write(out_dir.join(&file), program::write(seed))?;
        source += &format!("include!({file:?});\n");
    }
    let table: String = seeds
        .map(|seed| format!("({seed}, p{seed}::program), "))
        .collect();
    source += &format!(
        "#[cfg(not(target_os = \"cuda\"))] pub static PROGRAMS: &[(u64, Program)] = &[{table}];\n"
    );
    Ok(fs::write(out_dir.join("programs.rs"), source)?)
}
