//! Past 2 GiB, where MPI's counts end.

use layout_mpi::npy;
use layout_runtime::Buffer;

use crate::support::*;

/// A padded record of 4,097 packed bytes.
type Page = (u8, [u64; 512]);
const PAGES: usize = (1 << 19) + 9;

#[test]
#[ignore = "needs 7 GiB of memory and 2 GiB of disk"]
fn messages_collectives_and_files() {
    run_on_ranks(2, |comm, directory| {
        let page = |n: usize| (n as u8, [n as u64; 512]);
        let is_all = |pages: &[Page]| {
            pages.len() == PAGES && pages.iter().enumerate().all(|(n, each)| *each == page(n))
        };
        let is_sender = comm.rank() == 0;
        let own: Buffer<Page> = (0..if is_sender { PAGES } else { 0 }).map(page).collect();
        let mut got = Buffer::new();
        comm.send_receive(is_sender.then_some(1), &own, (!is_sender).then_some(0), &mut got, 0)
            .unwrap();
        assert!(is_sender || is_all(&got));
        drop(got);
        assert!(is_all(&comm.broadcast(0, &own).unwrap()));
        let got = comm.all_to_all(&own, &[0, own.len()]).unwrap().records;
        assert!(is_sender || is_all(&got));
        drop(got);

        let path = directory.join("large.npy");
        npy::save(comm, &path, &own).unwrap();
        let block = 0..PAGES - own.len();
        let got = npy::load_block::<Page>(comm, &path, &[block]).unwrap();
        assert!(is_sender || is_all(&got));
    });
}
