//! What `#[kernel]` tells the builder. Nothing here is public interface.
//!
//! The builder reads these structs out of the compiled crate, field by field, so they must change
//! in step with `cuda_builder`'s `descriptor` module.
//!
//! A parameter is classified by its resolved type, which a macro cannot see. So each question is
//! an inherent constant that exists for some types, and hides a trait's default for the rest.

use core::cell::{Cell, UnsafeCell};
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::sync::atomic;

use warpsmith_types::SharedType;
use warpsmith_types::layout::Layout;
pub use warpsmith_types::layout::List;

pub use crate::unroll::request_unrolling;

#[repr(C)]
pub struct Kernel {
    pub name: List<u8>,
    /// Takes the address of each argument, and calls the kernel's function.
    pub entry: *const (),
    pub params: List<Param>,
    pub max_threads: usize,
    pub min_blocks: usize,
    /// Whether its launcher is a safe function.
    pub safe: usize,
}

// SAFETY: the only pointers are to functions.
unsafe impl Sync for Kernel {}

/// A static that the host can set.
#[repr(C)]
pub struct Static {
    pub path: List<u8>,
    pub layout: Option<&'static Layout>,
}

#[repr(C)]
pub struct Param {
    pub name: List<u8>,
    pub spelling: List<u8>,
    pub passing: Passing,
    pub layout: Option<&'static Layout>,
    /// An instance of [`probe`].
    pub probe: *const (),
}

/// How a parameter is passed, and the size and alignment of it or of what it points at.
#[repr(C)]
pub struct Passing {
    pub kind: Kind,
    pub size: usize,
    pub align: usize,
}

#[derive(Clone, Copy)]
#[repr(usize)]
pub enum Kind {
    Aggregate,
    Integer,
    Float,
    ConstPointer,
    MutPointer,
    Reference,
    Slice,
    /// An address and a length, of memory that no other parameter reaches.
    SliceMut,
    Image,
    ImageMut,
}

impl Passing {
    const fn of<T>(kind: Kind) -> Self {
        let (size, align) = (size_of::<T>(), align_of::<T>());
        Self { kind, size, align }
    }
}

/// Its compiled signature shows what rustc knows of a `T`: whether it is read-only, for one.
pub fn probe<T>(_: T) {}

pub const fn parameter_must_be_copy<T: Copy>() {}

/// Reads an argument that the entry point holds.
///
/// # Safety
///
/// `address` points at a valid `T`.
#[inline(always)]
pub unsafe fn argument<T>(address: *const u8) -> T {
    // SAFETY: the caller's promise.
    unsafe { address.cast::<T>().read() }
}

// The builder lays out a slice argument as an address and then a length.
const _: () = {
    #[repr(C)]
    struct Parts(*const u8, usize);
    // SAFETY: were the order otherwise, evaluating this would fail the build.
    assert!(unsafe { core::mem::transmute::<&[u8], Parts>(&[0; 3]) }.1 == 3);
};

/// Asks about a `T` itself.
pub struct Value<T>(PhantomData<T>);
/// Asks about what a `T` points at.
pub struct Pointee<T>(PhantomData<T>);
/// Asks about what is inside the cell that a `T` points at.
pub struct Content<T>(PhantomData<T>);

pub trait Otherwise<T> {
    const PASSING: Passing = Passing::of::<T>(Kind::Aggregate);
    const LAYOUT: Option<&'static Layout> = None;
    const WRAPPING: Wrapping = Wrapping::None;
}

impl<T> Otherwise<T> for Value<T> {}
impl<T> Otherwise<T> for Pointee<T> {}
impl<T> Otherwise<T> for Content<T> {}

impl<T: Primitive> Value<T> {
    pub const PASSING: Passing = Passing::of::<T::Target>(T::KIND);
}

impl<T: SharedType> Value<T> {
    pub const LAYOUT: Option<&'static Layout> = Some(T::LAYOUT);
}

impl<T: Primitive<Target: SharedType>> Pointee<T> {
    pub const LAYOUT: Option<&'static Layout> = Some(T::Target::LAYOUT);
}

impl<T: Primitive<Target: Wrapper<Inner: SharedType>>> Content<T> {
    pub const LAYOUT: Option<&'static Layout> = Some(<T::Target as Wrapper>::Inner::LAYOUT);
}

