use crate::sys;
use std::ffi::CString;
use std::fmt;

/// The result of a call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// The kind of a failure: a `cukiln_status`, whose values `cukiln.h` explains. Later releases add more.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
#[must_use]
pub struct Status(pub(crate) u32);

macro_rules! statuses {
    ($($name:ident = $number:literal,)*) => {
        impl Status {
            $(#[doc = concat!("`CUKILN_ERROR_", stringify!($name), "`")]
            pub const $name: Self = Self($number);)*

            pub(crate) const NAMES: &'static [(u32, &'static str)] = &[$(($number, stringify!($name))),*];
        }
    };
}

statuses! {
    INVALID_ARGUMENT = 1,
    OUT_OF_MEMORY = 2,
    ENVIRONMENT = 3,
    NO_DRIVER = 4,
    STUB_DRIVER = 5,
    NO_DEVICE = 6,
    DRIVER_TOO_OLD = 7,
    DRIVER = 8,
    FORMAT = 9,
    DAMAGED = 10,
    STALE_HANDLE = 11,
    NO_ARTIFACT = 12,
    JIT_FORBIDDEN = 13,
    TIER_LIMIT = 14,
    UNKNOWN_IDENTITY = 15,
    CONFLICT = 16,
    REFUSED = 17,
    NOT_LOADED = 18,
    NOT_FOUND = 19,
    AMBIGUOUS = 20,
    NOT_CURRENT = 21,
    RESET = 22,
    FORKED = 23,
    SHUTDOWN = 24,
    KERNEL_ARGUMENTS = 25,
    SHARED_MEMORY = 26,
    WRONG_DEVICE = 27,
    DEVICE_MEMORY = 28,
    FILE = 29,
    NO_COMPILER = 30,
    COMPILE = 31,
    UNREACHABLE = 32,
}

impl Status {
    /// Call it before any other call of the loader on this thread, which could replace the message.
    #[inline]
    pub(crate) fn check(self) -> Result<()> {
        if self.0 == 0 {
            return Ok(());
        }
        // SAFETY: the message is never NULL, and lasts until this thread's next failure.
        Err(Error::new(self, unsafe { sys::text(sys::cukiln_error_message()) }))
    }
}

impl fmt::Debug for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::NAMES.iter().find(|(number, _)| *number == self.0) {
            Some((_, name)) => out.write_str(name),
            None => write!(out, "status {}", self.0),
        }
    }
}

/// A failure. It displays as its cause, in the loader's or the command's words.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    status: Status,
    message: String,
}

impl Error {
    pub(crate) fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    /// What kind of failure it is.
    pub fn status(&self) -> Status {
        self.status
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

/// A `main` that fails prints this form, so it keeps the message's lines and quotes as they are.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}: {}", self.status, self.message)
    }
}

impl std::error::Error for Error {}

pub(crate) fn c_string(text: impl AsRef<[u8]>) -> Result<CString> {
    CString::new(text.as_ref()).map_err(|_| {
        Error::new(
            Status::INVALID_ARGUMENT,
            format!("{:?} holds a NUL", String::from_utf8_lossy(text.as_ref())),
        )
    })
}
