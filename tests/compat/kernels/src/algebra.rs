//! A vector sum and a tiled matrix product.

use core::mem::MaybeUninit;

use cuda_std::address_space;
use cuda_std::prelude::*;

pub type Element = f32;
pub const TILE: usize = 8;

#[kernel]
#[allow(improper_ctypes_definitions)]
pub unsafe fn add(a: &[Element], b: &[Element], sum: *mut Element) {
    let i = thread::index_1d() as usize;
    if i < a.len() {
        let sum = unsafe { &mut *sum.add(i) };
        *sum = a[i] + b[i];
    }
}

#[allow(improper_ctypes_definitions, clippy::needless_range_loop)]
#[cuda_std::kernel]
/// `c = a * b + beta * c`, for `a` of `rows` by `inner`, in blocks of `TILE` by `TILE`.
pub unsafe fn multiply(
    a: &[f32],
    b: &[f32],
    c: *mut f32,
    rows: usize,
    columns: usize,
    inner: usize,
    beta: f32,
) {
    const AREA: usize = TILE * TILE;
    #[address_space(shared)]
    static mut FROM_A: [MaybeUninit<f32>; AREA] = [const { MaybeUninit::uninit() }; AREA];

    let (x, y) = (
        thread::thread_idx().x as usize,
        thread::thread_idx().y as usize,
    );
    let at = thread::block_idx() * thread::block_dim() + thread::thread_idx();
    let (column, row) = (at.x as usize, at.y as usize);
    let mut sum = 0.0;
    for start in (0..inner).step_by(TILE) {
        #[address_space(shared)]
        static mut FROM_B: [[MaybeUninit<f32>; TILE]; TILE] = [[MaybeUninit::uninit(); TILE]; TILE];

        let (in_a, in_b) = (
            row < rows && start + x < inner,
            column < columns && start + y < inner,
        );
        unsafe {
            FROM_A[y * TILE + x].write(if in_a {
                a[row * inner + start + x]
            } else {
                0.0
            });
            FROM_B[y][x].write(if in_b {
                b[(start + y) * columns + column]
            } else {
                0.0
            });
        }
        thread::sync_threads();
        for k in 0..TILE {
            sum += unsafe { FROM_A[y * TILE + k].assume_init() * FROM_B[k][x].assume_init() };
        }
        thread::sync_threads();
    }
    if row < rows && column < columns {
        let c = unsafe { &mut *c.add(row * columns + column) };
        *c = sum + beta * *c;
    }
}
