//! The layout that particles and nodes share: batches in which each scalar is contiguous.

use bytemuck::{Pod, Zeroable};
use summand_ir::{Bits, Type};
use summand_runtime::{Error, Result};

/// Items in a batch. One `f32` of each fills a cache line.
pub const BATCH: usize = 16;

/// The bytes of a machine vector.
pub const VECTOR: usize = 16;

/// Aligned storage.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

/// Zeroed, aligned bytes.
#[derive(Clone, Default)]
pub struct Buffer(Vec<Line>);

impl Buffer {
    pub fn new(bytes: usize) -> Result<Self> {
        let mut buffer = Self::default();
        buffer.resize(bytes, 0)?;
        Ok(buffer)
    }

    /// Changes the length. If that takes a new allocation, it has `spare` more bytes of room.
    pub fn resize(&mut self, bytes: usize, spare: usize) -> Result<()> {
        let (lines, spare) = (bytes.div_ceil(size_of::<Line>()), spare / size_of::<Line>());
        if lines > self.0.capacity() {
            let refused =
                |_| Error::OutOfMemory { purpose: "a tile or a block", bytes: bytes as u128 };
            self.0.try_reserve_exact(lines + spare - self.0.len()).map_err(refused)?;
        }
        self.0.resize(lines, Line::zeroed());
        Ok(())
    }

    /// The bytes that it can hold without a new allocation.
    pub fn capacity(&self) -> usize {
        self.0.capacity() * size_of::<Line>()
    }

    /// Gives back the room beyond this many bytes.
    pub fn shrink_to(&mut self, bytes: usize) {
        self.0.shrink_to(bytes / size_of::<Line>());
    }
}

impl std::ops::Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl std::ops::DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// `count` values of type `T` at a byte offset.
#[inline]
pub fn view<T: Pod>(bytes: &[u8], offset: usize, count: usize) -> &[T] {
    bytemuck::cast_slice(&bytes[offset..][..count * size_of::<T>()])
}

#[inline]
pub fn view_mut<T: Pod>(bytes: &mut [u8], offset: usize, count: usize) -> &mut [T] {
    bytemuck::cast_slice_mut(&mut bytes[offset..][..count * size_of::<T>()])
}

/// One scalar of each item of a batch, by its byte offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    pub offset: usize,
    pub ty: Type,
}

impl Lanes {
    #[inline]
    pub fn get(self, bytes: &[u8], lane: usize) -> Bits {
        let bytes = &bytes[self.offset + lane * self.ty.size()..];
        match self.ty {
            Type::F64 => Bits(bytemuck::pod_read_unaligned(&bytes[..8])),
            Type::Bool => Bits::from(bytes[0] != 0),
            _ => Bits(bytemuck::pod_read_unaligned::<u32>(&bytes[..4]).into()),
        }
    }

    /// True is stored as all ones, so that it serves as a mask.
    #[inline]
    pub fn set(self, bytes: &mut [u8], lane: usize, value: Bits) {
        let bytes = &mut bytes[self.offset + lane * self.ty.size()..];
        match self.ty {
            Type::F64 => bytes[..8].copy_from_slice(&value.0.to_ne_bytes()),
            Type::Bool => bytes[..4].fill(if value.is_true() { 0xff } else { 0 }),
            _ => bytes[..4].copy_from_slice(&(value.0 as u32).to_ne_bytes()),
        }
    }

    /// Sets each lane of a batch.
    #[inline]
    pub fn set_all(self, bytes: &mut [u8], value: impl Fn(usize) -> Bits) {
        fn store<T: Pod>(bytes: &mut [u8], offset: usize, value: impl Fn(usize) -> T) {
            view_mut(bytes, offset, BATCH)
                .iter_mut()
                .enumerate()
                .for_each(|(lane, to)| *to = value(lane));
        }
        match self.ty {
            Type::F64 => store(bytes, self.offset, |lane| value(lane).0),
            Type::Bool => store(bytes, self.offset, |lane| -i32::from(value(lane).is_true())),
            _ => store(bytes, self.offset, |lane| value(lane).0 as u32),
        }
    }

