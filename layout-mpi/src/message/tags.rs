//! The tags of bodies.
//!
//! The bodies from one rank to another are numbered, and the number gives the tag. MPI has only so
//! many tags, so the receiver makes sure that a body never takes the chunks of an earlier one.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

/// The tag that no body has.
pub(crate) const COLLECTIVE_TAG: u32 = 0;

pub(super) struct Tags {
    /// The number of bodies after which tags repeat. Each takes two.
    period: u32,
    by_rank: RefCell<BTreeMap<usize, Traffic>>,
}

/// The bodies to and from one rank.
#[derive(Default)]
struct Traffic {
    sent: u64,
    /// One more than the highest number that has come in a head.
    announced: u64,
    /// The numbers below that whose chunks are not all posted.
    unclaimed: BTreeSet<u64>,
}

impl Tags {
    pub(super) fn up_to(max_tag: u32) -> Self {
        Self { period: max_tag / 2, by_rank: RefCell::default() }
    }

    pub(super) fn get_body_tag(&self, number: u64) -> u32 {
        2 * (number % u64::from(self.period)) as u32 + COLLECTIVE_TAG + 1
    }

    /// The tag of the message by which the receiver of a lent body reports that it is ready.
    pub(super) fn get_ready_tag(&self, number: u64) -> u32 {
        self.get_body_tag(number) + 1
    }

    /// The number of a new body.
    pub(super) fn next_number(&self, to: usize) -> u64 {
        self.with(to, |traffic| {
            traffic.sent += 1;
            traffic.sent - 1
        })
    }

    /// Notes that a head has announced body `number`.
    ///
    /// # Panics
    ///
    /// If an earlier body with its tag is still waiting.
    pub(super) fn announce(&self, from: usize, number: u64) {
        self.with(from, |Traffic { announced, unclaimed, .. }| {
            unclaimed.extend(*announced..=number);
            *announced = (number + 1).max(*announced);
            let period = self.period;
            assert!(
                number
                    .checked_sub(period.into())
                    .is_none_or(|earlier| !unclaimed.contains(&earlier)),
                "a long message from rank {from} is still not received after {period} later ones, \
                 and this MPI has no more tags to keep them apart"
            );
        });
    }

    /// Notes that all the chunks of body `number` are posted.
    pub(super) fn release(&self, from: usize, number: u64) {
        self.with(from, |traffic| traffic.unclaimed.remove(&number));
    }

    fn with<R>(&self, rank: usize, action: impl FnOnce(&mut Traffic) -> R) -> R {
        action(self.by_rank.borrow_mut().entry(rank).or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn receive(tags: &Tags, from: usize, number: u64) {
        tags.announce(from, number);
        tags.release(from, number);
    }

    #[test]
    fn tags_repeat_once_their_bodies_are_received() {
        let tags = Tags::up_to(7);
        assert_eq!(
            [7, 7, 8, 7, 7].map(|to| tags.get_body_tag(tags.next_number(to))),
            [1, 3, 1, 5, 1]
        );
        tags.announce(8, 0);
        [2, 0, 3, 1, 4, 5].into_iter().for_each(|number| receive(&tags, 7, number));
    }

    #[test]
    #[should_panic = "from rank 7 is still not received after 3 later ones"]
    fn a_tag_that_is_still_in_use_is_refused() {
        let tags = Tags::up_to(7);
        [1, 2, 3].into_iter().for_each(|number| receive(&tags, 7, number));
    }
}
