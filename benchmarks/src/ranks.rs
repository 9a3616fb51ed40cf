//! Checks and times round trips. Rank 0 decides what runs, and reports.

#![expect(missing_docs, reason = "the names say it")]

use std::time::Instant;

use layout_mpi::Comm;
use mpi::topology::SimpleCommunicator;

use crate::{Bench, Measurement};

/// The seconds that a round should last, and that a contender gets in all.
const ROUND: f64 = 0.001;
const BUDGET: f64 = 0.02;
const MIN_ROUNDS: usize = 2;

pub struct Contender<'a, T> {
    pub name: &'static str,
    pub send: &'a dyn Fn(&[T]),
    pub receive: &'a dyn Fn(&mut [T]),
}

pub struct Ranks {
    pub world: SimpleCommunicator,
    pub comm: Comm,
    /// On rank 0.
    pub bench: Option<Bench>,
}

impl Ranks {
    pub fn new(world: SimpleCommunicator, contenders: &[&'static str]) -> Self {
        let comm = match std::env::var_os("WITHOUT_SHARED_MEMORY") {
            Some(_) => Comm::without_shared_memory(&world).unwrap(),
            None => Comm::new(&world).unwrap(),
        };
        assert_eq!(comm.size(), 2, "start this with `mpiexec -n 2`");
        let bench = (comm.rank() == 0).then(|| Bench::from_args(contenders));
        Self { world, comm, bench }
    }

    pub fn wants(&self, case: &str, bytes: usize) -> bool {
        let wants = self.bench.as_ref().is_some_and(|bench| bench.wants(case, bytes));
        self.comm.broadcast(0, &[wants]).unwrap()[0]
    }

    pub fn record(&mut self, measurement: Measurement) {
        if let Some(bench) = &mut self.bench {
            bench.record(measurement);
        }
    }

    /// Checks that each contender delivers what `is_sent`, and then runs a [`race`](Self::race).
    pub fn time<T: Copy + Default + PartialEq>(
        &self,
        contenders: &[Contender<'_, T>],
        sent: &[T],
        is_sent: impl Fn(usize) -> bool,
    ) -> Vec<(&'static str, f64)> {
        let mut memory = sent.to_vec();
        for contender in contenders {
            if self.comm.rank() == 0 {
                (contender.send)(sent);
                continue;
            }
            memory.fill(T::default());
            (contender.receive)(&mut memory);
            let expected = |index| if is_sent(index) { sent[index] } else { T::default() };
            let is_right = memory.iter().enumerate().all(|(index, got)| *got == expected(index));
            assert!(is_right, "{} is wrong", contender.name);
        }
        self.race(contenders, &mut memory)
    }

    /// The seconds for one way, in each contender's best round. Each rank sends on what it has
    /// received, so no cache holds a message from an earlier trip.
    pub fn race<T>(
        &self,
        contenders: &[Contender<'_, T>],
        memory: &mut [T],
    ) -> Vec<(&'static str, f64)> {
        let mut best = vec![f64::INFINITY; contenders.len()];
        let (mut rounds, mut spent) = (0, 0.0);
        while rounds < MIN_ROUNDS || spent < BUDGET * contenders.len() as f64 {
            for (contender, best) in contenders.iter().zip(&mut best) {
                let trips = (ROUND / 2.0 / *best).ceil().max(1.0);
                let seconds = self.round(contender, memory, trips as usize);
                *best = best.min(seconds / trips / 2.0);
                spent += seconds;
            }
            rounds += 1;
        }
        contenders.iter().map(|contender| contender.name).zip(best).collect()
    }

    /// The seconds that rank 0 measured.
    fn round<T>(&self, contender: &Contender<'_, T>, memory: &mut [T], trips: usize) -> f64 {
        self.comm.barrier().unwrap();
        let start = Instant::now();
        for leg in 0..2 * trips {
            match leg % 2 == self.comm.rank() {
                true => (contender.send)(memory),
                false => (contender.receive)(memory),
            }
        }
        self.comm.broadcast(0, &[start.elapsed().as_secs_f64()]).unwrap()[0]
    }
}
