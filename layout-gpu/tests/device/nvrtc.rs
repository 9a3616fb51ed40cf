//! Generated kernels and headers compile as CUDA C. These tests need no GPU.

use layout_gpu::Error;
use layout_gpu::kernel::{Operation, RecordKernel, compile_cubin};
use layout_runtime::Datatype;
use layout_runtime::export::CHeader;

use crate::fixtures::*;
use crate::support::DEVICE;

/// The oldest architecture of NVRTC 13, and one with asynchronous copies.
const CAPABILITIES: [(i32, i32); 2] = [(7, 5), (9, 0)];

#[track_caller]
fn assert_compiles(source: &str, capability: (i32, i32)) {
    assert!(compile_cubin(source, capability).unwrap().starts_with(b"\x7fELF"));
}

#[test]
#[ignore = "needs NVRTC"]
fn record_kernels_compile() {
    use Operation::*;
    let operations = [ZeroPadding, Compare, Pack, CheckAndUnpack, Split, CheckAndJoin];
    for (operation, capability) in operations.into_iter().zip(CAPABILITIES.into_iter().cycle()) {
        for generate in [RecordKernel::generate::<Mixed>, RecordKernel::generate::<Large>] {
            assert_compiles(generate(operation).unwrap()[0].source(), capability);
        }
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn item_kernels_compile() {
    crate::items::check_sample_types();
    let mut sources = DEVICE.kernel_sources();
    sources.retain(|source| source.contains("AXIS_COUNT"));
    for marker in ["#define HAS_TABLE 0", "#define HAS_TABLE 1", "#define TILE_ROWS"] {
        for direction in ["#define IS_UNPACK 0", "#define IS_UNPACK 1"] {
            let source = sources.iter().find(|it| it.contains(marker) && it.contains(direction));
            assert_compiles(source.unwrap(), CAPABILITIES[1]);
        }
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn headers_compile() {
    let mut header = CHeader::new();
    for layout in [Mixed::LAYOUT, Odd::LAYOUT, Large::LAYOUT, Hostile::LAYOUT] {
        header.add(layout);
    }
    let kernel = "__global__ void zero(Mixed *mixed, Odd *odd) { Mixed_zero_padding(mixed); Odd_zero_padding(odd); }";
    assert_compiles(&format!("{header}\n{kernel}"), CAPABILITIES[1]);
}

#[test]
#[ignore = "needs NVRTC"]
fn a_failed_compilation_reports_the_log() {
    let result = compile_cubin("__global__ void f() { undeclared_name(); }", CAPABILITIES[1]);
    assert!(
        matches!(&result, Err(Error::Compile { log }) if log.contains("undeclared_name")),
        "{result:?}"
    );
}
