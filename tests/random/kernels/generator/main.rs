//! Writes a random program for each seed.

use std::path::PathBuf;
use std::{env, fs};

mod grammar;
mod program;
mod seeds;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seeds = seeds::chosen()?;
    let mut source: String = seeds.clone().map(program::write).collect();
    let table: String = seeds
        .map(|seed| format!("({seed}, p{seed}::program), "))
        .collect();
    source += &format!(
        "#[cfg(not(target_os = \"cuda\"))] pub static PROGRAMS: &[(u64, Program)] = &[{table}];\n"
    );
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    Ok(fs::write(out_dir.join("programs.rs"), source)?)
}
