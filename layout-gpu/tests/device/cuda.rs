//! Work on the caller's own CUDA streams and slices.

use layout_gpu::cudarc::driver::{CudaContext, DevicePtr, LaunchConfig, PushKernelArg};
use layout_gpu::cudarc::nvrtc::Ptx;
use layout_gpu::kernel::compile_cubin;
use layout_gpu::{Device, DeviceBuffer, DeviceMemory, DeviceMemoryMut, Error};

use crate::fixtures::{Hit, Particle};
use crate::support::generate_records;

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn work_is_ordered_with_kernels_on_other_streams() {
    const COUNT: u32 = 1 << 20;
    let context = CudaContext::new(0).unwrap();
    let device = Device::from_cuda_stream(context.new_stream().unwrap()).unwrap();
    let other_stream = context.new_stream().unwrap();
    // The delay makes a missing dependency between the streams visible.
    let source = r#"extern "C" __global__ void set_flags(unsigned char *bytes, unsigned char flag) {
        __nanosleep(1000000);
        bytes[32 * (blockIdx.x * blockDim.x + threadIdx.x)] = flag;
    }"#;
    let cubin = compile_cubin(source, context.compute_capability().unwrap()).unwrap();
    let function =
        context.load_module(Ptx::from_binary(cubin)).unwrap().load_function("set_flags").unwrap();

    let mut particles = device.allocate_zeroed::<Particle>(COUNT as usize).unwrap();
    for flag in [0_u8, 1, 2] {
        let (mut bytes, config) =
            (particles.as_cuda_slice_mut().unwrap(), LaunchConfig::for_num_elems(COUNT));
        // SAFETY: each of the `COUNT` threads writes the first byte of its own record.
        unsafe { other_stream.launch_builder(&function).arg(&mut bytes).arg(&flag).launch(config) }
            .unwrap();
        match device.unpack::<Particle>(&device.pack(&particles).unwrap()) {
            Ok(copy) => {
                assert!(copy.download().unwrap().iter().all(|it| u8::from(it.is_alive) == flag))
            }
            Err(error) => assert!(flag == 2 && matches!(error, Error::Record(_)), "{error}"),
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn slices_and_raw_pointers_are_device_memory() {
    let device = Device::open_cuda(0).unwrap();
    let stream = device.cuda_stream().unwrap();
    let host = generate_records::<Hit>(1000, 0);
    let images = stream.clone_htod(host.as_bytes()).unwrap();
    let mut packed = stream.alloc_zeros::<u8>(7001).unwrap();
    device.pack_into(&images.view_as::<Hit>().unwrap(), &mut packed.slice_mut(1..)).unwrap();
    assert_eq!(stream.clone_dtoh(&packed).unwrap()[1..], layout_runtime::pack(&host));

    let pointer = images.device_ptr(stream).0;
    // SAFETY: `images` has 1000 records, outlives both buffers, and is used on `stream` alone.
    let wrap =
        || unsafe { DeviceBuffer::<Hit>::from_cuda_pointer(&device, pointer, 1000) }.unwrap();
    assert_eq!(wrap().download().unwrap().as_bytes(), host.as_bytes());
    assert!(matches!(
        device.pack_into(&wrap(), &mut wrap().view_as_mut().unwrap()),
        Err(Error::Overlap)
    ));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_cudarc_slice_cannot_receive_invalid_values() {
    let device = Device::open_cuda(0).unwrap();
    let mut flags = device.cuda_stream().unwrap().alloc_zeros::<bool>(2).unwrap();
    assert!(matches!(flags.view_as_mut::<u8>(), Err(Error::UncheckedWrite)));
    assert!(matches!(flags.view_mut(..1).unwrap().view_as_mut::<u8>(), Err(Error::UncheckedWrite)));
    assert!(matches!(
        device.unpack_into(&device.upload(&[1, 2]).unwrap(), &mut flags),
        Err(Error::Record(_))
    ));
    assert_eq!(*device.download(&flags).unwrap(), [false, false]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_buffer_of_another_context_is_an_error() {
    let other =
        Device::from_cuda_stream(CudaContext::new_non_primary(0, 0).unwrap().default_stream())
            .unwrap();
    let device = Device::open_cuda(0).unwrap();
    let records = device.allocate_zeroed::<Hit>(1).unwrap();
    assert!(matches!(other.pack(&records), Err(Error::WrongDevice)));
    assert_eq!(Device::open_cuda(0).unwrap().pack(&records).unwrap().len(), 7);
}
