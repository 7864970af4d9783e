//! Takes `p2g!`, `g2p!`, `g2p2g!` and `each!` through the pipeline.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::{Error, LitStr, Result};

use crate::header::{Header, Macro};
use crate::tokens::{self, Text};
use crate::{check, expand, parse, refuse};

/// The expansion, or one error. rustc lets that stand for a value of any type.
pub fn expand(kind: Macro, input: TokenStream) -> TokenStream {
    split_and_compile(kind, input).unwrap_or_else(Error::into_compile_error)
}

fn split_and_compile(kind: Macro, input: TokenStream) -> Result<TokenStream> {
    let mut header: Vec<TokenTree> = input.into_iter().collect();
    header.pop_if(|token| tokens::is_punct(token, ','));
    let body = header.pop().map(tokens::without_invisible_group);
    let header: TokenStream = header.into_iter().collect();
    match body {
        Some(TokenTree::Group(block)) if block.delimiter() == Delimiter::Brace => {
            compile(kind, header, block.stream())
        }
        Some(body) if let Ok(string) = syn::parse2::<LitStr>(body.clone().into()) => {
            let text = Text::new(&string);
            text.tokens().and_then(|body| compile(kind, header.clone(), body)).map_err(|error| {
                text.locate(error, &header, |header, body| compile(kind, header, body).err())
            })
        }
        other => refuse!(
            other.map_or_else(Span::call_site, |token| token.span()),
            "a kernel ends in its body, a block or a string, as in {}",
            kind.example()
        ),
    }
}

fn compile(kind: Macro, header: TokenStream, body: TokenStream) -> Result<TokenStream> {
    tokens::bound_depth(&header)?;
    tokens::bound_depth(&body)?;
    let header = Header::parse(kind, tokens::bracket_sums(header)?)?;
    let kernel = parse::kernel(&header, tokens::bracket_sums(body)?)?;
    let plan = check::kernel(&header, &kernel)?;
    Ok(expand::kernel(&header, &kernel, &plan))
}
