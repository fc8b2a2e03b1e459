//! What the PTX and its manifest say. No test here needs a device.

use warpsmith_ptx::manifest::{Kernel, Manifest, ParamKind};
use warpsmith_tests::ptx_of;

use crate::barriers::SWAPS;

/// A kernel's text, from its parameters to its closing brace.
fn text(kernel: &str) -> &'static str {
    let (_, rest) = ptx_of(kernel)
        .split_once(&format!(".entry {kernel}("))
        .unwrap();
    rest.split_once("\n}").unwrap().0
}

/// A kernel's opcodes that start with `prefix`, in order.
fn opcodes(kernel: &str, prefix: &str) -> Vec<&'static str> {
    let code = text(kernel)
        .lines()
        .filter_map(|line| line.split("//").next());
    let words = code.flat_map(|line| line.split([' ', '\t', ';']));
    words.filter(|word| word.starts_with(prefix)).collect()
}

/// A kernel's PTX parameters, each as its type or as the alignment and size of its bytes.
fn params(kernel: &str) -> Vec<String> {
    let (list, _) = text(kernel).split_once(')').unwrap();
    let describe = |param: &str| {
        let words: Vec<&str> = param.split([' ', '[', ']']).collect();
        match words[..] {
            [".param", ".align", align, ".b8", _, size, ..] => format!("{size} aligned to {align}"),
            _ => words[1].trim_start_matches('.').to_owned(),
        }
    };
    list.split_terminator(',')
        .map(str::trim)
        .map(describe)
        .collect()
}

fn described(kernel: &str) -> Kernel {
    let kernels = Manifest::from_ptx(ptx_of(kernel)).unwrap().unwrap().kernels;
    kernels.into_iter().find(|one| one.name == kernel).unwrap()
}

#[test]
fn one_barrier_in_the_source_is_one_in_the_ptx() {
    for kernel in SWAPS {
        assert_eq!(opcodes(kernel, "bar.").len(), 1, "{}", text(kernel));
    }
    assert_eq!(opcodes("reducing_barriers", "bar.").len(), 3);
    assert_eq!(opcodes("tiled_products", "bar.").len(), 2);
}

#[test]
fn a_value_is_one_parameter_of_its_size() {
    for (name, expected) in [
        ("u8", "u8"),
        ("i8", "u8"),
        ("bool", "u8"),
        ("u16", "u16"),
        ("i16", "u16"),
        ("u32", "u32"),
        ("i32", "u32"),
        ("char", "u32"),
        ("u64", "u64"),
        ("i64", "u64"),
        ("usize", "u64"),
        ("isize", "u64"),
        ("f32", "f32"),
        ("f64", "f64"),
        ("u128", "16 aligned to 16"),
        ("i128", "16 aligned to 16"),
        ("bytes", "3 aligned to 1"),
        ("matrix", "120 aligned to 8"),
        ("padded", "32 aligned to 16"),
        ("pair", "8 aligned to 4"),
        ("aligned", "64 aligned to 32"),
        ("body", "112 aligned to 16"),
        ("figure", "16 aligned to 8"),
    ] {
        assert_eq!(
            params(&format!("echo_{name}")),
            ["u8", expected, "u8", "u64", "u64"],
            "{name}"
        );
    }
}

#[test]
fn slices_take_two_parameters_references_one_and_empty_types_none() {
    assert_eq!(params("slices"), ["u64"; 5]);
    assert_eq!(params("cells"), ["u64"; 4]);
    assert_eq!(params("references"), ["u64"; 3]);
    assert_eq!(params("zero_sized"), ["u16", "u16", "u64"]);
    assert_eq!(params("nothing"), [""; 0]);
}

#[test]
fn the_manifest_describes_each_rust_parameter() {
    use ParamKind::*;
    let check = |kernel, expected: &[(&str, &str, ParamKind, bool, u64)]| {
        let params = described(kernel).params;
        let found = params
            .iter()
            .map(|p| (&*p.name, &*p.rust_type, p.kind, p.writable, p.size));
        assert_eq!(Vec::from_iter(found), expected);
    };
    check(
        "slices",
        &[
            ("plain", "&'a [u32]", Slice, false, 4),
            ("alias", "Samples<'b>", Slice, false, 2),
            ("out", "*mut [u64; 4]", Pointer, true, 32),
        ],
    );
    check(
        "cells",
        &[
            ("counters", "&[AtomicU32]", Slice, true, 4),
            ("cells", "&[UnsafeCell<u32>]", Slice, true, 4),
        ],
    );
    check(
        "patterns",
        &[
            ("Pair(count, _)", "Pair", Value, false, 8),
            ("[first, .., last]", "[u32; 4]", Value, false, 16),
            ("&pointee", "&u32", Reference, false, 4),
            ("type", "u32", Value, false, 4),
            ("out", "*mut [u32; 5]", Pointer, true, 20),
        ],
    );
}

#[test]
fn the_manifest_gives_each_kernels_needs() {
    let needs = |kernel| {
        let kernel = described(kernel);
        (kernel.shared_bytes, kernel.dynamic_shared, kernel.recursive)
    };
    assert_eq!(needs("transpose_tiles"), (5 * 9 * 8, false, false));
    assert_eq!(needs("reverse_in_dynamic"), (0, true, false));
    assert_eq!(needs("recursive"), (0, false, true));
    assert_eq!(described("twin_a").stack_bytes, 0);
    assert!(described("change_copy").stack_bytes >= 64);
}

