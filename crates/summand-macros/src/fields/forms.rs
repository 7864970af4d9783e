//! What a struct is inside a kernel: itself over another real, or a mirror with the same names.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{GenericParam, Generics, parse_quote};

use super::require;
use super::structs::Struct;
use crate::expand::code;
use crate::func::bounds;
use crate::tokens::mentions;

/// The types that a struct takes, and what it needs for them.
struct Forms {
    /// Builds any of the forms.
    name: Ident,
    /// The form that holds traced values, with its generics.
    value: (TokenStream, Generics),
    /// As stored in a kernel of precision `__P`.
    staged: TokenStream,
    /// The precision that the enums among its fields take there.
    precision: TokenStream,
    /// As captured by code over `__R`.
    lifted: TokenStream,
    /// The staged form when it is a kernel's result, if that leads back to the struct.
    returned: Option<(TokenStream, Generics)>,
    definition: Option<TokenStream>,
}

pub fn expand(this: &Struct) -> TokenStream {
    let here = Span::call_site();
    let forms = own_forms(this).unwrap_or_else(|| mirror_forms(this));
    let Forms { name, value: (value, of_value), staged, precision, lifted, returned, definition } =
        forms;
    let (members, host) = (&this.members, this.ty());
    let stages = this.each(
        |_, ty, span| code!(span, private => <#ty as #private::Stage<#precision>>::stage(_next)),
    );
    let lifts = this.each(|member, ty, span| {
code!(span, private => <#ty as #private::Lift<__R>>::lift(&self.#member, _origin))
});
    let stage = this.generics(
        code!(here, private => #private::Stage<__P>),
        Some(code!(here, private => __P: #private::Float)),
    );
    let lift = this.generics(
        code!(here, private => #private::Lift<__R>),
        Some(code!(here, private => __R: #private::Real)),
    );

    let header = |generics: &Generics, implemented: TokenStream, ty: &TokenStream| {
        let (parameters, _, clause) = generics.split_for_impl();
        code!(here, private =>
            #[automatically_derived]
            impl #parameters #private::#implemented for #ty #clause
        )
    };
    let returned = returned.map(|(staged, generics)| {
        let header = header(&generics, code!(here => Staged), &staged);
        code!(here => #header { type Host = #host; })
    });
    let impl_value = header(&of_value, code!(here => Value), &value);
    let impl_stage = header(&stage, code!(here => Stage<__P>), &host);
    let impl_lift = header(&lift, code!(here => Lift<__R>), &host);
    code!(here, private =>
        #definition
        #returned

        #impl_value {
            fn blank() -> Self {
                Self { #(#members: #private::Value::blank()),* }
            }

            fn visit(&mut self, _visitor: &mut impl FnMut(#private::Leaf<'_>)) {
                #(#private::Value::visit(&mut self.#members, _visitor);)*
            }
        }

        #impl_stage {
            type Staged = #staged;

            fn stage(_next: &mut impl FnMut(#private::Type) -> #private::Handle) -> Self::Staged {
                #name { #(#members: #stages),* }
            }
        }

        #impl_lift {
            type Lifted = #lifted;

            fn lift(&self, _origin: #private::Origin) -> Self::Lifted {
                #name { #(#members: #lifts),* }
            }
        }
    )
}

/// The forms of a struct that has no fields, or whose every field is over its one `S: Real`.
fn own_forms(this: &Struct) -> Option<Forms> {
    let (here, name, generics) =
        (Span::call_site(), &this.definition.ident, &this.definition.generics);
    let real = match Vec::from_iter(generics.type_params().map(|parameter| &parameter.ident))[..] {
        [] => None,
        [real] if bounds(generics, real).map(Ident::to_string).eq(["Real"]) => Some(real),
        _ => return None,
    };
    if !this.types.iter().all(|ty| mentions(ty.to_token_stream(), &|word| Some(word) == real)) {
        return None;
    }
    let over = |other: TokenStream| {
        let arguments = generics.params.iter().map(|parameter| match parameter {
            GenericParam::Const(size) => size.ident.to_token_stream(),
            _ => other.clone(),
        });
        quote!(#name<#(#arguments),*>)
    };
    let staged = over(code!(here, private => #private::Traced<#real>));
    Some(Forms {
        name: name.clone(),
        value: (this.ty(), generics.clone()),
        precision: real.to_token_stream(),
        lifted: over(code!(here => __R)),
        returned: Some((
            staged.clone(),
            this.generics(code!(here, private => #private::Field), None),
        )),
        staged,
        definition: None,
    })
}

/// The mirror has a type parameter for each field, so that one definition serves every form.
fn mirror_forms(this: &Struct) -> Forms {
    let (here, name) = (Span::call_site(), format_ident!("Kernel{}", this.definition.ident));
    let parameters = Vec::from_iter(
        (0..this.types.len()).map(|place| format_ident!("__T{place}").into_token_stream()),
    );
    let of_value = code!(here, private => <#(#parameters: #private::Value),*>);
    let staged = |precision: TokenStream| {
        let types = this.each(
            |_, ty, span| code!(span, private => <#ty as #private::Stage<#precision>>::Staged),
        );
        quote!(#name<#(#types),*>)
    };
    let lifted =
        this.each(|_, ty, span| code!(span, private => <#ty as #private::Lift<__R>>::Lifted));
    let (value, types) = (quote!(#name<#(#parameters),*>), &this.types);
    let of_result = code!(here, private => <#(#parameters: #private::Staged<Host = #types>),*>);
    let mut of_result: Generics = parse_quote!(#of_result);
    require(&mut of_result, types.iter().copied(), &code!(here, private => #private::Stage<f64>));
    Forms {
        value: (value.clone(), parse_quote!(#of_value)),
        staged: staged(code!(here => __P)),
        precision: code!(here => __P),
        lifted: quote!(#name<#(#lifted),*>),
        returned: this.definition.generics.params.is_empty().then_some((value, of_result)),
        definition: Some(this.twin(&name, &parse_quote!(<#(#parameters),*>), &parameters)),
        name,
    }
}
