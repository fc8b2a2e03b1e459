//! Integer functions. Those that LLVM finds the instruction for are plain Rust, which it can fold.

/// Widens the bits of an `i32` as unsigned.
#[inline]
fn unsigned(x: i32) -> u64 {
    (x as u32).into()
}

functions! {
    /// The absolute value. `i32::MIN` gives itself.
    abs(x: i32) -> i32 = x.wrapping_abs();
    /// The absolute value. `i64::MIN` gives itself.
    llabs(x: i64) -> i64 = x.wrapping_abs();
    /// Reverses the bits.
    brev(x: i32) -> i32 = x.reverse_bits();
    /// Reverses the bits.
    brevll(x: i64) -> i64 = x.reverse_bits();
    /// The number of leading zero bits.
    clz(x: i32) -> i32 = x.leading_zeros() as i32;
    /// The number of leading zero bits.
    clzll(x: i64) -> i32 = x.leading_zeros() as i32;
    /// The position of the lowest set bit, counted from 1. Zero gives 0.
    ffs(x: i32) -> i32 = if x == 0 { 0 } else { x.trailing_zeros() as i32 + 1 };
    /// The position of the lowest set bit, counted from 1. Zero gives 0.
    ffsll(x: i64) -> i32 = if x == 0 { 0 } else { x.trailing_zeros() as i32 + 1 };
    /// The number of set bits.
    popc(x: i32) -> i32 = x.count_ones() as i32;
    /// The number of set bits.
    popcll(x: i64) -> i32 = x.count_ones() as i32;

    /// The greater.
    max(x: i32, y: i32) -> i32 = x.max(y);
    /// The lesser.
    min(x: i32, y: i32) -> i32 = x.min(y);
    /// The greater, unsigned.
    umax(x: i32, y: i32) -> i32 = (x as u32).max(y as u32) as i32;
    /// The lesser, unsigned.
    umin(x: i32, y: i32) -> i32 = (x as u32).min(y as u32) as i32;
    /// The greater.
    llmax(x: i64, y: i64) -> i64 = x.max(y);
    /// The lesser.
    llmin(x: i64, y: i64) -> i64 = x.min(y);
    /// The greater, unsigned.
    ullmax(x: i64, y: i64) -> i64 = (x as u64).max(y as u64) as i64;
    /// The lesser, unsigned.
    ullmin(x: i64, y: i64) -> i64 = (x as u64).min(y as u64) as i64;

    /// The mean, rounded down, without overflow.
    hadd(x: i32, y: i32) -> i32 = (x & y).wrapping_add((x ^ y) >> 1);
    /// The mean, rounded up, without overflow.
    rhadd(x: i32, y: i32) -> i32 = (x | y).wrapping_sub((x ^ y) >> 1);
    /// The unsigned mean, rounded down, without overflow.
    uhadd(x: i32, y: i32) -> i32 = (x & y).wrapping_add(((x ^ y) as u32 >> 1) as i32);
    /// The unsigned mean, rounded up, without overflow.
    urhadd(x: i32, y: i32) -> i32 = (x | y).wrapping_sub(((x ^ y) as u32 >> 1) as i32);

    /// The low 32 bits of the product of the low 24 bits of each, taken as signed.
    mul24(x: i32, y: i32) -> i32 =
        ptx!("mul24.lo.s32", reg32(x, y) -> reg32, host (x << 8 >> 8).wrapping_mul(y << 8 >> 8));
    /// The low 32 bits of the product of the low 24 bits of each, taken as unsigned.
    umul24(x: i32, y: i32) -> i32 =
        ptx!("mul24.lo.u32", reg32(x, y) -> reg32, host (x & 0xff_ffff).wrapping_mul(y & 0xff_ffff));
    /// The upper half of the product.
    mulhi(x: i32, y: i32) -> i32 = ((x as i64 * y as i64) >> 32) as i32;
    /// The upper half of the unsigned product.
    umulhi(x: i32, y: i32) -> i32 = ((unsigned(x) * unsigned(y)) >> 32) as i32;
    /// The upper half of the product.
    mul64hi(x: i64, y: i64) -> i64 =
        ptx!("mul.hi.s64", reg64(x, y) -> reg64, host ((x as i128 * y as i128) >> 64) as i64);
    /// The upper half of the unsigned product.
    umul64hi(x: i64, y: i64) -> i64 = ptx!("mul.hi.u64", reg64(x, y) -> reg64,
        host ((x as u64 as u128 * y as u64 as u128) >> 64) as i64);

    /// `|x - y| + z`, wrapping.
    sad(x: i32, y: i32, z: i32) -> i32 =
        ptx!("sad.s32", reg32(x, y, z) -> reg32, host z.wrapping_add_unsigned(x.abs_diff(y)));
    /// `|x - y| + z`, unsigned and wrapping.
    usad(x: i32, y: i32, z: i32) -> i32 = ptx!("sad.u32", reg32(x, y, z) -> reg32,
        host z.wrapping_add_unsigned((x as u32).abs_diff(y as u32)));
    /// Picks four of the bytes of `x` (0 to 3) and `y` (4 to 7), by the low nibbles of `selector`.
    byte_perm(x: i32, y: i32, selector: i32) -> i32 = {
        // The instruction gives a nibble's fourth bit a meaning, and CUDA's function does not.
        let selector = selector & 0x7777;
        ptx!("prmt.b32", reg32(x, y, selector) -> reg32, host {
            let bytes = (unsigned(y) << 32 | unsigned(x)).to_le_bytes();
            i32::from_le_bytes([0, 4, 8, 12].map(|shift| bytes[(selector >> shift) as usize & 7]))
        })
    };
}
