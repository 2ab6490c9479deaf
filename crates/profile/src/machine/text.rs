//! What only the PTX text knows of an instruction: its source line, its opcode, and hints to the assembler.

use rustc_hash::FxHashMap;
use softwarp_ir::{Kernel, Origin};

pub struct Text<'k> {
    pub lines: Vec<(String, u32)>,
    notes: FxHashMap<Origin, Note<'k>>,
}

struct Note<'k> {
    line: u32,
    opcode: &'k str,
    follows_nounroll: bool,
}

impl<'k> Text<'k> {
    pub fn new(kernel: &'k Kernel) -> Self {
        let origins = kernel.code.instructions().map(|instruction| instruction.origin);
        let mut origins: Vec<_> = origins.chain(kernel.code.blocks.iter().map(|block| block.origin)).collect();
        origins.sort_unstable();
        origins.dedup();
        // What precedes the first line marker belongs to the first line that has one.
        let first = origins.iter().find_map(|&origin| kernel.source(origin));
        let place = |origin| kernel.source(origin).or(first).unwrap_or(("", kernel.ptx(origin).1));
        let mut places: Vec<_> = origins.iter().map(|&origin| place(origin)).collect();
        places.sort_unstable();
        places.dedup();

        let mut modules: FxHashMap<*const u8, Vec<&str>> = FxHashMap::default();
        let notes = origins.into_iter().map(|origin| {
            let (text, number) = kernel.ptx(origin);
            let lines = modules.entry(text.as_ptr()).or_insert_with(|| text.lines().collect());
            let mut upwards = lines[..lines.len().min(number as usize)].iter().rev().map(|line| line.trim());
            let words = upwards.next().unwrap_or_default().split([' ', '\t', '{', ';']);
            let opcode = words.into_iter().find(|word| word.starts_with(char::is_alphabetic)).unwrap_or_default();
            // The hint stands just after a loop's label.
            let mut since_label = upwards.take(64).take_while(|line| !line.starts_with(['$', 'L', 'B']));
            let follows_nounroll = since_label.any(|line| line.starts_with(".pragma") && line.contains("nounroll"));
            let line = places.partition_point(|&other| other < place(origin)) as u32;
            (origin, Note { line, opcode, follows_nounroll })
        });
        let notes = notes.collect();
        Text { lines: places.into_iter().map(|(file, line)| (file.to_owned(), line)).collect(), notes }
    }

    pub fn line(&self, origin: Origin) -> u32 {
        self.notes[&origin].line
    }

    /// With its modifiers: `ld.global.nc.f32`.
    pub fn opcode(&self, origin: Origin) -> &'k str {
        self.notes[&origin].opcode
    }

    pub fn has_modifier(&self, origin: Origin, modifier: &str) -> bool {
        self.opcode(origin).split('.').any(|word| word == modifier)
    }

    pub fn forbids_unrolling(&self, origin: Origin) -> bool {
        self.notes[&origin].follows_nounroll
    }
}
