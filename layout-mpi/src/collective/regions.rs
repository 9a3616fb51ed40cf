//! Collective calls on regions.

use layout_runtime::Datatype;

use super::schedule::rooted_signature;
use crate::agreement::CallSignature;
use crate::comm::Comm;
use crate::error::Result;
use crate::payload::{Destination, FnSink, Format, Part, Payload, Region, Sink};

/// # Errors
///
/// A bad argument on any rank, or ranks that differ in the call, the root or the type, is an error
/// on all. An invalid value, or a region that does not match its share, is one where it arrives.
impl Comm {
    /// Copies `region` of the root's `array` to the region that each other rank gives.
    pub fn broadcast_region<T: Datatype>(
        &self,
        root: usize,
        array: &mut [T],
        region: &Region<T>,
    ) -> Result<()> {
        let (size, format) = (region.size(), region.format());
        let signature = rooted_signature("broadcast_region", root, format);
        let signature = signature.with("the size of the region", size);
        if self.rank() == root {
            let part = self.agree_on(signature, region.of(array))?;
            let mut discard = FnSink { format, unpack: |_, _| Ok(()) };
            return self.broadcast_stream(root, size, Some(&part.source()), &mut discard);
        }
        let mut part = self.agree_on(signature, self.check_rank(root).and(region.of_mut(array)))?;
        self.broadcast_stream(root, size, None::<&&[u8]>, &mut part.sink())
    }

    /// Puts `region` of the `array` of rank `r` in `regions[r]` of the root's `whole`. Only the
    /// root uses `whole` and `regions`.
    pub fn gather_regions<T: Datatype>(
        &self,
        root: usize,
        (array, region): (&[T], &Region<T>),
        (whole, regions): (&mut [T], &[Region<T>]),
    ) -> Result<()> {
        let checked = self.check_at_root(root, || self.check_destinations(whole, regions));
        let signature = rooted_signature("gather_regions", root, Format::of::<T>());
        let part = self.agree_on(signature, checked.and(region.of(array)))?;
        self.gather_payloads(root, &part, |rank| {
            self.collective_link(rank).receive(&mut regions[rank].of_mut(whole)?.sink()).map(drop)
        })
    }

    /// Puts `regions[r]` of the root's `whole` in `region` of the `array` of rank `r`. Only the
    /// root uses `whole` and `regions`.
    pub fn scatter_regions<T: Datatype>(
        &self,
        root: usize,
        (whole, regions): (&[T], &[Region<T>]),
        (array, region): (&mut [T], &Region<T>),
    ) -> Result<()> {
        let parts = self.check_at_root(root, || self.select_parts(whole, regions));
        let checked = parts.and_then(|parts| Ok((parts, region.of_mut(array)?)));
        let signature = rooted_signature("scatter_regions", root, Format::of::<T>());
        let (parts, mut own) = self.agree_on(signature, checked)?;
        self.scatter_payloads(root, parts.iter(), &mut own)
    }

    /// Sends `regions[r]` of `array` to rank `r`, and puts what rank `r` sends in
    /// `target_regions[r]` of `target`, as in the transpose of a distributed matrix.
    pub fn all_to_all_regions<T: Datatype>(
        &self,
        (array, regions): (&[T], &[Region<T>]),
        (target, target_regions): (&mut [T], &[Region<T>]),
    ) -> Result<()> {
        let checked = self.check_destinations(target, target_regions);
        let signature = CallSignature::new("all_to_all_regions");
        let signature = signature.with_type(Format::of::<T>().fingerprint);
        let parts = self.agree_on(signature, checked.and(self.select_parts(array, regions)))?;
        self.exchange_payloads(&parts.iter().collect::<Vec<_>>(), |rank, message| {
            let mut destination = target_regions[rank].of_mut(target)?;
            match message.wait(&mut destination)?.from {
                Some(_) => Ok(()),
                None => destination.sink().begin(0),
            }
        })
    }

    fn check_destinations<T: Datatype>(
        &self,
        array: &mut [T],
        regions: &[Region<T>],
    ) -> Result<()> {
        self.check_one_per_rank("regions", regions.len())?;
        regions.iter().try_for_each(|region| region.of_mut(array).map(drop))
    }

    fn select_parts<'a, T: Datatype>(
        &self,
        array: &'a [T],
        regions: &'a [Region<T>],
    ) -> Result<Vec<Part<'a, T>>> {
        self.check_one_per_rank("regions", regions.len())?;
        regions.iter().map(|region| region.of(array)).collect()
    }
}
