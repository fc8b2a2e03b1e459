//! An input of three axes.

use core::marker::PhantomData;
use core::ops::Index;

use super::Window;

/// Elements with no gaps, x varying fastest. The builder fills these four words from four
/// parameters.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Planes {
    pub(super) start: *mut u8,
    /// Each fits in 32 bits, which halves the work of finding an element.
    sides: [usize; 3],
}

#[inline(always)]
fn low_word(value: usize) -> usize {
    value as u32 as usize
}

impl Planes {
    #[inline(always)]
    pub(super) fn size(self) -> [usize; 3] {
        let [width, height, depth] = self.sides;
        [low_word(width), low_word(height), low_word(depth)]
    }

    /// The bytes from one row to the next, and from one plane to the next.
    #[inline(always)]
    pub(super) fn pitches<T>(self) -> [usize; 2] {
        let [width, height, _] = self.size();
        [width * size_of::<T>(), width * height * size_of::<T>()]
    }

    /// # Safety
    ///
    /// The position is within the size, and the elements are `T`s.
    #[inline(always)]
    pub(super) unsafe fn element<T>(self, [x, y, z]: [usize; 3]) -> *mut T {
        let [width, height, _] = self.size();
        let (plane, row) = (low_word(z) * (height * width), low_word(y) * width);
        // SAFETY: the caller's promise. The optimiser would split one sum into offsets that it no
        // longer knew to be in bounds.
        unsafe { self.start.cast::<T>().add(plane).add(row).add(low_word(x)) }
    }
}

/// An input that is indexed by `(x, y, z)`. The host passes `&buffer.as_3d(width, height, depth)?`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct VolumeRef<'a, T: Copy>(Planes, PhantomData<&'a [T]>);

impl<'a, T: Copy> VolumeRef<'a, T> {
    /// The start of `elements`, with x varying fastest, if there are enough of them and each side
    /// fits in a `u32`.
    #[inline(always)]
    pub fn new(elements: &'a [T], width: usize, height: usize, depth: usize) -> Option<Self> {
        let len = width.checked_mul(height)?.checked_mul(depth)?;
        let start = elements.get(..len)?.as_ptr().cast_mut().cast();
        u32::try_from(width | height | depth).ok()?;
        let sides = [width, height, depth];
        Some(Self(Planes { start, sides }, PhantomData))
    }

    /// Its `(width, height, depth)`.
    #[inline(always)]
    pub fn size(self) -> (usize, usize, usize) {
        self.0.size().into()
    }

    /// The element at `(x, y, z)`, if there is one.
    #[inline(always)]
    pub fn get(self, x: usize, y: usize, z: usize) -> Option<&'a T> {
        let [width, height, depth] = self.0.size();
        let is_inside = (x < width) & (y < height) & (z < depth);
        // SAFETY: the element exists, and nothing writes it.
        is_inside.then(|| unsafe { &*self.0.element([x, y, z]) })
    }

    /// The `W` by `H` by `D` elements from `(x, y, z)`, if they all exist.
    #[inline(always)]
    pub fn window<const W: usize, const H: usize, const D: usize>(
        self,
        x: usize,
        y: usize,
        z: usize,
    ) -> Option<Window<'a, T, W, H, D>> {
        Window::<T, W, H, D>::fits([x, y, z], self.0.size()).then(|| {
            // SAFETY: the window is within the volume, which nothing writes.
            unsafe { Window::new(self.0.element([x, y, z]), [0; 3], self.0.pitches::<T>()) }
        })
    }

    /// The window whose element `(W / 2, H / 2, D / 2)` is `(x, y, z)`, if it all exists.
    #[inline(always)]
    pub fn around<const W: usize, const H: usize, const D: usize>(
        self,
        x: usize,
        y: usize,
        z: usize,
    ) -> Option<Window<'a, T, W, H, D>> {
        self.get(x, y, z)?;
        let centre = [low_word(x), low_word(y), low_word(z)];
        let left = |axis: usize| low_word(self.0.size()[axis] - centre[axis]);
        Window::<T, W, H, D>::fits_around(centre, [left(0), left(1), left(2)]).then(|| {
            let (place, pitches) = ([W / 2, H / 2, D / 2], self.0.pitches::<T>());
            // SAFETY: the window is within the volume, which nothing writes.
            unsafe { Window::new(self.0.element(centre), place, pitches) }
        })
    }
}

impl<T: Copy> Index<(usize, usize, usize)> for VolumeRef<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, (x, y, z): (usize, usize, usize)) -> &T {
        let Some(element) = self.get(x, y, z) else {
            panic!("the position is outside the volume")
        };
        element
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_exist_only_inside_their_volume() {
        let numbers: [usize; 61] = core::array::from_fn(|i| i);
        let volume = VolumeRef::new(&numbers, 5, 4, 3).unwrap();
        let places = [0, 1, 2, 3, 4, 5, 1 << 32, usize::MAX];
        for i in 0..512 {
            let [x, y, z] = [i % 8, i / 8 % 8, i / 64].map(|i| places[i]);
            let ends = |near: Window<usize, 3, 2, 2>| [near[(0, 0, 0)], near[(2, 1, 1)]];
            let from = |[x, y, z]: [usize; 3]| {
                let first = (x < 3 && y < 3 && z < 2).then(|| z * 20 + y * 5 + x);
                first.map(|first| [first, first + 27])
            };
            assert_eq!(volume.window(x, y, z).map(ends), from([x, y, z]));
            let corner = [x, y, z].map(|at| at.wrapping_sub(1));
            assert_eq!(volume.around(x, y, z).map(ends), from(corner));
        }
    }

    #[test]
    fn sizes_beyond_the_slice_are_refused() {
        assert!(VolumeRef::new(&[0; 7], 2, 2, 2).is_none());
        assert!(VolumeRef::new(&[0; 7], 1 << 31, 1 << 31, 4).is_none());
        assert!(VolumeRef::new(&[0; 7], (1 << 32) + 1, 0, 1).is_none());
    }
}
