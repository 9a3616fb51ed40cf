//! Conversion to the successor and back, beside loops compiled for the pair.

use layout_runtime::convert::{Conversion, Converter, Matching};
use layout_runtime::{Datatype, Layout};

use super::Work;
use super::limit::add_limit;
use crate::{Bench, Case, LOOP, OURS, raw};

pub(super) fn untyped(bench: &mut Bench, work: &Work<'_>) {
    let subject = work.subject;
    for (operation, is_forward) in [("widen", true), ("narrow", false)] {
        if !work.is_wanted(bench, operation) {
            continue;
        }
        let widened = work.widened();
        let [old, new]: [(&Layout, &[u8]); 2] =
            [(subject.old, work.images()), (subject.new, &widened)];
        let ((from, stored), (to, expected), by_hand) =
            if is_forward { (old, new, subject.widen) } else { (new, old, subject.narrow) };
        let conversion = Conversion::new(from, to, Matching::Subset).unwrap();
        let mut case = work.case_into(bench, operation, expected.len());
        case.add(
            OURS,
            |out| conversion.convert(stored, out).unwrap(),
            |out, ()| **out == *expected,
        );
        case.add(
            LOOP,
            |out| by_hand(stored, out),
            |out, fits| fits && super::has_data(to, out, expected),
        );
        add_limit(&mut case, stored);
        case.run();
    }
}

pub(super) fn typed<N: Datatype>(bench: &mut Bench, work: &Work<'_>) {
    if !work.is_wanted(bench, "converter") {
        return;
    }
    let (stored, expected) = (work.images(), work.widened());
    let converter = Converter::<N>::new(work.subject.old, Matching::Exact).unwrap();
    let mut case = work.case(bench, "converter");
    case.add(OURS, |()| converter.convert(stored).unwrap(), |(), new| *new.as_bytes() == *expected);
    against_loop(case, work, &expected);
}

fn against_loop<'a>(mut case: Case<'a, ()>, work: &'a Work<'_>, expected: &'a [u8]) {
    let (stored, widen) = (work.images(), work.subject.widen);
    let by_hand = move |(): &mut ()| raw::filled(expected.len(), |out| assert!(widen(stored, out)));
    case.add(LOOP, by_hand, |(), new| *new == *expected);
    case.run();
}
