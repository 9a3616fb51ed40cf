//! Records read after fields were wrapped, unwrapped or moved between nested structs.

use layout_runtime::{Datatype, FixedString};

use crate::support::{evolve, list_obstacles};

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
struct Mass(f64);

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
struct Point {
    x: f32,
    y: f32,
}

#[test]
fn a_value_converts_to_a_newtype_and_back() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Named {
        kilograms: f32,
    }
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    struct Position(Point);

    assert_eq!(evolve::<_, Mass>(&[1.5_f32]).unwrap(), [Mass(1.5)]);
    assert_eq!(evolve::<_, [f32; 1]>(&[[Mass(1.5)]]).unwrap(), [[1.5]]);
    assert_eq!(evolve::<_, Named>(&[2_u8]).unwrap(), [Named { kilograms: 2.0 }]);
    let point = Point { x: 1.0, y: 2.0 };
    assert_eq!(evolve::<_, Position>(&[point]).unwrap(), [Position(point)]);
    assert_eq!(evolve::<_, Point>(&[Position(point)]).unwrap(), [point]);
    // Two structs are matched by name, whatever their field count.
    assert_eq!(
        list_obstacles::<Named>(Mass::LAYOUT),
        ["kilograms: added, has no default", "0: removed"]
    );
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
struct Nested {
    id: u8,
    position: Point,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
struct Flat {
    #[layout(alias = "position.y")]
    height: f64,
    #[layout(alias = "position.x")]
    x: Mass,
    id: u8,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq, Default)]
