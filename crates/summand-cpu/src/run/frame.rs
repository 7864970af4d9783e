//! One thread's scratch for one phase, and the call into the machine code.

use summand_ir::{Bits, Failure, Item, Kernel};
use summand_runtime::Result;

use super::host::{Host, Requests};
use super::tally::{self, Addition};
use crate::batch::{BATCH, Buffer, Lanes, VECTOR, view_mut};
use crate::emit::Entry;
use crate::grid::Grid;
use crate::particles::Leaver;
use crate::plan::{LIVE, Plan};
use crate::workers::Workers;

/// Batches after which running totals move from the items' precision to `f64`.
const BATCHES_IN_A_TOTAL: usize = 32;

/// What every task of a phase shares.
pub struct Phase<'a> {
    pub kernel: &'a Kernel,
    pub plan: &'a Plan,
    pub entry: Entry,
    pub uniforms: &'a [Bits],
    /// The grids that can be read, by set.
    pub grids: &'a [Option<&'a Grid>],
    pub tables: &'a [&'a mut Vec<Bits>],
    pub workers: &'a Workers,
}

/// What a task leaves for the end of the phase.
pub struct Report {
    pub additions: Vec<Addition>,
    pub failure: Option<Failure>,
}

/// Aligned so that two threads' frames never share a pair of cache lines.
#[repr(align(128))]
pub struct Frame {
    pub bytes: Buffer,
    pub requests: Requests,
    /// Values for a whole block, on their way into the frame.
    pub staging: Buffer,
    /// The nodes of a block that a scatter covered.
    pub covered: Vec<u64>,
    pub leavers: Vec<Leaver>,
    mask: u64,
    batches_in_totals: usize,
    failure: Option<Failure>,
}

impl Phase<'_> {
    /// A frame with this launch's uniforms for each thread that these tasks are worth.
    pub fn frames<'a>(
        &self,
        frames: &'a mut Vec<Frame>,
        tasks: usize,
        items: usize,
    ) -> Result<&'a mut [Frame]> {
        let threads = self.workers.wanted(tasks, items * self.plan.cost());
        while frames.len() < threads {
            frames.push(Frame::new(self.plan)?);
        }
        for frame in &mut frames[..threads] {
            for &(value, place) in &self.plan.uniforms {
                let (Some(offset), ty) = (place, self.kernel[value].ty) else { continue };
                Lanes { offset, ty }.fill(
                    &mut frame.bytes,
                    VECTOR / ty.size(),
                    self.uniforms[value.index()],
                );
            }
        }
        Ok(&mut frames[..threads])
    }
}

impl Frame {
    fn new(plan: &Plan) -> Result<Self> {
        let mut bytes = Buffer::new(plan.frame_bytes)?;
        for total in &plan.totals {
            total.lanes.fill(&mut bytes, BATCH, total.reduce.identity(total.lanes.ty));
        }
        for (patch, plane) in plan
            .patch
            .iter()
            .flat_map(|patch| patch.scattered.iter().map(move |plane| (patch, plane)))
        {
            plane.clear(&mut bytes[plane.offset..][..patch.nodes() * VECTOR]);
        }
        let (requests, staging, covered, leavers) = Default::default();
        Ok(Self {
            bytes,
            requests,
            staging,
            covered,
            leavers,
            mask: 0,
            batches_in_totals: 0,
            failure: None,
        })
    }

    /// Runs the phase on the items of a batch that are in `mask`, which is not empty.
    #[inline]
    #[allow(unsafe_code)]
    pub fn call(
        &mut self,
        phase: &Phase<'_>,
        batch: &mut [u8],
        mask: u64,
        item: impl Fn(usize) -> Item,
    ) {
        if std::mem::replace(&mut self.mask, mask) != mask {
            for (lane, live) in view_mut::<u32>(&mut self.bytes, LIVE, BATCH).iter_mut().enumerate()
            {
                *live = 0u32.wrapping_sub((mask as u32 & 1 << lane != 0).into());
            }
        }
        let live = mask.ilog2() as usize + 1;
        assert!(live <= BATCH && batch.len() >= phase.plan.batch_bytes);
        let mut host = Host { phase, requests: &mut self.requests, live };
        // SAFETY: the code was compiled from this plan. It touches the batch's columns, whose size
        // was just checked, and places that the plan reserved in this frame. Its only computed
        // addresses are of nodes, which `locate` clamps into the patch.
        unsafe {
            (phase.entry)(self.bytes.as_mut_ptr(), batch.as_mut_ptr(), live, (&raw mut host).cast())
        };

        for (lane, fault, detail) in self.requests.failures.drain(..) {
            let failure = Failure {
                item: item(lane),
                set: phase.kernel.set_of(phase.plan.domain),
                fault,
                detail,
            };
            self.failure = Some(self.failure.map_or(failure, |first| first.min(failure)));
        }
        self.batches_in_totals += 1;
        if self.batches_in_totals == BATCHES_IN_A_TOTAL {
            self.empty_totals(phase);
        }
    }

    fn empty_totals(&mut self, phase: &Phase<'_>) {
        self.batches_in_totals = 0;
        for total in &phase.plan.totals {
            let (table, index) = (total.cell.table, phase.uniforms[total.index.index()]);
            if let Some(place) =
                tally::place(phase.kernel, phase.tables[table as usize], total.cell, index)
            {
                let terms = (0..BATCH).map(|lane| (place, total.lanes.get(&self.bytes, lane)));
                self.requests.tally.add(table, place + 1, total.reduce, total.lanes.ty, terms);
            }
            total.lanes.fill(&mut self.bytes, BATCH, total.reduce.identity(total.lanes.ty));
        }
    }

    /// Ends a task.
    pub fn report(&mut self, phase: &Phase<'_>) -> Option<Report> {
        self.empty_totals(phase);
        let report = Report { additions: self.requests.tally.take(), failure: self.failure.take() };
        (report.failure.is_some() || !report.additions.is_empty()).then_some(report)
    }
}
