//! Generates bindings for `src/detector.h` by the recipe in `docs/derive.md`.

use std::path::PathBuf;

use bindgen::callbacks::{DeriveInfo, FieldAttributeInfo, ParseCallbacks};

#[derive(Debug)]
struct DeriveDatatype;

impl ParseCallbacks for DeriveDatatype {
    fn add_derives(&self, _: &DeriveInfo<'_>) -> Vec<String> {
        vec!["layout_runtime::Datatype".into()]
    }

    fn field_attributes(&self, field: &FieldAttributeInfo<'_>) -> Vec<String> {
        match (field.type_name, field.field_name) {
            ("hit", "label") => vec!["layout(text)".into()],
            _ => Vec::new(),
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    bindgen::builder()
        .header("src/detector.h")
        .allowlist_type("hit")
        .rustified_enum("phase")
        .disable_untagged_union()
        .parse_callbacks(Box::new(DeriveDatatype))
        .parse_callbacks(Box::new(bindgen::CargoCallbacks::new()))
        .generate()?
        .write_to_file(PathBuf::from(std::env::var("OUT_DIR")?).join("detector.rs"))?;
    Ok(())
}
