//! `.npy` files. An input is a whole file, or else the text of a header, which is given its frame
//! and its data.

#![no_main]

use layout_fuzz::file_support::encode_npy_with_header;
use layout_fuzz::files::check_file;
use layout_fuzz::fixtures::noise;
use layout_fuzz::layouts::records;
use layout_fuzz::statistics::count_input;
use layout_runtime::file::npy::Header;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = str::from_utf8(input).ok();
    let mut file = text.map_or(input.to_vec(), |text| encode_npy_with_header(text, &[]));
    if let Ok((header, _)) = Header::read_from(&file[..]) {
        check_rewritten(&header);
        if text.is_some() && header.data_len() <= 20_000 {
            let mut data = records(header.layout(), header.count());
            data.extend(noise(header.data_len() as usize - data.len()));
            file.extend(data);
        }
    }
    let is_npy = !file.starts_with(b"PK");
    count_input(check_file(&file, |name| (is_npy && name.is_empty()).then(|| file.clone())));
});

/// Whatever is read can be written, and then describes the same data.
fn check_rewritten(header: &Header) {
    let bytes = match header.to_bytes() {
        // The lengths of an array type are written as part of the shape.
        Err(error) if error.to_string().contains("dimensions are more than") => return,
        written => written.unwrap(),
    };
    let (again, len) = Header::read_from(&bytes[..]).unwrap();
    assert!(len == bytes.len() && len % 64 == 0);
    assert_eq!((again.data_len(), again.order()), (header.data_len(), header.order()));
    if again.shape() == header.shape() {
        assert_eq!(again.layout().packed_size(), header.layout().packed_size());
    }
}
