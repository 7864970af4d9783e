//! What the machine code asks the host to do for a batch: all that takes a computed address.

use std::ffi::c_void;

use summand_ir::{Bits, Fault};

use super::frame::Phase;
use super::tally::Tally;
use crate::batch::{BATCH, Lanes, ones, view};
use crate::plan::Call;

/// What calls leave behind.
#[derive(Default)]
pub struct Requests {
    pub tally: Tally,
    /// The lane, the fault and its detail.
    pub failures: Vec<(usize, Fault, i64)>,
    /// The lanes to remove.
    pub removed: u64,
}

pub struct Host<'a> {
    pub phase: &'a Phase<'a>,
    pub requests: &'a mut Requests,
    pub live: usize,
}

/// The address of the function that the machine code calls with its host, its frame and a number.
pub fn host_entry() -> usize {
    #[allow(unsafe_code)]
    unsafe extern "C" fn entry(host: *mut c_void, frame: *mut u8, call: usize) {
        // SAFETY: these are the pointers that `Frame::call` passed in, and the machine code does
        // not use them while it waits.
        let host = unsafe { &mut *host.cast::<Host<'_>>() };
        // SAFETY: as above, and a frame has the plan's size.
        let frame = unsafe { std::slice::from_raw_parts_mut(frame, host.phase.plan.frame_bytes) };
        host.serve(frame, call);
    }
    entry as *const () as usize
}

impl Host<'_> {
    /// The place of each lane's entry in a table. A negative index lands beyond any table.
    fn entries(&self, frame: &[u8], table: u32, index: Lanes) -> [usize; BATCH] {
        let stride = self.phase.kernel.tables[table as usize].components.len();
        let indices = view::<u32>(frame, index.offset, BATCH);
        std::array::from_fn(|lane| indices[lane] as usize * stride)
    }

    fn serve(&mut self, frame: &mut [u8], call: usize) {
        let Phase { plan, tables, grids, .. } = *self.phase;
        let (call, mask) = &plan.calls[call];
        let mask = view::<u32>(frame, *mask, self.live)
            .iter()
            .rev()
            .fold(0, |mask, lane| mask << 1 | u64::from(lane & 1));
        match call {
            Call::Fetch { table, index, results } => {
                let (scalars, entries) =
                    (&*tables[*table as usize], self.entries(frame, *table, *index));
                for &(component, lanes) in results {
                    let scalar =
                        |lane: usize| scalars.get(entries[lane] + component as usize).copied();
                    lanes.set_all(frame, |lane| scalar(lane).unwrap_or_default());
                }
            }
            Call::LoadAt { set, index, results } => {
                let grid = grids[*set as usize].expect("a grid that is read is lent to the phase");
                let mut find = grid.finder();
                for lane in ones(mask) {
                    let node = std::array::from_fn(|axis| {
                        index.get(axis).map_or(0, |index| index.get(frame, lane).0 as i32)
                    });
                    let found = find(node);
                    for &(component, lanes) in results {
                        let mut value = [Bits(0)];
                        if let Some((data, number)) = found {
                            grid.columns.read(data, number, component as usize, &mut value);
                        }
                        lanes.set(frame, lane, value[0]);
                    }
                }
            }
            Call::Accumulate { table, reduce, index, terms } => {
                let (size, entries) =
                    (tables[*table as usize].len(), self.entries(frame, *table, *index));
                for &(component, lanes) in terms {
                    let term =
                        |lane: usize| (entries[lane] + component as usize, lanes.get(frame, lane));
                    let terms = ones(mask).map(term).filter(|term| term.0 < size);
                    self.requests.tally.add(*table, size, *reduce, lanes.ty, terms);
                }
            }
            Call::Fail { fault, detail } => {
                let detail =
                    |lane| detail.map_or(0, |detail| i64::from(detail.get(frame, lane).0 as i32));
                self.requests.failures.extend(ones(mask).map(|lane| (lane, *fault, detail(lane))));
            }
            Call::Remove => self.requests.removed |= mask,
        }
    }
}
