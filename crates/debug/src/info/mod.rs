//! What one PTX module says of its source: lines from `.loc`, and scopes, variables and types from DWARF.

mod entries;
mod sections;
mod types;

use std::path::Path;
use std::sync::Arc;

use gimli::DwAt;
use rustc_hash::FxHashMap;
use softwarp_engine::demangle;
use softwarp_ir::is_toolkit_header;
use softwarp_ptx::ast::{Module, Position, StatementKind};

pub use self::entries::Location;
use self::entries::{Attribute, Entry};
use self::sections::Sections;
pub use self::types::{Member, Shape, Type};

/// Bounds the chains of references that a damaged file could make endless.
const LONGEST_CHAIN: usize = 64;

pub struct Unit {
    pub module: Arc<Module>,
    /// By PTX line.
    lines: Vec<Line>,
    entries: Vec<Entry>,
    symbols: Vec<String>,
}

/// What is known of a line of PTX.
#[derive(Clone, Copy, Default)]
pub struct Line {
    /// An index into the module's functions.
    pub function: usize,
    /// File number and line.
    pub source: Option<(u32, u32)>,
    /// An instruction at which a thread may stop: neither in a prologue, nor one that belongs to no line.
    pub is_statement: bool,
    /// The innermost entry whose code this is.
    pub scope: Option<usize>,
}

impl Unit {
    /// DWARF that cannot be read leaves the module with lines, but without variables.
    pub fn new(module: Arc<Module>) -> Unit {
        let mut lines = vec![Line::default(); module.text().lines().count() + 2];
        let mut labels = FxHashMap::default();
        for (function, definition) in module.functions.iter().enumerate().filter(|(_, found)| found.is_defined()) {
            let (mut first, mut current, mut source) = (None::<Position>, None, None);
            let mut is_prologue = false;
            for statement in module.body(definition) {
                match statement.kind {
                    StatementKind::Label(name) => _ = labels.insert(name, u64::from(statement.line)),
                    StatementKind::Location(location) => {
                        let position = location.position;
                        is_prologue = (is_prologue || first.is_none()) && position == *first.get_or_insert(position);
                        is_prologue &= position.column == 0;
                        current = Some(position);
                        source = Some((position.file, position.line)).filter(|source| source.1 != 0).or(source);
                    }
                    StatementKind::Instruction(_) | StatementKind::Invalid { .. } => {
                        let is_statement = !is_prologue && current.is_none_or(|position| position.line != 0);
                        lines[statement.line as usize] = Line { function, source, is_statement, scope: None };
                    }
                    _ => {}
                }
            }
            let heading = &mut lines[definition.line as usize];
            (heading.function, heading.source) = (function, first.map(|first| (first.file, first.line)));
        }
        let sections = Sections::assemble(module.text(), labels);
        let (mut entries, symbols) = (entries::read(&sections).unwrap_or_default(), sections.symbols);
        // nvcc gives variables and enumerations in a namespace only their mangled names.
        for attribute in entries.iter_mut().flat_map(|entry| &mut entry.attributes) {
            if let (gimli::DW_AT_name, Attribute::Text(name)) = attribute {
                *name = demangle(name);
            }
        }
        let mut unit = Unit { module: module.clone(), lines, entries, symbols };
        // Children come after their parents, and so paint over them.
        for index in (0..unit.entries.len()).filter(|&index| unit.entries[index].parent.is_some()).collect::<Vec<_>>() {
            if let Some(range) = unit.code_of(index) {
                unit.lines.get_mut(range).into_iter().flatten().for_each(|line| line.scope = Some(index));
            }
        }
        unit
    }

    pub fn line(&self, pc: u32) -> Line {
        self.lines.get(pc as usize).copied().unwrap_or_default()
    }

    /// Without comments and indentation.
    pub fn instruction(&self, pc: u32) -> String {
        self.module.line(pc).split("//").take(1).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    }

