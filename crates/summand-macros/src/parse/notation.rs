//! What only kernels have: fields, geometry and sums.

use proc_macro2::{Ident, Span};
use syn::{BinOp, Expr as Syntax, Result};

use super::{Parser, unbracketed};
use crate::header::{Header, RelationId, SetId, bare_name, span_of};
use crate::refuse;
use crate::tokens::SUM;
use crate::tree::{Expr, Field, Kind, Node, NodeQuantity, Operator, PairQuantity, Reduce, Sum};

impl Parser<'_> {
    /// The meaning of an expression that involves the header or a sum.
    pub(super) fn notation(&mut self, syntax: &Syntax) -> Result<Option<Expr>> {
        let Some(header) = self.header else { return Ok(None) };
        match syntax {
            Syntax::Index(item) => self.indexed(header, item),
            Syntax::Call(call) => match (bare_name(&call.func), call.args.first()) {
                (Some(name), Some(only)) if call.args.len() == 1 => {
                    self.applied(header, name, only)
                }
                _ => Ok(None),
            },
            _ if let Some(index) = bare_name(syntax).filter(|name| header.binds(name)) => {
                let advice = match header.set_of(index) {
                    Some(_) => {
                        format!("a field is `m[{index}]`, and a node's coordinates are `index(i)`")
                    }
                    None => format!("it goes in `w[{index}]` or `offset({index})`"),
                };
                refuse!(index.span(), "`{index}` is an index and has no value of its own; {advice}")
            }
            _ => Ok(None),
        }
    }

    /// `m[p]`, `w[ip]`, `T[i + e]` or `T[i.at(node)]`.
    fn indexed(&mut self, header: &Header, item: &syn::ExprIndex) -> Result<Option<Expr>> {
        if let Some((relation, span)) = weight(header, item)? {
            return self.of_pair(PairQuantity::Weight, relation, span).map(Some);
        }
        let Some(field) = field(header, item)? else { return Ok(None) };
        let span = field.name.span();
        let node = match unbracketed(&item.index) {
            Syntax::Path(_) => None,
            Syntax::MethodCall(call) => Some(Node::Absolute(self.boxed(&call.args[0])?)),
            shifted => Some(Node::Relative(self.steps(shifted)?)),
        };
        Ok(Some(Kind::Field(field, node).at(span)))
    }

    /// What follows `i` in `i + a - b`.
    fn steps(&mut self, shifted: &Syntax) -> Result<Vec<(Operator, Expr)>> {
        let Syntax::Binary(last) = unbracketed(shifted) else { return Ok(Vec::new()) };
        let mut steps = self.steps(&last.left)?;
        let operator = if matches!(last.op, BinOp::Add(_)) { Operator::Add } else { Operator::Sub };
        steps.push((operator, self.expr(&last.right)?));
        Ok(steps)
    }

    /// A call with one argument.
    fn applied(
        &mut self,
        header: &Header,
        name: &Ident,
        argument: &Syntax,
    ) -> Result<Option<Expr>> {
        let (span, word) = (name.span(), name.to_string());
        let index = bare_name(argument);
        let set = index.and_then(|index| header.set_of(index));
        let relation = index.and_then(|index| header.relation_of(index));
        let of_node = |quantity, set| Ok(Kind::OfNode(quantity, set).at(span));
        let expr = match (word.as_str(), set, relation) {
            (SUM, ..) => self.sum(Reduce::Sum, argument, span),
            ("max", ..) => self.sum(Reduce::Max, argument, span),
            ("min", ..) => self.sum(Reduce::Min, argument, span),
            ("position", Some(set), _) => of_node(NodeQuantity::Position, set),
            ("index", Some(set), _) => of_node(NodeQuantity::Index, set),
            ("on_mesh", Some(set), _) => of_node(NodeQuantity::OnMesh, set),
            ("offset", _, Some(relation)) => self.of_pair(PairQuantity::Offset, relation, span),
            ("grad" | "hessian", ..) if let Syntax::Index(item) = unbracketed(argument) => {
                let quantity =
                    if word == "grad" { PairQuantity::Gradient } else { PairQuantity::Hessian };
                match weight(header, item)? {
                    Some((relation, _)) => self.of_pair(quantity, relation, span),
                    None if field(header, item)?.is_some() => refuse!(
                        span,
                        "`{word}` applies to a weight, not to a field; \
                         the gradient of a node field `T` is `Σ T[i] * grad(w[ip])`"
                    ),
                    None => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        expr.map(Some)
    }

    fn of_pair(&self, quantity: PairQuantity, relation: RelationId, span: Span) -> Result<Expr> {
        if !self.in_sum {
            refuse!(
                span,
                "this has one value for each pair of a particle and a node, so it belongs in a \
                 sum; `Σ` stops at a `+` or a `-`, so bracket a longer term, as in `Σ (a + b)`"
            );
        }
        Ok(Kind::OfPair(quantity, relation).at(span))
    }

    fn sum(&mut self, reduce: Reduce, term: &Syntax, span: Span) -> Result<Expr> {
        if self.in_sum {
            refuse!(span, "sums do not nest; compute this one first, as in `let total = Σ …;`");
        }
        self.in_sum = true;
        let term = self.boxed(term)?;
        self.in_sum = false;
        self.sums += 1;
        Ok(Kind::Sum(Sum { id: self.sums - 1, reduce, term }).at(span))
    }
}

/// The relation of `w[ip]`.
pub(super) fn weight(header: &Header, item: &syn::ExprIndex) -> Result<Option<(RelationId, Span)>> {
    let Some(id) = bare_name(&item.index).and_then(|index| header.relation_of(index)) else {
        return Ok(None);
    };
    let relation = &header.relations[id];
    let (name, index) = (&relation.name, &relation.index);
    if bare_name(&item.expr) != Some(name) {
        let (i, p) = (&header.sets[relation.grid].index, &header.sets[relation.particles].index);
        refuse!(
            span_of(&item.expr),
            "only the basis takes `{index}`, as in `{name}[{index}]`; a field takes `{i}` or `{p}`"
        );
    }
    Ok(Some((id, span_of(&item.expr))))
}

/// The field that a subscript with a set's index reads, at that item or at a computed node.
pub(super) fn field(header: &Header, item: &syn::ExprIndex) -> Result<Option<Field>> {
    let Some(set) = indexed_set(header, &item.index) else { return Ok(None) };
    let Some(name) = bare_name(&item.expr) else {
        let index = &header.sets[set].index;
        refuse!(
            item.bracket_token.span.join(),
            "`{index}` goes straight after the name of a field, as in `state[{index}].J` or \
             `v[{index}][0]`"
        );
    };
    Ok(Some(Field { name: name.clone(), set }))
}

fn indexed_set(header: &Header, key: &Syntax) -> Option<SetId> {
    let mut key = unbracketed(key);
    if let Syntax::MethodCall(call) = key
        && call.method == "at"
        && call.args.len() == 1
    {
        return header.set_of(bare_name(&call.receiver)?);
    }
    while let Syntax::Binary(syn::ExprBinary { left, op: BinOp::Add(_) | BinOp::Sub(_), .. }) = key
    {
        key = unbracketed(left);
    }
    header.set_of(bare_name(key)?)
}
