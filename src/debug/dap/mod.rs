//! `softwarp dap`: the Debug Adapter Protocol, on standard input and output.
//!
//! An editor's threads are the lanes of the warp in focus. Its console takes the prompt's commands after `-exec`, which
//! is the way to another warp.

mod breakpoints;
mod variables;
mod wire;

use std::collections::HashMap;
use std::{io, thread};

use serde_json::{Value, json};
use softwarp_protocol::Settings;
use softwarp_protocol::debug::{Motion, Question, Reason, Stop, View};

use super::session::{Event, News, Session};
use super::target::Program;
use super::{Outcome, must_exist};

struct Adapter {
    session: Session,
    sequence: u64,
    /// The program starts once both have come, in either order.
    is_launched: bool,
    is_configured: bool,
    /// What the editor adds to a line's number, to count from 1.
    line_shift: u64,
    /// What each `variablesReference` of this stop stands for, from 1.
    references: Vec<(View, Question)>,
    /// The breakpoints that each request has set, and that its next one replaces.
    groups: HashMap<String, Vec<u32>>,
}

pub fn main(settings: &Settings) -> u8 {
    let variables = settings.to_environment().into_iter().map(|(name, value)| (name.into(), value)).collect();
    let session = Session::new(Program { variables, is_captured: true, ..Program::default() });
    let events = session.sender();
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        let messages = std::iter::from_fn(|| wire::read(&mut input)).map(Some).chain([None]);
        messages.for_each(|message| _ = events.send(Event::Client(message)));
    });
    let (references, groups) = Default::default();
    let mut adapter =
        Adapter { session, sequence: 0, is_launched: false, is_configured: false, line_shift: 0, references, groups };
    while !adapter.session.has_quit {
        match adapter.session.news() {
            News::Client(None) | News::Interrupt => break,
            News::Client(Some(Ok(request))) => adapter.serve(&request),
            News::Client(Some(Err(complaint))) => adapter.respond(&Value::Null, Err(complaint)),
            News::Output(stream, text) => adapter.output(stream, &text),
            News::Placed(id) => {
                adapter.event("breakpoint", json!({ "reason": "changed", "breakpoint": adapter.breakpoint(id) }))
            }
            News::Stopped(stop, text) => adapter.stopped(&stop, &text),
            News::Ended(status, text) => {
                adapter.output("console", &text);
                adapter.event("exited", json!({ "exitCode": status }));
                adapter.event("terminated", json!({}));
            }
        }
    }
    0
}

impl Adapter {
    fn serve(&mut self, request: &Value) {
        let outcome = match (request["type"].as_str(), request["command"].as_str()) {
            (Some("request"), Some(command)) => self.perform(command, &request["arguments"]),
            _ => Err("A message is no request with a command.".into()),
        };
        let command = request["command"].as_str().filter(|_| outcome.is_ok());
        self.respond(request, outcome);
        match command {
            Some("initialize") => self.event("initialized", json!({})),
            Some("terminate") => self.event("terminated", json!({})),
            _ => {}
        }
    }

    fn perform(&mut self, command: &str, arguments: &Value) -> Outcome<Value> {
        let by_line = |motion| if arguments["granularity"] == "instruction" { Motion::Instruction } else { motion };
        match command {
            "initialize" => {
                self.line_shift = u64::from(arguments["linesStartAt1"] == false);
                return Ok(capabilities());
            }
            "launch" => self.launch(arguments)?,
            "configurationDone" => {
                self.is_configured = true;
                self.start_if_ready()?;
            }
            "disconnect" | "terminate" => {
                self.session.kill();
                self.session.has_quit = command == "disconnect";
            }
            "pause" => self.session.interrupt(),
            "continue" => {
                return self
                    .resume(Motion::Continue, false, arguments)
                    .map(|()| json!({ "allThreadsContinued": true }));
            }
            "next" => self.resume(by_line(Motion::Next), false, arguments)?,
            "stepIn" => self.resume(by_line(Motion::Step), false, arguments)?,
            "stepOut" => self.resume(Motion::Finish, false, arguments)?,
            "stepBack" => self.resume(by_line(Motion::Next), true, arguments)?,
            "reverseContinue" => self.resume(Motion::Continue, true, arguments)?,
            "setBreakpoints" | "setFunctionBreakpoints" | "setDataBreakpoints" => {
                return self.set_breakpoints(command, arguments);
            }
            "dataBreakpointInfo" => return self.data_breakpoint(arguments),
            "setExceptionBreakpoints" => {
                self.session.stops_at_findings = list(arguments, "filters")?.iter().any(|filter| filter == "findings");
                self.session.configure();
            }
            "threads" => return self.threads(),
            "stackTrace" => return self.stack(arguments),
            "scopes" => return self.scopes(arguments),
            "variables" => return self.variables(arguments),
            "evaluate" => return self.evaluate(arguments),
            _ => return Err(format!("softwarp does not support the request \"{command}\".")),
        }
        Ok(json!({}))
    }

