//! The report as text, in the manner of a compiler's diagnostics.

use std::collections::BTreeMap;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::entry::{Entry, Frame, Place, location};
use crate::{Report, names, wording};

/// The most frames that are shown of one stack.
const DEEPEST: usize = 8;

/// Wide enough that the renderer cuts no ordinary line of source.
const WIDTH: usize = 200;

/// A remark under a line of source.
struct Mark<'a> {
    frame: &'a Frame,
    label: String,
    kind: AnnotationKind,
}

impl Report {
    /// Ends with a line that sums up.
    pub fn text(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() }.term_width(WIDTH);
        let mut text: String = self.entries.iter().map(|entry| renderer.render(&[group(entry)]) + "\n\n").collect();
        let whose = wording::whose(&self.ranks);
        for gap in &self.gaps {
            text += &format!("softwarp: {whose}{}\n", wording::gap(gap));
        }
        text + &format!("softwarp: {whose}{}\n", wording::summary(self))
    }
}

fn group(entry: &Entry) -> Group<'static> {
    let title = Level::ERROR.primary_title(wording::title(entry)).id(entry.problem.kind().name());
    let mut group = Group::with_title(title);
    let (mut files, mut notes) = (BTreeMap::<&str, (usize, Vec<Mark>)>::new(), Vec::new());
    let sides = entry.places.iter().enumerate().map(|(index, place)| (place, wording::label(entry, index)));
    let history = [(&entry.allocated, "allocated here"), (&entry.freed, "freed here")];
    let history = history.into_iter().filter_map(|(place, label)| Some((place.as_ref()?, label.to_owned())));
    // A call from Python has no stack to show.
    let history = history.filter(|(place, _)| place.device.is_some() || !place.host_stack.is_empty());
    for (index, (place, label)) in sides.chain(history).enumerate() {
        let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        match place.location().and_then(|frame| Some((frame.file.as_deref()?, frame))) {
            Some((file, frame)) => files.entry(file).or_insert((index, Vec::new())).1.push(Mark { frame, label, kind }),
            None => notes.push(without_line(place, &label)),
        }
    }
    let mut files: Vec<_> = files.into_iter().collect();
    files.sort_by_key(|(_, (first, _))| *first);
    for (file, (_, marks)) in files {
        group = quote(group, file, marks);
    }

    notes.extend(wording::whereabouts(entry));
    for note in entry.places.iter().flat_map(context) {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes.extend(wording::repetition(entry));
    notes.extend(wording::on_ranks(&entry.ranks));
    let helps = [wording::cure(entry)].into_iter().chain(missing_flags(entry));
    let group = group.elements(notes.into_iter().map(|note| Level::NOTE.message(note)));
    group.elements(helps.map(|help| Level::HELP.message(help)))
}

/// Shows the marked lines of a file, or names them if the file is gone or has become shorter.
fn quote(group: Group<'static>, file: &str, marks: Vec<Mark>) -> Group<'static> {
    let path = marks[0].frame.short_path().unwrap_or_default();
    let source = softwarp_protocol::text::read_source(file).unwrap_or_default().replace('\r', "");
    match marks.iter().map(|mark| span(&source, mark.frame.line)).collect::<Option<Vec<_>>>() {
        Some(spans) => {
            let annotations = marks.into_iter().zip(spans).map(|(mark, span)| mark.kind.span(span).label(mark.label));
            group.element(Snippet::source(source).path(path).annotations(annotations))
        }
        None => marks.into_iter().fold(group, |group, mark| {
            let origin = Origin::path(path.clone()).line(mark.frame.line as usize);
            group.element(origin).element(Level::NOTE.message(mark.label))
        }),
    }
}

/// The code on a line, without its indentation and its comment.
fn span(source: &str, line: u32) -> Option<Range<usize>> {
    let mut lines = source.split_inclusive('\n');
    let start: usize = lines.by_ref().take(line as usize - 1).map(str::len).sum();
    let text = lines.next()?;
    let code = text.split(" //").next().unwrap_or(text).trim_end();
    Some(start + code.len() - code.trim_start().len()..start + code.len())
}

fn without_line(place: &Place, label: &str) -> String {
    match (&place.device, place.host_stack.first()) {
        (Some(device), _) => format!("{label}, at line {} of the PTX:\n{}", device.ptx_line, device.instruction.trim()),
        (None, Some(frame)) => format!("{label}, at {frame}"),
        (None, None) => label.to_owned(),
    }
}

/// The kernel of a place, and the calls that led there.
fn context(place: &Place) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(kernel) = &place.kernel {
        let launch = location(&place.host_stack).map(|frame| format!(", launched at {frame}"));
        notes.push(format!("in the kernel `{}`{}", names::readable(kernel), launch.unwrap_or_default()));
    }
    let stack = place.stack();
    // Of a library's frames on the way in, only the one that the user called is of interest.
    let shown = stack.iter().position(|frame| Some(frame) == place.location()).unwrap_or(0);
    if stack.len() - shown > 1 {
        let frames = &stack[shown.saturating_sub(1)..];
        let lines: String = frames.iter().take(DEEPEST).map(|frame| format!("\n  {frame}")).collect();
        notes.push(format!("call stack:{lines}{}", if frames.len() > DEEPEST { "\n  …" } else { "" }));
    }
    notes
}

fn missing_flags(entry: &Entry) -> impl Iterator<Item = &'static str> {
    let lacks = |in_kernel| entry.places.iter().any(|p| p.location().is_none() && p.device.is_some() == in_kernel);
    let device = lacks(true).then_some("compile with -lineinfo to see the source lines of kernels");
    device.into_iter().chain(lacks(false).then_some("compile with -g to see the source lines of host code"))
}
