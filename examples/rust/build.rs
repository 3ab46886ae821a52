fn main() -> cukiln::Result<()> {
    cukiln::Build::new("kernels").source("kernels/vector.cu").run()
}
