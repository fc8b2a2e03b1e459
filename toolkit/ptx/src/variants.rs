//! One file that holds a module's PTX for several architectures, and the choice among them.
//!
//! The first variant is plain PTX, and the index and the other variants are comments. So a loader
//! that knows nothing of the format gets the first. `docs/architecture.md` describes it.

use std::borrow::Cow;
use std::fmt;

use miniserde::{Deserialize, Serialize, json};

/// The format version that this crate writes, and the newest that it reads.
pub const VERSION: u32 = 1;

const PREFIX: &str = "// warpsmith-variants: ";
/// Starts each line of every variant but the first.
const HIDDEN: &str = "//|";

/// Which devices a target runs on, from the most to the fewest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Later,
    Family,
    Exact,
}

/// A PTX target. Of two that a device runs, the greater suits it better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    // First, because a suffix is asked for to get instructions that no plain target has.
    reach: Reach,
    capability: (u32, u32),
}

impl Target {
    /// Reads a name such as `sm_80`, `sm_100f` or `sm_90a`.
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.strip_prefix("sm_")?;
        let (digits, reach) = match (name.strip_suffix('f'), name.strip_suffix('a')) {
            (Some(digits), _) => (digits, Reach::Family),
            (_, Some(digits)) => (digits, Reach::Exact),
            _ => (name, Reach::Later),
        };
        let number: u32 = digits.parse().ok()?;
        let capability = (number / 10, number % 10);
        Some(Self { reach, capability })
    }

    /// Whether a device of this compute capability can run PTX for the target.
    pub fn runs_on(self, device: (u32, u32)) -> bool {
        match self.reach {
            Reach::Later => device >= self.capability,
            Reach::Family => device >= self.capability && device.0 == self.capability.0,
            Reach::Exact => device == self.capability,
        }
    }
}

/// A module's PTX for one architecture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant<'a> {
    /// Its `.target`, such as `sm_90a`.
    pub target: String,
    /// Its `.version`, as major and minor.
    pub isa: (u32, u32),
    text: &'a str,
    hidden: bool,
}

impl<'a> Variant<'a> {
    /// Describes `ptx`, whose directives give this target and ISA version.
    pub fn new(target: String, isa: (u32, u32), ptx: &'a str) -> Self {
        Self {
            target,
            isa,
            text: ptx,
            hidden: false,
        }
    }

    /// Its PTX, as a build for its architecture alone would give it.
    pub fn ptx(&self) -> Cow<'a, str> {
        if !self.hidden {
            return self.text.into();
        }
        let lines = self.text.split_inclusive('\n');
        lines.map(|line| &line[HIDDEN.len()..]).collect()
    }
}

#[derive(Serialize, Deserialize)]
struct Index {
    version: u32,
    variants: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    target: String,
    isa: (u32, u32),
    /// Not bytes, which change if a checkout converts the line ends.
    lines: usize,
}

/// The file that holds `variants`. One alone stays plain PTX.
pub fn join(variants: &[Variant<'_>]) -> String {
    if let [only] = variants {
        return only.ptx().into_owned();
    }
    let (mut entries, mut body) = (Vec::new(), String::new());
    for variant in variants {
        let start = if entries.is_empty() { "" } else { HIDDEN };
        let ptx = variant.ptx();
        body.extend(ptx.lines().flat_map(|line| [start, line, "\n"]));
        entries.push(Entry {
            target: variant.target.clone(),
            isa: variant.isa,
            lines: ptx.lines().count(),
        });
    }
    let index = json::to_string(&Index {
        version: VERSION,
        variants: entries,
    });
    format!("{PREFIX}{index}\n{body}")
}

/// The variants in `file`, or `None` if it is plain PTX.
pub fn split(file: &str) -> Result<Option<Vec<Variant<'_>>>, FormatError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let Some(rest) = file.strip_prefix(PREFIX) else {
        return Ok(None);
    };
    let (index, mut rest) = rest.split_once('\n').ok_or(FormatError::Damaged)?;
    if let Ok(Versioned { version }) = json::from_str(index)
        && version > VERSION
    {
        return Err(FormatError::TooNew(version));
    }
    let index: Index = json::from_str(index).map_err(|_| FormatError::Damaged)?;
    let mut variants = Vec::new();
    for Entry { target, isa, lines } in index.variants {
        let (hidden, text) = (!variants.is_empty(), rest);
        for _ in 0..lines {
            let line = rest.split_once('\n');
            let line = line.filter(|(line, _)| line.starts_with(HIDDEN) == hidden);
            (_, rest) = line.ok_or(FormatError::Damaged)?;
        }
        variants.push(Variant {
            target,
            isa,
            text: &text[..text.len() - rest.len()],
            hidden,
        });
    }
    match variants.is_empty() || !rest.trim().is_empty() {
        true => Err(FormatError::Damaged),
        false => Ok(Some(variants)),
    }
}

