//! The records that are timed. Each comment gives the size in memory, then packed.

use layout_benchmarks::records::plain::{self, Plain};
use layout_benchmarks::{choice, record, variants};

// 3, 3
record! { #[repr(C)] struct Pixel { level: u8, gain: u8, saturated: bool } }

// 4, 3
record! { #[repr(C)] struct Sample { channel: u8, value: i16 } }

// 12, 7
record! { #[repr(C)] struct Hit { kind: u8, id: u32, cell: u16 } }

// 13, 13
record! { #[repr(C, packed)] struct Tick { side: u8, price: f64, volume: u32 } }

// 16, 15: the compiler reorders the fields.
record! { struct Edge { colour: u8, weight: f64, layer: u16, target: u32 } }

// 24, 15
record! {
    #[repr(C)]
    struct Cell { alive: bool, density: f64, boundary: bool, owner: u32, refined: bool }
}

choice! { #[repr(u8)] enum Species { Electron, Positron, Muon, Pion, Proton } }
choice! { #[repr(u8)] enum Status { Active, Stopped, Lost } }

// 20, 14
record! {
    #[repr(C)]
    struct Track { species: Species, momentum: [f32; 2], status: Status, parent: i32 }
}

// 32, 32
record! { #[repr(C)] struct Vertex { position: [f32; 3], normal: [f32; 3], uv: [f32; 2] } }

// 48, 44
record! { #[repr(C)] struct RngState { words: [u64; 4], has_spare: u32, spare: f64 } }

// 56, 40
record! {
    #[repr(C)]
    struct Particle {
        species: u8, position: [f64; 3], cell: u16, weight: f64, flags: u8, id: u32,
    }
}

// `Align8<u8>`, in a form that the peers' derives accept.
record! { #[repr(C, align(8))] struct Slot { value: u8 } }

// 200, 186
record! {
    #[repr(C)]
    struct Magnet {
        k1: f64, k1s: f64, length: f64, num_multipole_kicks: i64, order: i64,
        inv_factorial_order: f64, knl: [f64; 6], ksl: [f64; 6],
        edge_entry_active: Slot, edge_exit_active: Slot,
        sin_rot_s: f64, cos_rot_s: f64, shift_x: f64, shift_y: f64, shift_s: f64,
    }
}

// 784, 458
record! { #[repr(C)] struct Cluster { count: u16, time: f64, hits: [Hit; 64] } }

// 4096, 4083
record! {
    #[repr(C)]
    struct Waveform { channel: u8, time: f64, samples: [f32; 1018], checksum: u16 }
}

// 16, 11
variants! {
    #[repr(u8)]
    enum Event { Idle, Count { count: u32 } = 1, Deposit { cell: u16, energy: f64 } = 2 }
}
