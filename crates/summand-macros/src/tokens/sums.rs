//! Finds the term of each `Σ`. syn would read `Σ -a` as a subtraction.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::quote_spanned;
use syn::Result;

use super::{SUM, is_group, is_keyword, is_punct, regroup};
use crate::refuse;

pub fn is_word(word: &Ident) -> bool {
    word == "Σ" || word == "sum" || word == SUM
}

/// Rewrites each `Σ term` as a call of [`SUM`].
pub fn bracket_sums(tokens: TokenStream) -> Result<TokenStream> {
    let mut uses = Uses::default();
    uses.survey(tokens.clone());
    uses.rewrite(tokens)
}

/// What `Σ` or `sum` is at one place, to judge by its neighbours.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Sum,
    Variable,
    /// It stands before `-` or `{`.
    Either,
}

fn reading(tokens: &[TokenTree], at: usize) -> Option<(&Ident, Reading)> {
    let TokenTree::Ident(word) = &tokens[at] else { return None };
    let after = |back: usize, symbol| at >= back && is_punct(&tokens[at - back], symbol);
    let is_member = after(1, '.') && !after(2, '.') || after(1, ':') && after(2, ':');
    if !is_word(word) || is_member {
        return None;
    }
    let assigns = tokens.get(at + 2).is_some_and(|token| is_punct(token, '='));
    let reading = match tokens.get(at + 1) {
        _ if word == SUM => Reading::Sum,
        Some(TokenTree::Ident(next)) if is_keyword(next) && !opens_branch(next) => {
            Reading::Variable
        }
        Some(TokenTree::Ident(_) | TokenTree::Literal(_)) => Reading::Sum,
        Some(TokenTree::Group(group)) => match group.delimiter() {
            Delimiter::Parenthesis | Delimiter::None => Reading::Sum,
            Delimiter::Brace => Reading::Either,
            Delimiter::Bracket => Reading::Variable,
        },
        Some(next) if is_punct(next, '-') && !assigns => Reading::Either,
        _ => Reading::Variable,
    };
    Some((word, reading))
}

fn opens_branch(word: &Ident) -> bool {
    word == "if" || word == "match"
}

/// The readings that each word plainly has somewhere in the body.
#[derive(Default)]
struct Uses(Vec<(Ident, Reading)>);

impl Uses {
    fn survey(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for (at, token) in tokens.iter().enumerate() {
            if let TokenTree::Group(group) = token {
                self.survey(group.stream());
            }
            self.0.extend(reading(&tokens, at).map(|(word, reading)| (word.clone(), reading)));
        }
    }

    fn is_sum(&self, tokens: &[TokenTree], at: usize) -> Result<bool> {
        let Some((word, reading)) = reading(tokens, at) else { return Ok(false) };
        if reading != Reading::Either {
            return Ok(reading == Reading::Sum);
        }
        let used_as = |reading| self.0.contains(&(word.clone(), reading));
        if used_as(Reading::Variable) && !used_as(Reading::Sum) {
            return Ok(false);
        }
        // A captured `sum` may appear just once, in `sum - x`.
        let subtracts = word == "sum"
            && is_punct(&tokens[at + 1], '-')
            && tokens.get(at + 2).is_some_and(|x| x.span().start() != tokens[at + 1].span().end());
        if used_as(Reading::Variable) || subtracts {
            refuse!(
                word.span(),
                "this `{word}` could be a sum or a variable; \
                 write `{word} (…)` for a sum, or `({word})` for the variable"
            );
        }
        Ok(true)
    }

