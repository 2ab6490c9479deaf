//! Sources in UTF-16, as Visual Studio and Windows PowerShell can save them. None of our compilers reads that.

use std::fs::{self, File};
use std::io::Read;
use std::path::{self, Path};

use softwarp_protocol::text;

use super::gcc::is_source;
use super::hip::HIPCC;
use crate::cache::Cache;
use crate::failure::{Context, Result};

/// Puts a copy in UTF-8 in the place of each such source among a compiler's `words`. Messages and line information
/// still name the original, and the files beside it are still found.
pub fn adapt(words: &[String], cache: &Cache) -> Result<Vec<String>> {
    let (mut adapted, mut folders) = (words.to_vec(), Vec::new());
    for word in adapted.iter_mut().filter(|word| is_in_utf16(Path::new(word))) {
        let original = path::absolute(&word).cannot(format!("find {word}"))?;
        let (name, folder) = (original.file_name().unwrap_or_default(), original.parent().unwrap_or(&original));
        let quoted = original.display().to_string().replace('\\', "\\\\").replace('"', "\\\"");
        let copy = format!("# 1 \"{quoted}\"\n{}", text::read(&original).cannot(format!("read {word}"))?);
        let is_whole = |entry: &Path| entry.join(name).is_file();
        let entry = cache.folder("sources", &copy, is_whole, |draft, _| fs::write(draft.join(name), &copy))?;
        folders.push(format!("-I{}", folder.display()));
        *word = entry.join(name).display().to_string();
    }
    // After the first word, if that is `run`'s target or says which compiler was called.
    let place = usize::from(adapted.first().is_some_and(|first| !first.starts_with('-') || first == HIPCC));
    adapted.splice(place..place, folders);
    Ok(adapted)
}

fn is_in_utf16(path: &Path) -> bool {
    let mut start = [0; 2];
    is_source(path)
        && path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && text::is_utf16(&start)
}
