//! The parts of a body that the host evaluates.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, Expr as Syntax, UnOp};

use super::{Parser, unbracketed};
use crate::expand::code;
use crate::header::{bare_name, span_of};
use crate::tokens::{CONTRACT, OUTER};
use crate::tree::{Capture, Expr, HostSubscript, Kind};

impl Parser<'_> {
    /// The capture, if the whole expression is one.
    pub(super) fn capture(&self, syntax: &Syntax) -> Option<Expr> {
        let (mut capture, span) = self.chain(syntax).or_else(|| self.field_of_host_self(syntax))?;
        capture.is_named_constant = is_named_constant(syntax);
        capture.may_stay |= self.in_basis;
        Some(Kind::Capture(capture).at(span))
    }

    /// A path from outside the body, with fields, methods without arguments, and host subscripts.
    pub(super) fn chain(&self, syntax: &Syntax) -> Option<(Capture, Span)> {
        let extend = |base, step: TokenStream, span| {
            let (mut capture, _) = self.chain(base)?;
            let end =
                capture.subscripts.last_mut().map_or(&mut capture.place, |last| &mut last.then);
            end.extend(step);
            Some((capture, span))
        };
        match unbracketed(syntax) {
            Syntax::Path(path) if !path.path.get_ident().is_some_and(|name| self.is_own(name)) => {
                Some((Capture::of(path), path.path.segments.last()?.ident.span()))
            }
            Syntax::Unary(syn::ExprUnary { op: UnOp::Deref(star), expr, .. }) => {
                let (mut capture, span) = self.chain(expr)?;
                let place = &capture.place;
                capture.place = quote_spanned!(crate::expand::generated(star.span)=> (*#place));
                capture.subscripts.is_empty().then_some((capture, span))
            }
            Syntax::Field(syn::ExprField { base, dot_token, member, .. }) => {
                extend(base, quote!(#dot_token #member), span_of(member))
            }
            Syntax::MethodCall(call) if call.args.is_empty() => {
                let syn::ExprMethodCall { dot_token, method, turbofish, .. } = call;
                let step = quote_spanned!(call.paren_token.span=> #dot_token #method #turbofish());
                extend(&call.receiver, step, method.span())
            }
            Syntax::Index(item) if self.is_host_integer(&item.index) => {
                let (mut capture, span) = self.chain(&item.expr)?;
                let key = unbracketed(&item.index);
                let is_constant = matches!(key, Syntax::Lit(_)) || is_named_constant(key);
                let (key, then) = (host_key(key), TokenStream::new());
                capture.subscripts.push(HostSubscript { key, is_constant, then });
                // An entry of a table is already a kernel's value.
                capture.may_stay = true;
                Some((capture, span))
            }
            _ => None,
        }
    }

    /// Whether the name means something in the body, and not outside it.
    fn is_own(&self, name: &Ident) -> bool {
        self.lookup(name).is_some()
            || self.header.is_some_and(|header| header.binds(name))
            || ["I", OUTER, CONTRACT].iter().any(|word| name == word)
    }

    fn is_host_integer(&self, syntax: &Syntax) -> bool {
        match unbracketed(syntax) {
            Syntax::Lit(literal) => matches!(literal.lit, syn::Lit::Int(_)),
            Syntax::Binary(both) => {
                self.is_host_integer(&both.left) && self.is_host_integer(&both.right)
            }
            Syntax::Cast(cast) => self.is_host_integer(&cast.expr),
            // `Kind::Snow` is a key only for the kernel's own subscripts.
            Syntax::Path(path) if path.path.segments.len() > 1 && !is_named_constant(syntax) => {
                false
            }
            other => self.chain(other).is_some_and(|(key, _)| key.subscripts.is_empty()),
        }
    }

    /// `self.a.b` in a method that is generic over a real which `Self` knows nothing of.
    fn field_of_host_self(&self, syntax: &Syntax) -> Option<(Capture, Span)> {
        let Syntax::Field(field) = syntax else { return None };
        let mut root = syntax;
        while let Syntax::Field(inner) = root {
            root = &inner.base;
        }
        (self.self_is_host && bare_name(root)? == "self")
            .then(|| (Capture { may_stay: true, ..Capture::of(field) }, span_of(&field.member)))
    }
}

impl Capture {
    pub(super) fn of(place: &impl ToTokens) -> Self {
        let place = place.to_token_stream();
        Self { place, subscripts: Vec::new(), is_named_constant: false, may_stay: false }
    }
}

/// A subscript whose sums and differences cannot overflow, as `k - 1` would in a branch that is
/// not taken.
fn host_key(key: &Syntax) -> TokenStream {
    match unbracketed(key) {
        Syntax::Binary(both) if matches!(both.op, BinOp::Add(_) | BinOp::Sub(_)) => {
            let (left, operator, right) = (host_key(&both.left), both.op, host_key(&both.right));
            let wide = code!(span_of(key), private => #private::HostInteger::wide);
            code!(span_of(key) => #wide(&(#left)) #operator #wide(&(#right)))
        }
        other => other.to_token_stream(),
    }
}

/// Whether this is a path that ends in a name such as `D` or `WALL`.
fn is_named_constant(syntax: &Syntax) -> bool {
    let Syntax::Path(path) = unbracketed(syntax) else { return false };
    let name = path.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
    name.chars().any(char::is_uppercase) && !name.chars().any(char::is_lowercase)
}
