//! Records to and from Arrow, beside serde_arrow, typed-arrow and hand-written builders.

use std::env;
use std::path::Path;
use std::sync::Arc;

use ::arrow_array::builder::{BooleanBuilder, PrimitiveBuilder};
use ::arrow_array::cast::AsArray;
use ::arrow_array::types::{
    Float32Type, Float64Type, Int16Type, UInt8Type, UInt32Type, UInt64Type,
};
use ::arrow_array::{ArrayRef, RecordBatch};
use ::arrow_schema::FieldRef;
use layout_benchmarks::{Bench, Goal, LOOP, OURS};
use layout_runtime::Datatype;
use layout_runtime::file::Checkpoint;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};
use serde_arrow::schema::{SchemaLike, TracingOptions};
use typed_arrow::prelude::*;

const SERDE: &str = "serde_arrow";
const TYPED: &str = "typed-arrow";

/// Declares a record of numbers and a `bool`, and a function that times every contender on it.
macro_rules! benchmark {
    ($function:ident, $name:ident { $($field:ident: $type:ty as $arrow:ty),+ }) => {
        #[derive(Datatype, Serialize, Deserialize, typed_arrow::Record, Clone, Copy, PartialEq)]
        struct $name {
            $($field: $type,)+
            alive: bool,
        }

        fn $function(bench: &mut Bench, count: usize) {
            let (name, len) = (stringify!($name).to_lowercase(), count * size_of::<$name>());
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
            let records: Vec<$name> = (0..count)
                .map(|_| $name { $($field: rng.next_u32() as $type,)+ alive: rng.next_u32() & 1 == 1 })
                .collect();
            if let Some(directory) = env::var_os("CHECKPOINT_DIRECTORY") {
                let mut checkpoint = Checkpoint::create(Path::new(&directory).join(format!("{name}-{count}.npz"))).unwrap();
                checkpoint.array("records", &records).and_then(|()| checkpoint.commit()).unwrap();
            }
            let batch = layout_arrow::to_record_batch(&records).unwrap();
            let fields = Vec::<FieldRef>::from_type::<$name>(TracingOptions::default()).unwrap();
            let build_typed = || {
                let mut builders = $name::new_builders(count);
                builders.append_rows(records.iter().copied());
                builders.finish().into_record_batch()
            };

            let build_by_hand = || {
                $(let mut $field = PrimitiveBuilder::<$arrow>::with_capacity(count);)+
                let mut alive = BooleanBuilder::with_capacity(count);
                for record in &records {
                    $($field.append_value(record.$field);)+
                    alive.append_value(record.alive);
                }
                let columns: Vec<ArrayRef> = vec![$(Arc::new($field.finish()),)+ Arc::new(alive.finish())];
                RecordBatch::try_new(batch.schema(), columns).unwrap()
            };
            let case_name = format!("{name}/to-arrow/{count}");
            if bench.wants(&case_name, len) {
                let is_correct = |(): &mut (), built: RecordBatch| built.columns() == batch.columns();
                let mut case = bench.case(&case_name, len, (), |()| {});
                case.add(OURS, |()| layout_arrow::to_record_batch(&records).unwrap(), is_correct);
                case.add(LOOP, |()| build_by_hand(), is_correct);
                case.add(SERDE, |()| serde_arrow::to_record_batch(&fields, &records).unwrap(), is_correct);
                case.add(TYPED, |()| build_typed(), |(), built| built.num_rows() == count);
                case.run();
            }

            let read_by_hand = || -> Vec<$name> {
                $(let $field = &batch[stringify!($field)].as_primitive::<$arrow>().values()[..count];)+
                let alive = batch["alive"].as_boolean();
                (0..count).map(|row| $name { $($field: $field[row],)+ alive: alive.value(row) }).collect()
            };
            let case_name = format!("{name}/from-arrow/{count}");
            if bench.wants(&case_name, len) {
                // typed-arrow is built on an earlier release of arrow-rs, so it reads its own batch.
                let typed_batch = build_typed();
                let read_typed = || -> Vec<$name> {
                    let views = typed_batch.iter_views::<$name>().unwrap();
                    views.map(|view| view.unwrap().try_into().unwrap()).collect()
                };
                let is_correct = |(): &mut (), read: Vec<$name>| read == records;
                let mut case = bench.case(&case_name, len, (), |()| {});
                case.add(OURS, |()| layout_arrow::from_record_batch(&batch).unwrap(), is_correct);
                case.add(LOOP, |()| read_by_hand(), is_correct);
                case.add(SERDE, |()| serde_arrow::from_record_batch(&batch).unwrap(), is_correct);
                case.add(TYPED, |()| read_typed(), is_correct);
                case.run();
            }
        }
    };
}

benchmark!(time_hits, Hit { kind: u8 as UInt8Type, id: u32 as UInt32Type, cell: i16 as Int16Type });
benchmark!(
    time_particles,
    Particle {
        x: f64 as Float64Type,
        y: f64 as Float64Type,
        z: f64 as Float64Type,
        mass: f32 as Float32Type,
        id: u64 as UInt64Type,
        cell: u32 as UInt32Type
    }
);

fn main() {
    let mut bench = Bench::from_args(&[OURS, LOOP, SERDE, TYPED]);
    for count in [1000, 10_000_000] {
        time_hits(&mut bench, count);
        time_particles(&mut bench, count);
    }
    let get_mean = |peers| bench.ratios(peers, |_| true).geometric_mean();
    Goal::print_all(&[
        Goal::new("serde_arrow", get_mean(&[SERDE]), 10.0, 5.0),
        Goal::new("the best of typed-arrow and builders", get_mean(&[LOOP, TYPED]), 2.0, 1.0),
    ]);
}