    /// The places at which a thread can stop, from `pc` on.
    pub fn statements_from(&self, pc: u64) -> impl Iterator<Item = u32> {
        (0..).zip(&self.lines).skip(pc as usize).filter(|(_, line)| line.is_statement).map(|(pc, _)| pc)
    }

    pub fn file(&self, number: u32) -> Option<&str> {
        self.module.files.iter().find(|file| file.0 == number).map(|file| file.1.as_str())
    }

    pub fn is_users(&self, source: Option<(u32, u32)>) -> bool {
        source.and_then(|source| self.file(source.0)).is_some_and(|path| !is_toolkit_header(path))
    }

    /// `scope` and the entries around it.
    pub fn outwards(&self, scope: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(scope, |&entry| self.entries[entry].parent)
    }

    /// The function, or the inlined copy of one, that `scope` is in.
    pub fn function_of(&self, scope: Option<usize>) -> Option<usize> {
        self.outwards(scope).find(|&entry| self.is_inlined(entry) || self.tag(entry) == gimli::DW_TAG_subprogram)
    }

    pub fn is_inlined(&self, entry: usize) -> bool {
        self.tag(entry) == gimli::DW_TAG_inlined_subroutine
    }

    /// For an inlined function: the scope and the source line of its call.
    pub fn call_of(&self, entry: usize) -> (Option<usize>, Option<(u32, u32)>) {
        let [file, line] = [gimli::DW_AT_call_file, gimli::DW_AT_call_line].map(|name| self.number(entry, name));
        (self.entries[entry].parent, file.zip(line).map(|(file, line)| (file as u32, line as u32)))
    }

    /// With its namespaces and template arguments, but without its result and parameters.
    pub fn function_name(&self, pc: u32, scope: Option<usize>) -> String {
        match self.function_of(scope).filter(|&entry| self.is_inlined(entry)) {
            Some(entry) => {
                let mangled = [gimli::DW_AT_MIPS_linkage_name, gimli::DW_AT_linkage_name, gimli::DW_AT_name];
                plain_name(mangled.into_iter().find_map(|name| self.text(entry, name)).unwrap_or("??"))
            }
            None => plain_name(self.module.functions.get(self.line(pc).function).map_or("??", |found| &found.name)),
        }
    }

    /// The first statement of each function, or inlined copy, that `wanted` names.
    pub fn starts_of(&self, wanted: &str) -> Vec<u32> {
        let wanted = plain_name(wanted).replace(' ', "");
        let is_named = |&pc: &u32| {
            let full = self.function_name(pc, self.line(pc).scope).replace(' ', "");
            let is_it =
                |name: &str| name.strip_suffix(&wanted).is_some_and(|rest| rest.is_empty() || rest.ends_with("::"));
            is_it(&full) || is_it(&without_templates(&full))
        };
        self.firsts(|_| true).into_iter().filter(is_named).collect()
    }

    /// The first statement of a source line in each function that has one. A line without code stands for the next that
    /// has some, if one function spans both.
    pub fn places_of(&self, file: &str, wanted: u32) -> Vec<u32> {
        let is_file = |path: &str| if file.is_empty() { !is_toolkit_header(path) } else { is_same_file(path, file) };
        let files: Vec<u32> = self.module.files.iter().filter(|found| is_file(&found.1)).map(|found| found.0).collect();
        let number = |line: &Line| line.source.filter(|source| files.contains(&source.0)).map(|source| source.1);
        let mut starts = FxHashMap::<_, u32>::default();
        for line in &self.lines {
            if let Some(number) = number(line) {
                let inlined = self.function_of(line.scope).filter(|&entry| self.is_inlined(entry));
                starts.entry((line.function, inlined)).and_modify(|low| *low = number.min(*low)).or_insert(number);
            }
        }
        let is_spanned = |line: &&Line| {
            let inlined = self.function_of(line.scope).filter(|&entry| self.is_inlined(entry));
            line.is_statement && starts.get(&(line.function, inlined)).is_some_and(|&start| start <= wanted)
        };
        let nearest = self.lines.iter().filter(is_spanned).filter_map(number).filter(|&line| line >= wanted).min();
        nearest.map_or_else(Vec::new, |nearest| self.firsts(|line| number(line) == Some(nearest)))
    }

