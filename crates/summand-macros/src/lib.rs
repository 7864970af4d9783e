//! The sum notation of summand. Use it through the `summand` crate.
//!
//! Kernels and `#[func]`s go through one pipeline:
//!
//! | stage | what it does |
//! |---|---|
//! | `tokens` | bounds the nesting, lexes a string body, and brackets the term of each `Σ` |
//! | `parse` | resolves names into a `tree`, folds literals, and reduces `match` to `if` |
//! | `check` | finds what each statement and sum runs over, and refuses what has no meaning |
//! | `expand` | writes Rust that is generic over the real, and so records the kernel |
//!
//! Types are left to rustc, so generated tokens lie where the user's do.

mod check;
mod expand;
mod fields;
mod func;
mod header;
mod kernel;
mod parse;
mod tokens;
mod tree;

use proc_macro::TokenStream;

use crate::header::Macro;

/// Lets particles, grids and tables hold a struct or a plain enum, and kernels capture it.
///
/// It derives `Clone` and `Copy`. `#[position]` marks the field that places a particle.
#[proc_macro_attribute]
pub fn fields(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute("fields", arguments, item, fields::expand)
}

/// Makes a function, a method or a whole `impl` block run both on the host and in kernels.
///
/// The function is generic over a real, as in `fn square<S: Real>(x: S) -> S`.
#[proc_macro_attribute]
pub fn func(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute("func", arguments, item, func::expand)
}

/// Sums from particles into the nodes around them.
///
/// `p2g!(grid => i, points => p, w => ip, { m[i] = Σ w[ip] * m[p]; })?`
#[proc_macro]
pub fn p2g(input: TokenStream) -> TokenStream {
    kernel::expand(Macro::P2g, input.into()).into()
}

/// Sums from nodes into the particles among them.
///
/// `g2p!(grid => i, points => p, w => ip, { v[p] = Σ w[ip] * v[i]; })?`
#[proc_macro]
pub fn g2p(input: TokenStream) -> TokenStream {
    kernel::expand(Macro::G2p, input.into()).into()
}

/// A [`g2p!`] and then a [`p2g!`] in one body, with new weights for the second.
#[proc_macro]
pub fn g2p2g(input: TokenStream) -> TokenStream {
    kernel::expand(Macro::G2p2g, input.into()).into()
}

/// Runs statements over whole sets, and reduces them.
///
/// `let speed = each!(points => p, { max(norm(v[p])) })?.get()?`
#[proc_macro]
pub fn each(input: TokenStream) -> TokenStream {
    kernel::expand(Macro::Each, input.into()).into()
}

/// Runs an attribute. If it fails, the item stays as it was, so that its uses cause no more errors.
fn attribute(
    name: &str,
    arguments: TokenStream,
    item: TokenStream,
    expand: fn(proc_macro2::TokenStream) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let item = proc_macro2::TokenStream::from(item);
    let mut output = expand(item.clone()).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote::quote!(#error #item)
    });
    if let Some(argument) = arguments.into_iter().next() {
        let message = format!("`#[{name}]` takes no arguments");
        output.extend(syn::Error::new(argument.span().into(), message).into_compile_error());
    }
    output.into()
}

/// Fails with a message at a span.
macro_rules! refuse {
    ($span:expr, $($message:tt)+) => {
        return Err(syn::Error::new($span, format!($($message)+)))
    };
}
use refuse;
