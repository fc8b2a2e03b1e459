//! The error function, and the Bessel functions, which borrow their accuracy from `f64`.

use super::*;
use crate::math::double;

#[inline(always)]
pub fn erf(x: F) -> F {
    let a = x.abs();
    let near = fma(x, poly(x * x, &fit::ERF_NEAR), x);
    let far = 1.0 - hw::ex2_ftz(poly(a.min(4.0) - 1.0, &fit::ERF_FAR));
    if a >= 1.0 { far.copysign(x) } else { near }
}

macro_rules! through_double {
    ($($name:ident($($order:ident)?))*) => {$(
        #[inline(always)]
        pub fn $name($($order: i32,)? x: F) -> F {
            double::$name($($order,)? x.into()) as F
        }
    )*};
}

through_double!(j0() j1() jn(order) y0() y1() yn(order));
