//! Writes programs that check generated types: `generate SEED TYPE_COUNT OUTPUT_DIRECTORY`.

mod source;
mod types;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use generated_types::Rng;

use crate::types::Generator;

/// Several programs build in parallel, and a hang is narrowed down to one of them.
const TYPES_PER_PROGRAM: usize = 15;

fn main() -> Result<(), Box<dyn Error>> {
    let [seed, type_count, output_directory] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: generate SEED TYPE_COUNT OUTPUT_DIRECTORY".into());
    };
    let mut rng = Rng::new(seed.parse()?);
    let indices: Vec<usize> = (0..type_count.parse()?).collect();
    fs::create_dir_all(output_directory)?;
    for (program_index, indices) in indices.chunks(TYPES_PER_PROGRAM).enumerate() {
        let mut generator = Generator::new(&mut rng);
        let names: Vec<_> = indices.iter().map(|&index| generator.generate_record(index)).collect();
        let path = Path::new(output_directory).join(format!("types_{program_index}.rs"));
        fs::write(path, source::format_program(&generator.into_items(), &names))?;
    }
    Ok(())
}
