//! Answers questions about the state at the cursor.

use softwarp_ir::WARP_SIZE;
use softwarp_protocol::debug::{self, Answer, Question, Shown, Thread, ThreadState, View};

use crate::Result;
use crate::expression::{Context, Place, Value, parse};
use crate::frames::Frame;
use crate::history::{Key, ThreadId, WarpId};
use crate::info::{Shape, Type, plain_name};
use crate::session::{Session, triple};

/// The most frames, elements or units of memory in one answer.
const MOST: usize = 4096;
const MOST_KEPT_BYTES: u64 = 64 << 10;

impl Session {
    pub fn answer(&mut self, view: View, question: Question) -> Result<Answer> {
        if self.is_running() {
            return Err("The program is running.".into());
        }
        let values = match question {
            Question::Frames => return Ok(Answer { frames: self.backtrace(self.thread(view)?), ..Answer::default() }),
            Question::Threads { all } => return Ok(Answer { threads: self.threads(all), ..Answer::default() }),
            Question::Watch { id, expression } => {
                self.traps.add_watch(id, &expression, self.frame(view)?, &self.history)?;
                Vec::new()
            }
            Question::Arguments => self.frame(view)?.context(&self.history).variables(true, true),
            Question::Locals => self.frame(view)?.context(&self.history).variables(false, true),
            Question::Registers => self.frame(view)?.context(&self.history).registers(),
            Question::Value { expression, format, number } => {
                let frame = self.frame(view)?;
                let context = frame.context(&self.history);
                let value = context.evaluate(&parse(&expression)?)?;
                let shown = context.value(&expression, &value, format)?;
                let kept = number.map(|number| (number, context.snapshot(value)));
                self.history.printed.extend(kept);
                vec![shown]
            }
            Question::Type { expression } => {
                let ty = self.frame(view)?.context(&self.history).type_in(&parse(&format!("sizeof({expression})"))?)?;
                vec![Shown { name: expression, text: ty.definition(), type_name: ty.name, whole: None }]
            }
            Question::Parts { expression } => self.frame(view)?.context(&self.history).parts(&expression)?,
            Question::Memory { expression, count, bytes, format } => {
                self.frame(view)?.context(&self.history).examine(&expression, count as usize, bytes.into(), format)?
            }
        };
        Ok(Answer { values, ..Answer::default() })
    }

    pub fn frame(&self, view: View) -> Result<Frame> {
        let thread = self.thread(view)?;
        let frames = self.history.frames(thread);
        match self.history.blocks.get(&thread.warp.block) {
            // After a kernel, its global variables and memory can still be looked at.
            Some(block) if frames.is_empty() && !block.run.units.is_empty() => {
                let (run, unit) = (block.run.clone(), block.run.units[0].clone());
                Ok(Frame { thread, run, unit, depth: 0, pc: 0, scope: None, source: None })
            }
            _ => frames.into_iter().nth(view.frame).ok_or_else(|| format!("No frame at level {}.", view.frame)),
        }
    }

    pub fn backtrace(&self, thread: ThreadId) -> Vec<debug::Frame> {
        let describe = |(index, frame): (usize, &Frame)| debug::Frame {
            function: frame.unit.function_name(frame.pc, frame.scope),
            arguments: frame.context(&self.history).variables(true, false),
            source: frame.path_and_line(),
            pc: frame.pc,
            instruction: if index == 0 { frame.unit.instruction(frame.pc) } else { String::new() },
        };
        self.history.frames(thread).iter().take(MOST).enumerate().map(describe).collect()
    }

    pub fn describe(&self, id: ThreadId) -> Option<Thread> {
        self.describe_as(id, plain_name(&self.history.blocks.get(&id.warp.block)?.run.kernel.name))
    }

    fn describe_as(&self, id: ThreadId, kernel_name: String) -> Option<Thread> {
        let run = &self.history.blocks.get(&id.warp.block)?.run;
        let ((block, thread), frame) = (run.coordinates(id), self.history.frames(id).into_iter().next());
        let state = match &frame {
            Some(_) if self.history.get(id, Key::Active) >> id.lane & 1 != 0 => ThreadState::Active,
            Some(_) => ThreadState::Divergent,
            None if self.history.get(id, Key::HasExited) != 0 => ThreadState::Exited,
            None => ThreadState::Pending,
        };
        Some(Thread {
            kernel: run.number,
            kernel_name,
            grid_size: triple(run.launch.grid),
            block_size: triple(run.launch.block),
            block,
            thread,
            warp: id.warp.index,
            lane: id.lane as u32,
            state,
            source: frame.as_ref().and_then(Frame::path_and_line),
            pc: frame.map_or(0, |frame| frame.pc),
        })
    }

    fn thread(&self, view: View) -> Result<ThreadId> {
        let focus = self.focus.ok_or("No kernel has stopped.")?;
        let lane = view.lane.map_or(focus.lane, |lane| lane as usize);
        if lane < WARP_SIZE { Ok(ThreadId { lane, ..focus }) } else { Err(format!("There is no lane {lane}.")) }
    }

    fn threads(&self, all: bool) -> Vec<Thread> {
        let mut threads = Vec::new();
        for (&id, block) in self.history.blocks.iter().filter(|(_, block)| block.is_resident) {
            let name = plain_name(&block.run.kernel.name);
            for index in 0..block.run.launch.block.count() as usize {
                let thread =
                    ThreadId { warp: WarpId { block: id, index: (index / WARP_SIZE) as u32 }, lane: index % WARP_SIZE };
                if all || self.focus.is_some_and(|focus| focus.warp == thread.warp) {
                    threads.extend(self.describe_as(thread, name.clone()));
                }
            }
        }
        threads
    }
}

