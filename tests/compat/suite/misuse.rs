//! Arguments that `cuda_std` documents a panic for.

use warpsmith_host::emulator::Options;
use warpsmith_host::{Gpu, Result, Shape, args};

use crate::programs::PTX;

/// A panic leaves a card unusable, so each launch has an emulated device of its own.
fn launch([load, store, width, event]: [u32; 4]) -> Result<Vec<f32>> {
    let gpu = Gpu::emulator(Options::default())?;
    let (kernel, mut out) = (gpu.load(PTX)?.kernel("misuse")?, gpu.zeroed::<f32>(32)?);
    // SAFETY: there is an element for each thread.
    unsafe {
        kernel.launch(
            Shape::new(1, 32),
            args![load, store, width, event, &mut out],
        )?
    };
    out.download()
}

#[test]
fn a_wrong_ordering_width_or_counter_panics() {
    let expected = Vec::from_iter((0..32).map(|lane| 2.0 * (lane ^ 1) as f32));
    assert_eq!(launch([1, 2, 2, 7]).unwrap(), expected);
    for (place, wrong) in [
        (0, 2),
        (0, 3),
        (1, 1),
        (1, 3),
        (2, 0),
        (2, 12),
        (2, 64),
        (3, 8),
    ] {
        let mut arguments = [0, 0, 32, 0];
        arguments[place] = wrong;
        let error = launch(arguments).unwrap_err().to_string();
        assert!(error.contains("panic"), "{arguments:?}: {error}");
    }
}
