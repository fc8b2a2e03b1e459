//! What the integration tests share: the kernels' PTX, one device, and seeded inputs.
//!
//! The tests are in `suite/` and their kernels in `kernels/`, a module for each topic.

use std::fmt::Debug;
use std::process::{Command, Output};
use std::sync::{LazyLock, OnceLock};
use std::{env, thread};

use fastrand::Rng;
use warpsmith_host::{Buffer, Gpu, Kernel, Module, SharedType};

/// The test kernels, as `build.rs` compiled them: a module for each feature of their crate.
const PTX: [&str; 5] = [
    include_str!(concat!(env!("OUT_DIR"), "/general.ptx")),
    include_str!(concat!(env!("OUT_DIR"), "/floats.ptx")),
    include_str!(concat!(env!("OUT_DIR"), "/loops.ptx")),
    include_str!(concat!(env!("OUT_DIR"), "/formatting.ptx")),
    include_str!(concat!(env!("OUT_DIR"), "/panics.ptx")),
];

/// The kernels of the feature `panics`, built with `OnPanic::Assert`.
pub const ASSERTIONS: &str = include_str!(concat!(env!("OUT_DIR"), "/assertions.ptx"));

fn position(kernel: &str) -> usize {
    let entry = format!(".entry {kernel}(");
    let found = PTX.iter().position(|ptx| ptx.contains(&entry));
    found.unwrap_or_else(|| panic!("no test kernel is named `{kernel}`"))
}

/// The PTX module that holds `kernel`.
pub fn ptx_of(kernel: &str) -> &'static str {
    PTX[position(kernel)]
}

/// The device that all tests in this process use.
pub fn gpu() -> &'static Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::best().unwrap());
    &GPU
}

/// The module that holds `kernel`, loaded on [`gpu`].
pub fn module_of(kernel: &str) -> &'static Module {
    static MODULES: [OnceLock<Module>; PTX.len()] = [const { OnceLock::new() }; PTX.len()];
    let i = position(kernel);
    MODULES[i].get_or_init(|| gpu().load(PTX[i]).unwrap())
}

/// A test kernel, ready to launch on [`gpu`].
pub fn kernel(name: &str) -> Kernel {
    module_of(name).kernel(name).unwrap()
}

/// Launches a test kernel by name, and waits for it.
#[macro_export]
macro_rules! run {
    ($name:expr, $shape:expr $(, $arg:expr)* $(,)?) => {{
        let (kernel, shape) = ($crate::kernel($name), $shape);
        let args = ::warpsmith_host::args![$($arg),*];
        // SAFETY: each test gives its kernel the shape and the room that the kernel asks for.
        unsafe { kernel.launch(shape, args) }.unwrap();
        $crate::gpu().synchronize().unwrap();
    }};
}

/// A buffer that holds `values`.
pub fn upload<T: SharedType>(values: &[T]) -> Buffer<T> {
    gpu().upload(values).unwrap()
}

/// A buffer of `len` zeros.
pub fn zeroed<T: SharedType>(len: usize) -> Buffer<T> {
    gpu().zeroed(len).unwrap()
}

/// `len` values that depend only on `seed`.
pub fn random<T>(seed: u64, len: usize, mut draw: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(seed);
    (0..len).map(|_| draw(&mut rng)).collect()
}

/// `len` words that depend only on `seed`.
pub fn words(seed: u64, len: usize) -> Vec<u32> {
    random(seed, len, |rng| rng.u32(..))
}

/// Fails at the first element of `buffer` that is not the expected one.
#[track_caller]
pub fn assert_holds<T>(buffer: &Buffer<T>, expected: impl IntoIterator<Item = T>)
where
    T: SharedType + PartialEq + Debug,
{
    let found = buffer.download().unwrap();
    let expected: Vec<T> = expected.into_iter().collect();
    assert_eq!(found.len(), expected.len(), "the lengths differ");
    for (i, (found, expected)) in found.iter().zip(&expected).enumerate() {
        assert_eq!(found, expected, "at element {i}");
    }
}

/// Runs the calling test again in a process of its own, where `body` is called and `None` returned.
/// Here, it returns what that process printed, and fails if the test failed there.
///
/// A kernel's fault leaves the device unusable in its process, and its printing cannot be captured
/// from within.
pub fn in_child_process(body: impl FnOnce()) -> Option<String> {
    output_of_child(body).map(|[stdout, _]| stdout)
}

/// As [`in_child_process`], but it returns both standard output and standard error.
pub fn output_of_child(body: impl FnOnce()) -> Option<[String; 2]> {
    const MARK: &str = "WARPSMITH_TEST_CHILD";
    const DONE: &str = "the child's body returned";
    if env::var_os(MARK).is_some() {
        body();
        println!("{DONE}");
        return None;
    }
    // The harness names each thread after its test.
    let thread = thread::current();
    let Output {
        status,
        stdout,
        stderr,
    } = Command::new(env::current_exe().unwrap())
        .args([thread.name().unwrap(), "--exact"])
        .args(["--include-ignored", "--nocapture"])
        .env(MARK, "1")
        .output()
        .unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    assert!(
        status.success() && stdout.contains(DONE),
        "{status}\n{stdout}\n{stderr}"
    );
    Some([stdout, stderr])
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/devices.md")]
#[doc = include_str!("../../docs/kernels.md")]
#[doc = include_str!("../../docs/maths.md")]
#[doc = include_str!("../../docs/panics.md")]
#[doc = include_str!("../../docs/testing.md")]
struct Manual;
