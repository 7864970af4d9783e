//! `let` and assignment. Changing part of a value makes a new whole.

use proc_macro2::{Span, TokenStream};

use super::operators::Operand;
use super::{Expander, Want, numbered};
use crate::header::SetId;
use crate::tree::{Assign, Let, Operator, Root, Step};

impl Expander<'_> {
    pub(super) fn binding(&mut self, binding: &Let, span: Span) -> TokenStream {
        let (pattern, ty) = (&binding.pattern, binding.ty.as_ref().map(|ty| self.written_type(ty)));
        let value =
            self.expr(&binding.value, if ty.is_some() { Want::Place } else { Want::Nothing });
        match ty {
            Some(ty) if self.is_staged(&ty) => {
                code!(span => let #pattern = __real.typed::<#ty>(#value);)
            }
            Some(ty) => code!(span => let #pattern: #ty = #value;),
            None => code!(span => let #pattern = #value;),
        }
    }

    pub(super) fn assign(&mut self, assign: &Assign, span: Span) -> TokenStream {
        // As in Rust, the value comes first, and then the subscripts.
        let mut steps = TokenStream::new();
        let adds_to_table = matches!(assign.root, Root::Table(..));
        let at = assign.value.span;
        let mut keep = |value| {
            steps.extend(code!(at => let __new = #value;));
            code!(at => __new)
        };
        let value = match assign.operator {
            Some(_) if !adds_to_table => match self.operand(&assign.value, Want::Nothing) {
                Operand::Value(value) => Operand::Value(keep(value)),
                literal => literal,
            },
            Some((Operator::Sub, minus)) => {
                let value = self.expr(&assign.value, Want::Place);
                Operand::Value(keep(code!(minus, private => #private::ops::neg(#value))))
            }
            _ => Operand::Value(keep(self.expr(&assign.value, Want::Place))),
        };
        if let Root::Table(_, entry) = &assign.root {
            let entry = self.key(entry);
            steps.extend(code!(span => let __entry = #entry;));
        }
        for (depth, step) in assign.path.iter().enumerate() {
            if let Step::Subscript(key) = step {
                let (name, key) = (numbered("key", depth, key.span), self.key(key));
                steps.extend(code!(span => let #name = #key;));
            }
        }
        let operator = assign.operator.filter(|_| !adds_to_table);
        let operator = operator.map(|(operator, at)| (operator, self.divider(&assign.value), at));
        let store = match &assign.root {
            Root::Local(id) => {
                let name = self.local(*id, span);
                let new = self.changed(code!(span => #name), &assign.path, 0, operator, value);
                code!(span => #name = #new)
            }
            Root::Field(field) => {
                let (index, name) = (numbered("set", field.set, span), &field.name);
                let slot = code!(span => #index.slots.#name);
                let new = self.changed(code!(span => __old), &assign.path, 0, operator, value);
                match (&assign.path[..], operator) {
                    ([], None) => code!(span => #index.write(__real, #slot, #new)),
                    _ => code!(span => #index.update(__real, #slot, |__old| #new)),
                }
            }
            Root::Table(place, _) => {
                let table = numbered("table", self.table(place), span);
                let new = self.changed(code!(span => #table.zero()), &assign.path, 0, None, value);
                code!(span => #table.add(__entry, #new))
            }
        };
        code!(span => ({ #steps #store; }))
    }

    /// `old`, with `value` stored in or combined with the part at `path[depth..]`.
    fn changed(
        &self,
        old: TokenStream,
        path: &[Step],
        depth: usize,
        operator: Option<(Operator, Option<SetId>, Span)>,
        value: Operand,
    ) -> TokenStream {
        match (path.get(depth), operator, value) {
            (Some(Step::Member(member)), _, value) => {
                let span = crate::header::span_of(member);
                let new = self.changed(code!(span => *__part), path, depth + 1, operator, value);
                code!(span => ({
                    let mut __whole = #old;
                    let __part = &mut __whole.#member;
                    *__part = #new;
                    __whole
                }))
            }
            (Some(Step::Subscript(key)), _, value) => {
                let (span, key) = (key.span, numbered("key", depth, key.span));
                let part = code!(span, private => #private::ops::index(__whole, #key));
                let new = self.changed(part, path, depth + 1, operator, value);
                code!(span, private => ({
                    let __whole = #old;
                    #private::ops::with_index(__whole, #key, #new)
                }))
            }
            (None, Some((operator, divider, span)), value) => {
                self.operate(operator, [Operand::Value(old), value], divider, span)
            }
            (None, None, Operand::Value(value)) => value,
            (None, None, Operand::Literal(value, span)) => {
                super::expr::literal(value, Want::Place, span)
            }
        }
    }

    /// The number of a table that is added to.
    fn table(&mut self, place: &TokenStream) -> usize {
        let known = self.tables.iter().position(|table| table.to_string() == place.to_string());
        known.unwrap_or_else(|| {
            self.tables.push(place.clone());
            self.tables.len() - 1
        })
    }
}
