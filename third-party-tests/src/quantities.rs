//! The features `uom` and `ordered-float`.

use layout_runtime::convert::{Converter, Matching};
use layout_runtime::{Datatype, pack, unpack};
use ordered_float::{NotNan, OrderedFloat};
use uom::si::f64::{Energy, Length, Mass, MolarHeatCapacity, Ratio};
use uom::si::mass::gram;

use crate::support::assert_stored_as;

#[test]
fn a_quantity_is_its_value_in_base_units() {
    assert_stored_as(Mass::new::<gram>(500.0), 0.5);
    let layouts = [Mass::LAYOUT, Energy::LAYOUT, MolarHeatCapacity::LAYOUT, Ratio::LAYOUT];
    assert_eq!(
        layouts.map(|layout| layout.type_name().to_string()),
        ["f64 [kg]", "f64 [kg m^2 s^-2]", "f64 [kg m^2 s^-2 K^-1 mol^-1]", "f64 [1]"]
    );
}

#[test]
fn quantities_convert_only_to_the_same_unit_or_to_none() {
    #[derive(Datatype)]
    #[repr(transparent)]
    struct Kilograms(#[layout(unit = "kg")] f64);

    let converts_to_mass = |stored| Converter::<Mass>::new(stored, Matching::default()).is_ok();
    assert!(converts_to_mass(Kilograms::LAYOUT));
    assert!(converts_to_mass(f64::LAYOUT));
    assert!(!converts_to_mass(Length::LAYOUT));
}

#[test]
fn ordered_floats_are_plain_floats() {
    assert_stored_as(OrderedFloat(f64::NAN), f64::NAN);
    assert_stored_as(NotNan::new(1.5_f32).unwrap(), 1.5_f32);
    let error = unpack::<NotNan<f64>>(&pack(&[f64::NAN])).unwrap_err();
    assert!(error.to_string().contains("the value is NaN"), "{error}");
}