impl<T: Primitive<Target: Wrapper>> Content<T> {
    pub const WRAPPING: Wrapping = <T::Target as Wrapper>::WRAPPING;
}

pub const fn first(layouts: [Option<&'static Layout>; 3]) -> Option<&'static Layout> {
    match layouts {
        [Some(layout), ..] | [_, Some(layout), _] | [.., Some(layout)] => Some(layout),
        _ => None,
    }
}

/// A type that is not passed as bytes.
pub trait Primitive {
    const KIND: Kind;
    /// What it points at, or itself.
    type Target;
}

macro_rules! primitives {
    ($($kind:ident: $($ty:ty),*;)*) => {$($(
        impl Primitive for $ty {
            const KIND: Kind = Kind::$kind;
            type Target = Self;
        }
    )*)*};
    ($(<T $(: $bound:path)?> $ty:ty => $kind:ident;)*) => {$(
        impl<T $(: $bound)?> Primitive for $ty {
            const KIND: Kind = Kind::$kind;
            type Target = T;
        }
    )*};
}

primitives! {
    Integer: u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, bool, char;
    Float: f32, f64;
}
primitives! {
    <T> *const T => ConstPointer;
    <T> *mut T => MutPointer;
    <T> &T => Reference;
    <T> &[T] => Slice;
    <T: Copy> crate::image::ImageRef<'_, T> => Image;
    <T: Copy> crate::image::ImageMut<'_, T> => ImageMut;
}

/// A type with the layout of `Inner`, which is what the host's buffer holds.
pub trait Wrapper {
    const WRAPPING: Wrapping;
    type Inner;
}

#[derive(Clone, Copy)]
pub enum Wrapping {
    None,
    Uninit,
    Cell,
    Atomic,
}

macro_rules! wrappers {
    (<T> $($ty:ty: $wrapping:ident),*) => {$(
        impl<T> Wrapper for $ty {
            const WRAPPING: Wrapping = Wrapping::$wrapping;
            type Inner = T;
        }
    )*};
    ($($($ty:ty),* => $inner:ty;)*) => {$($(
        impl Wrapper for $ty {
            const WRAPPING: Wrapping = Wrapping::Atomic;
            type Inner = $inner;
        }
    )*)*};
}

wrappers!(<T> UnsafeCell<T>: Cell, Cell<T>: Cell, MaybeUninit<T>: Uninit);
wrappers! {
    atomic::AtomicBool => bool;
    atomic::AtomicU8 => u8;
    atomic::AtomicU16 => u16;
    atomic::AtomicU32 => u32;
    atomic::AtomicU64 => u64;
    atomic::AtomicUsize => usize;
    atomic::AtomicI8 => i8;
    atomic::AtomicI16 => i16;
    atomic::AtomicI32 => i32;
    atomic::AtomicI64 => i64;
    atomic::AtomicIsize => isize;
    crate::atomic::BlockAtomicF32, crate::atomic::AtomicF32, crate::atomic::SystemAtomicF32 => f32;
    crate::atomic::BlockAtomicF64, crate::atomic::AtomicF64, crate::atomic::SystemAtomicF64 => f64;
}

#[doc(hidden)]
#[macro_export]
macro_rules! __describe_parameter {
    ($name:literal, $spelling:literal, $ty:ty) => {{
        #[allow(unused_imports)]
        use $crate::__private::Otherwise as _;
        $crate::__private::Param {
            name: $crate::__private::List::text($name),
            spelling: $crate::__private::List::text($spelling),
            passing: $crate::__private::Value::<$ty>::PASSING,
            layout: $crate::__layout!($ty),
            probe: $crate::__private::probe::<$ty> as *const (),
        }
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __layout {
    ($ty:ty) => {{
        #[allow(unused_imports)]
        use $crate::__private::Otherwise as _;
        $crate::__private::first([
            $crate::__private::Value::<$ty>::LAYOUT,
            $crate::__private::Pointee::<$ty>::LAYOUT,
            $crate::__private::Content::<$ty>::LAYOUT,
        ])
    }};
}

#[cfg(target_os = "cuda")]
#[doc(hidden)]
#[macro_export]
macro_rules! __on_host {
    ($($tokens:tt)*) => {};
}

#[cfg(not(target_os = "cuda"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __on_host {
    ($($tokens:tt)*) => { $($tokens)* };
}
