//! The gauge field of one rank, in site order and with a halo.

use layout_mpi::{Comm, Region, Result};
use layout_runtime::{ArrayOrder, Datatype, Type};

use crate::lattice::{Lattice, Point, moved};
use crate::su3::Su3;

/// What the file holds for an odd site: in each direction, the link that leaves it and the link
/// that arrives from behind.
#[derive(Datatype, Clone, Copy)]
#[repr(C)]
#[layout(size = 1152)]
pub(crate) struct Site {
    links: [[Su3; 2]; 4],
}

pub(crate) struct Links<'a> {
    lattice: &'a Lattice,
    links: Vec<Su3>,
}

impl<'a> Links<'a> {
    pub(crate) fn assemble(comm: &Comm, lattice: &'a Lattice, sites: &[Site]) -> Result<Self> {
        let links = vec![Su3::default(); 4 * lattice.padded().iter().product::<usize>()];
        let mut this = Self { lattice, links };
        for (site, places) in sites.iter().zip(places_of_sites(lattice)) {
            for (link, &place) in site.links.as_flattened().iter().zip(places.as_flattened()) {
                this.links[place] = *link;
            }
        }
        // Links that enter the block start at even sites of the rank behind, which lacks them.
        for mu in 0..4 {
            let ([behind, ahead], last) = (lattice.neighbours(mu), lattice.local[mu]);
            this.shift(
                comm,
                (behind, this.even_links(mu, 0)?),
                (ahead, this.even_links(mu, last)?),
            )?;
        }
        for mu in 0..4 {
            let ([behind, ahead], last) = (lattice.neighbours(mu), lattice.local[mu]);
            this.shift(comm, (behind, this.face(mu, 1)?), (ahead, this.face(mu, last + 1)?))?;
            this.shift(comm, (ahead, this.face(mu, last)?), (behind, this.face(mu, 0)?))?;
        }
        Ok(this)
    }

    /// The block as the file holds it.
    pub(crate) fn sites(&self) -> Vec<Site> {
        let site = |places: [[usize; 2]; 4]| places.map(|pair| pair.map(|place| self.links[place]));
        places_of_sites(self.lattice).map(|places| Site { links: site(places) }).collect()
    }

    /// The sum of Re tr over the six plaquettes at each point of the block.
    pub(crate) fn plaquette_sum(&self) -> f64 {
        let link = |point, mu| &self.links[self.lattice.link(point, mu)];
        let path = |n: Point, mu, nu| link(n, mu).times(link(moved(n, mu, n[mu] + 1), nu));
        let planes = || (0..4).flat_map(|mu| (0..mu).map(move |nu| (mu, nu)));
        let at =
            |n| planes().map(|(mu, nu)| path(n, mu, nu).overlap(&path(n, nu, mu))).sum::<f64>();
        self.lattice.interior().map(at).sum()
    }

    fn shift(
        &mut self,
        comm: &Comm,
        (to, source): (usize, Region<Su3>),
        (from, target): (usize, Region<Su3>),
    ) -> Result<()> {
        let sending = comm.start_send(to, 0, &source.of(&self.links)?)?;
        comm.receive(from, 0, &mut target.of_mut(&mut self.links)?)?;
        sending.wait();
        Ok(())
    }

    /// All the links of the layer where coordinate `mu` is `at`.
    fn face(&self, mu: usize, at: usize) -> Result<Region<Su3>> {
        let (sizes, start) = (moved(self.lattice.local, mu, 1), moved([1; 4], mu, at));
        let (padded, point) = (self.lattice.padded(), Type::of::<[Su3; 4]>());
        Region::new(&Type::subarray(&padded, &sizes, &start, ArrayOrder::C, &point)?, 0)
    }

    /// The links in direction `mu` from the even sites of that layer.
    fn even_links(&self, mu: usize, at: usize) -> Result<Region<Su3>> {
        let layer = self.lattice.interior().filter(|n| n[mu] == 1).map(|n| moved(n, mu, at));
        let even = layer.filter(|&n| !self.lattice.is_odd(n));
        let places: Vec<_> = even.map(|n| self.lattice.link(n, mu) as isize).collect();
        Region::new(&Type::indexed_block(1, &places, &Type::of::<Su3>())?, 0)
    }
}

/// For each [`Site`] of the block, where its links are kept.
fn places_of_sites(lattice: &Lattice) -> impl Iterator<Item = [[usize; 2]; 4]> {
    lattice.interior().filter(|&n| lattice.is_odd(n)).map(|n| {
        [0, 1, 2, 3].map(|mu| [n, moved(n, mu, n[mu] - 1)].map(|from| lattice.link(from, mu)))
    })
}
