//! The operations of a thread, on any communicator, that every wait must advance.
//!
//! A rank that this one waits for may itself be waiting to send a body here. One call of
//! [`make_progress`] takes amortised constant time, however many operations are pending.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Once;

use crate::sys::{call_before_finalize, may_wait, spin_until};

pub(super) type Shared<T> = Rc<RefCell<T>>;

/// An operation that advances when it is polled.
pub(super) trait Operation {
    /// Returns `true` once it needs no more polling.
    fn poll(&mut self) -> bool;
}

/// Operations in the order of their registration.
struct PollQueue {
    operations: BTreeMap<u64, Shared<dyn Operation>>,
    next_id: u64,
    /// Follows the operation that finished last, since most finish in order.
    expected_id: u64,
    /// Cycles through all operations.
    scan_id: u64,
}

impl PollQueue {
    const fn new() -> Self {
        Self { operations: BTreeMap::new(), next_id: 0, expected_id: 0, scan_id: 0 }
    }

    fn push(&mut self, operation: Shared<dyn Operation>) {
        self.operations.insert(self.next_id, operation);
        self.next_id += 1;
    }

    fn poll(&mut self) {
        while let Some((_, true)) = self.poll_from(self.expected_id) {}
        if self.operations.len() > 1
            && let Some((id, _)) = self.poll_from(self.scan_id)
        {
            self.scan_id = id + 1;
        }
    }

    /// Polls the first operation from `start_id` on, cyclically. Returns its id, and whether it
    /// finished.
    fn poll_from(&mut self, start_id: u64) -> Option<(u64, bool)> {
        let next = self.operations.range(start_id..).next();
        let (&id, operation) = next.or_else(|| self.operations.first_key_value())?;
        let is_finished = operation.borrow_mut().poll();
        if is_finished {
            self.operations.remove(&id);
            self.expected_id = id + 1;
        }
        Some((id, is_finished))
    }
}

struct Registry {
    /// Receives that are waiting for a head.
    receives: PollQueue,
    /// Sends that no caller waits for. Polling releases their memory.
    sends: PollQueue,
}

thread_local! {
    static REGISTRY: RefCell<Registry> =
        const { RefCell::new(Registry { receives: PollQueue::new(), sends: PollQueue::new() }) };
}

/// Returns the default once the thread is exiting, when a `Comm` may still be dropped.
#[inline]
fn with_registry<R: Default>(action: impl FnOnce(&mut Registry) -> R) -> R {
    REGISTRY.try_with(|registry| action(&mut registry.borrow_mut())).unwrap_or_default()
}

pub(super) fn register_receive(receive: Shared<dyn Operation>) {
    with_registry(|registry| registry.receives.push(receive));
}

pub(super) fn register_buffered_send(send: Shared<dyn Operation>) {
    with_registry(|registry| registry.sends.push(send));
    // A `Comm` that outlives the `Universe` cannot wait for its sends when it is dropped.
    static REGISTRATION: Once = Once::new();
    REGISTRATION.call_once(|| call_before_finalize(wait_for_buffered_sends));
}

fn wait_for_buffered_sends() {
    spin_until(|| {
        make_progress();
        !has_buffered_sends() || !may_wait()
    });
}

#[inline]
pub(super) fn has_buffered_sends() -> bool {
    with_registry(|registry| !registry.sends.operations.is_empty())
}

/// Whether nothing needs polling, so that the thread may block inside MPI.
#[inline]
pub(super) fn is_idle() -> bool {
    !with_registry(|Registry { receives, sends }| {
        !receives.operations.is_empty() || !sends.operations.is_empty()
    })
}

/// Posts the receives for bodies whose heads have arrived, and releases finished sends.
#[inline]
pub(crate) fn make_progress() {
    if !is_idle() {
        with_registry(|registry| {
            registry.receives.poll();
            registry.sends.poll();
        });
    }
}

/// Appends `entry` to a communicator's `list`. Finished entries are removed before it would grow.
pub(super) fn push_pending<T>(
    list: &RefCell<Vec<Shared<T>>>,
    entry: T,
    is_finished: impl Fn(&mut T) -> bool,
) -> Shared<T> {
    let (mut list, entry) = (list.borrow_mut(), Rc::new(RefCell::new(entry)));
    if list.len() == list.capacity() {
        list.retain(|each| !is_finished(&mut each.borrow_mut()));
        let pending_count = list.len();
        list.reserve(pending_count);
    }
    list.push(entry.clone());
    entry
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Counter {
        is_ready: bool,
        poll_count: usize,
    }

    impl Operation for Counter {
        fn poll(&mut self) -> bool {
            self.poll_count += 1;
            self.is_ready
        }
    }

    fn fill_queue(len: usize) -> (PollQueue, Vec<Shared<Counter>>) {
        let counters: Vec<Shared<Counter>> = (0..len).map(|_| Rc::default()).collect();
        let mut queue = PollQueue::new();
        counters.iter().for_each(|counter| queue.push(counter.clone()));
        (queue, counters)
    }

    fn complete(queue: &mut PollQueue, counter: &Shared<Counter>) {
        counter.borrow_mut().is_ready = true;
        while Rc::strong_count(counter) > 1 {
            queue.poll();
        }
    }

    #[test]
    fn completion_in_order_takes_a_linear_number_of_polls() {
        let (mut queue, counters) = fill_queue(3000);
        // The first operation never finishes.
        for counter in &counters[1..] {
            queue.poll();
            complete(&mut queue, counter);
        }
        let poll_count: usize = counters.iter().map(|counter| counter.borrow().poll_count).sum();
        assert!(poll_count <= 6 * counters.len(), "{poll_count} polls");
    }

    #[test]
    fn every_operation_is_polled_in_any_order_of_completion() {
        let (mut queue, counters) = fill_queue(101);
        (0..101).for_each(|step| complete(&mut queue, &counters[step * 37 % 101]));
        assert!(queue.operations.is_empty());
    }
}
