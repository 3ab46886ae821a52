//! Tables, their handles, and the verified bytes that they give. Nothing here calls the driver.
use crate::error::c_string;
use crate::{sys, Error, Result, Runtime, Status};
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fmt, mem, ptr, slice};

/// One module of a table. Generated code has one as `AREA` in each area's module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Area {
    pub(crate) index: u32,
    pub(crate) check: u32,
}

/// A kernel. Generated code has one as `KERNEL`, in a module that is named as the kernel's function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Kernel {
    pub(crate) area_index: u32,
    pub(crate) index: u32,
    pub(crate) check: u64,
}

/// A PTX target. It parses from, and displays as, `80`, `90a` or `100f`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Tier {
    number: u16,
    suffix: u16,
}

impl std::str::FromStr for Tier {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let digits = text.strip_suffix(['a', 'f']).unwrap_or(text);
        match digits.parse() {
            Ok(number @ 10..=999) => {
                Ok(Self { number, suffix: text[digits.len()..].bytes().next().map_or(0, u16::from) })
            }
            _ => Err(Error::new(
                Status::INVALID_ARGUMENT,
                format!("{text:?} is not a tier: write one like 80 or 90a"),
            )),
        }
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.suffix {
            0 => write!(out, "{}", self.number),
            suffix => write!(out, "{}{}", self.number, char::from(suffix as u8)),
        }
    }
}

impl fmt::Debug for Tier {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// One artifact of an area.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Identity {
    /// The target that it was compiled for.
    pub tier: Tier,
    /// A cubin's SM, or `None` for PTX.
    pub sm: Option<u32>,
    /// The hash of the artifact.
    pub sha256: [u8; 32],
    /// The hash of the tier's PTX, shipped or not.
    pub ptx_sha256: [u8; 32],
}

impl Identity {
    pub(crate) fn new(raw: &sys::Identity) -> Self {
        let sm = (raw.kind == sys::KIND_CUBIN).then_some(raw.sm);
        Self { tier: raw.tier, sm, sha256: raw.sha256, ptx_sha256: raw.ptx_sha256 }
    }
}

/// How to open a table, as in `cukiln_options`. The `CUKILN_` variables apply as they do in C.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The device's ordinal. `None` is the thread's current device, or else device 0.
    pub device: Option<u16>,
    /// The highest tier that may be loaded.
    pub tier_limit: Option<Tier>,
    /// Load PTX even where there is a cubin.
    pub force_ptx_jit: bool,
    /// Fail where only PTX would serve.
    pub forbid_ptx_jit: bool,
    /// Take an older cubin of the same major version before PTX.
    pub compatible_cubins: bool,
    /// Ignore all but the logging variables.
    pub ignore_environment: bool,
    /// Load every area as the table opens, and not at its first use.
    pub preload_all: bool,
    /// Check each launch's pointers and wait for it, as `CUKILN_CHECK=1` does.
    pub check_launches: bool,
}

enum Source {
    Bytes(&'static [u8]),
    File(PathBuf),
}

/// A `NAME.cukiln`, and the digest that it must have. Generated code has one as `TABLE`.
pub struct Table {
    source: Source,
    digest: Cow<'static, str>,
    lzma: Option<sys::Codec>,
}

impl Table {
    /// A table in the program's memory. `digest` is that of its manifest.
    pub const fn from_bytes(bytes: &'static [u8], digest: &'static str) -> Self {
        Self { source: Source::Bytes(bytes), digest: Cow::Borrowed(digest), lzma: None }
    }

    /// A table in a file. Keep the digest in the program, as generated code does in `DIGEST`: one that is read
    /// from beside the file finds damage, but not a swap of both.
    pub fn from_file(path: impl Into<PathBuf>, digest: &str) -> Self {
        Self { source: Source::File(path.into()), digest: Cow::Owned(digest.into()), lzma: None }
    }

    /// Links the codec that a table needs if it was built with `--compress smallest`.
    #[inline] // so that no other program refers to the codec
    #[must_use]
    pub const fn with_lzma(mut self) -> Self {
        self.lzma = Some(sys::cukiln_lzma_unpack);
        self
    }

    /// Opens it on the thread's current device, or else on device 0.
    pub fn open(&self) -> Result<Runtime> {
        self.open_with(&Options::default())
    }

    /// Opens it with these options. A table may be open on several devices at once.
    pub fn open_with(&self, options: &Options) -> Result<Runtime> {
        Runtime::open(self.catalog()?, &self.raw_options(options))
    }

    /// The verified bytes that a runtime would load for this area, on a GPU of this SM (86) under a driver of
    /// this version (12080, as `cuDriverGetVersion` gives it).
    pub fn image(&self, area: Area, sm: u32, driver_version: u32, options: &Options) -> Result<Image> {
        let mut image = Image { raw: sys::Image::default(), catalog: self.catalog()? };
        if image.catalog.area(area.index).map(|entry| entry.handle) != Ok(area) {
            return Err(Error::new(Status::STALE_HANDLE, "the area's handle is from another table"));
        }
        let options = self.raw_options(options);
        unsafe {
            sys::cukiln_catalog_image(
                image.catalog.0,
                area.index,
                sm,
                driver_version,
                &options,
                &mut image.raw,
            )
        }
        .check()?;
        Ok(image)
    }

