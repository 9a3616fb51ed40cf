//! A random walk with one generator state per thread, which is checkpointed and resumed bit for bit.
//!
//! ```text
//! cargo run -p layout-gpu --example gpu_restart
//! ```

use std::error::Error;

use layout_gpu::cudarc::driver::{LaunchConfig, PushKernelArg};
use layout_gpu::cudarc::nvrtc::Ptx;
use layout_gpu::opencl3::kernel::{ExecuteKernel, Kernel};
use layout_gpu::opencl3::program::Program;
use layout_gpu::{Device, DeviceBuffer, DeviceMemory, DeviceMemoryMut};
use layout_runtime::Datatype;
use layout_runtime::export::CHeader;
use layout_runtime::file::{Checkpoint, Reader};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WALKER_COUNT: u32 = 4096;

/// 24 bytes, of which 11 are padding.
#[derive(Datatype, Clone, Copy)]
#[repr(C)]
struct Walker {
    moved_right: bool,
    generator: u64,
    position: i32,
}

/// Valid as CUDA C and as OpenCL C, after the generated header. It never writes padding.
const KERNEL: &str = r#"
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel
#define THREAD get_global_id(0)
#else
#define KERNEL extern "C" __global__
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#endif

KERNEL void advance(LAYOUT_ADDRESS_SPACE Walker *walkers, uint32_t first_step, uint32_t end_step) {
    LAYOUT_ADDRESS_SPACE Walker *walker = walkers + THREAD;
    if (first_step == 0) {
        walker->generator = THREAD;
        walker->position = 0;
    }
    for (uint32_t step = first_step; step < end_step; step++) {
        walker->generator = walker->generator * 6364136223846793005u + 1442695040888963407u;
        walker->moved_right = walker->generator >> 63;
        walker->position += walker->moved_right ? 1 : -1;
    }
}
"#;

fn main() -> Result<()> {
    let device = Device::open_default()?;
    println!("{}", device.name());

    let mut walkers = allocate_dirty(&device, 0xAA)?;
    let mut twins = allocate_dirty(&device, 0x55)?;
    advance(&mut walkers, 0, 500)?;
    advance(&mut twins, 0, 500)?;
    assert!(device.bits_eq(&walkers, &twins)?);
    println!(
        "two runs have equal fields, but {} bytes differ",
        count_differences(&walkers, &twins)?
    );

    device.zero_padding(&mut walkers)?;
    device.zero_padding(&mut twins)?;
    assert_eq!(count_differences(&walkers, &twins)?, 0);
    println!("after zero_padding, no byte differs");

    let directory = tempfile::tempdir()?;
    let path = directory.path().join("walkers.npz");
    let mut checkpoint = Checkpoint::create(&path)?;
    device.save(&mut checkpoint, "walkers", &walkers)?;
    checkpoint.value("step", &500_u32)?;
    checkpoint.commit()?;
    advance(&mut walkers, 500, 1000)?;

    let reader = Reader::open(&path)?;
    let mut resumed = device.load::<Walker>(&reader.array("walkers")?)?;
    advance(&mut resumed, reader.value("step")?, 1000)?;
    assert_eq!(count_differences(&walkers, &resumed)?, 0);
    println!("the resumed run ends with the same bytes as the uninterrupted one");
    Ok(())
}

/// Allocates walkers whose every byte is `byte`, as if the memory had been used before.
fn allocate_dirty(device: &Device, byte: u8) -> Result<DeviceBuffer<Walker>> {
    let mut walkers = device.allocate_zeroed::<Walker>(WALKER_COUNT as usize)?;
    let bytes = vec![byte; walkers.len() * size_of::<Walker>()];
    device.upload_into(&bytes, &mut walkers.view_as_mut()?)?;
    Ok(walkers)
}

/// Counts the bytes that differ, padding included.
fn count_differences(left: &DeviceBuffer<Walker>, right: &DeviceBuffer<Walker>) -> Result<usize> {
    let device = left.device();
    let (left, right) =
        (device.download(&left.view_as::<u8>()?)?, device.download(&right.view_as::<u8>()?)?);
    Ok(left.iter().zip(right.iter()).filter(|&(left, right)| left != right).count())
}

/// Compiles the kernel, and queues it on the device's own stream or queue.
fn advance(walkers: &mut DeviceBuffer<Walker>, first_step: u32, end_step: u32) -> Result<()> {
    let mut header = CHeader::new();
    header.add(Walker::LAYOUT);
    let (source, device) = (format!("{header}{KERNEL}"), walkers.device().clone());

    if let (Some(stream), Some(mut bytes)) = (device.cuda_stream(), walkers.as_cuda_slice_mut()) {
        let cubin =
            layout_gpu::kernel::compile_cubin(&source, stream.context().compute_capability()?)?;
        let function =
            stream.context().load_module(Ptx::from_binary(cubin))?.load_function("advance")?;
        let mut launch = stream.launch_builder(&function);
        launch.arg(&mut bytes).arg(&first_step).arg(&end_step);
        // SAFETY: the arguments match the kernel, and there is one thread for each walker.
        unsafe { launch.launch(LaunchConfig::for_num_elems(WALKER_COUNT)) }?;
    } else if let (Some((context, queue)), Some(memory)) =
        (device.opencl_queue(), walkers.as_cl_mem())
    {
        let kernel = Kernel::create(
            &Program::create_and_build_from_source(context, &source, "")?,
            "advance",
        )?;
        // SAFETY: the arguments match the kernel, and there is one thread for each walker.
        unsafe {
            ExecuteKernel::new(&kernel)
                .set_arg(&memory)
                .set_arg(&first_step)
                .set_arg(&end_step)
                .set_global_work_size(WALKER_COUNT as usize)
                .enqueue_nd_range(queue)
        }?;
    }
    Ok(())
}
