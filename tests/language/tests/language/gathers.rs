//! A launch that panics in Rust does not read out of bounds on the way.

use warpsmith_host::emulator::Options;
use warpsmith_host::{Gpu, Result, Shape, args};

use crate::compare::ptx_of;

#[test]
fn a_load_does_not_overtake_the_check_that_guards_it() -> Result<()> {
    for name in ["implied", "promised"] {
        let gpu = Gpu::emulator(Options::default())?;
        let kernel = gpu.load(ptx_of(name))?.kernel(name)?;
        let run = |x: &[u32], second: &[u32]| {
            let (x, first, second) = (gpu.upload(x)?, gpu.upload(&[1u32])?, gpu.upload(second)?);
            let mut out = gpu.zeroed::<u32>(1)?;
            let args = args![&x, &first, &second, second.len(), &mut out];
            // SAFETY: the length is that of `second`.
            unsafe { kernel.launch(Shape::new(1, 1), args) }?;
            out.download()
        };
        assert_eq!(run(&[10, 11, 12], &[2, 0, 0])?, [23]);
        let error = run(&[], &[]).unwrap_err();
        assert!(error.panic().is_some(), "{name}: {error}");
    }
    Ok(())
}
