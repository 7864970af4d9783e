//! Takes moments and spreads one axis at a time.
//!
//! A row and its ramp share their products: going out, `w[k] * (a + k * b)` advances by one
//! addition a step, and coming in, the first moment is the sum of the partial sums.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use summand_ir::{Binary, Value};

use super::lower::Lowering;
use super::{Id, StencilOp};

/// For each of some axes, a row of weights and whether it is ramped.
pub(super) type Weights = Vec<(Vec<Value>, bool)>;

/// A place in the list of operations.
type Vector = usize;

/// What remains to be spread with the weights of the remaining axes, for each of several nodes
/// along the first axis.
type Terms = BTreeMap<Weights, Vec<Option<Vector>>>;

/// The vectors that a stencil step keeps in registers as it goes.
const REGISTERS: usize = 12;

pub(super) struct Program<'a, 'kernel> {
    pub lowering: &'a mut Lowering<'kernel>,
    pub ops: Vec<StencilOp>,
    /// The products of weights that a stage computes for the stencil step.
    products: FxHashMap<Vec<Value>, Id>,
    /// The axes whose weights a gather loads only once.
    axes_in_registers: usize,
    width: usize,
    strides: Vec<usize>,
}

impl<'a, 'kernel> Program<'a, 'kernel> {
    pub fn new(lowering: &'a mut Lowering<'kernel>) -> Self {
        let patch = lowering.patch();
        let (width, strides) =
            (patch.width, (0..patch.dimension).map(|axis| patch.stride(axis)).collect());
        Self {
            lowering,
            ops: Vec::new(),
            products: FxHashMap::default(),
            axes_in_registers: 1,
            width,
            strides,
        }
    }

    fn push(&mut self, op: StencilOp) -> Vector {
        self.ops.push(op);
        self.ops.len() - 1
    }

    fn product(&mut self, weights: &[Value]) -> Id {
        if let Some(&known) = self.products.get(weights) {
            return known;
        }
        let (&last, others) = weights.split_last().expect("a product has a factor");
        let mut id = self.lowering.get(last);
        if !others.is_empty() {
            let others = self.product(others);
            id = self.lowering.binary(Binary::Mul, others, id);
        }
        self.products.insert(weights.to_vec(), id);
        id
    }

    fn broadcast(&mut self, weights: &[Value]) -> Vector {
        let id = self.product(weights);
        let offset = self.lowering.in_frame(id).offset;
        self.push(StencilOp::Broadcast(offset))
    }

    fn add(&mut self, a: Option<Vector>, b: Option<Vector>) -> Option<Vector> {
        a.zip(b).map(|(a, b)| self.push(StencilOp::Add(a, b))).or(a).or(b)
    }

    fn multiply_add(&mut self, a: Vector, b: Vector, sum: Option<Vector>) -> Vector {
        self.push(sum.map_or(StencilOp::Mul(a, b), |sum| StencilOp::Fma(a, b, sum)))
    }

    /// The sum over the stencil of the plane's vectors, under each of these weights.
    pub fn gather(&mut self, plane: usize, wanted: BTreeSet<Weights>) -> BTreeMap<Weights, Vector> {
        let rows: BTreeSet<_> =
            wanted.iter().flat_map(|weights| weights.iter().take(2).map(|row| &row.0)).collect();
        self.axes_in_registers = if rows.len() * self.width <= REGISTERS / 2 { 2 } else { 1 };
        self.contract(plane, &wanted, &mut FxHashMap::default())
    }

    fn contract(
        &mut self,
        offset: usize,
        wanted: &BTreeSet<Weights>,
        held: &mut FxHashMap<Value, Vector>,
    ) -> BTreeMap<Weights, Vector> {
        let Some(axis) = wanted.first().and_then(|weights| weights.len().checked_sub(1)) else {
            return [(Weights::new(), self.push(StencilOp::Node(offset)))].into();
        };
        let inner_wanted = wanted.iter().map(|weights| weights[..axis].to_vec()).collect();
        let mut sums: BTreeMap<Weights, Vector> = BTreeMap::new();
        for step in (0..self.width).rev() {
            let inner = self.contract(offset + step * self.strides[axis], &inner_wanted, held);
            let (mut advanced, mut loaded) = (BTreeSet::new(), FxHashMap::default());
            for weights in wanted {
                let (row, ramp) = &weights[axis];
                let plain = [&weights[..axis], &[(row.clone(), false)]].concat();
                if advanced.insert(plain.clone()) && (step > 0 || !ramp) {
                    let loaded =
                        if axis < self.axes_in_registers { &mut *held } else { &mut loaded };
                    let weight =
                        *loaded.entry(row[step]).or_insert_with(|| self.broadcast(&[row[step]]));
                    let sum = self.multiply_add(
                        inner[&weights[..axis]],
                        weight,
                        sums.get(&plain).copied(),
                    );
                    sums.insert(plain.clone(), sum);
                }
                if *ramp && step > 0 {
                    let moment = self.add(sums.get(weights).copied(), Some(sums[&plain]));
                    sums.extend(moment.map(|moment| (weights.clone(), moment)));
                }
            }
        }
        sums
    }

