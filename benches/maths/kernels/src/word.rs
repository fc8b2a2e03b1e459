//! Arguments and results of any type, each held in the low bits of a `u64`.

pub trait Word {
    /// The type's name in C.
    const C: &str;
    /// The argument that `place` holds. A pointer is `place` itself.
    ///
    /// # Safety
    ///
    /// `place` is valid.
    unsafe fn read(place: *mut u64) -> Self;
    /// # Safety
    ///
    /// `place` is valid.
    unsafe fn write(self, place: *mut u64);
}

macro_rules! words {
    ($($type:ty = $c:literal,)*) => {$(
        impl Word for $type {
            const C: &str = $c;
            unsafe fn read(place: *mut u64) -> Self {
                // SAFETY: the caller's promise.
                unsafe { place.cast::<Self>().read() }
            }
            unsafe fn write(self, place: *mut u64) {
                // SAFETY: the caller's promise.
                unsafe { place.cast::<Self>().write(self) }
            }
        }

        impl Word for *mut $type {
            const C: &str = concat!($c, "*");
            unsafe fn read(place: *mut u64) -> Self {
                place.cast()
            }
            unsafe fn write(self, _: *mut u64) {}
        }
    )*};
}

words! {
    () = "void", i8 = "char", i16 = "short", i32 = "int", i64 = "long long", f32 = "float",
    f64 = "double",
}
