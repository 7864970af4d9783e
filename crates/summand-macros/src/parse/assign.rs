//! Assignments to locals, fields and tables.

use proc_macro2::Span;
use quote::quote;
use syn::{Expr as Syntax, Result};

use super::{Parser, notation, unbracketed};
use crate::header::{bare_name, span_of};
use crate::refuse;
use crate::tree::{Assign, Expr, Kind, Let, Operator, Root, Step};

impl Parser<'_> {
    pub(super) fn assign(
        &mut self,
        place: &Syntax,
        operator: Option<(Operator, Span)>,
        value: &Syntax,
    ) -> Result<Expr> {
        let value = self.boxed(value)?;
        self.store(place, operator, value)
    }

    fn store(
        &mut self,
        place: &Syntax,
        operator: Option<(Operator, Span)>,
        value: Box<Expr>,
    ) -> Result<Expr> {
        let span = span_of(place);
        if let (Syntax::Tuple(places), None) = (unbracketed(place), operator) {
            return self.store_each(places, value);
        }
        let (root, path) = self.place_of(place)?;
        if matches!(root, Root::Table(..))
            && !matches!(operator, Some((Operator::Add | Operator::Sub, _)))
        {
            refuse!(
                span,
                "many particles or nodes may reach one entry of a table, so a kernel can only add \
                 to it; write `+=` or `-=`, and call `clear` on the table before"
            );
        }
        Ok(Kind::Assign(Assign { root, path, operator, value }).at(span))
    }

    /// `(a, b) = value`.
    fn store_each(&mut self, places: &syn::ExprTuple, value: Box<Expr>) -> Result<Expr> {
        let span = places.paren_token.span.join();
        let binds: Vec<_> = places.elems.iter().map(|_| self.temporary(false)).collect();
        let names = binds.iter().map(|&id| &self.locals[id].name);
        let unpack = Let { pattern: quote!((#(#names,)*)), binds: binds.clone(), ty: None, value };
        let mut statements = vec![Kind::Let(unpack).at(span)];
        for (place, id) in places.elems.iter().zip(binds) {
            if !matches!(place, Syntax::Infer(_)) {
                statements.push(self.store(
                    place,
                    None,
                    Kind::Local(id).at(span_of(place)).into(),
                )?);
            }
        }
        Ok(Kind::Block(statements, None).at(span))
    }

    fn place_of(&mut self, place: &Syntax) -> Result<(Root, Vec<Step>)> {
        let (place, span) = (unbracketed(place), span_of(place));
        if let Some(root) = self.root_of(place)? {
            return Ok((root, Vec::new()));
        }
        let (base, step) = match place {
            Syntax::Field(field) => (&field.base, Step::Member(field.member.clone())),
            Syntax::Index(item) => (&item.expr, Step::Subscript(self.expr(&item.index)?)),
            _ if self.header.is_some() => refuse!(
                span,
                "a kernel can assign only to a field such as `m[p]`, a `let mut` of its own, or \
                 an entry of a table; to get a total out, end the body with `Σ …` and no `;`"
            ),
            _ => refuse!(span, "a `#[func]` can assign only to its own `mut` variables"),
        };
        let (root, mut path) = self.place_of(base)?;
        path.push(step);
        Ok((root, path))
    }

    fn root_of(&mut self, place: &Syntax) -> Result<Option<Root>> {
        let span = span_of(place);
        if let Some(name) = bare_name(place)
            && let Some(id) = self.lookup(name)
        {
            if !self.locals[id].mutable {
                refuse!(span, "`{name}` cannot change; declare it as `mut {name}`");
            }
            return Ok(Some(Root::Local(id)));
        }
        let (Some(header), Syntax::Index(item)) = (self.header, place) else { return Ok(None) };
        if notation::weight(header, item)?.is_some() {
            refuse!(span, "weights come from the basis, and cannot be assigned");
        }
        if let Some(field) = notation::field(header, item)? {
            if bare_name(unbracketed(&item.index)).is_none() {
                let (name, index) = (&field.name, &header.sets[field.set].index);
                refuse!(
                    item.bracket_token.span.join(),
                    "a statement writes only its own item, `{name}[{index}]`; others can only be \
                     read"
                );
            }
            return Ok(Some(Root::Field(field)));
        }
        match self.chain(&item.expr) {
            Some((table, _)) if table.subscripts.is_empty() => {
                Ok(Some(Root::Table(table.place, self.boxed(&item.index)?)))
            }
            _ => Ok(None),
        }
    }
}
