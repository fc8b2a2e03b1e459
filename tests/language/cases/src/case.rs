//! Declaring cases.

use crate::Record;

/// What a case is given.
pub type Input = [u128; 3];

/// How the three words are drawn.
#[derive(Clone, Copy, Debug)]
pub enum Inputs {
    /// Every pair of the extremes at this many bits, and random numbers of every size.
    Integers(u32),
    /// The same for the bits of floats.
    Floats(u32),
    /// This many sets of random bits.
    Seeds(usize),
}

/// A function, and the kernel that calls it.
pub struct Case {
    /// The kernel's name.
    pub kernel: &'static str,
    /// What to call it with.
    pub inputs: Inputs,
    /// The function.
    pub run: fn(Input, &mut Record),
}

/// SplitMix64, from which a case makes as much data as it needs.
pub struct Random(pub u128);

impl Random {
    /// The next 64 bits.
    pub fn word(&mut self) -> u64 {
        let state = (self.0 as u64).wrapping_add(0x9e37_79b9_7f4a_7c15);
        self.0 = state.into();
        let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A number below `limit`.
    pub fn below(&mut self, limit: usize) -> usize {
        (((self.word() >> 32) * limit as u64) >> 32) as usize
    }

    /// Bytes of any value.
    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        core::array::from_fn(|_| self.word() as u8)
    }

    /// Numbers from -1 to 1, which are the same whether or not arithmetic is fused.
    pub fn floats<const N: usize>(&mut self) -> [f32; N] {
        core::array::from_fn(|_| (self.word() as i32 >> 8) as f32 / 8_388_608.0)
    }
}

/// Each kernel has a thread for each input, and `room` words of `out` for each thread.
#[allow(unused_macros)]
macro_rules! cases {
    ($($(#[$attribute:meta])* fn $name:ident($input:pat in $inputs:expr, $out:ident) $body:block)*) => {
        /// The cases of this topic.
        pub static CASES: &[crate::Case] = &[$(crate::Case {
            kernel: concat!("case_", stringify!($name)),
            inputs: { use crate::Inputs::*; $inputs },
            run: $name,
        }),*];

        $(
            $(#[$attribute])*
            fn $name($input: crate::Input, $out: &mut crate::Record) $body

            #[cfg(target_os = "cuda")]
            pastey::paste! {
                #[cuda_std::kernel]
                unsafe fn [<case_ $name>](inputs: &[crate::Input], out: *mut u64, room: usize) {
                    let i = cuda_std::thread::index_1d() as usize;
                    if let Some(&input) = inputs.get(i) {
                        $name(input, &mut unsafe { crate::Record::at(out.add(i * room)) });
                    }
                }
            }
        )*
    };
}

/// Records each value, under its source text.
#[allow(unused_macros)]
macro_rules! see {
    ($out:ident: $($value:expr),* $(,)?) => {{$(
        $out.label(concat!(file!(), ": ", stringify!($value)));
        crate::Observe::observe(&$value, $out);
    )*}};
}
