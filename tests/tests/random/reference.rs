//! What a program means, as plain loops that follow the language's guarantees.

use std::array::from_fn;
use std::collections::{BTreeMap, BTreeSet};

use summand_runtime::Escape;

use crate::number::{Number, epsilon};
use crate::program::*;

/// The most that rounding moves one axis's weight or its derivatives by cell, in `EPSILON`s: a
/// dozen operations on numbers near one. Wider splines cancel more.
fn weight_ulps(width: usize) -> f64 {
    if width <= 4 { 8.0 } else { 32.0 }
}

/// Stands for a column, where a sum is stored in none.
const UNTIL_THE_END: usize = usize::MAX;

#[derive(Clone)]
pub struct Item {
    pub fields: Vec<Number>,
    /// The fields on entry to the kernel.
    on_entry: Vec<Number>,
    kept: BTreeMap<Name, Number>,
    /// Whether a particle meets its set's `where`.
    chosen: bool,
    /// Where a particle was when each stencil's weights were taken.
    anchors: BTreeMap<usize, [f64; 3]>,
    /// Whether the user keeps a node active, and the columns that do.
    pinned: bool,
    keepers: BTreeSet<usize>,
}

pub struct World<'a> {
    program: &'a Program,
    pub sets: Vec<BTreeMap<Key, Item>>,
    pub tables: Vec<BTreeMap<Key, Vec<Number>>>,
    uniforms: BTreeMap<Name, Number>,
    /// The columns that were overwritten since their last sum, by grid.
    overwritten: BTreeSet<(usize, usize)>,
    blank: Item,
}

impl<'a> World<'a> {
    pub fn new(program: &'a Program) -> Self {
        let kinds = columns(program.position, program.dimension);
        let numbers = |kinds: &[Kind], row: &[f64]| -> Vec<Number> {
            kinds.iter().zip(row).map(|(kind, &value)| Number::new(kind.ty, value)).collect()
        };
        let zeros = numbers(&kinds, &vec![0.0; kinds.len()]);
        let (kept, anchors, keepers) = Default::default();
        let (fields, on_entry) = (zeros.clone(), zeros);
        let blank = Item { fields, on_entry, kept, chosen: true, anchors, pinned: false, keepers };
        let item =
            |row: &[f64]| Item { fields: numbers(&kinds, row), pinned: true, ..blank.clone() };
        let particles = program.particles.iter().map(|set| &set.1);
        let sets = particles
            .chain(program.grids.iter().map(|grid| &grid.written))
            .map(|rows| rows.iter().map(|(&key, row)| (key, item(row))).collect())
            .collect();
        let table =
            |rows: &Rows| rows.iter().map(|(&key, row)| (key, numbers(&ENTRY, row))).collect();
        let tables = program.tables.iter().map(table).collect();
        let (uniforms, overwritten) = Default::default();
        Self { program, sets, tables, uniforms, overwritten, blank }
    }

    pub fn run(&mut self, kernel: &Kernel) {
        if let Some(grid) = kernel.releases.filter(|&grid| !self.grid(grid).layout.dense) {
            self.sets[grid].values_mut().for_each(|node| node.pinned = false);
            self.drop_inactive(grid);
        }
        for item in self.sets.iter_mut().flat_map(BTreeMap::values_mut) {
            (item.on_entry, item.chosen) = (item.fields.clone(), true);
            item.kept.clear();
        }
        for set in 0..FIRST_GRID {
            let Some(filter) = &kernel.filters[set] else { continue };
            self.each(kernel, set, |run| run.item.chosen = run.value(filter).is_true());
        }
        kernel.statements.iter().for_each(|statement| self.statement(kernel, statement));
        for grid in FIRST_GRID..self.sets.len() {
            self.sets[grid]
                .values_mut()
                .for_each(|node| node.keepers.retain(|&keeper| keeper != UNTIL_THE_END));
            self.drop_inactive(grid);
        }
    }

