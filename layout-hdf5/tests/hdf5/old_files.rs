//! Forms that version 0.1.0 wrote, and that this version writes differently.

use layout_hdf5::hdf5::datatype::{CompoundMember, EnumVariant};
use layout_hdf5::hdf5::types::VarLenUnicode;

use layout_hdf5::{hdf5, read};
use layout_runtime::Datatype;

use crate::support::TestFile;

#[test]
fn an_enum_like_an_option_is_read_from_its_tag_and_opaque_data() {
    #[derive(Datatype, Debug, PartialEq)]
    #[repr(u8)]
    enum Maybe {
        None,
        Some(u16),
    }
    let variants =
        [("None", 0), ("Some", 1)].map(|(name, value)| EnumVariant { name: name.into(), value });
    let tag = hdf5::Datatype::enumeration(&hdf5::Datatype::from_type::<u8>().unwrap(), &variants);
    let members = [("tag", 0, tag), ("data", 1, hdf5::Datatype::opaque(3))].map(
        |(name, offset, datatype)| CompoundMember {
            name: name.into(),
            offset,
            datatype: datatype.unwrap(),
        },
    );

    let file = TestFile::new();
    let builder = file.new_dataset_builder().empty_as(hdf5::Datatype::compound(&members).unwrap());
    let dataset = builder.shape(2).create("x").unwrap();
    let json: VarLenUnicode = Maybe::LAYOUT.to_json().parse().unwrap();
    dataset.new_attr::<u32>().create("layout_version").unwrap().write_scalar(&1).unwrap();
    dataset.new_attr::<VarLenUnicode>().create("layout_type").unwrap().write_scalar(&json).unwrap();

    let records = [Maybe::Some(513), Maybe::None];
    layout_hdf5::Records::new(dataset).unwrap().write(&records).unwrap();
    assert_eq!(*read::<Maybe>(&file, "x").unwrap(), records);
}
