//! Emits a plan's steps: its control flow, and the loops over particles that walk their stencils.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::FunctionBuilder;
use summand_ir::Type;

use super::Target;
use super::arithmetic::{scalar_type, vector_type};
use crate::batch::{BATCH, VECTOR};
use crate::plan::{Patch, Plan, StencilOp, Step};

/// Odd, so that it visits every lane of a batch.
const SCATTER_STRIDE: i64 = 7;

/// Every access lies in the frame or the batch.
pub(super) const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();

pub(super) struct Emitter<'a> {
    pub builder: FunctionBuilder<'a>,
    pub target: &'a Target,
    pub plan: &'a Plan,
    pub frame: Value,
    pub batch: Value,
    live: Value,
    host: Value,
    /// The frame, moved on by the distance from a stencil's first node to its current one.
    pub shifted_frame: Value,
}

pub(super) fn emit<'a>(mut builder: FunctionBuilder<'a>, target: &'a Target, plan: &'a Plan) {
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let &[frame, batch, live, host] = builder.block_params(entry) else {
        unreachable!("the signature has four words")
    };
    let mut emitter =
        Emitter { builder, target, plan, frame, batch, live, host, shifted_frame: frame };
    emitter.steps(&plan.steps);
    emitter.builder.ins().return_(&[]);
    emitter.builder.seal_all_blocks();
    emitter.builder.finalize(target.isa.frontend_config());
}