    fn grid(&self, set: usize) -> &'a Grid {
        &self.program.grids[set - FIRST_GRID]
    }

    fn drop_inactive(&mut self, grid: usize) {
        self.sets[grid].retain(|_, node| node.pinned || !node.keepers.is_empty());
    }

    /// Any node, with zeros if it is not active.
    fn node(&self, grid: usize, index: Key) -> (Key, &Item) {
        let Grid { cells, periodic, .. } = self.grid(grid);
        let key = from_fn(|a| if periodic[a] { index[a].rem_euclid(cells[a]) } else { index[a] });
        (key, self.sets[grid].get(&key).unwrap_or(&self.blank))
    }

    fn start<'w>(
        &'w self,
        kernel: &'w Kernel,
        set: Option<usize>,
        key: Key,
        item: Item,
    ) -> Run<'w> {
        let (locals, additions) = Default::default();
        Run { world: self, kernel, set, key, item, pair: None, locals, additions }
    }

    fn is_chosen(&self, kernel: &Kernel, set: usize, key: Key, item: &Item) -> bool {
        match &kernel.filters[set] {
            Some(filter) if set >= FIRST_GRID => {
                let on_entry = Item { fields: item.on_entry.clone(), ..self.blank.clone() };
                self.start(kernel, Some(set), key, on_entry).value(filter).is_true()
            }
            _ => item.chosen,
        }
    }

    /// Runs `body` for each chosen item. All of them see the world as it was before.
    fn each(&mut self, kernel: &Kernel, set: usize, mut body: impl FnMut(&mut Run<'_>)) {
        let (mut changed, mut additions) = (Vec::new(), Vec::new());
        for (&key, item) in &self.sets[set] {
            if self.is_chosen(kernel, set, key, item) {
                let mut run = self.start(kernel, Some(set), key, item.clone());
                body(&mut run);
                changed.push((key, run.item));
                additions.extend(run.additions);
            }
        }
        self.sets[set].extend(changed);
        self.add(additions);
    }

    fn add(&mut self, additions: Vec<Addition>) {
        for (table, key, column, term) in additions {
            let total = &mut self.tables[table].get_mut(&key).expect("a guarded index")[column];
            *total = total.reduced(Reduce::Sum, term);
        }
    }

    fn statement(&mut self, kernel: &Kernel, statement: &Statement) {
        match statement {
            Statement::Weigh(stencil) => self.weigh(kernel, *stencil),
            Statement::Finish { moved: false, .. } => {}
            Statement::Finish { stencil, .. } => {
                let Stencil { particles, grid, .. } = kernel.stencils[*stencil];
                let grid = self.grid(grid);
                self.each(kernel, particles, |run| {
                    for axis in (0..3).filter(|&axis| grid.periodic[axis]) {
                        let (x, origin) =
                            (&mut run.item.fields[POSITION + axis], grid.origin[axis]);
                        let wrapped = origin + (x.value - origin).rem_euclid(grid.length(axis));
                        *x = Number::new(x.ty, wrapped);
                    }
                });
            }
            Statement::Each { set, actions, overwrites } => {
                self.each(kernel, *set, |run| run.actions(actions));
                self.overwritten.extend(overwrites.iter().map(|&column| (*set, column)));
            }
            Statement::Scatter { sum, reach } => self.scatter(kernel, sum, reach),
            Statement::Reduce { set, reduce, term, ty, name } => {
                let mut total = Number::nothing(*reduce, *ty);
                self.each(kernel, *set, |run| total = total.reduced(*reduce, run.value(term)));
                self.uniforms.insert(*name, total.settled());
            }
            Statement::Uniform(name, value) => {
                let value = self.start(kernel, None, [0; 3], self.blank.clone()).value(value);
                self.uniforms.insert(*name, value.settled());
            }
            Statement::Once(action) => {
                let mut run = self.start(kernel, None, [0; 3], self.blank.clone());
                run.action(action);
                self.add(run.additions);
            }
        }
    }

    fn weigh(&mut self, kernel: &Kernel, stencil: usize) {
        let Stencil { particles, grid, .. } = kernel.stencils[stencil];
        let (grid, escape) = (self.grid(grid), self.program.particles[particles].0);
        self.sets[particles].retain(|_, particle| {
            let mut anchor = [0.0; 3];
            for (axis, x) in particle.fields[POSITION..].iter_mut().enumerate() {
                let low = grid.origin[axis];
                let inside = x.value.clamp(low, low + grid.length(axis));
                if particle.chosen && !grid.periodic[axis] && inside != x.value {
                    match escape {
                        Escape::Remove => return false,
                        Escape::Clamp => *x = Number::new(x.ty, inside),
                        Escape::Fail => unreachable!("such a set is kept inside"),
                    }
                }
                anchor[axis] = x.value;
            }
            particle.anchors.insert(stencil, anchor);
            true
        });
    }

    fn scatter(&mut self, kernel: &Kernel, sum: &Sum, reach: &BTreeMap<usize, Reach>) {
        let Stencil { particles, grid, .. } = kernel.stencils[sum.stencil];
        let mut totals = BTreeMap::new();
        self.each(kernel, particles, |run| {
            for pair in run.pairs(sum.stencil) {
                run.take_in(sum, pair, totals.entry(pair.key).or_insert_with(|| nothing(sum)));
            }
        });
        let unstored = reach.is_empty().then_some((&UNTIL_THE_END, &Reach::Extend));
        for (&column, &reach) in reach.iter().chain(unstored) {
            if self.overwritten.remove(&(grid, column)) || reach == Reach::Replace {
                for node in self.sets[grid].values_mut() {
                    node.keepers.remove(&column);
                }
            }
            for &key in totals.keys() {
                let node = self.sets[grid].entry(key).or_insert_with(|| self.blank.clone());
                node.keepers.insert(column);
            }
        }
        self.drop_inactive(grid);
        for (key, node) in &mut self.sets[grid] {
            let totals = totals.remove(key).unwrap_or_else(|| nothing(sum));
            node.kept.extend(named(sum, totals));
        }
    }
}