#[test]
fn only_memory_that_cannot_change_is_read_through_the_read_only_cache() {
    for kernel in ["load_slice", "load_reference"] {
        assert_eq!(opcodes(kernel, "ld.global.nc").len(), 1, "{}", text(kernel));
    }
    for name in [
        "unsafe_cells",
        "cell",
        "beside_cell",
        "atomics",
        "atomics_plainly",
        "pointer",
    ] {
        let loads = opcodes(&format!("load_{name}"), "ld.");
        let global = Vec::from_iter(loads.iter().filter(|load| load.contains(".global")));
        assert!(
            global.len() == 1 && !global[0].contains(".nc"),
            "{name}: {loads:?}"
        );
    }
}

#[test]
fn launch_bounds_become_directives() {
    assert!(text("bounded").contains("\n.maxntid 96\n.minnctapersm 2\n"));
    assert!(!text("twin_a").contains(".maxntid"));
    let kernel = described("bounded");
    assert_eq!((kernel.max_threads, kernel.min_blocks), (Some(96), Some(2)));
}

#[test]
fn each_qualifier_leaves_its_mark() {
    let ptx = ptx_of("qualified");
    let declares = |directive: &str, name: &str| {
        ptx.lines()
            .any(|line| line.trim_start().starts_with(directive) && line.contains(name))
    };
    assert!(declares(".visible .entry", " qualified("));
    assert!(declares(".shared", "qualified$TILE[160]"));
    assert!(declares(".const", "WEIGHTS[12]"));
    assert!(declares(".visible .const", " COEFFICIENTS["));
    assert!(declares(".visible .global", " BALANCE["));
    assert!(declares(".visible .func", " kept_for_linking("));
    assert!(declares(".func", "never_inlined"));
    assert!(!declares(".func", "always_inlined"));
    let is_call = |line: &&str| line.contains("call") && line.contains("never_inlined");
    assert_eq!(ptx.lines().filter(is_call).count(), 1);
    assert!(!ptx.contains("host_only"));
}

#[test]
fn the_ranges_of_the_built_in_values_remove_bounds_checks() {
    assert_eq!(opcodes("within_ranges", "call"), [""; 0]);
    assert_eq!(opcodes("beyond_range", "call").len(), 1);
}

#[test]
fn atomics_keep_their_ordering_and_scope() {
    for (kernel, scope) in [
        ("block_f32", "cta"),
        ("device_f32", "gpu"),
        ("system_f32", "sys"),
    ] {
        for space in ["global", "shared"] {
            for (start, end) in [
                ("st.release", "b32"),
                ("ld.acquire", "b32"),
                ("ld.relaxed", "b32"),
                ("atom.relaxed", "add.f32"),
                ("atom.acq_rel", "add.f32"),
                ("atom.acquire", "and.b32"),
                ("atom.release", "or.b32"),
            ] {
                let opcode = format!("{start}.{scope}.{space}.{end}");
                assert!(
                    !opcodes(kernel, &opcode).is_empty(),
                    "{kernel} lacks {opcode}"
                );
            }
        }
        // `SeqCst` needs a fence as well.
        assert!(!opcodes(kernel, &format!("fence.sc.{scope}")).is_empty());
    }
    assert_eq!(
        opcodes("post_acq_rel", "atom"),
        ["atom.acq_rel.sys.global.add.u32"]
    );
    for ty in ["u8", "i16", "u32", "i64"] {
        let updates = opcodes(&format!("atomics_{ty}"), "atom.");
        assert!(
            !updates.is_empty() && updates.iter().all(|update| update.contains(".sys.")),
            "{updates:?}"
        );
    }
}

#[test]
fn fences_keep_their_scope() {
    for (name, fence) in [
        ("block", "fence.sc.cta"),
        ("grid", "fence.sc.gpu"),
        ("device", "fence.sc.gpu"),
        ("system", "fence.sc.sys"),
        ("core", "fence.acq_rel.sys"),
    ] {
        assert_eq!(opcodes(&format!("post_{name}_fence"), "fence"), [fence; 2]);
    }
}

#[test]
fn unrolling_hints_take_effect() {
    let words_loaded = |kernel| -> usize {
        let width = |load: &str| {
            [(".v4", 4), (".v2", 2)]
                .iter()
                .find(|(v, _)| load.contains(v))
                .map_or(1, |v| v.1)
        };
        opcodes(kernel, "ld.global").into_iter().map(width).sum()
    };
    assert!(words_loaded("unroll_unasked") < 1000);
    assert_eq!(words_loaded("unroll_fully"), 1000);
    // What is left over may take a loop of its own.
    assert!((3..6).contains(&words_loaded("unroll_by_three")));
    assert!((17..32).contains(&words_loaded("unroll_by_sixteen")));
    assert_eq!(words_loaded("unroll_never"), 1);
    assert!(text("unroll_never").contains(".pragma \"nounroll\""));
}

#[test]
fn the_aids_for_debugging_are_their_instructions() {
    assert_eq!(opcodes("clocks", "pmevent").len(), 8);
    assert_eq!(opcodes("clocks", "brkpt").len(), 1);
}
