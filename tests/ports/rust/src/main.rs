//! The crate as a program uses it. On a GPU it checks the kernels' results. The fake driver runs no kernel, so
//! there it checks the bytes that a launch passed, and that nothing is left at the end.
use cukiln::{Argument, Launch, Options, Result, Runtime, Status, Table};
use kernels::k;
use std::ffi::c_void;

mod kernels {
    cukiln::include_table!("cases");
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Shape {
    rows: i32,
    columns: i32,
}

/// The structs of tests/fake/fake.h.
#[repr(C)]
struct FakeLaunch {
    sizes: [u32; 9],
    others: [u32; 3],
    stream: *mut c_void,
    parameters: [u8; 1024],
}

#[repr(C)]
struct FakeCounts {
    events: [i32; 6],
    dead_uses_and_living: [i32; 5],
    pinned_bytes: usize,
}

extern "C" {
    fn dlopen(name: *const u8, flags: i32) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const u8) -> *mut c_void;
}

/// `None` under a real driver.
fn ask_fake<T>(function: &str) -> Option<T> {
    const RTLD_NOW: i32 = 2;
    unsafe {
        let address = dlsym(dlopen(b"libcuda.so.1\0".as_ptr(), RTLD_NOW), format!("{function}\0").as_ptr());
        std::mem::transmute::<*mut c_void, Option<extern "C" fn() -> T>>(address).map(|call| call())
    }
}

fn expect<T: PartialEq + std::fmt::Debug>(result: T, wanted: T, parameters: &[&[u8]]) {
    match ask_fake::<FakeLaunch>("fake_last_launch") {
        Some(launch) => assert!(launch.parameters.starts_with(&parameters.concat())),
        None => assert_eq!(result, wanted),
    }
}

fn bytes_of<T>(pointer: *const T) -> [u8; 8] {
    (pointer as u64).to_le_bytes()
}

fn status<T>(result: Result<T>) -> Option<Status> {
    result.err().map(|error| error.status())
}

fn memory(gpu: &Runtime) -> Result<()> {
    assert_eq!(gpu.filled(7_u16, 3)?.to_vec()?, [7; 3]);
    assert_eq!(gpu.filled([1_u8, 2, 3], 11)?.to_vec()?, [[1, 2, 3]; 11]);
    assert!(gpu.upload::<f32>(&[])?.to_vec()?.is_empty() && gpu.filled((), 2)?.to_vec()?.len() == 2);
    assert_eq!(status(gpu.filled(0_u64, usize::MAX)), Some(Status::DEVICE_MEMORY));
    assert_eq!(status(gpu.upload(&[1, 2])?.read(&mut [0; 3])), Some(Status::INVALID_ARGUMENT));
    assert_eq!(status(gpu.upload(&[1, 2])?.write(&[0])), Some(Status::INVALID_ARGUMENT));
    assert_eq!(status(unsafe { gpu.variable::<[u8; 3]>(k::AREA, "gain") }), Some(Status::INVALID_ARGUMENT));
    Ok(())
}

fn streams(gpu: &Runtime) -> Result<()> {
    unsafe { gpu.variable::<f32>(k::AREA, "gain") }?.write(&[0.0, 5.0])?;
    let (first, second) = (gpu.stream()?, gpu.stream()?);
    let (x, mut y) = (gpu.filled(1.0, 1000)?, gpu.filled(0.0, 1000)?);
    first.write(&mut y, &[0.5; 1000])?;
    let start = first.record()?;
    unsafe { k::nn_saxpy(gpu, &Launch::new((4, 2), 128).stream(&first), 2.0, &x, &mut y, 1000)? };
    let end = first.record()?;
    second.wait(&end)?;
    let mut result = [0.0; 1000];
    second.read(&y, &mut result)?;
    expect(
        result,
        [10.5; 1000],
        &[&2_f32.to_le_bytes(), &[0; 4], &bytes_of(x.as_ptr()), &bytes_of(y.as_ptr())],
    );
    if let Some(launch) = ask_fake::<FakeLaunch>("fake_last_launch") {
        assert_eq!((&launch.sizes[..6], launch.stream), (&[4, 2, 1, 128, 1, 1][..], first.as_raw()));
    }
    assert!(end.duration_since(&start)?.as_secs() < 60);
    Ok(())
}

