//! A trial launch, which shows that the driver, its compiler and the device all work.

use super::Device;
use super::reservation::Restore;
use crate::{Code, Error, Result, Shape, args};

/// Each thread squares its word and adds its index. Any driver since CUDA 9 reads this.
const PTX: &str = "
.version 6.0
.target sm_50
.address_size 64
.visible .entry verify(.param .u64 words) {
    .reg .b32 %index, %word;
    .reg .b64 %at;
    ld.param.u64 %at, [words];
    cvta.to.global.u64 %at, %at;
    mov.u32 %index, %tid.x;
    mad.wide.u32 %at, %index, 4, %at;
    ld.global.u32 %word, [%at];
    mad.lo.u32 %word, %word, %word, %index;
    st.global.u32 [%at], %word;
    ret;
}";

const THREADS: u32 = 64;

impl Device {
    /// Compiles a small kernel, runs it on the device, and checks its answers.
    ///
    /// The thread's current device does not change.
    pub fn verify(&self) -> Result<()> {
        let _restore = Restore::new();
        let gpu = self.open()?;
        let kernel = gpu.load(PTX)?.kernel("verify")?;
        let given = Vec::from_iter((1..=THREADS).map(|n| n.wrapping_mul(0x9E37_79B9)));
        let mut words = gpu.upload(&given)?;
        // SAFETY: the kernel takes one address, and each of its threads has a word there.
        unsafe { kernel.launch(Shape::new(1, THREADS), args![&mut words])? };
        let wanted = (0..)
            .zip(given)
            .map(|(i, word)| word.wrapping_mul(word).wrapping_add(i));
        if wanted.eq(words.download()?) {
            return Ok(());
        }
        let message = format!(
            "{} gave wrong answers in a trial launch\nhelp: see what `nvidia-smi -q` says of it",
            self.name()
        );
        let code = Code::LAUNCH_FAILED;
        Err(Error::Device { message, code })
    }
}
