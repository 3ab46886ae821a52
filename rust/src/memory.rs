//! Device memory. Its elements always hold valid values: a buffer starts with the program's own, and only an
//! `unsafe` launch can write others.
use crate::error::c_string;
use crate::{sys, Area, Error, Result, Runtime, Status, Stream};
use std::marker::PhantomData;
use std::mem::size_of;
use std::{fmt, ptr};

/// An argument for a parameter that points to const: a reference to a [`Buffer`], or a raw pointer that holds
/// an address on the device. Implement it for the memory of another library.
pub trait Pointer {
    /// What it points to.
    type Element: 'static;

    /// The address that the kernel gets.
    fn device_address(&self) -> u64;
}

/// An argument for any other pointer: a `&mut Buffer` or a `*mut`.
pub trait PointerMut: Pointer {}

macro_rules! pointers {
    ($($pointer:ty, $self:ident => $address:expr;)*) => {$(
        impl<T: 'static> Pointer for $pointer {
            type Element = T;

            fn device_address(&$self) -> u64 {
                $address
            }
        }
    )*};
}

pointers! {
    &Buffer<T>, self => self.raw.address;
    &mut Buffer<T>, self => self.raw.address;
    *const T, self => *self as u64;
    *mut T, self => *self as u64;
}

impl<T: 'static> PointerMut for &mut Buffer<T> {}
impl<T: 'static> PointerMut for *mut T {}

/// An array on the device.
///
/// Its own methods work in the default stream, which is ordered with every [`Stream`]. So they see the results
/// of all earlier launches, and a buffer that is dropped is freed only after those.
pub struct Buffer<T> {
    pub(crate) raw: sys::Buffer,
    len: usize,
    runtime: Runtime,
    elements: PhantomData<T>,
}

// SAFETY: it owns its elements as a Vec does, and any thread may use the runtime.
unsafe impl<T: Send> Send for Buffer<T> {}
unsafe impl<T: Sync> Sync for Buffer<T> {}

const DEFAULT_STREAM: sys::Handle = ptr::null_mut();

impl Runtime {
    /// A buffer that holds a copy of these values.
    pub fn upload<T: Copy>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::allocate(self, values.len())?;
        buffer.write(values)?;
        Ok(buffer)
    }

    /// A buffer of `len` copies of `value`.
    pub fn filled<T: Copy>(&self, value: T, len: usize) -> Result<Buffer<T>> {
        let mut buffer = Buffer::allocate(self, len)?;
        buffer.fill(value)?;
        Ok(buffer)
    }

    /// A `__device__`, `__constant__` or `__managed__` variable, by its name in the source, as a buffer that
    /// is never freed. A variable that is no array has one element.
    ///
    /// # Safety
    /// The variable must hold valid values of `T`, and no two threads may use it at once if one writes.
    pub unsafe fn variable<T: Copy>(&self, area: Area, name: &str) -> Result<Buffer<T>> {
        let mut raw = sys::Buffer::default();
        unsafe {
            sys::cukiln_global(self.as_raw(), area, c_string(name)?.as_ptr(), &mut raw.address, &mut raw.size)
        }
        .check()?;
        if raw.size.checked_rem(size_of::<T>()) != Some(0) {
            let message = format!("{name} has {} bytes, and an element has {}", raw.size, size_of::<T>());
            return Err(Error::new(Status::INVALID_ARGUMENT, message));
        }
        Ok(Buffer { raw, len: raw.size / size_of::<T>(), runtime: self.clone(), elements: PhantomData })
    }
}

impl<T> Buffer<T> {
    /// The number of its elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Its address on the device, for a struct or for a part of it: `as_ptr().wrapping_add(n)`. The host must
    /// not read through it.
    pub fn as_ptr(&self) -> *const T {
        self.raw.address as *const T
    }

    /// The same, for a kernel that writes.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.raw.address as *mut T
    }
}

