//! Which programs to build.

use std::env;
use std::ops::Range;

pub const VARIABLE: &str = "WARPSMITH_SEEDS";

/// The range in [`VARIABLE`], or the few that every test run takes.
pub fn chosen() -> Result<Range<u64>, String> {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let Ok(text) = env::var(VARIABLE) else {
        return Ok(0..40);
    };
    let ends = text.split_once("..");
    ends.and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?))
        .filter(|seeds| !seeds.is_empty())
        .ok_or_else(|| format!("{VARIABLE} is `{text}`, and must be a range such as `0..2000`"))
}
