//! Patterns: in `let`, in parameters, and in `match`, which becomes a chain of `if`s.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr as Syntax, FnArg, Member, Pat, RangeLimits, ReceiverKind, Result, Type};

use super::Parser;
use crate::expand::generated;
use crate::header::span_of;
use crate::refuse;
use crate::tree::{Capture, Expr, Kind, Let, Literal, LocalId, Operator};

/// The most arms of a `match`. Each nests a closure, and rustc limits their depth.
const MAX_ARMS: usize = 64;

/// What a pattern of a `let` declares.
#[derive(Default)]
struct Bindings {
    locals: Vec<LocalId>,
    /// The members of struct patterns, which later `let`s take out of temporaries.
    members: Vec<(LocalId, syn::FieldPat)>,
}

/// Part of the value that a `match` looks at.
#[derive(Clone)]
struct Part {
    whole: LocalId,
    members: Vec<Member>,
}

impl Part {
    fn read(&self, span: Span) -> Box<Expr> {
        let whole = Kind::Local(self.whole).at(span);
        let member =
            |base: Expr, member: &Member| Kind::Member(base.into(), member.clone()).at(span);
        self.members.iter().fold(whole, member).into()
    }
}

impl Parser<'_> {
    pub(super) fn binding(&mut self, syntax: &syn::Local) -> Result<Vec<Expr>> {
        let span = syntax.let_token.span;
        let Some(init) = &syntax.init else {
            refuse!(
                span,
                "give this variable its value here, as in `let a = if … {{ … }} else {{ … }};`"
            );
        };
        if let Some((keyword, _)) = &init.diverge {
            refuse!(keyword.span, "{} cannot use `let … else`; use `match` or `if`", self.place());
        }
        let value = self.boxed(&init.expr)?;
        match &syntax.pat {
            Pat::Type(typed) => self.bind(&typed.pat, Some(typed.ty.clone()), value),
            pattern => self.bind(pattern, None, value),
        }
    }

    fn bind(
        &mut self,
        pattern: &Pat,
        ty: Option<Box<Type>>,
        value: Box<Expr>,
    ) -> Result<Vec<Expr>> {
        let (span, mut pattern, mut bindings) =
            (span_of(pattern), pattern.clone(), Bindings::default());
        self.declare_all(&mut pattern, &mut bindings)?;
        if let (Pat::Ident(_), None, &[id]) = (&pattern, &ty, &bindings.locals[..]) {
            self.locals[id].may_be_identity = value.may_be_identity(&self.locals);
        }
        let binding = Let { pattern: pattern.to_token_stream(), binds: bindings.locals, ty, value };
        let mut statements = vec![Kind::Let(binding).at(span)];
        for (whole, field) in bindings.members {
            let part = Part { whole, members: vec![field.member] };
            statements.extend(self.bind(&field.pat, None, part.read(span))?);
        }
        Ok(statements)
    }

    fn declare_all(&mut self, pattern: &mut Pat, bindings: &mut Bindings) -> Result<()> {
        let parts: Vec<&mut Pat> = match pattern {
            Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => {
                bindings.locals.push(self.declare(&name.ident, name.mutability.is_some())?);
                Vec::new()
            }
            // In a kernel the value may be of the struct's mirror, which has no name.
            Pat::Struct(fields) if self.header.is_some() => {
                let whole = self.temporary(false);
                bindings.locals.push(whole);
                bindings.members.extend(fields.fields.iter().map(|field| (whole, field.clone())));
                *pattern = Pat::Verbatim(self.locals[whole].name.to_token_stream());
                Vec::new()
            }
            Pat::Struct(fields) => fields.fields.iter_mut().map(|field| &mut *field.pat).collect(),
            Pat::Tuple(tuple) => tuple.elems.iter_mut().collect(),
            Pat::TupleStruct(tuple) => tuple.elems.iter_mut().collect(),
            Pat::Slice(array) => array.elems.iter_mut().collect(),
            Pat::Paren(inner) => vec![&mut inner.pat],
            Pat::Reference(inner) => vec![&mut inner.pat],
            Pat::Wild(_) | Pat::Rest(_) => Vec::new(),
            other => refuse!(
                span_of(other),
                "this pattern can only name parts of tuples, arrays and structs"
            ),
        };
        parts.into_iter().try_for_each(|part| self.declare_all(part, bindings))
    }

    /// Declares a parameter. `mut self` gives a statement, since `self` cannot be bound anew.
    pub(super) fn parameter(&mut self, input: &FnArg) -> Result<Option<Expr>> {
        let is_exclusive = |ty: &Type| matches!(ty, Type::Reference(to) if to.mutability.is_some());
        let changes_caller = match input {
            FnArg::Typed(typed) => is_exclusive(&typed.ty),
            FnArg::Receiver(receiver) => match &receiver.kind {
                ReceiverKind::Reference(_, _, mutability) => mutability.is_some(),
                ReceiverKind::Typed(_, ty) => is_exclusive(ty),
                _ => false,
            },
        };
        if changes_caller {
            refuse!(
                span_of(input),
                "a `#[func]` cannot take `&mut`; take the value, and return the new one"
            );
        }
        let receiver = match input {
            FnArg::Receiver(receiver) => receiver,
            FnArg::Typed(typed) => {
                self.declare_all(&mut typed.pat.clone(), &mut Bindings::default())?;
                return Ok(None);
            }
        };
        let (name, span) = (Ident::from(receiver.self_token), receiver.self_token.span);
        let original = self.declare(&name, false)?;
        if receiver.mutability.is_none() {
            return Ok(None);
        }
        self.self_is_host = false;
        let (copy, statement) = self.remember(Kind::Local(original).at(span).into(), true);
        self.bring_into_scope(&name, copy)?;
        Ok(Some(statement))
    }

    /// A temporary, and the `let` that gives it this value.
    fn remember(&mut self, value: Box<Expr>, mutable: bool) -> (LocalId, Expr) {
        let (id, span) = (self.temporary(mutable), value.span);
        let (name, mutability) = (&self.locals[id].name, mutable.then(|| quote!(mut)));
        let binding = Let { pattern: quote!(#mutability #name), binds: vec![id], ty: None, value };
        (id, Kind::Let(binding).at(span))
    }

    pub(super) fn choice(&mut self, syntax: &syn::ExprMatch) -> Result<Expr> {
        let span = syntax.match_token.span;
        if !(1..=MAX_ARMS).contains(&syntax.arms.len()) {
            refuse!(
                span,
                "a `match` has 1 to {MAX_ARMS} arms here; look many cases up in an array or a \
                 `Table`"
            );
        }
        let value = self.boxed(&syntax.expr)?;
        let (whole, first) = self.remember(value, false);
        let (mut statements, mut arms, mut shapes) = (vec![first], Vec::new(), TokenStream::new());
        for arm in &syntax.arms {
            let (pattern, guard) = match &arm.pat {
                Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
                pattern => (pattern, None),
            };
            if let Pat::Ident(name @ syn::PatIdent { subpat: None, .. }) = pattern
                && guard.is_none()
                && !names_a_constant(name)
                && arms.len() + 1 < syntax.arms.len()
            {
                let name = &name.ident;
                refuse!(
                    name.span(),
                    "`{name}` is a new name here and matches everything, so later arms never run; \
                     to compare with it, write `value if value == {name}`"
                );
            }
            arms.push(self.scoped(|parser| {
                let test =
                    parser.test(pattern, &Part { whole, members: Vec::new() }, &mut statements)?;
                let guard = parser.optional(guard)?.map(|guard| *guard);
                Result::Ok((
                    join(Operator::And, test.into_iter().chain(guard)),
                    parser.expr(&arm.body)?,
                ))
            })?);
            if guard.is_none() {
                let mut shape = pattern.clone();
                WithoutNames.visit_pat_mut(&mut shape);
                shapes.extend(quote!(#shape => (),));
            }
        }
        if arms.iter().all(|(test, _)| test.is_some()) {
            statements.push(Kind::Exhaustive(shapes).at(span_of(&syntax.expr)));
        }
        let chain = arms.into_iter().rev().fold(None, |rest: Option<Box<Expr>>, (test, body)| {
            let test = test.unwrap_or(Kind::Literal(Literal::Truth(true)).at(span));
            // The arms cover every value, so the last needs no test.
            let arm = if rest.is_some() {
                Kind::If(test.into(), body.into(), rest).at(span)
            } else {
                body
            };
            Some(arm.into())
        });
        Ok(Kind::Block(statements, chain).at(span))
    }

    /// The condition under which `part` matches, if it can fail. Bindings join `statements`.
    fn test(
        &mut self,
        pattern: &Pat,
        part: &Part,
        statements: &mut Vec<Expr>,
    ) -> Result<Option<Expr>> {
        let span = span_of(pattern);
        let compare =
            |operator, with: Expr| Kind::Binary(operator, part.read(span), with.into()).at(span);
        Ok(match pattern {
            Pat::Wild(_) => None,
            Pat::Paren(inner) => self.test(&inner.pat, part, statements)?,
            Pat::Lit(literal) => {
                Some(compare(Operator::Eq, self.expr(&Syntax::Lit(literal.clone()))?))
            }
            Pat::Path(path) => Some(compare(Operator::Eq, self.expr(&Syntax::Path(path.clone()))?)),
            Pat::Ident(name) if names_a_constant(name) => {
                // `const` keeps a variable of this name from being taken for the pattern.
                let constant = Capture::of(&quote_spanned!(generated(span)=> const { #name }));
                let constant = Capture { is_named_constant: true, ..constant };
                Some(compare(Operator::Eq, Kind::Capture(constant).at(span)))
            }
            Pat::Ident(name) if name.by_ref.is_none() => {
                let (id, statement) = self.remember(part.read(span), name.mutability.is_some());
                statements.push(statement);
                self.bring_into_scope(&name.ident, id)?;
                let Some((_, inner)) = &name.subpat else { return Ok(None) };
                self.test(inner, part, statements)?
            }
            Pat::Range(range) => {
                let closed = matches!(range.limits, RangeLimits::Closed(_));
                let below = if closed { Operator::Le } else { Operator::Lt };
                let low =
                    self.optional(range.start.as_deref())?.map(|low| compare(Operator::Ge, *low));
                let high = self.optional(range.end.as_deref())?.map(|high| compare(below, *high));
                join(Operator::And, low.into_iter().chain(high))
            }
            Pat::Or(either) => {
                let bound = statements.len();
                let cases = either.cases.iter().map(|case| self.test(case, part, statements));
                let cases: Option<Vec<_>> =
                    cases.collect::<Result<Vec<_>>>()?.into_iter().collect();
                if statements.len() > bound {
                    refuse!(
                        span,
                        "alternatives with `|` cannot bind names here; write an arm for each"
                    );
                }
                cases.and_then(|cases| join(Operator::Or, cases))
            }
            Pat::Tuple(tuple) => {
                let mut tests = Vec::new();
                for (place, inner) in tuple.elems.iter().enumerate() {
                    let mut part = part.clone();
                    part.members.push(place.into());
                    tests.extend(self.test(inner, &part, statements)?);
                }
                join(Operator::And, tests)
            }
            _ => refuse!(
                span,
                "`match` takes plain variants, numbers, ranges, `true`, `false`, names, `_`, and \
                 tuples of those"
            ),
        })
    }
}

/// Joins conditions as a balanced tree, which stays shallow however many there are.
fn join(operator: Operator, conditions: impl IntoIterator<Item = Expr>) -> Option<Expr> {
    let mut first = Vec::from_iter(conditions);
    if first.len() <= 1 {
        return first.pop();
    }
    let second = first.split_off(first.len() / 2);
    let (left, right) = (join(operator, first)?, join(operator, second)?);
    let span = right.span;
    Some(Kind::Binary(operator, left.into(), right.into()).at(span))
}

/// Whether a name is compared with, as `Snow` and `N` are, rather than bound.
fn names_a_constant(name: &syn::PatIdent) -> bool {
    let text = name.ident.to_string();
    text.starts_with(|first: char| first.is_ascii_uppercase())
        && name.subpat.is_none()
        && name.mutability.is_none()
}

/// Replaces the bindings in a pattern by what they match.
struct WithoutNames;

impl VisitMut for WithoutNames {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        visit_mut::visit_pat_mut(self, pattern);
        if let Pat::Ident(name) = pattern
            && !names_a_constant(name)
        {
            *pattern = name.subpat.take().map_or(Pat::Verbatim(quote!(_)), |(_, inner)| *inner);
        }
    }
}
