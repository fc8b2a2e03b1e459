//! A struct that holds a slice. `tests/suite/abi.rs` has the other kinds of parameter.

use warpsmith_host::{Result, Shape, args};

use crate::compare::{GPU, kernel};

#[test]
fn a_struct_can_hold_a_slice() -> Result<()> {
    let values: Vec<u32> = (0..101u32).map(|i| i.wrapping_mul(0x9e37_79b9)).collect();
    let (buffer, mut out) = (GPU.upload(&values)?, GPU.zeroed::<[u64; 2]>(1)?);
    for (step, extra, expected) in [(1, 0, 1), (7, buffer.address() + 8, values[2])] {
        let view = [step, buffer.address(), values.len() as u64, extra];
        // SAFETY: those words are a `Strided`, and the buffer outlives the launch.
        unsafe { kernel("slice_in_a_struct").launch(Shape::new(1, 1), args![view, &mut out]) }?;
        let chosen = values.iter().step_by(step as usize);
        let sum = chosen.map(|&value| u64::from(value)).sum();
        assert_eq!(out.download()?, [[sum, expected.into()]]);
    }
    Ok(())
}
