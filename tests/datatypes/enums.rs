//! Records that contain an `Option` or an enum with data travel whole, in their packed form.

use std::assert_matches;

use layout_runtime::{ArrayOrder, Datatype, PlanError, Type, TypeError, pack, unpack_parts};

use crate::generate::Generator;

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
enum Boundary {
    Open,
    Wall(bool),
    Inflow(u16, f32),
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Cell {
    id: u16,
    pressure: Option<f64>,
    boundary: Boundary,
}

fn create_cells(ids: std::ops::Range<u16>) -> Vec<Cell> {
    let create = |id: u16| Cell {
        id,
        pressure: id.is_multiple_of(2).then_some(id.into()),
        boundary: [Boundary::Open, Boundary::Wall(true), Boundary::Inflow(id, 0.5)]
            [id as usize % 3],
    };
    ids.map(create).collect()
}

#[test]
fn a_box_of_a_grid_is_its_packed_records() {
    for seed in 0..60 {
        let rng = &mut Generator::new(seed);
        let subsizes = [(); 3].map(|()| rng.pick(&[1, 2, 9, 10]));
        let starts = subsizes.map(|subsize| rng.next_in(0..=10 - subsize));
        let is_selected = |index: usize| {
            let mut axes = [index / 100, index / 10 % 10, index % 10].into_iter().enumerate();
            axes.all(|(axis, at)| (starts[axis]..starts[axis] + subsizes[axis]).contains(&at))
        };
        let ty = Type::subarray(&[10; 3], &subsizes, &starts, ArrayOrder::C, &Type::of::<Cell>());
        let plan = ty.unwrap().commit_for::<Cell>().unwrap();

        let (source, mut target) = (create_cells(0..1000), create_cells(1001..2001));
        let selected: Vec<Cell> =
            (0..1000).filter(|&i| is_selected(i)).map(|i| source[i]).collect();
        let expected: Vec<Cell> =
            (0..1000).map(|i| if is_selected(i) { source[i] } else { target[i] }).collect();
        let message = plan.pack(&source, 0, 1).unwrap();
        assert_eq!(message, pack(&selected));

        let (outgoing, start) =
            (plan.outgoing(&source, 0, 1).unwrap(), rng.next_in(0..=message.len()));
        let mut piece = vec![0xBE; rng.next_in(0..=100)];
        let len = outgoing.pack_range(start, &mut piece).unwrap();
        assert_eq!(piece[..len], message[start..][..piece.len().min(message.len() - start)]);

        let mut incoming = plan.incoming(&mut target, 0, 1).unwrap();
        let middle = rng.next_in(0..=selected.len()) * Cell::PACKED_SIZE;
        match seed % 3 {
            0 => assert_eq!(incoming.unpack_from(&message), Ok(message.len())),
            1 => outgoing.copy_to(&mut incoming).unwrap(),
            _ => {
                incoming.unpack_range(middle, &message[middle..]).unwrap();
                incoming.unpack_range(0, &message[..middle]).unwrap();
            }
        }
        assert_eq!(target, expected);
    }
}

#[test]
fn an_invalid_record_names_its_index_and_nothing_is_written() {
    let plan = Type::resized(0, -2 * size_of::<Cell>() as isize, &Type::of::<Cell>()).unwrap();
    let plan = plan.commit_for::<Cell>().unwrap();
    let (mut message, mut cells) = (pack(&create_cells(5000..6000)), create_cells(0..2000));
    message[900 * Cell::PACKED_SIZE + 2] = 7;

    let mut incoming = plan.incoming(&mut cells, 1999, 1000).unwrap();
    let Err(PlanError::Invalid(error)) = incoming.unpack_from(&message) else { panic!("bad tag") };
    assert_eq!((error.record(), error.field()), (199, "pressure"));
    assert_eq!(incoming.unpack_range(0, &message[..3]), Err(PlanError::CutValue { position: 3 }));
    assert_matches!(unpack_parts(&message, &mut [incoming]), Err(PlanError::Invalid(_)));
    assert_eq!(cells, create_cells(0..2000));
}

#[test]
fn an_array_of_options_is_one_element_or_several() {
    let (row, rows) = (Type::of::<[Option<u8>; 2]>(), [[Some(7), None], [None, Some(8_u8)]]);
    assert_eq!(row.commit_for().unwrap().pack(&rows, 1, 1), Ok(vec![0, 0, 1, 8]));
    assert_eq!(row.commit_for().unwrap().pack(rows.as_flattened(), 1, 1), Ok(vec![0; 4]));
    let half = Type::of::<Option<u8>>().commit_for::<[Option<u8>; 2]>();
    assert_eq!(half.unwrap_err(), PlanError::NotWholeRecords);
}

#[test]
fn only_whole_records_of_the_element_type_are_selected() {
    let (cell, size) = (Type::of::<Cell>(), size_of::<Cell>() as isize);
    for ty in [
        Type::hvector(2, 1, size + 8, &cell),
        Type::hindexed_block(1, &[8], &cell),
        Type::hindexed(&[1, 2], &[0, size + 8], &cell),
        Type::structure(&[1, 1], &[0, size], &[cell.clone(), Type::of::<u16>()]),
        Ok(Type::of::<Boundary>()),
    ] {
        assert_eq!(ty.unwrap().commit_for::<Cell>().unwrap_err(), PlanError::NotWholeRecords);
    }
    assert_eq!(cell.commit_for::<u8>().unwrap_err(), PlanError::NotWholeRecords);
    let plan = cell.commit_for::<Cell>().unwrap();
    assert_eq!(plan.clone().typed::<u64>().unwrap_err(), PlanError::NotWholeRecords);

    let cells = create_cells(0..3);
    let shifted = Type::resized(0, size + 8, &cell).unwrap().commit_for::<Cell>().unwrap();
    assert_eq!(shifted.pack(&cells, 0, 1), Ok(pack(&cells[..1])));
    assert_eq!(shifted.pack(&cells, 0, 2), Err(PlanError::NotWholeRecords));

    let count = isize::MAX as usize / Cell::PACKED_SIZE;
    let repeated = Type::resized(0, 0, &cell).unwrap().commit_for::<Cell>().unwrap();
    assert_eq!(repeated.outgoing(&cells, 0, count).unwrap_err(), PlanError::Overflow { count });
    assert_matches!(Type::vector(count, 1, 0, &cell), Err(TypeError::Overflow { .. }));
}

#[test]
fn what_needs_a_fixed_map_is_rejected() {
    let ty = Type::contiguous(2, &Type::of::<Cell>()).unwrap();
    assert!(!ty.has_fixed_map() && !ty.is_contiguous());
    assert_eq!(ty.commit().unwrap_err(), TypeError::DataEnum);
    assert_eq!(ty.commit_external32().unwrap_err(), TypeError::DataEnum);
    assert_eq!(Type::of_fields::<Cell>(&["id", "pressure"]), Err(TypeError::DataEnum));
    assert_eq!(ty.commit_for::<Cell>().unwrap().segments(1).unwrap_err(), PlanError::NoSegments);
    assert_eq!(
        serde_json::to_string(&ty).unwrap_err().to_string(),
        TypeError::DataEnum.to_string()
    );
}

#[test]
fn the_signature_is_that_of_the_record() {
    let option = Type::of::<Option<u32>>();
    assert!(Type::vector(3, 1, 2, &option).unwrap().signature_matches(1, &option, 3));
    assert!(!option.signature_matches(1, &Type::of::<Option<f32>>(), 1));
    assert!(!option.signature_matches(1, &Type::of::<u8>(), 5));
}
