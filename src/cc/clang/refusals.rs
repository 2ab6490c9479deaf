//! Rewriting what nvcc accepts and clang refuses. Only a unit that has failed for such a reason comes here.
//!
//! - A `__shared__` variable with a constructor, which nvcc does not run. It becomes a reference into bare storage.
//! - A launch, or a kernel's name, in device code. It moves into a lambda, where clang compiles a launch as it would on
//!   the host: [`super::device_launch`] does the rest.
//! - A launch with spaces in its chevrons: see [`chevrons`].
//! - Looser C++ than clang's: see [`Dialect`].
//!
//! The text is the preprocessor's output, so macros are no obstacle. No line is added, and so none moves. The templates
//! that the new text names are in `softwarp/api/rewritten.h`.

use std::ops::Range;

use super::chevrons;
use super::dialect::Dialect;
use super::tokens::{self, Token, partner};

const CONSTRUCTED: &str = "initialization is not supported for __shared__ variables";
const NAMED_KERNEL: &str = "reference to __global__ function '";
const CALLED_KERNEL: &str = "call to __global__ function from __";

/// What `__shared__` expands to.
const SHARED: [&str; 6] = ["__attribute__", "(", "(", "shared", ")", ")"];

/// What clang has complained of.
pub struct Refusals<'a> {
    /// Each declaration's file and line.
    shared: Vec<(&'a str, u32)>,
    /// The file, the line and the kernel's name.
    kernels: Vec<(&'a str, u32, &'a str)>,
    has_launches: bool,
    dialect: Dialect<'a>,
}

/// New text for a stretch of the old.
pub type Edit = (Range<usize>, String);

impl<'a> Refusals<'a> {
    /// `None` if nothing in these diagnostics can be mended. As with nvcc, only relocatable code may launch.
    pub fn read(diagnostics: &'a str, is_relocatable: bool) -> Option<Refusals<'a>> {
        let errors = || diagnostics.lines().filter_map(|line| diagnostic(line, "error"));
        let shared = Vec::from_iter(errors().filter(|found| found.2 == CONSTRUCTED).map(|found| (found.0, found.1)));
        let named = |(file, line, text): (_, _, &'a str)| {
            Some((file, line, text.strip_prefix(NAMED_KERNEL)?.split(['\'', '<']).next()?))
        };
        let kernels = Vec::from_iter(errors().filter_map(named).filter(|_| is_relocatable));
        let has_launches = !kernels.is_empty() || is_relocatable && diagnostics.contains(CALLED_KERNEL);
        let dialect = Dialect::read(diagnostics, is_relocatable);
        let is_mendable =
            has_launches || dialect.is_spoken() || !shared.is_empty() || chevrons::are_quoted(diagnostics);
        is_mendable.then_some(Refusals { shared, kernels, has_launches, dialect })
    }

    /// Whatever is not understood stays as it is, for clang to refuse again.
    pub fn rewrite(&self, text: &str) -> String {
        let text = &chevrons::join(text);
        let tokens = tokens::split(text);
        let mut edits = vec![self.dialect.edits(text, &tokens)];
        for (at, token) in tokens.iter().enumerate() {
            let is_refused_kernel = || self.kernels.contains(&(token.file, token.line, token.text));
            edits.extend(match token.text {
                // The host's launches too: both passes must number the lambdas alike, and need not fail alike.
                "<<<" if self.has_launches => launch(&tokens, at),
                "__attribute__" => self.unconstruct(&tokens, at),
                _ if is_refused_kernel() => kernel_address(&tokens, at),
                _ => None,
            });
        }
        let mut edits = edits.concat();
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut rewritten, mut done) = (String::new(), 0);
        for (range, new) in edits {
            rewritten.extend([text.get(done..range.start).unwrap_or_default(), &new]);
            done = range.end;
        }
        rewritten + &text[done..]
    }

