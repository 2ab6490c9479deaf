//! The text of the lines that a profile names.

use std::collections::HashMap;
use std::path::Path;

use softwarp_protocol::profile::Line;
use softwarp_protocol::text;

const MAX_LINE_LETTERS: usize = 240;

/// Reads each file once. A file that is gone, as for a program built elsewhere, has no lines.
#[derive(Default)]
pub struct Sources(HashMap<String, Vec<String>>);

impl Sources {
    /// Lines count from 1.
    pub fn text(&mut self, file: &str, line: u32) -> Option<&str> {
        let lines = self.0.entry(file.to_owned()).or_insert_with(|| read(file).unwrap_or_default());
        lines.get((line as usize).checked_sub(1)?).map(String::as_str)
    }
}

/// Such as `app.cu:14`.
pub fn place(line: &Line) -> String {
    match Path::new(&line.file).file_name() {
        Some(name) => format!("{}:{}", name.display(), line.line),
        None => format!("PTX line {}", line.line),
    }
}

fn read(file: &str) -> Option<Vec<String>> {
    let shorten = |line: &str| match line.char_indices().nth(MAX_LINE_LETTERS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    };
    Some(text::read_source(file)?.lines().map(shorten).collect())
}
