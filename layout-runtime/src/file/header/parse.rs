//! Parses the text of a header. One that differs from a recent one only in its shape shares its type.

use std::format;
use std::string::String;
use std::vec::Vec;

use super::literal::Literal;
use super::{Header, comment, dtype};
use crate::ArrayOrder;
use crate::file::cache::{LruCache, MAX_CACHED_TEXT_LEN};
use crate::file::error::{Result, ensure, error};
use crate::file::record_type::RecordType;

/// Enough for the distinct columns of several types.
static TEMPLATES: LruCache<Template, 64> = LruCache::new();

/// All that a header says, but for the shape.
#[derive(Clone)]
struct Content {
    order: ArrayOrder,
    /// The type that `descr` gives.
    plain: RecordType,
    /// The type that the comment gives.
    commented: Option<RecordType>,
}

/// A header that is spelt `PREFIX SHAPE, } COMMENT`, with any spaces around the comment.
struct Template {
    prefix: String,
    comment: String,
    content: Content,
}

/// Parses the dictionary and the comment of a header.
pub(super) fn parse_text(text: &str) -> Result<Header> {
    let cached = TEMPLATES.find_map(|Template { prefix, comment, content }| {
        let shape_text = text.strip_prefix(prefix).filter(|it| it.starts_with('('))?;
        let (shape, rest) = Literal::parse(shape_text).ok()?;
        (rest.strip_prefix(", }")?.trim_ascii() == comment).then_some(())?;
        Some((content.clone(), shape.to_shape().ok()?))
    });
    let (Content { order, plain, commented }, shape) = match cached {
        Some(cached) => cached,
        None => parse_and_cache(text)?,
    };
    let header = Header::create(plain, shape, order)?;
    match commented {
        Some(commented) => header.view_as(&commented).ok_or_else(comment::report_disagreement),
        None => Ok(header),
    }
}

fn parse_and_cache(text: &str) -> Result<(Content, Vec<usize>)> {
    let (Literal::Dict(entries), rest) = Literal::parse(text)? else {
        return Err(error!(Corrupt, "the header is not a dictionary"));
    };
    let find_entry = |expected: &str| {
        let is_expected = |key: &Literal| matches!(key, Literal::Text(key) if key == expected);
        let index = entries.iter().position(|(key, _)| is_expected(key));
        index.ok_or_else(|| error!(Corrupt, "the header lacks {expected:?}"))
    };
    let plain = RecordType::new(dtype::parse(&entries[find_entry("descr")?].1)?);
    let shape_index = find_entry("shape")?;
    let shape = entries[shape_index].1.to_shape()?;
    let order = match entries[find_entry("fortran_order")?].1 {
        Literal::Bool(false) => ArrayOrder::C,
        Literal::Bool(true) => ArrayOrder::Fortran,
        _ => return Err(error!(Corrupt, "\"fortran_order\" is neither True nor False")),
    };
    ensure!(entries.len() == 3, Corrupt, "the header has unknown or repeated keys");

    let (dictionary, rest) = (&text[..text.len() - rest.len()], rest.trim_ascii());
    ensure!(rest.is_empty() || rest.starts_with('#'), Corrupt, "`{rest:.24}` follows the header");
    let commented = comment::parse(rest, &plain)?.map(RecordType::new);
    let content = Content { order, plain, commented };

    // As NumPy spells it, the shape is last. No quote follows, so this is not the inside of a string.
    let shape_text = format!("{}", Literal::shape(&shape));
    if shape_index == 2
        && text.len() <= MAX_CACHED_TEXT_LEN
        && let Some(prefix) = dictionary.strip_suffix(", }")
        && let Some(prefix) = prefix.strip_suffix(&shape_text).filter(|it| it.ends_with(": "))
    {
        TEMPLATES.insert(Template {
            prefix: prefix.into(),
            comment: rest.into(),
            content: content.clone(),
        });
    }
    Ok((content, shape))
}
