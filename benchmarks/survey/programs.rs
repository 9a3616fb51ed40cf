//! The source of the programs that time generated inputs.

use layout_benchmarks::survey::{self, Item, Loops, Struct};

/// `*` takes the versions in the benchmarks' lock file.
pub const DEPENDENCIES: &str = r#"epserde = { version = "*", default-features = false }
layout-benchmarks = { path = 'BENCHMARKS' }
layout-runtime = { path = 'BENCHMARKS/../layout-runtime' }
speedy = "*"
wincode = "*""#;

pub fn for_structs(structs: &[Struct]) -> String {
    let (mut items, mut calls) = (String::new(), String::new());
    for Struct { name, size, is_packed, epserde_mode, items: parts } in structs {
        let mut attributes = String::new();
        if let Some(mode) = epserde_mode {
            attributes = format!("#[derive(epserde::Epserde)] #[epserde({mode})] ");
            calls += &format!("suite.time_epserde::<{name}>({name:?});\n");
        }
        for Item { declaring_macro, source, .. } in parts {
            items += &format!("{declaring_macro}! {{ {attributes}{source} }}\n");
        }
        items += &format!("const _: () = assert!(size_of::<{name}>() == {size});\n\n");
        let wincode = if *is_packed { "NO_WINCODE" } else { "Some(Wincode)" };
        calls += &format!("suite.time::<{name}>({name:?}, {wincode});\n");
        calls += &format!("suite.time_interfaces::<{name}>({name:?});\n");
    }
    format!(
        "#![allow(unused_imports)]\n\
         use layout_benchmarks::records::plain::{{self, Plain}};\n\
         use layout_benchmarks::records::{{NO_WINCODE, Text, Wincode}};\n\
         use layout_benchmarks::{{choice, record, survey, variants}};\n\n\
         {items}\
         fn main() {{ survey::time_structs(|suite| {{\n{calls}}}); }}\n"
    )
}

pub fn for_datatypes(seed: u64, count: usize) -> String {
    let (mut functions, mut table) = (String::new(), String::new());
    for index in 0..count {
        let body = Loops::of(&survey::message(seed, index)).source;
        functions += &format!(
            "fn t{index}<const PACK: bool>(memory: &mut [u8], packed: &mut [u8], lists: &[Vec<usize>]) \
             {{\n{body}}}\n\n"
        );
        table += &format!("[t{index}::<true>, t{index}::<false>],\n");
    }
    format!(
        "#![allow(unused_variables)]\n\
         use layout_benchmarks::{{datatypes::Move, survey}};\n\n\
         {functions}\
         fn main() {{ survey::time_datatypes({seed}, &[\n{table}]); }}\n"
    )
}
