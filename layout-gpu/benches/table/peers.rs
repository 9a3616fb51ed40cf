//! What a user would write without this crate. No peer checks values or zeroes padding.

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use layout_gpu::cudarc::driver::{DevicePtr, LaunchConfig, PushKernelArg, sys};
use layout_gpu::cudarc::nvrtc::Ptx;
use layout_gpu::{Device, DeviceBuffer};
use serde_json::{Value, json};

use crate::{Result, measure};

/// A run of bytes of each record, and where it is in the packed bytes or in a column.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub(crate) len: usize,
    pub(crate) record_offset: usize,
    /// The index of the packed buffer or the column.
    pub(crate) buffer: usize,
    pub(crate) buffer_offset: usize,
}

/// Copies between `count` records and other buffers.
pub(crate) struct Transfer<'a> {
    pub(crate) count: usize,
    pub(crate) records: &'a DeviceBuffer<u8>,
    pub(crate) buffers: &'a [DeviceBuffer<u8>],
    pub(crate) runs: &'a [Run],
    pub(crate) writes_records: bool,
}

/// A device address, and the bytes from one record to the next.
type Rows = (u64, usize);

impl Transfer<'_> {
    /// Returns the source, the target and the length of each run.
    fn resolve_runs(&self) -> Vec<(Rows, Rows, usize)> {
        let locate = |buffer: &DeviceBuffer<u8>, offset| {
            (get_address(buffer) + offset as u64, buffer.len() / self.count)
        };
        let resolve = |run: &Run| {
            let records = locate(self.records, run.record_offset);
            let other = locate(&self.buffers[run.buffer], run.buffer_offset);
            if self.writes_records { (other, records, run.len) } else { (records, other, run.len) }
        };
        self.runs.iter().map(resolve).collect()
    }

    /// Times one thread per record, which copies each run with the widest aligned accesses.
    pub(crate) fn measure_thread_per_record(&self, device: &Device) -> Result<f64> {
        let (mut parameters, mut body, mut addresses) = (String::new(), String::new(), Vec::new());
        for (i, ((source, source_pitch), (target, target_pitch), len)) in
            self.resolve_runs().into_iter().enumerate()
        {
            let bits = (source | target) as usize | source_pitch | target_pitch | len | 16;
            let word = ["char", "short", "int", "int2", "int4"][bits.trailing_zeros() as usize];
            write!(parameters, ", const char *__restrict__ s{i}, char *__restrict__ t{i}")?;
            writeln!(
                body,
                "_Pragma(\"unroll\") for (int k = 0; k < {len} / sizeof({word}); k++)
                    (({word} *)(t{i} + r * {target_pitch}))[k] = ((const {word} *)(s{i} + r * {source_pitch}))[k];"
            )?;
            addresses.extend([source, target]);
        }
        let source = format!(
            "extern \"C\" __global__ void copy(size_t count{parameters}) {{
                size_t r = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
                if (r < count) {{ {body} }}
            }}"
        );
        let stream = device.cuda_stream().expect("a CUDA device");
        let cubin =
            layout_gpu::kernel::compile_cubin(&source, stream.context().compute_capability()?)?;
        let function =
            stream.context().load_module(Ptx::from_binary(cubin))?.load_function("copy")?;
        let grid_dim = (self.count.div_ceil(256) as u32, 1, 1);
        let config = LaunchConfig { grid_dim, block_dim: (256, 1, 1), shared_mem_bytes: 0 };
        let mut launch = stream.launch_builder(&function);
        launch.arg(&self.count);
        for address in &addresses {
            launch.arg(address);
        }
        // SAFETY: the arguments match the kernel, and each run is inside a record of its buffer.
        measure(device, || Ok(unsafe { launch.launch(config) }.map(drop)?))
    }

    /// Times one two-dimensional copy per run.
    pub(crate) fn measure_memcpy_2d(&self, device: &Device) -> Result<f64> {
        let stream = device.cuda_stream().expect("a CUDA device").cu_stream();
        let describe = |((source, source_pitch), (target, target_pitch), len)| sys::CUDA_MEMCPY2D {
            srcXInBytes: 0,
            srcY: 0,
            srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_DEVICE,
            srcHost: std::ptr::null(),
            srcDevice: source,
            srcArray: std::ptr::null_mut(),
            srcPitch: source_pitch,
            dstXInBytes: 0,
            dstY: 0,
            dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_DEVICE,
            dstHost: std::ptr::null_mut(),
            dstDevice: target,
            dstArray: std::ptr::null_mut(),
            dstPitch: target_pitch,
            WidthInBytes: len,
            Height: self.count,
        };
        let copies: Vec<_> = self.resolve_runs().into_iter().map(describe).collect();
        // SAFETY: each run is inside a record of its buffer, and both have `count` records.
        let start = |copy| unsafe { sys::cuMemcpy2DAsync_v2(copy, stream) }.result();
        measure(device, || Ok(copies.iter().try_for_each(|copy| start(copy))?))
    }

    /// Describes the transfer for pytorch.py.
    pub(crate) fn to_json(&self) -> Value {
        let runs =
            self.runs.iter().map(|run| [run.len, run.record_offset, run.buffer, run.buffer_offset]);
        json!({
            "count": self.count,
            "record_size": self.records.len() / self.count,
            "row_sizes": self.buffers.iter().map(|buffer| buffer.len() / self.count).collect::<Vec<_>>(),
            "runs": runs.collect::<Vec<_>>(),
            "writes_records": self.writes_records,
        })
    }
}

fn get_address(buffer: &DeviceBuffer<u8>) -> u64 {
    let stream = buffer.device().cuda_stream().expect("a CUDA device");
    buffer.as_cuda_slice().expect("a CUDA buffer").device_ptr(stream).0
}

/// A Python process that answers each line of JSON with a time in seconds.
pub(crate) struct PyTorch {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl PyTorch {
    pub(crate) fn start() -> Result<Self> {
        let mut process = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()))
            .args(["-c", include_str!("pytorch.py")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(process.stdout.take().expect("stdout is piped"));
        Ok(Self { process, output })
    }

    pub(crate) fn measure(&mut self, case: &Value) -> Result<f64> {
        writeln!(self.process.stdin.as_ref().expect("stdin is piped"), "{case}")?;
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        Ok(line
            .trim()
            .parse()
            .map_err(|_| "Python gave no time; set PYTHON to one with PyTorch")?)
    }
}

impl Drop for PyTorch {
    fn drop(&mut self) {
        // This closes stdin first, which ends the script.
        _ = self.process.wait();
    }
}
