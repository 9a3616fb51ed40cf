//! Work on the caller's own OpenCL context, queue, buffers and kernels.

#![allow(deprecated, reason = "the replacement of `create_default` needs OpenCL 2.0")]

use std::ptr;
use std::sync::Arc;

use layout_gpu::kernel::{ENTRY_POINT, Operation, RecordKernel};
use layout_gpu::opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use layout_gpu::opencl3::context::Context;
use layout_gpu::opencl3::kernel::{ExecuteKernel, Kernel};
use layout_gpu::opencl3::memory::{Buffer, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, ClMem};
use layout_gpu::opencl3::program::Program;
use layout_gpu::{Device, DeviceBuffer, Error};

use crate::fixtures::{Hit, Particle};
use crate::support::generate_records;

fn create_buffer<T>(device: &Device, flags: u64, len: usize) -> Buffer<T> {
    // SAFETY: no host pointer is passed.
    unsafe { Buffer::create(device.opencl_queue().unwrap().0, flags, len, ptr::null_mut()) }
        .unwrap()
}

fn build_kernel(context: &Context, source: &str, name: &str) -> Kernel {
    Kernel::create(&Program::create_and_build_from_source(context, source, "-w").unwrap(), name)
        .unwrap()
}

#[test]
fn work_is_ordered_with_the_callers_kernels() {
    let context = Device::open_opencl(0).unwrap().opencl_queue().unwrap().0.clone();
    let queue = Arc::new(CommandQueue::create_default(&context, 0).unwrap());
    let device = Device::from_opencl_queue(context.clone(), queue.clone()).unwrap();
    let source = "kernel void set_flags(global uchar *bytes) { bytes[32 * get_global_id(0)] = get_global_id(0); }";
    let kernel = build_kernel(&context, source, "set_flags");
    let set_flags = |memory, count| {
        // SAFETY: `memory` has 100 records of 32 bytes, and `count` is at most that.
        unsafe {
            ExecuteKernel::new(&kernel)
                .set_arg(&memory)
                .set_global_work_size(count)
                .enqueue_nd_range(&queue)
        }
        .unwrap();
    };

    let mut own = create_buffer::<Particle>(&device, CL_MEM_READ_WRITE, 100);
    device.upload_into(&generate_records(100, 0), &mut own).unwrap();
    set_flags(own.get(), 2);
    let copy = device.unpack::<Particle>(&device.pack(&own).unwrap()).unwrap();
    let flags: Vec<_> =
        copy.download().unwrap()[..2].iter().map(|particle| particle.is_alive).collect();
    assert_eq!(flags, [false, true]);

    set_flags(copy.as_cl_mem().unwrap(), 100);
    assert!(matches!(copy.download(), Err(Error::Record(error)) if error.record() == 2));

    // SAFETY: `own` is a valid buffer that only `queue` uses.
    let retained = unsafe { DeviceBuffer::<Particle>::from_cl_mem(&device, own.get()) }.unwrap();
    drop(own);
    assert!(retained.download().unwrap()[1].is_alive);
}

#[test]
fn generated_source_runs_with_its_documented_parameters() {
    let device = Device::open_opencl(0).unwrap();
    let (context, queue) = device.opencl_queue().unwrap();
    let host = generate_records::<Hit>(3000, 0);
    let (records, packed) =
        (device.upload(&host).unwrap(), device.allocate_zeroed::<u8>(7 * 3000).unwrap());
    let generated = RecordKernel::generate::<Hit>(Operation::Pack).unwrap().remove(0);
    let kernel = build_kernel(context, generated.source(), ENTRY_POINT);
    // SAFETY: the arguments are as `RecordKernel` documents, and both buffers hold 3000 records.
    unsafe {
        ExecuteKernel::new(&kernel)
            .set_arg(&records.as_cl_mem().unwrap())
            .set_arg(&0_u64)
            .set_arg(&packed.as_cl_mem().unwrap())
            .set_arg(&0_u64)
            .set_arg(&3000_u64)
            .set_local_work_size(generated.group_size())
            .set_global_work_size(generated.group_size() * generated.group_count(3000))
            .enqueue_nd_range(queue)
            .unwrap();
    }
    assert_eq!(*packed.download().unwrap(), layout_runtime::pack(&host));
}

#[test]
fn foreign_buffers_and_queues_are_errors() {
    let (device, other) = (Device::open_opencl(0).unwrap(), Device::open_opencl(0).unwrap());
    let records = device.allocate_zeroed::<Hit>(1).unwrap();
    assert!(matches!(other.pack(&records), Err(Error::WrongDevice)));
    assert!(matches!(
        other.pack(&create_buffer::<Hit>(&device, CL_MEM_READ_WRITE, 1)),
        Err(Error::WrongDevice)
    ));

    let context = device.opencl_queue().unwrap().0;
    let open = |properties| {
        let queue = CommandQueue::create_default(context, properties).unwrap();
        Device::from_opencl_queue(context.clone(), Arc::new(queue))
    };
    assert!(matches!(open(0).unwrap().pack(&records), Err(Error::WrongDevice)));
    assert!(matches!(open(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), Err(Error::Unsupported { .. })));
    let mismatched =
        Device::from_opencl_queue(context.clone(), other.opencl_queue().unwrap().1.clone());
    assert!(matches!(mismatched, Err(Error::WrongDevice)));

    let mut read_only = create_buffer::<Hit>(&device, CL_MEM_READ_ONLY, 1);
    assert!(matches!(device.zero_padding(&mut read_only), Err(Error::AccessDenied { .. })));
}

#[test]
fn overlapping_sub_buffers_are_an_error() {
    let device = Device::open_opencl(0).unwrap();
    let mut parent = create_buffer::<u8>(&device, CL_MEM_READ_WRITE, 8192);
    device.upload_into(&[3; 8192], &mut parent).unwrap();
    // SAFETY: each range is inside `parent`.
    let slice =
        |start, len| unsafe { parent.create_sub_buffer(CL_MEM_READ_WRITE, start, len) }.unwrap();
    assert!(matches!(
        device.pack_into(&slice(4096, 100), &mut slice(4096, 4096)),
        Err(Error::Overlap)
    ));
    assert!(matches!(device.pack_into(&slice(0, 4096), &mut slice(0, 8192)), Err(Error::Overlap)));
    assert_eq!(device.pack_into(&slice(0, 4096), &mut slice(4096, 4096)).unwrap(), 4096);
}
