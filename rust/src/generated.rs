//! What the code of `--bindings rust` calls. Programs do not.
use crate::{Area, Argument, Error, Kernel, Pointer, Result, Status};
use std::any::{type_name, TypeId};
use std::fmt::Debug;
use std::marker::PhantomData;
use std::mem::size_of;

pub const fn area(index: u32, check: u32) -> Area {
    Area { index, check }
}

pub const fn kernel(area_index: u32, index: u32, check: u64) -> Kernel {
    Kernel { area_index, index, check }
}

struct HasSize<T, const SIZE: usize>(PhantomData<T>);

impl<T, const SIZE: usize> HasSize<T, SIZE> {
    /// A program that uses this with the wrong type does not compile. A size of 0 allows any type.
    const CHECK: () = assert!(SIZE == 0 || size_of::<T>() == SIZE, "the kernel takes a type of another size");
}

pub fn value<T, const SIZE: usize>(value: &T) -> Argument<'_> {
    let () = HasSize::<T, SIZE>::CHECK;
    Argument::of_kind(value, 0)
}

pub fn address<P: Pointer, const ELEMENT_SIZE: usize>(pointer: &P) -> u64 {
    let () = HasSize::<P::Element, ELEMENT_SIZE>::CHECK;
    pointer.device_address()
}

/// Adds one axis to the place of a family's member, in which the last axis changes fastest.
pub fn choose<T: PartialEq + Debug>(
    place: usize,
    family: &str,
    axis: &str,
    values: &[T],
    value: T,
) -> Result<usize> {
    match values.iter().position(|known| *known == value) {
        Some(position) => Ok(place * values.len() + position),
        None => Err(Error::new(
            Status::NOT_FOUND,
            format!("family {family:?} has no kernel whose {axis} is {value:?}; it has {values:?}"),
        )),
    }
}

/// What one member of a family takes for a parameter on which the members differ.
pub enum Expected {
    Type(fn() -> TypeId),
    /// 0 allows any type.
    Size(usize),
}

impl Expected {
    fn check<T: 'static>(&self, family: &str, parameter: &str) -> Result<()> {
        match *self {
            Self::Type(id) if id() == TypeId::of::<T>() => Ok(()),
            Self::Size(size) if size == 0 || size == size_of::<T>() => Ok(()),
            _ => Err(Error::new(
                Status::KERNEL_ARGUMENTS,
                format!(
                    "the chosen kernel of family {family:?} takes no {} for {parameter}",
                    type_name::<T>()
                ),
            )),
        }
    }

    pub fn check_value<T: 'static>(&self, family: &str, parameter: &str, _: &T) -> Result<()> {
        self.check::<T>(family, parameter)
    }

    /// A `c_void` pointer passes for any, as in C.
    pub fn check_elements<P: Pointer>(&self, family: &str, parameter: &str, _: &P) -> Result<()> {
        if TypeId::of::<P::Element>() == TypeId::of::<std::ffi::c_void>() {
            return Ok(());
        }
        self.check::<P::Element>(family, parameter)
    }
}
