//! The collectives and the device-wide algorithms, against the CPU.

mod collectives;
mod custom;
mod histogram;
mod longest;
mod matrices;
mod reduce;
mod scan;
mod scratch;
mod select;
mod sort;

use std::fmt::Debug;
use std::sync::LazyLock;

use fastrand::Rng;
use warpsmith::{Algorithms, Buffer, Gpu, Module, PartMut, Result, SharedType};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::best().unwrap());
/// One for all tests, so that calls from several threads share its scratch memory.
static ALGORITHMS: LazyLock<Algorithms> = LazyLock::new(|| Algorithms::new(&GPU));
static MODULE: LazyLock<Module> = LazyLock::new(|| GPU.load(PTX).unwrap());

/// `len` values that depend only on `len`.
fn random<T>(len: usize, mut draw: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(len as u64);
    (0..len).map(|_| draw(&mut rng)).collect()
}

/// Any bits, with many of the values that need care.
fn awkward_float(rng: &mut Rng) -> f32 {
    let special = [
        0.0,
        f32::NAN,
        f32::INFINITY,
        f32::MAX,
        f32::from_bits(1),
        1.0,
    ];
    match special.get(rng.usize(..4 * special.len())) {
        Some(x) if rng.bool() => *x,
        Some(x) => -x,
        None => f32::from_bits(rng.u32(..)),
    }
}

/// The least lengths, and those around a warp's part of a tile, a tile, and two.
fn lengths(tile: usize) -> impl Iterator<Item = usize> {
    let edges = [tile / 8, tile].into_iter();
    let around = edges.flat_map(|edge| [edge - 1, edge, edge + 1]);
    [0, 1, 2, 33]
        .into_iter()
        .chain(around)
        .chain([2 * tile + 3])
}

/// `len` on the emulator. A card gets enough for each of its blocks to take several tiles, unless
/// `WARPSMITH_TEST_SHORT` is set, as it must be for compute-sanitizer's racecheck to end soon.
fn long(len: usize) -> usize {
    if is_short() { len } else { 40 * len + 1 }
}

fn is_short() -> bool {
    GPU.is_emulated() || std::env::var_os("WARPSMITH_TEST_SHORT").is_some()
}

/// Values that start at an odd element of a buffer, among guards that must not change.
struct Guarded<T> {
    buffer: Buffer<T>,
    guard: T,
    offset: usize,
}

impl<T: SharedType + Debug> Guarded<T> {
    fn new(values: &[T], guard: T) -> Result<Self> {
        Self::at(1 + 2 * (values.len() % 2), values, guard)
    }

    fn at(offset: usize, values: &[T], guard: T) -> Result<Self> {
        let buffer = GPU.upload(&[&vec![guard; offset], values, &[guard; 4]].concat())?;
        Ok(Self {
            buffer,
            guard,
            offset,
        })
    }

    /// `len` more guards, to be overwritten.
    fn room(len: usize, guard: T) -> Result<Self> {
        Self::new(&vec![guard; len], guard)
    }

    fn part(&mut self) -> PartMut<'_, T> {
        let end = self.buffer.len() - 4;
        self.buffer.slice_mut(self.offset..end).unwrap()
    }

    #[track_caller]
    fn download(&self) -> Vec<T> {
        let mut values = self.buffer.download().unwrap();
        let after = values.split_off(values.len() - 4);
        for found in values.drain(..self.offset).chain(after) {
            assert_eq!(
                format!("{found:?}"),
                format!("{:?}", self.guard),
                "a guard was overwritten"
            );
        }
        values
    }
}

/// Fails at the first difference.
#[track_caller]
fn assert_same<T: PartialEq + Debug>(
    found: impl IntoIterator<Item = T>,
    expected: impl IntoIterator<Item = T>,
) {
    let (found, expected) = (Vec::from_iter(found), Vec::from_iter(expected));
    assert_eq!(found.len(), expected.len(), "the lengths differ");
    if let Some(i) = found.iter().zip(&expected).position(|(a, b)| a != b) {
        panic!(
            "element {i} of {} is {:?}, not {:?}",
            found.len(),
            found[i],
            expected[i]
        );
    }
}

fn bits(floats: &[f32]) -> Vec<u32> {
    floats.iter().map(|x| x.to_bits()).collect()
}

#[track_caller]
fn assert_refused<T: Debug>(outcome: Result<T>, reason: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(reason), "{message}");
}