    /// `__shared__ T a, b[2];` becomes members of a structure, so that only the names have to be understood.
    fn unconstruct(&self, tokens: &[Token], at: usize) -> Option<Vec<Edit>> {
        tokens.get(at..at + SHARED.len()).filter(|found| found.iter().map(|token| token.text).eq(SHARED))?;
        let first = tokens[..at].iter().rposition(|token| matches!(token.text, ";" | "{" | "}"))? + 1;
        let last = at + tokens[at..].iter().position(|token| token.text == ";")?;
        tokens[first..last].iter().find(|token| self.shared.contains(&(token.file, token.line)))?;
        let names = declared_names(&tokens[first..=last])?;
        let (members, storage) = (format!("__softwarp_{}", names[0]), format!("{}_storage", names[0]));
        let mut after = format!(" }}; {} ::__softwarp::Unconstructed<{members}> {storage};", SHARED.concat());
        // Being static, the reference is not captured by a lambda, just as the variable would not be.
        after.extend(names.iter().map(|name| format!(" static constexpr auto &{name} = {storage}.value.{name};")));
        let dropped = (first..last).filter(|&index| tokens[index].text == "static").chain(at..at + SHARED.len());
        let dropped = dropped.map(|index| (tokens[index].start..tokens[index].end(), String::new()));
        Some(dropped.chain(around(&tokens[first..=last], &format!("struct {members} {{ "), &after)).collect())
    }
}

/// Takes the references to `__shared__` storage out of LLVM IR. Each use has become a constant, and a shared address can
/// be no initial value.
pub fn drop_references(ir: &str) -> String {
    let is_reference =
        |line: &str| line.starts_with('@') && line.contains(" constant ptr ") && line.contains("addrspace(3) @");
    ir.split_inclusive('\n').filter(|line| !is_reference(line)).collect()
}

/// The file, the line and the text of `file:line:column: level: text`.
pub fn diagnostic<'a>(line: &'a str, level: &str) -> Option<(&'a str, u32, &'a str)> {
    let (place, text) = line.split_once(&format!(": {level}: "))?;
    let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
    Some((file, line.parse().ok()?, text))
}

fn around(tokens: &[Token], before: &str, after: &str) -> Vec<Edit> {
    let (start, end) = (tokens[0].start, tokens[tokens.len() - 1].end());
    vec![(start..start, before.to_owned()), (end..end, after.to_owned())]
}

/// `None` if a variable has an initial value, which nvcc refuses too.
fn declared_names<'a>(statement: &[Token<'a>]) -> Option<Vec<&'a str>> {
    let (mut names, mut last_word, mut index) = (Vec::new(), None, 0);
    while let Some(token) = statement.get(index) {
        match token.text {
            "=" | "{" => return None,
            "__attribute__" => {}
            "(" | "[" | "<" => index = partner(statement, index)?,
            "," | ";" => names.push(last_word.take()?),
            word if token.is_word() => last_word = Some(word),
            _ => {}
        }
        index += 1;
    }
    Some(names)
}

fn launch(tokens: &[Token], at: usize) -> Option<Vec<Edit>> {
    // `operator<<<T>` is none.
    let first = operand_start(tokens, at.checked_sub(1).filter(|&before| tokens[before].text != "operator")?)?;
    let mut index = at;
    while !tokens.get(index..index + 4)?.iter().map(|token| token.text).eq([">", ">", ">", "("]) {
        index = if tokens[index].text == "(" { partner(tokens, index)? } else { index } + 1;
    }
    Some(around(&tokens[first..=partner(tokens, index + 3)?], " __softwarp_unchecked([&] { ", "; })"))
}

/// A kernel's name that is not that of a launch.
fn kernel_address(tokens: &[Token], at: usize) -> Option<Vec<Edit>> {
    let last = if tokens.get(at + 1)?.text == "<" { partner(tokens, at + 1)? } else { at };
    tokens.get(last + 1).filter(|next| !matches!(next.text, "<<<" | "("))?;
    let name = &tokens[operand_start(tokens, at)?..=last];
    Some(around(name, " (*__softwarp_unchecked([] { return &", "; }))"))
}

/// Where the expression starts that ends at `last`, such as `a::b<c>`, `table->kernels[i]` or `(*pointer)`.
fn operand_start(tokens: &[Token], mut last: usize) -> Option<usize> {
    loop {
        let before = tokens.get(last.checked_sub(1)?)?;
        let is_scope = || before.text == ">" || before.is_word() && !matches!(before.text, "else" | "return" | "do");
        last = match tokens[last].text {
            ")" => return partner(tokens, last),
            "]" | ">" => partner(tokens, last)?.checked_sub(1)?,
            "::" if !is_scope() => return Some(last),
            "::" | "." | "->" => last - 1,
            _ if matches!(before.text, "::" | "." | "->" | "template") => last - 1,
            _ => return Some(last),
        };
    }
}