impl<T: Copy> Buffer<T> {
    /// The caller must set every element before it hands the buffer out.
    fn allocate(runtime: &Runtime, len: usize) -> Result<Self> {
        let size = len.checked_mul(size_of::<T>()).ok_or_else(|| {
            Error::new(
                Status::DEVICE_MEMORY,
                format!("no device has room for {len} values of {} bytes", size_of::<T>()),
            )
        })?;
        let mut raw = sys::Buffer::default();
        unsafe { sys::cukiln_alloc(runtime.as_raw(), DEFAULT_STREAM, size, &mut raw) }.check()?;
        Ok(Self { raw, len, runtime: runtime.clone(), elements: PhantomData })
    }

    fn check_len(&self, len: usize) -> Result<()> {
        if len == self.len {
            return Ok(());
        }
        Err(Error::new(
            Status::INVALID_ARGUMENT,
            format!("the buffer has {} elements, and the slice has {len}", self.len),
        ))
    }

    /// It waits, since the driver reads pinned memory only when the stream reaches the copy.
    fn copy_from_host(&mut self, stream: sys::Handle, values: &[T]) -> Result<()> {
        let (runtime, size) = (self.runtime.as_raw(), std::mem::size_of_val(values));
        unsafe {
            sys::cukiln_copy_to_device(runtime, stream, &self.raw, 0, values.as_ptr().cast(), size)
                .check()?;
            sys::cukiln_stream_synchronize(runtime, stream).check()
        }
    }

    /// # Safety
    /// `host` has room for all the elements.
    unsafe fn copy_to_host(&self, stream: sys::Handle, host: *mut T) -> Result<()> {
        unsafe {
            sys::cukiln_copy_to_host(self.runtime.as_raw(), stream, &self.raw, 0, host.cast(), self.raw.size)
        }
        .check()
    }

    /// Replaces its elements with those of a slice of the same length.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        self.check_len(values.len())?;
        self.copy_from_host(DEFAULT_STREAM, values)
    }

    /// Copies its elements to a slice of the same length.
    pub fn read(&self, values: &mut [T]) -> Result<()> {
        self.check_len(values.len())?;
        unsafe { self.copy_to_host(DEFAULT_STREAM, values.as_mut_ptr()) }
    }

    /// A copy of its elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = Vec::with_capacity(self.len);
        // SAFETY: there is room for them all, and the copy sets each.
        unsafe {
            self.copy_to_host(DEFAULT_STREAM, values.as_mut_ptr())?;
            values.set_len(self.len);
        }
        Ok(values)
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        let (runtime, size, step) = (self.runtime.as_raw(), self.raw.size, size_of::<T>());
        if size == 0 {
            return Ok(());
        }
        if matches!(step, 1 | 2 | 4 | 8) && self.raw.address % step as u64 == 0 {
            let value = ptr::addr_of!(value).cast();
            return unsafe { sys::cukiln_fill(runtime, DEFAULT_STREAM, &self.raw, 0, size, value, step) }
                .check();
        }
        self.copy_from_host(DEFAULT_STREAM, &[value])?;
        let mut done = step;
        while done < size {
            let more = done.min(size - done);
            unsafe {
                sys::cukiln_copy_on_device(runtime, DEFAULT_STREAM, &self.raw, done, &self.raw, 0, more)
            }
            .check()?;
            done += more;
        }
        Ok(())
    }
}

impl Stream {
    /// As [`Buffer::write`], but it follows and waits for only this stream's work.
    pub fn write<T: Copy>(&self, buffer: &mut Buffer<T>, values: &[T]) -> Result<()> {
        buffer.check_len(values.len())?;
        buffer.copy_from_host(self.as_raw(), values)
    }

    /// As [`Buffer::read`], but it follows and waits for only this stream's work.
    pub fn read<T: Copy>(&self, buffer: &Buffer<T>, values: &mut [T]) -> Result<()> {
        buffer.check_len(values.len())?;
        unsafe { buffer.copy_to_host(self.as_raw(), values.as_mut_ptr()) }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Buffer").field("address", &self.as_ptr()).field("len", &self.len).finish()
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        let is_variable = self.raw.context.is_null();
        if !is_variable {
            let _ = unsafe { sys::cukiln_free(self.runtime.as_raw(), DEFAULT_STREAM, &mut self.raw) };
        }
    }
}
