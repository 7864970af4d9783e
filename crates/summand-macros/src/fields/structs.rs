//! How a struct is stored, and how its fields are named.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Generics, ItemStruct, Member, Result, Type, parse_quote};

use super::{forms, is_generic, require};
use crate::expand::code;
use crate::func::bounds;
use crate::header::span_of;
use crate::tokens::mentions;

/// Types that users may well try, and what to write instead.
const UNSUPPORTED: [(&[&str], &str); 3] = [
    (
        &["i8", "i16", "i64", "i128", "isize", "u8", "u16", "u64", "u128", "usize", "char"],
        "use `i32` or `u32`",
    ),
    (
        &["Vec", "VecDeque", "HashMap", "BTreeMap", "String", "Box", "Rc", "Arc"],
        "use an array, or an index into a `Table`",
    ),
    (&["Option"], "keep a `bool` beside the value"),
];

/// A struct under `#[fields]`.
pub struct Struct<'a> {
    pub definition: &'a ItemStruct,
    pub members: Vec<Member>,
    pub types: Vec<&'a Type>,
}

pub fn expand(definition: &mut ItemStruct) -> Result<TokenStream> {
    let (mut position, mut checks) = (None, TokenStream::new());
    for (place, field) in definition.fields.iter_mut().enumerate() {
        for mark in field.attrs.extract_if(.., |attribute| attribute.path().is_ident("position")) {
            if *position.get_or_insert(place) != place {
                let message = "a particle has one `#[position]`; other vectors need no mark";
                checks.extend(Error::new_spanned(mark, message).into_compile_error());
            }
        }
        let ty = &field.ty;
        if let Some(error) = unsupported(ty) {
            checks.extend(error.into_compile_error());
        } else if !is_generic(ty, &definition.generics) {
            checks.extend(code!(span_of(ty), private => #private::storable::<#ty>();));
        }
    }
    if let Some(lifetime) = definition.generics.lifetimes().next() {
        crate::refuse!(span_of(lifetime), "fields are copied to the device, so they cannot borrow");
    }
    let types = definition.fields.iter().map(|field| &field.ty).collect();
    let this = Struct { definition, members: definition.fields.members().collect(), types };
    Ok([checks, this.storage(position), this.slots(position), forms::expand(&this)]
        .into_iter()
        .collect())
}

fn unsupported(ty: &Type) -> Option<Error> {
    let advice = match ty {
        Type::Reference(_) | Type::Ptr(_) => Some(("a reference", "hold the value itself")),
        _ => UNSUPPORTED.iter().find_map(|(names, advice)| {
            let name =
                names.iter().find(|name| mentions(ty.to_token_stream(), &|word| word == name))?;
            Some((*name, *advice))
        }),
    };
    advice.map(|(what, advice)| {
        let what = if what.contains(' ') { what.into() } else { format!("`{what}`") };
        Error::new_spanned(ty, format!("a field cannot hold {what}; {advice}"))
    })
}

impl Struct<'_> {
    /// The generics of an impl. Reals are `f32` or `f64`; all else has the bound `others`.
    pub fn generics(&self, others: TokenStream, extra: Option<TokenStream>) -> Generics {
        let original = &self.definition.generics;
        let mut generics = original.clone();
        for name in original.type_params().map(|parameter| &parameter.ident) {
            let is_real = bounds(original, name).any(|bound| bound == "Real" || bound == "Float");
            let bound = if is_real {
                code!(Span::call_site(), private => #private::Float)
            } else {
                others.clone()
            };
            generics.make_where_clause().predicates.push(parse_quote!(#name: #bound));
        }
        require(&mut generics, self.types.iter().copied(), &others);
        generics.params.extend(extra.map(|extra| -> syn::GenericParam { parse_quote!(#extra) }));
        generics
    }

    /// The struct's type with its generic arguments.
    pub fn ty(&self) -> TokenStream {
        let (name, (_, arguments, _)) =
            (&self.definition.ident, self.definition.generics.split_for_impl());
        quote!(#name #arguments)
    }

    /// For each field, code that lies at its type, where an error about that type belongs.
    pub fn each(&self, code: impl Fn(&Member, &Type, Span) -> TokenStream) -> Vec<TokenStream> {
        self.members
            .iter()
            .zip(&self.types)
            .map(|(member, ty)| code(member, ty, span_of(ty)))
            .collect()
    }

    /// Defines a struct with the same field names and visibilities, but other types.
    pub fn twin(&self, name: &Ident, generics: &Generics, types: &[TokenStream]) -> TokenStream {
        let ItemStruct { vis, fields, .. } = self.definition;
        let (clause, members, visible) =
            (&generics.where_clause, &self.members, fields.iter().map(|field| &field.vis));
        let body = match fields {
            syn::Fields::Unnamed(_) => quote!((#(#visible #types),*) #clause;),
            _ => quote!(#clause { #(#visible #members: #types),* }),
        };
        code!(self.definition.ident.span() =>
            #[derive(Clone, Copy)]
            #[doc(hidden)]
            #[allow(dead_code)]
            #vis struct #name #generics #body
        )
    }

    /// The field that gives the struct its precision.
    fn first_real(&self) -> Option<&Type> {
        let parameters = Vec::from_iter(
            self.definition.generics.type_params().map(|parameter| &parameter.ident),
        );
        let has = |ty: &Type, test: &dyn Fn(&Ident) -> bool| mentions(ty.to_token_stream(), &test);
        let is_real = |word: &Ident| word == "f32" || word == "f64" || parameters.contains(&word);
        let is_whole = |word: &Ident| word == "i32" || word == "u32" || word == "bool";
        let types = || self.types.iter().copied();
        // An alias or a nested struct may hide its reals.
        types().find(|ty| has(ty, &is_real)).or_else(|| types().find(|ty| !has(ty, &is_whole)))
    }

    fn storage(&self, position: Option<usize>) -> TokenStream {
        let here = Span::call_site();
        let position = position.map(|place| self.types[place]);
        let field = |ty: &Type| code!(span_of(ty), private => <#ty as #private::Field>);
        let real = position
            .or_else(|| self.first_real())
            .map(field)
            .map_or(quote!(f64), |field| quote!(#field::Real));
        let by_dimension: Vec<_> = position.map_or(self.types.clone(), |position| vec![position]);
        let mesh = first_mesh(&by_dimension.into_iter().map(field).collect::<Vec<_>>());
        let fields = self.each(|_, ty, _| field(ty));
        let names = self
            .members
            .iter()
            .map(|member| member.to_token_stream().to_string().replace("r#", ""));
        let (members, this) = (&self.members, self.ty());
        let generics = self.generics(code!(here, private => #private::Field), None);
        let (parameters, _, clause) = generics.split_for_impl();
        code!(here, private =>
            #[automatically_derived]
            impl #parameters #private::Field for #this #clause {
                type Real = #real;
                type Mesh = #mesh;
                const LEN: usize = 0 #(+ #fields::LEN)*;

                fn describe(_path: &str, _components: &mut ::std::vec::Vec<#private::Component>) {
                    #(#fields::describe(&#private::member_path(_path, #names), _components);)*
                }

                fn encode(&self, _put: &mut impl FnMut(#private::Bits)) {
                    #(#fields::encode(&self.#members, _put);)*
                }

                fn decode(_next: &mut impl FnMut() -> #private::Bits) -> Self {
                    Self { #(#members: #fields::decode(_next)),* }
                }
            }
        )
    }

    fn slots(&self, position: Option<usize>) -> TokenStream {
        let (here, name) = (Span::call_site(), format_ident!("FieldsOf{}", self.definition.ident));
        let slot_types = self.each(|_, ty, span| code!(span, private => #private::Slot<#ty>));
        let definition = self.twin(&name, &self.definition.generics, &slot_types);
        let slots = self.each(|member, ty, span| {
code!(span, private => #member: #private::Slot::<#ty>::next(&mut _first))
});
        let (this, (_, arguments, _)) = (self.ty(), self.definition.generics.split_for_impl());
        let generics = self.generics(code!(here, private => #private::Field), None);
        let (parameters, _, clause) = generics.split_for_impl();
        let positioned = position.map(|place| {
            let (member, ty) = (&self.members[place], self.types[place]);
            code!(here, private =>
                #[automatically_derived]
                impl #parameters #private::Positioned for #this #clause {
                    type Position = #ty;
                    const POSITION: #private::Slot<#ty> = <Self as #private::Fields>::SLOTS.#member;
                }
            )
        });
        code!(here, private =>
            #definition

            #[automatically_derived]
            impl #parameters #private::Fields for #this #clause {
                type Slots = #name #arguments;
                const SLOTS: #name #arguments = {
                    let mut _first = 0_usize;
                    #name { #(#slots),* }
                };
            }

            #positioned
        )
    }
}

/// The mesh of the first of the fields that has a dimension. Halving keeps the type shallow.
fn first_mesh(fields: &[TokenStream]) -> TokenStream {
    match fields {
        [] => code!(Span::call_site(), private => #private::NoDimension),
        [only] => quote!(#only::Mesh),
        _ => {
            let (early, late) = fields.split_at(fields.len() / 2);
            let (early, late) = (first_mesh(early), first_mesh(late));
            code!(Span::call_site(), private => <#early as #private::Dimension>::Or<#late>)
        }
    }
}