    /// The parameters or the variables that are visible in `scope`, innermost first.
    pub fn variables(&self, scope: Option<usize>, parameters: bool) -> Vec<usize> {
        let tag = if parameters { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable };
        let (function, mut found) = (self.function_of(scope), Vec::new());
        for entry in self.outwards(scope) {
            let mut own = self.entries[entry].children.clone();
            while let Some(at) = own.iter().position(|&child| self.is_open_block(child)) {
                own.splice(at..=at, self.entries[own[at]].children.clone());
            }
            own.retain(|&child| self.tag(child) == tag && self.name(child).is_some());
            if !parameters {
                own.sort_by_key(|&child| self.number(child, gimli::DW_AT_decl_line));
            }
            found.extend(own);
            if Some(entry) == function {
                break;
            }
        }
        found
    }

    /// A variable outside functions. Namespaces may be left out.
    pub fn global(&self, name: &str) -> Option<usize> {
        self.named(name).find(|&entry| {
            self.tag(entry) == gimli::DW_TAG_variable
                && self.function_of(Some(entry)).is_none()
                && !self.locations(entry).is_empty()
        })
    }

    /// Of the function around `scope`, or of its class. Only clang describes them.
    pub fn template_argument(&self, scope: Option<usize>, tag: gimli::DwTag, name: &str) -> Option<usize> {
        let owners = self.declaration(self.function_of(scope)?).flat_map(|entry| self.outwards(Some(entry)));
        let mut children = owners.flat_map(|owner| self.entries[owner].children.iter().copied());
        children.find(|&child| self.tag(child) == tag && self.name(child) == Some(name))
    }

    /// Without its namespaces.
    pub fn name(&self, entry: usize) -> Option<&str> {
        let name = self.text(entry, gimli::DW_AT_name)?;
        Some(name.rsplit_once("::").map(|parts| parts.1).filter(|last| !last.contains(['>', ')'])).unwrap_or(name))
    }

    pub fn locations(&self, entry: usize) -> Vec<(std::ops::Range<u64>, Location)> {
        match (self.attribute(entry, gimli::DW_AT_location), self.number(entry, gimli::DW_AT_const_value)) {
            (Some(Attribute::Locations(list)), _) => list.clone(),
            (_, constant) => Vec::from_iter(constant.map(|value| (0..u64::MAX, Location::Constant(value)))),
        }
    }

    /// The PTX variable that an address of a [`Location`] lies in, and the offset there.
    pub fn symbol(&self, address: u64) -> Option<(&str, u64)> {
        let (number, offset) = sections::symbol(address)?;
        Some((self.symbols.get(number)?, offset))
    }

    /// The state space of a variable or of a pointer's target, in the numbers of NVIDIA's guide to interoperability.
    pub fn address_class(&self, entry: usize) -> Option<u64> {
        self.number(entry, gimli::DW_AT_address_class)
    }

    /// Any of the names around an entry's own may be left out.
    fn named(&self, name: &str) -> impl Iterator<Item = usize> {
        let is_named = move |&entry: &usize| {
            let outer = self.outwards(self.declaration(entry).last());
            let mut path = outer.flat_map(|at| self.text(at, gimli::DW_AT_name).unwrap_or_default().rsplit("::"));
            let mut parts = name.rsplit("::").filter(|part| !part.is_empty());
            path.next() == parts.next() && parts.all(|part| path.any(|other| other == part))
        };
        (0..self.entries.len()).filter(is_named)
    }

