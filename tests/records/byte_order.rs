//! Packed records and images in a chosen byte order.

use layout_runtime::{self as layout, ByteOrder, Datatype};

use crate::fixtures::*;
use crate::for_each_kernel;
use crate::kernels::create_with_uninit_padding;
use crate::oracle::Sample;

const SWAPPED: ByteOrder =
    if cfg!(target_endian = "little") { ByteOrder::Big } else { ByteOrder::Little };

fn check_against_oracle<T: Datatype>() {
    let counts: &[usize] =
        if cfg!(miri) { &[2 + 100 / size_of::<T>()] } else { &[0, 1, 2, 7, 100] };
    for &count in counts {
        let sample = Sample::new(T::LAYOUT, count, count as u64);
        let ((packed, image), native_image) = (sample.swap_scalars(), sample.fill_padding(0));
        let records = create_with_uninit_padding::<T>(&sample);
        for_each_kernel(|kernel| {
            let case = format!("{count} of {} on {kernel}", std::any::type_name::<T>());
            assert!(SWAPPED.pack(&records) == packed, "{case}");
            assert!(SWAPPED.image(&records) == image, "{case}");
            assert!(SWAPPED.unpack::<T>(&packed).unwrap().as_bytes() == native_image, "{case}");
            assert!(SWAPPED.from_image::<T>(&image).unwrap().as_bytes() == native_image, "{case}");

            let Some(value) = sample.checked.get(sample.checked.len() / 2) else { return };
            let mut invalid = packed.clone();
            let bytes = &mut invalid[value.packed_offset..][..value.invalid.len()];
            bytes.copy_from_slice(&value.invalid);
            bytes.reverse();
            let error = SWAPPED.unpack::<T>(&invalid).err().expect("an invalid value");
            assert_eq!((error.record(), error.field()), (value.record, &*value.path), "{case}");
        });
    }
}

#[test]
fn flat_records_are_swapped() {
    check_against_oracle::<f64>();
    check_against_oracle::<Hit>();
    check_against_oracle::<Scattered>();
    check_against_oracle::<(Wide, u8)>();
    check_against_oracle::<Checks>();
}

#[test]
fn enums_with_data_are_swapped() {
    check_against_oracle::<Small>();
    check_against_oracle::<Nested>();
    check_against_oracle::<Optionals>();
}

#[test]
fn both_orders_have_the_specified_bytes() {
    let hits = [Hit { kind: 1, id: 0x0203_0405, cell: 0x0607 }];
    let cases = [
        (ByteOrder::Big, [1, 2, 3, 4, 5, 6, 7], [1, 0, 0, 0, 2, 3, 4, 5, 6, 7, 0, 0]),
        (ByteOrder::Little, [1, 5, 4, 3, 2, 7, 6], [1, 0, 0, 0, 5, 4, 3, 2, 7, 6, 0, 0]),
    ];
    for (order, packed, image) in cases {
        let (mut output, mut decoded) = ([0xFF; 12], [Hit::default(); 2]);
        assert_eq!(order.pack_into(&hits, &mut output), Ok(7));
        assert_eq!(output[..7], packed);
        assert_eq!(order.image_into(&hits, &mut output), Ok(12));
        assert_eq!(output, image);
        order.unpack_into(&packed, &mut decoded[..1]).unwrap();
        order.from_image_into(&image, &mut decoded[1..]).unwrap();
        assert_eq!(decoded, [hits[0]; 2]);
    }
}

#[test]
fn each_part_of_a_complex_number_is_swapped_separately() {
    let packed = ByteOrder::Big.pack(&[num_complex::Complex::new(1.0_f32, -2.0)]);
    assert_eq!(packed, [0x3F, 0x80, 0, 0, 0xC0, 0, 0, 0]);
}

#[test]
fn validators_and_errors_use_the_native_value() {
    #[derive(Datatype, Debug)]
    #[layout(validate = Port::is_low)]
    struct Port(u16);
    impl Port {
        fn is_low(&self) -> bool {
            self.0 < 0x100
        }
    }
    assert_eq!(ByteOrder::Big.unpack::<Port>(&[0, 80, 80, 0]).unwrap_err().record(), 1);
    assert_eq!(ByteOrder::Little.unpack::<Port>(&[0, 80, 80, 0]).unwrap_err().record(), 0);

    let error = ByteOrder::Big.unpack::<char>(&[0, 0, 0xD8, 0]).unwrap_err();
    assert_eq!(error, layout::unpack::<char>(&0xD800_u32.to_ne_bytes()).unwrap_err());
}
