//! Plans the loads, permutes and stores of the `lookup` kernel.

use super::permute::{Run, ZERO_LANE, max, min};
use super::tagged::MAX_CASES;

/// The size of each vector in bytes.
pub(super) const WIDTH: usize = 16;
/// The maximum number of windows, and hence of loads.
pub(super) const MAX_WINDOWS: usize = 24;
/// The size limit of a record, in the source and in the target.
pub(crate) const MAX_LOOKUP_RECORD: usize = 16 * WIDTH;

/// An absent offset: the origin of a byte that is set to zero, or the tag of a byte outside enums.
const NONE: u16 = u16::MAX;

/// The source offset of each target byte of a record, for each value of the tags.
pub(crate) struct CaseOrigins {
    /// By tag modulo `case_count`, and by target offset.
    origins: [[u16; MAX_LOOKUP_RECORD]; MAX_CASES],
    /// For each target byte, the source offset of the tag byte that it depends on.
    tag_offsets: [u16; MAX_LOOKUP_RECORD],
    /// A power of two.
    pub case_count: usize,
    /// Whether the lowest byte of every tag is less than `case_count`.
    pub are_tags_indices: bool,
}

impl CaseOrigins {
    /// Every target byte starts as zero.
    pub(crate) const fn new(case_count: usize) -> Self {
        Self { origins: [[NONE; _]; _], tag_offsets: [NONE; _], case_count, are_tags_indices: true }
    }

    /// Adds `run` to the case at `case_index`, or to every case if that is `None`.
    pub(crate) const fn add_run(&mut self, case_index: Option<usize>, run: Run) {
        let (mut index, end) = match case_index {
            Some(index) => (index, index + 1),
            None => (0, self.case_count),
        };
        while index < end {
            let (origins, mut byte) = (&mut self.origins[index], 0);
            while byte < run.len {
                origins[run.to + byte] = run.source_of(byte) as u16;
                byte += 1;
            }
            index += 1;
        }
    }

    /// Marks that the target bytes `start..end` depend on the source byte at `tag_offset`.
    pub(crate) const fn add_enum(&mut self, mut start: usize, end: usize, tag_offset: usize) {
        while start < end {
            self.tag_offsets[start] = tag_offset as u16;
            start += 1;
        }
    }
}

/// One vector of the source record.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(super) struct Load {
    /// For each case, zero in the lanes that a window uses and one in the others.
    pub gaps: [[u8; WIDTH]; MAX_CASES],
    pub from: usize,
    /// The number of bytes to read. It is less than `WIDTH` only if the load is masked.
    pub len: usize,
    /// `None` if no lane that is used depends on a tag, so that all cases are equal.
    pub tag_offset: Option<usize>,
}

/// The bytes that one load contributes to one vector of the target record.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(super) struct Window {
    /// For each case and each target lane, its lane in the load, or `ZERO_LANE`.
    pub indices: [[u8; WIDTH]; MAX_CASES],
    /// Whether the indices of case 0 serve every case.
    pub is_constant: bool,
    pub load_index: usize,
    pub to: usize,
    /// In the last window of a target vector, the number of bytes to store; else 0.
    pub store_len: usize,
}

/// The loads and windows of one record.
#[derive(Clone, Copy)]
pub(crate) struct LookupTable {
    pub(super) loads: [Load; MAX_WINDOWS],
    pub(super) load_count: usize,
    pub(super) windows: [Window; MAX_WINDOWS],
    /// The number of windows. Zero means that the kernel does not apply.
    pub len: usize,
    pub(super) case_count: usize,
    pub(super) are_tags_indices: bool,
    pub(super) from_stride: usize,
    pub(super) to_stride: usize,
    /// The number of records at the end of a slice whose vectors would extend past it.
    pub(super) tail_count: usize,
    /// Whether any byte changes its offset.
    pub(super) permutes: bool,
    /// Whether the source has bytes that may be uninitialised, so that loads are masked.
    pub(super) has_padding: bool,
}

/// What a [`LookupTable`] is planned for, apart from the origins of the bytes.
#[derive(Clone, Copy)]
pub(crate) struct LookupOptions {
    pub from_stride: usize,
    pub to_stride: usize,
    /// If `false`, every origin equals its target offset.
    pub permutes: bool,
    /// Whether the source has bytes that may be uninitialised.
    pub has_padding: bool,
}

