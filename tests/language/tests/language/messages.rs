//! Release and acquire carry plain data from one block to another.

use warpsmith_host::emulator::{Fault, Options};
use warpsmith_host::{Gpu, Kernel, Result, Shape, SharedType, args};
use warpsmith_language_cases::messages::{ORDERED_STYLES, RELAXED_STYLE, WORDS};

use crate::compare::{GPU, kernel, ptx_of};

/// The number of stale words that were read.
fn pass<Flag: SharedType>(gpu: &Gpu, kernel: &Kernel, style: u32) -> Result<u32> {
    // A card shows a missing fence only under load. The emulator finds it in one exchange.
    let (blocks, threads, rounds): (u32, u32, u32) = if gpu.is_emulated() {
        (2, 5, 3)
    } else {
        (256, 64, 300)
    };
    let pairs = (blocks / 2 * threads) as usize;
    let (mut flags, mut counts) = (gpu.zeroed::<Flag>(pairs)?, gpu.zeroed::<[u32; 2]>(1)?);
    let mut messages = gpu.zeroed::<u32>(pairs * WORDS)?;
    let args = args![style, rounds, &mut flags, &mut messages, &mut counts];
    // SAFETY: each pair of threads has a flag and a message.
    unsafe { kernel.launch(Shape::new(blocks, threads), args) }?;
    let [started, stale] = counts.download()?[0];
    assert_eq!(started, blocks);
    assert!(stale > 0 || messages.download()?.iter().all(|&word| word == 2 * rounds));
    Ok(stale)
}

#[test]
fn no_message_is_stale_at_any_width() -> Result<()> {
    for style in ORDERED_STYLES {
        let stale = [
            pass::<u8>(&GPU, &kernel("pass_u8"), style)?,
            pass::<u16>(&GPU, &kernel("pass_u16"), style)?,
            pass::<u32>(&GPU, &kernel("pass_u32"), style)?,
            pass::<u64>(&GPU, &kernel("pass_u64"), style)?,
        ];
        assert_eq!(stale, [0; 4], "in style {style}");
    }
    Ok(())
}

/// This shows that the other test can fail.
#[test]
fn relaxed_messages_are_a_race() -> Result<()> {
    if !GPU.is_emulated() {
        let stale = pass::<u32>(&GPU, &kernel("pass_u32"), RELAXED_STYLE)?;
        println!("without ordering, {} read {stale} stale words", GPU.name());
    }
    let gpu = Gpu::emulator(Options::default())?;
    let kernel = gpu.load(ptx_of("pass_u32"))?.kernel("pass_u32")?;
    let error = pass::<u32>(&gpu, &kernel, RELAXED_STYLE).unwrap_err();
    assert_eq!(error.finding().unwrap().fault, Fault::Race);
    Ok(())
}
