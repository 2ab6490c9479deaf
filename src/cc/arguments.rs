//! An nvcc command line, read once for both compilers.

use std::env;
use std::path::{Path, PathBuf};

use softwarp_protocol::text;

use super::options::{OPTIONS, Spelling, Takes};
use crate::failure::{Result, usage};

/// Option files may name option files, down to this depth.
const MAX_NESTING: usize = 16;
/// A few files that each name the next several times would otherwise be read for ever.
const MAX_FILES: usize = 1024;

/// The options whose value may follow with nothing between, as in `-Iinclude`.
const JOINED: &[&str] = &["D", "I", "L", "O", "U", "l", "m", "t"];

#[derive(Clone, Debug, Default, Hash)]
pub struct Arguments(pub Vec<Argument>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    Input(String),
    /// The value is empty if the option takes none.
    Known(&'static Spelling, String),
    /// nvcc may know it all the same, or forward it to the host compiler.
    Unknown(String),
}

/// What the command is to produce.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Dependencies,
    Preprocess,
    Ptx,
    /// Machine code for a card, or another form that only nvcc makes.
    Image,
    Object,
    DeviceLink,
    Archive,
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Cuda,
    Cxx,
    C,
}

impl Arguments {
    /// Reads `words`, with the option files that they name and the flags that nvcc takes from the environment.
    pub fn parse(words: &[String]) -> Result<Arguments> {
        let flags_in = |variable: &str| split_words(&env::var(variable).unwrap_or_default(), variable);
        let mut arguments = Arguments::default();
        for words in [&flags_in("NVCC_PREPEND_FLAGS")?, words, &flags_in("NVCC_APPEND_FLAGS")?] {
            arguments.read(words, 0, &mut 0)?;
        }
        Ok(arguments)
    }

    fn read(&mut self, words: &[String], depth: usize, files: &mut usize) -> Result<()> {
        let mut words = words.iter().filter(|word| !word.is_empty());
        while let Some(word) = words.next() {
            let Some((option, attached)) = recognise(word) else {
                let unrecognised = if word.starts_with('-') { Argument::Unknown } else { Argument::Input };
                self.0.push(unrecognised(word.clone()));
                continue;
            };
            let value = match (option.takes, attached) {
                (Takes::Nothing, _) => "",
                (Takes::Value, Some(value)) => value,
                (Takes::Value, None) => words.next().ok_or_else(|| usage(format!("{word} needs a value")))?,
            };
            if option.long != "options-file" {
                self.0.push(Argument::Known(option, value.to_owned()));
                continue;
            }
            for file in split_list(value) {
                if depth == MAX_NESTING {
                    return Err(usage(format!("option files are nested more than {MAX_NESTING} deep at {file}")));
                }
                *files += 1;
                if *files > MAX_FILES {
                    return Err(usage(format!("more than {MAX_FILES} option files are named, counting to {file}")));
                }
                let text = text::read(&file).map_err(|error| usage(format!("cannot read {file}: {error}")))?;
                self.read(&split_words(&text, &file)?, depth + 1, files)?;
            }
        }
        Ok(())
    }

    /// Adds an option of [`OPTIONS`] by its long name.
    pub fn push(&mut self, long: &str, value: impl Into<String>) {
        let option = OPTIONS.iter().find(|option| option.long == long).expect("the option is in the table");
        self.0.push(Argument::Known(option, value.into()));
    }

    pub fn remove(&mut self, longs: &[&str]) {
        self.0.retain(|argument| !matches!(argument, Argument::Known(option, _) if longs.contains(&option.long)));
    }

    pub fn has(&self, long: &str) -> bool {
        self.last(long).is_some()
    }

    pub fn last(&self, long: &str) -> Option<&str> {
        self.values(long).pop()
    }

    pub fn values(&self, long: &str) -> Vec<&str> {
        let values = self.0.iter().filter_map(|argument| match argument {
            Argument::Known(option, value) if option.long == long => Some(value.as_str()),
            _ => None,
        });
        values.collect()
    }

    /// The items of an option that takes a list.
    pub fn list(&self, long: &str) -> Vec<String> {
        self.values(long).into_iter().flat_map(split_list).collect()
    }

    pub fn inputs(&self) -> Vec<&str> {
        let inputs = self.0.iter().filter_map(|argument| match argument {
            Argument::Input(path) => Some(path.as_str()),
            _ => None,
        });
        inputs.collect()
    }

    /// The files that `-l` options find in the folders of `-L` options.
    pub fn libraries(&self) -> Vec<PathBuf> {
        let folders = self.list("library-path");
        let find = |name: String| {
            let files = match name.strip_prefix(':') {
                Some(file) => vec![file.to_owned()],
                None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
            };
            let mut paths =
                folders.iter().flat_map(|folder| files.iter().map(move |file| Path::new(folder).join(file)));
            paths.find(|path| path.is_file())
        };
        self.list("library").into_iter().filter_map(find).collect()
    }

    /// Asks for an object, and for a rule that lists the files that went into it.
    pub fn compile_with_dependencies(&mut self, object: &str, rule: &str) {
        self.push("compile", "");
        self.push("output-file", object);
        self.push("generate-dependencies-with-compile", "");
        self.push("dependency-output", rule);
        self.push("dependency-target-name", "object");
    }

    /// The file to make. `default` is its name if there is no `-o`.
    pub fn output(&self, default: &str) -> PathBuf {
        let folder = Path::new(self.last("output-directory").unwrap_or_default());
        self.last("output-file").map_or_else(|| folder.join(default), PathBuf::from)
    }

