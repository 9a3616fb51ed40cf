//! How the ranks of a collective call learn that all of them can continue.
//!
//! One reduction of fixed length opens every such call. Nothing is remembered between calls: a
//! cache would miss two ranks that each use a type which has passed before.

use std::hash::{Hash, Hasher};

use crate::error::{Error, Result};
use crate::message::make_progress;
use crate::sys::{Channel, Reduction};

/// The arguments that must be equal on all ranks: the name of each in an error, and its hash.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CallSignature([(&'static str, u64); Self::MAX_LEN]);

impl CallSignature {
    const MAX_LEN: usize = 5;
    const CALL: &str = "which collective call to make";

    pub(crate) fn new(call: &'static str) -> Self {
        Self::default().with(Self::CALL, call)
    }

    /// For the end of a `scope`, such as the life of a file. All such ends count as one call, so
    /// ranks that reach different ones do not wait for each other.
    pub(crate) fn end_of(scope: impl Hash) -> Self {
        Self::new("end").with("what to close or commit", scope)
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl Hash) -> Self {
        let free = self.0.iter_mut().find(|(name, _)| name.is_empty());
        *free.expect("a signature has at most `MAX_LEN` entries") = (name, stable_hash(value));
        self
    }

    pub(crate) fn with_type(self, fingerprint: u64) -> Self {
        self.with("the type of the records: its fields differ", fingerprint)
    }
}

/// A hash that ranks built by different compilers share, which `DefaultHasher` does not promise.
pub(crate) fn stable_hash(value: impl Hash) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What every rank knows after the reduction.
pub(crate) struct Vote {
    /// The error of the lowest rank that has one.
    failure: Option<Error>,
    /// The first entry of the signature in which the ranks differ.
    difference: Option<&'static str>,
    max_number: usize,
}

impl Vote {
    /// Collective over `channel`, on which this process is `rank`.
    pub(crate) fn collect(
        channel: &Channel,
        rank: usize,
        signature: CallSignature,
        error: Option<&Error>,
        number: usize,
    ) -> Self {
        // A minimum is found as the maximum of the complements.
        let mut own = [0; 2 + 2 * CallSignature::MAX_LEN];
        own[0] = error.map_or(i64::MIN, |_| !(rank as i64));
        own[1] = number as i64;
        for (pair, (_, value)) in own[2..].chunks_mut(2).zip(signature.0) {
            pair.copy_from_slice(&[value as i64, !value as i64]);
        }
        let [failure, max_number, bounds @ ..] = channel.reduce(Reduction::Max, own, make_progress);
        let failure = (failure != i64::MIN).then(|| {
            let failed_rank = !failure as usize;
            let message = error.filter(|_| rank == failed_rank).map(Error::to_remote_message);
            let message = broadcast_text(channel, failed_rank, message.unwrap_or_default());
            Error::RemoteRank { rank: failed_rank, message }
        });
        let difference = bounds.chunks(2).position(|pair| pair[0] != !pair[1]);
        let difference = difference.map(|index| signature.0[index].0);
        Self { failure, difference, max_number: max_number as usize }
    }

    /// Whether all ranks are in the same call.
    pub(crate) fn is_same_call(&self) -> bool {
        self.difference != Some(CallSignature::CALL)
    }

    /// Whether all ranks have the same signature.
    pub(crate) fn is_unanimous(&self) -> bool {
        self.difference.is_none()
    }

    /// This rank's value and the largest number of any rank, or else the nearest error.
    pub(crate) fn into_result<T>(self, own: Result<T>) -> Result<(T, usize)> {
        let value = own?;
        let error = self.failure.or(self.difference.map(|what| Error::Disagreement { what }));
        error.map_or(Ok((value, self.max_number)), Err)
    }
}

/// `text` is empty on all ranks but `root`.
fn broadcast_text(channel: &Channel, root: usize, text: String) -> String {
    let mut bytes = text.into_bytes();
    let [len] = channel.reduce(Reduction::Max, [bytes.len() as i64], make_progress);
    bytes.resize(len as usize, 0);
    channel.broadcast(root, &mut bytes, make_progress);
    String::from_utf8_lossy(&bytes).into_owned()
}
