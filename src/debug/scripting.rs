//! The commands that do other commands: at each stop, at a breakpoint, or from a file.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use softwarp_protocol::debug::{Reason, Stop};

use super::Outcome;
use super::commands::number;
use super::inspection::modifiers;
use super::session::Session;

/// A file that reads itself ends at this many lines.
const MOST_SOURCED: usize = 100_000;

#[derive(Default)]
pub struct Script {
    /// They come before any typed line.
    pub pending: VecDeque<String>,
    /// The breakpoint whose commands are being read, up to `end`.
    pub listening: Option<u32>,
    /// By breakpoint.
    commands: BTreeMap<u32, Vec<String>>,
    displays: BTreeMap<u32, String>,
    displays_made: u32,
    sourced: usize,
}

impl Script {
    /// Whether the line belongs to a list of commands.
    pub fn listens_to(&mut self, line: &str) -> bool {
        let Some(id) = self.listening else { return false };
        match line {
            "end" => self.listening = None,
            "silent" => {}
            _ => self.commands.entry(id).or_default().push(line.to_owned()),
        }
        true
    }

    /// For a front end that does one command at a time. Says whether anything was waiting.
    pub fn abandon(&mut self) -> bool {
        let was_waiting = self.listening.take().is_some() || !self.pending.is_empty();
        self.pending.clear();
        was_waiting
    }

    pub fn stopped(&mut self, stop: &Stop) {
        if let Reason::Breakpoint { id, .. } | Reason::Watchpoint { id, .. } = stop.reason {
            self.do_next(self.commands.get(&id).cloned().unwrap_or_default());
        }
    }

    pub fn source(&mut self, path: &Path) -> Outcome<()> {
        let text =
            softwarp_protocol::text::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        let lines: Vec<String> = text.lines().map(str::to_owned).collect();
        self.sourced += lines.len();
        if self.sourced > MOST_SOURCED {
            return Err("Too many lines have come from files. Does one read itself?".into());
        }
        self.do_next(lines);
        Ok(())
    }

    fn do_next(&mut self, lines: Vec<String>) {
        lines.into_iter().rev().for_each(|line| self.pending.push_front(line));
    }
}

impl Session {
    pub fn begin_commands(&mut self, text: &str) -> Outcome {
        let latest = || self.points.keys().last().copied().ok_or_else(|| "No breakpoints specified.".to_owned());
        let id = if text.is_empty() { latest()? } else { self.point_number(text)? };
        self.script.commands.remove(&id);
        self.script.listening = Some(id);
        Ok(format!("Type commands for breakpoint {id}, one on each line, and then \"end\".\n"))
    }

    pub fn display(&mut self, text: &str) -> Outcome {
        if text.is_empty() {
            return Ok(self.displays());
        }
        modifiers(text)?;
        let shown = self.stop.is_some().then(|| self.value(self.view(), text)).transpose()?;
        self.script.displays_made += 1;
        self.script.displays.insert(self.script.displays_made, text.to_owned());
        Ok(shown.map(|shown| format!("{}: {text} = {}\n", self.script.displays_made, shown.text)).unwrap_or_default())
    }

    pub fn undisplay(&mut self, text: &str) -> Outcome {
        if text.is_empty() {
            self.script.displays.clear();
        }
        for word in text.split_whitespace() {
            self.script.displays.remove(&number(word)?).ok_or_else(|| format!("No display number {word}."))?;
        }
        Ok(String::new())
    }

    /// Those that mean nothing in this frame are left out.
    pub fn displays(&mut self) -> String {
        let displays = self.script.displays.clone();
        let line =
            |(id, text): (u32, String)| Some(format!("{id}: {text} = {}\n", self.value(self.view(), &text).ok()?.text));
        displays.into_iter().filter_map(line).collect()
    }
}
