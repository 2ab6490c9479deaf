//! `__managed__` variables, which clang does not know in CUDA.
//!
//! Our headers make each a `__device__` variable in a section of its own. In the PTX it then gets the attribute that it
//! lacks. In the host's code, each use becomes a call that fetches the address from the runtime, as with nvcc.

use std::fmt::Write;

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::statics;

/// As in `host_defines.h`.
const SECTION: &str = ".bss.softwarp_managed";

/// Marks the pair that stands for a variable: its address once that is known, and the handle of its module. With a name
/// of its own, a unit that still uses the variable itself fails to link.
const PAIR: &str = ".managed";

/// `__cudaRegisterManagedVar` needs no declaration: clang has one wherever it registers a variable.
const FETCH: &str = "
declare i8 @__cudaInitModule(ptr)

define internal ptr @softwarp.managed(ptr %pair) {
  %known = load atomic ptr, ptr %pair acquire, align 8
  %lacks = icmp eq ptr %known, null
  br i1 %lacks, label %load, label %done
load:
  %second = getelementptr ptr, ptr %pair, i64 1
  %handle = load ptr, ptr %second
  %loaded = call i8 @__cudaInitModule(ptr %handle)
  br label %done
done:
  %address = load atomic ptr, ptr %pair acquire, align 8
  ret ptr %address
}
";

/// The operations that can stand around a variable's address in a constant.
const CONSTANT_OPERATIONS: &[&str] = &["getelementptr", "ptrtoint", "inttoptr", "add", "sub", "xor", "mul", "trunc"];
const FLAGS: &[&str] = &["inbounds", "nuw", "nusw", "nsw"];

/// The managed variables that a host object defines.
pub fn defined(object: &[u8]) -> Vec<String> {
    let Ok(file) = object::File::parse(object) else { return Vec::new() };
    let Some(section) = file.section_by_name(SECTION).map(|section| section.index()) else { return Vec::new() };
    let inside =
        file.symbols().filter(|symbol| symbol.section_index() == Some(section) && symbol.kind() == SymbolKind::Data);
    inside.filter_map(|symbol| Some(symbol.name().ok()?.to_owned())).collect()
}

/// Whether this PTX uses a variable of another unit, which may be a managed one.
pub fn may_import(ptx: &str) -> bool {
    ptx.lines().any(|line| line.starts_with(".extern .global"))
}

pub fn mark_in_ptx(ptx: &str, names: &[String]) -> String {
    let is_managed = |line: &str| {
        let name = line.split(['[', '=', ';']).next().and_then(|start| start.split_whitespace().last());
        let plain = name.map(|name| name.split_once(statics::SUFFIX).map_or(name, |(plain, _)| plain));
        line.starts_with('.') && names.iter().any(|managed| [name, plain].contains(&Some(managed)))
    };
    let mark = |line: &str| match is_managed(line) {
        true => line.replacen(".global ", ".global .attribute(.managed) ", 1),
        false => line.to_owned(),
    };
    ptx.split_inclusive('\n').map(mark).collect()
}

