//! How the lattice is divided among the ranks.

use std::array;

/// Coordinates in t, x, y and z. In a rank's block they run from 1; 0 and `local + 1` are its halo.
pub(crate) type Point = [usize; 4];

/// One rank's block of a periodic lattice.
pub(crate) struct Lattice {
    pub sizes: [usize; 4],
    pub local: [usize; 4],
    pub start: [usize; 4],
    grid: [usize; 4],
    place: [usize; 4],
}

impl Lattice {
    /// Chooses the process grid whose blocks have the least surface. The file pairs sites along z,
    /// so blocks have an even size there.
    pub(crate) fn divide(sizes: [usize; 4], ranks: usize, rank: usize) -> Option<Self> {
        let cuts = [sizes[0], sizes[1], sizes[2], sizes[3] / 2].map(|size| {
            (1..=size).filter(|&n| size % n == 0 && ranks.is_multiple_of(n)).collect::<Vec<_>>()
        });
        let grid = points(cuts.each_ref().map(Vec::len))
            .map(|choice| array::from_fn(|mu| cuts[mu][choice[mu]]))
            .filter(|grid: &[usize; 4]| grid.iter().product::<usize>() == ranks)
            .min_by_key(|grid| {
                let volume = sizes.iter().product::<usize>() / ranks;
                (0..4).map(|mu| volume * grid[mu] / sizes[mu]).sum::<usize>()
            })?;
        let (local, place) = (array::from_fn(|mu| sizes[mu] / grid[mu]), points(grid).nth(rank)?);
        Some(Self { sizes, local, start: array::from_fn(|mu| place[mu] * local[mu]), grid, place })
    }

    /// The ranks behind and ahead in direction `mu`.
    pub(crate) fn neighbours(&self, mu: usize) -> [usize; 2] {
        [self.grid[mu] - 1, 1].map(|step| {
            let mut place = self.place;
            place[mu] = (place[mu] + step) % self.grid[mu];
            row_major(place, self.grid)
        })
    }

    /// The sizes of the block with its halo.
    pub(crate) fn padded(&self) -> [usize; 4] {
        self.local.map(|size| size + 2)
    }

    /// The points of the block, with z fastest.
    pub(crate) fn interior(&self) -> impl Iterator<Item = Point> + use<> {
        points(self.local).map(|point| point.map(|at| at + 1))
    }

    pub(crate) fn is_odd(&self, point: Point) -> bool {
        point.iter().chain(&self.start).sum::<usize>() % 2 == 1
    }

    /// Where the link from `point` in direction `mu` is kept.
    pub(crate) fn link(&self, point: Point, mu: usize) -> usize {
        4 * row_major(point, self.padded()) + mu
    }
}

/// `point` with coordinate `mu` set to `at`.
pub(crate) fn moved(mut point: Point, mu: usize, at: usize) -> Point {
    point[mu] = at;
    point
}

fn points([t, x, y, z]: [usize; 4]) -> impl Iterator<Item = [usize; 4]> {
    (0..t * x * y * z).map(move |n| [n / z / y / x, n / z / y % x, n / z % y, n % z])
}

fn row_major(point: [usize; 4], sizes: [usize; 4]) -> usize {
    point.iter().zip(sizes).fold(0, |index, (at, size)| index * size + at)
}