struct Grouped {
    #[layout(alias = "super.x")]
    x: f32,
    #[layout(alias = "super.height", alias = "super.position.y")]
    y: f64,
    #[layout(default = 9)]
    z: i16,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
struct Regrouped {
    id: u8,
    #[layout(default)]
    position: Grouped,
}

const NESTED: Nested = Nested { id: 7, position: Point { x: 1.0, y: 2.0 } };
const FLAT: Flat = Flat { height: 2.0, x: Mass(1.0), id: 7 };
const REGROUPED: Regrouped = Regrouped { id: 7, position: Grouped { x: 1.0, y: 2.0, z: 9 } };

#[test]
fn a_dotted_alias_moves_a_field_out_of_a_nested_struct() {
    assert_eq!(evolve::<_, [Flat; 2]>(&[[NESTED; 2]]).unwrap(), [[FLAT; 2]]);

    #[derive(Datatype, Debug)]
    struct Partial {
        id: u8,
        #[layout(alias = "position.x")]
        x: f32,
    }
    assert_eq!(list_obstacles::<Partial>(Nested::LAYOUT), ["position.y: removed"]);
}

#[test]
fn a_super_alias_moves_a_field_into_a_nested_struct() {
    assert_eq!(evolve::<_, Regrouped>(&[FLAT]).unwrap(), [REGROUPED]);
    assert_eq!(evolve::<_, Regrouped>(&[NESTED]).unwrap(), [REGROUPED]);
    assert_eq!(evolve::<_, Regrouped>(&[REGROUPED]).unwrap(), [REGROUPED]);
}

#[test]
fn a_nested_struct_with_no_stored_field_takes_its_own_default() {
    #[derive(Datatype)]
    struct Oldest {
        id: u8,
    }
    let expected = Regrouped { id: 7, position: Grouped::default() };
    assert_eq!(evolve::<_, Regrouped>(&[Oldest { id: 7 }]).unwrap(), [expected]);
}

#[test]
fn a_name_has_priority_over_a_dotted_alias() {
    #[derive(Datatype, Debug)]
    struct Both {
        id: u8,
        #[layout(alias = "position.x")]
        x: f32,
        position: Point,
    }
    assert_eq!(list_obstacles::<Both>(Nested::LAYOUT), ["x: added, has no default"]);
}

#[test]
fn a_value_becomes_an_option_and_back_unless_it_is_none() {
    assert_eq!(evolve::<_, Option<Mass>>(&[1.5_f32]).unwrap(), [Some(Mass(1.5))]);
    assert_eq!(evolve::<_, Option<Point>>(&[NESTED.position]).unwrap(), [Some(NESTED.position)]);
    assert_eq!(evolve::<_, Mass>(&[Some(2_u8)]).unwrap(), [Mass(2.0)]);
    assert_eq!(evolve::<_, Option<u64>>(&[Some(2_u8), None]).unwrap(), [Some(2), None]);
    let error = evolve::<_, [u8; 2]>(&[[Some(1_u16); 2], [Some(2), None]]).unwrap_err();
    assert_eq!(error.to_string(), "record 1, field `[1]`: None does not fit u8 exactly");
    let error = evolve::<_, u8>(&[Some(256_u16)]).unwrap_err();
    assert_eq!(error.to_string(), "record 0: 256 does not fit u8 exactly");
}

#[test]
fn text_converts_to_any_capacity_that_holds_it() {
    let text: FixedString<4> = "ét".parse().unwrap();
    let longer: Vec<Option<FixedString<9>>> = evolve(&[text]).unwrap();
    assert_eq!(longer[0].as_deref(), Some("ét"));
    assert_eq!(&*evolve::<_, FixedString<3>>(&[text]).unwrap()[0], "ét");
    assert!(evolve::<_, FixedString<2>>(&[text]).is_err());
    assert!(evolve::<_, FixedString<4>>(&[[0xFF_u8; 2]]).is_err());
}

#[derive(Datatype, Debug, PartialEq)]
struct Samples<T> {
    values: T,
}

#[test]
fn a_longer_array_takes_its_new_elements_from_the_default() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Computed {
        #[layout(default = std::array::from_fn(|index| Some(index as u64)))]
        values: [Option<u64>; 4],
    }
    const MASSES: ([Mass; 3],) = ([Mass(9.0); 3],);
    #[derive(Datatype, Debug, PartialEq)]
    struct Constant {
        #[layout(default = MASSES)]
        values: ([Mass; 3],),
    }
    let old = [Samples { values: [7_u8, 8] }];
    assert_eq!(evolve::<_, Computed>(&old).unwrap()[0].values, [7, 8, 2, 3].map(Some));
    assert_eq!(evolve::<_, Constant>(&old).unwrap()[0].values.0, [7.0, 8.0, 9.0].map(Mass));
    let expected = ["values: different lengths"];
    assert_eq!(list_obstacles::<Samples<[u8; 3]>>(Samples::<[u8; 2]>::LAYOUT), expected);
    assert_eq!(list_obstacles::<Computed>(Samples::<[u8; 5]>::LAYOUT), expected);
}

#[test]
fn only_a_field_that_asks_for_it_is_rounded() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Rounded {
        #[layout(allow_rounding)]
        values: [Option<f32>; 1],
    }
    let store = |value: f64| [Samples { values: [value] }];
    assert_eq!(evolve::<_, Rounded>(&store(0.1)).unwrap()[0].values, [Some(0.1)]);
    assert!(evolve::<_, Rounded>(&store(1e300)).is_err());
    assert!(evolve::<_, Rounded>(&[Samples { values: [u32::MAX] }]).is_err());
    assert!(evolve::<_, Samples<[f32; 1]>>(&store(0.1)).is_err());
}

#[test]
fn two_units_must_agree_and_one_unit_converts() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Grams(#[layout(unit = "g")] f64);
    #[derive(Datatype, Debug, PartialEq)]
    struct Kilograms(#[layout(unit = "kg")] f64);

    assert_eq!(list_obstacles::<Grams>(Kilograms::LAYOUT), ["0: different units"]);
    assert_eq!(evolve::<_, Grams>(&[Mass(1.0)]).unwrap(), [Grams(1.0)]);
    assert_eq!(evolve::<_, Mass>(&[Grams(1.0)]).unwrap(), [Mass(1.0)]);
}
