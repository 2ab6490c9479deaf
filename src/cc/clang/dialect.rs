//! The looser C++ that nvcc takes, put into words that clang takes. This is a part of [`super::refusals`].

use super::refusals::{Edit, diagnostic};
use super::tokens::{Token, partner};

/// clang's complaints that need no place: their kind is mended throughout the unit.
const MENDED_EVERYWHERE: &[&str] =
    &["invalid % escape in inline assembly", "invalid operand number in inline asm", "invalid operand in inline asm"];

const BOTH_SIDES: &str = " __attribute__((host, device)) ";

/// What is to be done to a name that clang has complained of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cure {
    /// nvcc gives a function the qualifiers of all its declarations. To clang they are different functions.
    Qualify(&'static str),
    /// The same, for a member that is defined with none. If it were for the host too, clang would have said so.
    QualifyBareMember,
    /// nvcc takes `extern __shared__` with a size for a definition.
    DropExtern,
    AddTemplateKeyword,
}

pub struct Dialect<'a> {
    /// The file, the line, the name and its cure.
    cures: Vec<(&'a str, u32, &'a str, Cure)>,
    has_complaints_without_place: bool,
}

impl<'a> Dialect<'a> {
    pub fn read(diagnostics: &'a str, is_relocatable: bool) -> Dialect<'a> {
        let (mut cures, mut overloaded) = (Vec::new(), None);
        for said in diagnostics.lines() {
            if let Some((file, line, text)) = diagnostic(said, "error") {
                let found = cure(text, is_relocatable).zip(quoted_name(text));
                cures.extend(found.map(|(cure, name)| (file, line, name, cure)));
                overloaded = found.filter(|(cure, _)| matches!(cure, Cure::Qualify(_)));
            } else if let Some((file, line, "previous declaration is here")) = diagnostic(said, "note") {
                cures.extend(overloaded.take().map(|(cure, name)| (file, line, name, cure)));
            }
        }
        let has_complaints_without_place = MENDED_EVERYWHERE.iter().any(|text| diagnostics.contains(text))
            || diagnostics.contains("pragma unroll")
            || diagnostics.contains("expected expression") && diagnostics.contains("<<<");
        Dialect { cures, has_complaints_without_place }
    }

    pub fn is_spoken(&self) -> bool {
        self.has_complaints_without_place || !self.cures.is_empty()
    }

    pub fn edits(&self, text: &str, tokens: &[Token]) -> Vec<Edit> {
        let mut edits = doubtful_unrolling(text, tokens);
        for (at, token) in tokens.iter().enumerate() {
            edits.extend(match token.text {
                "asm" | "__asm" | "__asm__" => escape_registers(tokens, at).unwrap_or_default(),
                "<<<" => name_braced_sizes(tokens, at),
                _ => Vec::new(),
            });
        }
        for &(file, line, name, cure) in &self.cures {
            let named = (1..tokens.len() - 1)
                .filter(|&at| tokens[at].line == line && tokens[at].text == name && tokens[at].file == file);
            let mended = named.filter_map(|at| apply(cure, tokens, at));
            // A function's name may come again in its body.
            let most = if matches!(cure, Cure::Qualify(_) | Cure::QualifyBareMember) { 1 } else { usize::MAX };
            edits.extend(mended.take(most));
        }
        // Each instance of a template repeats the complaint.
        edits.sort_by_key(|(range, _)| range.start);
        edits.dedup();
        edits
    }
}

fn cure(error: &str, is_relocatable: bool) -> Option<Cure> {
    Some(match error {
        _ if error.contains("' cannot overload __global__") => Cure::Qualify(" __attribute__((global)) "),
        _ if error.contains("' cannot overload __") && !error.starts_with("__global__") => Cure::Qualify(BOTH_SIDES),
        _ if error.starts_with("out-of-line definition of '") => Cure::QualifyBareMember,
        _ if error.ends_with("' cannot be 'extern'") && !is_relocatable => Cure::DropExtern,
        _ if error.contains("'template' keyword") => Cure::AddTemplateKeyword,
        _ => return None,
    })
}

/// The first word of the name that an error is about: `operator` for `operator+`.
fn quoted_name(error: &str) -> Option<&str> {
    let quoted = error.split('\'').skip(1).step_by(2).find(|quoted| *quoted != "template")?;
    quoted.split(|letter: char| !letter.is_alphanumeric() && letter != '_').find(|word| !word.is_empty())
}

fn apply(cure: Cure, tokens: &[Token], at: usize) -> Option<Edit> {
    let before = |index: usize, new: &str| (tokens[index].start..tokens[index].start, new.to_owned());
    let is_function = tokens[at].text == "operator" || tokens[at + 1].text == "(";
    let first = declaration_start(tokens, at)?;
    let mut specifiers = tokens.get(first..at)?.iter();
    match cure {
        Cure::Qualify(qualifiers) => is_function.then(|| before(first, qualifiers)),
        Cure::QualifyBareMember => (is_function && !specifiers.any(|token| matches!(token.text, "host" | "device")))
            .then(|| before(first, " __attribute__((device)) ")),
        Cure::DropExtern => {
            specifiers.find(|token| token.text == "extern").map(|token| (token.start..token.end(), String::new()))
        }
        Cure::AddTemplateKeyword => (matches!(tokens[at - 1].text, "::" | "." | "->") && tokens[at + 1].text == "<")
            .then(|| before(at, " template ")),
    }
}

/// Where the specifiers start of the declaration that has a name at `at`.
fn declaration_start(tokens: &[Token], at: usize) -> Option<usize> {
    let mut first = tokens[..at].iter().rposition(|token| matches!(token.text, ";" | "{" | "}" | ":"))? + 1;
    loop {
        first = match (tokens.get(first)?.text, tokens.get(first + 1)?.text) {
            ("template", "<") => partner(tokens, first + 1)? + 1,
            ("extern", "\"C\"") => first + 2,
            _ => return Some(first),
        };
    }
}

/// nvcc lets `%laneid` stand for `%%laneid`. A statement without operands has no escapes.
fn escape_registers(tokens: &[Token], at: usize) -> Option<Vec<Edit>> {
    let open = at + tokens[at..].iter().take(4).position(|token| token.text == "(")?;
    let pieces = tokens[open + 1..].iter().take_while(|token| token.text.ends_with('"'));
    tokens.get(open + 1 + pieces.clone().count()).filter(|next| next.text.starts_with(':'))?;
    let escape = |piece: &Token| {
        let (mut escaped, mut letters) = (String::new(), piece.text.chars().peekable());
        while let Some(letter) = letters.next() {
            escaped.push(letter);
            if letter == '%' {
                let is_register = letters.peek().is_some_and(|next| next.is_ascii_alphabetic() || *next == '_');
                escaped.extend(if is_register { Some('%') } else { letters.next_if_eq(&'%') });
            }
        }
        (piece.start..piece.end(), escaped)
    };
    Some(pieces.map(escape).collect())
}

/// `kernel<<<{2, 3}, {4, 5}>>>` has sizes that clang wants named.
fn name_braced_sizes(tokens: &[Token], at: usize) -> Vec<Edit> {
    let (mut edits, mut depth) = (Vec::new(), 0);
    for three in tokens[at..].windows(3) {
        match (three[0].text, three[1].text, three[2].text) {
            (">", ">", ">") | (";", ..) => break,
            ("<<<" | ",", "{", _) if depth == 0 => edits.push((three[1].start..three[1].start, "dim3".to_owned())),
            ("(" | "{", ..) => depth += 1,
            (")" | "}", ..) => depth -= 1,
            _ => {}
        }
    }
    edits
}

/// Drops each `#pragma unroll` that has no loop or a negative count, which nvcc ignores.
fn doubtful_unrolling(text: &str, tokens: &[Token]) -> Vec<Edit> {
    let doubtful = text.match_indices("#pragma unroll").filter_map(|(start, pragma)| {
        let line = text[start..].lines().next().filter(|_| text[..start].trim_end_matches(' ').ends_with('\n'))?;
        let next = tokens.get(tokens.partition_point(|token| token.start < start))?;
        let is_negative = line[pragma.len()..].trim_start_matches([' ', '(']).starts_with('-');
        let is_sound = !is_negative && matches!(next.text, "for" | "while" | "do");
        (!is_sound).then(|| (start..start + line.len(), String::new()))
    });
    doubtful.collect()
}
