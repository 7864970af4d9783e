//! A plain enum, which is stored as the position of its variant.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{ItemEnum, Result};

use crate::expand::code;
use crate::header::span_of;
use crate::refuse;

pub fn expand(definition: &ItemEnum) -> Result<TokenStream> {
    let name = &definition.ident;
    let variants = Vec::from_iter(definition.variants.iter().map(|variant| &variant.ident));
    if variants.is_empty() || !definition.generics.params.is_empty() {
        refuse!(
            name.span(),
            "an enum in a kernel needs at least one variant, and no generic parameters"
        );
    }
    // The impls are made even so, lest every use of the enum be an error too.
    let misuse = plain(definition).err().map(syn::Error::into_compile_error);
    let (names, places) =
        (variants.iter().map(ToString::to_string), Vec::from_iter(0..variants.len() as i32));
    let values = Vec::from_iter(definition.variants.iter().map(|variant| {
        let (name, members) = (&variant.ident, variant.fields.members());
        code!(Span::call_site(), private => Self::#name { #(#members: #private::never_run()),* })
    }));
    let first = &values[0];
    Ok(code!(Span::call_site(), private =>
        #misuse

        #[automatically_derived]
        impl #private::Variants for #name {
            const NAMES: &'static [&'static str] = &[#(#names),*];

            fn index(self) -> i32 {
                match self { #(Self::#variants { .. } => #places,)* }
            }

            fn from_index(index: i32) -> ::core::option::Option<Self> {
                match index {
                    #(#places => ::core::option::Option::Some(#values),)*
                    _ => ::core::option::Option::None,
                }
            }
        }

        #[automatically_derived]
        impl #private::Field for #name {
            type Real = f64;
            type Mesh = #private::NoDimension;
            const LEN: usize = 1;

            fn describe(path: &str, components: &mut ::std::vec::Vec<#private::Component>) {
                <i32 as #private::Field>::describe(path, components);
            }

            fn encode(&self, put: &mut impl FnMut(#private::Bits)) {
                #private::Field::encode(&#private::Variants::index(*self), put);
            }

            fn decode(next: &mut impl FnMut() -> #private::Bits) -> Self {
                let index = #private::Field::decode(next);
                <Self as #private::Variants>::from_index(index).unwrap_or(#first)
            }
        }

        #[automatically_derived]
        impl<__P: #private::Float> #private::Stage<__P> for #name {
            type Staged = #private::Enum<Self, #private::Traced<__P>>;

            fn stage(next: &mut impl FnMut(#private::Type) -> #private::Handle) -> Self::Staged {
                #private::Enum::from_index(<i32 as #private::Stage<__P>>::stage(next))
            }
        }

        #[automatically_derived]
        impl<__R: #private::Real> #private::Lift<__R> for #name {
            type Lifted = #private::Enum<Self, __R>;

            // A constant, so that a kernel holds only the arms of a `match` that it takes.
            fn lift(&self, _: #private::Origin) -> #private::Enum<Self, __R> {
                ::core::convert::From::from(*self)
            }
        }
    ))
}

fn plain(definition: &ItemEnum) -> Result<()> {
    for (place, variant) in definition.variants.iter().enumerate() {
        if !variant.fields.is_empty() {
            refuse!(
                variant.ident.span(),
                "a variant in a kernel holds no data; keep the data in fields beside the enum, or \
                 in a `Table`"
            );
        }
        if let Some((_, number)) = &variant.discriminant
            && number.to_token_stream().to_string() != place.to_string()
        {
            refuse!(
                span_of(number),
                "kernels number the variants from 0, so this one is {place}; remove the number"
            );
        }
    }
    Ok(())
}
