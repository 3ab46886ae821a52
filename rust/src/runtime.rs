use crate::error::c_string;
use crate::table::Catalog;
use crate::{sys, Area, Argument, Identity, Kernel, Launch, Result, Status};
use std::sync::Arc;
use std::{fmt, ptr};

struct Shared {
    raw: sys::Handle,
    _catalog: Catalog, // a field is dropped after its owner's `drop`, so this outlives the runtime
}

// SAFETY: any number of threads may use a runtime, and only the last owner closes it.
unsafe impl Send for Shared {}
unsafe impl Sync for Shared {}

impl Drop for Shared {
    fn drop(&mut self) {
        unsafe {
            let _ = sys::cukiln_synchronize(self.raw); // its kernels must end before their modules go
            sys::cukiln_close(self.raw);
        }
    }
}

/// A table that is open on one GPU, in that device's primary context.
///
/// A clone is the same runtime. When the last clone, buffer, stream and event have gone, it waits for the
/// device's work and unloads its kernels.
#[derive(Clone)]
pub struct Runtime(Arc<Shared>);

/// The GPU and the driver of a runtime.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The device's ordinal.
    pub ordinal: u16,
    /// Such as "NVIDIA H100".
    pub name: String,
    /// 86 for compute capability 8.6.
    pub sm: u32,
    /// 12080 for CUDA 12.8.
    pub driver_version: u32,
}

impl Runtime {
    pub(crate) fn open(catalog: Catalog, options: &sys::Options) -> Result<Self> {
        let mut raw = ptr::null_mut();
        unsafe { sys::cukiln_open_catalog(catalog.0, options, &mut raw) }.check()?;
        Ok(Self(Arc::new(Shared { raw, _catalog: catalog })))
    }

    /// The `cukiln_runtime *`, for the C calls that this crate lacks. Do not close it.
    #[inline]
    pub fn as_raw(&self) -> *mut std::ffi::c_void {
        self.0.raw
    }

    /// The number of visible GPUs.
    pub fn device_count() -> Result<u16> {
        let mut count = 0;
        unsafe { sys::cukiln_device_count(&mut count) }.check()?;
        Ok(count as u16)
    }

    /// The GPU that it is open on.
    pub fn device(&self) -> Result<DeviceInfo> {
        let mut info = sys::RuntimeInfo::default();
        unsafe { sys::cukiln_info(self.as_raw(), &mut info) }.check()?;
        let name = unsafe { sys::text(info.device_name) };
        Ok(DeviceInfo { ordinal: info.device as u16, name, sm: info.sm, driver_version: info.driver_version })
    }

    /// Finds an area by its name.
    pub fn area(&self, name: &str) -> Result<Area> {
        let mut area = Area { index: 0, check: 0 };
        unsafe { sys::cukiln_area_named(self.as_raw(), c_string(name)?.as_ptr(), &mut area) }.check()?;
        Ok(area)
    }

    /// Finds any kernel by its symbol or its name in the source, such as `ns::tile<float, 64>`.
    pub fn kernel(&self, area: &str, name: &str) -> Result<Kernel> {
        let (area, name) = (c_string(area)?, c_string(name)?);
        let mut kernel = Kernel { area_index: 0, index: 0, check: 0 };
        unsafe { sys::cukiln_kernel_named(self.as_raw(), area.as_ptr(), name.as_ptr(), &mut kernel) }
            .check()?;
        Ok(kernel)
    }

    /// Loads the areas now, as their first launches would.
    pub fn load(&self, areas: &[Area]) -> Result<()> {
        unsafe { sys::cukiln_preload(self.as_raw(), areas.as_ptr(), areas.len()) }.check()
    }

    /// What the area has loaded, if it has.
    pub fn loaded(&self, area: Area) -> Result<Option<Identity>> {
        let mut identity = sys::Identity::default();
        match unsafe { sys::cukiln_loaded(self.as_raw(), area, &mut identity) } {
            Status::NOT_LOADED => Ok(None),
            status => status.check().map(|()| Some(Identity::new(&identity))),
        }
    }

    /// The grid that fills the device, and the block that gives the kernel its best occupancy with this much
    /// dynamic shared memory.
    pub fn best_size(&self, kernel: Kernel, shared_bytes: u32) -> Result<(u32, u32)> {
        let (mut blocks, mut threads) = (0, 0);
        unsafe { sys::cukiln_block_size(self.as_raw(), kernel, shared_bytes, &mut threads, &mut blocks) }
            .check()?;
        Ok((blocks, threads))
    }

    /// Queues a kernel. The arguments' number, sizes and kinds are checked now; a generated function has the
    /// compiler check their types too.
    ///
    /// # Safety
    /// The kernel must be sound for this grid and these arguments. It must stay within their memory, write only
    /// where it may and only valid values, and not race with other work. Memory that is not a
    /// [`Buffer`](crate::Buffer) of this device, or that a [raw stream](Launch::raw_stream) uses, must stay
    /// allocated until the kernel has ended.
    #[inline]
    pub unsafe fn launch(
        &self,
        kernel: Kernel,
        launch: &Launch<'_>,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        unsafe { sys::cukiln_launch(self.as_raw(), kernel, &launch.raw, arguments.as_ptr(), arguments.len()) }
            .check()
    }

    /// Waits for all of the context's work, and reports a kernel's fault.
    pub fn synchronize(&self) -> Result<()> {
        unsafe { sys::cukiln_synchronize(self.as_raw()) }.check()
    }

    /// For a bug report: the driver, the device, the variables in force, and what each area loads.
    pub fn report(&self) -> String {
        let mut text = Vec::new();
        loop {
            let length = unsafe { sys::cukiln_report(self.as_raw(), text.as_mut_ptr(), text.len()) };
            if length < text.len() {
                return String::from_utf8_lossy(&text[..length]).into_owned();
            }
            text.resize(length + 1, 0);
        }
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Runtime").field(&self.as_raw()).finish()
    }
}
