//! Headers in front of real compilers, with every warning an error.

use std::fs;
use std::io::Seek;
use std::io::Write;
use std::process::{Command, Output};

use layout_runtime::export::CHeader;
use layout_runtime::layout::Primitive;
use layout_runtime::{Align64, Datatype};

use crate::samples::*;

const STRICT: &str = "-Wall -Wextra -Wconversion -Wshadow -Wcast-align -Wundef -pedantic -Werror";

/// Compilers whose programs run here.
pub const HOST: [&str; 5] = [
    "gcc -x c -std=c11",
    "gcc -x c -std=gnu11",
    "clang -x c -std=c11",
    "g++ -x c++ -std=c++17 -Wold-style-cast",
    "clang++ -x c++ -std=c++17 -Wold-style-cast",
];

const OPENCL: [&str; 2] = [
    "clang -x cl -cl-std=CL1.2 -target spir64 -emit-llvm -c",
    "clang -x cl -cl-std=CL2.0 -target spir64 -emit-llvm -c",
];

/// The CUDA language without the toolkit, whose headers would define these macros.
const CUDA: &str = "clang++ -x cuda -std=c++17 --cuda-device-only -nocudainc -nocudalib -S \
    -Wno-unknown-cuda-version -D__CUDACC__ -D__host__=__attribute__((host)) \
    -D__device__=__attribute__((device)) -D__global__=__attribute__((global))";

/// A folder that holds `records.h`.
pub struct Project(tempfile::TempDir);

impl Project {
    pub fn new(header: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("records.h"), header).unwrap();
        Self(folder)
    }

    pub fn try_compile(&self, compiler: &str, source: &str) -> Output {
        fs::write(self.0.path().join("source"), format!("#include \"records.h\"\n{source}\n"))
            .unwrap();
        let mut words = compiler.split_whitespace().chain(STRICT.split(' '));
        let mut command = Command::new(words.next().unwrap());
        command.args(words).args(["source", "-o", "program"]).current_dir(&self.0).output().unwrap()
    }

    pub fn compile(&self, compiler: &str, source: &str) {
        let output = self.try_compile(compiler, source);
        assert!(output.status.success(), "{compiler}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Compiles for devices a kernel that zeroes the padding of a `name` in global memory.
    pub fn compile_kernels(&self, name: &str) {
        for compiler in OPENCL {
            let body = format!("{name}_zero_padding(&records[get_global_id(0)]);");
            self.compile(
                compiler,
                &format!("kernel void zero(global {name} *records) {{ {body} }}"),
            );
        }
        let body = format!("{name}_zero_padding(record);");
        self.compile(CUDA, &format!("__global__ void zero({name} *record) {{ {body} }}"));
    }

    /// Builds a program that stops at any undefined behaviour, and gives what it writes.
    pub fn run(&self, compiler: &str, source: &str, input: &[u8]) -> Vec<u8> {
        let traps = "-fsanitize=undefined -fsanitize-undefined-trap-on-error";
        self.compile(&format!("{compiler} {traps}"), source);
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input).and_then(|()| stdin.rewind()).unwrap();
        let output = Command::new(self.0.path().join("program")).stdin(stdin).output().unwrap();
        assert!(output.status.success(), "{compiler}: {}", output.status);
        output.stdout
    }
}

#[test]
#[ignore = "needs gcc and clang"]
fn every_kind_compiles_in_every_language() {
    let mut header = CHeader::new();
    let derived = [
        Kinds::LAYOUT,
        Packed::LAYOUT,
        OverAligned::LAYOUT,
        Reordered::LAYOUT,
        Reading::LAYOUT,
        Charge::LAYOUT,
        Tagged::<u16>::LAYOUT,
        Tagged::<Align64<Packed>>::LAYOUT,
        <(u8, [(u16, Reading); 2])>::LAYOUT,
        <()>::LAYOUT,
        f64::LAYOUT,
    ];
    for layout in derived.into_iter().chain([&from_a_file(), &awkward_members()]) {
        header.add(layout);
    }
    for &name in AWKWARD_NAMES {
        let inner = structure(name, 2, [(name, 1, scalar(Primitive::U8))]);
        header.add(&structure("Outer", 4, [(name, 0, inner.clone()), ("again", 2, inner)]));
    }
    let project = Project::new(&header.to_string());
    let main = "int main(void) {
        return !(LAYOUT_TAG_Wide_Lowest == INT64_MIN && LAYOUT_TAG_Wide_Highest == INT64_MAX
            && Wide_Small == INT32_MIN && Charge_Negative == -1);
    }";
    HOST.iter().for_each(|compiler| _ = project.run(compiler, main, &[]));
    project.compile_kernels("Kinds");
}

#[test]
#[ignore = "needs gcc and clang"]
fn opencl_can_zero_local_memory_instead() {
    let project = Project::new(&header_of(&[Hit::LAYOUT]));
    let kernel = "kernel void zero(local Hit *hit) { Hit_zero_padding(hit); }";
    assert!(!project.try_compile(OPENCL[0], kernel).status.success());
    project.compile(&format!("{} -DLAYOUT_ADDRESS_SPACE=__local", OPENCL[0]), kernel);
}

#[test]
#[ignore = "needs gcc and clang"]
fn headers_that_share_a_type_combine_unless_they_disagree() {
    let (first, compiler) = (header_of(&[Packed::LAYOUT]), format!("{} -c", HOST[0]));
    Project::new(&(first.clone() + &header_of(&[Reading::LAYOUT]) + &first)).compile(&compiler, "");
    let clash = Project::new(&(first + &header_of(&[&awkward_members()])));
    assert!(!clash.try_compile(&compiler, "").status.success());
}

#[test]
#[ignore = "needs gcc and clang"]
fn the_assertions_catch_a_moved_member() {
    let moved = header_of(&[Hit::LAYOUT]).replace("uint16_t cell;", "uint8_t extra, cell;");
    let project = Project::new(&moved);
    for compiler in HOST.into_iter().chain(OPENCL) {
        let errors = project.try_compile(compiler, "").stderr;
        assert!(String::from_utf8_lossy(&errors).contains("static"), "{compiler}");
    }
}