impl LookupTable {
    pub(crate) const NONE: &'static Self = &Self {
        loads: [Load { gaps: [[1; _]; _], from: 0, len: 0, tag_offset: None }; _],
        load_count: 0,
        windows: [Window {
            indices: [[ZERO_LANE; _]; _],
            is_constant: false,
            load_index: 0,
            to: 0,
            store_len: 0,
        }; _],
        len: 0,
        case_count: 0,
        are_tags_indices: false,
        from_stride: 0,
        to_stride: 0,
        tail_count: 0,
        permutes: false,
        has_padding: false,
    };

    /// Plans the windows, unless they would be too many.
    pub(crate) const fn new(origins: &CaseOrigins, options: LookupOptions) -> Self {
        let LookupOptions { from_stride, to_stride, permutes, .. } = options;
        // Without a permute, only the mask sets bytes to zero.
        let (case_count, has_padding) = (origins.case_count, options.has_padding || !permutes);
        let mut table =
            Self { case_count, from_stride, to_stride, permutes, has_padding, ..*Self::NONE };
        table.are_tags_indices = origins.are_tags_indices;
        // With more windows, scalar moves are as fast.
        let max_len = min(MAX_WINDOWS, 3 + 2 * max(from_stride, to_stride) / WIDTH);
        let mut to = 0;
        while to < to_stride {
            let mut pending = PendingLanes::new(origins, to, min(WIDTH, to_stride - to));
            loop {
                if table.len == max_len {
                    return *Self::NONE;
                }
                table.push_window(&mut pending);
                if pending.find_lowest().is_none() {
                    break;
                }
            }
            let store_len = if permutes { pending.len.next_power_of_two() } else { pending.len };
            table.windows[table.len - 1].store_len = store_len;
            table.tail_count = max(table.tail_count, (to + store_len - 1) / to_stride);
            to += WIDTH;
        }
        let mut index = 0;
        while permutes && index < table.len {
            table.merge_cases(index);
            index += 1;
        }
        table
    }

    /// Appends a window that supplies the lowest source byte of `pending`, and all others that its
    /// load contains.
    const fn push_window(&mut self, pending: &mut PendingLanes) {
        let lowest = match pending.find_lowest() {
            _ if !self.permutes => pending.to,
            Some(lowest) => lowest,
            None => 0,
        };
        let (tag_offset, highest) = pending.measure_load(lowest);
        let load_index = self.find_or_push_load(lowest, highest, tag_offset);
        let (load, window) = (&mut self.loads[load_index], &mut self.windows[self.len]);
        (window.load_index, window.to, self.len) = (load_index, pending.to, self.len + 1);
        let mut lane = 0;
        while lane < pending.len {
            if pending.is_compatible(lane, tag_offset) {
                let mut case_index = 0;
                while case_index < self.case_count {
                    let origin = &mut pending.origins[case_index][lane];
                    if *origin != NONE && *origin as usize <= highest {
                        let source_lane = *origin as usize - load.from;
                        window.indices[case_index][lane] = source_lane as u8;
                        (load.gaps[case_index][source_lane], *origin) = (0, NONE);
                    }
                    case_index += 1;
                }
            }
            lane += 1;
        }
    }

    /// The index of a load that contains the source bytes `lowest..=highest`, and whose tag is the
    /// one at `tag_offset` unless that is `None`.
    const fn find_or_push_load(
        &mut self,
        lowest: usize,
        highest: usize,
        tag_offset: Option<usize>,
    ) -> usize {
        // Without a permute, a load is used as it is, so it cannot serve two windows.
        let mut index = if self.permutes { 0 } else { self.load_count };
        while index < self.load_count {
            let load = &mut self.loads[index];
            if load.from <= lowest && highest < load.from + WIDTH {
                match (load.tag_offset, tag_offset) {
                    (Some(own), Some(other)) if own != other => {}
                    (Some(_), _) => return index,
                    (None, _) => {
                        load.tag_offset = tag_offset;
                        return index;
                    }
                }
            }
            index += 1;
        }
        let len = if self.permutes { WIDTH } else { min(WIDTH, self.from_stride - lowest) };
        let load = &mut self.loads[index];
        (load.from, load.len, load.tag_offset) = (lowest, len, tag_offset);
        self.load_count += 1;
        self.tail_count = max(self.tail_count, (lowest + len - 1) / self.from_stride);
        index
    }

    /// Makes the window at `index` constant if one table serves every case: each case either agrees
    /// on the index of a lane, or needs zero there and masks that lane of the load.
    const fn merge_cases(&mut self, index: usize) {
        let window = &mut self.windows[index];
        let gaps = &self.loads[window.load_index].gaps;
        let (mut merged, mut lane) = ([ZERO_LANE; WIDTH], 0);
        while lane < WIDTH {
            let mut case_index = 0;
            while case_index < self.case_count && merged[lane] == ZERO_LANE {
                merged[lane] = window.indices[case_index][lane];
                case_index += 1;
            }
            case_index = 0;
            while case_index < self.case_count {
                let own = window.indices[case_index][lane];
                let is_served = own == merged[lane]
                    || own == ZERO_LANE
                        && self.has_padding
                        && gaps[case_index][merged[lane] as usize] != 0;
                if !is_served {
                    return;
                }
                case_index += 1;
            }
            lane += 1;
        }
        (window.indices[0], window.is_constant) = (merged, true);
    }
}

