//! What `core` and the builder expect a program to supply.

use core::ffi::c_char;
use core::sync::atomic::{AtomicU32, Ordering};

/// The builder replaces every call that would lead here.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    core::intrinsics::abort()
}

/// Precedes the letter that says how to show the next of a message's words.
const ESCAPE: u8 = 1;

/// A message that is cut short when it is full. Nothing here may panic.
struct Text {
    bytes: [u8; 1024],
    length: usize,
}

impl Text {
    #[inline(never)]
    fn push(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            // The last byte stays a NUL.
            if let Some([slot, _, ..]) = self.bytes.get_mut(self.length..) {
                *slot = byte;
                self.length += 1;
            }
        }
    }

    #[inline(never)]
    fn number<const RADIX: u64>(&mut self, value: u64) {
        for power in (0..=value.checked_ilog(RADIX).unwrap_or(0)).rev() {
            let digit = value.checked_div(RADIX.wrapping_pow(power)).unwrap_or(0) % RADIX;
            self.push(&[b"0123456789abcdef"[digit as usize]]);
        }
    }
}

/// Raises the device assertion for a panic, in a module that is built with `OnPanic::Assert`.
///
/// # Safety
///
/// `template`, `file` and `kernel` end in a NUL, and `words` has what the template asks for.
#[unsafe(no_mangle)]
#[inline(never)]
unsafe extern "C" fn __warpsmith_assert(
    template: *const c_char,
    mut words: *const u64,
    file: *const u8,
    line: u32,
    kernel: *const u8,
) -> ! {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    static mut TEXT: Text = Text {
        bytes: [0; _],
        length: 0,
    };
    // One thread speaks for all, and its assertion ends the wait of the rest.
    while TAKEN.swap(1, Ordering::Relaxed) != 0 {
        // SAFETY: sleeping has no other effect.
        unsafe { core::arch::asm!("nanosleep.u32 1000000;") };
    }
    // SAFETY: only one thread ever gets here, and the rest is the caller's promise.
    unsafe {
        let text = (&raw mut TEXT).as_mut().unwrap_unchecked();
        let mut next = || {
            words = words.add(1);
            words.sub(1).read()
        };
        let mut bytes = template.cast::<u8>();
        while bytes.read() != 0 {
            let is_value = bytes.read() == ESCAPE;
            bytes = bytes.add(is_value.into());
            match bytes.read() {
                byte if !is_value => text.push(&[byte]),
                b'u' => text.number::<10>(next()),
                b'x' => text.number::<16>(next()),
                size @ b'1'..=b'8' => {
                    let spare = 64 - 8 * u32::from(size - b'0');
                    let value = next().wrapping_shl(spare).cast_signed().wrapping_shr(spare);
                    text.push(if value < 0 { b"-" } else { b"" });
                    text.number::<10>(value.unsigned_abs());
                }
                b'b' => text.push(if next() == 0 { b"false" } else { b"true" }),
                b'c' => {
                    let character = char::from_u32_unchecked(next() as u32);
                    text.push(character.encode_utf8(&mut [0; 4]).as_bytes());
                }
                b's' => {
                    let start = core::ptr::with_exposed_provenance(next() as usize);
                    text.push(core::slice::from_raw_parts(start, next() as usize));
                }
                _ => _ = next(),
            }
            bytes = bytes.add(1);
        }
        crate::io::__assertfail(text.bytes.as_ptr(), file, line, kernel, 1);
    }
    core::intrinsics::abort()
}
