//! Takes `#[func]` through the pipeline.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, FnArg, Generics, ImplItem, Item, Result, Signature};
use syn::{TypeParamBound, WherePredicate};

use crate::expand::{self, OverReal};
use crate::header::span_of;
use crate::{check, parse, refuse, tokens};

pub fn expand(item: TokenStream) -> Result<TokenStream> {
    if let Err(error) = tokens::bound_depth(&item) {
        return Ok(error.into_compile_error());
    }
    let mut item: Item = syn::parse2(item)?;
    match &mut item {
        Item::Fn(function) => {
            rewrite(&mut function.attrs, &mut function.sig, &mut function.block, None)
        }
        Item::Impl(block) => {
            for member in &mut block.items {
                if let ImplItem::Fn(method) = member {
                    method.attrs.retain(|attribute| !attribute.path().is_ident("func"));
                    rewrite(
                        &mut method.attrs,
                        &mut method.sig,
                        &mut method.block,
                        Some(&block.generics),
                    );
                }
            }
        }
        other => refuse!(
            span_of(other),
            "`#[func]` goes on a function with a body, or on an `impl` block"
        ),
    }
    Ok(item.into_token_stream())
}

/// Replaces the body by its expansion or its error. The signature stays, so calls still compile.
fn rewrite(
    attributes: &mut Vec<Attribute>,
    signature: &mut Signature,
    body: &mut Block,
    outer: Option<&Generics>,
) {
    let expansion = compile(signature, body, outer).unwrap_or_else(syn::Error::into_compile_error);
    body.stmts = vec![syn::Stmt::Expr(syn::Expr::Verbatim(expansion), None)];
    let allow = expand::allowed_lints();
    attributes.push(syn::parse_quote!(#allow));
}

fn compile(
    signature: &mut Signature,
    body: &Block,
    outer: Option<&Generics>,
) -> Result<TokenStream> {
    if let Some(keyword) =
        signature.asyncness.map(|word| word.span).or(signature.constness.map(|word| word.span))
    {
        refuse!(keyword, "a `#[func]` cannot be `const` or `async`");
    }
    let own = bounded_by(&signature.generics, &["Real", "Over"]);
    let real = own.clone().map_or_else(|| inherited_real(signature, outer), Ok)?;
    let mut over_real = OverReal(Some(&real));
    over_real.visit_return_type_mut(&mut signature.output);
    for input in &mut signature.inputs {
        if let FnArg::Typed(typed) = input {
            over_real.visit_type_mut(&mut typed.ty);
        }
    }
    let function = parse::function(signature, body, own.is_some())?;
    check::structure(&function.body, &function.locals, false)?;
    // `mut self` is copied into a variable, which changes in its place.
    if let Some(FnArg::Receiver(receiver)) = signature.inputs.first_mut() {
        receiver.mutability = None;
    }
    Ok(expand::function(&function, &real))
}

/// The real of the `impl` block. An attribute on one method cannot see that, and assumes `S`.
fn inherited_real(signature: &Signature, outer: Option<&Generics>) -> Result<Ident> {
    let Signature { ident: name, inputs, output, generics, .. } = signature;
    let real = match outer {
        Some(outer) => bounded_by(outer, &["Real", "Over"]),
        None => (tokens::mentions(quote!(#inputs #output), &|word| {
            word == "S" || word == "Self" || word == "self"
        }) && generics.type_params().all(|parameter| parameter.ident != "S"))
        .then(|| Ident::new("S", name.span())),
    };
    match real {
        Some(real) => Ok(real),
        None => refuse!(
            name.span(),
            "a `#[func]` is generic over its real, so that kernels can run it; \
             write `fn {name}<S: Real>(…)`, with `S` in place of `f32` or `f64`"
        ),
    }
}

/// The first type parameter that has one of the traits as a bound.
pub fn bounded_by(generics: &Generics, traits: &[&str]) -> Option<Ident> {
    let has_trait =
        |name: &&Ident| bounds(generics, name).any(|bound| traits.iter().any(|one| bound == one));
    generics.type_params().map(|parameter| &parameter.ident).find(has_trait).cloned()
}

/// The names of the traits that bound a type parameter, in its declaration or a `where` clause.
pub fn bounds<'a>(generics: &'a Generics, name: &'a Ident) -> impl Iterator<Item = &'a Ident> {
    let inline = generics
        .type_params()
        .filter(move |parameter| parameter.ident == *name)
        .map(|parameter| &parameter.bounds);
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let later = predicates.filter_map(move |predicate| match predicate {
        WherePredicate::Type(on) if *name == on.bounded_ty.to_token_stream().to_string() => {
            Some(&on.bounds)
        }
        _ => None,
    });
    inline.chain(later).flatten().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => bound.path.segments.last().map(|last| &last.ident),
        _ => None,
    })
}
