//! Float functions in a loop that does little else. `src/cuda.cu` has the same loop.

use cuda_std::{intrinsics, kernel, thread};

/// A function that is timed in both widths.
pub struct Timed {
    /// The `f64` function. The `f32` one has an `f` after it.
    pub name: &'static str,
    /// `unary`, `binary`, or `pair` for two results.
    pub form: &'static str,
    /// The first argument is drawn evenly from here.
    pub x: (f64, f64),
    /// Likewise the second.
    pub y: (f64, f64),
}

macro_rules! call {
    (unary $name:ident($x:expr, $y:expr)) => {
        intrinsics::$name($x)
    };
    (binary $name:ident($x:expr, $y:expr)) => {
        intrinsics::$name($x, $y)
    };
    (pair $name:ident($x:expr, $y:expr)) => {{
        let (mut first, mut second) = (0.0, 0.0);
        intrinsics::$name($x, &mut first, &mut second);
        first + second
    }};
}

macro_rules! timed {
    ($($form:ident $name:ident $x:expr $(, $y:expr)?;)*) => {pastey::paste! {
        /// All of them.
        pub const TIMED: &[Timed] = &[$(Timed {
            name: stringify!($name),
            form: stringify!($form),
            x: $x,
            y: [$($y,)? $x][0],
        }),*];

        $(
            timed!(@kernel [<time_ $name>] $form $name f64);
            timed!(@kernel [<time_ $name f>] $form [<$name f>] f32);
        )*
    }};
    (@kernel $kernel:ident $form:ident $name:ident $float:ty) => {
        /// Sums the function at two points, which move by `step` in each of the `rounds`.
        ///
        /// # Safety
        ///
        /// `points` and `sums` have an element for each thread.
        #[kernel]
        pub unsafe fn $kernel(points: *const [$float; 4], step: $float, rounds: f32, sums: *mut $float) {
            let i = thread::index_1d() as usize;
            // SAFETY: the caller's promise. The functions write only to local variables.
            unsafe {
                let [mut x0, mut y0, mut x1, mut y1] = *points.add(i);
                let (mut sum, mut left) = (0.0, rounds);
                // With a float as its counter, only the assembler unrolls it, and alike for both.
                while left > 0.0 {
                    sum += call!($form $name(x0, y0));
                    sum += call!($form $name(x1, y1));
                    (x0, y0, x1, y1) = (x0 + step, y0 + step, x1 + step, y1 + step);
                    left -= 1.0;
                }
                *sums.add(i) = sum;
            }
        }
    };
}

timed! {
    unary exp (-10.0, 10.0);
    unary exp2 (-10.0, 10.0);
    unary exp10 (-5.0, 5.0);
    unary expm1 (-2.0, 2.0);
    unary log (0.01, 100.0);
    unary log2 (0.01, 100.0);
    unary log10 (0.01, 100.0);
    unary log1p (-0.5, 2.0);
    binary pow (0.01, 10.0), (-4.0, 4.0);
    unary sqrt (0.01, 100.0);
    unary rsqrt (0.01, 100.0);
    unary cbrt (-100.0, 100.0);
    unary rcbrt (0.01, 100.0);
    binary hypot (-100.0, 100.0);
    unary sin (-10.0, 10.0);
    unary cos (-10.0, 10.0);
    pair sincos (-10.0, 10.0);
    unary tan (-1.5, 1.5);
    unary sinpi (-4.0, 4.0);
    unary cospi (-4.0, 4.0);
    unary asin (-0.99, 0.99);
    unary acos (-0.99, 0.99);
    unary atan (-4.0, 4.0);
    binary atan2 (-10.0, 10.0);
    unary sinh (-5.0, 5.0);
    unary cosh (-5.0, 5.0);
    unary tanh (-3.0, 3.0);
    unary asinh (-10.0, 10.0);
    unary acosh (1.0, 10.0);
    unary atanh (-0.99, 0.99);
    unary erf (-3.0, 3.0);
    unary erfc (-3.0, 6.0);
    unary erfcx (0.0, 8.0);
    unary erfinv (-0.999, 0.999);
    unary erfcinv (0.001, 1.999);
    unary normcdf (-5.0, 5.0);
    unary normcdfinv (0.001, 0.999);
    unary round (-100.0, 100.0);
    binary fmod (-100.0, 100.0), (0.5, 7.0);
    unary tgamma (0.1, 20.0);
    unary lgamma (0.1, 20.0);
    unary j0 (0.1, 20.0);
}
