//! Scales four numbers on the GPU, with a kernel that build.rs compiled.
use cukiln::Launch;

mod kernels {
    cukiln::include_table!("kernels");
}

fn main() -> cukiln::Result<()> {
    let gpu = kernels::TABLE.open()?;
    let mut x = gpu.upload(&[1.0, 2.0, 3.0, 4.0])?;
    // SAFETY: the kernel has one thread for each element.
    unsafe { kernels::vector::scale(&gpu, &Launch::new(1, x.len()), &mut x)? };
    println!("{:?}", x.to_vec()?); // [2.0, 4.0, 6.0, 8.0]
    Ok(())
}
