//! Complex 3×3 matrices.

use std::array;

use layout_runtime::Datatype;
use num_complex::Complex64;

#[derive(Datatype, Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Su3([[Complex64; 3]; 3]);

impl Su3 {
    pub(crate) fn times(&self, other: &Self) -> Self {
        let entry = |i: usize, j: usize| (0..3).map(|k| self.0[i][k] * other.0[k][j]).sum();
        Self(array::from_fn(|i| array::from_fn(|j| entry(i, j))))
    }

    /// Re tr(self · other†).
    pub(crate) fn overlap(&self, other: &Self) -> f64 {
        let pairs = self.0.as_flattened().iter().zip(other.0.as_flattened());
        pairs.map(|(a, b)| (a * b.conj()).re).sum()
    }
}
