//! Splits preprocessed C++ far enough to find where a statement or an expression starts and ends.

/// A word, a number, a literal, or one sign. `::`, `->` and `<<<` count as one.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    /// The offset in the preprocessed text.
    pub start: usize,
    /// Where it stood before, as the line markers tell.
    pub file: &'a str,
    pub line: u32,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(|letter: char| is_in_word(letter) && !letter.is_ascii_digit())
    }
}

pub fn split(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut start, mut file, mut line) = (Vec::new(), 0, "", 1u32);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        if first == '#' {
            let directive = rest.split_inclusive('\n').next().unwrap_or(rest);
            (file, line) = marker(directive).unwrap_or((file, line.saturating_add(1)));
            start += directive.len();
            continue;
        }
        let token = &rest[..length(rest, first)];
        if !first.is_whitespace() {
            tokens.push(Token { text: token, start, file, line });
        }
        line = line.saturating_add(token.matches('\n').count() as u32);
        start += token.len();
    }
    tokens
}

/// The index of the bracket that pairs with the one at `at`. Angle brackets inside other brackets are passed over.
pub fn partner(tokens: &[Token], at: usize) -> Option<usize> {
    let (own, other, step) = match tokens.get(at)?.text {
        "(" => ("(", ")", 1),
        "[" => ("[", "]", 1),
        "<" => ("<", ">", 1),
        ")" => (")", "(", -1),
        "]" => ("]", "[", -1),
        ">" => (">", "<", -1),
        _ => return None,
    };
    let (mut index, mut depth) = (at, 1);
    while depth > 0 {
        index = index.checked_add_signed(step)?;
        match (tokens.get(index)?.text, own) {
            ("(", "<") | (")", ">") => index = partner(tokens, index)?,
            (text, _) => depth += i32::from(text == own) - i32::from(text == other),
        }
    }
    Some(index)
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}

/// `# 12 "file" 2` says where the next line is from.
fn marker(directive: &str) -> Option<(&str, u32)> {
    let (number, rest) = directive.strip_prefix("# ")?.split_once(" \"")?;
    Some((rest.rsplit_once('"')?.0, number.parse().ok()?))
}

fn length(text: &str, first: char) -> usize {
    let until = |is_inside: &dyn Fn(char) -> bool| text.find(|letter| !is_inside(letter)).unwrap_or(text.len());
    match first {
        '"' | '\'' => {
            let mut is_escaped = true;
            let is_end = |letter| {
                let is_plain = !std::mem::take(&mut is_escaped);
                is_escaped = is_plain && letter == '\\';
                is_plain && letter == first
            };
            text.find(is_end).map_or(text.len(), |end| end + 1)
        }
        '0'..='9' => until(&|letter| is_in_word(letter) || matches!(letter, '.' | '\'')),
        _ if is_in_word(first) => {
            let word = until(&is_in_word);
            raw_string(text, word).unwrap_or(word)
        }
        _ => {
            ["<<<", "::", "->"].iter().find(|sign| text.starts_with(**sign)).map_or(first.len_utf8(), |sign| sign.len())
        }
    }
}

/// The length of `R"mark(…)mark"`, if `text` starts with one whose prefix has so many letters.
fn raw_string(text: &str, prefix: usize) -> Option<usize> {
    let (mark, _) = text[prefix..].strip_prefix('"').filter(|_| text[..prefix].ends_with('R'))?.split_once('(')?;
    let end = format!("){mark}\"");
    Some(text.find(&end)? + end.len())
}
