//! A whole kernel, and the parts of a body that only kernels have.

use proc_macro2::{Ident, Span, TokenStream};

use super::{Expander, Want, allowed_lints, generated, imports, numbered};
use crate::check::{Plan, Range};
use crate::header::{Header, Relation, RelationId, SetId, span_of};
use crate::parse::Kernel;
use crate::tree::{
    Assign, Expr, Kind, Node, NodeQuantity, Operator, PairQuantity, Reduce, Root, Sum,
};

pub fn kernel(header: &Header, kernel: &Kernel, plan: &Plan) -> TokenStream {
    let here = Span::call_site();
    let mut expander = Expander::new(&kernel.locals, None, Some((header, plan)));
    let mut body = expander.filters(kernel);
    let turn = plan.turn.unwrap_or(kernel.statements.len());
    let (first, second) = kernel.statements.split_at(turn);
    body.extend(expander.transfer(header, kernel, first, &plan.domains));
    if !second.is_empty() {
        body.extend(finish(header));
        body.extend(expander.transfer(header, kernel, second, &plan.domains[turn..]));
    }
    let value = kernel.value.as_ref().map(|value| (expander.value(value), value.span));
    body.extend([std::mem::take(&mut expander.hoisted), finish(header)]);
    let launch = match value {
        Some((value, span)) => {
            body.extend(code!(span, private => #private::uniform(); #value));
            code!(span, private => #private::launch_for_value)
        }
        None => code!(here, private => #private::launch),
    };
    let tables = expander.tables.iter().enumerate().map(|(number, place)| {
        let (span, name) = (span_of(place), numbered("table", number, here));
        code!(span => let #name = #place.__table_writable(__real);)
    });
    let (name, bindings, imports, allow) =
        (header.kind.name(), bindings(header, kernel), imports(), allowed_lints());
    code!(here, private => {
        #imports
        let __site = #private::Site { name: #name, file: ::core::file!(), line: ::core::line!() };
        #allow
        let __result = #launch(__site, || { #bindings #(#tables)* #body });
        __result
    })
}

/// Binds the sets, and finds the ambient real.
fn bindings(header: &Header, kernel: &Kernel) -> TokenStream {
    let here = Span::call_site();
    let mut bindings = TokenStream::new();
    for (id, set) in header.sets.iter().enumerate() {
        let writes = |part: &Expr| match &part.kind {
            Kind::Assign(Assign { root: Root::Field(field), .. }) => field.set == id,
            _ => false,
        };
        let (place, span, index) = (&set.place, span_of(&set.place), numbered("set", id, here));
        bindings.extend(match kernel.statements.iter().flat_map(Expr::walk).any(writes) {
            true => code!(span => let #index = (#place).__bind_writable();),
            false => code!(span, private => let #index = #private::bind(&#place);),
        });
    }
    for relation in &header.relations {
        let span = relation.index.span();
        let (i, p) = indices(relation, span);
        bindings.extend(code!(span, private => let (#i, #p) = #private::related((#i, #p));));
        let span = span_of(&header.sets[relation.particles].place);
        let (i, p) = indices(relation, span);
        bindings.extend(code!(span => let #p = #i.holds(#p);));
    }
    let (first, others) =
        (numbered("set", 0, here), (1..header.sets.len()).map(|id| numbered("set", id, here)));
    code!(here => #bindings let __real = #first.precision() #(.or(#others.precision()))*.ambient();)
}

/// The grid's index and the particles'.
fn indices(relation: &Relation, span: Span) -> (Ident, Ident) {
    (numbered("set", relation.grid, span), numbered("set", relation.particles, span))
}

fn finish(header: &Header) -> TokenStream {
    let finish = header.relations.iter().enumerate().map(|(id, relation)| {
        let span = relation.index.span();
        let stencil = numbered("stencil", id, span);
        let (i, p) = indices(relation, span);
        code!(span => #stencil.finish(#p, #i);)
    });
    finish.collect()
}

/// The highest derivative of a basis that the statements use.
fn order(statements: &[Expr], id: RelationId) -> usize {
    let order = |part: &Expr| match part.kind {
        Kind::OfPair(PairQuantity::Gradient, relation) if relation == id => 1,
        Kind::OfPair(PairQuantity::Hessian, relation) if relation == id => 2,
        _ => 0,
    };
    statements.iter().flat_map(Expr::walk).map(order).max().unwrap_or(0)
}

impl Expander<'_> {
    fn filters(&mut self, kernel: &Kernel) -> TokenStream {
        let filters = kernel.filters.iter().enumerate().filter_map(|(id, filter)| {
            let (index, span) = (numbered("set", id, filter.as_ref()?.span), filter.as_ref()?.span);
            let condition = self.condition(filter.as_ref()?);
            Some(code!(span => #index.lazily(); let #index = #index.filtered(#condition);))
        });
        filters.collect()
    }

    /// Takes the weights, and runs statements with them.
    fn transfer(
        &mut self,
        header: &Header,
        kernel: &Kernel,
        statements: &[Expr],
        domains: &[Option<SetId>],
    ) -> TokenStream {
        let mut output = TokenStream::new();
        self.in_basis = true;
        for (id, (relation, basis)) in header.relations.iter().zip(&kernel.bases).enumerate() {
            let (span, value, order) = (basis.span, self.value(basis), order(statements, id));
            let stencil = numbered("stencil", id, span);
            let (i, p) = indices(relation, span);
            output.extend(code!(span, private =>
                #p.lazily();
                let __basis = #p.basis(#value);
                let #stencil = #private::Stencil::new(#p, #i, __basis, #order);
            ));
        }
        self.in_basis = false;
        for (statement, &domain) in statements.iter().zip(domains) {
            self.divides_for = domain;
            let (code, span) = (self.statement(statement), statement.span);
            self.divides_for = None;
            let adds = |part: &Expr| {
                matches!(part.kind, Kind::Assign(Assign { root: Root::Table(..), .. }))
            };
            let start = match domain.map(|set| numbered("set", set, span)) {
                Some(index) => code!(span => #index.statement();),
                None if statement.walk().any(adds) => code!(span, private => #private::once();),
                None => code!(span, private => #private::uniform();),
            };
            output.extend([std::mem::take(&mut self.hoisted), start, code]);
        }
        output
    }

    /// A field, or the geometry of a node or a pair.
    pub(super) fn of_item(&mut self, expr: &Expr) -> TokenStream {
        let span = expr.span;
        let nodes = |set| {
            let index = numbered("set", set, span);
            code!(span, private => #private::nodes(#index))
        };
        match &expr.kind {
            Kind::Field(field, node) => {
                let (index, name) = (numbered("set", field.set, span), &field.name);
                let Some(node) = node else {
                    return code!(span => #index.read(__real, #index.slots.#name));
                };
                let (nodes, node) = (nodes(field.set), self.node(node, span));
                code!(span => ({
                    let __nodes = #nodes;
                    __nodes.read_at(__real, __nodes.slots.#name, #node)
                }))
            }
            Kind::OfNode(quantity, set) => {
                let nodes = nodes(*set);
                match quantity {
                    NodeQuantity::Position => code!(span => #nodes.position(__real)),
                    NodeQuantity::Index => code!(span => #nodes.index()),
                    NodeQuantity::OnMesh => code!(span => #nodes.on_mesh()),
                }
            }
            Kind::OfPair(PairQuantity::Weight, _) => code!(span => __pair.weight()),
            Kind::OfPair(PairQuantity::Gradient, _) => code!(span => __pair.gradient()),
            Kind::OfPair(PairQuantity::Hessian, _) => code!(span => __pair.hessian()),
            Kind::OfPair(PairQuantity::Offset, _) => code!(span => __pair.offset()),
            _ => unreachable!("`expr` sends only fields and geometry here"),
        }
    }

    /// The coordinates of a computed node of `__nodes`.
    fn node(&mut self, node: &Node, span: Span) -> TokenStream {
        let mut coordinates = |expr: &Expr| {
            let value = self.value(expr);
            code!(expr.span => __nodes.coordinates(#value))
        };
        match node {
            Node::Absolute(node) => coordinates(node),
            Node::Relative(steps) => {
                steps.iter().fold(code!(span => __nodes.index()), |from, (operator, step)| {
                    let step = coordinates(step);
                    match operator {
                        Operator::Add => code!(span, private => #private::ops::add(#from, #step)),
                        _ => code!(span, private => #private::ops::sub(#from, #step)),
                    }
                })
            }
        }
    }

    pub(super) fn sum(&mut self, sum: &Sum, want: Want, span: Span) -> TokenStream {
        let (header, plan) = self.kernel.expect("only kernels have sums");
        if let Range::Scatter(relation) = plan.sums[sum.id] {
            self.into_nodes = Some((header.relations[relation].grid, &plan.node_locals[sum.id]));
        }
        let outer = self.divides_for.take();
        let term = self.expr(&sum.term, want);
        (self.divides_for, self.into_nodes) = (outer, None);
        let reduce = match sum.reduce {
            Reduce::Sum => "Sum",
            Reduce::Min => "Min",
            Reduce::Max => "Max",
        };
        let reduce = Ident::new(reduce, generated(span));
        let reduce = code!(span, private => #private::Reduce::#reduce);
        let total = match plan.sums[sum.id] {
            Range::Items => return term,
            Range::Gather(relation) => {
                let stencil = numbered("stencil", relation, span);
                return code!(span => #stencil.gather(#reduce, |__pair| #term));
            }
            Range::Scatter(relation) => {
                let stencil = numbered("stencil", relation, span);
                code!(span => #stencil.scatter(#reduce, |__pair| #term))
            }
            Range::Whole(set) => {
                let index = numbered("set", set, span);
                code!(span => #index.reduce(#reduce, || #term))
            }
        };
        let name = numbered("total", sum.id, span);
        self.hoisted.extend(code!(span => let #name = #total;));
        code!(span => #name)
    }
}
