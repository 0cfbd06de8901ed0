//! Keeps a ticket system from interpreting the text of a comment.

/// Puts a space after the first character of each piece of `markup` in the text, in any case. `markup` is lower case.
pub(super) fn defuse(text: &str, markup: &[&str]) -> String {
    let lower = text.to_ascii_lowercase();
    let space = |at: usize| markup.iter().any(|tag| lower[at..].starts_with(tag)).then_some(' ');
    text.char_indices().flat_map(|(at, character)| [Some(character), space(at)]).flatten().collect()
}
