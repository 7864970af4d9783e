//! Writes a tree as Rust that is generic over the real.
//!
//! Generated code finds the real through the variable `__real`, since in a kernel its type has
//! no name.

/// `quote!` for tokens that lie where the user's do. `#private` is the path of the glue.
macro_rules! code {
    ($span:expr, $private:ident => $($tokens:tt)*) => {{
        let span = crate::expand::generated($span);
        let $private = quote::quote_spanned!(span=> ::summand::__private);
        quote::quote_spanned!(span=> $($tokens)*)
    }};
    ($span:expr => $($tokens:tt)*) => {
        quote::quote_spanned!(crate::expand::generated($span)=> $($tokens)*)
    };
}
pub(crate) use code;

mod assign;
mod control;
mod expr;
mod kernel;
mod operators;
mod types;

use proc_macro2::{Ident, Span, TokenStream};
use quote::format_ident;

pub use self::kernel::kernel;
pub use self::types::OverReal;
use crate::check::Plan;
use crate::header::{Header, SetId};
use crate::parse::Function;
use crate::tree::{Local, LocalId};

/// A span that errors show at the user's token, but that names and lints take for the macro's.
pub fn generated(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// One of a numbered family of the macro's own variables.
fn numbered(family: &str, number: usize, span: Span) -> Ident {
    format_ident!("__{family}{number}", span = generated(span))
}

/// The body of a `#[func]` whose real is `real`.
pub fn function(function: &Function, real: &Ident) -> TokenStream {
    let mut expander = Expander::new(&function.locals, Some(real), None);
    let body = expander.expr(&function.body, Want::Place);
    let imports = imports();
    code!(Span::call_site(), private => {
        #imports
        let __real = #private::Ambient::<#real>::REAL;
        #body
    })
}

/// The lints that a body may trip through textbook names, or by being rewritten.
pub fn allowed_lints() -> TokenStream {
    code!(Span::call_site() => #[allow(non_snake_case, unused_assignments)])
}

fn imports() -> TokenStream {
    code!(Span::call_site(), private =>
        #[allow(unused_imports)]
        use #private::{CaptureAny as _, LiftSettled as _, Real as _, Written as _};
    )
}

/// What the context of an expression says about its type.
#[derive(Clone, Copy, PartialEq)]
enum Want {
    /// Nothing, so literals take the ambient types.
    Nothing,
    /// Another branch or element has the type, which an integer literal takes.
    Sibling,
    /// A function may have the type or be generic. Integer literals and `I` take it.
    Argument,
    /// The type is known, and all literals and `I` take it.
    Place,
}

struct Expander<'a> {
    locals: &'a [Local],
    /// The real of a `#[func]`. A kernel has none.
    real: Option<&'a Ident>,
    /// A `#[func]` has none.
    kernel: Option<(&'a Header, &'a Plan)>,
    /// What the value of each open scope should be, by the scope's result.
    results: Vec<(LocalId, Want)>,
    /// The set of the statement, which decides what `/` does. The term of a sum has none.
    divides_for: Option<SetId>,
    /// In the term of a sum into nodes: their set, and the locals that depend on the node.
    into_nodes: Option<(SetId, &'a [LocalId])>,
    in_basis: bool,
    /// The sums that go before the statement.
    hoisted: TokenStream,
    /// The tables that are added to.
    tables: Vec<TokenStream>,
}

impl<'a> Expander<'a> {
    fn new(
        locals: &'a [Local],
        real: Option<&'a Ident>,
        kernel: Option<(&'a Header, &'a Plan)>,
    ) -> Self {
        Self {
            locals,
            real,
            kernel,
            results: Vec::new(),
            divides_for: None,
            into_nodes: None,
            in_basis: false,
            hoisted: TokenStream::new(),
            tables: Vec::new(),
        }
    }

    /// The name of a local, shown at `span`.
    fn local(&self, id: LocalId, span: Span) -> Ident {
        let mut name = self.locals[id].name.clone();
        name.set_span(name.span().located_at(span));
        name
    }
}
