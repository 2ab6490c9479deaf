//! What to say about the mistakes that new users make on the command line, where clap's own words would mislead.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ErrorKind};

use crate::cc::{Argument, Arguments, gcc};
use crate::failure::tell;

/// Better words for `error`, if we have any. `words` are the whole command line.
pub fn instead_of(error: &clap::Error, words: &[OsString]) -> Option<String> {
    let first = words.get(1)?.to_str()?;
    match error.kind() {
        ErrorKind::InvalidSubcommand if first.contains(['.', '/']) => {
            Some(format!("{first} is no command; to run it, write `softwarp run {first}`, or `check` or `profile`"))
        }
        ErrorKind::UnknownArgument if matches!(first, "run" | "check" | "profile" | "debug" | "verify") => {
            // Of `-arch=sm_80`, clap names only `-a`.
            let start = error.get(ContextKind::InvalidArg)?.to_string();
            let word = words[2..].iter().filter_map(|word| word.to_str()).find(|word| word.starts_with(&start))?;
            let arguments = Arguments::parse(&[word.to_owned(), "value".to_owned()]).ok()?;
            let is_nvccs = !arguments.0.iter().any(|argument| matches!(argument, Argument::Unknown(_)));
            is_nvccs.then(|| {
                format!(
                    "{word} is for the compiler, and goes in --flags: softwarp {first} --flags \"{word} ...\" app.cu"
                )
            })
        }
        _ => None,
    }
}

/// `check app.cu --json out.json` writes no report. Each of the `options` comes with what softwarp got for it.
pub fn note_late_option(command: &[OsString], options: &[(&str, &Option<PathBuf>)]) {
    let is_given = |option: &&str| {
        command[1..].iter().filter_map(|word| word.to_str()).any(|word| word.split('=').next() == Some(option))
    };
    if let Some(option) = options.iter().filter(|(_, value)| value.is_none()).map(|&(option, _)| option).find(is_given)
    {
        tell(&format!("{option} went to the program; softwarp's own options come before {}", command[0].display()));
    }
}

/// For a build that has failed, as that of `run main.cu kernels.cu` does.
pub fn note_late_source(command: &[OsString]) {
    if let Some(source) = command[1..].iter().map(Path::new).find(|path| gcc::is_source(path) && path.is_file()) {
        let source = source.display();
        tell(&format!(
            "{source} was taken for the program's argument; to compile it too, put `--flags {source}` first"
        ));
    }
}
