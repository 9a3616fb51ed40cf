//! Formats text during constant evaluation, since `format_args!` is not `const`.

/// Text of bounded length. A string that does not fit is omitted.
pub(super) struct Message {
    bytes: [u8; 1024],
    len: usize,
}

impl Message {
    pub(super) const fn new() -> Self {
        Self { bytes: [0; 1024], len: 0 }
    }

    pub(super) const fn push_str(&mut self, text: &str) {
        let (_, free) = self.bytes.split_at_mut(self.len);
        if let Some((destination, _)) = free.split_at_mut_checked(text.len()) {
            destination.copy_from_slice(text.as_bytes());
            self.len += text.len();
        }
    }

    pub(super) const fn push_member(&mut self, separator: &str, name: &str) {
        self.push_str(separator);
        self.push_str(name);
    }

    pub(super) const fn push_number(&mut self, number: usize) {
        if number >= 10 {
            self.push_number(number / 10);
        }
        self.push_str("0123456789".split_at(number % 10).1.split_at(1).0);
    }

    pub(super) const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}

/// Panics with the pieces joined: strings, and numbers in braces.
macro_rules! const_panic {
    (@push $message:ident, { $number:expr }) => { $message.push_number($number) };
    (@push $message:ident, $text:expr) => { $message.push_str($text) };
    ($($piece:tt),+) => {{
        let mut message = $crate::datatype::message::Message::new();
        $(const_panic!(@push message, $piece);)+
        panic!("{}", message.as_str())
    }};
}

pub(super) use const_panic;