fn nothing(sum: &Sum) -> Vec<Number> {
    sum.terms.iter().map(|&(_, ty, _)| Number::nothing(sum.reduce, ty)).collect()
}

fn named(sum: &Sum, totals: Vec<Number>) -> impl Iterator<Item = (Name, Number)> {
    sum.terms.iter().zip(totals).map(|(term, total)| (term.0, total.settled()))
}

/// A table, an entry, a column and a term.
type Addition = (usize, Key, usize, Number);

#[derive(Clone, Copy)]
struct Pair<'a> {
    stencil: Stencil,
    key: Key,
    node: &'a Item,
    /// Cells from the node to the particle.
    distance: [f64; 3],
}

/// One statement on one item.
struct Run<'a> {
    world: &'a World<'a>,
    kernel: &'a Kernel,
    set: Option<usize>,
    key: Key,
    item: Item,
    pair: Option<Pair<'a>>,
    locals: BTreeMap<Name, Number>,
    additions: Vec<Addition>,
}

impl<'a> Run<'a> {
    fn actions(&mut self, actions: &[Action]) {
        actions.iter().for_each(|action| self.action(action));
    }

    fn action(&mut self, action: &Action) {
        match action {
            Action::Let(name, value) => drop(self.locals.insert(*name, self.value(value))),
            Action::Keep(name, value) => {
                self.item.kept.insert(*name, self.value(value).settled());
            }
            Action::Store(column, value) => self.item.fields[*column] = self.value(value).settled(),
            Action::Add { table, column, index, value } => {
                let key = self.key(std::slice::from_ref(index));
                self.additions.push((*table, key, *column, self.value(value)));
            }
            Action::If(test, first, second) => {
                self.actions(if self.value(test).is_true() { first } else { second });
            }
            Action::Repeat { counter, count, body } => {
                for round in 0..self.value(count).value as i32 {
                    self.locals.insert(*counter, Number::new(Type::I32, round.into()));
                    self.actions(body);
                }
            }
            Action::Gather(sum) => {
                let mut totals = nothing(sum);
                for pair in self.pairs(sum.stencil) {
                    if self.world.is_chosen(self.kernel, pair.stencil.grid, pair.key, pair.node) {
                        self.take_in(sum, pair, &mut totals);
                    }
                }
                self.locals.extend(named(sum, totals));
            }
        }
    }

    fn take_in(&mut self, sum: &Sum, pair: Pair<'a>, totals: &mut [Number]) {
        self.pair = Some(pair);
        self.actions(&sum.prelude);
        for (total, (_, _, term)) in totals.iter_mut().zip(&sum.terms) {
            *total = total.reduced(sum.reduce, self.value(term));
        }
        self.pair = None;
    }

