//! Division by a run-time constant, as a multiplication. GPUs have no integer divider.

/// Returns `[magic, shift]` such that `n / divisor == (multiply_high(n, magic) + n) >> shift` in
/// integers of `bit_count` bits, for every `n` and `divisor` below `2^(bit_count - 1)`.
pub(super) fn find_reciprocal(divisor: usize, bit_count: u32) -> [u64; 2] {
    let divisor = divisor as u128;
    let shift = divisor.next_power_of_two().ilog2();
    let magic = (((1 << shift) - divisor) << bit_count) / divisor + 1;
    [magic as u64, shift.into()]
}

#[cfg(test)]
mod tests {
    use super::find_reciprocal;

    #[test]
    fn reciprocals_are_exact_at_the_limits() {
        for bit_count in [32, 64] {
            let limit = (1_u128 << (bit_count - 1)) - 1;
            for divisor in (1..300).chain([limit / 3, limit / 2, limit / 2 + 2, limit - 1, limit]) {
                let [magic, shift] = find_reciprocal(divisor as usize, bit_count);
                let multiple = limit / divisor * divisor;
                for dividend in [0, 1, divisor - 1, divisor, multiple - 1, multiple, limit] {
                    let sum = ((dividend * u128::from(magic)) >> bit_count) + dividend;
                    assert!(sum < 1 << bit_count);
                    assert_eq!(sum >> shift, dividend / divisor, "{dividend} / {divisor}");
                }
            }
        }
    }
}
