//! The Makefile rules in which compilers list the files that they read.

/// The prerequisites of the first rule.
pub fn parse(text: &str) -> Vec<String> {
    let text = text.replace("\\\n", " ");
    let rule = text.lines().next().unwrap_or_default();
    let mut letters = rule.split_once(": ").map_or("", |(_, files)| files).chars().peekable();
    let (mut files, mut file) = (Vec::new(), String::new());
    while let Some(letter) = letters.next() {
        match (letter, letters.peek()) {
            ('\\', Some(' ' | '#')) | ('$', Some('$')) => file.extend(letters.next()),
            (' ' | '\t', _) => files.push(std::mem::take(&mut file)),
            _ => file.push(letter),
        }
    }
    files.push(file);
    files.retain(|file| !file.is_empty());
    files
}

/// With `empty_rules`, `make` goes on when a header has been deleted.
pub fn write(target: &str, files: &[String], empty_rules: bool) -> String {
    let files: Vec<String> = files.iter().map(|file| escape(file)).collect();
    let mut text = format!("{target}: {}\n", files.join(" \\\n    "));
    if empty_rules {
        text.extend(files.iter().skip(1).map(|file| format!("\n{file}:\n")));
    }
    text
}

pub fn escape(file: &str) -> String {
    file.replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_names_survive() {
        let files = ["my file.cu", "é/#1.h", "$x.h"].map(String::from);
        assert_eq!(parse(&write("a.o", &files, true)), files);
    }

    #[test]
    fn nvccs_layout_is_read() {
        assert_eq!(parse("a.o : a.cu \\\n    /usr/include/b.h\n"), ["a.cu", "/usr/include/b.h"]);
    }
}
