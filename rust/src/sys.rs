//! The parts of `cukiln.h`, `catalog.h`, `device.h` and `lzma.h` that the crate uses. Their layouts never change,
//! and all zeros is a valid value of each.
use crate::{Area, Argument, Dim3, Kernel, Status, Tier};
use std::ffi::{c_void, CStr};
use std::os::raw::c_char;

/// A catalog, a runtime, or one of the driver's handles.
pub type Handle = *mut c_void;

pub type Codec = unsafe extern "C" fn(Blob, Blob, *mut c_void, usize) -> Status;

pub const DEVICE_CURRENT: i32 = -1;
pub const KIND_CUBIN: u32 = 2;
pub const IS_SIGNED: usize = 1 << 28;
pub const IS_UNSIGNED: usize = 2 << 28;
pub const IS_FLOAT: usize = 3 << 28;
pub const IS_POINTER: usize = 4 << 28;

/// Declares structs under their C names, and a test that holds each field to the C compiler's layout.
macro_rules! structs {
    ($($name:ident = $in_c:ident { $($field:ident: $type:ty,)* })*) => {
        $(#[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name { $(pub $field: $type,)* }

        impl Default for $name {
            fn default() -> Self {
                // SAFETY: it has only numbers, raw pointers and optional function pointers.
                unsafe { std::mem::zeroed() }
            }
        })*

        /// C expressions, and the values that they must have.
        #[cfg(test)]
        fn layouts() -> Vec<(String, usize)> {
            let mut facts = Vec::new();
            $(let (value, name) = ($name::default(), stringify!($in_c));
            facts.push((format!("sizeof({name})"), std::mem::size_of_val(&value)));
            $(let offset = std::ptr::addr_of!(value.$field) as usize - std::ptr::addr_of!(value) as usize;
            let field = stringify!($field);
            facts.push((format!("offsetof({name}, {field})"), offset));
            facts.push((format!("sizeof((({name} *)0)->{field})"), std::mem::size_of::<$type>()));)*)*
            facts
        }
    };
}

structs! {
    Blob = cukiln_blob {
        bytes: *const u8,
        size: usize,
    }
    Options = cukiln_options {
        size: usize,
        context: Handle,
        device: i32,
        tier_limit: Tier,
        preload: *const Area,
        preload_count: usize,
        log: *const c_void,
        log_user: *mut c_void,
        force_ptx_jit: bool,
        forbid_ptx_jit: bool,
        compatible_cubins: bool,
        require_current: bool,
        ignore_environment: bool,
        preload_all: bool,
        reserved: [u8; 2],
        lzma: Option<Codec>,
        check_launches: bool,
        reserved_end: [u8; 7],
    }
    RuntimeInfo = cukiln_runtime_info {
        context: Handle,
        device: i32,
        sm: u32,
        driver_version: u32,
        area_count: u32,
        device_name: *const c_char,
        driver_path: *const c_char,
        context_id: u64,
        reserved: [u64; 3],
    }
    Identity = cukiln_identity {
        area: Area,
        tier: Tier,
        kind: u32,
        sm: u32,
        sha256: [u8; 32],
        ptx_sha256: [u8; 32],
        reserved: [u8; 44],
    }
    LaunchConfig = cukiln_launch_config {
        grid: Dim3,
        block: Dim3,
        cluster: Dim3,
        shared_bytes: u32,
        stream: Handle,
        cooperative: bool,
        reserved: [u8; 2],
        programmatic_serialization: bool,
        priority: i32,
        attributes: *const c_void,
        attribute_count: u32,
        reserved_end: [u8; 20],
    }
    Image = cukiln_image {
        bytes: *const u8,
        size: usize,
        identity: Identity,
    }
    AreaEntry = cukiln_area_entry {
        name: *const c_char,
        handle: Area,
        tiers: *const Tier,
        tier_count: u32,
        kernel_count: u32,
        variable_count: u32,
        reserved: [u32; 7],
    }
    KernelEntry = cukiln_kernel_entry {
        name: *const c_char,
        symbol: *const c_char,
        signature: *const c_char,
        handle: Kernel,
        tiers: u64,
        parameter_count: u32,
        max_threads: u32,
        required_block: Dim3,
        required_cluster: Dim3,
        reserved: [u32; 8],
    }
    Buffer = cukiln_buffer {
        address: u64,
        size: usize,
        context: Handle,
        context_id: u64,
        device: i32,
        pooled: bool,
        reserved: [u8; 11],
    }
}

