//! What attributes put in a layout. The UI cases cover the assertions that fail.

use layout_runtime::{Datatype, assert_layout};

use crate::offsets::get_variants;
use crate::types::*;

assert_layout!(Tagged<u16>, size = 4, align = 2, offset(v) = 2);
assert_layout!(Event, offset(first.cell) = 12,);
assert_layout!(Tagged<[u8; 3]>, deny_padding);
assert_layout!((u8, u8), size = 2, deny_padding);

#[test]
fn rename_replaces_the_name_and_aliases_add_to_it() {
    #[derive(Datatype)]
    struct Renamed(#[layout(rename = "mass", alias = "m", alias = "weight")] f64, u8);

    #[derive(Datatype)]
    #[repr(u8)]
    enum Species {
        #[layout(rename = "e-", alias = "Beta")]
        Electron,
    }

    let [mass, second] = Renamed::LAYOUT.fields() else { panic!("two fields") };
    assert_eq!((mass.name(), mass.aliases()), ("mass", &["m", "weight"][..]));
    assert_eq!((second.name(), second.aliases()), ("1", &[][..]));
    let electron = &get_variants(Species::LAYOUT)[0];
    assert_eq!((electron.name(), electron.aliases()), ("e-", &["Beta"][..]));
}

#[test]
fn a_check_marks_every_layout_around_it() {
    assert!(<[Tagged<Sampler>; 2]>::LAYOUT.has_validator());
    assert!(!<[Tagged<Cell>; 2]>::LAYOUT.has_validator());
}

#[test]
fn defaults_are_zero_padded_images() {
    #[derive(Datatype)]
    struct Defaults<T> {
        required: u8,
        #[layout(default)]
        generic: T,
        #[layout(default = [Self::WEIGHT; 2])]
        given: [u16; 2],
        #[layout(default = Hit { kind: 1, id: 0, cell: 0 })]
        padded: Hit,
        #[layout(default = Gaussian { has_spare: true, spare: 0.0 })]
        #[layout(unsafe(opaque(name = "gaussian/1", holes = [1..4], check = is_gaussian)))]
        opaque: Gaussian,
    }

    impl<T> Defaults<T> {
        const WEIGHT: u16 = 0x0707;
    }

    fn is_gaussian(bytes: &[u8]) -> bool {
        bytes[0] <= 1
    }

    let default = |name| Defaults::<u32>::LAYOUT.field(name).unwrap().default_image();
    assert_eq!(default("required"), None);
    assert_eq!(default("generic").unwrap(), [0; 4]);
    assert_eq!(default("given").unwrap(), [7; 4]);
    assert_eq!(default("padded").unwrap(), [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(default("opaque").unwrap(), [1, 0, 0, 0, 0, 0, 0, 0]);
}