    /// The first statement that `accepts` in each function and inlined copy.
    fn firsts(&self, accepts: impl Fn(&Line) -> bool) -> Vec<u32> {
        let mut firsts = FxHashMap::default();
        for (pc, line) in (0..).zip(&self.lines).filter(|(_, line)| line.is_statement && accepts(line)) {
            firsts.entry((line.function, self.function_of(line.scope))).or_insert(pc);
        }
        let mut firsts: Vec<u32> = firsts.into_values().collect();
        firsts.sort_unstable();
        firsts
    }

    /// A block without addresses lasts as long as its parent.
    fn is_open_block(&self, entry: usize) -> bool {
        self.tag(entry) == gimli::DW_TAG_lexical_block && self.code_of(entry).is_none()
    }

    fn code_of(&self, entry: usize) -> Option<std::ops::Range<usize>> {
        Some(self.number(entry, gimli::DW_AT_low_pc)? as usize..self.number(entry, gimli::DW_AT_high_pc)? as usize)
    }

    fn tag(&self, entry: usize) -> gimli::DwTag {
        self.entries[entry].tag
    }

    /// An entry, and then those that it completes.
    fn declaration(&self, entry: usize) -> impl Iterator<Item = usize> {
        let origin = |&entry: &usize| {
            self.entries[entry].attributes.iter().find_map(|attribute| match attribute {
                &(gimli::DW_AT_abstract_origin | gimli::DW_AT_specification, Attribute::Entry(origin)) => Some(origin),
                _ => None,
            })
        };
        std::iter::successors(Some(entry), origin).take(LONGEST_CHAIN)
    }

    fn attribute(&self, entry: usize, name: DwAt) -> Option<&Attribute> {
        let mut attributes = self.declaration(entry).flat_map(|entry| &self.entries[entry].attributes);
        attributes.find(|attribute| attribute.0 == name).map(|attribute| &attribute.1)
    }

    fn number(&self, entry: usize, name: DwAt) -> Option<u64> {
        match self.attribute(entry, name)? {
            Attribute::Number(number) => Some(*number),
            Attribute::Locations(list) => match list[..] {
                [(_, Location::Memory(None, offset))] => Some(offset),
                _ => None,
            },
            _ => None,
        }
    }

    fn text(&self, entry: usize, name: DwAt) -> Option<&str> {
        if let Attribute::Text(text) = self.attribute(entry, name)? { Some(text) } else { None }
    }
}

fn is_same_file(path: &str, wanted: &str) -> bool {
    let real = |path: &str| std::fs::canonicalize(path).ok();
    Path::new(path).ends_with(wanted.trim_start_matches("./"))
        || real(path).is_some_and(|path| Some(path) == real(wanted))
}

/// A function's name, mangled or not, without its result and parameters.
pub fn plain_name(name: &str) -> String {
    let name = demangle(name).replace("(anonymous namespace)::", "");
    let (mut depth, mut start, mut end) = (0, 0, name.len());
    // The parameters are the last group in parentheses; the result ends at the last space before the name.
    for (at, letter) in name.char_indices().rev() {
        match letter {
            ')' | '}' => depth += 1,
            '>' if !name[..at].trim_end_matches(['>', '-']).ends_with("operator") => depth += 1,
            '(' if depth == 1 && end == name.len() => (depth, end) = (0, at),
            '(' | '<' | '{' if depth > 0 => depth -= 1,
            ' ' if depth == 0 && end < name.len() && !name[..at].ends_with("operator") => {
                start = at + 1;
                break;
            }
            _ => {}
        }
    }
    name[start..end].to_owned()
}

fn without_templates(name: &str) -> String {
    let mut depth = 0;
    let is_outside = |&letter: &char| {
        depth += i32::from(letter == '<');
        let is_outside = depth == 0;
        depth -= i32::from(letter == '>' && depth > 0);
        is_outside
    };
    name.chars().filter(is_outside).collect()
}