/// The origins of one target vector that no window supplies yet.
struct PendingLanes {
    /// By case and by lane.
    origins: [[u16; WIDTH]; MAX_CASES],
    tag_offsets: [u16; WIDTH],
    case_count: usize,
    /// The offset of the vector in the target record.
    to: usize,
    /// The number of lanes within the record.
    len: usize,
}

impl PendingLanes {
    const fn new(record: &CaseOrigins, to: usize, len: usize) -> Self {
        const fn copy_lanes(offsets: &[u16], to: usize, len: usize) -> [u16; WIDTH] {
            let mut lanes = [NONE; WIDTH];
            lanes.split_at_mut(len).0.copy_from_slice(offsets.split_at(to + len).0.split_at(to).1);
            lanes
        }
        let (mut origins, mut case_index) = ([[NONE; WIDTH]; MAX_CASES], 0);
        while case_index < record.case_count {
            origins[case_index] = copy_lanes(&record.origins[case_index], to, len);
            case_index += 1;
        }
        let tag_offsets = copy_lanes(&record.tag_offsets, to, len);
        Self { origins, tag_offsets, case_count: record.case_count, to, len }
    }

    /// The lowest pending source offset.
    const fn find_lowest(&self) -> Option<usize> {
        let (mut lowest, mut origins) =
            (NONE, self.origins.split_at(self.case_count).0.as_flattened());
        while let [origin, later @ ..] = origins {
            (lowest, origins) = (if *origin < lowest { *origin } else { lowest }, later);
        }
        if lowest == NONE { None } else { Some(lowest as usize) }
    }

    /// Whether a load with the tag at `tag_offset` can supply `lane`.
    const fn is_compatible(&self, lane: usize, tag_offset: Option<usize>) -> bool {
        let own = self.tag_offsets[lane];
        own == NONE || matches!(tag_offset, Some(offset) if offset == own as usize)
    }

    /// For a load at `from`, which is no higher than any pending byte: the first tag that its bytes
    /// depend on, and the highest source offset that it supplies with that tag.
    const fn measure_load(&self, from: usize) -> (Option<usize>, usize) {
        let (mut tag_offset, mut highest, mut lane) = (None, from, 0);
        while lane < self.len {
            let mut case_index = 0;
            while case_index < self.case_count {
                let origin = self.origins[case_index][lane] as usize;
                if origin < from + WIDTH {
                    if tag_offset.is_none() && self.tag_offsets[lane] != NONE {
                        tag_offset = Some(self.tag_offsets[lane] as usize);
                    }
                    if origin > highest && self.is_compatible(lane, tag_offset) {
                        highest = origin;
                    }
                }
                case_index += 1;
            }
            lane += 1;
        }
        (tag_offset, highest)
    }
}
