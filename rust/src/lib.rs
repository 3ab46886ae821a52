//! Builds CUDA kernels into a verified table, and launches them with typed functions.
//!
//! [`Build`] compiles the kernels in `build.rs`, and [`include_table!`] gives the crate their [`Table`] and a
//! function for each. [`Table::open`] gives a [`Runtime`] on one GPU, which makes [`Buffer`]s and [`Stream`]s.
//! A program that keeps another CUDA library takes only the verified bytes, from [`Table::image`].
//!
//! Every handle may be shared among threads, and keeps its runtime alive. Only a launch is `unsafe`.
#![warn(missing_docs, unsafe_op_in_unsafe_fn)]

mod build;
mod error;
#[doc(hidden)]
pub mod generated;
mod installed;
mod launch;
mod memory;
mod runtime;
mod stream;
mod sys;
mod table;

pub use build::Build;
pub use error::{Error, Result, Status};
pub use launch::{Argument, Dim3, Launch, Length};
pub use memory::{Buffer, Pointer, PointerMut};
pub use runtime::{DeviceInfo, Runtime};
pub use stream::{Event, Stream};
pub use table::{Area, Identity, Image, Kernel, Options, Table, Tier};

/// Includes what [`Build`] made for the table of this name: `TABLE`, `DIGEST`, and a module for each area.
///
/// Give it a module of its own: `mod kernels { cukiln::include_table!("kernels"); }`.
#[macro_export]
macro_rules! include_table {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
    };
}