#[rustfmt::skip]
extern "C" {
    pub fn cukiln_error_message() -> *const c_char;
    pub fn cukiln_lzma_unpack(packed: Blob, prefix: Blob, bytes: *mut c_void, size: usize) -> Status;

    pub fn cukiln_catalog_open_file(path: *const c_char, digest: *const c_char, catalog: &mut Handle) -> Status;
    pub fn cukiln_catalog_open_bytes(bytes: *const u8, size: usize, digest: *const c_char, catalog: &mut Handle) -> Status;
    pub fn cukiln_catalog_close(catalog: Handle);
    pub fn cukiln_catalog_area(catalog: Handle, area: u32, entry: &mut AreaEntry) -> Status;
    pub fn cukiln_catalog_kernel(catalog: Handle, area: u32, kernel: u32, entry: &mut KernelEntry) -> Status;
    pub fn cukiln_catalog_image(catalog: Handle, area: u32, sm: u32, driver_version: u32, options: &Options, image: &mut Image) -> Status;
    pub fn cukiln_image_free(image: &mut Image);

    pub fn cukiln_open_catalog(catalog: Handle, options: &Options, runtime: &mut Handle) -> Status;
    pub fn cukiln_close(runtime: Handle);
    pub fn cukiln_info(runtime: Handle, info: &mut RuntimeInfo) -> Status;
    pub fn cukiln_report(runtime: Handle, text: *mut u8, size: usize) -> usize;
    pub fn cukiln_preload(runtime: Handle, areas: *const Area, count: usize) -> Status;
    pub fn cukiln_loaded(runtime: Handle, area: Area, identity: &mut Identity) -> Status;
    pub fn cukiln_area_named(runtime: Handle, name: *const c_char, area: &mut Area) -> Status;
    pub fn cukiln_kernel_named(runtime: Handle, area: *const c_char, name: *const c_char, kernel: &mut Kernel) -> Status;
    pub fn cukiln_global(runtime: Handle, area: Area, name: *const c_char, address: &mut u64, size: &mut usize) -> Status;
    pub fn cukiln_block_size(runtime: Handle, kernel: Kernel, shared_bytes: u32, threads: &mut u32, blocks: &mut u32) -> Status;
    pub fn cukiln_launch(runtime: Handle, kernel: Kernel, config: &LaunchConfig, arguments: *const Argument<'_>, count: usize) -> Status;

    pub fn cukiln_device_count(count: &mut i32) -> Status;
    pub fn cukiln_synchronize(runtime: Handle) -> Status;
    pub fn cukiln_stream_create(runtime: Handle, stream: &mut Handle) -> Status;
    pub fn cukiln_stream_destroy(runtime: Handle, stream: Handle) -> Status;
    pub fn cukiln_stream_synchronize(runtime: Handle, stream: Handle) -> Status;
    pub fn cukiln_stream_wait(runtime: Handle, stream: Handle, event: Handle) -> Status;
    pub fn cukiln_event_create(runtime: Handle, event: &mut Handle) -> Status;
    pub fn cukiln_event_destroy(runtime: Handle, event: Handle) -> Status;
    pub fn cukiln_event_record(runtime: Handle, stream: Handle, event: Handle) -> Status;
    pub fn cukiln_event_synchronize(runtime: Handle, event: Handle) -> Status;
    pub fn cukiln_event_elapsed(runtime: Handle, start: Handle, end: Handle, milliseconds: &mut f32) -> Status;
    pub fn cukiln_alloc(runtime: Handle, stream: Handle, size: usize, buffer: &mut Buffer) -> Status;
    pub fn cukiln_free(runtime: Handle, stream: Handle, buffer: &mut Buffer) -> Status;
    pub fn cukiln_fill(runtime: Handle, stream: Handle, buffer: &Buffer, offset: usize, size: usize, value: *const c_void, value_size: usize) -> Status;
    pub fn cukiln_copy_on_device(runtime: Handle, stream: Handle, to: &Buffer, to_offset: usize, from: &Buffer, from_offset: usize, size: usize) -> Status;
    pub fn cukiln_copy_to_device(runtime: Handle, stream: Handle, buffer: &Buffer, offset: usize, host: *const c_void, size: usize) -> Status;
    pub fn cukiln_copy_to_host(runtime: Handle, stream: Handle, buffer: &Buffer, offset: usize, host: *mut c_void, size: usize) -> Status;
}

/// # Safety
/// `string` is a C string.
pub unsafe fn text(string: *const c_char) -> String {
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;
    use std::mem::size_of;
    use std::process::{Command, Stdio};

    #[test]
    fn the_declarations_are_the_headers() {
        let mut facts = layouts();
        facts.extend(
            Status::NAMES.iter().map(|(number, name)| (format!("CUKILN_ERROR_{name}"), *number as usize)),
        );
        let others = [
            ("sizeof(cukiln_argument)", size_of::<Argument<'_>>()),
            ("-CUKILN_DEVICE_CURRENT", -DEVICE_CURRENT as usize),
            ("CUKILN_KIND_CUBIN", KIND_CUBIN as usize),
            ("CUKILN_IS_SIGNED", IS_SIGNED),
            ("CUKILN_IS_UNSIGNED", IS_UNSIGNED),
            ("CUKILN_IS_FLOAT", IS_FLOAT),
            ("CUKILN_IS_POINTER", IS_POINTER),
            ("CUKILN_VERSION_MAJOR", env!("CARGO_PKG_VERSION_MAJOR").parse().unwrap()),
            ("CUKILN_VERSION_MINOR", env!("CARGO_PKG_VERSION_MINOR").parse().unwrap()),
        ];
        facts.extend(others.map(|(expression, value)| (expression.into(), value)));

        let mut compiler = Command::new("cc")
            .args(crate::installed::ask(&["--cflags", "cukiln"]).unwrap())
            .args([
                "-include",
                "cukiln/catalog.h",
                "-include",
                "cukiln/device.h",
                "-fsyntax-only",
                "-xc",
                "-",
            ])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        for (expression, value) in facts {
            let source = compiler.stdin.as_mut().unwrap();
            writeln!(source, "_Static_assert({expression} == {value}, \"{expression}\");").unwrap();
        }
        assert!(compiler.wait().unwrap().success());
    }
}
