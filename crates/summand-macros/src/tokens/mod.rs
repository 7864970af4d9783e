//! What must happen to tokens before syn sees them.

mod sums;
mod text;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::Result;

pub use self::sums::bracket_sums;
pub use self::text::Text;
use crate::refuse;

/// Stands for `∑`, and heads the call that the term of any sum is wrapped in.
pub const SUM: &str = "__sum";
/// `a ⊗ b` reaches syn as `a * OUTER * b`, which has the precedence of a product.
pub const OUTER: &str = "__outer";
/// Likewise for `⋅`.
pub const CONTRACT: &str = "__contract";

/// The most operators on a path from a statement to a leaf. Every later stage recurses that far.
const MAX_DEPTH: usize = 256;
/// What a pair of brackets counts as, since syn takes several calls to enter one.
const BRACKET_DEPTH: usize = 3;

/// Refuses input that would overflow the compiler's stack.
pub fn bound_depth(tokens: &TokenStream) -> Result<()> {
    bound_from(tokens.clone(), 0)
}

fn bound_from(tokens: TokenStream, outer: usize) -> Result<()> {
    // Generic arguments and closures stay open across commas.
    let (mut chained, mut open, mut after_block) = (0, 0, false);
    for token in tokens {
        if after_block && matches!(&token, TokenTree::Ident(word) if word != "else" && word != "as")
        {
            chained = 0;
        }
        after_block = is_group(&token, Delimiter::Brace);
        match &token {
            TokenTree::Punct(punct) => match punct.as_char() {
                ';' => (chained, open) = (0, 0),
                ',' => chained = 0,
                '<' | '|' => open += 1,
                _ => chained += 1,
            },
            TokenTree::Ident(word) => {
                chained += usize::from(is_keyword(word) || sums::is_word(word))
            }
            TokenTree::Group(_) => chained += 1,
            TokenTree::Literal(_) => {}
        }
        let depth = outer + chained + open;
        if depth > MAX_DEPTH {
            refuse!(token.span(), "this is too long or too deeply nested; split it up with `let`");
        }
        if let TokenTree::Group(group) = token {
            bound_from(group.stream(), depth + BRACKET_DEPTH)?;
        }
    }
    Ok(())
}

pub fn is_punct(token: &TokenTree, symbol: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol)
}

fn is_group(token: &TokenTree, delimiter: Delimiter) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == delimiter)
}

fn is_keyword(word: &proc_macro2::Ident) -> bool {
    ["as", "break", "else", "for", "if", "in", "let", "match", "return", "while"]
        .iter()
        .any(|keyword| word == keyword)
}

/// Unwraps a token that `macro_rules!` has passed on as a fragment.
pub fn without_invisible_group(token: TokenTree) -> TokenTree {
    if let TokenTree::Group(group) = &token
        && group.delimiter() == Delimiter::None
        && let Ok([only]) = <[TokenTree; 1]>::try_from(Vec::from_iter(group.stream()))
    {
        return without_invisible_group(only);
    }
    token
}

/// Whether any identifier, at any depth, passes the test.
pub fn mentions(tokens: TokenStream, test: &impl Fn(&proc_macro2::Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => test(&word),
        TokenTree::Group(group) => mentions(group.stream(), test),
        _ => false,
    })
}

/// The same brackets around other tokens.
fn regroup(group: &proc_macro2::Group, tokens: TokenStream) -> TokenTree {
    let mut changed = proc_macro2::Group::new(group.delimiter(), tokens);
    changed.set_span(group.span());
    changed.into()
}