    /// The nodes whose distance in cells is at least minus half the width, and less than half.
    fn pairs(&self, number: usize) -> Vec<Pair<'a>> {
        let (stencil, x) = (self.kernel.stencils[number], self.item.anchors[&number]);
        let grid = self.world.grid(stencil.grid);
        let mut nodes = vec![([0; 3], [0.0; 3])];
        for axis in 0..self.world.program.dimension {
            let cells = (x[axis] - grid.origin[axis]) / grid.spacing;
            let last = (cells + stencil.width as f64 / 2.0).floor() as i32;
            let along = |(mut index, mut distance): (Key, [f64; 3])| {
                (last + 1 - stencil.width as i32..=last).map(move |node| {
                    (index[axis], distance[axis]) = (node, cells - f64::from(node));
                    (index, distance)
                })
            };
            nodes = nodes.into_iter().flat_map(along).collect();
        }
        let pair = |(index, distance)| {
            let (key, node) = self.world.node(stencil.grid, index);
            Pair { stencil, key, node, distance }
        };
        nodes.into_iter().map(pair).collect()
    }

    fn member(&self, set: usize) -> (Key, &Item) {
        match self.pair {
            Some(pair) if self.set != Some(set) => (pair.key, pair.node),
            _ => (self.key, &self.item),
        }
    }

    fn key(&self, index: &[Expr]) -> Key {
        from_fn(|axis| index.get(axis).map_or(0, |index| self.value(index).value as i32))
    }

    fn value(&self, expr: &Node) -> Number {
        let world = self.world;
        match expr {
            Node::Literal(ty, value) | Node::Captured(ty, value) => Number::new(*ty, *value),
            Node::Local(name) => self.locals[name],
            Node::Kept(None, name, _) => world.uniforms[name],
            // A node that was not active when the local was set reads it as zero.
            Node::Kept(Some(set), name, ty) => {
                self.member(*set).1.kept.get(name).copied().unwrap_or(Number::new(*ty, 0.0))
            }
            Node::Field { set, column } => self.member(*set).1.fields[*column],
            Node::FieldAt { grid, column, index } => {
                world.node(*grid, self.key(index)).1.fields[*column]
            }
            Node::Index { grid, axis } => {
                Number::new(Type::I32, self.member(*grid).0[*axis].into())
            }
            Node::Entry { table, column, index } => {
                world.tables[*table][&self.key(std::slice::from_ref(index))][*column].settled()
            }
            Node::Weight(axes) => self.weight(axes),
            Node::Offset(axis) => {
                let Pair { stencil, distance, .. } = self.pair.expect("an offset is in a sum");
                let spacing = world.grid(stencil.grid).spacing;
                // A device may take it as the difference of two distances from the first node.
                let size = 2.0 * stencil.width as f64 * spacing;
                Number { size, ..Number::new(world.program.position, -distance[*axis] * spacing) }
            }
            Node::Unary(op, a) => self.value(a).unary(*op),
            Node::Cast(ty, a) => self.value(a).cast(*ty),
            Node::Binary(op, a, b) => self.value(a).binary(*op, self.value(b)),
            Node::Select(test, a, b) | Node::If(test, a, b) => {
                self.value(if self.value(test).is_true() { a } else { b })
            }
        }
    }

    fn weight(&self, axes: &[usize]) -> Number {
        let Pair { stencil, distance, .. } = self.pair.expect("a weight is in a sum");
        let (ty, spacing) = (self.world.program.position, self.world.grid(stencil.grid).spacing);
        let factor = |axis: usize| {
            let order = axes.iter().filter(|&&along| along == axis).count();
            let scale = spacing.powi(-(order as i32));
            let value = spline(stencil.width, order, distance[axis]) * scale;
            let error = weight_ulps(stencil.width) * epsilon(ty) * scale;
            Number { error, ..Number::new(ty, value) }
        };
        (1..self.world.program.dimension)
            .fold(factor(0), |product, axis| product.binary(Binary::Mul, factor(axis)))
    }
}

/// A derivative of the centred B-spline, continuous from the right, as a sum of truncated powers.
///
/// Distances have few bits, so all but the last division is exact.
fn spline(width: usize, order: usize, distance: f64) -> f64 {
    let Some(degree) = (width - 1).checked_sub(order) else { return 0.0 };
    let factorial = |n: usize| (1..=n).product::<usize>() as f64;
    let term = |k: usize| {
        let past_knot = distance + width as f64 / 2.0 - k as f64;
        let choices = factorial(width) / (factorial(k) * factorial(width - k));
        let power = if past_knot < 0.0 { 0.0 } else { past_knot.powi(degree as i32) };
        (-1f64).powi(k as i32) * choices * power
    };
    (0..=width).map(term).sum::<f64>() / factorial(degree)
}
