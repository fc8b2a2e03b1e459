//! Two shell scripts that the nested cargo runs in place of other programs.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Doing, Result};
use crate::files;

/// Cargo links a `cdylib` dependency although nothing uses the result, so an empty file will do.
const LINKER: &str = r#"#!/bin/sh
while [ $# -gt 0 ]; do
    if [ "$1" = -o ]; then : >"$2"; fi
    shift
done
"#;

pub(crate) const WRAPPER: &str = include_str!("rustc-wrapper.sh");

/// Writes the linker's stand-in to `dir`.
pub(crate) fn linker(dir: &Path) -> Result<PathBuf> {
    install(dir.join("no-linker"), LINKER)
}

/// Writes rustc's wrapper to `dir`.
pub(crate) fn wrapper(dir: &Path) -> Result<PathBuf> {
    install(dir.join("rustc-wrapper"), WRAPPER)
}

fn install(path: PathBuf, script: &str) -> Result<PathBuf> {
    files::write_if_changed(&path, script.as_bytes()).doing("write", &path)?;
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .doing("write", &path)?;
    Ok(path)
}
