//! What a case saw, as words.

use core::cmp::Ordering;

/// On the device, the next place in a thread's output.
#[cfg(target_os = "cuda")]
pub struct Record(*mut u64);

#[cfg(target_os = "cuda")]
impl Record {
    /// `start` has room for all that the case sees on the host.
    pub unsafe fn at(start: *mut u64) -> Self {
        Self(start)
    }

    /// Names the words that follow.
    pub fn label(&mut self, _: &'static str) {}

    fn push(&mut self, word: u64, _: Option<f64>) {
        unsafe {
            self.0.write(word);
            self.0 = self.0.add(1);
        }
    }
}

/// On the host, what to expect of the device.
#[cfg(not(target_os = "cuda"))]
#[derive(Default)]
pub struct Record {
    label: &'static str,
    /// Each word, with its label, and its tolerance if it is a [`Near`].
    pub words: Vec<(u64, &'static str, Option<f64>)>,
}

#[cfg(not(target_os = "cuda"))]
impl Record {
    /// Names the words that follow.
    pub fn label(&mut self, label: &'static str) {
        self.label = label;
    }

    fn push(&mut self, word: u64, tolerance: Option<f64>) {
        self.words.push((word, self.label, tolerance));
    }
}

/// A value that can be recorded.
pub trait Observe {
    /// Adds its words to `out`.
    fn observe(&self, out: &mut Record);
}

/// Floats that may differ by this fraction of their size, or of 1 if they are smaller.
pub struct Near<T, const N: usize>(pub [T; N], pub f64);

impl<T: Copy + Into<f64>, const N: usize> Observe for Near<T, N> {
    fn observe(&self, out: &mut Record) {
        for value in self.0 {
            out.push(value.into().to_bits(), Some(self.1));
        }
    }
}

macro_rules! scalars {
    ($($($ty:ty),* => |$x:ident| $words:expr;)*) => {$($(
        impl Observe for $ty {
            #[allow(clippy::unnecessary_cast)]
            fn observe(&self, out: &mut Record) {
                let $x = *self;
                $words.into_iter().for_each(|word| out.push(word as u64, None));
            }
        }
    )*)*};
}

scalars! {
    u8, i8, u16, i16, u32, i32, u64, i64, usize, isize, bool, char, Ordering => |x| [x];
    u128, i128 => |x| [x, x >> 64];
    // Rust leaves open which NaN arithmetic gives.
    f32, f64 => |x| [if x.is_nan() { !0 } else { x.to_bits() }];
}

impl<T: Observe + ?Sized> Observe for &T {
    fn observe(&self, out: &mut Record) {
        T::observe(self, out);
    }
}

impl<T: Observe> Observe for Option<T> {
    fn observe(&self, out: &mut Record) {
        self.is_some().observe(out);
        if let Some(value) = self {
            value.observe(out);
        }
    }
}

impl<A: Observe, B: Observe> Observe for (A, B) {
    fn observe(&self, out: &mut Record) {
        self.0.observe(out);
        self.1.observe(out);
    }
}

impl<T: Observe, const N: usize> Observe for [T; N] {
    fn observe(&self, out: &mut Record) {
        self.iter().for_each(|value| value.observe(out));
    }
}

impl<T: Observe> Observe for [T] {
    // It is a loop, and so costly to compile at each use.
    #[inline(never)]
    fn observe(&self, out: &mut Record) {
        self.len().observe(out);
        self.iter().for_each(|value| value.observe(out));
    }
}

impl Observe for str {
    fn observe(&self, out: &mut Record) {
        self.as_bytes().observe(out);
    }
}
