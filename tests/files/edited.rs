//! Checkpoints that NumPy has rewritten, and reads that must not guess.

use layout_runtime::Datatype;
use layout_runtime::file::{Checkpoint, Reader, Result};
use zip::CompressionMethod;

use crate::support::{Scratch, assert_fails, encode_npy, unzip};

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum OldKind {
    Electron,
    Proton,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum NewKind {
    Photon,
    Electron,
    Proton,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Particle<K> {
    pub kind: K,
    pub energy: f32,
}

pub const OLD: [Particle<OldKind>; 2] = [
    Particle { kind: OldKind::Electron, energy: 1.0 },
    Particle { kind: OldKind::Proton, energy: 2.0 },
];

pub const NEW: [Particle<NewKind>; 2] = [
    Particle { kind: NewKind::Electron, energy: 1.0 },
    Particle { kind: NewKind::Proton, energy: 2.0 },
];

#[derive(Datatype, Debug, PartialEq)]
pub struct Weighted {
    pub kind: NewKind,
    pub energy: f32,
    #[layout(default = 1.0)]
    pub weight: f64,
}

/// Saves a checkpoint, and opens it with members replaced, added or, for `None`, removed.
fn open_edited(
    fill: impl FnOnce(&mut Checkpoint) -> Result<()>,
    edits: &[(&str, Option<Vec<u8>>)],
) -> Reader {
    let scratch = Scratch::new();
    let mut members = unzip(&scratch.checkpoint("a.npz", fill));
    for (key, bytes) in edits {
        let name = format!("{key}.npy");
        members.retain(|member| member.0 != name);
        members.extend(bytes.clone().map(|bytes| (name, bytes)));
    }
    Reader::open(scratch.zip("b.npz", CompressionMethod::Stored, "", &members)).unwrap()
}

fn encode_array(descr: &str, shape: &[usize], pieces: &[&[u8]]) -> Option<Vec<u8>> {
    Some(encode_npy(descr, false, shape, &pieces.concat()))
}

#[test]
fn variant_names_survive_new_offsets_orders_and_integer_types() {
    let [one, two] = [1_f32, 2.0].map(f32::to_le_bytes);
    let arrays = [
        encode_array("[('kind', '|u1'), ('energy', '<f4')]", &[2], &[&[0], &one, &[1], &two]),
        encode_array("[('energy', '<f4'), ('kind', '>i2')]", &[2], &[&one, &[0, 0], &two, &[0, 1]]),
    ];
    for array in arrays {
        let file = open_edited(|file| file.array("a", &OLD), &[("a", array)]);
        assert_eq!(*file.read::<Particle<NewKind>>("a").unwrap(), NEW);
    }
    let kinds = encode_array("'<i8'", &[1, 2], &[&0_i64.to_le_bytes(), &1_i64.to_le_bytes()]);
    let file = open_edited(|file| file.array("a", &[[OldKind::Proton; 2]]), &[("a", kinds)]);
    assert_eq!(file.array("a").unwrap().shape(), [1]);
    assert_eq!(*file.read::<[NewKind; 2]>("a").unwrap(), [[NewKind::Electron, NewKind::Proton]]);
}

#[derive(Datatype, Debug)]
#[repr(C)]
struct LcgWalker {
    cell: u8,
    #[layout(unsafe(opaque(name = "lcg/1")))]
    rng: u64,
}

#[derive(Datatype, Debug)]
#[repr(C)]
struct PcgWalker {
    cell: u8,
    #[layout(unsafe(opaque(name = "pcg/1")))]
    rng: u64,
}

#[test]
fn opaque_names_survive_new_offsets() {
    let packed =
        encode_array("[('cell', '|u1'), ('rng', '|V8')]", &[1], &[&[3], &9_u64.to_ne_bytes()]);
    let file =
        open_edited(|file| file.array("a", &[LcgWalker { cell: 0, rng: 0 }]), &[("a", packed)]);
    assert_eq!(file.value::<LcgWalker>("a").unwrap().rng, 9);
    assert_fails(file.allow_guesses().read::<PcgWalker>("a"), &["lcg/1", "pcg/1"]);
}

#[test]
fn a_payload_follows_its_widened_tag() {
    let descr = "[('tag', '<u4'), ('data', '|V3')]";
    let array = encode_array(descr, &[2], &[&[1, 0, 0, 0, 0], &7_u16.to_ne_bytes(), &[0; 7]]);
    let file = open_edited(|file| file.array("a", &[Some(1_u16)]), &[("a", array)]);
    assert_eq!(*file.read::<Option<u16>>("a").unwrap(), [Some(7), None]);
}

#[test]
fn without_a_description_a_guess_needs_permission() {
    #[derive(Datatype, Debug, PartialEq)]
    #[repr(u8)]
    enum Numbered {
        Electron = 0,
        Proton = 1,
    }
    let open =
        |descr, data: &[u8]| Reader::from_bytes(encode_npy(descr, false, &[1], data)).unwrap();
    let particle = open("[('kind', '|u1'), ('energy', '<f4')]", &[1, 0, 0, 0, 0]);
    assert_fails(particle.read::<Particle<OldKind>>(""), &["kind", "allow_guesses"]);
    assert_eq!(particle.value::<Particle<Numbered>>("").unwrap().kind, Numbered::Proton);
    let array = particle.array("").unwrap().allow_guesses().subset();
    assert_eq!(*array.field::<OldKind>("kind").unwrap(), [OldKind::Proton]);

    let walker = open("[('cell', '|u1'), ('rng', '|V8')]", &[0; 9]);
    assert_fails(walker.read::<LcgWalker>(""), &["rng", "allow_guesses"]);
    assert_eq!(walker.allow_guesses().value::<LcgWalker>("").unwrap().rng, 0);

    let duration = open("'<m8[s]'", &5_i64.to_le_bytes());
    assert_fails(duration.read::<i64>(""), &["allow_guesses"]);
    assert_eq!(duration.allow_guesses().value::<i64>("").unwrap(), 5);
}

#[test]
fn a_described_integer_is_not_an_enum_a_bool_or_a_char() {
    let converted = encode_array("'|u1'", &[], &[&[1]]);
    for edits in [&[][..], &[("a", converted)]] {
        let file = open_edited(|file| file.value("a", &1_u32), edits).allow_guesses();
        assert!(file.value::<OldKind>("a").is_err());
        assert!(file.value::<bool>("a").is_err());
        assert!(file.value::<char>("a").is_err());
        assert_eq!(file.value::<u64>("a").unwrap(), 1);
    }
}

#[test]
fn columns_may_be_added_converted_and_removed() {
    let weights = || encode_array("'<f4'", &[2], &[&5_f32.to_le_bytes(), &6_f32.to_le_bytes()]);
    let kinds = encode_array("'>u2'", &[2], &[&[0, 0, 0, 1]]);
    let save = |file: &mut Checkpoint| file.columns("a", &OLD);

    let file = open_edited(save, &[("a/weight", weights()), ("a/kind", kinds)]);
    let expected = Weighted { kind: NewKind::Proton, energy: 2.0, weight: 6.0 };
    assert_eq!(file.read::<Weighted>("a").unwrap()[1], expected);
    assert_fails(file.read::<Particle<NewKind>>("a"), &["weight", "subset"]);

    #[derive(Datatype, Debug, PartialEq)]
    struct Nested {
        kind: NewKind,
        velocity: (f32,),
    }
    let file = open_edited(save, &[("a/energy", None), ("a/velocity.0", weights())]);
    assert_eq!(
        file.read::<Nested>("a").unwrap()[0],
        Nested { kind: NewKind::Electron, velocity: (5.0,) }
    );
}

#[test]
fn a_column_is_added_inside_an_array_of_structs() {
    let weights = encode_array("'|u1'", &[1, 2], &[&[5, 6]]);
    let file = open_edited(|file| file.columns("a", &[(OLD,)]), &[("a/0.weight", weights)]);
    let (particles,) = file.value::<([Weighted; 2],)>("a").unwrap();
    assert_eq!(particles[1], Weighted { kind: NewKind::Proton, energy: 2.0, weight: 6.0 });
}

#[test]
fn a_member_that_cannot_be_a_column_is_never_replaced_by_a_default() {
    let short = encode_array("'|u1'", &[1], &[&[5]]);
    let file = open_edited(|file| file.columns("a", &OLD), &[("a/weight", short)]);
    assert_fails(file.read::<Weighted>("a"), &["\"a/weight\"", "shape is [1], not [2]"]);
    assert_eq!(*file.read::<Particle<NewKind>>("a").unwrap(), NEW);

    let whole = encode_array("'|u1'", &[2], &[&[5, 6]]);
    let file = open_edited(|file| file.array("a", &OLD), &[("a/weight", whole)]);
    assert_fails(file.read::<Weighted>("a"), &["\"a/weight\"", "stored as records"]);
    assert_eq!(*file.read::<u8>("a/weight").unwrap(), [5, 6]);
}
