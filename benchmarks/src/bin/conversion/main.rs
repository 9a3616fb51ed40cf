//! Conversion by name and columns, beside hand-written loops and NumPy.
//!
//! Every contender allocates its result. Speeds count the bytes of the 56-byte records.

mod numpy;
mod records;

use layout_benchmarks::{Bench, Case, Goal, OURS};
use layout_runtime::convert::{self, Conversion, Converter, Matching};
use layout_runtime::layout::{ByteOrder, Enum, Field, Fields, Kind, Scalar};
use layout_runtime::{Buffer, Datatype, Layout, bits_eq, from_image, image, pack};

use numpy::NumPy;
use records::{ByHand, Narrowed, Particle, Reordered, Retagged, Successor, Widened};

const LOOP: &str = "loop";
const NUMPY: &str = "NumPy";
const SIZES: [(&str, usize); 2] = [("256KiB", 256 << 10), ("256MiB", 256 << 20)];

/// The particles of one size, and those who work on them.
struct Run<'a> {
    bench: &'a mut Bench,
    size: &'static str,
    particles: &'a [Particle],
    numpy: Option<&'a mut NumPy>,
}

impl Run<'_> {
    fn wants(&self, job: &str) -> bool {
        self.bench.wants(&format!("{job}/{}", self.size), size_of_val(self.particles))
    }

    /// A case that NumPy has joined; `is_right` judges the bytes of its last record.
    fn case(&mut self, job: &'static str, is_right: impl FnOnce(&[u8]) -> bool) -> Case<'_, ()> {
        let (name, count) = (format!("{job}/{}", self.size), self.particles.len());
        // In a virtual machine, the first use of a page can cost twenty times a later one.
        drop(Buffer::from(self.particles));
        let mut case = self.bench.case(&name, size_of_val(self.particles), (), |()| {});
        if let Some(numpy) = &mut self.numpy {
            // Its first call builds the input.
            numpy.run(job, count);
            case.add(NUMPY, move |()| numpy.run(job, count), |(), last| is_right(&last));
        }
        case
    }

    fn evolve<T: Successor>(&mut self) {
        if !self.wants(T::CASE) {
            return;
        }
        let (particles, stored) = (self.particles, image(self.particles));
        let by_hand = || {
            let mut converted = Vec::with_capacity(particles.len());
            for particle in particles {
                converted.push(T::by_hand(particle).expect("every value fits"));
            }
            converted
        };
        let expected = by_hand();
        let converter = Converter::<T>::new(Particle::LAYOUT, Matching::Exact).unwrap();
        let mut case = self.case(T::CASE, |last| ends_with(&expected, last));
        let is_right = |(): &mut (), ours: Buffer<T>| bits_eq(&ours, &expected);
        case.add(OURS, |()| converter.convert(&stored).unwrap(), is_right);
        case.add(LOOP, |()| by_hand(), |(), converted| converted.len() == particles.len());
        case.run();
    }

    fn swap(&mut self) {
        if !self.wants("swap") {
            return;
        }
        let (particles, foreign) = (self.particles, big_endian(Particle::LAYOUT));
        let mut stored = vec![0; size_of_val(particles)];
        let outwards = Conversion::new(Particle::LAYOUT, &foreign, Matching::Exact).unwrap();
        outwards.convert(&image(particles), &mut stored).unwrap();
        let converter = Converter::<Particle>::new(&foreign, Matching::Exact).unwrap();
        let mut case = self.case("swap", |last| ends_with(particles, last));
        case.add(
            OURS,
            |()| converter.convert(&stored).unwrap(),
            |(), ours| bits_eq(&ours, particles),
        );
        case.run();
    }

    fn split(&mut self) {
        if !self.wants("split") {
            return;
        }
        let particles = self.particles;
        let mut case = self.case("split", |last| last == pack(&particles[particles.len() - 1..]));
        let joins = |columns: &[Buffer<u8>]| bits_eq(&convert::join(columns).unwrap(), particles);
        case.add(OURS, |()| convert::split(particles), |(), columns| joins(&columns));
        case.add(
            LOOP,
            |()| ByHand::split(particles),
            |(), columns| bits_eq(&columns.join(), particles),
        );
        case.run();
    }

    fn join(&mut self) {
        if !self.wants("join") {
            return;
        }
        let particles = self.particles;
        let (columns, by_hand) = (convert::split(particles), ByHand::split(particles));
        let mut case = self.case("join", |last| ends_with(particles, last));
        case.add(OURS, |()| convert::join(&columns).unwrap(), |(), ours| bits_eq(&ours, particles));
        case.add(LOOP, |()| by_hand.join(), |(), joined| bits_eq(&joined, particles));
        case.run();
    }

    fn field(&mut self) {
        if !self.wants("field") {
            return;
        }
        let particles = self.particles;
        let by_hand = || particles.iter().map(|particle| particle.id).collect::<Vec<u64>>();
        let expected = by_hand();
        let mut case = self.case("field", |last| ends_with(&expected, last));
        let ours = || convert::field::<u64, _>(particles, "id").unwrap();
        case.add(OURS, |()| ours(), |(), ids| *ids == expected);
        case.add(LOOP, |()| by_hand(), |(), ids| ids.len() == particles.len());
        case.run();
    }
}

