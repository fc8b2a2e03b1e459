//! Follows never-written bits from the load that read them to where they matter.
//!
//! The load itself cannot be the finding. Rust copies padding and `MaybeUninit` bytes, and LLVM
//! widens loads and hoists them above the test that guards them. So each register has a shadow of
//! its unknown bits. An instruction with an unknown input is run again with other values in those
//! bits, and the bits of its results that changed are unknown in turn. That needs no rule for each
//! instruction, and never marks a bit that does not depend on them.

use std::array;

use crate::alu::Operation;
use crate::program::{Pc, Role, Use, Value};
use crate::registers::{LANES, Mask, Registers, Row, Words, lanes};

/// Where an unknown value came from. It is laid out so that a word of shared or local memory can
/// keep its own unknown bytes in the same `u32`, where 0 says that all four are written.
pub(crate) mod mark {
    use super::Pc;

    /// A bit for each unknown byte.
    pub(crate) const BYTES: u32 = 0xF;
    /// The value has been through arithmetic, so it is no copy of padding.
    pub(crate) const COMPUTED: u32 = 1 << 4;
    /// It was shuffled from a lane that took no part.
    pub(crate) const ABSENT: u32 = 1 << 5;
    const ORIGIN_SHIFT: u32 = 8;

    pub(crate) fn from(origin: Pc) -> u32 {
        (origin + 1) << ORIGIN_SHIFT
    }

    /// The step that first read it, if any has.
    pub(crate) fn origin(mark: u32) -> Option<Pc> {
        (mark >> ORIGIN_SHIFT).checked_sub(1)
    }

    /// The bits of the bytes that a mark names.
    pub(crate) fn bits(mark: u32) -> u32 {
        u32::from_le_bytes(std::array::from_fn(|byte| (mark >> byte & 1) as u8 * 0xFF))
    }

    /// The bytes that a store of a value with this mark and these unknown bits leaves unknown.
    ///
    /// Memory has one mark for a byte, so one in which a bit-field has been set counts as written.
    pub(crate) fn bytes(mark: u32, bits: u32) -> u32 {
        let least = if mark & (COMPUTED | ABSENT) == 0 {
            0xFF
        } else {
            1
        };
        let bytes = bits.to_le_bytes();
        (0..4).map(|at| u32::from(bytes[at] >= least) << at).sum()
    }
}

/// What is tried in the unknown bits: the ends of the unsigned range, and large positive and
/// negative values whether read as integers or as floats.
const PROBES: [u64; 4] = [0, 0x7E7E_7E7E_7E7E_7E7E, u64::MAX, 0xFA81_8181_FA81_8181];

/// One row's unknown bits. A predicate has a word for each lane here, like any other.
#[derive(Clone, Default)]
pub(crate) struct Unknown {
    pub(crate) bits: Words,
    pub(crate) marks: Words,
}

impl Unknown {
    pub(crate) fn lanes(&self) -> Mask {
        (0..LANES).fold(0, |all, lane| all | u32::from(self.bits[lane] != 0) << lane)
    }
}

/// The unknown bits of one warp's registers in one function.
#[derive(Default)]
pub(crate) struct Shadow {
    /// For each row up to the last that has had any, the lanes with unknown bits.
    lanes: Vec<Mask>,
    rows: Vec<Unknown>,
    /// How many rows have any. While it is 0 the interpreter does nothing for this check.
    count: u32,
}

impl Shadow {
    #[inline(always)]
    pub(crate) fn is_clear(&self) -> bool {
        self.count == 0
    }

    pub(crate) fn clear_all(&mut self) {
        self.lanes.fill(0);
        self.count = 0;
    }

    /// The lanes in which a row has unknown bits.
    #[inline]
    pub(crate) fn lanes(&self, row: Row) -> Mask {
        self.lanes.get(row.0 as usize).copied().unwrap_or(0)
    }

    /// A row's unknown bits in one lane, and their mark.
    pub(crate) fn get(&self, row: Row, lane: usize) -> (u32, u32) {
        if self.lanes(row) >> lane & 1 == 0 {
            return (0, 0);
        }
        let row = &self.rows[row.0 as usize];
        (row.bits[lane], row.marks[lane])
    }

    fn set_lanes(&mut self, row: Row, lanes: Mask) {
        if let Some(old) = self.lanes.get_mut(row.0 as usize) {
            self.count = self.count + u32::from(lanes != 0) - u32::from(*old != 0);
            *old = lanes;
        }
    }

    /// Makes a row known in the `active` lanes.
    #[inline]
    pub(crate) fn clear(&mut self, row: Row, active: Mask) {
        self.set_lanes(row, self.lanes(row) & !active);
    }