/// Those of `variants` that a device of this compute capability runs, the best first.
pub fn ranked<'v, 'a>(variants: &'v [Variant<'a>], device: (u32, u32)) -> Vec<&'v Variant<'a>> {
    let target = |variant: &&Variant<'_>| Target::parse(&variant.target);
    let runs = |variant: &&Variant<'_>| target(variant).is_some_and(|one| one.runs_on(device));
    let mut fitting: Vec<_> = variants.iter().filter(runs).collect();
    fitting.sort_by_key(|variant| std::cmp::Reverse(target(variant)));
    fitting
}

/// Why a file of variants could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FormatError {
    /// Its index is unreadable, or does not match what follows.
    Damaged,
    /// It has this version, which is newer than [`VERSION`].
    TooNew(u32),
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged => f.write_str(
                "the PTX does not match its `warpsmith-variants` line: it was edited or cut short\n\
                 help: build it again",
            ),
            Self::TooNew(version) => write!(
                f,
                "the PTX holds several architectures in format version {version}, and this program \
                 reads up to {VERSION}\nhelp: update Warpsmith"
            ),
        }
    }
}

impl std::error::Error for FormatError {}

#[cfg(test)]
mod tests {
    use super::*;

    /// As version 1 stores it.
    const FILE: &str = "// warpsmith-variants: {\"version\":1,\"variants\":[\
        {\"target\":\"sm_75\",\"isa\":[7,8],\"lines\":2},\
        {\"target\":\"sm_90a\",\"isa\":[8,2],\"lines\":3}]}\n\
        // old\n.target sm_75\n//|// né\n//|\n//|.target sm_90a\n";
    const PARTS: [&str; 2] = ["// old\n.target sm_75\n", "// né\n\n.target sm_90a\n"];

    fn parts(file: &str) -> Vec<String> {
        let variants = split(file).unwrap().unwrap();
        variants.iter().map(|one| one.ptx().into()).collect()
    }

    #[test]
    fn variants_come_back_as_they_went_in() {
        let variants = [
            Variant::new("sm_75".into(), (7, 8), PARTS[0]),
            Variant::new("sm_90a".into(), (8, 2), PARTS[1]),
        ];
        assert_eq!(join(&variants), FILE);
        assert_eq!(parts(FILE), PARTS);
        let crlf = |text: &str| text.replace('\n', "\r\n");
        assert_eq!(parts(&crlf(FILE)), PARTS.map(crlf));
        assert_eq!(parts(&FILE.replace("\"isa", "\"new\":0,\"isa")), PARTS);

        assert_eq!(join(&variants[..1]), PARTS[0]);
        assert_eq!(split(PARTS[0]), Ok(None));
    }

    #[test]
    fn a_damaged_or_newer_file_is_refused() {
        let cuts = (PREFIX.len()..FILE.len()).filter_map(|end| FILE.get(..end));
        let edits = [
            ("// old\n", ""),
            ("// old\n", "//\n//\n"),
            ("//|\n", "\n"),
            ("//|\n", "//|\n//|\n"),
            (":3", ":18446744073709551615"),
        ];
        let edited = edits.map(|(old, new)| FILE.replace(old, new));
        let empty = format!("{PREFIX}{{\"version\":1,\"variants\":[]}}\n");
        for file in cuts.chain(edited.iter().chain([&empty]).map(String::as_str)) {
            assert_eq!(split(file), Err(FormatError::Damaged), "{file}");
        }
        let newer = format!("{PREFIX}{{\"version\":2}}\n");
        assert_eq!(split(&newer), Err(FormatError::TooNew(2)));
    }

    #[test]
    fn the_narrowest_and_then_the_newest_target_is_best() {
        let names = "sm_80 sm_103 sm_75 sm_100f sm_90a sm_100a sm_120f sm_121f sm_130z";
        let variants = Vec::from_iter(
            names
                .split(' ')
                .map(|name| Variant::new(name.into(), (9, 0), "")),
        );
        for (device, expected) in [
            ((7, 0), ""),
            ((8, 9), "sm_80 sm_75"),
            ((9, 0), "sm_90a sm_80 sm_75"),
            ((10, 0), "sm_100a sm_100f sm_80 sm_75"),
            ((10, 3), "sm_100f sm_103 sm_80 sm_75"),
            ((12, 0), "sm_120f sm_103 sm_80 sm_75"),
            ((12, 1), "sm_121f sm_120f sm_103 sm_80 sm_75"),
            ((13, 0), "sm_103 sm_80 sm_75"),
        ] {
            let found = Vec::from_iter(ranked(&variants, device).iter().map(|one| &*one.target));
            assert_eq!(found.join(" "), expected, "{device:?}");
        }
    }
}
