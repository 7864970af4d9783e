//! What the types that a body names stand for.

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{ExprPath, Type, parse_quote_spanned};

use super::{Expander, generated};
use crate::header::span_of;
use crate::tokens::mentions;

/// Rewrites `i32`, `usize`, `u32` and `bool` as those of a real, or in a kernel `usize` as `i32`.
pub struct OverReal<'a>(pub Option<&'a Ident>);

impl VisitMut for OverReal<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let name = match ty {
            Type::Path(path) => path.path.get_ident().map(Ident::to_string),
            _ => None,
        };
        let span = generated(span_of(ty));
        *ty = match (name.as_deref(), self.0) {
            (Some("usize"), None) => parse_quote_spanned!(span=> i32),
            (Some("i32" | "usize"), Some(real)) => parse_quote_spanned!(span=> #real::Int),
            (Some("u32"), Some(real)) => parse_quote_spanned!(span=> #real::Uint),
            (Some("bool"), Some(real)) => parse_quote_spanned!(span=> #real::Bool),
            _ => return visit_mut::visit_type_mut(self, ty),
        };
    }

    // The length of an array stays a host number.
    fn visit_expr_mut(&mut self, _: &mut syn::Expr) {}
}

impl Expander<'_> {
    pub(super) fn written_type(&self, ty: &Type) -> Type {
        let mut ty = ty.clone();
        OverReal(self.real).visit_type_mut(&mut ty);
        ty
    }

    /// Whether this is a host type that stands for its form in the kernel.
    pub(super) fn is_staged(&self, ty: &impl ToTokens) -> bool {
        self.real.is_none() && !mentions(ty.to_token_stream(), &|word| word == "_")
    }

    /// The type that a cast converts to.
    pub(super) fn cast_target(&self, ty: &Type) -> TokenStream {
        let ty = self.written_type(ty);
        if self.is_staged(&ty) {
            code!(span_of(&ty), private => #private::InKernel<#ty>)
        } else {
            ty.into_token_stream()
        }
    }

    /// The path of a function, such as `Vector::<T, D>::zero`.
    pub(super) fn function_path(&self, function: &ExprPath) -> TokenStream {
        let mut function = function.clone();
        OverReal(self.real).visit_path_mut(&mut function.path);
        let segments: Vec<_> = function.path.segments.iter().collect();
        match &segments[..] {
            [modules @ .., owner, name]
                if function.qself.is_none()
                    && !owner.arguments.is_empty()
                    && self.is_staged(owner) =>
            {
                let root = function.path.leading_colon;
                code!(owner.ident.span(), private =>
                    <#private::InKernel<#root #(#modules::)* #owner>>::#name
                )
            }
            _ => function.into_token_stream(),
        }
    }
}