fn ends_with<T: Datatype>(records: &[T], last: &[u8]) -> bool {
    from_image::<T>(last).is_ok_and(|last| bits_eq(&last, &records[records.len() - 1..]))
}

/// `layout` as a big-endian machine has it.
fn big_endian(layout: &Layout) -> Layout {
    let swapped = |scalar: Scalar| Scalar::new(scalar.primitive, ByteOrder::Big);
    let field =
        |of: &Field| Field::owned(of.name().to_owned(), of.offset(), big_endian(of.layout()));
    let kind = match layout.kind() {
        Kind::Array(array) => {
            return Layout::array(big_endian(array.element()), array.count()).unwrap();
        }
        Kind::Scalar(scalar) => Kind::Scalar(swapped(*scalar)),
        Kind::Struct(fields) => Kind::Struct(Fields::owned(fields.iter().map(field).collect())),
        Kind::Enum(of) => Kind::Enum(Enum::owned(swapped(of.tag()), of.variants().to_vec())),
        other => unreachable!("a particle has no {other:?}"),
    };
    Layout::owned("", layout.size(), layout.align(), kind).unwrap()
}

fn main() {
    let mut bench = Bench::from_args(&[OURS, LOOP, NUMPY]);
    let pattern = records::pattern();
    let mut numpy = (!bench.skips(NUMPY)).then(|| NumPy::start(&image(&pattern))).flatten();
    println!("NumPy {}", numpy.as_ref().map_or("is skipped", |numpy| &numpy.version));

    for (size, bytes) in SIZES {
        // A `Buffer` asks for huge pages, as NumPy does for its input.
        let mut particles = Buffer::with_capacity(bytes / size_of::<Particle>());
        particles.extend(pattern.iter().cycle().take(particles.capacity()));
        // In a small case, the trip to another process would be much of NumPy's time.
        let numpy = numpy.as_mut().filter(|_| bytes > 1 << 20);
        let mut run = Run { bench: &mut bench, size, particles: &particles, numpy };
        run.evolve::<Reordered>();
        run.evolve::<Widened>();
        run.evolve::<Narrowed>();
        run.evolve::<Retagged>();
        run.swap();
        run.split();
        run.join();
        run.field();
    }

    bench.ratios(&[LOOP, NUMPY], |_| true).print_worst("the fastest peer");
    let goal = |name: &str, jobs: &[&str]| {
        let ratios = bench.ratios(&[NUMPY], |case| case.has_any(jobs));
        Goal::new(name, ratios.geometric_mean(), 2.0, 1.5)
    };
    Goal::print_all(&[
        goal("NumPy, conversion", &["reorder", "widen", "narrow", "retag", "swap"]),
        goal("NumPy, columns", &["split", "join"]),
    ]);
}
