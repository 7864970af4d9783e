//! A body in a string, where the symbols that Rust's lexer refuses are allowed.

use proc_macro2::{Delimiter, Ident, LineColumn, Span, TokenStream, TokenTree};
use quote::quote_spanned;
use syn::{Error, LitStr, Result};

use super::{CONTRACT, OUTER, SUM, bound_depth, is_group, regroup};
use crate::refuse;

const NABLA: &str = "__nabla";

/// A string body with words in place of its symbols.
pub struct Text {
    source: String,
    /// For each line of `source`, the column in the user's string of each character.
    columns: Vec<Vec<usize>>,
    span: Span,
}

impl Text {
    pub fn new(string: &LitStr) -> Self {
        let (mut source, mut columns) = (String::new(), Vec::new());
        for line in string.value().split('\n') {
            let mut origins = Vec::new();
            for (column, symbol) in line.chars().enumerate() {
                let words = match symbol {
                    '∑' => format!(" {SUM} "),
                    '∇' => format!(" {NABLA} "),
                    '⊗' => format!(" * {OUTER} * "),
                    '⋅' | '·' => format!(" * {CONTRACT} * "),
                    other => other.into(),
                };
                origins.extend(words.chars().map(|_| column));
                source += &words;
            }
            source.push('\n');
            columns.push(origins);
        }
        Self { source, columns, span: string.span() }
    }

    /// The tokens, which see the variables that the literal sees.
    pub fn tokens(&self) -> Result<TokenStream> {
        // rustc's lexer reports its own errors, so it gets only text that is known to lex.
        let lexes = Detached::run(|| self.lex(0).map(drop).map_err(|error| error.to_string()));
        lexes.map_err(|message| Error::new(self.span, message))?;
        Ok(respan(self.lex(0)?, self.span))
    }

    /// Adds a line and a column to an error that `compile` finds inside the string.
    ///
    /// rustc has one span for a whole literal, so the failure is replayed on tokens that know
    /// their own places.
    pub fn locate(
        &self,
        error: Error,
        header: &TokenStream,
        compile: impl FnOnce(TokenStream, TokenStream) -> Option<Error>,
    ) -> Error {
        let header = header.to_string();
        // The body starts below the header, so that a line number tells them apart.
        let skipped = header.lines().count() + 1;
        let found = Detached::run(|| {
            let error = match self.lex(skipped) {
                Ok(body) => compile(header.parse().ok()?, body)?,
                Err(error) => error,
            };
            Some((error.span().start(), error.to_string()))
        });
        match found {
            Some((LineColumn { line, column }, message)) if line > skipped => {
                let line = line - skipped;
                let columns = self.columns.get(line - 1).map_or(&[][..], Vec::as_slice);
                let column = columns.get(column).or(columns.last()).map_or(1, |at| at + 1);
                Error::new(
                    self.span,
                    format!("line {line}, column {column} of the string: {message}"),
                )
            }
            _ => error,
        }
    }

    fn lex(&self, blank_lines: usize) -> Result<TokenStream> {
        match ("\n".repeat(blank_lines) + &self.source).parse() {
            Ok(tokens) => bound_depth(&tokens).and_then(|()| apply_nabla(tokens)),
            Err(error) => refuse!(
                proc_macro2::LexError::span(&error),
                "this bracket is unmatched, or this symbol is not Rust's, `∑`, `∇`, `⊗` or `⋅`"
            ),
        }
    }
}

/// While this lives, proc-macro2 lexes by itself, and its tokens must not meet rustc's.
struct Detached;

impl Detached {
    fn run<R>(action: impl FnOnce() -> R) -> R {
        proc_macro2::fallback::force();
        let _restore = Self;
        action()
    }
}

impl Drop for Detached {
    fn drop(&mut self) {
        proc_macro2::fallback::unforce();
    }
}

fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let moved = tokens.into_iter().map(|token| {
        let mut token = match token {
            TokenTree::Group(group) => regroup(&group, respan(group.stream(), span)),
            other => other,
        };
        token.set_span(span);
        token
    });
    moved.collect()
}

/// Rewrites `∇w[ip]` and `∇∇w[ip]` as calls.
fn apply_nabla(tokens: TokenStream) -> Result<TokenStream> {
    let is_nabla = |token: &TokenTree| matches!(token, TokenTree::Ident(word) if word == NABLA);
    let (mut tokens, mut output) = (tokens.into_iter().peekable(), TokenStream::new());
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Group(group) => {
                output.extend([regroup(&group, apply_nabla(group.stream())?)])
            }
            nabla if is_nabla(&nabla) => {
                let name = if tokens.next_if(is_nabla).is_some() { "hessian" } else { "grad" };
                let function = Ident::new(name, nabla.span());
                let (Some(basis @ TokenTree::Ident(_)), Some(index)) =
                    (tokens.next(), tokens.next_if(|token| is_group(token, Delimiter::Bracket)))
                else {
                    refuse!(nabla.span(), "`∇` applies to a weight, as in `∇w[ip]` or `∇∇w[ip]`");
                };
                output.extend(quote_spanned!(nabla.span()=> #function(#basis #index)));
            }
            other => output.extend([other]),
        }
    }
    Ok(output)
}
