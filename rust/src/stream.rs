use crate::{sys, Result, Runtime};
use std::ffi::c_void;
use std::ptr;
use std::time::Duration;

/// A queue of work. Streams run beside one another, but each is ordered with the default stream, as one from
/// `cudaStreamCreate` is. Its work still finishes after it is dropped.
#[derive(Debug)]
pub struct Stream {
    raw: sys::Handle,
    runtime: Runtime,
}

/// A point in a stream.
#[derive(Debug)]
pub struct Event {
    raw: sys::Handle,
    runtime: Runtime,
}

// SAFETY: any thread may use the driver's streams and events.
unsafe impl Send for Stream {}
unsafe impl Sync for Stream {}
unsafe impl Send for Event {}
unsafe impl Sync for Event {}

impl Runtime {
    /// A new stream on its device.
    pub fn stream(&self) -> Result<Stream> {
        let mut raw = ptr::null_mut();
        unsafe { sys::cukiln_stream_create(self.as_raw(), &mut raw) }.check()?;
        Ok(Stream { raw, runtime: self.clone() })
    }
}

impl Stream {
    /// The `CUstream`, which stays this value's own.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw
    }

    /// Waits for its work, and reports a kernel's fault.
    pub fn synchronize(&self) -> Result<()> {
        unsafe { sys::cukiln_stream_synchronize(self.runtime.as_raw(), self.raw) }.check()
    }

    /// Marks the end of the work that it has so far.
    pub fn record(&self) -> Result<Event> {
        let mut raw = ptr::null_mut();
        unsafe { sys::cukiln_event_create(self.runtime.as_raw(), &mut raw) }.check()?;
        let event = Event { raw, runtime: self.runtime.clone() };
        unsafe { sys::cukiln_event_record(self.runtime.as_raw(), self.raw, event.raw) }.check()?;
        Ok(event)
    }

    /// Makes its later work wait for the event, which may be of another device. The host does not wait.
    pub fn wait(&self, event: &Event) -> Result<()> {
        unsafe { sys::cukiln_stream_wait(self.runtime.as_raw(), self.raw, event.raw) }.check()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = unsafe { sys::cukiln_stream_destroy(self.runtime.as_raw(), self.raw) };
    }
}

impl Event {
    /// Waits until its stream has passed it.
    pub fn synchronize(&self) -> Result<()> {
        unsafe { sys::cukiln_event_synchronize(self.runtime.as_raw(), self.raw) }.check()
    }

    /// Waits for both events, and gives the device's time between them: zero if `earlier` came later.
    pub fn duration_since(&self, earlier: &Event) -> Result<Duration> {
        let mut milliseconds = 0.0;
        unsafe { sys::cukiln_event_elapsed(self.runtime.as_raw(), earlier.raw, self.raw, &mut milliseconds) }
            .check()?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let _ = unsafe { sys::cukiln_event_destroy(self.runtime.as_raw(), self.raw) };
    }
}
