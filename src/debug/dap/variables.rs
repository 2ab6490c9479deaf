//! The requests that look at a stopped program.

use std::path::Path;

use serde_json::{Value, json};
use softwarp_protocol::debug::{Question, Shown, ThreadState, View};

use super::{Adapter, lane, number, text};
use crate::debug::Outcome;
use crate::debug::tables::state;
use crate::debug::wording::triple;

pub const LANES: u32 = softwarp_ir::WARP_SIZE as u32;

impl Adapter {
    pub(super) fn threads(&mut self) -> Outcome<Value> {
        let warp = self.session.ask(View::default(), Question::Threads { all: false }).unwrap_or_default().threads;
        let live = warp.iter().filter(|thread| matches!(thread.state, ThreadState::Active | ThreadState::Divergent));
        let mut threads: Vec<_> = live
            .map(|thread| {
                let name =
                    format!("block {} thread {}, {}", triple(thread.block), triple(thread.thread), state(thread.state));
                json!({ "id": thread.lane + 1, "name": name })
            })
            .collect();
        // An editor needs one, to pause or to continue with.
        let id = self.session.focus_thread().map_or(0, |thread| thread.lane) + 1;
        if !threads.iter().any(|thread| thread["id"] == id) {
            threads.push(json!({ "id": id, "name": "program" }));
        }
        Ok(json!({ "threads": threads }))
    }

    pub(super) fn stack(&mut self, arguments: &Value) -> Outcome<Value> {
        let lane = Some(lane(arguments)?);
        let frames = self.session.ask(View { lane, frame: 0 }, Question::Frames)?.frames;
        let [first, levels] = ["startFrame", "levels"].map(|name| number(arguments, name).unwrap_or(0) as usize);
        let wanted = frames.iter().enumerate().skip(first).take(if levels == 0 { usize::MAX } else { levels });
        let shown = wanted.map(|(level, frame)| {
            let mut shown = json!({ "id": self.frame_id(View { lane, frame: level }), "name": frame.function, "line": 0, "column": 0 });
            if let Some((file, line)) = &frame.source {
                shown["source"] = json!({ "name": Path::new(file).file_name().unwrap_or_default().to_string_lossy(), "path": file });
                (shown["line"], shown["column"]) = (u64::from(*line).saturating_sub(self.line_shift).into(), 1.into());
            }
            shown
        });
        Ok(json!({ "stackFrames": shown.collect::<Vec<_>>(), "totalFrames": frames.len() }))
    }

    pub(super) fn scopes(&mut self, arguments: &Value) -> Outcome<Value> {
        number(arguments, "frameId")?;
        let view = self.view(arguments);
        let scopes =
            [("Arguments", Question::Arguments), ("Locals", Question::Locals), ("Registers", Question::Registers)];
        let scopes = scopes.map(|(name, question)| {
            let reference = self.refer(view, question);
            json!({ "name": name, "presentationHint": name.to_lowercase(), "variablesReference": reference, "expensive": false })
        });
        Ok(json!({ "scopes": scopes }))
    }

    pub(super) fn variables(&mut self, arguments: &Value) -> Outcome<Value> {
        let (view, question) = self.reference(arguments)?;
        let whole = if let Question::Parts { expression } = &question { Some(expression.clone()) } else { None };
        let values = self.session.ask(view, question)?.values;
        let variable = |value: &Shown| {
            let expression =
                whole.as_ref().map_or_else(|| value.name.replace('%', "$"), |whole| part(whole, &value.name));
            let reference = self.parts(view, value);
            json!({ "name": value.name, "value": value.text, "type": value.type_name, "evaluateName": expression, "variablesReference": reference })
        };
        Ok(json!({ "variables": values.iter().map(variable).collect::<Vec<_>>() }))
    }

    pub(super) fn evaluate(&mut self, arguments: &Value) -> Outcome<Value> {
        let (expression, view) = (text(arguments, "expression")?.trim(), self.view(arguments));
        if let Some(command) = expression.strip_prefix("-exec ").or(expression.strip_prefix('`')) {
            self.session.stopped()?;
            self.session.frame = view.frame;
            let result = self.session.execute(command.trim())?;
            if self.session.script.abandon() {
                return Err("Lists of commands work only in `softwarp debug`.".into());
            }
            if self.session.has_quit || !self.session.is_running && self.session.stop.is_none() {
                self.event("terminated", json!({}));
            }
            return Ok(json!({ "result": result, "variablesReference": 0 }));
        }
        let value = self.session.value(view, expression)?;
        Ok(json!({ "result": value.text, "type": value.type_name, "variablesReference": self.parts(view, &value) }))
    }

    pub(super) fn frame_id(&self, view: View) -> u32 {
        view.frame as u32 * LANES + view.lane.or(self.session.focus_thread().map(|thread| thread.lane)).unwrap_or(0) + 1
    }

    /// That of `frameId`, or else the focus.
    pub(super) fn view(&self, arguments: &Value) -> View {
        let index = number(arguments, "frameId").ok().and_then(|id| id.checked_sub(1));
        index.map_or(View::default(), |index| View { lane: Some(index % LANES), frame: (index / LANES) as usize })
    }

    pub(super) fn reference(&self, arguments: &Value) -> Outcome<(View, Question)> {
        let index = (number(arguments, "variablesReference")? as usize).checked_sub(1);
        index
            .and_then(|index| self.references.get(index))
            .cloned()
            .ok_or_else(|| "There are no such variables at this stop.".into())
    }

    fn parts(&mut self, view: View, value: &Shown) -> usize {
        value.whole.clone().map_or(0, |expression| self.refer(view, Question::Parts { expression }))
    }

    fn refer(&mut self, view: View, question: Question) -> usize {
        self.references.push((view, question));
        self.references.len()
    }
}

/// The expression for a part that is shown under `name`.
pub fn part(whole: &str, name: &str) -> String {
    match name {
        "*" => format!("*({whole})"),
        _ if name.starts_with('[') => format!("({whole}){name}"),
        _ => format!("({whole}).{name}"),
    }
}
