//! What a type says about itself.

use layout_runtime::layout::Primitive::{F32, F64, I16, I32, LongDouble};
use layout_runtime::{Constructor, Plan, Type};

#[test]
fn the_constructor_returns_the_arguments() {
    let ty = Type::hvector(3, 2, -40, &F64.into()).unwrap();
    assert_eq!(
        *ty.constructor(),
        Constructor::Hvector { count: 3, block: 2, stride: -40, of: F64.into() }
    );
    assert_eq!(Type::new(ty.constructor().clone()), Ok(ty));
}

#[test]
fn pairs_are_laid_out_as_in_c() {
    for (value, size, extent) in [(F32, 8, 8), (F64, 12, 16), (I16, 6, 8), (LongDouble, 20, 32)] {
        let pair = Type::value_index(value, I32);
        assert_eq!((pair.size(), pair.extent(), pair.elements()), (size, extent, 2));
    }
}

#[test]
fn the_tree_is_readable_and_names_stay_text() {
    let list = Type::indexed_block(1, &(0..18).collect::<Vec<_>>(), &I32.into()).unwrap();
    let column = Type::vector(2, 1, 4, &F64.into()).unwrap().named("col\x1b[2J");
    let both = Type::structure(&[1, 2], &[0, 80], &[list, column]).unwrap();
    insta::assert_snapshot!(Type::bounded(-8, 200, &both).unwrap(), @r"
    resized: size 104, lb -8, extent 208
      struct: size 104, lb 0, extent 160
        at 0, 1 x indexed_block(block 1, displacements [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] and 2 more): size 72, lb 0, extent 72
          i32
        at 80, 2 x col\u{1b}[2J = vector(count 2, block 1, stride 4): size 16, lb 0, extent 40
          f64
    ");
}

#[test]
fn signatures_are_compared_without_expanding_them() {
    let many = 1_000_000_000_000;
    let pairs = Type::contiguous(many, &Type::value_index(F32, I32)).unwrap();
    let shifted = |last| {
        let members = [F32.into(), Type::value_index(I32, F32), Type::primitive(last)];
        Type::structure(&[1, 2 * many - 1, 1], &[0; 3], &members).unwrap()
    };
    assert!(pairs.signature_matches(2, &shifted(I32), 1));
    assert!(!pairs.signature_matches(2, &shifted(F32), 1));
}

#[test]
fn the_signature_hash_follows_only_the_order_of_primitives() {
    let hash = |ty: Result<Type, _>| ty.unwrap().signature_hash();
    let pair = Type::value_index(F32, I32);
    let three = hash(Type::contiguous(3, &pair));
    let shifted = [F32.into(), Type::value_index(I32, F32), I32.into()];
    assert_eq!(hash(Type::structure(&[1, 2, 1], &[90, 0, -8], &shifted)), three);
    assert_eq!(hash(Type::vector(3, 1, -5, &pair.clone().named("pair"))), three);
    assert_ne!(hash(Type::contiguous(4, &pair)), three);
    assert_ne!(hash(Type::contiguous(3, &Type::value_index(I32, F32))), three);
    assert_ne!(hash(Type::contiguous(6, &F32.into())), three);
    assert_eq!(hash(Type::contiguous(0, &pair)), hash(Type::contiguous(0, &F64.into())));
}

#[test]
fn threads_share_a_plan() {
    let plan: Plan = Type::vector(100, 1, 2, &Type::of::<u8>()).unwrap().commit().unwrap();
    std::thread::scope(|scope| {
        for value in 0..4 {
            let plan = &plan;
            scope.spawn(move || assert_eq!(plan.pack(&[value; 200], 0, 1), Ok(vec![value; 100])));
        }
    });
}
