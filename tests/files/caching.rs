//! What earlier reads have parsed and planned never changes the result of a later one.

use layout_runtime::Datatype;
use layout_runtime::file::{Reader, npy};

use crate::support::{assert_fails, encode_npy, encode_npy_with_header};

fn open(bytes: Vec<u8>) -> Reader {
    Reader::from_bytes(bytes).unwrap()
}

#[test]
fn headers_that_differ_in_one_part_are_told_apart() {
    let data = [1, 2, 3, 4, 5, 6];
    for _ in 0..2 {
        let read = |is_fortran, shape| open(encode_npy("'|u1'", is_fortran, shape, &data));
        assert_eq!(*read(false, &[2, 3]).read::<u8>("").unwrap(), data);
        assert_eq!(*read(true, &[2, 3]).read::<u8>("").unwrap(), [1, 3, 5, 2, 4, 6]);
        assert_eq!(*read(false, &[2, 3]).read::<[u8; 3]>("").unwrap(), [[1, 2, 3], [4, 5, 6]]);
        assert_fails(read(false, &[3, 2]).read::<[u8; 3]>(""), &["[u8; 3]"]);
    }
    let prefix = "{'descr': '|u1', 'fortran_order': False, 'shape': ";
    let open_with =
        |rest| Reader::from_bytes(encode_npy_with_header(&[prefix, rest].concat(), &data));
    assert_eq!(open_with("(6,), }").unwrap().array("").unwrap().shape(), [6]);
    assert_fails(open_with("(7,), }"), &["needs 7 bytes"]);
    assert_fails(open_with("(-6,), }"), &["negative"]);
    assert_fails(open_with("(6,), } x"), &["follows the header"]);
    assert_fails(open_with("(6,), 'x': (6,), }"), &["unknown or repeated keys"]);
    assert_fails(open_with("(6,), } # layout: \"char\""), &["descriptions of the type differ"]);
}

#[test]
fn a_plan_serves_only_its_target_type_and_matching() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Both {
        first: u8,
        second: u8,
    }
    #[derive(Datatype, Debug, PartialEq)]
    struct First {
        first: u8,
    }
    #[derive(Datatype, Debug, PartialEq)]
    struct Second {
        second: u8,
    }
    for first in 0..2 {
        let file = open(npy::to_bytes(&[Both { first, second: 9 }], &[1]).unwrap());
        let subset = file.array("").unwrap().subset();
        assert_eq!(subset.value::<First>().unwrap(), First { first });
        assert_eq!(subset.value::<Second>().unwrap(), Second { second: 9 });
        assert_fails(file.value::<First>(""), &["second"]);
    }
}
