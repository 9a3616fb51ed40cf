//! Writes a first corpus for each target that parses its input. The others need none.

use std::fs;
use std::path::Path;

use layout_fuzz::file_support::{Scratch, encode_npy, unzip};
use layout_fuzz::files::fill;
use layout_fuzz::generate::Generator;
use layout_fuzz::generator::Random;
use layout_fuzz::samples::{Event, Everything, Hit};
use layout_runtime::file::npy::Header;
use layout_runtime::{Datatype, Layout};
use zip::CompressionMethod;

/// Types as NumPy spells them.
const DESCRS: [&str; 11] = [
    "'>f8'",
    "'<c16'",
    "'|S3'",
    "'<U3'",
    "'|V16'",
    "'<M8[ns]'",
    "'>m8'",
    "('<i2', (3,))",
    "[('re', '<f4'), ('im', '<f4')]",
    "[('tag', '|u1'), ('data', '|V15')]",
    r"[(('title', 'a\xe9\u0394'), '|b1', (2, 2L)), ('', '|V3'), (u'b', [('c', '<f16')])]",
];

fn main() {
    let plain = DESCRS.map(|descr| encode_npy(descr, true, &[2, 3], &[1; 200]));
    let mut layouts: Vec<Layout> =
        plain.iter().map(|file| Header::read_from(&file[..]).unwrap().0.layout().clone()).collect();
    layouts.extend([Hit::LAYOUT, Event::LAYOUT, Everything::LAYOUT].map(Layout::clone));
    layouts.extend(Everything::LAYOUT.fields().iter().map(|field| field.layout().clone()));
    let related: Vec<_> = (0..30).map(|seed| Random::new(seed).generate_pair(2).layouts).collect();

    let ours = layouts.iter().map(|of| Header::new(of, &[3]).unwrap().to_bytes().unwrap());
    let texts = ours.chain(plain.clone()).map(|file| header_text(&file));
    let appended = encode_npy("'|u1'", false, &[2], &[1, 2]).repeat(3);
    write("npy", texts.chain(plain.clone()).chain([appended]));

    let scratch = Scratch::new();
    let stored = scratch.checkpoint("stored", fill);
    let members = unzip(&stored);
    let manifest = &members.last().unwrap().1;
    let (_, start) = Header::read_from(&manifest[..]).unwrap();
    let deflated = scratch.zip("deflated", CompressionMethod::Deflated, "", &members);
    let others = [("a.npy".into(), plain[0].clone()), ("notes".into(), b"text".into())];
    let npz = scratch.zip("npz", CompressionMethod::Deflated, "", &others);
    let archives = [stored, deflated, npz].map(|path| fs::read(path).unwrap());
    write("checkpoint", archives.into_iter().chain([manifest[start..].into()]));

    let types = (0..60).map(|seed| serde_json::to_vec(&Generator::new(seed).ty(2)).unwrap());
    let described = layouts.iter().chain(related.iter().map(|pair| &pair[0]));
    write("description", types.chain(described.map(|layout| layout.to_json().into())));

    let small = || layouts.iter().filter(|layout| layout.size() <= 24);
    let pairs = small().flat_map(|from| small().map(move |to| [from, to]));
    let pairs = pairs.chain(related.iter().map(|pair| pair.each_ref()));
    let scripts = (0..30).map(|seed| Random::new(seed).generate_bytes(200));
    write("conversion", pairs.map(|pair| serde_json::to_vec(&pair).unwrap()).chain(scripts));
}

fn header_text(file: &[u8]) -> Vec<u8> {
    let (_, end) = Header::read_from(file).unwrap();
    file[if file[6] == 1 { 10 } else { 12 }..end].trim_ascii().into()
}

fn write(target: &str, inputs: impl Iterator<Item = Vec<u8>>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    for (index, input) in inputs.enumerate() {
        fs::write(folder.join(format!("seed-{index}")), input).unwrap();
    }
}