    /// Sets the first `count` lanes.
    #[inline]
    pub fn fill(self, bytes: &mut [u8], count: usize, value: Bits) {
        (0..count).for_each(|lane| self.set(bytes, lane, value));
    }
}

/// Where each component lies in a batch.
#[derive(Clone, Debug)]
pub struct Columns {
    pub lanes: Vec<Lanes>,
    /// The bytes from one batch to the next.
    pub stride: usize,
    /// For each 32-bit word of an item, its place in the first lane and the words between lanes.
    words: Vec<(usize, usize)>,
}

impl Columns {
    pub fn new(types: &[Type]) -> Self {
        let (mut lanes, mut offset) = (Vec::with_capacity(types.len()), 0);
        for &ty in types {
            lanes.push(Lanes { offset, ty });
            offset += ty.size() * BATCH;
        }
        let words = |lanes: &Lanes| {
            let (first, count) = (lanes.offset / 4, lanes.ty.size() / 4);
            (first..first + count).map(move |word| (word, count))
        };
        // A set without fields still has batches.
        let stride = offset.max(size_of::<Line>());
        Self { words: lanes.iter().flat_map(words).collect(), lanes, stride }
    }

    /// Takes on the components of a kernel, scratch included. If they need longer batches, it
    /// moves `buffers` to those; when that fails, nothing has changed.
    pub fn adopt<'a>(
        &mut self,
        types: &[Type],
        buffers: impl Iterator<Item = &'a mut Buffer>,
    ) -> Result<()> {
        if self.lanes.iter().map(|lanes| lanes.ty).eq(types.iter().copied()) {
            return Ok(());
        }
        let wanted = Self::new(types);
        if wanted.stride > self.stride {
            let mut buffers: Vec<_> =
                buffers.map(|buffer| (buffer.len() / self.stride, buffer)).collect();
            for (batches, buffer) in &mut buffers {
                let bytes = *batches * wanted.stride;
                let refused =
                    |_| Error::OutOfMemory { purpose: "a kernel's locals", bytes: bytes as u128 };
                buffer
                    .0
                    .try_reserve_exact(bytes / size_of::<Line>() - buffer.0.len())
                    .map_err(refused)?;
            }
            for (batches, buffer) in buffers {
                buffer.0.resize(batches * wanted.stride / size_of::<Line>(), Line::zeroed());
                for batch in (0..batches).rev() {
                    buffer.copy_within(
                        batch * self.stride..(batch + 1) * self.stride,
                        batch * wanted.stride,
                    );
                    buffer[batch * wanted.stride..][self.stride..wanted.stride].fill(0);
                }
            }
            self.stride = wanted.stride;
        }
        *self = Self { stride: self.stride, ..wanted };
        Ok(())
    }

    /// How many 32-bit words an item has.
    pub fn width(&self) -> usize {
        self.words.len()
    }

    /// The places of an item's words, when the batches are seen as words.
    #[inline]
    pub fn words(&self, item: usize) -> impl Iterator<Item = usize> {
        let (batch, lane) = (item / BATCH * self.stride / 4, item % BATCH);
        self.words.iter().map(move |&(first, step)| batch + first + lane * step)
    }

    /// Reads an item's components from `first` on.
    #[inline]
    pub fn read(&self, data: &[u8], item: usize, first: usize, row: &mut [Bits]) {
        let batch = &data[item / BATCH * self.stride..];
        for (bits, lanes) in row.iter_mut().zip(&self.lanes[first..]) {
            *bits = lanes.get(batch, item % BATCH);
        }
    }

    #[inline]
    pub fn write(&self, data: &mut [u8], item: usize, first: usize, row: &[Bits]) {
        let batch = &mut data[item / BATCH * self.stride..];
        for (&bits, lanes) in row.iter().zip(&self.lanes[first..]) {
            lanes.set(batch, item % BATCH, bits);
        }
    }
}

/// The places of the ones in a word, ascending.
#[inline]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        place
    })
}

/// Asks for a cache line early. Cranelift has no instruction for this, so the driver does it.
#[inline]
#[allow(unsafe_code)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint, and never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast())
    };
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
