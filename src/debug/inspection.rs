//! The commands that only look: at frames, source, values and memory.

use std::path::Path;

use softwarp_protocol::debug::{Location, Question, Shown, Thread, ThreadState, View};

use super::Outcome;
use super::commands::{choose, number, split};
use super::session::Session;
use super::tables::{self, mask, table};
use super::wording::{frame_heading, read_lines, source_line, triple};

const LISTED_LINES: u32 = 10;

impl Session {
    pub fn backtrace(&mut self, text: &str) -> Outcome {
        let (in_full, text) =
            text.trim_start_matches('-').strip_prefix("full").map_or((false, text), |rest| (true, rest));
        let (depth, most) = (self.stopped()?.frames.len(), if text.is_empty() { u32::MAX } else { number(text)? });
        if depth == 0 {
            return Err("No stack.".into());
        }
        let mut lines = String::new();
        for frame in (0..depth).take(most as usize) {
            lines += &format!("#{frame:<2} {}\n", frame_heading(self.stopped()?, frame));
            let locals = in_full.then(|| self.ask(View { lane: None, frame }, Question::Locals)).transpose()?;
            for Shown { name, text, .. } in locals.unwrap_or_default().values {
                lines += &format!("        {name} = {text}\n");
            }
        }
        Ok(lines)
    }

    pub fn select_frame(&mut self, text: &str) -> Outcome {
        let (stop, level) = (self.stopped()?, if text.is_empty() { self.frame } else { number(text)? as usize });
        let frame = stop.frames.get(level).ok_or_else(|| format!("No frame at level {level}."))?;
        let text = format!("#{level:<2} {}\n{}", frame_heading(stop, level), source_line(frame));
        (self.frame, self.listing) = (level, None);
        Ok(text)
    }

    pub fn shift_frame(&mut self, text: &str, direction: isize) -> Outcome {
        let count = if text.is_empty() { 1 } else { number(text)? as isize };
        let outermost = self.stopped()?.frames.len().saturating_sub(1);
        let level = self.frame.saturating_add_signed(count * direction).min(outermost);
        match direction {
            _ if level != self.frame || count == 0 => {}
            1 => return Err("Initial frame selected; you can't go up.".into()),
            _ => return Err("Bottom (innermost) frame selected; you can't go down.".into()),
        }
        self.select_frame(&level.to_string())
    }

    pub fn list(&mut self, text: &str) -> Outcome {
        let around = |(file, line): (String, u32)| (file, line.saturating_sub(LISTED_LINES / 2));
        let (place, last) = text
            .split_once(',')
            .map_or(Ok((text, None)), |(place, last)| number(last).map(|last| (place, Some(last))))?;
        let start = match (!place.is_empty()).then(|| self.location(place.trim())).transpose()? {
            Some(Location::Line { file, line }) if last.is_some() => Some((file, line)),
            Some(Location::Line { file, line }) => Some(around((file, line))),
            Some(Location::Function(name)) => {
                Some(around(self.find_function(&name).ok_or_else(|| format!("Function \"{name}\" not found."))?))
            }
            _ => {
                self.listing.clone().or(self.current_source().map(around)).or(self.default_file().map(|file| (file, 1)))
            }
        };
        let (file, first) = start.filter(|start| !start.0.is_empty()).ok_or("No source file is known yet.")?;
        let file = self.default_file().filter(|known| Path::new(known).ends_with(&file)).unwrap_or(file);
        let (lines, first) = (read_lines(&file).ok_or_else(|| format!("No source file named {file}."))?, first.max(1));
        if first as usize > lines.len() {
            return Err(format!("Line number {first} out of range; \"{file}\" has {} lines.", lines.len()));
        }
        let last = last.unwrap_or(first + LISTED_LINES - 1).min(lines.len() as u32);
        self.listing = Some((file, last + 1));
        Ok((first..=last).map(|line| format!("{line}\t{}\n", lines[line as usize - 1])).collect())
    }

    /// By its text, since debug information comes only with a launch. A function is declared before it is called.
    fn find_function(&self, name: &str) -> Option<(String, u32)> {
        let file = self.default_file()?;
        let declares = |line: &String| {
            let is_word = |at: usize| !line[..at].ends_with(|letter: char| letter.is_alphanumeric() || letter == '_');
            line.match_indices(name).any(|(at, _)| is_word(at) && line[at + name.len()..].trim_start().starts_with('('))
        };
        let index = read_lines(&file)?.iter().position(declares)?;
        Some((file, index as u32 + 1))
    }

    pub fn print(&mut self, text: &str) -> Outcome {
        let value = self.numbered_value(self.view(), text, Some(self.values_printed + 1))?;
        self.values_printed += 1;
        Ok(format!("${} = {}\n", self.values_printed, value.text))
    }

    pub fn type_name(&mut self, text: &str) -> Outcome {
        Ok(format!("type = {}\n", self.value(self.view(), text).or_else(|_| self.type_of(text))?.type_name))
    }

    pub fn type_in_full(&mut self, text: &str) -> Outcome {
        Ok(format!("type = {}\n", self.type_of(text)?.text))
    }

    fn type_of(&mut self, text: &str) -> Outcome<Shown> {
        self.ask_for_one(self.view(), Question::Type { expression: modifiers(text)?.1.to_owned() })
    }

    fn ask_for_one(&mut self, view: View, question: Question) -> Outcome<Shown> {
        self.ask(view, question)?.values.into_iter().next().ok_or_else(|| "There is no value.".into())
    }