    /// Adds to the plane each particle's vectors, from these places, under their weights.
    pub fn scatter(&mut self, plane: usize, terms: BTreeMap<Weights, usize>) {
        let mut running: Terms = BTreeMap::new();
        for (weights, place) in terms {
            running.insert(weights, vec![Some(self.push(StencilOp::Vector(place)))]);
        }
        // Several nodes along the first axis go together, and share the other axes' weights.
        let kinds = running.keys().map(|weights| &weights[1..]).collect::<BTreeSet<_>>().len();
        let together = (REGISTERS / (kinds + 1)).clamp(1, self.width);
        let together = self.width.div_ceil(self.width.div_ceil(together));
        for first in (0..self.width).step_by(together) {
            let mut terms = Terms::new();
            let steps = first..self.width.min(first + together);
            for step in steps.clone() {
                for (weights, vectors) in self.advance(&mut running, step, true, Terms::new()) {
                    terms.entry(weights).or_insert_with(|| vec![None; steps.len()])[step - first] =
                        vectors[0];
                }
            }
            self.expand(plane + first * self.strides[0], terms, &[]);
        }
    }

    /// `deferred` are the weights that all terms share, which wait until a node is reached.
    fn expand(&mut self, offset: usize, mut terms: Terms, deferred: &[Value]) {
        let Some((first, vectors)) = terms.first_key_value() else { return };
        if first.is_empty() {
            let weight = (!deferred.is_empty()).then(|| self.broadcast(deferred));
            for (n, vector) in vectors.iter().enumerate() {
                let (Some(vector), offset) = (*vector, offset + n * self.strides[0]) else {
                    continue;
                };
                let node = self.push(StencilOp::Node(offset));
                let sum = self.push(weight.map_or(StencilOp::Add(vector, node), |weight| {
                    StencilOp::Fma(weight, vector, node)
                }));
                self.push(StencilOp::SetNode(offset, sum));
            }
            return;
        }
        let (axis, row) = (self.strides.len() - first.len(), first[0].0.clone());
        let (is_last, count) = (first.len() == 1, vectors.len());
        let is_shared = terms.keys().all(|weights| weights[0].0 == row);
        for (step, &weight) in row.iter().enumerate() {
            let offset = offset + step * self.strides[axis];
            if is_last && !is_shared && deferred.is_empty() {
                // The nodes themselves start the sums.
                let nodes: Vec<usize> = (0..count).map(|n| offset + n * self.strides[0]).collect();
                let start =
                    nodes.iter().map(|&node| Some(self.push(StencilOp::Node(node)))).collect();
                let sums = self.advance(&mut terms, step, true, [(Weights::new(), start)].into());
                for (node, sum) in nodes.into_iter().zip(sums.into_values().flatten().flatten()) {
                    self.push(StencilOp::SetNode(node, sum));
                }
                continue;
            }
            let inner = self.advance(&mut terms, step, !is_shared, Terms::new());
            let deferred: Vec<Value> =
                deferred.iter().copied().chain(is_shared.then_some(weight)).collect();
            self.expand(offset, inner, &deferred);
        }
    }

    /// Adds to `inner` the terms at this step of their first axis, weighted or not. Steps are
    /// taken in order, because each adds the ramped terms to the plain ones.
    fn advance(
        &mut self,
        terms: &mut Terms,
        step: usize,
        weighted: bool,
        mut inner: Terms,
    ) -> Terms {
        let ramps: Vec<_> =
            terms.clone().into_iter().filter(|(weights, _)| step > 0 && weights[0].1).collect();
        for (mut weights, slopes) in ramps {
            weights[0].1 = false;
            let plain = terms.entry(weights).or_insert_with(|| vec![None; slopes.len()]);
            plain
                .iter_mut()
                .zip(slopes)
                .for_each(|(value, slope)| *value = self.add(*value, slope));
        }
        let mut loaded = FxHashMap::default();
        for (weights, vectors) in terms.iter().filter(|(weights, _)| !weights[0].1) {
            let sums =
                inner.entry(weights[1..].to_vec()).or_insert_with(|| vec![None; vectors.len()]);
            for (sum, &vector) in sums.iter_mut().zip(vectors) {
                *sum = match vector {
                    Some(vector) if weighted => {
                        let value = weights[0].0[step];
                        let weight =
                            *loaded.entry(value).or_insert_with(|| self.broadcast(&[value]));
                        Some(self.multiply_add(weight, vector, *sum))
                    }
                    _ => self.add(*sum, vector),
                };
            }
        }
        inner
    }
}
