//! Pairs the fields of two structs, including fields that moved between nested structs.
//!
//! An alias with a dot is a path relative to the struct that declares the field: `position.x`
//! descends into a nested struct, and `super.x` ascends to the enclosing one. Structs that such
//! aliases cross are flattened, so that each moved field is paired like any other.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use super::pairing::Pairing;
use crate::layout::{Field, Fields, Kind, Layout, path};

/// A field at any depth of the struct that is being matched.
#[derive(Clone)]
pub(super) struct Member<'a> {
    /// The path from that struct.
    pub path: Cow<'a, str>,
    /// The offset from the start of that struct.
    pub offset: usize,
    pub field: &'a Field,
    /// Whether this stored field has the name of a padding field of the target.
    pub is_padding: bool,
}

impl<'a> Member<'a> {
    fn new(field: &'a Field) -> Self {
        Self { path: field.name().into(), offset: field.offset(), field, is_padding: false }
    }

    pub(super) fn layout(&self) -> &'a Layout {
        self.field.layout()
    }

    /// `field`, which is a field of this member's struct, as a member.
    fn descend(&self, field: &'a Field) -> Self {
        let path = path::join(&self.path, field.name()).into();
        Self { path, offset: self.offset + field.offset(), ..Self::new(field) }
    }
}

/// Pairs the members of `stored` with those of `target`.
pub(super) fn pair_members<'a>(stored: &'a [Field], target: &'a Fields) -> Pairing<Member<'a>> {
    let mut members = pair_level(stored, target, Member::new, Member::new);
    if target.iter().any(has_dotted_alias) {
        let mut flattener = Flattener { root: stored, ..Flattener::default() };
        flattener.flatten(&mut members, &mut Vec::new());
        for (index, candidates) in flattener.moved {
            let mut found = candidates.iter().filter_map(|path| take(&mut members.unmatched, path));
            flattener.pairs[index].0 = found.next();
        }
        members.pairs = flattener.pairs;
    }
    members
}

fn pair_level<'a>(
    stored: &'a [Field],
    target: &'a Fields,
    stored_member: impl Fn(&'a Field) -> Member<'a>,
    target_member: impl Fn(&'a Field) -> Member<'a>,
) -> Pairing<Member<'a>> {
    let Pairing { pairs, unmatched, is_reordered } = Pairing::new(stored, target.as_slice());
    let pairs = pairs.into_iter().map(|(from, to)| (from.map(&stored_member), target_member(to)));
    let unmatched = unmatched.into_iter().map(|field| Member {
        is_padding: target.padding_names().contains(&field.name()),
        ..stored_member(field)
    });
    Pairing { pairs: pairs.collect(), unmatched: unmatched.collect(), is_reordered }
}

fn has_dotted_alias(field: &Field) -> bool {
    field.aliases().iter().any(|alias| alias.contains('.'))
        || field.layout().fields().iter().any(has_dotted_alias)
}

#[derive(Default)]
struct Flattener<'a> {
    /// The fields of the outermost stored struct.
    root: &'a [Field],
    pairs: Vec<(Option<Member<'a>>, Member<'a>)>,
    /// The index in `pairs` of each member that is not stored in place, and the stored paths that
    /// its aliases resolve to.
    moved: Vec<(usize, Vec<String>)>,
}

impl<'a> Flattener<'a> {
    /// Moves the pairs of `level` to `self`, and adds the unmatched members of nested structs to
    /// it. `scopes` holds the stored paths of the enclosing structs below the root.
    fn flatten(&mut self, level: &mut Pairing<Member<'a>>, scopes: &mut Vec<String>) {
        for (from, to) in core::mem::take(&mut level.pairs) {
            let candidates = self.resolve_aliases(to.field, scopes);
            let is_struct =
                |from: &Member| matches!(from.layout().erased().kind(), Kind::Struct(_));
            if from.as_ref().map_or(candidates.is_empty(), is_struct)
                && to.layout().fields().iter().any(has_dotted_alias)
                && let Some(mut unmatched) = self.flatten_struct(from.as_ref(), &to, scopes)
            {
                level.unmatched.append(&mut unmatched);
                continue;
            }
            if from.is_none() && !candidates.is_empty() {
                self.moved.push((self.pairs.len(), candidates));
            }
            self.pairs.push((from, to));
        }
    }

    /// Flattens a nested struct and returns its unmatched members. Returns `None` and changes
    /// nothing if no part of `to` is stored, so that its own default applies.
    fn flatten_struct(
        &mut self,
        from: Option<&Member<'a>>,
        to: &Member<'a>,
        scopes: &mut Vec<String>,
    ) -> Option<Vec<Member<'a>>> {
        let (pair_count, moved_count) = (self.pairs.len(), self.moved.len());
        let stored = from.map_or(&[][..], |from| from.layout().fields());
        let parent = from.unwrap_or(to);
        let Kind::Struct(target) = to.layout().erased().kind() else { return None };
        let mut level =
            pair_level(stored, target, |field| parent.descend(field), |field| to.descend(field));
        scopes.push(parent.path.as_ref().into());
        self.flatten(&mut level, scopes);
        scopes.pop();
        if from.is_none() && self.moved.len() == moved_count {
            self.pairs.truncate(pair_count);
            return None;
        }
        Some(level.unmatched)
    }

    /// The paths from the root that the dotted aliases of `field` name and the stored struct has.
    fn resolve_aliases(&self, field: &Field, scopes: &[String]) -> Vec<String> {
        let resolve = |mut alias: &str| {
            let mut scopes = scopes;
            while let Some(suffix) = alias.strip_prefix("super.") {
                (alias, scopes) = (suffix, scopes.split_last()?.1);
            }
            let path = path::join(scopes.last().map_or("", String::as_str), alias);
            take(&mut self.root.iter().map(Member::new).collect(), &path).map(|_| path)
        };
        field
            .aliases()
            .iter()
            .copied()
            .filter(|alias| alias.contains('.'))
            .filter_map(resolve)
            .collect()
    }
}

/// Removes the member at `path` from `members`, after flattening the structs that enclose it.
fn take<'a>(members: &mut Vec<Member<'a>>, path: &str) -> Option<Member<'a>> {
    loop {
        if let Some(index) = members.iter().position(|member| member.path == path) {
            return Some(members.remove(index));
        }
        let index = members.iter().position(|member| {
            path.strip_prefix(&*member.path).is_some_and(|suffix| suffix.starts_with('.'))
                && !member.layout().fields().is_empty()
        })?;
        let parent = members[index].clone();
        members.splice(index..=index, parent.layout().fields().iter().map(|f| parent.descend(f)));
    }
}