    pub fn phase(&self) -> Phase {
        const PHASES: &[(Phase, &[&str])] = &[
            (Phase::Dependencies, &["generate-dependencies", "generate-nonsystem-dependencies"]),
            (Phase::Preprocess, &["preprocess"]),
            (Phase::Ptx, &["ptx"]),
            (Phase::Image, &["cubin", "fatbin", "cuda", "optix-ir", "ltoir"]),
            (Phase::DeviceLink, &["device-link"]),
            (Phase::Archive, &["lib"]),
            (Phase::Object, &["compile", "device-c", "device-w"]),
        ];
        PHASES.iter().find(|(_, longs)| longs.iter().any(|long| self.has(long))).map_or(Phase::Link, |found| found.0)
    }

    pub fn is_relocatable(&self) -> bool {
        self.has("device-c") || self.last("relocatable-device-code") == Some("true")
    }

    pub fn is_binary(input: &str) -> bool {
        input.contains(".so.") || [".o", ".obj", ".a", ".so"].iter().any(|end| input.ends_with(end))
    }

    /// `None` for a file that goes to the linker.
    pub fn language(&self, input: &str) -> Option<Language> {
        match self.last("x").filter(|_| !Arguments::is_binary(input)) {
            Some("cu") => Some(Language::Cuda),
            Some("c++") => Some(Language::Cxx),
            Some("c") => Some(Language::C),
            _ => Language::of(Path::new(input)),
        }
    }

    /// The words that say the same to nvcc.
    pub fn words(&self) -> Vec<String> {
        let words = self.0.iter().flat_map(|argument| match argument {
            Argument::Input(word) | Argument::Unknown(word) => vec![word.clone()],
            Argument::Known(option, _) if option.takes == Takes::Nothing => vec![format!("-{}", option.short)],
            Argument::Known(option, value) => vec![format!("-{}", option.short), value.clone()],
        });
        words.collect()
    }
}

impl Language {
    pub fn of(path: &Path) -> Option<Language> {
        match path.extension()?.to_str()? {
            "cu" | "CU" | "hip" => Some(Language::Cuda),
            "cpp" | "cc" | "cxx" | "C" => Some(Language::Cxx),
            "c" => Some(Language::C),
            _ => None,
        }
    }
}

/// The option that `word` names, and the value that it carries.
fn recognise(word: &str) -> Option<(&'static Spelling, Option<&str>)> {
    let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
    let named = OPTIONS.iter().find(|option| match name.strip_prefix("--") {
        Some(long) => long == option.long,
        None => name.strip_prefix('-') == Some(option.short),
    });
    if let Some(option) = named {
        return (option.takes == Takes::Value || value.is_none()).then_some((option, value));
    }
    let (letter, value) = word.strip_prefix('-')?.split_at_checked(1)?;
    // `-march=native` and `-traditional` are the host compiler's.
    let is_joined = JOINED.contains(&letter) && (!matches!(letter, "m" | "t") || value.parse::<u32>().is_ok());
    Some((OPTIONS.iter().find(|option| is_joined && option.short == letter)?, Some(value)))
}

/// Splits as a shell does. `origin` says where the text came from.
pub fn split_words(text: &str, origin: &str) -> Result<Vec<String>> {
    shlex::split(&text::decode(text.as_bytes()))
        .ok_or_else(|| usage(format!("{origin} has a quotation mark that is never closed")))
}

/// Splits at commas as nvcc does: not inside double quotes, and not after a backslash.
pub fn split_list(value: &str) -> Vec<String> {
    let (mut items, mut item, mut is_quoted) = (Vec::new(), String::new(), false);
    let mut letters = value.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' if letters.peek() == Some(&',') => item.extend(letters.next()),
            ',' if !is_quoted => items.push(std::mem::take(&mut item)),
            _ => {
                is_quoted ^= letter == '"';
                item.push(letter);
            }
        }
    }
    items.push(item);
    items.retain(|item| !item.is_empty());
    items
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn parse(line: &str) -> Arguments {
        let mut arguments = Arguments::default();
        arguments.read(&split_words(line, "the test").unwrap(), 0, &mut 0).unwrap();
        arguments
    }

    #[test]
    fn every_spelling_reads_the_same() {
        for line in ["-Idir", "-I dir", "-I=dir", "--include-path dir", "--include-path=dir"] {
            assert_eq!(parse(line).words(), ["-I", "dir"], "{line}");
        }
        assert_eq!(parse("-DN=3 -D M=4,K").list("define-macro"), ["N=3", "M=4", "K"]);
    }

    #[test]
    fn whole_names_win_over_joined_values() {
        let arguments = parse("-lineinfo -lib -lm -m64 -march=native -t0");
        assert_eq!(arguments.words(), ["-lineinfo", "-lib", "-l", "m", "-m64", "-march=native", "-t", "0"]);
    }

    #[test]
    fn values_are_not_inputs() {
        assert_eq!(parse("-o a.cu -Xcompiler b.c -MF c.cpp d.cu -include e.cu f.o").inputs(), ["d.cu", "f.o"]);
    }

    #[test]
    fn commas_can_be_protected() {
        assert_eq!(split_list(r#"A="x,y",B=1\,2,,C"#), [r#"A="x,y""#, "B=1,2", "C"]);
    }

    #[test]
    fn the_earliest_phase_wins() {
        assert_eq!(parse("-c -M a.cu").phase(), Phase::Dependencies);
        assert_eq!(parse("-dc -MD a.cu").phase(), Phase::Object);
        assert_eq!(parse("-shared a.cu").phase(), Phase::Link);
    }
}