    /// `text` may start with a format.
    pub fn value(&mut self, view: View, text: &str) -> Outcome<Shown> {
        self.numbered_value(view, text, None)
    }

    fn numbered_value(&mut self, view: View, text: &str, number: Option<u32>) -> Outcome<Shown> {
        let (letters, expression) = modifiers(text)?;
        let format = letters.chars().next();
        if letters.len() > 1 || format.is_some_and(|letter| !"xzotducaf".contains(letter)) {
            return Err(format!("Undefined output format \"{letters}\"."));
        }
        self.ask_for_one(view, Question::Value { expression: expression.to_owned(), format, number })
    }

    pub fn across_lanes(&mut self, text: &str) -> Outcome {
        let threads = self.ask(View::default(), Question::Threads { all: false })?.threads;
        let (mut rows, mut complaints) = (Vec::new(), Vec::new());
        for Thread { lane, thread, state, .. } in &threads {
            let value = match state {
                ThreadState::Active | ThreadState::Divergent => {
                    self.lane_value(*lane, text).unwrap_or_else(|complaint| {
                        complaints.push(complaint.clone());
                        format!("<{complaint}>")
                    })
                }
                _ => String::new(),
            };
            rows.push((
                Some(*lane) == self.focus_thread().map(|focus| focus.lane),
                vec![lane.to_string(), triple(*thread), tables::state(*state), value],
            ));
        }
        if complaints.len() == rows.iter().filter(|row| !row.1[3].is_empty()).count() {
            return Err(complaints.pop().unwrap_or_else(|| "No lane is running.".into()));
        }
        let heading = format!("Active mask {}\n", mask(&threads, ThreadState::Active));
        Ok(heading + &table(&["Ln", "ThreadIdx", "State", modifiers(text)?.1], rows))
    }

    /// A lane that has diverged may be in fewer calls, or in more, so its frame is found from the kernel's.
    fn lane_value(&mut self, lane: u32, text: &str) -> Outcome {
        let own = &self.stopped()?.frames;
        let (height, function) =
            (own.len().saturating_sub(self.frame), own.get(self.frame).map(|frame| frame.function.clone()));
        let frames = self.ask(View { lane: Some(lane), frame: 0 }, Question::Frames)?.frames;
        let frame = frames
            .len()
            .checked_sub(height)
            .filter(|&level| frames.get(level).map(|frame| &frame.function) == function.as_ref());
        Ok(self.value(View { lane: Some(lane), frame: frame.ok_or("not in this frame")? }, text)?.text)
    }

    pub fn examine(&mut self, text: &str) -> Outcome {
        let (letters, expression) = modifiers(text)?;
        let (digits, letters) =
            letters.split_at(letters.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(letters.len()));
        let (count, mut format, mut bytes) = (if digits.is_empty() { 1 } else { number(digits)? }, 'x', 4);
        for letter in letters.chars() {
            match letter {
                'b' => bytes = 1,
                'h' => bytes = 2,
                'w' => bytes = 4,
                'g' => bytes = 8,
                'a' => (format, bytes) = (letter, 8),
                'x' | 'z' | 'd' | 'u' | 'o' | 't' | 'c' | 'f' | 's' | 'i' => format = letter,
                _ => return Err(format!("Undefined output format \"{letter}\".")),
            }
        }
        let units =
            self.ask(self.view(), Question::Memory { expression: expression.to_owned(), count, bytes, format })?.values;
        let per_row = match (format, bytes) {
            ('s' | 'i', _) => 1,
            ('c', _) | (_, 1 | 2) => 8,
            _ => 16 / bytes as usize,
        };
        let row = |units: &[Shown]| {
            units.iter().fold(format!("{}:", units[0].name), |row, unit| row + "\t" + &unit.text) + "\n"
        };
        Ok(units.chunks(per_row).map(row).collect())
    }

    pub fn info(&mut self, text: &str) -> Outcome {
        let (word, rest) = split(text);
        let topics = ["args", "breakpoints", "cuda", "frame", "locals", "registers", "stack", "watchpoints"];
        let (question, nothing) = match choose(word, &topics, "info command")? {
            "breakpoints" | "watchpoints" => return Ok(self.breakpoint_table()),
            "cuda" => return self.cuda_table(rest),
            "frame" => return self.select_frame(""),
            "stack" => return self.backtrace(rest),
            "args" => (Question::Arguments, "No arguments.\n"),
            "locals" => (Question::Locals, "No locals.\n"),
            _ => (Question::Registers, "No such registers have been written in this frame.\n"),
        };
        let is_registers = matches!(question, Question::Registers);
        let bare = |name: &str| name.trim_start_matches(['%', '$']).to_lowercase();
        let is_wanted =
            |value: &&Shown| rest.is_empty() || rest.split_whitespace().any(|name| bare(name) == bare(&value.name));
        let line = |Shown { name, text, .. }: &Shown| {
            if is_registers { format!("{name:<14} {text}\n") } else { format!("{name} = {text}\n") }
        };
        let lines: String = self.ask(self.view(), question)?.values.iter().filter(is_wanted).map(line).collect();
        Ok(if lines.is_empty() { nothing.to_owned() } else { lines })
    }

    pub fn focus_thread(&self) -> Option<&Thread> {
        self.stop.as_ref()?.thread.as_ref()
    }
}

/// The letters after a slash, and the expression.
pub fn modifiers(text: &str) -> Outcome<(&str, &str)> {
    let (letters, expression) = text.strip_prefix('/').map_or(("", text), split);
    if expression.is_empty() {
        Err("Argument required (expression to compute).".into())
    } else {
        Ok((letters, expression))
    }
}
