//! The programs whose builds are timed.

use layout_benchmarks::survey::Struct;

/// One way to treat the same structs.
pub struct Contender {
    pub name: &'static str,
    pub dependencies: &'static str,
    derives: &'static str,
    /// A function `round_trip::<T>(count)` that decodes so many records and encodes them again.
    /// Zero bytes are valid for every generated struct, in both formats.
    round_trip: Option<&'static str>,
}

pub const BARE: Contender =
    Contender { name: "bare", dependencies: "", derives: "", round_trip: None };

pub const OURS: Contender = Contender {
    name: "ours",
    dependencies: "layout-runtime = { path = 'BENCHMARKS/../layout-runtime' }",
    derives: "layout_runtime::Datatype",
    round_trip: Some(
        "fn round_trip<T: layout_runtime::Datatype>(count: usize) {
            let input = black_box(vec![0; count * T::PACKED_SIZE]);
            let records = layout_runtime::unpack::<T>(&input).unwrap();
            assert!(records.len() == count && layout_runtime::pack(black_box(&records)) == input);
        }",
    ),
};

pub const SERDE: Contender = Contender {
    name: "serde",
    dependencies: "serde = { version = '1', features = ['derive'] }
bincode = { version = '2', default-features = false, features = ['std', 'serde'] }",
    derives: "serde::Serialize, serde::Deserialize",
    round_trip: Some(
        "fn round_trip<T: serde::Serialize + serde::de::DeserializeOwned>(count: usize) {
            let config = bincode::config::legacy();
            let mut input = black_box(vec![0; 8 + count * 4 * size_of::<T>()]);
            input[..8].copy_from_slice(&(count as u64).to_le_bytes());
            let (records, len): (Vec<T>, _) = bincode::serde::decode_from_slice(&input, config).unwrap();
            let output = bincode::serde::encode_to_vec(black_box(&records), config).unwrap();
            assert!(records.len() == count && output == input[..len]);
        }",
    ),
};

/// `IntoBytes` refuses padding and `FromBytes` refuses bools, which leaves these three.
pub const ZEROCOPY: Contender = Contender {
    name: "zerocopy",
    dependencies: "zerocopy = { version = '0.8', features = ['derive'] }",
    derives: "zerocopy::TryFromBytes, zerocopy::KnownLayout, zerocopy::Immutable",
    round_trip: None,
};

/// The records of each struct that a program takes through its round trip.
const RECORDS: usize = 1000;

impl Contender {
    pub fn has_round_trip(&self) -> bool {
        self.round_trip.is_some()
    }

    /// A program that derives for `structs`, and takes each through a round trip if `is_used`.
    pub fn program(&self, structs: &[Struct], is_used: bool) -> String {
        let items = structs.iter().flat_map(|it| &it.items).map(|item| item.source.as_str());
        let used = structs.iter().filter(|_| is_used).map(|it| (it.name.as_str(), RECORDS));
        self.source(items, used)
    }

    /// The same for one struct that holds a million padded records.
    pub fn program_with_huge_struct(&self, is_used: bool) -> String {
        let items = [
            "#[repr(C)] struct Hit { kind: u8, id: u32, cell: u16 }",
            "#[repr(C)] struct Run { number: u16, hits: [Hit; 1_000_000] }",
        ];
        self.source(items.into_iter(), is_used.then_some(("Run", 1)).into_iter())
    }

    fn source<'a>(
        &self,
        items: impl Iterator<Item = &'a str>,
        used: impl Iterator<Item = (&'a str, usize)>,
    ) -> String {
        let (derives, round_trip) = (self.derives, self.round_trip.unwrap_or_default());
        let items: String =
            items.map(|item| format!("#[derive(Clone, Copy, {derives})]\n{item}\n")).collect();
        let calls: String =
            used.map(|(name, count)| format!("round_trip::<{name}>({count});\n")).collect();
        format!(
            "#![allow(unused)]\nuse std::hint::black_box;\n{items}\n{round_trip}\nfn main() {{\n{calls}}}\n"
        )
    }
}

/// `program` with one more field in the struct called `name`.
pub fn edited(program: &str, name: &str) -> String {
    let heading = format!("struct {name} {{");
    assert!(program.contains(&heading), "no struct {name}");
    program.replacen(&heading, &format!("{heading} added: u16,"), 1)
}
