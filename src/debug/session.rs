//! What the prompt and the editor share: breakpoints, the running program, and where it has stopped.

use std::collections::{BTreeMap, VecDeque};
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, Receiver, Sender};

use softwarp_protocol::debug::{
    Answer, Breakpoint, Location, Message, Motion, Question, Reason, Request, Stop, View, send,
};

use super::Outcome;
use super::scripting::Script;
use super::target::{Program, Report, Target};
use super::wording::culprit;

const NOT_RUNNING: &str = "The program is not being run.";

pub enum Event {
    /// From the run with this number.
    Target(u32, Report),
    Interrupt,
    /// A message of an editor, or what is wrong with it. None once the editor has gone.
    Client(Option<Outcome<serde_json::Value>>),
}

/// What a front end must deal with. The texts are what the prompt shows.
pub enum News {
    Stopped(Box<Stop>, String),
    Ended(i32, String),
    Output(&'static str, String),
    Placed(u32),
    Interrupt,
    Client(Option<Outcome<serde_json::Value>>),
}

pub struct Point {
    pub subject: Subject,
    pub condition: Option<String>,
    pub is_temporary: bool,
    pub is_enabled: bool,
    pub hits: u32,
    /// How many more hits go by without a stop.
    pub ignored: u32,
    /// Where it has been found, once it has.
    pub placed: Option<Option<(String, u32)>>,
}

pub enum Subject {
    Code(Location),
    Watch(String),
}

pub struct Session {
    pub program: Program,
    pub points: BTreeMap<u32, Point>,
    pub stops_at_findings: bool,
    pub stops_at_launches: bool,
    pub is_running: bool,
    pub has_quit: bool,
    pub stop: Option<Box<Stop>>,
    /// The selected one, from the innermost.
    pub frame: usize,
    /// The file and line at which `list` goes on.
    pub listing: Option<(String, u32)>,
    pub values_printed: u32,
    /// The last request to move.
    pub motion: (Motion, bool),
    /// How many more steps like it follow, unless something else stops the program.
    pub repeats: u32,
    /// Where `advance` is going.
    pub destination: Option<Location>,
    pub script: Script,
    points_made: u32,
    runs: u32,
    target: Option<Target>,
    socket: Option<UnixStream>,
    events: (Sender<Event>, Receiver<Event>),
    /// A request to move waits until its command has been answered, or the program's output could come first.
    unsent: Option<Request>,
    /// What came while an answer was awaited.
    deferred: VecDeque<Event>,
}

impl Session {
    /// The number of the breakpoint behind `stops_at_launches`.
    pub const LAUNCHES: u32 = 0;
    /// That of the one behind `destination`.
    pub const DESTINATION: u32 = u32::MAX;

    pub fn new(program: Program) -> Session {
        Session {
            program,
            points: BTreeMap::new(),
            stops_at_findings: true,
            stops_at_launches: false,
            is_running: false,
            has_quit: false,
            stop: None,
            frame: 0,
            listing: None,
            values_printed: 0,
            motion: (Motion::Continue, false),
            repeats: 0,
            destination: None,
            script: Script::default(),
            points_made: 0,
            runs: 0,
            target: None,
            socket: None,
            events: mpsc::channel(),
            unsent: None,
            deferred: VecDeque::new(),
        }
    }

    pub fn sender(&self) -> Sender<Event> {
        self.events.0.clone()
    }

    pub fn start(&mut self) -> Outcome<()> {
        self.kill();
        let target = Target::start(&self.program, self.runs, self.sender());
        self.target = Some(target.map_err(|error| format!("Cannot start the program: {error}."))?);
        (self.is_running, self.motion) = (true, (Motion::Continue, false));
        self.points.values_mut().for_each(|point| point.hits = 0);
        Ok(())
    }

    pub fn kill(&mut self) -> String {
        let was_alive = self.target.take().is_some();
        self.disconnect();
        (self.is_running, self.runs) = (false, self.runs + 1);
        format!("{}\n", if was_alive { "[Inferior 1 killed]" } else { NOT_RUNNING })
    }

    pub fn add_point(&mut self, subject: Subject, condition: Option<String>, is_temporary: bool) -> u32 {
        self.points_made += 1;
        let point = Point { subject, condition, is_temporary, is_enabled: true, hits: 0, ignored: 0, placed: None };
        self.points.insert(self.points_made, point);
        self.points_made
    }

    pub fn add_watch(&mut self, expression: &str, view: View) -> Outcome<u32> {
        self.ask(view, Question::Watch { id: self.points_made + 1, expression: expression.to_owned() })?;
        Ok(self.add_point(Subject::Watch(expression.to_owned()), None, false))
    }

    /// Tells the program, if there is one, what to stop at.
    pub fn configure(&mut self) {
        let launches = Breakpoint { id: Session::LAUNCHES, location: Location::Launch, condition: None };
        let (mut breakpoints, mut watches) = (Vec::from_iter(self.stops_at_launches.then_some(launches)), Vec::new());
        for (&id, point) in self.points.iter().filter(|(_, point)| point.is_enabled) {
            match &point.subject {
                Subject::Code(location) => {
                    breakpoints.push(Breakpoint { id, location: location.clone(), condition: point.condition.clone() })
                }
                Subject::Watch(_) => watches.push((id, point.condition.clone())),
            }
        }
        // Last, so that the user's own breakpoint in the same place is the one that is reported.
        let destination = self.destination.clone();
        breakpoints.extend(destination.map(|location| Breakpoint {
            id: Session::DESTINATION,
            location,
            condition: None,
        }));
        self.send(&Request::Configure { breakpoints, watches, stops_at_findings: self.stops_at_findings });
    }

