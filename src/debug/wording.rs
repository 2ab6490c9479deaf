//! Stops, frames and source lines as text, in cuda-gdb's manner.

use std::path::Path;

use softwarp_protocol::Record;
use softwarp_protocol::debug::{Frame, Location, Motion, Reason, Stop, Thread};
use softwarp_protocol::finding::{self, Finding, Kind};
use softwarp_report::{Report, Selection};

use super::session::{Point, Session, Subject};

impl Session {
    /// Called while the stop before it is still the session's.
    pub fn describe_stop(&self, stop: &Stop) -> String {
        let identity = |stop: &Stop| stop.thread.as_ref().map(|thread| (thread.kernel, thread.block, thread.thread));
        let function = |stop: &Stop| (stop.frames.len(), stop.frames.first().map(|frame| frame.function.clone()));
        let has_switched = self.stop.as_deref().and_then(identity) != identity(stop);
        let heading = match &stop.reason {
            Reason::Refused(complaint) => return format!("{complaint}\n"),
            Reason::Breakpoint { id: Session::LAUNCHES | Session::DESTINATION, .. }
            | Reason::Stepped
            | Reason::Returned(_)
            | Reason::Focused(None) => String::new(),
            Reason::Breakpoint { id, failed_condition: Some(why) } => {
                format!("Error in testing condition for breakpoint {id}:\n{why}\n\nBreakpoint {id}, ")
            }
            Reason::Breakpoint { id, .. } if self.points.get(id).is_some_and(|point| point.is_temporary) => {
                format!("\nTemporary breakpoint {id}, ")
            }
            Reason::Breakpoint { id, .. } => format!("\nBreakpoint {id}, "),
            Reason::Watchpoint { id, old, new, by_host } => {
                let values =
                    if old == new { format!("Value = {new}") } else { format!("Old value = {old}\nNew value = {new}") };
                let writer = if *by_host { "It was written by a copy, a fill or a library call.\n" } else { "" };
                format!(
                    "\nWatchpoint {id}: {}\n\n{values}\n{writer}",
                    self.points.get(id).map(Point::what).unwrap_or_default()
                )
            }
            Reason::Focused(Some(how)) => format!("{how}\n"),
            Reason::Interrupted => "\nInterrupted.\n".to_owned(),
            Reason::Finding(finding) => format!("\n{}", finding_text(finding)),
            Reason::Fault(message) => format!("\nCUDA Exception: {message}\n\n"),
            Reason::StartOfHistory(writers) => {
                let line = |(id, how): &(u32, String)| {
                    let what = self.points.get(id).map(Point::what).unwrap_or_default();
                    format!("Before it begins, {what} was last written {how}\n")
                };
                format!("\nNo more reverse-execution history.\n{}", writers.iter().map(line).collect::<String>())
            }
        };
        let focus = stop.thread.as_ref().filter(|_| has_switched || matches!(stop.reason, Reason::Focused(_)));
        let mut text =
            focus.map(|thread| format!("[Switching focus to CUDA {}]\n", coordinates(thread))).unwrap_or_default()
                + &heading;
        let level = culprit(stop);
        let Some(frame) = stop.frames.get(level) else { return text + "The thread in focus is not running.\n" };
        if !matches!(stop.reason, Reason::Stepped)
            || has_switched
            || self.stop.as_deref().map(function) != Some(function(stop))
        {
            text += &format!(
                "{}{}\n",
                if level == 0 { String::new() } else { format!("#{level:<2} ") },
                frame_heading(stop, level)
            );
        }
        text += &source_line(frame);
        if frame.source.is_none() || matches!((&stop.reason, self.motion.0), (Reason::Stepped, Motion::Instruction)) {
            text += &format!("=> {}:\t{}\n", frame.pc, frame.instruction);
        }
        if let Reason::Returned(Some(value)) = &stop.reason {
            text += &format!("Value returned is {value}\n");
        }
        text
    }

