//! The declarations of cukiln.h, catalog.h and device.h that this program uses. Their layouts never change.
use std::ffi::{c_void, CStr};
use std::os::raw::c_char;

/// A catalog, a runtime or a stream.
pub type Opaque = *mut c_void;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Kernel {
    area: u32,
    index: u32,
    check: u64,
}

#[repr(C)]
#[derive(Default)]
pub struct LaunchConfig {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub cluster: [u32; 3],
    pub shared_bytes: u32,
    pub stream: usize,
    pub cooperative: bool,
    pub reserved: [[u8; 13]; 3],
}

#[repr(C)]
pub struct Argument {
    pub value: *const c_void,
    pub size: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct Buffer {
    pub address: u64,
    rest: [u64; 5],
}

#[repr(transparent)]
#[must_use]
pub struct Status(u32);

impl Status {
    pub fn check(self) -> Result<(), String> {
        match self.0 {
            0 => Ok(()),
            _ => Err(unsafe { CStr::from_ptr(cukiln_error_message()) }.to_string_lossy().into_owned()),
        }
    }
}

extern "C" {
    fn cukiln_error_message() -> *const c_char;
    pub fn cukiln_catalog_open_bytes(bytes: *const u8, size: usize, digest: *const u8, catalog: &mut Opaque) -> Status;
    pub fn cukiln_catalog_close(catalog: Opaque);
    pub fn cukiln_open_catalog(catalog: Opaque, options: *const c_void, runtime: &mut Opaque) -> Status;
    pub fn cukiln_close(runtime: Opaque);
    pub fn cukiln_kernel_named(runtime: Opaque, area: *const u8, name: *const u8, kernel: &mut Kernel) -> Status;
    pub fn cukiln_launch(runtime: Opaque, kernel: Kernel, config: &LaunchConfig, arguments: *const Argument, count: usize) -> Status;
    pub fn cukiln_alloc(runtime: Opaque, stream: Opaque, size: usize, buffer: &mut Buffer) -> Status;
    pub fn cukiln_free(runtime: Opaque, stream: Opaque, buffer: &mut Buffer) -> Status;
    pub fn cukiln_copy_to_device(runtime: Opaque, stream: Opaque, buffer: &Buffer, offset: usize, host: *const c_void, size: usize) -> Status;
    pub fn cukiln_copy_to_host(runtime: Opaque, stream: Opaque, buffer: &Buffer, offset: usize, host: *mut c_void, size: usize) -> Status;
}
