//! Branches and loops as closures.
//!
//! Two closures cannot share a mutable variable, so each takes the variables that it assigns as
//! a [`State`] and gives them back. An exit sets a flag, and what follows it tests that flag.

use proc_macro2::{Ident, Span, TokenStream};

use super::{Expander, Want};
use crate::tree::{Expr, For, Kind, LocalId, Target, assigned};

/// The variables that flow through a closure.
struct State {
    names: Vec<Ident>,
    span: Span,
}

impl State {
    /// Nested pairs, which have no limit on their length as tuples do.
    fn list(&self, prefix: TokenStream) -> TokenStream {
        // Clippy would object to a closure that ends in a bare `()`.
        let empty = code!(self.span => ((),));
        self.names.iter().rfold(empty, |rest, name| code!(self.span => (#prefix #name, #rest)))
    }

    /// The values, or the places to assign them to.
    fn variables(&self) -> TokenStream {
        self.list(TokenStream::new())
    }

    /// Declares the variables anew inside a closure.
    fn unpack(&self, from: TokenStream) -> TokenStream {
        let pattern = self.list(code!(self.span => mut));
        code!(self.span => #[allow(unused_mut, unused_variables)] let #pattern = #from;)
    }
}

impl Expander<'_> {
    fn state<'e>(&self, parts: impl IntoIterator<Item = &'e Expr>, span: Span) -> State {
        State {
            names: assigned(parts).into_iter().map(|id| self.locals[id].name.clone()).collect(),
            span,
        }
    }

    /// Whether one of the flags is set, if there are any.
    fn any(&self, flags: &[LocalId], span: Span) -> Option<TokenStream> {
        let flags = Vec::from_iter(flags.iter().map(|&flag| self.local(flag, span)));
        (!flags.is_empty()).then(|| code!(span => (#(#flags)|*)))
    }

    pub(super) fn statement(&mut self, statement: &Expr) -> TokenStream {
        let (value, span) = (self.value(statement), statement.span);
        match statement.kind {
            Kind::Let(_) => value,
            _ if statement.diverges() => code!(span => let () = #value;),
            _ => code!(span => let _ = #value;),
        }
    }

    pub(super) fn block(
        &mut self,
        statements: &[Expr],
        tail: Option<&Expr>,
        want: Want,
        span: Span,
    ) -> TokenStream {
        let diverges = statements.iter().any(Expr::diverges);
        self.rest_of_block(statements, tail, diverges, want, span)
    }

    fn rest_of_block(
        &mut self,
        statements: &[Expr],
        tail: Option<&Expr>,
        diverges: bool,
        want: Want,
        span: Span,
    ) -> TokenStream {
        let mut done = TokenStream::new();
        for (place, statement) in statements.iter().enumerate() {
            done.extend(self.statement(statement));
            let rest = &statements[place + 1..];
            if let Some(left) = self.any(&statement.exits(self.locals), span)
                && (!rest.is_empty() || tail.is_some())
            {
                let state = self.state(rest.iter().chain(tail), span);
                let rest = self.rest_of_block(rest, tail, diverges, want, span);
                let rest = branch(code!(span => !#left), rest, blank(span), &state);
                return code!(span => { #done #rest });
            }
        }
        let tail = tail.map(|tail| self.expr(tail, want)).or(diverges.then(|| blank(span)));
        code!(span => { #done #tail })
    }

    pub(super) fn conditional(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: Option<&Expr>,
        want: Want,
        span: Span,
    ) -> TokenStream {
        let state = self.state([then].into_iter().chain(otherwise), span);
        let test = self.condition(condition);
        let (then, otherwise) = match otherwise {
            Some(otherwise) => (self.expr(then, want), self.expr(otherwise, want)),
            None => (self.unit(then), code!(span => ())),
        };
        branch(test, then, otherwise, &state)
    }

    pub(super) fn condition(&mut self, condition: &Expr) -> TokenStream {
        let value = self.value(condition);
        code!(condition.span => __real.condition(#value))
    }

    /// An expression that must have no value.
    fn unit(&mut self, expr: &Expr) -> TokenStream {
        let value = self.value(expr);
        code!(expr.span => { let __unit: () = #value; })
    }

    pub(super) fn scope(
        &mut self,
        target: Target,
        inner: &Expr,
        want: Want,
        span: Span,
    ) -> TokenStream {
        self.results.push((target.result, want));
        let value = self.expr(inner, want);
        self.results.pop();
        let (changed, flag, result) =
            (assigned([inner]), self.local(target.flag, span), self.local(target.result, span));
        if changed.contains(&target.result) {
            let blank = blank(span);
            code!(span, private => ({
                let (mut #flag, mut #result) = (__real.truth(false), #blank);
                let __value = #value;
                #private::Bool::select(#flag, #result, __value)
            }))
        } else if changed.contains(&target.flag) {
            code!(span => ({ let mut #flag = __real.truth(false); let __unit: () = #value; }))
        } else {
            value
        }
    }

    pub(super) fn exit(&mut self, target: Target, value: Option<&Expr>, span: Span) -> TokenStream {
        let open = self.results.iter().find(|(result, _)| *result == target.result);
        let want = open.map_or(Want::Nothing, |&(_, want)| want);
        let (flag, result, blank) =
            (self.local(target.flag, span), self.local(target.result, span), blank(span));
        let keep =
            value.map(|value| self.expr(value, want)).map(|value| code!(span => #result = #value;));
        code!(span => ({ #keep #flag = __real.truth(true); #blank }))
    }

    /// One round of a loop, from `__state` to the next state.
    fn round(&mut self, body: &Expr, state: &State) -> TokenStream {
        let (unpack, body, variables) =
            (state.unpack(code!(state.span => __state)), self.unit(body), state.variables());
        code!(state.span => #unpack #body #variables)
    }

    pub(super) fn repeat(
        &mut self,
        condition: Option<&Expr>,
        body: &Expr,
        span: Span,
    ) -> TokenStream {
        let state = self.state([body], span);
        let test = match (
            condition.map(|condition| self.condition(condition)),
            self.any(&body.exits(self.locals), span),
        ) {
            (Some(holds), Some(left)) => {
                code!(span, private =>
                    #private::Bool::branch(#left, || __real.truth(false), || #holds)
                )
            }
            (Some(holds), None) => holds,
            (None, Some(left)) => code!(span => !#left),
            (None, None) => code!(span => __real.truth(true)),
        };
        let (variables, unpack) = (state.variables(), state.unpack(code!(span => __state)));
        let (round, value) = (self.round(body, &state), condition.is_none().then(|| blank(span)));
        code!(span, private => ({
            let __state = #private::Bool::repeat(
                #variables,
                |__state| { #unpack #test },
                |__state| { #round },
            );
            #variables = __state;
            #value
        }))
    }

    pub(super) fn range_loop(&mut self, whole: &Expr, range: &For) -> TokenStream {
        let span = whole.span;
        let state = self.state([whole], span);
        let variable = &self.locals[range.variable];

        let ends = vec![
            self.operand(&range.start, Want::Nothing),
            self.operand(&range.end, Want::Nothing),
        ];
        let (inclusive, reversed, at) = (range.inclusive, range.reversed, range.end.span);
        let rounds = self.alike(
            ends,
            at,
            |ends| code!(at, private => #private::rounds(#(#ends,)* #inclusive, #reversed)),
        );
        let (name, mutability) = (&variable.name, variable.mutable.then(|| code!(span => mut)));
        let (variables, round) = (state.variables(), self.round(&range.body, &state));
        let round = code!(span => |#mutability #name, __state| { #round });
        let run = match self.any(&range.body.exits(self.locals), span) {
            Some(left) => {
                let unpack = state.unpack(code!(span => __state));
                code!(span => run_until(#variables, |__state| { #unpack #left }, #round))
            }
            None => code!(span => run(#variables, #round)),
        };
        code!(span => ({ let __state = #rounds.#run; #variables = __state; }))
    }
}

fn branch(
    condition: TokenStream,
    then: TokenStream,
    otherwise: TokenStream,
    state: &State,
) -> TokenStream {
    let span = state.span;
    if state.names.is_empty() {
        return code!(span, private => #private::Bool::branch(#condition, || #then, || #otherwise));
    }
    let variables = state.variables();
    let unpack = state.unpack(variables.clone());
    code!(span, private => ({
        let (__value, __state) = #private::Bool::branch(
            #condition,
            || { #unpack (#then, #variables) },
            || { #unpack (#otherwise, #variables) },
        );
        #variables = __state;
        __value
    }))
}

/// The value of a path that is not taken.
fn blank(span: Span) -> TokenStream {
    code!(span, private => #private::Value::blank())
}
