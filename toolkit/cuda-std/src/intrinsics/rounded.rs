//! Arithmetic and conversions in each of the four rounding modes, an instruction each.
//!
//! A NaN converts to the integer with only its top bit set, but from `f32` to 32 bits it gives 0.

/// A row gives four names and their signature; then the instruction, what follows its rounding
/// mode, its types and its registers' classes; and last its stand-in in [`host`](super::host).
macro_rules! rounded {
    ($(
        #[doc = $doc:literal]
        $down:ident $nearest:ident $up:ident $zero:ident $args:tt: $type:ty => $result:ty =
            $opcode:literal $integral:literal $types:literal $from:ident $to:ident, $host:ident;
    )*) => {$(
        rounded!(@one concat!($doc, ", rounded down."), $down $args: $type => $result =
            concat!($opcode, ".rm", $integral, ".", $types), $from $to, $host Down);
        rounded!(@one concat!($doc, ", rounded to nearest."), $nearest $args: $type => $result =
            concat!($opcode, ".rn", $integral, ".", $types), $from $to, $host Nearest);
        rounded!(@one concat!($doc, ", rounded up."), $up $args: $type => $result =
            concat!($opcode, ".rp", $integral, ".", $types), $from $to, $host Up);
        rounded!(@one concat!($doc, ", rounded towards zero."), $zero $args: $type => $result =
            concat!($opcode, ".rz", $integral, ".", $types), $from $to, $host Zero);
    )*};
    (@one $doc:expr, $name:ident($($arg:ident),*): $type:ty => $result:ty =
        $text:expr, $from:ident $to:ident, $host:ident $mode:ident) => {
        define!($doc, $name($($arg: $type),*) -> $result = ptx!($text, $from($($arg),*) -> $to,
            host super::host::$host(super::host::Mode::$mode, $($arg),*)));
    };
}

rounded! {
    /// `x + y`
    fadd_rd fadd_rn fadd_ru fadd_rz (x, y): f32 => f32 =
        "add" "" "f32" reg32 reg32, add;
    /// `x - y`
    fsub_rd fsub_rn fsub_ru fsub_rz (x, y): f32 => f32 =
        "sub" "" "f32" reg32 reg32, sub;
    /// `x * y`
    fmul_rd fmul_rn fmul_ru fmul_rz (x, y): f32 => f32 =
        "mul" "" "f32" reg32 reg32, mul;
    /// `x / y`
    fdiv_rd fdiv_rn fdiv_ru fdiv_rz (x, y): f32 => f32 =
        "div" "" "f32" reg32 reg32, div;
    /// `1 / x`
    frcp_rd frcp_rn frcp_ru frcp_rz (x): f32 => f32 =
        "rcp" "" "f32" reg32 reg32, rcp;
    /// The square root
    fsqrt_rd fsqrt_rn fsqrt_ru fsqrt_rz (x): f32 => f32 =
        "sqrt" "" "f32" reg32 reg32, sqrt;
    /// `x * y + z`
    fmaf_rd fmaf_rn fmaf_ru fmaf_rz (x, y, z): f32 => f32 =
        "fma" "" "f32" reg32 reg32, fma;
    /// `x + y`
    dadd_rd dadd_rn dadd_ru dadd_rz (x, y): f64 => f64 =
        "add" "" "f64" reg64 reg64, add;
    /// `x * y`
    dmul_rd dmul_rn dmul_ru dmul_rz (x, y): f64 => f64 =
        "mul" "" "f64" reg64 reg64, mul;
    /// `x / y`
    ddiv_rd ddiv_rn ddiv_ru ddiv_rz (x, y): f64 => f64 =
        "div" "" "f64" reg64 reg64, div;
    /// `1 / x`
    drcp_rd drcp_rn drcp_ru drcp_rz (x): f64 => f64 =
        "rcp" "" "f64" reg64 reg64, rcp;
    /// The square root
    dsqrt_rd dsqrt_rn dsqrt_ru dsqrt_rz (x): f64 => f64 =
        "sqrt" "" "f64" reg64 reg64, sqrt;
    /// `x * y + z`
    fma_rd fma_rn fma_ru fma_rz (x, y, z): f64 => f64 =
        "fma" "" "f64" reg64 reg64, fma;

    /// Converts an `f64` to `f32`
    double2float_rd double2float_rn double2float_ru double2float_rz (x): f64 => f32 =
        "cvt" "" "f32.f64" reg64 reg32, narrow;
    /// Converts an `i32` to `f32`
    int2float_rd int2float_rn int2float_ru int2float_rz (x): i32 => f32 =
        "cvt" "" "f32.s32" reg32 reg32, from_signed;
    /// Converts a `u32` to `f32`
    uint2float_rd uint2float_rn uint2float_ru uint2float_rz (x): i32 => f32 =
        "cvt" "" "f32.u32" reg32 reg32, from_unsigned;
    /// Converts an `i64` to `f32`
    ll2float_rd ll2float_rn ll2float_ru ll2float_rz (x): i64 => f32 =
        "cvt" "" "f32.s64" reg64 reg32, from_signed;
    /// Converts a `u64` to `f32`
    ull2float_rd ull2float_rn ull2float_ru ull2float_rz (x): i64 => f32 =
        "cvt" "" "f32.u64" reg64 reg32, from_unsigned;
    /// Converts an `i64` to `f64`
    ll2double_rd ll2double_rn ll2double_ru ll2double_rz (x): i64 => f64 =
        "cvt" "" "f64.s64" reg64 reg64, from_signed;
    /// Converts a `u64` to `f64`
    ull2double_rd ull2double_rn ull2double_ru ull2double_rz (x): i64 => f64 =
        "cvt" "" "f64.u64" reg64 reg64, from_unsigned;

    /// Converts an `f32` to `i32`, saturating
    float2int_rd float2int_rn float2int_ru float2int_rz (x): f32 => i32 =
        "cvt" "i" "s32.f32" reg32 reg32, to_i32;
    /// Converts an `f32` to `u32`, saturating
    float2uint_rd float2uint_rn float2uint_ru float2uint_rz (x): f32 => i32 =
        "cvt" "i" "u32.f32" reg32 reg32, to_u32;
    /// Converts an `f32` to `i64`, saturating
    float2ll_rd float2ll_rn float2ll_ru float2ll_rz (x): f32 => i64 =
        "cvt" "i" "s64.f32" reg32 reg64, to_i64;
    /// Converts an `f32` to `u64`, saturating
    float2ull_rd float2ull_rn float2ull_ru float2ull_rz (x): f32 => i64 =
        "cvt" "i" "u64.f32" reg32 reg64, to_u64;
    /// Converts an `f64` to `i32`, saturating
    double2int_rd double2int_rn double2int_ru double2int_rz (x): f64 => i32 =
        "cvt" "i" "s32.f64" reg64 reg32, to_i32;
    /// Converts an `f64` to `u32`, saturating
    double2uint_rd double2uint_rn double2uint_ru double2uint_rz (x): f64 => i32 =
        "cvt" "i" "u32.f64" reg64 reg32, to_u32;
    /// Converts an `f64` to `i64`, saturating
    double2ll_rd double2ll_rn double2ll_ru double2ll_rz (x): f64 => i64 =
        "cvt" "i" "s64.f64" reg64 reg64, to_i64;
    /// Converts an `f64` to `u64`, saturating
    double2ull_rd double2ull_rn double2ull_ru double2ull_rz (x): f64 => i64 =
        "cvt" "i" "u64.f64" reg64 reg64, to_u64;
}
