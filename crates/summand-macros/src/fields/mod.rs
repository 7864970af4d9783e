//! `#[fields]`: stores a struct or an enum as scalars, and gives it a form inside kernels.

mod enums;
mod forms;
mod structs;

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{Attribute, Item, Result};

use crate::expand::code;
use crate::header::span_of;
use crate::{refuse, tokens};

pub fn expand(item: TokenStream) -> Result<TokenStream> {
    if let Err(error) = tokens::bound_depth(&item) {
        return Ok(error.into_compile_error());
    }
    let mut item: Item = syn::parse2(item)?;
    let (impls, attributes) = match &mut item {
        Item::Struct(definition) => (structs::expand(definition), &definition.attrs),
        Item::Enum(definition) => (enums::expand(definition), &definition.attrs),
        other => refuse!(span_of(other), "`#[fields]` goes on a struct or an enum"),
    };
    let impls = impls.unwrap_or_else(syn::Error::into_compile_error);
    let derives = ["Clone", "Copy"].into_iter().filter(|name| !derives(attributes, name));
    let derives = derives.map(|name| syn::Ident::new(name, Span::mixed_site()));
    Ok(code!(Span::call_site() =>
        #[derive(#(#derives),*)]
        #[allow(non_snake_case)]
        #item

        #[allow(non_snake_case)]
        const _: () = { #impls };
    ))
}

fn derives(attributes: &[Attribute], name: &str) -> bool {
    attributes.iter().any(|attribute| {
        attribute.path().is_ident("derive")
            && tokens::mentions(attribute.to_token_stream(), &|word| word == name)
    })
}