impl<'a> Emitter<'a> {
    pub fn patch(&self) -> &'a Patch {
        self.plan.patch.as_ref().expect("a phase with sums has a patch")
    }

    /// `base + index * size`, in the form that becomes an addressing mode.
    pub fn element(&mut self, base: Value, index: Value, size: usize) -> Value {
        let offset = self.builder.ins().ishl_imm_u(index, i64::from(size.ilog2()));
        self.builder.ins().iadd(base, offset)
    }

    /// Runs `body` with a counter that starts at 0 and goes up by `step`, while it is below `end`.
    fn count(&mut self, step: usize, end: Value, body: impl FnOnce(&mut Self, Value)) {
        let (head, exit) = (self.builder.create_block(), self.builder.create_block());
        let counter = self.builder.append_block_param(head, I64);
        let zero = self.builder.ins().iconst(I64, 0);
        self.builder.ins().jump(head, &[zero.into()]);
        self.builder.switch_to_block(head);
        body(self, counter);
        let next = self.builder.ins().iadd_imm_u(counter, step as i64);
        let more = self.builder.ins().icmp(IntCC::UnsignedLessThan, next, end);
        self.builder.ins().brif(more, head, &[next.into()], exit, &[]);
        self.builder.switch_to_block(exit);
    }

    /// Goes on if `condition` is not zero, and returns the block that is reached otherwise.
    fn unless_zero(&mut self, condition: Value) -> Block {
        let (then, otherwise) = (self.builder.create_block(), self.builder.create_block());
        self.builder.ins().brif(condition, then, &[], otherwise, &[]);
        self.builder.switch_to_block(then);
        otherwise
    }

    fn continue_in(&mut self, block: Block) {
        self.builder.ins().jump(block, &[]);
        self.builder.switch_to_block(block);
    }

    /// Whether a mask has a lane, among those that the stages compute.
    fn any(&mut self, mask: usize) -> Value {
        let (found, zero) = (self.builder.declare_var(I64), self.builder.ins().iconst(I64, 0));
        self.builder.def_var(found, zero);
        self.count(self.plan.lanes, self.live, |emitter, lane| {
            let address = emitter.element(emitter.frame, lane, 4);
            for pair in 0..emitter.plan.lanes / 2 {
                let lanes =
                    emitter.builder.ins().load(I64, MEMORY, address, (mask + 8 * pair) as i32);
                let so_far = emitter.builder.use_var(found);
                let so_far = emitter.builder.ins().bor(so_far, lanes);
                emitter.builder.def_var(found, so_far);
            }
        });
        self.builder.use_var(found)
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Stage(ids) => {
                    self.count(self.plan.lanes, self.live, |emitter, lane| emitter.stage(ids, lane))
                }
                Step::Any { mask, body } => {
                    let any = self.any(*mask);
                    let after = self.unless_zero(any);
                    self.steps(body);
                    self.continue_in(after);
                }
                Step::Loop { head, mask, body } => {
                    let top = self.builder.create_block();
                    self.continue_in(top);
                    self.steps(head);
                    let any = self.any(*mask);
                    let after = self.unless_zero(any);
                    self.steps(body);
                    self.builder.ins().jump(top, &[]);
                    self.builder.switch_to_block(after);
                }
                Step::EachNode { steps, body } => {
                    self.each_node(&steps[..self.patch().dimension], body)
                }
                Step::Stencil { mask, ops } => self.each_particle(*mask, ops),
                Step::Call(call) => {
                    let signature = self.builder.import_signature(self.target.signature(3));
                    let callee = self.builder.ins().iconst(I64, crate::run::host_entry() as i64);
                    let call = self.builder.ins().iconst(I64, *call as i64);
                    self.builder.ins().call_indirect(
                        signature,
                        callee,
                        &[self.host, self.frame, call],
                    );
                }
            }
        }
    }

    fn each_particle(&mut self, mask: Option<usize>, ops: &[StencilOp]) {
        // Neighbours in a batch tend to share nodes, and each would wait for the other's stores.
        // So a full batch is scattered in strides.
        let scatters = ops.iter().any(|op| matches!(op, StencilOp::SetNode(..)));
        let stride = scatters.then(|| {
            let [stride, one] =
                [SCATTER_STRIDE, 1].map(|stride| self.builder.ins().iconst(I64, stride));
            let is_full = self.builder.ins().icmp_imm_u(IntCC::Equal, self.live, BATCH as i64);
            self.builder.ins().select(is_full, stride, one)
        });
        self.count(1, self.live, |emitter, turn| {
            let particle = stride.map_or(turn, |stride| {
                let place = emitter.builder.ins().imul(turn, stride);
                emitter.builder.ins().band_imm_u(place, BATCH as i64 - 1)
            });
            let after = mask.map(|mask| {
                let address = emitter.element(emitter.frame, particle, 4);
                let chosen = emitter.builder.ins().load(I8, MEMORY, address, mask as i32);
                emitter.unless_zero(chosen)
            });
            emitter.stencil(ops, particle);
            after.into_iter().for_each(|after| emitter.continue_in(after));
        });
    }

    fn each_node(&mut self, steps: &[usize], body: &[Step]) {
        let Some((&place, inner)) = steps.split_last() else { return self.steps(body) };
        let (patch, outer) = (self.patch(), self.shifted_frame);
        let width = self.builder.ins().iconst(I64, patch.width as i64);
        self.count(1, width, |emitter, step| {
            let real = emitter.builder.ins().fcvt_from_sint(scalar_type(patch.ty), step);
            let lanes = emitter.builder.ins().splat(vector_type(patch.ty), real);
            emitter.builder.ins().store(MEMORY, lanes, emitter.frame, place as i32);
            let distance = emitter.builder.ins().imul_imm_u(step, patch.stride(inner.len()) as i64);
            emitter.shifted_frame = emitter.builder.ins().iadd(outer, distance);
            emitter.each_node(inner, body);
        });
        self.shifted_frame = outer;
    }

    /// The number in the patch of the first node of the particle `ahead` places after this one.
    pub fn first_node(&mut self, particle: Value, ahead: usize) -> Value {
        let patch = self.patch();
        let address = self.element(self.frame, particle, patch.ty.size());
        self.builder.ins().uload16(
            I64,
            MEMORY,
            address,
            (patch.start + ahead * patch.ty.size()) as i32,
        )
    }

    fn stencil(&mut self, ops: &[StencilOp], particle: Value) {
        let (patch, first) = (self.patch(), self.first_node(particle, 0));
        let (nodes, vectors) =
            (self.element(self.frame, first, VECTOR), self.element(self.frame, particle, VECTOR));
        let scalars = self.element(self.frame, particle, patch.ty.size());
        let (vector, fma) = (vector_type(patch.ty), self.target.has_fma());
        let mut values: Vec<Value> = Vec::with_capacity(ops.len());
        for &op in ops {
            let ins = self.builder.ins();
            values.push(match op {
                StencilOp::Vector(offset) => ins.load(vector, MEMORY, vectors, offset as i32),
                StencilOp::Node(offset) => ins.load(vector, MEMORY, nodes, offset as i32),
                StencilOp::Broadcast(offset) => {
                    let scalar = ins.load(scalar_type(patch.ty), MEMORY, scalars, offset as i32);
                    self.builder.ins().splat(vector, scalar)
                }
                StencilOp::Add(a, b) => ins.fadd(values[a], values[b]),
                StencilOp::Mul(a, b) => ins.fmul(values[a], values[b]),
                StencilOp::Fma(a, b, c) if fma => ins.fma(values[a], values[b], values[c]),
                StencilOp::Fma(a, b, c) => {
                    let product = ins.fmul(values[a], values[b]);
                    self.builder.ins().fadd(product, values[c])
                }
                StencilOp::SetNode(offset, value) | StencilOp::SetVector(offset, value) => {
                    let base = if matches!(op, StencilOp::SetNode(..)) { nodes } else { vectors };
                    ins.store(MEMORY, values[value], base, offset as i32);
                    values[value]
                }
                StencilOp::Occupy => {
                    let one = ins.iconst(I8, 1);
                    let address = self.builder.ins().iadd(self.frame, first);
                    self.builder.ins().store(MEMORY, one, address, patch.occupied as i32);
                    one
                }
            });
        }
    }

    /// Whether a value of this type fills only the low half of its register.
    pub fn is_half(&self, ty: Type) -> bool {
        self.plan.lanes * ty.size() < VECTOR
    }
}
