//! Makes any text into an identifier or a comment that C, C++, OpenCL C and CUDA all accept.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter, Write};

/// A type's name is repeated for each of its members, so an endless one would swell the header.
const MAX_LENGTH: usize = 120;

/// The header's own macros start with this, and no other name does.
const OWN_PREFIX: &str = "LAYOUT_";

/// Keywords and built-in types of the four languages, and object-like macros that their compilers
/// and standard headers define.
const RESERVED: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await \
    co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    decltype default delete do double dynamic_cast else enum explicit export extern false float \
    for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator \
    or or_eq private protected public register reinterpret_cast requires restrict return short \
    signed sizeof static static_assert static_cast struct switch template this thread_local throw \
    true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void \
    volatile while xor xor_eq \
    addrspace_cast constant generic global half kernel local pipe read_only read_write uchar uint \
    ulong uniform ushort vec_step write_only \
    complex errno i386 imaginary linux math_errhandling mips noreturn offsetof sparc stderr stdin \
    stdout sun unix \
    BUFSIZ CHAR_BIT EOF FILE HUGE_VAL HUGE_VALF I INFINITY MAXFLOAT MAX_WORK_DIM NAN NULL";

/// The beginnings of whole families of macros.
const MACRO_FAMILIES: &str = "\
    ATOMIC_ CLK_ CL_ DBL_ FLT_ FP_ HALF_ M_1_PI M_2_ M_E M_LN M_LOG M_PI M_SQRT \
    cl_APPLE_ cl_amd_ cl_arm_ cl_clang_ cl_ext_ cl_intel_ cl_khr_ cl_nv_ cles_khr_";

/// The beginnings of built-in and standard types that end in `_t`. Others, such as `delta_t`, are
/// good names for a field.
const TYPE_FAMILIES: &str =
    "char8 char16 char32 image1d image2d image3d int8 int16 int32 int64 size_t uint wchar";

/// With a length after them, these are OpenCL's vector types.
const VECTOR_ELEMENTS: &str = "char uchar short ushort int uint long ulong half float double";

fn is_reserved(name: &str) -> bool {
    let starts_with_any = |list: &str| list.split(' ').any(|prefix| name.starts_with(prefix));
    let is_limit = !name.contains(char::is_lowercase)
        && ["_MIN", "_MAX", "_WIDTH"].iter().any(|suffix| name.ends_with(suffix));
    let mut lengths = VECTOR_ELEMENTS.split(' ').filter_map(|element| name.strip_prefix(element));
    is_limit
        || lengths.any(|length| matches!(length, "2" | "3" | "4" | "8" | "16"))
        || starts_with_any(MACRO_FAMILIES) && !name.ends_with('_')
        || starts_with_any(TYPE_FAMILIES) && name.ends_with("_t")
        || RESERVED.split(' ').any(|word| word == name)
}

/// ASCII letters and digits with single underscores between them. Other letters and digits are
/// spelled as code points, so that `α` and `β` stay apart.
fn words(text: &str) -> String {
    let mut spelled = String::new();
    for character in text.chars().take(MAX_LENGTH) {
        match character {
            _ if character.is_ascii_alphanumeric() => spelled.push(character),
            _ if character.is_alphanumeric() => spelled += &format!(" u{:04x} ", character as u32),
            _ => spelled.push(' '),
        }
    }
    spelled.split_whitespace().collect::<Vec<_>>().join("_")
}

fn avoid_reserved(name: String) -> String {
    match name {
        // The underscore that a scope adds could complete the prefix.
        _ if format!("{name}_").starts_with(OWN_PREFIX) => format!("X{name}"),
        _ if is_reserved(&name) => name + "_",
        _ => name,
    }
}

/// The name of a member. One that C allows is kept.
pub(super) fn member(text: &str) -> String {
    let name = words(text);
    // An underscore before a capital is reserved everywhere; otherwise only at file scope.
    let lead = match name.chars().next() {
        None => return "unnamed".into(),
        Some('0'..='9') => "_",
        Some('a'..='z') if text.starts_with('_') => "_",
        Some(_) => "",
    };
    let trail = if text.ends_with('_') { "_" } else { "" };
    avoid_reserved(format!("{lead}{name}{trail}"))
}

/// A name at file scope. It starts with a capital, which keeps it clear of the standard functions.
pub(super) fn global(text: &str) -> String {
    let mut name = words(text);
    match name.chars().next() {
        None => name += "Record",
        Some('0'..='9') => name.insert_str(0, "Record_"),
        Some(_) => name[..1].make_ascii_uppercase(),
    }
    avoid_reserved(name)
}

/// The names in use in one struct, or at file scope, each with the last number added to it.
#[derive(Clone, Debug, Default)]
pub(super) struct Scope(BTreeMap<String, usize>);

impl Scope {
    /// `name` if it is free, or else the first free one of `name_2`, `name_3` and so on.
    pub(super) fn claim(&mut self, name: String) -> String {
        let mut candidate = name.clone();
        while self.0.contains_key(&candidate) {
            let number = self.0.entry(name.clone()).or_default();
            *number += 1;
            candidate = avoid_reserved(format!("{}_{number}", name.trim_end_matches('_')));
        }
        self.0.insert(candidate.clone(), 1);
        candidate
    }

    /// A member name for each text. Those that need no change are served first, so they get none.
    pub(super) fn claim_members(&mut self, texts: &[&str]) -> Vec<String> {
        let mut names: Vec<String> = texts.iter().map(|text| member(text)).collect();
        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.sort_by_key(|&index| names[index] != texts[index]);
        for index in order {
            names[index] = self.claim(core::mem::take(&mut names[index]));
        }
        names
    }
}

/// Displays as a comment on one line, whatever the text.
pub(super) struct Comment<T>(pub T);

impl<T: Display> Display for Comment<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("/* ")?;
        for character in self.0.to_string().chars() {
            // A star could open or close a comment, and question marks could form a trigraph.
            match character {
                ' '..='~' if !matches!(character, '*' | '?') => f.write_char(character)?,
                _ => character.escape_unicode().fmt(f)?,
            }
        }
        f.write_str(" */")
    }
}
