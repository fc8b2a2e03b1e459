//! Device memory that calls reuse.

use warpsmith_host::{Buffer, PartMut, Result, SharedType, Slice, Stream};

#[derive(Default)]
pub struct Scratch {
    /// A reduction's. Its first word is zero between calls, which saves a launch.
    pub partials: Area,
    /// Where a value waits to be downloaded.
    pub result: Area,
    /// What blocks tell one another. Each call clears what it needs.
    pub progress: Area,
    /// A sort's second arrays.
    pub keys: Area,
    pub values: Area,
}

impl Scratch {
    pub fn bytes(&self) -> usize {
        let areas = [
            &self.partials,
            &self.result,
            &self.progress,
            &self.keys,
            &self.values,
        ];
        areas.iter().map(|area| 8 * area.words()).sum()
    }
}

/// A buffer that grows to the largest need, and is zero when it has just grown.
#[derive(Default)]
pub struct Area(Option<Buffer<u64>>);

impl Area {
    fn words(&self) -> usize {
        self.0.as_ref().map_or(0, |buffer| buffer.len())
    }

    /// At least `words` words, and at least one.
    pub fn reserve(&mut self, stream: &Stream, words: usize) -> Result<&mut Slice<u64>> {
        // The old one goes first, so that the two need not fit together.
        let buffer = match self.0.take().filter(|buffer| buffer.len() >= words) {
            Some(buffer) => buffer,
            None => stream.zeroed(words.max(1))?,
        };
        Ok(self.0.insert(buffer))
    }

    /// At least `words` words, of which the first `cleared` are zero.
    pub fn cleared(
        &mut self,
        stream: &Stream,
        words: usize,
        cleared: usize,
    ) -> Result<&mut Slice<u64>> {
        let all = self.reserve(stream, words)?;
        all.slice_mut(..cleared)?.fill(0)?;
        Ok(all)
    }

    /// Room for `len` elements.
    ///
    /// # Safety
    ///
    /// No element is read before it is written.
    pub unsafe fn room<T: SharedType>(
        &mut self,
        stream: &Stream,
        len: usize,
    ) -> Result<PartMut<'_, T>> {
        let words = self.reserve(stream, (len * size_of::<T>()).div_ceil(8))?;
        // SAFETY: the caller's promise, and any bytes are words.
        unsafe { words.reinterpret_mut(len) }
    }

    /// Waits for the value that `write` queues.
    ///
    /// # Safety
    ///
    /// If `write` succeeds, it writes the element without reading it.
    pub unsafe fn download<T: SharedType>(
        &mut self,
        stream: &Stream,
        write: impl FnOnce(&mut Slice<T>) -> Result<()>,
    ) -> Result<T> {
        // SAFETY: the caller's promise.
        let mut room = unsafe { self.room(stream, 1) }?;
        write(&mut room)?;
        Ok(room.download()?[0])
    }
}
