//! Emits one round of a stage: its loads, stores and transpositions.

use cranelift_codegen::ir::types::F64;
use cranelift_codegen::ir::{InstBuilder, Value};
use rustc_hash::FxHashMap;
use summand_ir::{Bits, Op, Type};

use super::arithmetic::vector_type;
use super::steps::{Emitter, MEMORY};
use crate::batch::VECTOR;
use crate::plan::{Address, Id, Vectors, Work};

/// For how many nodes a loaded value keeps its register. After that it is loaded again.
const KEEP_LOADED: usize = 12;

/// The first item of a round, and twice that: no addressing mode scales by a whole vector.
#[derive(Clone, Copy)]
struct Items {
    lane: Value,
    doubled: Value,
}

struct Round {
    /// The first item of the round.
    lane: Value,
    computed: FxHashMap<Id, Value>,
    /// What was loaded, and for which node of the stage it was last used.
    loaded: FxHashMap<Address, (Value, usize)>,
    unpacked: FxHashMap<Vectors, Vec<Value>>,
}

impl Emitter<'_> {
    pub(super) fn stage(&mut self, ids: &[Id], lane: Value) {
        let items = Items { lane, doubled: self.builder.ins().imul_imm_u(lane, 2) };
        let (computed, loaded, unpacked) = Default::default();
        let mut round = Round { lane, computed, loaded, unpacked };
        for (turn, &id) in ids.iter().enumerate() {
            let node = &self.plan.nodes[id];
            let args: Vec<Value> =
                node.args.iter().map(|&arg| self.operand(&mut round, arg, turn)).collect();
            let value = match node.work {
                Work::Read(address) => self.load(address, node.ty, lane),
                Work::Write(address) => {
                    round.loaded.remove(&address);
                    self.store(address, node.ty, lane, args[0]);
                    continue;
                }
                Work::Copy => args[0],
                Work::Unpack(from, channel) => {
                    round.unpacked.entry(from).or_insert_with(|| self.unpack(from, node.ty, items))
                        [channel]
                }
                Work::Pack(to, reduce) => {
                    for (item, mut vector) in
                        self.transpose(args).into_iter().take(self.plan.lanes).enumerate()
                    {
                        let (base, offset) = self.vector_address(to, items, item);
                        if let Some(reduce) = reduce {
                            let total =
                                self.builder.ins().load(vector_type(node.ty), MEMORY, base, offset);
                            vector = self.combine(reduce, node.ty, total, vector);
                        }
                        self.builder.ins().store(MEMORY, vector, base, offset);
                    }
                    continue;
                }
                _ => self.arithmetic(node, &args),
            };
            if let Some(home) = node.home {
                self.store(Address::Frame(home), node.ty, lane, value);
            }
            round.computed.insert(id, value);
        }
    }

    fn operand(&mut self, round: &mut Round, id: Id, turn: usize) -> Value {
        let node = &self.plan.nodes[id];
        let address = match (round.computed.get(&id), node.home, node.work) {
            (Some(&value), ..) => return value,
            (_, _, Work::Pure(Op::Const(bits))) => return self.constant(node.ty, Bits(bits)),
            (_, Some(home), _) => Address::Frame(home),
            (_, _, Work::Read(address)) => address,
            _ => unreachable!("a value of another stage has a home"),
        };
        let recent = round.loaded.get(&address).filter(|&&(_, used)| turn - used <= KEEP_LOADED);
        let value = recent
            .map(|recent| recent.0)
            .unwrap_or_else(|| self.load(address, node.ty, round.lane));
        round.loaded.insert(address, (value, turn));
        value
    }

    fn address(&mut self, address: Address, ty: Type, lane: Value) -> (Value, i32) {
        match address {
            Address::Batch(offset) => (self.element(self.batch, lane, ty.size()), offset as i32),
            Address::Frame(offset) => (self.element(self.frame, lane, ty.size()), offset as i32),
            Address::Uniform(offset) => (self.frame, offset as i32),
        }
    }

    fn load(&mut self, address: Address, ty: Type, lane: Value) -> Value {
        let (base, offset) = self.address(address, ty, lane);
        if !self.is_half(ty) {
            return self.builder.ins().load(vector_type(ty), MEMORY, base, offset);
        }
        let half = self.builder.ins().load(F64, MEMORY, base, offset);
        let vector = self.builder.ins().scalar_to_vector(vector_type(Type::F64), half);
        self.reinterpret(vector, vector_type(ty))
    }

    fn store(&mut self, address: Address, ty: Type, lane: Value, mut value: Value) {
        let (base, offset) = self.address(address, ty, lane);
        if self.is_half(ty) {
            let halves = self.reinterpret(value, vector_type(Type::F64));
            value = self.builder.ins().extractlane(halves, 0);
        }
        self.builder.ins().store(MEMORY, value, base, offset);
    }

    /// The place of the vector of the round's `item`.
    fn vector_address(
        &mut self,
        vectors: Vectors,
        Items { lane, doubled }: Items,
        item: usize,
    ) -> (Value, i32) {
        match vectors {
            Vectors::Frame(offset) => {
                (self.element(self.frame, doubled, VECTOR / 2), (offset + item * VECTOR) as i32)
            }
            Vectors::Patch(plane) => {
                let first = self.first_node(lane, item);
                (self.element(self.shifted_frame, first, VECTOR), plane as i32)
            }
        }
    }

    fn unpack(&mut self, from: Vectors, ty: Type, items: Items) -> Vec<Value> {
        let rounds = 0..self.plan.lanes;
        let load = |item| {
            let (base, offset) = self.vector_address(from, items, item);
            self.builder.ins().load(vector_type(ty), MEMORY, base, offset)
        };
        let items: Vec<Value> = rounds.map(load).collect();
        self.transpose(items.into_iter().cycle().take(VECTOR / ty.size()).collect())
    }

    /// Transposes a square of two or four vectors.
    fn transpose(&mut self, rows: Vec<Value>) -> Vec<Value> {
        let halves = |emitter: &mut Self, a, b| {
            [[0, 1, 4, 5], [2, 3, 6, 7]].map(|words| emitter.shuffle(a, b, words))
        };
        let quarters = |emitter: &mut Self, a, b| {
            [[0, 4, 1, 5], [2, 6, 3, 7]].map(|words| emitter.shuffle(a, b, words))
        };
        let &[a, b, c, d] = &rows[..] else { return halves(self, rows[0], rows[1]).into() };
        let (first, second) = (quarters(self, a, b), quarters(self, c, d));
        [halves(self, first[0], second[0]), halves(self, first[1], second[1])].concat()
    }
}