/// Rewrites the host's LLVM IR, on which the optimiser must not have run. An error is the name of a variable whose address
/// is the initial value of another.
pub fn redirect(ir: &str) -> Result<String, String> {
    let section = format!("section \"{SECTION}\"");
    let names: Vec<&str> = ir
        .lines()
        .filter(|line| line.starts_with('@') && line.contains(&section))
        .filter_map(|line| line.split(' ').next())
        .collect();
    let (mut text, mut entry, mut values) = (String::new(), 0, 0);
    for line in ir.lines() {
        let mut line = line.to_owned();
        match find(&line, &names) {
            None => {}
            Some((0, name)) => line = pair(name, &line),
            Some(_) if line.starts_with("@llvm.") || line.starts_with("@__clang_") => line = rename(line, &names),
            Some((_, name)) if line.starts_with('@') => return Err(name[1..].to_owned()),
            Some(_) if line.starts_with(['!', ';']) || line.trim_start().starts_with("#dbg") => {
                line = rename(line, &names)
            }
            Some((_, name)) if line.contains("@__cudaRegisterVar(") => {
                let handle = line.split(['(', ',']).nth(1).unwrap_or_default();
                _ = writeln!(text, "  store {handle}, ptr getelementptr (ptr, ptr {name}{PAIR}, i64 1)");
                line = rename(line, &names).replace("@__cudaRegisterVar(", "@__cudaRegisterManagedVar(");
            }
            Some(_) => {
                let before = hoist(&mut line, &names, &mut values);
                // Nothing may stand before a `phi` in its block.
                text.insert_str(if line.contains(" = phi ") { entry } else { text.len() }, &before);
            }
        }
        let is_entry = line.starts_with("define ") || line == "entry:";
        text.extend([&line, "\n"]);
        if is_entry {
            entry = text.len();
        }
    }
    Ok(text + FETCH)
}

/// Where one of `names` first stands in `line`, outside a string.
fn find<'a>(line: &str, names: &[&'a str]) -> Option<(usize, &'a str)> {
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || "@_.$".contains(letter);
    line.match_indices('@').find_map(|(at, _)| {
        let word = line[at..].split(|letter| !is_name(letter)).next()?;
        let name = names.iter().find(|name| **name == word)?;
        line[..at].matches('"').count().is_multiple_of(2).then_some((at, *name))
    })
}

fn rename(mut line: String, names: &[&str]) -> String {
    while let Some((at, name)) = find(&line, names) {
        line.insert_str(at + name.len(), PAIR);
    }
    line
}

/// What takes the place of a variable's definition or declaration.
fn pair(name: &str, line: &str) -> String {
    let linkage = line.split(' ').nth(2).unwrap_or_default();
    match linkage {
        "external" => format!("{name}{PAIR} = external global [2 x ptr]"),
        _ => format!(
            "{name}{PAIR} = {} global [2 x ptr] zeroinitializer",
            if linkage == "internal" { linkage } else { "weak" }
        ),
    }
}

/// Takes the variables out of an instruction, with the constants around them. Gives the instructions that compute those.
fn hoist(line: &mut String, names: &[&str], values: &mut u32) -> String {
    let mut before = String::new();
    while let Some((at, name)) = find(line, names) {
        let mut found = Some((at..at + name.len(), format!("call ptr @softwarp.managed(ptr {name}{PAIR})")));
        while let Some((range, instruction)) = found {
            *values += 1;
            let value = format!("%managed.{values}");
            _ = writeln!(before, "  {value} = {instruction}");
            line.replace_range(range.clone(), &value);
            found = constant_around(line, range.start);
        }
    }
    before
}

/// The constant expression that directly holds the position `at`, and the same as an instruction.
fn constant_around(line: &str, at: usize) -> Option<(std::ops::Range<usize>, String)> {
    let is_unmatched = |wanted: char| {
        let mut depth = 0;
        move |letter: char| {
            depth += if letter == wanted { -1 } else { i32::from(matches!(letter, '(' | ')')) };
            depth < 0
        }
    };
    let (open, close) = (line[..at].rfind(is_unmatched('('))?, at + line[at..].find(is_unmatched(')'))?);
    let head = line[..open].strip_suffix(' ')?;
    let operation = head.rsplit([' ', '(']).find(|word| !FLAGS.contains(word))?;
    let start = head.rfind(operation).filter(|_| CONSTANT_OPERATIONS.contains(&operation))?;
    let mut operands = line[open + 1..close].to_owned();
    // As an instruction, a binary operation names its type once.
    if let Some((first, second)) = operands.split_once(", i64 ").filter(|_| operation.len() == 3) {
        operands = format!("{first}, {second}");
    }
    Some((start..close + 1, format!("{} {operands}", &head[start..])))
}
