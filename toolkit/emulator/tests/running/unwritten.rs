//! Never-written memory matters when it decides something, and not before.

use crate::{Fault, Shape, kernel};

#[test]
fn copies_and_unused_values_are_no_finding() {
    for body in [
        // A struct with padding, loaded whole, copied, and taken apart.
        "st.global.u8 [%fresh], 7; ld.global.u64 %d1, [%fresh]; st.global.u64 [%out+8], %d1;
         cvt.u32.u64 %r1, %d1; and.b32 %r1, %r1, 255;",
        // A payload that is worked on before its tag is tested.
        "ld.global.u32 %r2, [%fresh]; mul.lo.u32 %r2, %r2, 3; setp.gt.u32 %p1, %r2, 5;
         setp.ne.u32 %p2, %t, 0; and.pred %p1, %p1, %p2; @%p1 trap; selp.u32 %r1, %r2, 7, %p2;",
        // A register that is used again.
        "ld.global.u32 %r1, [%fresh]; ld.global.u32 %r1, [%out]; add.u32 %r1, %r1, 7;",
        // Two bit-fields of one byte, set and read back.
        "ld.global.u8 %r1, [%fresh]; and.b32 %r1, %r1, 248; or.b32 %r1, %r1, 3;
         st.global.u8 [%fresh], %r1; ld.global.u8 %r1, [%fresh]; or.b32 %r1, %r1, 64;
         st.global.u8 [%fresh], %r1; ld.global.u8 %r1, [%fresh]; and.b32 %r1, %r1, 7;
         add.u32 %r1, %r1, 4;",
        // An atomic on one byte of a word.
        "st.global.u8 [%fresh], 7; atom.global.cas.b32 %r1, [%fresh], 0, 1;",
    ] {
        let body = format!("{body} setp.ne.u32 %p3, %r1, 7; @%p3 trap; st.global.u32 [%own], %r1;");
        kernel(&body).on(1, 1).gives(1, |_| 7);
    }
}

#[test]
fn a_use_is_reported_with_its_load() {
    let places = [
        "ld.global.u32 %r1, [%fresh];",
        ".shared .u32 s; ld.shared.u32 %r1, [s];",
        ".local .u32 l; ld.local.u32 %r1, [l];",
        ".local .u32 l; ld.global.u32 %r2, [%fresh]; st.local.u32 [l], %r2;\n ld.local.u32 %r1, [l];",
        "ld.global.u32 %r2, [%fresh];\n shfl.sync.idx.b32 %r1, %r2, 0, 31, -1;",
    ];
    for load in places {
        for (consume, words) in [
            ("setp.eq.u32 %p1, %r1, 42; @%p1 ret;", "decides a branch"),
            (
                "setp.lt.f32 %p1, %r1, 0f00000000; @%p1 ret;",
                "decides a branch",
            ),
            (
                "and.b32 %r1, %r1, 1; mad.wide.u32 %d1, %r1, 4, %out; ld.u32 %r1, [%d1];",
                "an address",
            ),
            ("red.global.add.u32 [%out], %r1;", "an atomic"),
            (
                "add.f32 %r1, %r1, %r1; st.global.u32 [%own], %r1;",
                "a result",
            ),
        ] {
            let test = kernel(&format!("/* load */ {load}\n{consume} // use"));
            let found = test.finds(Fault::Unwritten, words);
            let lines = (found.site.ptx_line, found.other.unwrap().ptx_line);
            assert_eq!(lines, (test.line("/* load */"), test.line("// use")));
            assert!(test.with(|options| options.checks = false).launch().is_ok());
        }
    }
    kernel("red.global.add.u32 [%fresh], 1;").finds(Fault::Unwritten, "updated by an atomic");
}

#[test]
fn the_hosts_writes_and_copies_are_followed_byte_by_byte() {
    let test = kernel("ld.global.u8 %r1, [%out]; setp.eq.u32 %p1, %r1, 9; @%p1 trap;");
    let (mut device, module) = test.load().unwrap();
    let (first, second) = (device.allocate(16).unwrap(), device.allocate(16).unwrap());
    device.write(first + 3, &[1; 6]).unwrap();
    device.fill(second, &[0], 16).unwrap();
    device.copy(second + 1, first, 12).unwrap();
    for at in 0..16 {
        let parameters = [second + at, 0].map(u64::to_le_bytes).concat();
        let outcome = device.launch(&module.kernels()[0], Shape::linear(1, 1), &parameters);
        assert_eq!(outcome.is_ok(), matches!(at, 0 | 4..10 | 13..), "byte {at}");
    }
}

#[test]
fn an_absent_payload_may_be_mapped_and_stays_never_written() {
    // Each has a written word, and then a never-written one.
    let source = "st.global.u32 [%fresh], 0;";
    let (apart, together) = (
        "ld.global.u32 %r1, [%fresh]; ld.global.u32 %r2, [%fresh+4];",
        "ld.global.v2.u32 {%r1, %r2}, [%fresh];",
    );
    let stores = [
        "st.global.u32 [%out+8], %r1; st.global.u32 [%out+12], %r2;",
        "st.global.u32 [%out+12], %r2; st.global.u32 [%out+8], %r1;",
        "st.global.v2.u32 [%out+8], {%r1, %r2};",
    ];
    for (load, store) in [apart, together]
        .into_iter()
        .flat_map(|load| stores.map(|store| (load, store)))
    {
        let map = |first| format!("{source} {load} mul.lo.u32 %r2, %r2, 3; {first} {store}");
        for tag in [
            "",
            "and.b32 %r1, %r1, 1;",
            "xor.b32 %r1, %r1, 1;",
            "setp.eq.u32 %p1, %r1, 0; selp.u32 %r1, 2, 5, %p1;",
        ] {
            kernel(&map(tag)).on(1, 1).launch().unwrap();
            let unwrapped = "ld.global.u32 %r2, [%out+12]; setp.eq.u32 %p1, %r2, 9; @%p1 ret;";
            (kernel(&(map(tag) + unwrapped)).on(1, 1)).finds(Fault::Unwritten, "decides a branch");
        }
        // Two elements of an array, or a field that has nothing to do with the source.
        for other in [
            "mul.lo.u32 %r1, %r1, 3;",
            "setp.gt.s32 %p1, %r1, 0; selp.u32 %r1, %r1, 0, %p1;",
            "mov.u32 %r1, 0;",
        ] {
            kernel(&map(other))
                .on(1, 1)
                .finds(Fault::Unwritten, "a result");
        }
    }
}
