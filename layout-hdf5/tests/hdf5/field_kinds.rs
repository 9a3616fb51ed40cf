//! Options, text, times and units, and records that are stored through `AsDatatype`.

use std::assert_matches;
use std::time::Duration;

use layout_hdf5::hdf5::File;
use layout_hdf5::{Cause, Records, read, read_vec, write};
use layout_runtime::{AsDatatype, Datatype, FixedString};

use crate::support::{TestFile, run_python};

#[derive(AsDatatype, Clone, Debug, PartialEq)]
struct Sample {
    partner: Option<u32>,
    accepted: Option<bool>,
    label: FixedString<6>,
    #[layout(text)]
    codes: [[u8; 4]; 2],
    #[layout(unit = "kg")]
    mass: f64,
    #[layout(datetime = "ms")]
    created: i64,
    #[layout(timedelta = "s")]
    lifetime: i64,
    age: Duration,
    #[layout(skip)]
    cache: Vec<f64>,
}

fn create_sample(partner: Option<u32>) -> Sample {
    Sample {
        partner,
        accepted: partner.map(|_| true),
        label: "μ+".parse().unwrap(),
        codes: [*b"ab\0\0", *b"full"],
        mass: 0.5,
        created: 86_400_001,
        lifetime: 5,
        age: Duration::new(2, 3),
        cache: Vec::new(),
    }
}

#[test]
#[ignore = "needs h5py"]
fn h5py_reads_options_text_times_and_units() {
    #[derive(Datatype, Debug, PartialEq)]
    #[repr(transparent)]
    struct Date(#[layout(datetime = "D")] i64);

    let (file, samples) = (TestFile::new(), [Some(7), None].map(create_sample));
    write(&file, "samples", &samples).unwrap();
    write(&file, "labels", &[samples[0].label]).unwrap();
    let (_directory, path) = file.close();
    run_python("check_field_kinds", &path);

    let file = File::open(path).unwrap();
    assert_eq!(read_vec::<Sample>(&file, "reordered").unwrap(), samples);
    assert_eq!(*read::<Date>(&file, "dates").unwrap(), [Date(2)]);
    assert!(read::<i64>(&file, "dates").unwrap_err().to_string().contains("allow_guesses"));
}

#[test]
fn another_unit_is_a_mismatch() {
    #[derive(Datatype, Debug)]
    struct InGrams {
        #[layout(unit = "g")]
        mass: f64,
    }
    let file = TestFile::new();
    write(&file, "samples", &[create_sample(None)]).unwrap();
    let dataset = Records::open(&file, "samples").unwrap().subset();
    assert_matches!(dataset.read::<InGrams>().unwrap_err().cause(), Cause::Mismatch(_));
    assert_matches!(
        dataset.write(&[InGrams { mass: 1.0 }]).unwrap_err().cause(),
        Cause::WriteMismatch(_)
    );
    assert_eq!(*dataset.field::<f64>(.., "mass").unwrap(), [0.5]);
}

#[derive(AsDatatype, Clone, Debug, PartialEq)]
#[layout(validate = Self::has_valid_id)]
struct Converted {
    id: u32,
    partner: Option<u64>,
    #[layout(skip)]
    note: String,
}

impl Converted {
    fn new(id: u32) -> Self {
        Self { id, partner: id.is_multiple_of(2).then_some(9), note: String::new() }
    }

    fn has_valid_id(&self) -> bool {
        self.id != u32::MAX
    }
}

#[derive(Datatype, Debug, PartialEq)]
struct Plain {
    id: u32,
    partner: Option<u64>,
}

#[test]
fn each_derive_reads_the_datasets_of_the_other() {
    let (file, converted) = (TestFile::new(), (0..100_000).map(Converted::new).collect::<Vec<_>>());
    write(&file, "converted", &converted).unwrap();
    let plain = read_vec::<Plain>(&file, "converted").unwrap();
    assert_eq!(plain[99_998], Plain { id: 99_998, partner: Some(9) });
    write(&file, "plain", &plain).unwrap();

    let dataset = Records::open(&file, "plain").unwrap();
    assert!(dataset.read_vec::<Converted>().unwrap() == converted);
    let mut targets = vec![Converted::new(0); converted.len()];
    dataset.read_into(.., &mut targets).unwrap();
    assert!(targets == converted);

    dataset.write_field(99_000..99_001, "id", &[u32::MAX]).unwrap();
    let errors = [dataset.read_vec::<Converted>().map(drop), dataset.read_into(.., &mut targets)];
    for error in errors.map(Result::unwrap_err) {
        assert_matches!(error.cause(), Cause::Value(error) if error.record() == 99_000);
    }
}
