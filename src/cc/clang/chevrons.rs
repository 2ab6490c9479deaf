//! Launches written `kernel << <blocks, threads >> > (…)`, as Visual Studio and old formatters leave them.
//!
//! nvcc takes these, and clang wants each three signs together.

use super::tokens::{self, Token};

/// Whether these diagnostics quote such a launch.
pub fn are_quoted(diagnostics: &str) -> bool {
    diagnostics.contains("<< <") || diagnostics.contains(">> >")
}

/// Moves the spaces from between the signs to behind them, so that nothing else moves.
pub fn join(text: &str) -> String {
    let tokens = tokens::split(text);
    let reads = |at: usize, signs: &[&str]| {
        tokens[at..].iter().take(signs.len()).map(|token| token.text).eq(signs.iter().copied())
    };
    let (mut joined, mut is_in_launch) = (text.to_owned(), false);
    for at in 1..tokens.len() {
        // `operator<< <T>` names a template.
        let opens = reads(at, &["<", "<", "<"]) && tokens[at - 1].text != "operator";
        if opens || is_in_launch && reads(at, &[">", ">", ">", "("]) {
            close_up(&mut joined, &tokens[at..at + 3]);
        }
        is_in_launch = opens || tokens[at].text == "<<<" || is_in_launch && tokens[at].text != ";";
    }
    joined
}

fn close_up(text: &mut String, signs: &[Token]) {
    let (first, last) = (signs[0], signs[2]);
    let between = text[first.start..last.end()].replace(first.text, "");
    if between.trim().is_empty() {
        text.replace_range(first.start..last.end(), &(first.text.repeat(3) + &between));
    }
}