    fn launch(&mut self, arguments: &Value) -> Outcome<()> {
        let words = |name| match &arguments[name] {
            Value::Null => Ok(Vec::new()),
            Value::String(word) => Ok(vec![word.clone()]),
            other => {
                serde_json::from_value(other.clone()).map_err(|_| format!("\"{name}\" must be a list of strings."))
            }
        };
        let mut program = self.session.program.clone();
        program.words = [text(arguments, "program")?.into()]
            .into_iter()
            .chain(words("args")?.into_iter().map(Into::into))
            .collect();
        (program.flags, program.compiler) = (words("flags")?, words("compiler")?.pop());
        program.input = words("stdin")?.pop().map(Into::into);
        for (name, value) in arguments["env"].as_object().into_iter().flatten() {
            program
                .variables
                .push((name.into(), value.as_str().ok_or("The values of \"env\" must be strings.")?.into()));
        }
        if let Some(folder) = arguments["cwd"].as_str() {
            std::env::set_current_dir(folder).map_err(|error| format!("Cannot enter {folder}: {error}."))?;
        }
        must_exist(&program)?;
        (self.session.program, self.is_launched) = (program, true);
        self.session.stops_at_launches = arguments["breakOnLaunch"] == true || arguments["stopOnEntry"] == true;
        self.start_if_ready()
    }

    fn start_if_ready(&mut self) -> Outcome<()> {
        if self.is_launched && self.is_configured { self.session.start() } else { Ok(()) }
    }

    fn resume(&mut self, motion: Motion, backward: bool, arguments: &Value) -> Outcome<()> {
        self.session.resume(motion, backward, View { lane: Some(lane(arguments)?), frame: 0 })
    }

    fn stopped(&mut self, stop: &Stop, text: &str) {
        let reason = match stop.reason {
            Reason::Breakpoint { id: Session::LAUNCHES, .. } => "entry",
            Reason::Breakpoint { .. } => "breakpoint",
            Reason::Watchpoint { .. } => "data breakpoint",
            Reason::Finding(_) | Reason::Fault(_) => "exception",
            Reason::Interrupted | Reason::StartOfHistory(_) => "pause",
            Reason::Focused(_) => "goto",
            Reason::Stepped | Reason::Returned(_) | Reason::Refused(_) => "step",
        };
        let mut body = json!({
            "reason": reason,
            "threadId": stop.thread.as_ref().map_or(0, |thread| thread.lane) + 1,
            "allThreadsStopped": true,
            "text": text.lines().find(|line| !line.is_empty() && !line.starts_with('[')).unwrap_or_default(),
        });
        if let Reason::Breakpoint { id: id @ 1.., .. } | Reason::Watchpoint { id, .. } = stop.reason {
            body["hitBreakpointIds"] = json!([id]);
        }
        if !matches!(stop.reason, Reason::Stepped) {
            self.output("console", text);
        }
        let displays = self.session.displays();
        if !displays.is_empty() {
            self.output("console", &displays);
        }
        self.references.clear();
        self.event("stopped", body);
    }

    fn respond(&mut self, request: &Value, outcome: Outcome<Value>) {
        let (number, command) = (request["seq"].as_u64().unwrap_or(0), request["command"].as_str().unwrap_or_default());
        let mut response =
            json!({ "type": "response", "request_seq": number, "command": command, "success": outcome.is_ok() });
        match outcome {
            Ok(body) => response["body"] = body,
            Err(complaint) => (response["message"], response["body"]) = (complaint.into(), json!({})),
        }
        self.send(response);
    }

    fn output(&mut self, category: &str, text: &str) {
        self.event("output", json!({ "category": category, "output": text }));
    }

    fn event(&mut self, name: &str, body: Value) {
        self.send(json!({ "type": "event", "event": name, "body": body }));
    }

    fn send(&mut self, mut message: Value) {
        self.sequence += 1;
        message["seq"] = self.sequence.into();
        wire::write(&message);
    }
}

fn capabilities() -> Value {
    json!({
        "supportsConfigurationDoneRequest": true,
        "supportsFunctionBreakpoints": true,
        "supportsConditionalBreakpoints": true,
        "supportsDataBreakpoints": true,
        "supportsEvaluateForHovers": true,
        "supportsStepBack": true,
        "supportsSteppingGranularity": true,
        "supportsTerminateRequest": true,
        "exceptionBreakpointFilters": [{ "filter": "findings", "label": "Findings of softwarp check", "default": true }],
    })
}

fn text<'a>(arguments: &'a Value, name: &str) -> Outcome<&'a str> {
    arguments[name].as_str().ok_or_else(|| format!("\"{name}\" must be a string."))
}

fn number(arguments: &Value, name: &str) -> Outcome<u32> {
    arguments[name]
        .as_u64()
        .and_then(|number| number.try_into().ok())
        .ok_or_else(|| format!("\"{name}\" must be a number."))
}

fn list<'a>(arguments: &'a Value, name: &str) -> Outcome<&'a [Value]> {
    match &arguments[name] {
        Value::Null => Ok(&[]),
        other => other.as_array().map(Vec::as_slice).ok_or_else(|| format!("\"{name}\" must be a list.")),
    }
}

fn lane(arguments: &Value) -> Outcome<u32> {
    number(arguments, "threadId")?
        .checked_sub(1)
        .filter(|&lane| lane < variables::LANES)
        .ok_or_else(|| "There is no such thread.".into())
}
