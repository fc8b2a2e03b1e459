//! A part of an input whose size is a constant.

use core::marker::PhantomData;
use core::ops::Index;

/// `W` by `H` by `D` elements of an image or a volume, indexed by `(x, y)` or `(x, y, z)` from its
/// corner.
///
/// Its place was checked when it was made. An index is checked against constants, so in a loop with
/// constant bounds no check is left.
///
/// ```
/// use cuda_std::view::ImageRef;
///
/// let image = ImageRef::new(&[1, 2, 3, 4, 5, 6], 3, 2).unwrap();
/// let window = image.window::<2, 2>(1, 0).unwrap();
/// assert_eq!((window[(0, 0)], window[(1, 1)]), (2, 6));
/// assert!(image.window::<2, 2>(2, 0).is_none());
/// assert_eq!(image.around::<3, 1>(1, 1).unwrap()[(0, 0)], 4);
/// ```
#[derive(Clone, Copy)]
pub struct Window<'a, T, const W: usize, const H: usize, const D: usize = 1> {
    /// Any of its elements, and where in the window that is.
    anchor: *const T,
    place: [usize; 3],
    /// The bytes from one row to the next, and from one plane to the next.
    pitches: [usize; 2],
    marker: PhantomData<&'a [T]>,
}

impl<T, const W: usize, const H: usize, const D: usize> Window<'_, T, W, H, D> {
    /// Whether a window at `corner` lies within `size`.
    #[inline(always)]
    pub(crate) fn fits(corner: [usize; 3], size: [usize; 3]) -> bool {
        const { assert!(W > 0 && H > 0 && D > 0, "a window needs an element") };
        let along = |axis: usize, side: usize| corner[axis] < size[axis].saturating_sub(side - 1);
        along(0, W) & along(1, H) & along(2, D)
    }

    /// Whether a window fits around `centre`, from which `left` elements remain on each axis.
    #[inline(always)]
    pub(crate) fn fits_around(centre: [usize; 3], left: [usize; 3]) -> bool {
        const { assert!(W > 0 && H > 0 && D > 0, "a window needs an element") };
        let along =
            |axis: usize, side: usize| (centre[axis] >= side / 2) & (left[axis] > (side - 1) / 2);
        along(0, W) & along(1, H) & along(2, D)
    }

    /// # Safety
    ///
    /// All its elements exist, and nothing writes them during its life.
    #[inline(always)]
    pub(crate) unsafe fn new(anchor: *const T, place: [usize; 3], pitches: [usize; 2]) -> Self {
        Self {
            anchor,
            place,
            pitches,
            marker: PhantomData,
        }
    }
}

impl<T, const W: usize, const H: usize, const D: usize> Index<(usize, usize, usize)>
    for Window<'_, T, W, H, D>
{
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, (x, y, z): (usize, usize, usize)) -> &T {
        assert!(
            x < W && y < H && z < D,
            "the position is outside the window"
        );
        let along = |axis: usize, at: usize, pitch: usize| {
            (at as isize - self.place[axis] as isize) * pitch as isize
        };
        let row = along(1, y, self.pitches[0]) + along(2, z, self.pitches[1]);
        // SAFETY: the element is within the window.
        unsafe { &*self.anchor.byte_offset(row).offset(along(0, x, 1)) }
    }
}

impl<T, const W: usize, const H: usize> Index<(usize, usize)> for Window<'_, T, W, H> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, (x, y): (usize, usize)) -> &T {
        &self[(x, y, 0)]
    }
}
