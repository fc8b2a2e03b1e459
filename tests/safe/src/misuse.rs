//! Each case is the text before, a right and a wrong middle, and the text after. Stable rustdoc
//! does not check an error's code, so the right one shows that the middle is what fails.

macro_rules! cases {
    ($($name:ident $code:literal: $before:literal [$right:literal | $wrong:literal] $after:literal;)*) => {$(
        #[doc = cases!(@test "", $before, $right, $after)]
        #[doc = cases!(@test concat!("compile_fail,", $code), $before, $wrong, $after)]
        mod $name {}
    )*};
    (@test $fence:expr, $($text:literal),*) => {
        concat!("```", $fence, "\n",
            "use cuda_std::{*, atomic::*, collective::*, shared::*, view::*};\n",
            "use std::{cell::Cell, sync::Mutex};\n",
            "use warpsmith_host::{Buffer, Module, Result, Shaped};\n",
            $($text, " ",)* "\nfn main() {}\n```")
    };
}

// Outputs.
cases! {
    mutable_slice "E0277": "#[kernel] fn k(y:" ["Out<f32>" | "&mut [f32]"] ") {}";
    output_in_a_tuple "E0277": "#[kernel] fn k(y:" ["Out<f32>" | "(Out<f32>,)"] ") {}";
    any_element "E0608": "#[kernel] fn k(mut y: Out<f32>) {" ["*y.own().unwrap().1" | "y[0]"] "= 1.0; }";
    share_twice "E0382": "#[kernel] fn k(y: Out<f32>) { let a = y.own();" ["" | "y.own();"] "}";
    two_reborrows "E0499":
        "#[kernel] fn k(mut y: Out<f32>) { let a = y.reborrow().own(); y.reborrow();" ["" | "drop(a);"] "}";
    another_partition "E0308":
        "#[kernel] fn a(y: Out<f32, Chunks<4>>) {} #[kernel] fn b(y: Out<f32, Chunks<" ["4" | "2"] ">>) { a(y) }";
    own_partition "E0277": "struct Mine; fn f(y: Out<f32," ["PerWarp" | "Mine"] ">) {}";
    output_to_another_lane "E0277":
        "fn f(y: Out<'static, f32>) { Warp::current().broadcast(" ["y.len()" | "y"] ", 0); }";
    element_to_another_lane "E0521":
        "fn f(y: Out<f32>) { let y: &f32 = y.own().unwrap().1; Warp::current().broadcast(" ["*y" | "y"] ", 0); }";
    output_in_a_static "E0277": "static S: Mutex<Option<" ["f32" | "Out<f32>"] ">> = Mutex::new(None);";
}

// Lifetimes.
cases! {
    static_input "E0716": "#[kernel] fn k(x:" ["&[f32]" | "&'static [f32]"] ") {}";
    static_alias "E0716": "type In<'a> = " ["&'a f32" | "&'static f32"] "; #[kernel] fn k(x: In) {}";
    static_bound "E0716": "#[kernel] fn k<'a" ["" | ": 'static"] ">(y: Out<'a, f32>) {}";
    static_instance "E0716":
        "#[kernel(instances(a = <&[f32]>))] fn k<T" ["" | ": std::any::Any"] ">(x: T) {}";
    static_image "E0716": "#[kernel] fn k(x: ImageRef<" ["" | "'static,"] "f32>) {}";
    static_tile "E0716": "#[kernel] fn k(#[shared] t: Shared<" ["" | "'static,"] "[f32; 4]>) {}";
}

// Shared memory.
cases! {
    forgotten_barrier "E0608":
        "fn f(mut t: Shared<[f32; 4]>) -> f32 { t.write(|mut s| s.set(1.0))" [".sync()" | ""] "[0] }";
    write_while_reading "E0499":
        "fn f(mut t: Shared<[f32; 4]>) { let seen = t.write(|_| ()).sync(); t.write(|_| ());" ["" | "seen[0];"] "}";
    write_through_a_view "E0594":
        "fn f(mut t: Shared<[f32; 4]>) { t.write(|_| ()).sync()[0]" ["" | "= 1.0"] "; }";
    any_slot "E0608": "fn f(mut t: Shared<[f32; 4]>) { t.write(|mut s|" ["s.set(1.0)" | "s[0] = 1.0"] "); }";
    slots_outlive_their_phase "E0521":
        "fn f(mut t: Shared<[f32; 4]>) { let mut kept = None; t.write(|s| kept = Some(" ["1" | "s"] ")); }";
    update_of_one_copy "E0599": "fn f(mut t: Shared<[f32; 4]," ["2" | "1"] ">) { t.update(|_, _| ()); }";
    invalid_bits "E0277": "fn f(t: Shared<[" ["u8" | "bool"] "; 4]>) {}";
    cells_in_shared_memory "E0277": "fn f(t: Shared<[" ["u32" | "Cell<u32>"] "; 4]>) {}";
    second_tile "E0133": "fn f() { let t: Shared<[u8; 4]> =" ["loop {}" | "Shared::declare::<()>(1, 1, &())"] "; }";
    unmarked_tile "E0277": "#[kernel] fn k(" ["#[shared]" | ""] "t: Shared<[u8; 4]>) {}";
    dynamic_twice "E0080":
        "#[kernel] fn k(#[shared] a: Shared<Dynamic<u8>>, #[shared] b: Shared<" ["[u8; 4]" | "Dynamic<u8>"] ">) {}";
    dynamic_behind_a_macro "E0308":
        "type L = [u8; 4]; macro_rules! l { () => { L } } #[kernel(instances(a = <" ["[u8; 4]" | "Dynamic<u8>"]
        ">))] fn k<L: Layout>(#[shared] a: Shared<Dynamic<u8>>, #[shared] b: Shared<l!()>) {}";
}

// Scopes, and launches.
cases! {
    block_scope_in_a_static "E0277": "static S: Atomic<u32, scope::" ["Device" | "Block"] "> = Atomic::new(0);";
    block_scope_in_a_buffer "E0308":
        "#[kernel] fn k(x: &[Atomic<u32, scope::" ["Device" | "Block"]
        ">]) {} fn f(m: Module, x: &mut Buffer<u32>) { m.k(1, x); }";
    cells_in_a_buffer "E0308":
        "#[kernel] fn k(x: &[" ["Atomic<u32>" | "Cell<u32>"] "]) {} fn f(m: Module, x: &mut Buffer<u32>) { m.k(1, x); }";
    rows_of_an_input "E0502":
        "#[kernel] fn k(x: &[u32], y: Out<u32, PerPixel>) {} fn f(m: Module, x: Buffer<u32>, mut y: Buffer<u32>) { m.k(1,"
        ["&x" | "&y"] ", &mut y.as_2d_mut(1, 1).unwrap()); }";
    rows_leave_their_borrow "E0277":
        "fn f(a: &mut Shaped<u8, 2>, b: &mut Shaped<u8, 2>) {" ["" | "std::mem::swap(a, b)"] "}";
}