    fn catalog(&self) -> Result<Catalog> {
        let digest = c_string(&*self.digest)?;
        let mut catalog = Catalog(ptr::null_mut());
        match &self.source {
            // SAFETY: the bytes outlive the catalog, since they are static.
            Source::Bytes(bytes) => unsafe {
                sys::cukiln_catalog_open_bytes(bytes.as_ptr(), bytes.len(), digest.as_ptr(), &mut catalog.0)
            },
            Source::File(path) => unsafe {
                sys::cukiln_catalog_open_file(
                    c_string(path_bytes(path))?.as_ptr(),
                    digest.as_ptr(),
                    &mut catalog.0,
                )
            },
        }
        .check()?;
        Ok(catalog)
    }

    fn raw_options(&self, options: &Options) -> sys::Options {
        sys::Options {
            size: mem::size_of::<sys::Options>(),
            device: options.device.map_or(sys::DEVICE_CURRENT, i32::from),
            tier_limit: options.tier_limit.unwrap_or(Tier { number: 0, suffix: 0 }),
            force_ptx_jit: options.force_ptx_jit,
            forbid_ptx_jit: options.forbid_ptx_jit,
            compatible_cubins: options.compatible_cubins,
            ignore_environment: options.ignore_environment,
            preload_all: options.preload_all,
            check_launches: options.check_launches,
            lzma: self.lzma,
            ..Default::default()
        }
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Table").field("digest", &self.digest).finish_non_exhaustive()
    }
}

#[cfg(unix)]
fn path_bytes(path: &Path) -> Vec<u8> {
    std::os::unix::ffi::OsStrExt::as_bytes(path.as_os_str()).into()
}

/// The loader takes UTF-8 on Windows.
#[cfg(not(unix))]
fn path_bytes(path: &Path) -> Vec<u8> {
    path.to_string_lossy().as_bytes().into()
}

pub(crate) struct Catalog(pub(crate) sys::Handle);

// SAFETY: a catalog never changes.
unsafe impl Send for Catalog {}
unsafe impl Sync for Catalog {}

impl Catalog {
    fn area(&self, index: u32) -> Result<sys::AreaEntry> {
        let mut entry = sys::AreaEntry::default();
        unsafe { sys::cukiln_catalog_area(self.0, index, &mut entry) }.check()?;
        Ok(entry)
    }
}

impl Drop for Catalog {
    fn drop(&mut self) {
        unsafe { sys::cukiln_catalog_close(self.0) }
    }
}

/// An area's chosen artifact, for another library's loader.
pub struct Image {
    raw: sys::Image,
    catalog: Catalog,
}

// SAFETY: an image owns its bytes, and they never change.
unsafe impl Send for Image {}
unsafe impl Sync for Image {}

impl Image {
    /// What `cuModuleLoadData` takes: a cubin; PTX with a NUL at its end; or, where PTX has options for the JIT,
    /// a fatbin of both.
    pub fn as_bytes(&self) -> &[u8] {
        const FATBIN_MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();
        // SAFETY: the loader gives `size` bytes, and a NUL after them if they are text.
        let bytes = unsafe { slice::from_raw_parts(self.raw.bytes, self.raw.size) };
        let is_text = self.raw.identity.kind != sys::KIND_CUBIN && !bytes.starts_with(&FATBIN_MAGIC);
        unsafe { slice::from_raw_parts(self.raw.bytes, self.raw.size + usize::from(is_text)) }
    }

    /// Which artifact it is.
    pub fn identity(&self) -> Identity {
        Identity::new(&self.raw.identity)
    }

    /// The kernel's name in these bytes, for `cuModuleGetFunction`. A mangled one may differ between tiers.
    pub fn symbol(&self, kernel: Kernel) -> Result<String> {
        let identity = &self.raw.identity;
        let area = self.catalog.area(identity.area.index)?;
        // SAFETY: the catalog's arrays and strings live as long as it does.
        let tiers = unsafe { slice::from_raw_parts(area.tiers, area.tier_count as usize) };
        let tier_bit = tiers.iter().position(|tier| *tier == identity.tier).map_or(0, |place| 1 << place);
        for index in 0..area.kernel_count {
            let mut entry = sys::KernelEntry::default();
            unsafe { sys::cukiln_catalog_kernel(self.catalog.0, identity.area.index, index, &mut entry) }
                .check()?;
            if entry.handle == kernel && entry.tiers & tier_bit != 0 {
                return Ok(unsafe { sys::text(entry.symbol) });
            }
        }
        let name = unsafe { sys::text(area.name) };
        Err(Error::new(
            Status::NOT_FOUND,
            format!("tier {} of area {name:?} has no such kernel", identity.tier),
        ))
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Image").field("identity", &self.identity()).finish_non_exhaustive()
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        unsafe { sys::cukiln_image_free(&mut self.raw) }
    }
}
