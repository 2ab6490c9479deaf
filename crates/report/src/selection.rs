//! Which findings the user wants: filters, and the suppressions file.

use softwarp_protocol::finding::Kind;

use crate::entry::{Entry, Frame};
use crate::names::{identifier, qualified};

pub struct Selection {
    pub kinds: Vec<Kind>,
    /// Patterns. If there are any, only findings in a kernel that matches one are wanted.
    pub kernels: Vec<String>,
    pub suppressions: Suppressions,
}

/// Lines of `KIND:PATTERN`.
#[derive(Debug, Default)]
pub struct Suppressions(Vec<Rule>);

#[derive(Debug)]
struct Rule {
    /// `None` for every kind.
    kind: Option<Kind>,
    pattern: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {complaint}")]
pub struct SuppressionError {
    pub line: usize,
    pub complaint: String,
}

impl Default for Selection {
    fn default() -> Selection {
        Selection { kinds: Kind::ALL.to_vec(), kernels: Vec::new(), suppressions: Suppressions::default() }
    }
}

impl Selection {
    pub(crate) fn wants(&self, entry: &Entry) -> bool {
        let named = |pattern: &String| kernel_names(entry).iter().any(|name| matches(pattern, name));
        self.kinds.contains(&entry.problem.kind()) && (self.kernels.is_empty() || self.kernels.iter().any(named))
    }
}

impl Suppressions {
    /// Adds the rules of a file.
    pub fn read(&mut self, text: &str) -> Result<(), SuppressionError> {
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            let error = |complaint| SuppressionError { line: index + 1, complaint };
            let line = line.split(" #").next().unwrap_or(line).trim();
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let parts = line.split_once(':').map(|(kind, pattern)| (kind.trim(), pattern.trim()));
            let (kind, pattern) = parts
                .filter(|(_, pattern)| !pattern.is_empty())
                .ok_or_else(|| error("a rule is KIND:PATTERN, such as race:my_kernel or leak:pool.cu:12".to_owned()))?;
            let kind = if kind == "*" { None } else { Some(kind.parse().map_err(error)?) };
            self.0.push(Rule { kind, pattern: pattern.to_owned() });
        }
        Ok(())
    }

    pub(crate) fn covers(&self, entry: &Entry) -> bool {
        let mut rules =
            self.0.iter().filter(|rule| rule.kind.is_none_or(|kind| kind == entry.problem.kind())).peekable();
        rules.peek().is_some() && {
            let mut names = kernel_names(entry);
            names.extend(entry.places.iter().flat_map(|place| place.stack()).flat_map(frame_names));
            names.extend(entry.places.iter().filter_map(|place| place.call.clone().filter(|_| place.device.is_none())));
            rules.any(|rule| rule.pattern == "*" || names.iter().any(|name| matches(&rule.pattern, name)))
        }
    }
}

fn function_names(demangled: &str) -> [String; 3] {
    [demangled.to_owned(), qualified(demangled), identifier(demangled)]
}

fn kernel_names(entry: &Entry) -> Vec<String> {
    let demangled = entry.places.iter().filter_map(|place| place.kernel.as_deref()).flat_map(function_names);
    demangled.chain(entry.places.iter().filter_map(|place| Some(place.device.as_ref()?.kernel.clone()))).collect()
}

/// The function, and every tail of the file's path, with and without the line.
fn frame_names(frame: &Frame) -> Vec<String> {
    let mut names: Vec<String> = frame.function.iter().flat_map(|name| function_names(name)).collect();
    for file in frame.file.iter().chain(frame.binary.iter().map(|(module, _)| module)) {
        for start in [0].into_iter().chain(file.match_indices('/').map(|(slash, _)| slash + 1)) {
            names.extend([file[start..].to_owned(), format!("{}:{}", &file[start..], frame.line)]);
        }
    }
    names
}

/// Whether all of `text` fits `pattern`, in which `*` stands for anything.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |left, part| Some(left.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_fits_the_whole_name() {
        for (pattern, text) in [("a", "a"), ("*", ""), ("a*", "ab"), ("*b", "ab"), ("a*c*é", "abcdé")] {
            assert!(matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("a", "ab"), ("a*a", "a"), ("a.cu:1", "a.cu:12"), ("*c*b*", "abc")] {
            assert!(!matches(pattern, text), "{pattern} {text}");
        }
    }

    #[test]
    fn a_bad_rule_names_its_line() {
        let read = |text| Suppressions::default().read(text).map_err(|error| error.to_string());
        assert_eq!(read("\u{feff}race:a # why\r\n\r\n# note\r\n*:ns::b\r\n"), Ok(()));
        assert!(read("# note\nrace\n").unwrap_err().starts_with("line 2: a rule is KIND:PATTERN"));
        assert!(read("raze:a").unwrap_err().starts_with("line 1: `raze` is no kind of finding"));
    }
}
