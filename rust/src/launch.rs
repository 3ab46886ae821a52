//! What a launch takes: its sizes and stream, and its arguments.
use crate::{sys, Buffer, Stream};
use std::any::TypeId;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::{fmt, mem};

/// The size of a grid, a block or a cluster. It converts from an integer, or from a tuple of two or three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Dim3 {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

/// An integer that gives one side of a [`Dim3`].
pub trait Length: Copy {
    /// A number that does not fit in 32 bits becomes one that every launch refuses.
    fn side(self) -> u32;
}

macro_rules! lengths {
    ($($integer:ty)*) => {$(
        impl Length for $integer {
            #[inline]
            fn side(self) -> u32 {
                u32::try_from(self).unwrap_or(u32::MAX)
            }
        }
    )*};
}

lengths!(i32 u32 i64 u64 usize);

impl<X: Length> From<X> for Dim3 {
    fn from(x: X) -> Self {
        (x, 1, 1).into()
    }
}

impl<X: Length, Y: Length> From<(X, Y)> for Dim3 {
    fn from((x, y): (X, Y)) -> Self {
        (x, y, 1).into()
    }
}

impl<X: Length, Y: Length, Z: Length> From<(X, Y, Z)> for Dim3 {
    fn from((x, y, z): (X, Y, Z)) -> Self {
        Self { x: x.side(), y: y.side(), z: z.side() }
    }
}

/// What `<<<>>>` holds: `Launch::new(blocks, 256).shared_bytes(1024).stream(&stream)`.
#[derive(Clone, Copy)]
#[must_use]
pub struct Launch<'stream> {
    pub(crate) raw: sys::LaunchConfig,
    stream: PhantomData<&'stream Stream>,
}

// SAFETY: its only pointer is a stream's handle, which any thread may use.
unsafe impl Send for Launch<'_> {}
unsafe impl Sync for Launch<'_> {}

impl<'stream> Launch<'stream> {
    /// A launch in the default stream. A side of 0 is refused, as by CUDA.
    pub fn new(grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        let raw = sys::LaunchConfig { grid: grid.into(), block: block.into(), ..Default::default() };
        Self { raw, stream: PhantomData }
    }

    /// The dynamic shared memory of each block. The opt-in past 48 KB is made for you.
    pub fn shared_bytes(mut self, bytes: u32) -> Self {
        self.raw.shared_bytes = bytes;
        self
    }

    /// Queues the kernel in this stream.
    pub fn stream(self, stream: &'stream Stream) -> Self {
        self.raw_stream(stream.as_raw())
    }

    /// Queues the kernel in another library's `CUstream`, which must be valid at the launch.
    pub fn raw_stream(mut self, stream: *mut c_void) -> Self {
        self.raw.stream = stream;
        self
    }

    /// The cluster, in blocks.
    pub fn cluster(mut self, cluster: impl Into<Dim3>) -> Self {
        self.raw.cluster = cluster.into();
        self
    }

    /// Makes it a cooperative launch, whose blocks may wait for one another.
    pub fn cooperative(mut self) -> Self {
        self.raw.cooperative = true;
        self
    }

    /// Lets the kernel start before the one ahead of it has ended: a programmatic dependent launch.
    pub fn programmatic_serialization(mut self) -> Self {
        self.raw.programmatic_serialization = true;
        self
    }

    /// Lower is more urgent, and 0 keeps the stream's.
    pub fn priority(mut self, priority: i32) -> Self {
        self.raw.priority = priority;
        self
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Launch")
            .field("grid", &self.raw.grid)
            .field("block", &self.raw.block)
            .finish_non_exhaustive()
    }
}

/// An argument of [`Runtime::launch`](crate::Runtime::launch).
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Argument<'value> {
    value: *const c_void,
    size: usize,
    borrowed: PhantomData<&'value ()>,
}

macro_rules! is_one_of {
    ($type:ty, $($other:ty)*) => { $(TypeId::of::<$type>() == TypeId::of::<$other>())||* };
}

impl<'value> Argument<'value> {
    /// A number, a raw pointer or a `#[repr(C)]` struct. Nothing is converted: an integer for a float is refused.
    pub fn new<T: Copy + 'static>(value: &'value T) -> Self {
        let kind = if is_one_of!(T, f32 f64) {
            sys::IS_FLOAT
        } else if is_one_of!(T, i8 i16 i32 i64 isize) {
            sys::IS_SIGNED
        } else if is_one_of!(T, bool u8 u16 u32 u64 usize) {
            sys::IS_UNSIGNED
        } else {
            0
        };
        Self::of_kind(value, kind)
    }

    /// The address of a buffer's first element.
    pub fn buffer<T>(buffer: &'value Buffer<T>) -> Self {
        Self::of_kind(&buffer.raw.address, sys::IS_POINTER)
    }

    pub(crate) fn of_kind<T>(value: &'value T, kind: usize) -> Self {
        // A larger size would reach the bits of the kind, and no parameter is nearly so large.
        let size = mem::size_of::<T>().min(sys::IS_SIGNED - 1);
        Self { value: (value as *const T).cast(), size: size + kind, borrowed: PhantomData }
    }
}
