//! The few directives of any compiler's PTX that a load's errors need.

/// The words of `ptx`, outside `//` comments.
fn words(ptx: &str) -> impl Iterator<Item = &str> {
    let code = ptx.lines().filter_map(|line| line.split("//").next());
    code.flat_map(|line| line.split([' ', '\t', ',', '(', '{']))
        .filter(|word| !word.is_empty())
}

/// The word after each use of `directive`.
fn operands<'a>(ptx: &'a str, directive: &'a str) -> impl Iterator<Item = &'a str> {
    let mut words = words(ptx);
    std::iter::from_fn(move || {
        words.find(|word| *word == directive)?;
        words.next()
    })
}

/// The kernels' names, sorted.
pub(crate) fn entries(ptx: &str) -> Vec<String> {
    let mut names: Vec<_> = operands(ptx, ".entry").map(String::from).collect();
    names.sort();
    names.dedup();
    names
}

/// The version of the PTX ISA.
pub(crate) fn version(ptx: &str) -> Option<(u32, u32)> {
    let (major, minor) = operands(ptx, ".version").next()?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// The first CUDA version whose driver reads the ISA version `isa`.
pub(crate) fn first_cuda_for(isa: (u32, u32)) -> Option<(u32, u32)> {
    match isa {
        // CUDA 12.6 brought no new ISA.
        (8, minor @ 6..) => Some((12, minor.checked_add(1)?)),
        (major @ 7..=9, minor) => Some((major + 4, minor)),
        _ => None,
    }
}

/// The PTX's target, such as `sm_90a`, if a device of this compute capability cannot run it.
pub(crate) fn target_beyond(ptx: &str, capability: (u32, u32)) -> Option<&str> {
    let target = operands(ptx, ".target").next()?;
    let runs = warpsmith_ptx::variants::Target::parse(target)?.runs_on(capability);
    (!runs).then_some(target)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_are_found_outside_comments() {
        let ptx = "// .version 1.0 .entry no\r\n.version 8.7\r\n.visible .entry b(\n.entry\n\ta()";
        assert_eq!(entries(ptx), ["a", "b"]);
        assert_eq!(version(ptx), Some((8, 7)));
        assert_eq!(version(".version"), None);
    }

    #[test]
    fn isa_versions_map_to_cuda_versions() {
        let isa = [(7, 8), (8, 5), (8, 7), (9, 0)];
        let cuda = [(11, 8), (12, 5), (12, 8), (13, 0)];
        assert_eq!(isa.map(first_cuda_for), cuda.map(Some));
    }

    #[test]
    fn suffixes_narrow_a_target() {
        for (target, capability, runs) in [
            ("sm_75, debug", (9, 0), true),
            ("sm_90", (8, 9), false),
            ("sm_90a", (9, 0), true),
            ("sm_90a", (10, 0), false),
            ("sm_100f", (10, 3), true),
            ("sm_100f", (12, 0), false),
        ] {
            let ptx = format!(".target {target}");
            assert_eq!(target_beyond(&ptx, capability).is_none(), runs, "{target}");
        }
    }
}
