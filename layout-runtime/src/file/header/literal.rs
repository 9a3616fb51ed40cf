//! The Python literals that a `.npy` header is made of.

use core::fmt::{self, Write};
use std::string::String;
use std::vec::Vec;

use crate::file::error::{Error, Result, ensure, error};
use crate::layout::Layout;

/// A struct takes two brackets, and the header puts a few around it.
const MAX_BRACKETS: usize = 2 * Layout::MAX_DEPTH + 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Literal {
    Text(String),
    Count(usize),
    Bool(bool),
    Tuple(Vec<Literal>),
    List(Vec<Literal>),
    /// A dictionary, or a set, whose values are `Other`.
    Dict(Vec<(Literal, Literal)>),
    /// A float, a negative number or the like. Only a field's title may be one.
    Other,
}

impl Literal {
    /// Parses the literal that `text` starts with, and returns the text after it too.
    pub(super) fn parse(text: &str) -> Result<(Self, &str)> {
        let mut parser = Parser { rest: text };
        Ok((parser.literal(0)?, parser.rest))
    }

    pub(super) fn shape(lengths: &[usize]) -> Self {
        Self::Tuple(lengths.iter().copied().map(Self::Count).collect())
    }

    pub(super) fn to_shape(&self) -> Result<Vec<usize>> {
        let lengths = match self {
            Self::Tuple(lengths) => lengths,
            single => core::slice::from_ref(single),
        };
        let length = |literal: &Self| match *literal {
            Self::Count(length) => Ok(length),
            _ => Err(error!(Corrupt, "a length in a shape is negative, too large or no integer")),
        };
        lengths.iter().map(length).collect()
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, items, close) = match self {
            Self::Text(text) => return write_quoted(text, f),
            Self::Count(count) => return count.fmt(f),
            Self::Bool(value) => return f.write_str(if *value { "True" } else { "False" }),
            Self::Dict(_) | Self::Other => return f.write_str("..."),
            Self::Tuple(items) => ("(", items, if items.len() == 1 { ",)" } else { ")" }),
            Self::List(items) => ("[", items, "]"),
        };
        f.write_str(open)?;
        for (index, item) in items.iter().enumerate() {
            write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
        }
        f.write_str(close)
    }
}

fn write_quoted(text: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_char('\'')?;
    for c in text.chars() {
        match c {
            '\'' | '\\' => write!(f, "\\{c}"),
            _ if c.is_control() => write!(f, "\\x{:02x}", u32::from(c)),
            _ => f.write_char(c),
        }?;
    }
    f.write_char('\'')
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn literal(&mut self, depth: usize) -> Result<Literal> {
        ensure!(
            depth <= MAX_BRACKETS,
            Unsupported,
            "the header is nested more than {} types deep",
            Layout::MAX_DEPTH
        );
        let item = |parser: &mut Self| parser.literal(depth + 1);
        if self.eat('(') {
            let (mut items, ends_in_comma) = self.items(')', item)?;
            let is_grouping = items.len() == 1 && !ends_in_comma;
            return Ok(if is_grouping { items.remove(0) } else { Literal::Tuple(items) });
        }
        if self.eat('[') {
            return Ok(Literal::List(self.items(']', item)?.0));
        }
        if self.eat('{') {
            let entry = |parser: &mut Self| {
                let key = item(parser)?;
                Ok((key, if parser.eat(':') { item(parser)? } else { Literal::Other }))
            };
            return Ok(Literal::Dict(self.items('}', entry)?.0));
        }
        let word = self.word();
        if let ("" | "u" | "b", Some(quote @ ('\'' | '"'))) = (word, self.rest.chars().next()) {
            self.rest = &self.rest[1..];
            return self.text(quote).map(Literal::Text);
        }
        Ok(match word {
            "" => return Err(self.unexpected()),
            "True" => Literal::Bool(true),
            "False" => Literal::Bool(false),
            // Python 2 marks long integers with an L.
            _ => word.trim_end_matches('L').parse().map_or(Literal::Other, Literal::Count),
        })
    }

    /// The items up to `close`, and whether a comma follows the last.
    fn items<T>(
        &mut self,
        close: char,
        item: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<(Vec<T>, bool)> {
        let (mut items, mut separated) = (Vec::new(), true);
        while !self.eat(close) {
            if !separated {
                return Err(self.unexpected());
            }
            items.push(item(self)?);
            separated = self.eat(',');
        }
        Ok((items, separated))
    }

    fn word(&mut self) -> &'a str {
        let is_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '+' | '-');
        let end = self.rest.find(|c| !is_part(c)).unwrap_or(self.rest.len());
        let word;
        (word, self.rest) = self.rest.split_at(end);
        word
    }

    fn text(&mut self, quote: char) -> Result<String> {
        let mut text = String::new();
        loop {
            match self.next()? {
                c if c == quote => return Ok(text),
                '\\' => text.push(self.escape()?),
                c => text.push(c),
            }
        }
    }

    /// The escapes that Python's `repr` writes.
    fn escape(&mut self) -> Result<char> {
        let digits = match self.next()? {
            c @ ('\\' | '\'' | '"') => return Ok(c),
            'n' => return Ok('\n'),
            'r' => return Ok('\r'),
            't' => return Ok('\t'),
            'x' => 2,
            'u' => 4,
            'U' => 8,
            _ => return Err(self.unexpected()),
        };
        let (code, rest) = self.rest.split_at_checked(digits).ok_or_else(|| self.unexpected())?;
        self.rest = rest;
        let decoded = u32::from_str_radix(code, 16).ok().and_then(char::from_u32);
        decoded.ok_or_else(|| error!(Unsupported, "a name holds {code:?}, which is no character"))
    }

    fn next(&mut self) -> Result<char> {
        let c = self.rest.chars().next().ok_or_else(|| self.unexpected())?;
        self.rest = &self.rest[c.len_utf8()..];
        Ok(c)
    }

    /// Passes white space, and then `token` if it comes next.
    fn eat(&mut self, token: char) -> bool {
        self.rest = self.rest.trim_ascii_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn unexpected(&self) -> Error {
        match self.rest.trim_ascii() {
            "" => error!(Corrupt, "the header stops short"),
            rest => error!(Corrupt, "the header is not a Python literal, at `{rest:.24}`"),
        }
    }
}
