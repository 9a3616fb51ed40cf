//! A number converts exactly if, and only if, both types print it identically in full.

use std::collections::{BTreeMap, BTreeSet};

use half::{bf16, f16};
use layout_runtime::convert::{Conversion, Effect, Matching};
use layout_runtime::layout::{ByteOrder, Class, Primitive, Scalar};
use layout_runtime::{Cause, Datatype, Layout, bits_eq};
use num_complex::Complex;

use crate::kernels::{for_each_kernel, with_fastest_kernel};
use crate::support::{FOREIGN, NUMBERS, bytes_of_bits, evolve, is_ambiguous};

/// Every decimal digit of a number, which the standard library prints without rounding.
fn format_decimal(primitive: Primitive, bits: u128) -> String {
    let unused = 128 - 8 * primitive.size();
    let float = match primitive {
        Primitive::F16 => f16::from_bits(bits as u16).to_f64(),
        Primitive::Bf16 => bf16::from_bits(bits as u16).to_f64(),
        Primitive::F32 => f32::from_bits(bits as u32).into(),
        Primitive::F64 => f64::from_bits(bits as u64),
        _ if primitive.class() == Class::Signed => {
            return ((bits << unused) as i128 >> unused).to_string();
        }
        _ => return (bits << unused >> unused).to_string(),
    };
    format!("{float:.1074}").trim_end_matches('0').trim_end_matches('.').into()
}

/// The bits of the `primitive` that prints as `text`.
fn parse_bits(primitive: Primitive, text: &str) -> Option<u128> {
    let float: f64 = text.parse().unwrap();
    let nearest = match primitive {
        Primitive::F16 => f16::from_f64(float).to_bits().into(),
        Primitive::Bf16 => bf16::from_f64(float).to_bits().into(),
        Primitive::F32 => (float as f32).to_bits().into(),
        Primitive::F64 => float.to_bits().into(),
        _ => text.parse().or_else(|_| text.parse::<i128>().map(|signed| signed as u128)).ok()?,
    };
    (format_decimal(primitive, nearest) == text).then_some(nearest)
}

/// The values at and beside the limits of every type.
fn collect_edge_values() -> BTreeSet<String> {
    let mut edges = BTreeSet::new();
    for bit in [0, 7, 8, 9, 11, 12, 15, 16, 24, 25, 31, 32, 53, 54, 63, 64, 127] {
        for value in [(1_u128 << bit) - 1, 1 << bit, (1 << bit) + 1] {
            edges.extend([value.to_string(), format!("-{}", value.max(1))]);
        }
    }
    edges.extend([u128::MAX.to_string(), "inf".into(), "-inf".into(), "-0.5".into()]);
    edges.insert(format_decimal(Primitive::F64, 2_f64.powi(128).to_bits().into()));
    let floats =
        [(Primitive::F16, 10), (Primitive::Bf16, 7), (Primitive::F32, 23), (Primitive::F64, 52)];
    for (float, fraction_bits) in floats {
        let least_normal = 1 << fraction_bits;
        let greatest = parse_bits(float, "inf").unwrap() - 1;
        let just_over_one = parse_bits(float, "1").unwrap() + 1;
        let bits =
            [1, 3, least_normal - 1, least_normal, least_normal + 1, just_over_one, greatest];
        edges.extend(bits.map(|bits| format_decimal(float, bits)));
    }
    edges
}

#[test]
fn every_pair_of_types_at_every_edge() {
    with_fastest_kernel(assert_every_pair_at_every_edge);
}

fn assert_every_pair_at_every_edge() {
    let edges = collect_edge_values();
    let values: BTreeMap<Primitive, Vec<Option<u128>>> = NUMBERS
        .map(|primitive| {
            (primitive, edges.iter().map(|text| parse_bits(primitive, text)).collect())
        })
        .into();
    let pairs = NUMBERS.into_iter().flat_map(|from| NUMBERS.map(|to| (from, to)));
    for (from, to) in pairs.filter(|&(from, to)| !is_ambiguous(from, to)) {
        for order in [ByteOrder::NATIVE, FOREIGN] {
            let (stored, target) = (Scalar::new(from, order), Scalar::native(to));
            let layouts = [stored, target].map(Layout::scalar);
            let conversion = Conversion::new(&layouts[0], &layouts[1], Matching::Exact).unwrap();
            let mut all_fit = true;
            for ((text, bits), expected) in edges.iter().zip(&values[&from]).zip(&values[&to]) {
                let Some(bits) = *bits else { continue };
                let expected = expected.map(|bits| bytes_of_bits(target, bits));
                all_fit &= expected.is_some();
                // One number takes a loop for its type, and a few take the vector kernel.
                for count in [1, 16] {
                    let mut images = vec![0xBE; count * target.size()];
                    let result =
                        conversion.convert(&bytes_of_bits(stored, bits).repeat(count), &mut images);
                    let expected = expected.as_ref().map(|image| image.repeat(count));
                    assert_eq!(
                        result.ok().map(|()| images),
                        expected,
                        "{text}: {stored} to {target}"
                    );
                }
            }
            let is_checked =
                conversion.differences().iter().any(|row| row.effect() == Effect::Checked);
            assert_eq!(is_checked, !all_fit, "{stored} to {target}");
        }
    }
}

