//! Errors, shown as rustc shows its own.

use std::path::Path;
use std::{fmt, fs};

use crate::llvm::Frame;

/// Why the backend stopped.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The kernels cannot run on a GPU.
    Rejected(Vec<Fault>),
    /// LLVM gave up, with this message.
    Llvm(String),
    /// The toolchain or a file is at fault.
    Unusable(String),
}

/// One thing that is wrong with the kernels.
#[derive(Debug, PartialEq)]
pub(crate) struct Fault {
    pub(crate) message: String,
    pub(crate) at: Option<Frame>,
    pub(crate) help: String,
}

impl Fault {
    pub(crate) fn new(message: String, at: Option<Frame>, help: &str) -> Self {
        Self {
            message,
            at,
            help: help.to_owned(),
        }
    }
}

impl Failure {
    /// Fails unless `faults` is empty.
    pub(crate) fn check(faults: Vec<Fault>) -> Result<(), Self> {
        if faults.is_empty() {
            Ok(())
        } else {
            Err(Self::Rejected(faults))
        }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Rejected(vec![fault])
    }
}

/// A message from LLVM.
impl From<String> for Failure {
    fn from(said: String) -> Self {
        Self::Llvm(said)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected(faults) => faults.iter().try_for_each(|fault| writeln!(f, "{fault}\n")),
            Self::Llvm(text) | Self::Unusable(text) => f.write_str(text),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "error: {}", self.message)?;
        if let Some(Frame {
            directory,
            file,
            line,
            column,
        }) = &self.at
        {
            let margin = " ".repeat(line.to_string().len());
            writeln!(f, "{margin}--> {file}:{line}:{column}")?;
            let source = fs::read_to_string(Path::new(directory).join(file)).unwrap_or_default();
            if let Some(text) = source.lines().nth(line.saturating_sub(1) as usize) {
                writeln!(
                    f,
                    "{margin} |\n{line} | {text}\n{margin} | {:>1$}",
                    "^", *column as usize
                )?;
            }
        }
        write!(f, "help: {}", self.help)
    }
}
