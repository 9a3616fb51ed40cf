//! Parses `#[layout(...)]`.

use proc_macro2::Span;
use quote::ToTokens;
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, ExprPath, LitStr, Path, Result, Token, Type, token};

use crate::errors::Errors;

const OPAQUE_FORM: &str = "`unsafe(opaque(name = \"...\"))`";

/// The units of NumPy's `datetime64` and `timedelta64`.
const TIME_UNITS: [&str; 13] =
    ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"];

#[derive(Default)]
pub(crate) struct TypeAttributes {
    pub size: Option<Expr>,
    pub align: Option<Expr>,
    pub deny_padding: Option<Span>,
    pub validate: Option<ExprPath>,
    pub runtime: Option<Path>,
}

impl TypeAttributes {
    pub(crate) fn parse(attributes: &[Attribute], errors: &mut Errors) -> Self {
        let mut parsed = Self::default();
        for_each_key(attributes, errors, |key| match key.name.as_str() {
            "size" => key.set(&mut parsed.size, key.value("16")?),
            "align" => key.set(&mut parsed.align, key.value("8")?),
            "deny_padding" => key.set(&mut parsed.deny_padding, key.flag()?),
            "validate" => key.set(&mut parsed.validate, key.value("path::to::function")?),
            "crate" => key.set(&mut parsed.runtime, key.value("path::to::layout_runtime")?),
            _ => key.unknown("a type", "`size`, `align`, `deny_padding`, `validate` or `crate`"),
        });
        parsed
    }
}

/// What a field or variant is called in stored data.
#[derive(Default)]
pub(crate) struct Names {
    pub rename: Option<LitStr>,
    pub aliases: Vec<LitStr>,
}

impl Names {
    pub(crate) fn of_variant(attributes: &[Attribute], errors: &mut Errors) -> Self {
        let mut parsed = Self::default();
        for_each_key(attributes, errors, |key| match key.name.as_str() {
            "rename" | "alias" => parsed.add(key),
            _ => key.unknown("a variant", "`rename` or `alias`"),
        });
        parsed
    }

    fn add(&mut self, key: &Key<'_>) -> Result<()> {
        let name = key.text("\"name\"")?;
        if key.name == "rename" {
            return key.set(&mut self.rename, name);
        }
        self.aliases.push(name);
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct FieldAttributes {
    pub names: Names,
    pub offset: Option<Expr>,
    pub default: Option<DefaultValue>,
    pub allow_rounding: Option<Span>,
    pub storage: Option<Storage>,
    pub logical_type: Option<LogicalType>,
}

pub(crate) enum DefaultValue {
    OfType(Span),
    Given(Box<Expr>),
}

/// How the bytes of a field are described, where not by the `Datatype` of its own type.
pub(crate) enum Storage {
    Padding,
    As(Box<Type>),
    Opaque(Box<Opaque>),
    /// Only under `#[derive(AsDatatype)]`.
    With(Path),
    /// Only under `#[derive(AsDatatype)]`.
    Skip,
}

/// What the numbers of a field represent. Each variant but `Text` holds the unit.
pub(crate) enum LogicalType {
    Text,
    Unit(LitStr),
    DateTime(LitStr),
    TimeDelta(LitStr),
}

impl FieldAttributes {
    pub(crate) fn parse(attributes: &[Attribute], errors: &mut Errors) -> Self {
        let mut parsed = Self::default();
        for_each_key(attributes, errors, |key| parsed.add(key));
        parsed
    }

    fn add(&mut self, key: &Key<'_>) -> Result<()> {
        match key.name.as_str() {
            "rename" | "alias" => self.names.add(key),
            "offset" => key.set(&mut self.offset, key.value("8")?),
            "default" if key.meta.input.peek(Token![=]) => {
                key.set(&mut self.default, DefaultValue::Given(key.value("expression")?))
            }
            "default" => key.set(&mut self.default, DefaultValue::OfType(key.flag()?)),
            "allow_rounding" => key.set(&mut self.allow_rounding, key.flag()?),
            "padding" => self.set_storage(key, key.flag().map(|_| Storage::Padding)?),
            "as" => self.set_storage(key, Storage::As(key.value("[u8; 4]")?)),
            "unsafe" => key.for_each_inner(|inner| match inner.name.as_str() {
                "opaque" => {
                    let opaque = Opaque::parse(inner, key.meta.path.span())?;
                    self.set_storage(inner, Storage::Opaque(Box::new(opaque)))
                }
                _ => inner.unknown("`unsafe`", "`opaque`"),
            }),
            "opaque" => Err(key.error(format!(
                "`opaque` is sound only for a type that holds no pointer, `Option` or enum with \
                 data, and whose padding is all listed in `holes`; if its source shows that, write \
                 {OPAQUE_FORM}; otherwise use `#[derive(AsDatatype)]` and `with = module`"
            ))),
            "text" => self.set_logical_type(key, key.flag().map(|_| LogicalType::Text)?),
            "unit" => self.set_logical_type(key, LogicalType::Unit(key.text("\"kg\"")?)),
            "datetime" => self.set_logical_type(key, LogicalType::DateTime(key.time_unit()?)),
            "timedelta" => self.set_logical_type(key, LogicalType::TimeDelta(key.time_unit()?)),
            "with" => self.set_storage(key, Storage::With(key.value("path::to::module")?)),
            "skip" => self.set_storage(key, key.flag().map(|_| Storage::Skip)?),
            _ => key.unknown(
                "a field",
                "`offset`, `default`, `rename`, `alias`, `allow_rounding`, `padding`, `as`, \
                 `text`, `unit`, `datetime`, `timedelta`, `with`, `skip` or `unsafe(opaque(...))`",
            ),
        }
    }

    fn set_storage(&mut self, key: &Key<'_>, storage: Storage) -> Result<()> {
        key.set_one_of(&mut self.storage, storage, "`padding`, `as`, `opaque`, `with` and `skip`")
    }

    fn set_logical_type(&mut self, key: &Key<'_>, logical_type: LogicalType) -> Result<()> {
        let group = "`text`, `unit`, `datetime` and `timedelta`";
        key.set_one_of(&mut self.logical_type, logical_type, group)
    }
}

pub(crate) struct Opaque {
    /// The user's `unsafe` keyword.
    pub unsafe_span: Span,
    pub name: LitStr,
    pub holes: Option<Expr>,
    pub check: Option<ExprPath>,
}

impl Opaque {
    fn parse(opaque: &Key<'_>, unsafe_span: Span) -> Result<Self> {
        let (mut name, mut holes, mut check) = (None, None, None);
        opaque.for_each_inner(|key| match key.name.as_str() {
            "name" => key.set(&mut name, key.text("\"xoshiro256++/1\"")?),
            "holes" => key.set(&mut holes, key.value("[4..8]")?),
            "check" => key.set(&mut check, key.value("path::to::function")?),
            _ => key.unknown("`opaque`", "`name`, `holes` or `check`"),
        })?;
        let name = name.ok_or_else(|| {
            opaque.error(
                "add `name = \"...\"`: only the name distinguishes stored states of one size",
            )
        })?;
        Ok(Self { unsafe_span, name, holes, check })
    }
}

fn for_each_key(
    attributes: &[Attribute],
    errors: &mut Errors,
    mut parse: impl FnMut(&Key<'_>) -> Result<()>,
) {
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("layout")) {
        errors.collect(attribute.parse_nested_meta(|meta| parse(&Key::new(meta))));
    }
}

/// One item of an attribute's list, read up to the end of its name.
struct Key<'a> {
    name: String,
    meta: ParseNestedMeta<'a>,
}

impl<'a> Key<'a> {
    fn new(meta: ParseNestedMeta<'a>) -> Self {
        Self { name: meta.path.to_token_stream().to_string().replace(' ', ""), meta }
    }

    fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new_spanned(&self.meta.path, message)
    }

    fn unknown(&self, target: &str, known: &str) -> Result<()> {
        Err(self.error(format!("unknown attribute `{}`; {target} takes {known}", self.name)))
    }

    fn set<T>(&self, slot: &mut Option<T>, value: T) -> Result<()> {
        match slot.replace(value) {
            Some(_) => Err(self.error(format!("`{}` is given twice; remove one", self.name))),
            None => Ok(()),
        }
    }

    /// Sets a slot that the mutually exclusive attributes in `group` share.
    fn set_one_of<T>(&self, slot: &mut Option<T>, value: T, group: &str) -> Result<()> {
        self.set(slot, value).map_err(|_| self.error(format!("a field takes only one of {group}")))
    }

    fn flag(&self) -> Result<Span> {
        if self.meta.input.is_empty() || self.meta.input.peek(Token![,]) {
            return Ok(self.meta.path.span());
        }
        Err(self.error(format!("expected `{}` alone, with nothing after it", self.name)))
    }

    fn value<T: Parse>(&self, example: &str) -> Result<T> {
        let expected = format!("expected a value, as in `{} = {example}`", self.name);
        let input = self.meta.value().map_err(|_| self.error(&expected))?;
        input.parse().map_err(|error| Error::new(error.span(), expected))
    }

    fn text(&self, example: &str) -> Result<LitStr> {
        let text: LitStr = self.value(example)?;
        if text.value().is_empty() {
            return Err(Error::new_spanned(text, "the string cannot be empty"));
        }
        Ok(text)
    }

    fn time_unit(&self) -> Result<LitStr> {
        let unit = self.text("\"ms\"")?;
        if TIME_UNITS.contains(&unit.value().as_str()) {
            return Ok(unit);
        }
        let message = format!("unknown time unit; expected one of {}", TIME_UNITS.join(", "));
        Err(Error::new_spanned(unit, message))
    }

    fn for_each_inner(&self, mut parse: impl FnMut(&Key<'_>) -> Result<()>) -> Result<()> {
        if !self.meta.input.peek(token::Paren) {
            return Err(self.error(format!("expected {OPAQUE_FORM}")));
        }
        self.meta.parse_nested_meta(|meta| parse(&Key::new(meta)))
    }
}