#[test]
fn every_half_precision_value_widens_and_comes_back() {
    let all: Vec<f16> = (0..=u16::MAX).map(f16::from_bits).collect();
    let wide: Vec<f32> = evolve(&all).unwrap();
    let agree =
        |(half, wide): (&f16, &f32)| half.is_nan() && wide.is_nan() || half.to_f32() == *wide;
    assert!(all.iter().zip(&wide).all(agree));
    assert!(bits_eq(&all, &evolve(&wide).unwrap()));
}

#[test]
fn a_nan_keeps_its_sign_and_payload_or_is_an_error() {
    let (quiet, signalling) = (0xFFC0_0001, 0x7F80_0001);
    let wide: Vec<f64> = evolve(&[quiet, signalling].map(f32::from_bits)).unwrap();
    assert_eq!(
        [wide[0].to_bits(), wide[1].to_bits()],
        [0xFFF8_0000_2000_0000, 0x7FF0_0000_2000_0000]
    );
    let back: Vec<f32> = evolve(&wide).unwrap();
    assert_eq!([back[0].to_bits(), back[1].to_bits()], [quiet, signalling]);
    assert!(evolve::<f64, f32>(&[1.0, f64::NAN]).unwrap()[1].is_nan());

    let error = evolve::<f64, f32>(&[f64::from_bits(0x7FF0_0000_0000_07A2)]).unwrap_err();
    assert_eq!(error.to_string(), "record 0: NaN (0x7ff00000000007a2) does not fit f32 exactly");
    assert!(evolve::<f64, i64>(&[f64::NAN]).is_err());
}

#[test]
fn negative_zero_stays_a_float_and_is_the_integer_zero() {
    assert!(evolve::<f64, f32>(&[-0.0]).unwrap()[0].is_sign_negative());
    assert_eq!(evolve::<f64, u8>(&[-0.0]).unwrap(), [0]);
    assert_eq!(evolve::<f64, u128>(&[-0.0]).unwrap(), [0]);
}

#[test]
fn an_error_gives_the_value() {
    let value = |error: layout_runtime::Error| match error.cause() {
        Cause::DoesNotFit { value, .. } => value.clone(),
        other => panic!("{other}"),
    };
    assert_eq!(value(evolve::<f64, f32>(&[0.1]).unwrap_err()), "0.1");
    assert_eq!(value(evolve::<f64, f32>(&[1e300]).unwrap_err()), "1e300");
    assert_eq!(value(evolve::<i64, f64>(&[-(1 << 53) - 1]).unwrap_err()), "-9007199254740993");
    assert_eq!(value(evolve::<u128, i128>(&[u128::MAX]).unwrap_err()), u128::MAX.to_string());
}

#[test]
fn complex_numbers_convert_part_by_part() {
    let wide: Vec<Complex<f64>> = evolve(&[Complex::new(1.5_f32, -2.0)]).unwrap();
    assert_eq!(wide, [Complex::new(1.5, -2.0)]);
    assert!(evolve::<_, Complex<f32>>(&[Complex::new(1.0, 0.1)]).is_err());
}

#[test]
fn vector_casts_keep_every_kind_of_nan() {
    let patterns = [0x7FC0_0000, 0xFFC0_0001, 0x7F80_0001, 0xFFBF_FFFF, 0x7F80_0000, 1];
    for_each_kernel(|kernel| {
        for (bits, count) in patterns.into_iter().flat_map(|bits| [(bits, 12), (bits, 100)]) {
            let mut narrow = vec![[1.5_f32; 3]; count];
            narrow[9][1] = f32::from_bits(bits);
            let wide: Vec<[f64; 3]> = evolve(&narrow).unwrap();
            assert!(bits_eq(&narrow, &evolve(&wide).unwrap()), "{bits:#x} on {kernel}");
        }
    });
}

#[test]
fn rounding_agrees_with_a_cast_and_rejects_overflow() {
    #[derive(Clone, Copy, Datatype)]
    struct Sample<T> {
        #[layout(allow_rounding)]
        value: T,
    }
    let (half_ulp, max, least) =
        (f64::from(f32::EPSILON) / 2.0, f64::from(f32::MAX), f64::from(f32::from_bits(1)));
    let values = [
        0.1,
        -1e-300,
        1.0 + half_ulp,
        1.0 + 3.0 * half_ulp,
        least / 2.0,
        least * 0.75,
        least * 1.5,
        max,
        max.next_up(),
        f64::NEG_INFINITY,
    ];
    for_each_kernel(|kernel| {
        for (value, count) in
            values.into_iter().flat_map(|value| [1, 12, 100].map(|count| (value, count)))
        {
            let mut stored = vec![Sample { value }; count];
            let rounded: Vec<Sample<f32>> = evolve(&stored).unwrap();
            assert!(
                bits_eq(&rounded, &vec![Sample { value: value as f32 }; count]),
                "{value} on {kernel}"
            );

            // The records before a failure are rounded in integer arithmetic.
            stored.push(Sample { value: -max * (1.0 + half_ulp) });
            let conversion =
                Conversion::new(Sample::<f64>::LAYOUT, Sample::<f32>::LAYOUT, Matching::Exact)
                    .unwrap();
            let mut images = vec![0; 4 * stored.len()];
            let error =
                conversion.convert(&layout_runtime::image(&stored), &mut images).unwrap_err();
            assert_eq!((error.record(), error.field()), (count, "value"));
            assert_eq!(images[..4 * count], layout_runtime::image(&rounded), "{value} on {kernel}");
        }
    });
}
