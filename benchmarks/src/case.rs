//! Checks the contenders of one case, then times them in interleaved rounds.

use std::hint::black_box;
use std::time::{Duration, Instant};

use crate::{Bench, Measurement, OURS, heap};

/// Long enough to hide the clock's cost, short enough that some rounds escape every interrupt.
const ROUND: Duration = Duration::from_micros(200);
/// A contender gets this many rounds even past its budget...
const MIN_ROUNDS: u32 = 3;
/// ...unless its first call takes this long: then that call is timed, and one more.
const SLOW_CALL: Duration = Duration::from_millis(400);

/// Several ways to do one job on the same state `S`.
#[must_use = "nothing is timed until `run`"]
pub struct Case<'a, S> {
    bench: &'a mut Bench,
    name: String,
    bytes: usize,
    state: S,
    reset: Box<dyn Fn(&mut S) + 'a>,
    contenders: Vec<(Repeat<'a, S>, Timing)>,
}

/// Calls a contender a number of times. The loop is inside, so that the call itself is direct.
type Repeat<'a, S> = Box<dyn FnMut(&mut S, u32) + 'a>;

impl<'a, S> Case<'a, S> {
    pub(crate) fn new(
        bench: &'a mut Bench,
        name: &str,
        bytes: usize,
        state: S,
        reset: Box<dyn Fn(&mut S) + 'a>,
    ) -> Self {
        Self { bench, name: name.into(), bytes, state, reset, contenders: Vec::new() }
    }

    /// Adds a contender, and calls it once for `check` to judge the state and the result. When it
    /// is timed, dropping the result counts too.
    ///
    /// # Panics
    ///
    /// If `check` returns `false`.
    pub fn add<R>(
        &mut self,
        contender: &'static str,
        mut call: impl FnMut(&mut S) -> R + 'a,
        check: impl FnOnce(&mut S, R) -> bool,
    ) {
        if self.bench.skips(contender) {
            return;
        }
        (self.reset)(&mut self.state);
        let start = Instant::now();
        let (result, extra_bytes) = heap::watch(|| call(&mut self.state));
        let timing = Timing::new(contender, start.elapsed());
        if contender == OURS {
            self.bench.extra_bytes.insert(self.name.clone(), extra_bytes);
        }
        assert!(check(&mut self.state, result), "{}: {contender} is wrong", self.name);

        let repeat = move |state: &mut S, calls: u32| {
            for _ in 0..calls {
                // Moving the result would stall whichever contender returns it through memory.
                let result = call(black_box(&mut *state));
                black_box(&result);
            }
        };
        self.contenders.push((Box::new(repeat), timing));
    }

    /// Times the contenders in turn until each has used its budget, and records each one's best.
    pub fn run(mut self) {
        let budget = self.bench.options.budget();
        while self.contenders.iter().any(|(_, timing)| timing.wants_more(budget)) {
            for (repeat, timing) in &mut self.contenders {
                if timing.wants_more(budget) {
                    timing.round(&mut |calls| repeat(&mut self.state, calls));
                }
            }
        }
        let seconds = self.contenders.iter().map(|(_, timing)| (timing.contender, timing.best));
        let seconds = seconds.collect();
        self.bench.record(Measurement { name: self.name, bytes: self.bytes, seconds });
    }
}

struct Timing {
    contender: &'static str,
    /// Seconds per call in the best round.
    best: f64,
    calls_per_round: u32,
    rounds: u32,
    spent: Duration,
}

impl Timing {
    fn new(contender: &'static str, first_call: Duration) -> Self {
        let (best, rounds, spent) = match first_call < SLOW_CALL {
            true => (f64::INFINITY, 0, Duration::ZERO),
            false => (first_call.as_secs_f64(), MIN_ROUNDS - 1, first_call),
        };
        Self { contender, best, calls_per_round: 1, rounds, spent }
    }

    fn wants_more(&self, budget: Duration) -> bool {
        self.spent < budget || self.rounds < MIN_ROUNDS
    }

    fn round(&mut self, repeat: &mut dyn FnMut(u32)) {
        let start = Instant::now();
        repeat(self.calls_per_round);
        let elapsed = start.elapsed();
        if elapsed < ROUND / 2 {
            self.calls_per_round *= 2;
            return;
        }
        self.best = self.best.min(elapsed.as_secs_f64() / f64::from(self.calls_per_round));
        self.rounds += 1;
        self.spent += elapsed;
    }
}
