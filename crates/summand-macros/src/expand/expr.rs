//! Values: literals, captures, calls and data.

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;

use super::operators::Operand;
use super::{Expander, Want, numbered};
use crate::tree::{Capture, Expr, Kind, Literal, Struct, Unary};

/// Functions whose arguments are alike, so that a literal takes the type of another.
const BOUNDS: [&str; 4] = ["min", "max", "clamp", "atan2"];
/// Functions that take any real, so that nothing else would give an integer literal a type.
const OF_A_REAL: [&str; 16] = [
    "sqrt", "cbrt", "exp", "ln", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "sinh",
    "cosh", "tanh", "pow", "powi",
];

impl Expander<'_> {
    pub(super) fn expr(&mut self, expr: &Expr, want: Want) -> TokenStream {
        let span = expr.span;
        let value = match &expr.kind {
            Kind::Literal(value) => return literal(*value, want, span),
            Kind::Block(statements, tail) => {
                return self.block(statements, tail.as_deref(), want, span);
            }
            Kind::If(condition, then, otherwise) => {
                let want = among(&expr.tails(), want);
                return self.conditional(condition, then, otherwise.as_deref(), want, span);
            }
            Kind::Scope(target, inner) => self.scope(*target, inner, want, span),
            Kind::Exit(target, value) => self.exit(*target, value.as_deref(), span),
            Kind::While(condition, body) => self.repeat(condition.as_deref(), body, span),
            Kind::For(range) => self.range_loop(expr, range),
            Kind::Let(binding) => self.binding(binding, span),
            Kind::Assign(assign) => self.assign(assign, span),
            Kind::Binary(operator, left, right) => self.binary(*operator, left, right, span),
            Kind::Field(..) | Kind::OfNode(..) | Kind::OfPair(..) => self.of_item(expr),
            Kind::Sum(sum) => self.sum(sum, want, span),
            _ => self.data(expr, want),
        };
        if matches!(want, Want::Argument | Want::Place) && expr.may_be_identity(self.locals) {
            return code!(span, private => #private::ops::coerce(#value));
        }
        value
    }

    pub(super) fn value(&mut self, expr: &Expr) -> TokenStream {
        self.expr(expr, Want::Nothing)
    }

    fn all(&mut self, items: &[Expr], want: Want) -> Vec<TokenStream> {
        items.iter().map(|item| self.expr(item, want)).collect()
    }

    fn data(&mut self, expr: &Expr, want: Want) -> TokenStream {
        let span = expr.span;
        let of_parts = if want == Want::Sibling { Want::Nothing } else { want };
        match &expr.kind {
            Kind::Identity => {
                let name = Ident::new("I", span);
                code!(span => __real.identity(&#name))
            }
            Kind::Local(id) => self.local(*id, span).into_token_stream(),
            Kind::Capture(capture) => self.capture(capture, span),
            Kind::Unary(operator, operand) => {
                let operand = self.value(operand);
                match operator {
                    Unary::Neg => code!(span, private => #private::ops::neg(#operand)),
                    Unary::Not => code!(span, private => #private::ops::not(#operand)),
                    Unary::Deref => code!(span => (*#operand)),
                    Unary::Borrow => code!(span => (&#operand)),
                }
            }
            Kind::Cast(value, target) => self.cast(value, target, span),
            Kind::Call(function, arguments) => self.call(function, arguments, span),
            Kind::Method(receiver, name, arguments) => {
                let (receiver, arguments) =
                    (self.receiver(receiver), self.all(arguments, Want::Argument));
                code!(span => #receiver.#name(#(#arguments),*))
            }
            Kind::Member(base, member) => {
                let base = self.value(base);
                code!(span => (#base).#member)
            }
            Kind::Subscript(container, key) => {
                let (container, key) = (self.value(container), self.key(key));
                code!(span, private => #private::ops::index(#container, #key))
            }
            Kind::Tuple(items) => {
                let items = self.all(items, of_parts);
                code!(span => (#(#items,)*))
            }
            Kind::Array(items) => {
                let items = self.all(items, among(&Vec::from_iter(items), of_parts));
                code!(span => [#(#items),*])
            }
            Kind::Repeat(item, length) => {
                let item = self.expr(item, of_parts);
                code!(span => [#item; #length])
            }
            Kind::Struct(literal) => self.structure(literal, span),
            Kind::Exhaustive(arms) => code!(span => |__value| match __value { #arms }),
            _ => unreachable!("`expr` handles control flow and the notation"),
        }
    }

    fn capture(&self, capture: &Capture, span: Span) -> TokenStream {
        let origin = |is_constant: bool| match is_constant || self.real.is_some() {
            true => code!(span, private => #private::Origin::Constant),
            false => code!(span, private => #private::Origin::Argument),
        };
        let start = |value: TokenStream| {
            let origin = origin(false);
            code!(span, private => #private::Capture::new(__real, #origin, &#value).peel().peel())
        };
        let value =
            start(capture.subscripts.iter().fold(capture.place.clone(), |container, subscript| {
                let (container, key, then) = (start(container), &subscript.key, &subscript.then);
                let origin = origin(subscript.is_constant);
                code!(span => #container.item(#key, #origin) #then)
            }));
        let constant = capture.is_named_constant.then(|| code!(span => .constant_if_integer()));
        let lift = if capture.may_stay { code!(span => lift_or_keep) } else { code!(span => lift) };
        code!(span => #value #constant.settle().#lift())
    }

    pub(super) fn key(&mut self, key: &Expr) -> TokenStream {
        let value = self.value(key);
        code!(key.span, private => #private::key(#value))
    }

    fn cast(&mut self, value: &Expr, target: &syn::Type, span: Span) -> TokenStream {
        let target = self.cast_target(target);
        match value.kind {
            Kind::Literal(Literal::Whole(whole)) => {
                code!(span, private => <#target as #private::Number>::from_erased(#private::Erased::Int(#whole)))
            }
            Kind::Literal(Literal::Real(real)) => {
                let real = host_real(real, span);
                code!(span, private => #private::cast_literal::<#target>(#real))
            }
            _ => {
                let value = self.value(value);
                code!(span, private => #private::cast::<#target, _>(#value))
            }
        }
    }

    fn call(&mut self, function: &syn::ExprPath, arguments: &[Expr], span: Span) -> TokenStream {
        let name = function.path.get_ident().map(ToString::to_string).unwrap_or_default();
        let last = function.path.segments.last().filter(|_| name.is_empty());
        let path = self.function_path(function);
        if let (Some(last), [Expr { kind: Kind::Literal(value), .. }]) = (last, arguments) {
            // These make constants of host numbers, as a literal does by itself.
            match value {
                Literal::Real(real) if last.ident == "literal" => {
                    return code!(span => #path(#real));
                }
                Literal::Whole(whole) if last.ident == "whole" => {
                    return code!(span => #path(#whole));
                }
                _ => {}
            }
        }
        let mut values = self.all_arguments(&name, arguments);
        if BOUNDS.contains(&name.as_str()) {
            return self.alike(values, span, |values| code!(span => #path(#(#values),*)));
        }
        if let Some(Operand::Literal(first @ Literal::Whole(_), _)) = values.first_mut()
            && let Literal::Whole(whole) = *first
            && OF_A_REAL.contains(&name.as_str())
        {
            *first = Literal::Real(whole as f64);
        }
        let values = values.into_iter().map(|value| match value {
            Operand::Literal(value, span) => literal(value, Want::Argument, span),
            Operand::Value(value) => value,
        });
        code!(span => #path(#(#values),*))
    }

    fn all_arguments(&mut self, name: &str, arguments: &[Expr]) -> Vec<Operand> {
        let want = if BOUNDS.contains(&name) { Want::Nothing } else { Want::Argument };
        arguments.iter().map(|argument| self.operand(argument, want)).collect()
    }

    fn receiver(&mut self, receiver: &Expr) -> TokenStream {
        let value = match &receiver.kind {
            // A field of `self` has its methods as it is, and need not be `Copy`.
            Kind::Capture(field)
                if self.real.is_some() && field.may_stay && field.subscripts.is_empty() =>
            {
                field.place.clone()
            }
            _ => self.value(receiver),
        };
        code!(receiver.span, private => (*#private::read_only(&#value)))
    }

    fn structure(&mut self, literal: &Struct, span: Span) -> TokenStream {
        let (path, members) =
            (&literal.path, Vec::from_iter(literal.members.iter().map(|(member, _)| member)));
        let values =
            Vec::from_iter(literal.members.iter().map(|(_, value)| self.expr(value, Want::Place)));
        let base = literal.base.as_ref().map(|base| self.value(base));
        if self.real.is_some() || self.in_basis {
            let base = base.map(|base| code!(span => ..#base));
            return code!(span => (#path { #(#members: #values,)* #base }));
        }
        // The struct may stand for its mirror, which only its type leads to.
        let rest = base.as_ref().map(|_| code!(span, private => ..#private::never_run()));
        let from_base = base.map(|base| code!(span => __struct = #base;));
        let names = Vec::from_iter((0..values.len()).map(|place| numbered("member", place, span)));
        code!(span, private => ({
            let mut __struct =
                __real.blank_struct(|| #path { #(#members: #private::never_run(),)* #rest });
            #(let #names = #values;)*
            #from_base
            #(__struct.#members = #names;)*
            __struct
        }))
    }
}

/// What each of several expressions of one type should be.
fn among(siblings: &[&Expr], want: Want) -> Want {
    let gives_type =
        |one: &&Expr| !matches!(one.kind, Kind::Literal(Literal::Whole(_))) && !one.diverges();
    if want == Want::Nothing && siblings.iter().any(gives_type) { Want::Sibling } else { want }
}

pub(super) fn literal(value: Literal, want: Want, span: Span) -> TokenStream {
    match (value, want) {
        (Literal::Truth(truth), _) => code!(span => __real.truth(#truth)),
        (Literal::Whole(whole), Want::Nothing) => code!(span => __real.whole(#whole)),
        (Literal::Whole(whole), _) => code!(span, private => #private::whole_literal(#whole)),
        (Literal::Real(real), _) => {
            let real = host_real(real, span);
            match want {
                Want::Place => code!(span, private => #private::real_literal(#real)),
                _ => code!(span => __real.real(#real)),
            }
        }
    }
}

/// Folding can give an infinity, which has no literal.
pub(super) fn host_real(real: f64, span: Span) -> TokenStream {
    let bits = real.to_bits();
    code!(span => ::core::primitive::f64::from_bits(#bits))
}