    pub(crate) fn set(&mut self, row: Row, unknown: &Unknown, active: Mask) {
        let (index, marked) = (row.0 as usize, unknown.lanes() & active);
        if marked != 0 && index >= self.rows.len() {
            self.rows.resize_with(index + 1, Unknown::default);
            self.lanes.resize(index + 1, 0);
        }
        for lane in lanes(marked) {
            self.rows[index].bits[lane] = unknown.bits[lane];
            self.rows[index].marks[lane] = unknown.marks[lane];
        }
        self.set_lanes(row, self.lanes(row) & !active | marked);
    }

    /// The lanes in which any row of a register has unknown bits.
    #[inline]
    pub(crate) fn lanes_of(&self, value: Value) -> Mask {
        rows(value).fold(0, |all, row| all | self.lanes(row))
    }

    #[inline]
    pub(crate) fn clear_value(&mut self, value: Value, active: Mask) {
        rows(value).for_each(|row| self.clear(row, active));
    }

    /// A register's unknown bits in one lane, and their mark.
    pub(crate) fn get_value(&self, value: Value, lane: usize) -> (u64, u32) {
        let halves = rows(value).map(|row| self.get(row, lane));
        (halves.zip([0, 32])).fold((0, 0), |(all, marks), ((bits, mark), shift)| {
            (all | u64::from(bits) << shift, stronger(marks, mark))
        })
    }

    /// Runs an operation that has unknown inputs in the `marked` lanes, which are among `active`.
    pub(crate) fn probe(
        &mut self,
        registers: &mut Registers,
        (operation, moves): (&Operation, bool),
        uses: &[Use],
        (active, marked): (Mask, Mask),
    ) {
        let with = |role| uses.iter().filter(move |found| found.role == role);
        let mut marks = [0; LANES];
        let inputs: Vec<_> = with(Role::Input)
            .map(|&Use { value, .. }| {
                let mut unknown = [0; LANES];
                for lane in lanes(self.lanes_of(value) & marked) {
                    let (bits, mark) = self.get_value(value, lane);
                    (unknown[lane], marks[lane]) = (bits, stronger(marks[lane], mark));
                }
                (value, read(registers, value), unknown)
            })
            .collect();

        let carry = registers.carry;
        let mut results = Vec::new();
        for probe in 0..=PROBES.len() {
            for (index, (value, real, unknown)) in inputs.iter().enumerate() {
                // The last probe copies a neighbour, which is what can make two values equal.
                let neighbour = &inputs[(index ^ 1).min(inputs.len() - 1)].1;
                let tried = array::from_fn(|lane| {
                    let other = match probe < PROBES.len() {
                        true => PROBES[(probe + index) % PROBES.len()],
                        false => neighbour[lane],
                    };
                    real[lane] & !unknown[lane] | other & unknown[lane]
                });
                write(registers, *value, &tried, marked);
            }
            operation.run(registers, marked);
            results.extend(with(Role::Output).map(|output| read(registers, output.value)));
            registers.carry = carry;
        }
        for (value, real, _) in &inputs {
            write(registers, *value, real, marked);
        }
        operation.run(registers, active);

        let marks = marks.map(|mark| if moves { mark } else { mark | mark::COMPUTED });
        let outputs = with(Role::Output).count();
        for (index, &Use { value, .. }) in with(Role::Output).enumerate() {
            let real = read(registers, value);
            let mut changed = [0; LANES];
            for tried in results.iter().skip(index).step_by(outputs) {
                lanes(marked).for_each(|lane| changed[lane] |= tried[lane] ^ real[lane]);
            }
            for (row, shift) in rows(value).zip([0, 32]) {
                let bits = changed.map(|bits| (bits >> shift) as u32);
                self.set(row, &Unknown { bits, marks }, active);
            }
        }
    }
}

/// Of two marks, the one to report: a computed value's, or else the first.
pub(crate) fn stronger(first: u32, second: u32) -> u32 {
    let second_wins = first == 0 || second & !first & mark::COMPUTED != 0;
    if second_wins { second } else { first }
}

#[inline]
fn rows(value: Value) -> impl Iterator<Item = Row> {
    (0..value.bits.div_ceil(32)).map(move |half| Row(value.row.0 + half))
}

fn read(registers: &Registers, value: Value) -> [u64; LANES] {
    array::from_fn(|lane| registers.lane(value.row, value.bits, lane))
}

fn write(registers: &mut Registers, value: Value, values: &[u64; LANES], active: Mask) {
    for lane in lanes(active) {
        if registers.lane(value.row, value.bits, lane) != values[lane] {
            registers.set_lane(value.row, value.bits, lane, values[lane]);
        }
    }
}