    pub fn describe_end(&self, status: i32) -> String {
        let pending = self.points.iter().filter(|(_, point)| point.is_enabled && point.placed.is_none());
        let notes = pending.map(|(id, point)| {
            format!("Breakpoint {id} ({}) was in no device code that was launched.\n", point.what())
        });
        let how = if status == 0 { "normally".to_owned() } else { format!("with code {status}") };
        notes.collect::<String>() + &format!("[Inferior 1 exited {how}]\n")
    }
}

impl Point {
    pub fn what(&self) -> String {
        match &self.subject {
            Subject::Code(Location::Function(text)) | Subject::Watch(text) => text.clone(),
            Subject::Code(Location::Line { file, line }) if file.is_empty() => format!("line {line}"),
            Subject::Code(Location::Line { file, line }) => format!("{}:{line}", short_path(file)),
            Subject::Code(Location::Launch) => "launch".to_owned(),
        }
    }
}

/// The frame to show first. Where a toolkit's function is to blame, that is its caller's.
pub fn culprit(stop: &Stop) -> usize {
    let is_users = |frame: &Frame| frame.source.as_ref().is_some_and(|(file, _)| !softwarp_ir::is_toolkit_header(file));
    stop.frames
        .iter()
        .position(is_users)
        .filter(|_| matches!(stop.reason, Reason::Finding(_) | Reason::Fault(_) | Reason::Watchpoint { .. }))
        .unwrap_or(0)
}

pub fn coordinates(thread: &Thread) -> String {
    let Thread { kernel, block, thread, warp, lane, .. } = thread;
    format!("kernel {kernel}, block {}, thread {}, warp {warp}, lane {lane}", triple(*block), triple(*thread))
}

pub fn triple([x, y, z]: [u32; 3]) -> String {
    format!("({x},{y},{z})")
}

pub fn frame_heading(stop: &Stop, level: usize) -> String {
    let Frame { function, arguments, source, .. } = &stop.frames[level];
    let kernel = stop.thread.as_ref().filter(|_| level + 1 == stop.frames.len());
    let shape = kernel
        .map(|thread| format!("<<<{},{}>>>", triple(thread.grid_size), triple(thread.block_size)))
        .unwrap_or_default();
    let arguments: Vec<_> = arguments.iter().map(|argument| format!("{}={}", argument.name, argument.text)).collect();
    let place = source.as_ref().map(|(file, line)| format!(" at {}:{line}", short_path(file))).unwrap_or_default();
    format!("{function}{shape} ({}){place}", arguments.join(", "))
}

pub fn source_line(frame: &Frame) -> String {
    let Some((file, line)) = &frame.source else { return String::new() };
    let text = read_lines(file).and_then(|lines| lines.into_iter().nth((*line as usize).checked_sub(1)?));
    format!("{line}\t{}\n", text.unwrap_or_else(|| format!("in {file}")))
}

pub fn read_lines(file: &str) -> Option<Vec<String>> {
    Some(softwarp_protocol::text::read_source(file)?.lines().map(str::to_owned).collect())
}

/// From the working folder, if it lies below that.
pub fn short_path(file: &str) -> String {
    let inside = std::env::current_dir().ok().and_then(|folder| Path::new(file).strip_prefix(folder).ok());
    inside.map_or_else(|| file.to_owned(), |path| path.display().to_string())
}

/// As `check` words it, without the line that sums up.
fn finding_text(finding: &Finding) -> String {
    let records = vec![
        Record::Started { process: 0 },
        Record::Checking { version: finding::VERSION },
        Record::Finding(finding.clone().into()),
    ];
    let selection = Selection { kinds: Kind::ALL.to_vec(), kernels: Vec::new(), suppressions: Default::default() };
    let text = Report::new(records, &selection, false).text(false);
    format!("{}\n", text.trim_end().rsplit_once('\n').unwrap_or_default().0)
}
