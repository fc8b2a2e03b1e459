//! Printing from a kernel.
//!
//! `print!` and `println!` take Rust's formatting. The text appears when the host next
//! synchronises, and one call's text is not split by another thread's. Formatting takes a stack and
//! some dozens of registers, so keep it out of kernels that must be fast.
//!
//! Up to 255 bytes are formatted on the stack, and more on the device's heap. If that is full, the
//! text is printed in parts, between which other threads' may come. So it is after every 15 NULs.

#[cfg(target_os = "cuda")]
pub use device::*;

#[cfg(target_os = "cuda")]
mod device {
    use core::ffi::c_void;
    use core::fmt::{self, Arguments};
    use core::mem::MaybeUninit;

    use crate::mem::{free, malloc};

    unsafe extern "C" {
        #[doc(hidden)]
        pub fn vprintf(format: *const u8, arguments: *const c_void) -> i32;
        #[doc(hidden)]
        pub fn __assertfail(
            message: *const u8,
            file: *const u8,
            line: u32,
            function: *const u8,
            char_size: usize,
        );
    }

    const ON_STACK: usize = 256;
    /// Each NUL takes two of the 32 arguments that `vprintf` allows.
    const MOST_NULS: usize = 15;
    /// Its last `4 * n + 3` bytes are the format for text with `n` NULs.
    const FORMAT: &[u8; 4 * MOST_NULS + 3] =
        b"%s%c%s%c%s%c%s%c%s%c%s%c%s%c%s%c%s%c%s%c%s%c%s%c%s%c%s%c%s%c%s\0";

    /// Text that is yet to be printed. `start` has `capacity` bytes, of which one is kept for a NUL.
    /// They are from `malloc` if there are more than [`ON_STACK`].
    struct Pending {
        start: *mut u8,
        length: usize,
        capacity: usize,
        nuls: usize,
    }

    impl Pending {
        /// Moves to twice the room, or if there is none, prints what there is.
        fn make_room(&mut self) {
            // SAFETY: the new block is larger than the old, which is not used again.
            unsafe {
                let larger = malloc(2 * self.capacity).cast::<u8>();
                if larger.is_null() {
                    return self.flush();
                }
                larger.copy_from_nonoverlapping(self.start, self.length);
                self.release();
                (self.start, self.capacity) = (larger, 2 * self.capacity);
            }
        }

        /// # Safety
        ///
        /// `start` is not used again.
        unsafe fn release(&mut self) {
            if self.capacity > ON_STACK {
                // SAFETY: it is from `malloc`.
                unsafe { free(self.start.cast()) };
            }
        }

        /// Prints the text as strings, with a `%c` of zero for each NUL between them.
        #[inline(never)]
        fn flush(&mut self) {
            // A `%c` reads the low half of its word, and the next `%s` skips the rest.
            let mut words = [MaybeUninit::<*const u8>::uninit(); 2 * MOST_NULS + 2];
            let mut piece = self.start.cast_const();
            // SAFETY: there is room for the last NUL, so each piece ends in one, and there are at
            // most `MOST_NULS` before it.
            unsafe {
                self.start.add(self.length).write(0);
                for (count, [text, nul]) in words.as_chunks_mut().0.iter_mut().enumerate() {
                    text.write(piece);
                    nul.write(core::ptr::null());
                    if count == self.nuls {
                        break;
                    }
                    while piece.read() != 0 {
                        piece = piece.add(1);
                    }
                    piece = piece.add(1);
                }
                let format = FORMAT.as_ptr().add(4 * (MOST_NULS - self.nuls));
                vprintf(format, words.as_ptr().cast());
            }
            (self.length, self.nuls) = (0, 0);
        }
    }

    impl fmt::Write for Pending {
        #[inline(never)]
        fn write_str(&mut self, text: &str) -> fmt::Result {
            for byte in text.bytes() {
                if byte == 0 && self.nuls == MOST_NULS {
                    self.flush();
                } else if self.length + 1 == self.capacity {
                    self.make_room();
                }
                // SAFETY: there is room for this byte and a NUL.
                unsafe { self.start.add(self.length).write(byte) };
                self.length += 1;
                self.nuls += usize::from(byte == 0);
            }
            Ok(())
        }
    }

    // Inlined, so that the builder sees which formatters each use can reach.
    #[doc(hidden)]
    #[inline(always)]
    pub fn print(arguments: Arguments<'_>, end: &str) {
        let mut room = MaybeUninit::<[u8; ON_STACK]>::uninit();
        let mut pending = Pending {
            start: room.as_mut_ptr().cast(),
            length: 0,
            capacity: ON_STACK,
            nuls: 0,
        };
        // Only a type's own `fmt` can fail, and what it wrote before that is printed.
        let _ = fmt::write(&mut pending, arguments);
        let _ = fmt::Write::write_str(&mut pending, end);
        pending.flush();
        // SAFETY: this is its last use.
        unsafe { pending.release() };
    }

    /// Prints to the host's standard output.
    #[macro_export]
    macro_rules! print {
        ($($arguments:tt)+) => { $crate::io::print(::core::format_args!($($arguments)+), "") };
    }

    /// Prints a line to the host's standard output.
    #[macro_export]
    macro_rules! println {
        () => { $crate::println!("") };
        ($($arguments:tt)+) => { $crate::io::print(::core::format_args!($($arguments)+), "\n") };
    }
}
