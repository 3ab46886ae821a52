//! Scales four numbers on the GPU, with a kernel that build.rs compiled.
mod cukiln;

use cukiln::*;
use std::mem::size_of_val;
use std::ptr::{addr_of, null, null_mut};

static TABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernels.cukiln"));
const DIGEST: &str = concat!(env!("KERNELS_DIGEST"), "\0");

fn main() -> Result<(), String> {
    let mut x = [1.0f32, 2.0, 3.0, 4.0];
    let size = size_of_val(&x);
    let config = LaunchConfig { grid: [1, 1, 1], block: [4, 1, 1], ..Default::default() };
    let (mut catalog, mut gpu, stream) = (null_mut(), null_mut(), null_mut());
    let mut scale = Kernel::default();
    let mut buffer = Buffer::default();
    unsafe {
        cukiln_catalog_open_bytes(TABLE.as_ptr(), TABLE.len(), DIGEST.as_ptr(), &mut catalog).check()?;
        cukiln_open_catalog(catalog, null(), &mut gpu).check()?;
        cukiln_kernel_named(gpu, "vector\0".as_ptr(), "scale\0".as_ptr(), &mut scale).check()?;
        cukiln_alloc(gpu, stream, size, &mut buffer).check()?;
        cukiln_copy_to_device(gpu, stream, &buffer, 0, x.as_ptr().cast(), size).check()?;
        let arguments = [Argument { value: addr_of!(buffer.address).cast(), size: size_of_val(&buffer.address) }];
        cukiln_launch(gpu, scale, &config, arguments.as_ptr(), arguments.len()).check()?;
        cukiln_copy_to_host(gpu, stream, &buffer, 0, x.as_mut_ptr().cast(), size).check()?;
        cukiln_free(gpu, stream, &mut buffer).check()?;
        cukiln_close(gpu);
        cukiln_catalog_close(catalog);
    }
    println!("{x:?}"); // [2.0, 4.0, 6.0, 8.0]
    Ok(())
}