    fn rewrite(&self, tokens: TokenStream) -> Result<TokenStream> {
        let (tokens, mut output, mut at) = (Vec::from_iter(tokens), TokenStream::new(), 0);
        while let Some(token) = tokens.get(at) {
            if self.is_sum(&tokens, at)? {
                let end = self.end_of_term(&tokens, at)?;
                let term = self.rewrite(tokens[at + 1..end].iter().cloned().collect())?;
                let marker = Ident::new(SUM, token.span());
                output.extend(quote_spanned!(token.span()=> #marker(#term)));
                at = end;
                continue;
            }
            output.extend([match token {
                TokenTree::Group(group) => regroup(group, self.rewrite(group.stream())?),
                other => other.clone(),
            }]);
            at += 1;
        }
        Ok(output)
    }

    /// Where the product after the `Σ` at `start` ends.
    fn end_of_term(&self, tokens: &[TokenTree], start: usize) -> Result<usize> {
        if let [TokenTree::Group(_), next, rest @ ..] = &tokens[start + 1..]
            && !is_group(&tokens[start + 1], Delimiter::None)
            && let Some(step) = postfix(next, rest.first())
        {
            refuse!(
                next.span(),
                "this could apply to the sum or to each term; \
                 write `(Σ a){step}` for the sum, or `Σ ((a){step})` for each term"
            );
        }
        let (mut at, mut needs_operand) = (start + 1, true);
        while let Some(token) = tokens.get(at) {
            if needs_operand && self.is_sum(tokens, at)? {
                refuse!(
                    token.span(),
                    "this sum would be part of the term of the one before it, and sums do not \
                     nest; bracket the first, as in `(Σ a) / Σ b`"
                );
            }
            let next = tokens.get(at + 1);
            (at, needs_operand) = match token {
                TokenTree::Ident(word) if needs_operand && opens_branch(word) => {
                    (end_of_branch(tokens, at), false)
                }
                TokenTree::Ident(word) if word == "as" => (at + 1, true),
                TokenTree::Punct(punct) => match punct.as_char() {
                    '-' | '!' | '*' | '&' if needs_operand => (at + 1, true),
                    '*' | '/' | '%' if !needs_operand => (at + 1, true),
                    '.' if is_member_dot(token, next) => (at + 1, true),
                    ':' if next.is_some_and(|next| is_punct(next, ':')) => {
                        end_of_path_separator(tokens, at + 2)
                    }
                    // These are refused later, by name.
                    '?' => (at + 1, false),
                    '!' if matches!(next, Some(TokenTree::Group(_))) => (at + 1, true),
                    _ => break,
                },
                _ if needs_operand => (at + 1, false),
                TokenTree::Group(group) if group.delimiter() != Delimiter::Brace => (at + 1, false),
                _ => break,
            };
        }
        if needs_operand {
            refuse!(tokens[at - 1].span(), "a sum needs a whole term, as in `Σ w[ip] * m[p]`");
        }
        Ok(at)
    }
}

/// How a message writes the member or the cast that starts at `token`, if one does.
fn postfix(token: &TokenTree, next: Option<&TokenTree>) -> Option<String> {
    match token {
        TokenTree::Ident(word) if word == "as" => Some(format!(" as {}", next?)),
        _ => is_member_dot(token, next).then(|| ".f()".into()),
    }
}

/// Whether this is the dot of a field or a method, and not of a range.
fn is_member_dot(token: &TokenTree, next: Option<&TokenTree>) -> bool {
    is_punct(token, '.') && !next.is_some_and(|next| is_punct(next, '.'))
}

/// Past the `if` or `match` at `start`, with all its `else` parts.
fn end_of_branch(tokens: &[TokenTree], start: usize) -> usize {
    let ends = |&at: &usize| {
        is_group(&tokens[at], Delimiter::Brace)
            && !matches!(tokens.get(at + 1), Some(TokenTree::Ident(word)) if word == "else")
    };
    (start..tokens.len()).find(ends).map_or(tokens.len(), |last| last + 1)
}

/// Past any generic arguments at `start`, which follows `::`; and whether a name is still due.
fn end_of_path_separator(tokens: &[TokenTree], start: usize) -> (usize, bool) {
    let mut open = 0;
    for (at, token) in tokens.iter().enumerate().skip(start) {
        open += i32::from(is_punct(token, '<')) - i32::from(is_punct(token, '>'));
        if open <= 0 {
            return if at == start { (start, true) } else { (at + 1, false) };
        }
    }
    (tokens.len(), false)
}
