//! Mending a fault of clang's with `-rdc=true`.
//!
//! A static device variable that the host uses gets a suffix that makes its name unique. But functions that clang
//! emitted before it met the host's use keep the plain name, which then stands for a variable that nobody defines.

pub const SUFFIX: &str = "__static__";

/// Whether this PTX has the fault.
pub fn are_split(ptx: &str) -> bool {
    let declared = ptx.lines().filter(|line| line.starts_with(".extern .global") || line.starts_with(".extern .const"));
    let mut names = declared.filter_map(|line| line.rsplit(' ').next()?.split(['[', ';']).next());
    names.any(|name| ptx.contains(&format!(" {name}{SUFFIX}")))
}

/// Makes one variable of each pair in LLVM IR. The optimiser must not have run: it takes the two for distinct.
pub fn join(ir: &str) -> String {
    let defined = ir.lines().filter_map(|line| line.strip_prefix('@')?.split(' ').next());
    let pairs: Vec<(&str, &str)> = defined.filter_map(|name| Some((name.split_once(SUFFIX)?.0, name))).collect();
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || "_.$".contains(letter);
    let full_name = |text: &str| {
        let name = text.split(|letter| !is_name(letter)).next()?;
        pairs.iter().copied().find(|(plain, _)| *plain == name)
    };
    let mut joined = String::new();
    for line in ir.split_inclusive('\n').filter(|line| line.strip_prefix('@').and_then(full_name).is_none()) {
        let mut pieces = line.split('@');
        joined.extend(pieces.next());
        for piece in pieces {
            let (plain, full) = full_name(piece).unwrap_or_default();
            joined.extend(["@", full, &piece[plain.len()..]]);
        }
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pair_is_the_fault() {
        let definition = ".visible .global .u32 _ZL1a__static__7f[4];\n";
        assert!(are_split(&format!(".extern .global .align 4 .u32 _ZL1a[4];\n{definition}")));
        assert!(!are_split(&format!(".extern .global .align 4 .u32 other;\n{definition}")));
    }

    #[test]
    fn the_plain_name_goes() {
        let ir = "@a = external global i32\n@a__static__7f = global i32 0\n  store ptr @ab, ptr @a, align 4\n";
        assert_eq!(join(ir), "@a__static__7f = global i32 0\n  store ptr @ab, ptr @a__static__7f, align 4\n");
    }
}