    pub fn resume(&mut self, motion: Motion, backward: bool, view: View) -> Outcome<()> {
        self.proceed(&Request::Resume { motion, backward, view })?;
        self.motion = (motion, backward);
        Ok(())
    }

    /// Sends a request that is answered by a stop, or by the program's end.
    pub fn proceed(&mut self, request: &Request) -> Outcome<()> {
        self.stopped()?;
        self.configure();
        (self.unsent, self.is_running) = (Some(request.clone()), true);
        Ok(())
    }

    /// Learns where new breakpoints lie in the code that has been launched, without moving.
    pub fn place_points(&mut self) {
        self.configure();
        if self.ask(View::default(), Question::Frames).is_ok() {
            for event in &self.deferred {
                if let Event::Target(_, Report::Message(Message::Placed { id, source })) = event {
                    self.points.entry(*id).and_modify(|point| _ = point.placed.get_or_insert(source.clone()));
                }
            }
        }
    }

    pub fn interrupt(&mut self) {
        self.send(&Request::Interrupt);
    }

    /// Those at the prompt were not meant for the program.
    pub fn forget_interrupts(&mut self) {
        self.deferred.extend(self.events.1.try_iter());
        self.deferred.retain(|event| !matches!(event, Event::Interrupt));
    }

    pub fn stopped(&self) -> Outcome<&Stop> {
        let stop = self.stop.as_deref().filter(|_| !self.is_running);
        stop.ok_or_else(|| if self.is_running { "The program is running." } else { NOT_RUNNING }.to_owned())
    }

    pub fn view(&self) -> View {
        View { lane: None, frame: self.frame }
    }

    pub fn ask(&mut self, view: View, question: Question) -> Outcome<Answer> {
        self.stopped()?;
        self.send(&Request::Ask(view, question));
        let runs = self.runs;
        let is_end = |event: &Event| matches!(event, Event::Target(run, Report::Disconnected) if *run == runs);
        while !self.deferred.iter().any(is_end) {
            match self.receive() {
                Event::Target(_, Report::Message(Message::Answer(answer))) => return answer,
                event => self.deferred.push_back(event),
            }
        }
        Err("The program has ended.".into())
    }

    /// Waits for the next thing that happens.
    pub fn news(&mut self) -> News {
        self.unsent.take().inspect(|request| self.send(request));
        loop {
            let report = match self.deferred.pop_front().unwrap_or_else(|| self.receive()) {
                Event::Interrupt => return News::Interrupt,
                Event::Client(message) => return News::Client(message),
                Event::Target(run, report) if run == self.runs => report,
                Event::Target(..) => continue,
            };
            match report {
                Report::Connected(socket) => {
                    self.socket = Some(socket);
                    self.configure();
                    self.send(&Request::Resume { motion: Motion::Continue, backward: false, view: View::default() });
                }
                Report::Disconnected => self.disconnect(),
                Report::Output(stream, text) => return News::Output(stream, text),
                Report::Ended(status) => {
                    self.kill();
                    return News::Ended(status, self.describe_end(status));
                }
                Report::Message(Message::Placed { id, source }) => {
                    if let Some(point) = self.points.get_mut(&id).filter(|point| point.placed.is_none()) {
                        point.placed = Some(source);
                        return News::Placed(id);
                    }
                }
                Report::Message(Message::Stopped(stop)) => {
                    if let Some(news) = self.arrive(stop) {
                        return news;
                    }
                }
                Report::Message(Message::Answer(_)) => {}
            }
        }
    }

    /// None if the stop is to be ignored.
    fn arrive(&mut self, stop: Box<Stop>) -> Option<News> {
        let id = match stop.reason {
            Reason::Breakpoint { id, .. } | Reason::Watchpoint { id, .. } => id,
            _ => Session::LAUNCHES,
        };
        if let Some(point) = self.points.get_mut(&id) {
            point.hits += 1;
            if let (1.., (Motion::Continue, backward)) = (point.ignored, self.motion) {
                point.ignored -= 1;
                self.send(&Request::Resume { motion: Motion::Continue, backward, view: View::default() });
                return None;
            }
        }
        if let (Reason::Stepped, 1.., (motion, backward)) = (&stop.reason, self.repeats, self.motion) {
            self.repeats -= 1;
            self.send(&Request::Resume { motion, backward, view: View::default() });
            return None;
        }
        (self.repeats, self.destination) = (0, None);
        let text = self.describe_stop(&stop);
        self.points.retain(|&other, point| other != id || !point.is_temporary);
        if !matches!(stop.reason, Reason::Refused(_)) {
            (self.frame, self.listing) = (culprit(&stop), None);
        }
        (self.is_running, self.stop) = (false, Some(stop.clone()));
        Some(News::Stopped(stop, text))
    }

    /// Watchpoints end with their process, whose addresses they hold.
    fn disconnect(&mut self) {
        (self.socket, self.stop, self.repeats, self.destination) = (None, None, 0, None);
        self.points.retain(|_, point| matches!(point.subject, Subject::Code(_)));
    }

    fn receive(&self) -> Event {
        self.events.1.recv().expect("the session keeps a sender")
    }

    fn send(&self, request: &Request) {
        // If the process has gone, word of that is on its way.
        self.socket.iter().for_each(|socket| _ = send(socket, request));
    }
}
