//! Two equal magnet records compare as different, because of their padding. This finds the cause,
//! removes it, round-trips a million records, and measures what zeroing costs.

use std::error::Error;
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::time::{Duration, Instant};

use layout_runtime::{Align8, Datatype, Kernel, inspect};

/// A bending magnet of an accelerator code, which keeps every member in an 8-byte slot.
#[derive(Datatype, Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
#[layout(size = 200)]
struct Magnet {
    k1: f64,
    k1s: f64,
    length: f64,
    num_multipole_kicks: i64,
    order: i64,
    inv_factorial_order: f64,
    knl: [f64; 6],
    ksl: [f64; 6],
    #[layout(offset = 144)]
    edge_entry_active: Align8<u8>,
    #[layout(offset = 152)]
    edge_exit_active: Align8<u8>,
    sin_rot_s: f64,
    cos_rot_s: f64,
    shift_x: f64,
    shift_y: f64,
    shift_s: f64,
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{}\n", Magnet::LAYOUT);
    let magnet = Magnet {
        length: 1.0,
        order: 5,
        inv_factorial_order: 1.0 / 120.0,
        sin_rot_s: -999.0,
        cos_rot_s: -999.0,
        ..Magnet::default()
    };
    equal_but_not_identical(magnet)?;

    let mut magnets: Vec<Magnet> =
        (0..1_000_000).map(|index| Magnet { num_multipole_kicks: index, ..magnet }).collect();
    round_trip(&mut magnets)?;

    println!("\nKernel: {}", Kernel::active());
    for count in [1_000, magnets.len()] {
        time_zeroing(&mut magnets[..count]);
    }
    Ok(())
}

fn equal_but_not_identical(magnet: Magnet) -> Result<(), Box<dyn Error>> {
    // What C code dumps: the fields, and whatever was in memory between them.
    let mut dumps = [(); 2].map(|()| layout_runtime::image(&[magnet]));
    dumps[0][145..152].fill(0xBE);
    dumps[0][153..160].fill(0xBE);
    dumps[1][153..160].copy_from_slice(b"old log");

    let mut memory = [MaybeUninit::uninit(); 2];
    let [first, second] = &mut memory;
    let records = [load_verbatim(&dumps[0], first), load_verbatim(&dumps[1], second)];
    println!("Fields equal:    {}", records[0] == records[1]);
    println!("Bytes identical: {}", dumps[0] == dumps[1]);
    for (name, dump) in ["first", "second"].iter().zip(&dumps) {
        for dirty in inspect::dirty_padding(Magnet::LAYOUT, dump)? {
            println!("  {name} copy: {dirty}");
        }
    }

    let [first, second] = records.map(Datatype::zero_padding);
    println!("Bytes identical after zero_padding: {}", first == second);
    assert_eq!(first, second);
    Ok(())
}

/// Reloads a dump as C would, padding and all. `from_image` is the safe way, and cleans as it reads.
fn load_verbatim<'a>(dump: &[u8], memory: &'a mut MaybeUninit<Magnet>) -> &'a mut Magnet {
    assert_eq!(dump.len(), size_of::<Magnet>());
    // SAFETY: the sizes agree, and any bytes are a valid `Magnet`.
    unsafe {
        memory.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(dump.as_ptr(), dump.len());
        memory.assume_init_mut()
    }
}

fn round_trip(magnets: &mut [Magnet]) -> Result<(), layout_runtime::Error> {
    let packed = layout_runtime::pack(magnets);
    let back = layout_runtime::unpack::<Magnet>(&packed)?;
    let identical = layout_runtime::zero_padding(magnets) == back.as_bytes();
    println!(
        "\n{} records: {} bytes in memory, {} packed; identical after a round trip: {identical}",
        back.len(),
        size_of_val(magnets),
        packed.len(),
    );
    assert!(identical);
    Ok(())
}

fn time_zeroing(magnets: &mut [Magnet]) {
    let (count, mut copies) = (magnets.len(), magnets.to_vec());
    let (mut zeroing, mut copying) = (Duration::MAX, Duration::MAX);
    for _ in 0..(1_000_000 / count).max(5) {
        zeroing = zeroing.min(time(|| _ = layout_runtime::zero_padding(black_box(magnets))));
        copying = copying.min(time(|| black_box(&mut copies).copy_from_slice(magnets)));
    }
    let [zeroing, copying] = [zeroing, copying].map(|time| time.as_secs_f64() * 1e9 / count as f64);
    println!(
        "{count:>9} records: zeroing {zeroing:.2} ns each, memcpy {copying:.2} ns each \
         (zeroing costs {:.0}% of a copy)",
        100.0 * zeroing / copying,
    );
}

fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}
