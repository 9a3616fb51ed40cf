//! Assertions on structs that C code defines itself.

use layout_runtime::Datatype;
use layout_runtime::export::CHeader;

use crate::compilers::{HOST, Project};
use crate::samples::{Charge, scalar, structure};

#[derive(Datatype)]
struct Mass(f64);

#[derive(Datatype)]
#[repr(C)]
struct Cell {
    index: i32,
    weights: [f32; 2],
}

#[derive(Datatype)]
#[repr(C)]
struct Particle {
    mass: Mass,
    id: u32,
    cells: [Cell; 2],
    charge: Charge,
    alive: bool,
    code: [u8; 3],
}

const DEFINITION: &str = "#include <stdbool.h>
struct cell { int index; float weights[2]; };
struct particle {
    double mass; unsigned id; struct cell cells[2]; CHARGE charge; bool alive; char code[3];
};
";

#[test]
#[ignore = "needs gcc and clang"]
fn only_a_struct_with_the_same_offsets_sizes_and_kinds_compiles() {
    let mut header = CHeader::new();
    header.assert_matches("struct particle", Particle::LAYOUT).unwrap();
    let tag_type = format!("int{}_t", 8 * size_of::<Charge>());
    let definition = format!("#include <stdint.h>\n{}", DEFINITION.replace("CHARGE", &tag_type));
    let changes = [
        ("double mass", "int64_t mass", "mass must be a float"),
        ("unsigned id", "int id", "id must be an unsigned integer"),
        ("float weights", "int weights", "cells[0].weights[0] must be a float"),
        (
            "int index; float weights[2];",
            "float weights[2]; int index;",
            "index must have offset 12",
        ),
        ("code[3]", "code[2]", "code must have offset"),
    ];
    for compiler in [HOST[0], HOST[2], HOST[3], HOST[4]].map(|compiler| format!("{compiler} -c")) {
        Project::new(&format!("{definition}{header}")).compile(&compiler, "");
        for (original, replacement, expected) in changes {
            let project =
                Project::new(&format!("{}{header}", definition.replace(original, replacement)));
            let stderr = String::from_utf8(project.try_compile(&compiler, "").stderr).unwrap();
            assert!(stderr.contains(expected), "{compiler}: {stderr}");
        }
    }
}

#[test]
fn a_name_that_is_not_an_identifier_is_rejected() {
    let mut header = CHeader::new();
    let error = header.assert_matches("a); int b(", Cell::LAYOUT).unwrap_err();
    assert!(error.to_string().starts_with("`a); int b(` is not a C identifier"), "{error}");
    let field = ("x\ny", 0, scalar(layout_runtime::layout::Primitive::U8));
    assert!(header.assert_matches("cell", &structure("", 1, [field])).is_err());
    assert_eq!(header.to_string(), CHeader::new().to_string());
}