impl Context<'_> {
    /// Unless `in_full`, structures and arrays are left as dots.
    fn variables(&self, parameters: bool, in_full: bool) -> Vec<Shown> {
        let unit = &self.frame.unit;
        let describe = |entry| {
            let (name, value) = (unit.name(entry).unwrap_or_default(), self.variable(unit, entry));
            let mut shown = self.shown(name, name, &value, None);
            if !in_full && shown.text.ends_with('}') {
                shown.text = "...".to_owned();
            }
            shown
        };
        unit.variables(self.frame.scope, parameters).into_iter().map(describe).collect()
    }

    fn registers(&self) -> Vec<Shown> {
        let names = self.frame.run.symbols().names.keys().filter(|name| name.starts_with('%'));
        let mut names: Vec<(&str, Option<u32>, &String)> = names
            .map(|name| {
                let letters = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
                (letters, name[letters.len()..].parse().ok(), name)
            })
            .collect();
        names.sort_unstable();
        let describe = |name: &str| {
            let value = self.typed_register(name)?;
            let bits = self.register(name)?.0;
            Some(Shown {
                text: format!("{:<18} {}", format!("{bits:#x}"), self.show(&value, None)),
                ..self.shown(name, name, &value, None)
            })
        };
        names.into_iter().filter_map(|(.., name)| describe(name)).collect()
    }

    fn value(&self, text: &str, value: &Value, format: Option<char>) -> Result<Shown> {
        if matches!(value.place, Place::Memory(_)) && value.ty.bytes > 0 {
            self.bytes(&Value { ty: Type::boolean(), ..value.clone() })?;
        }
        let mut shown = self.shown(text, text, value, format);
        if let (Shape::Pointer { target, .. }, None) = (&value.ty.shape, format)
            && !matches!(target.shape, Shape::Char { .. })
            && !matches!(value.place, Place::Missing(_))
        {
            shown.text = format!("({}) {}", value.ty.name, shown.text);
        }
        Ok(shown)
    }

    /// The value as it is now, whatever becomes of its memory.
    fn snapshot(&self, value: Value) -> Value {
        let Place::Memory(address) = value.place else { return value };
        let mut bytes = vec![0; value.ty.bytes.min(MOST_KEPT_BYTES) as usize];
        let is_whole = value.ty.bytes <= MOST_KEPT_BYTES && self.history.read(self.frame.thread, address, &mut bytes);
        Value { place: if is_whole { Place::Bytes(bytes) } else { Place::Missing("not kept") }, ..value }
    }

    fn parts(&self, text: &str) -> Result<Vec<Shown>> {
        let value = self.referent(self.evaluate(&parse(text)?)?)?;
        let names: Vec<(String, String)> = match &value.ty.shape {
            Shape::Pointer { .. } => vec![("*".to_owned(), format!("*({text})"))],
            Shape::Array(_, count) => (0..(*count).clamp(1, MOST as u64))
                .map(|index| (format!("[{index}]"), format!("({text})[{index}]")))
                .collect(),
            _ => member_names(&value.ty).into_iter().map(|name| (name.clone(), format!("({text}).{name}"))).collect(),
        };
        names.iter().map(|(name, whole)| Ok(self.shown(name, whole, &self.evaluate(&parse(whole)?)?, None))).collect()
    }

    fn examine(&self, text: &str, count: usize, bytes: u64, format: char) -> Result<Vec<Shown>> {
        let mut address = self.address(self.evaluate(&parse(text)?)?)?;
        if format == 'i' {
            let unit = &self.frame.unit;
            let describe = |pc: u32| {
                let name = format!("{} {pc}", if pc == self.frame.pc { "=>" } else { "  " });
                Shown { name, text: unit.instruction(pc), type_name: String::new(), whole: None }
            };
            return Ok(unit.statements_from(address).take(count.min(MOST)).map(describe).collect());
        }
        let ty = match format {
            'f' if bytes > 1 => Type::float(bytes),
            'c' | 's' => Type::new("char", 1, Shape::Char { signed: true }),
            _ => Type::integer(bytes.clamp(1, 8), format == 'd'),
        };
        let mut units = Vec::new();
        for _ in 0..count.min(MOST) {
            let value = Value { ty: ty.clone(), place: Place::Memory(address) };
            let first = self.bytes(&value)?;
            let (text, length) = match format {
                's' => self.string(address),
                'x' => (
                    format!("0x{}", first.iter().rev().map(|byte| format!("{byte:02x}")).collect::<String>()),
                    ty.bytes,
                ),
                _ => (self.show(&value, Some(format)), ty.bytes),
            };
            units.push(Shown { name: format!("{address:#x}"), text, type_name: ty.name.clone(), whole: None });
            address = address.wrapping_add(length);
        }
        Ok(units)
    }

    fn shown(&self, name: &str, expression: &str, value: &Value, format: Option<char>) -> Shown {
        let ty = if let Shape::Reference(target) = &value.ty.shape { target } else { &value.ty };
        let has_parts = match &ty.shape {
            _ if matches!(value.place, Place::Missing(_)) => false,
            Shape::Pointer { target, .. } => !matches!(target.shape, Shape::Void),
            shape => matches!(shape, Shape::Array(..) | Shape::Record(..) | Shape::Coordinates),
        };
        let (text, type_name) = (self.show(value, format), value.ty.name.clone());
        Shown { name: name.to_owned(), text, type_name, whole: has_parts.then(|| expression.to_owned()) }
    }
}

/// With those of its bases and anonymous members.
fn member_names(ty: &Type) -> Vec<String> {
    let names = ty.members().into_iter().flat_map(|member| match member.name {
        Some(name) if !member.is_base => vec![name],
        _ => member_names(&member.ty),
    });
    names.filter(|name| name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')).collect()
}