fn arguments(gpu: &Runtime) -> Result<()> {
    let one = Launch::new(1, 1);
    let (halves, mut sum) = (gpu.upload(&[100_u16])?, gpu.filled(0, 1)?);
    unsafe { k::match_(gpu, &one, Shape { rows: 7, columns: 2 }, 1, true, &halves, sum.as_mut_ptr())? };
    expect(sum.to_vec()?, vec![106], &[&[7, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 1]]);

    let mut floats = gpu.filled(0_f32, 3)?;
    unsafe { k::fill(gpu, &one, k::fill::T::F32, -2, false, &mut floats, 4_f32)? };
    expect(floats.to_vec()?, vec![0.0, 0.0, 4.0], &[&bytes_of(floats.as_ptr()), &4_f32.to_le_bytes()]);
    let mut fill =
        |kind, n, value: i32| status(unsafe { k::fill(gpu, &one, kind, n, false, &mut floats, value) });
    assert_eq!(fill(k::fill::T::F32, 1, 4), Some(Status::KERNEL_ARGUMENTS));
    assert_eq!(fill(k::fill::T::I32, 1, 4), Some(Status::KERNEL_ARGUMENTS));
    assert_eq!(fill(k::fill::T::F32, 3, 4), Some(Status::NOT_FOUND));

    let kernel = gpu.kernel("k", "fill<int, 1, false>")?;
    assert_eq!(kernel, k::fill::kernel(k::fill::T::I32, 1, false)?);
    assert_ne!(kernel, k::fill::kernel(k::fill::T::_16, 1, false)?);
    let pair = gpu.filled(0, 2)?;
    let launch =
        |size: &Launch<'_>, value| unsafe { gpu.launch(kernel, size, &[Argument::buffer(&pair), value]) };
    launch(&one, Argument::new(&9))?;
    expect(pair.to_vec()?, vec![0, 9], &[&bytes_of(pair.as_ptr()), &[9, 0, 0, 0]]);
    assert_eq!(status(launch(&one, Argument::new(&9_f32))), Some(Status::KERNEL_ARGUMENTS));
    for grid in [0, -1, (1_i64 << 32) + 1] {
        assert!(launch(&Launch::new(grid, 1), Argument::new(&9)).is_err());
    }
    Ok(())
}

fn images() -> Result<()> {
    let image = |sm, options: Options| kernels::TABLE.image(k::AREA, sm, 13000, &options);
    let cubin = image(90, Options { ignore_environment: true, ..Options::default() })?;
    assert!(cubin.as_bytes().starts_with(b"\x7fELF") && cubin.identity().sm == Some(90));
    assert_eq!(cubin.symbol(k::nn_saxpy::KERNEL)?, "_ZN2nn5saxpyEfPKfPfm");
    let ptx = image(120, Options::default())?;
    assert!(ptx.as_bytes().ends_with(b"\n\0") && ptx.identity().tier == "90".parse()?);
    assert_eq!(status(image(80, Options::default())), Some(Status::NO_ARTIFACT));
    let other = Table::from_file(concat!(env!("OUT_DIR"), "/cases.cukiln"), &"0".repeat(64));
    assert!(matches!(status(other.open()), Some(Status::DAMAGED | Status::FILE)));
    Ok(())
}

fn main() -> Result<()> {
    images()?;
    let gpu = kernels::TABLE.open()?;
    assert_eq!(gpu.loaded(k::AREA)?, None);
    memory(&gpu)?;
    streams(&gpu)?;
    let other_thread = gpu.clone();
    std::thread::spawn(move || arguments(&other_thread)).join().unwrap()?;

    let device = gpu.device()?;
    let image =
        kernels::TABLE.image(gpu.area("k")?, device.sm, device.driver_version, &Options::default())?;
    assert_eq!(gpu.loaded(k::AREA)?, Some(image.identity()));
    assert!(gpu.report().contains(&device.name) && gpu.best_size(k::nn_saxpy::KERNEL, 0)?.1 >= 32);

    let survivor = gpu.upload(&[1])?;
    drop(gpu);
    assert_eq!(survivor.to_vec()?, [1]);
    drop(survivor);
    match ask_fake::<FakeCounts>("fake_counts") {
        Some(counts) => assert_eq!(counts.dead_uses_and_living, [0; 5]),
        None => {
            println!("the kernels gave their results on {}, from SM {:?}", device.name, image.identity().sm)
        }
    }
    Ok(())
}
