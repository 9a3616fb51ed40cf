//! Each rewrite that `docs/datatypes.md` promises.

use layout_runtime::ir::{Pattern, PatternKind};
use layout_runtime::layout::Primitive::{F64, I32};
use layout_runtime::{ArrayOrder, Type, TypeError};

#[track_caller]
fn assert_simplifies(ty: Result<Type, TypeError>, expected: &str) {
    assert_eq!(format_pattern(&ty.unwrap().type_map().unwrap().pattern), expected);
}

fn format_pattern(pattern: &Pattern) -> String {
    match pattern.kind() {
        PatternKind::Run { primitive, count } => format!("{count} {}", primitive.name()),
        PatternKind::Runs { primitive, offsets, .. } => {
            format!("runs of {} at {offsets:?}", primitive.name())
        }
        PatternKind::Loop { count, stride, body } => {
            format!("{count} x ({}) by {stride}", format_pattern(body))
        }
        PatternKind::List { offsets, body } => format!("({}) at {offsets:?}", format_pattern(body)),
        PatternKind::Sequence { offsets, members, .. } => {
            format!("{:?} at {offsets:?}", members.iter().map(format_pattern).collect::<Vec<_>>())
        }
    }
}

#[test]
fn adjacent_runs_merge() {
    assert_simplifies(Type::vector(3, 2, 2, &I32.into()), "6 i32");
    assert_simplifies(Type::indexed(&[1, 2, 1], &[0, 1, 9], &I32.into()), "runs of i32 at [0, 36]");
    assert_simplifies(
        Type::indexed_block(1, &[0, 1, 2, 3, 4, 9, 10, 11], &I32.into()),
        "runs of i32 at [0, 36]",
    );
    let members = [Type::value_index(F64, I32), I32.into()];
    assert_simplifies(
        Type::structure(&[1, 1], &[0, 12], &members),
        r#"["1 f64", "2 i32"] at [0, 8]"#,
    );
}

#[test]
fn regular_lists_become_loops() {
    assert_simplifies(Type::indexed(&[2; 3], &[9, 6, 3], &I32.into()), "3 x (2 i32) by -12");
    assert_simplifies(
        Type::indexed_block(1, &[0, 2, 4, 10, 12, 14], &I32.into()),
        "2 x (3 x (1 i32) by 8) by 40",
    );
}

#[test]
fn nested_loops_collapse() {
    let inner = Type::vector(4, 1, 2, &I32.into()).unwrap();
    assert_simplifies(Type::hvector(5, 1, 32, &inner), "20 x (1 i32) by 8");
    assert_simplifies(
        Type::subarray(&[4, 5, 6], &[4, 5, 1], &[0, 0, 2], ArrayOrder::C, &F64.into()),
        "20 x (1 f64) by 48",
    );
}

#[test]
fn a_struct_of_one_type_is_a_list() {
    let pairs = [(); 3].map(|()| Type::value_index(F64, I32));
    assert_simplifies(
        Type::structure(&[1; 3], &[0, 50, 20], &pairs),
        r#"(["1 f64", "1 i32"] at [0, 8]) at [0, 50, 20]"#,
    );
}

#[test]
fn empty_members_are_removed() {
    let members = [Type::contiguous(0, &F64.into()).unwrap(), I32.into(), F64.into()];
    assert_simplifies(Type::structure(&[1, 1, 0], &[0, 8, 16], &members), "1 i32");
}

/// This would never end if anything walked the elements.
#[test]
fn a_trillion_elements() {
    let count = 1_000_000_000_000;
    let plan = Type::vector(count, 1, 3, &F64.into()).unwrap().commit_for::<(f64, u8)>();
    assert!(plan.is_err(), "the second element is on the `u8` and its padding");
    let plan = Type::vector(count, 1, 2, &F64.into()).unwrap().commit().unwrap();
    let last = plan.segments_in(1, 8 * count - 3..8 * count).unwrap();
    assert_eq!(last.collect::<Vec<_>>(), [(16 * (count as isize - 1) + 5, 3)]);

    let repeated = Type::vector(count, 2, 0, &Type::of::<u8>()).unwrap().commit().unwrap();
    let mut end = [0; 8];
    assert_eq!(
        repeated.outgoing(&[1, 2], 0, 1).unwrap().pack_range(2 * count - 3, &mut end),
        Ok(3)
    );
    assert_eq!(end[..4], [2, 1, 2, 0]);
}

#[test]
fn a_type_that_is_used_twice_is_simplified_once() {
    let list = Type::indexed_block(1, &[0, 5, 2], &I32.into()).unwrap();
    let members = [2, 3].map(|count| Type::vector(count, 1, 2, &list).unwrap());
    let map = Type::structure(&[1, 1], &[0, 1000], &members).unwrap().type_map().unwrap();
    let PatternKind::Sequence { members, .. } = map.pattern.kind() else { panic!("{map:?}") };
    let body = |member: &Pattern| match member.kind() {
        PatternKind::Loop { body, .. } => body.identity(),
        other => panic!("{other:?}"),
    };
    assert_eq!(body(&members[0]), body(&members[1]));
}
