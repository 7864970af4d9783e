//! `#[fields]`: stores a struct or an enum as scalars, and gives it a form inside kernels.

mod enums;
mod forms;
mod structs;

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{
    Attribute, Field, Generics, Ident, Item, ItemEnum, ItemStruct, Result, Type, parse_quote,
};

use crate::expand::code;
use crate::header::span_of;
use crate::{refuse, tokens};

pub fn expand(item: TokenStream) -> Result<TokenStream> {
    if let Err(error) = tokens::bound_depth(&item) {
        return Ok(error.into_compile_error());
    }
    let mut item: Item = syn::parse2(item)?;
    let (impls, copy) = match &mut item {
        Item::Struct(definition) => {
            let impls = structs::expand(definition);
            let ItemStruct { attrs, ident, generics, fields, .. } = &*definition;
            (impls, copy(attrs, ident, generics, fields.iter()))
        }
        Item::Enum(definition) => {
            let ItemEnum { attrs, ident, generics, variants, .. } = &*definition;
            let fields = variants.iter().flat_map(|variant| &variant.fields);
            (enums::expand(definition), copy(attrs, ident, generics, fields))
        }
        other => refuse!(span_of(other), "`#[fields]` goes on a struct or an enum"),
    };
    let impls = impls.unwrap_or_else(syn::Error::into_compile_error);

    Ok(code!(Span::call_site() =>
        #[allow(non_snake_case)]
        #item

        #[allow(non_snake_case)]
        const _: () = { #copy #impls };
    ))
}

/// `Clone` and `Copy`, unless the user derives them.
fn copy<'a>(
    attributes: &[Attribute],
    name: &Ident,
    generics: &Generics,
    fields: impl Iterator<Item = &'a Field>,
) -> TokenStream {
    let (here, mut bounded) = (Span::call_site(), generics.clone());
    let copy = code!(here => ::core::marker::Copy);
    for parameter in generics.type_params().map(|parameter| &parameter.ident) {
        bounded.make_where_clause().predicates.push(parse_quote!(#parameter: #copy));
    }
    require(&mut bounded, fields.map(|field| &field.ty), &copy);
    let (parameters, arguments, clause) = bounded.split_for_impl();
    let clone = (!derives(attributes, "Clone")).then(|| {
        code!(here =>
            #[automatically_derived]
            impl #parameters ::core::clone::Clone for #name #arguments #clause {
                fn clone(&self) -> Self {
                    *self
                }
            }
        )
    });
    let copy = (!derives(attributes, "Copy")).then(|| {
        code!(here =>
            #[automatically_derived]
            impl #parameters #copy for #name #arguments #clause {}
        )
    });
    code!(here => #clone #copy)
}

/// Makes an impl depend on a bound of each type that is not generic.
///
/// rustc does not test a bound with `for<'_>` here, so one bad field is not an error in every impl.
fn require<'a>(
    generics: &mut Generics,
    types: impl IntoIterator<Item = &'a Type>,
    bound: &TokenStream,
) {
    for ty in types {
        if !is_generic(ty, generics) {
            generics.make_where_clause().predicates.push(parse_quote!(for<'__later> #ty: #bound));
        }
    }
}

fn is_generic(ty: &Type, generics: &Generics) -> bool {
    tokens::mentions(ty.to_token_stream(), &|word| {
        generics.type_params().any(|parameter| parameter.ident == *word)
            || generics.const_params().any(|parameter| parameter.ident == *word)
    })
}

fn derives(attributes: &[Attribute], name: &str) -> bool {
    attributes.iter().any(|attribute| {
        attribute.path().is_ident("derive")
            && tokens::mentions(attribute.to_token_stream(), &|word| word == name)
    })
}
