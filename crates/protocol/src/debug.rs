//! What `softwarp debug` and the library say to each other: lines of JSON on a socket.
//!
//! The library holds its first kernel back until it is told to [`Request::Resume`]. Each [`Request::Ask`] gets one
//! [`Message::Answer`]; the other requests get none.

use std::io::{self, BufRead, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::finding::Finding;

/// The variable that has the path of the command's socket.
pub const SOCKET: &str = "SOFTWARP_DEBUG";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// All that are enabled. Watchpoints that are not among `watches` sleep.
    Configure {
        breakpoints: Vec<Breakpoint>,
        /// With their conditions.
        watches: Vec<(u32, Option<String>)>,
        stops_at_findings: bool,
    },
    Resume {
        motion: Motion,
        backward: bool,
        view: View,
    },
    /// Answered by a stop.
    Focus(Selector),
    Interrupt,
    Ask(View, Question),
}

/// A thread of the warp in focus, by default the one in focus, and one of its frames, counted from the innermost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub lane: Option<u32>,
    pub frame: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breakpoint {
    pub id: u32,
    pub location: Location,
    pub condition: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Location {
    Function(String),
    /// `file` may be the end of a path; if it is empty, any file of the user's will do.
    Line {
        file: String,
        line: u32,
    },
    /// The first thread of every launch.
    Launch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Motion {
    Continue,
    Next,
    Step,
    Instruction,
    Finish,
    /// As `Next`, but only to a later line, and so out of a loop.
    Until,
    /// As `Finish`, in any frame and without a value. A breakpoint is meant to end it sooner.
    Advance,
}

/// What is left out stays as it is.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Selector {
    pub kernel: Option<u64>,
    pub block: Option<[u32; 3]>,
    pub thread: Option<[u32; 3]>,
    pub warp: Option<u32>,
    pub lane: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Question {
    Frames,
    /// The threads of all resident blocks, or only those of the warp in focus.
    Threads {
        all: bool,
    },
    Arguments,
    Locals,
    Registers,
    /// `format` is one of gdb's letters. With a `number`, later expressions can name the value by it.
    Value {
        expression: String,
        format: Option<char>,
        number: Option<u32>,
    },
    /// The type of a value, or a type by its name, with its members.
    Type {
        expression: String,
    },
    /// The members or elements of a value, or what it points to.
    Parts {
        expression: String,
    },
    /// `count` units of `bytes` each, named by their addresses.
    Memory {
        expression: String,
        count: u32,
        bytes: u32,
        format: char,
    },
    Watch {
        id: u32,
        expression: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    Stopped(Box<Stop>),
    /// A breakpoint has been found in a kernel's code.
    Placed {
        id: u32,
        source: Option<(String, u32)>,
    },
    Answer(Result<Answer, String>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    pub values: Vec<Shown>,
    pub frames: Vec<Frame>,
    pub threads: Vec<Thread>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stop {
    pub reason: Reason,
    pub thread: Option<Thread>,
    /// Innermost first. Empty if the thread is not running.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reason {
    Breakpoint {
        id: u32,
        failed_condition: Option<String>,
    },
    /// `old` and `new` are in the order of the program, whichever way it was travelled.
    Watchpoint {
        id: u32,
        old: String,
        new: String,
        by_host: bool,
    },
    Stepped,
    Returned(Option<String>),
    /// With what had to be done to get there.
    Focused(Option<String>),
    Interrupted,
    Finding(Box<Finding>),
    Fault(String),
    /// With what is known of still earlier stores, by watchpoint.
    StartOfHistory(Vec<(u32, String)>),
    /// The request was wrong, and nothing has moved.
    Refused(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    pub function: String,
    pub arguments: Vec<Shown>,
    pub source: Option<(String, u32)>,
    /// The line in the PTX text, which serves as the program counter.
    pub pc: u32,
    pub instruction: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thread {
    /// Launches are counted from 0.
    pub kernel: u64,
    pub kernel_name: String,
    pub grid_size: [u32; 3],
    pub block_size: [u32; 3],
    pub block: [u32; 3],
    pub thread: [u32; 3],
    pub warp: u32,
    pub lane: u32,
    pub state: ThreadState,
    pub source: Option<(String, u32)>,
    pub pc: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ThreadState {
    Pending,
    /// Among the lanes that its warp ran last.
    Active,
    Divergent,
    Exited,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shown {
    pub name: String,
    pub text: String,
    pub type_name: String,
    /// If it has parts: the expression to ask for them with.
    pub whole: Option<String>,
}

pub fn send(mut socket: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}

/// None once the other side has gone, or speaks another version.
pub fn receive<T: DeserializeOwned>(socket: &mut impl BufRead) -> Option<T> {
    let mut line = String::new();
    socket.read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}
