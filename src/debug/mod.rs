//! `softwarp debug`: a prompt with cuda-gdb's commands. [`dap`] serves the same session to an editor.
//!
//! The program runs under `softwarp check`, in a process of its own, and its library does the stopping and looking.

mod commands;
pub mod dap;
mod inspection;
mod scripting;
mod session;
mod tables;
mod target;
mod wording;

use std::io::{self, BufRead, IsTerminal, Write};
use std::path::PathBuf;
use std::thread;

use clap::Args;
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;
use softwarp_protocol::Settings;

use self::session::{Event, News, Session};
use self::target::Program;
use crate::cc::Language;
use crate::cli::Run;
use crate::compiler::find_program;
use crate::failure::{Context, Result, usage};

const PROMPT: &str = "(softwarp) ";

/// The error is a sentence for the user, after which the session goes on.
type Outcome<T = String> = std::result::Result<T, String>;

#[derive(Args)]
pub struct Debug {
    /// Do the commands in this file first
    #[arg(short = 'x', long = "command", value_name = "FILE")]
    scripts: Vec<PathBuf>,
    /// Do this command first, after those in files
    #[arg(long = "ex", value_name = "COMMAND")]
    commands: Vec<String>,
    /// Leave after those, without reading any more
    #[arg(long)]
    batch: bool,
    #[command(flatten)]
    pub run: Run,
}

pub fn main(debug: &Debug, settings: Settings) -> Result<u8> {
    let Run { machine, timeout, flags, command } = &debug.run;
    let program = Program {
        words: command.clone(),
        flags: flags.clone(),
        compiler: machine.compiler.map(|kind| kind.to_string()),
        timeout: *timeout,
        variables: settings.to_environment().into_iter().map(|(name, value)| (name.into(), value)).collect(),
        ..Program::default()
    };
    must_exist(&program).map_err(usage)?;
    let mut session = Session::new(program);
    session.script.pending.extend(debug.commands.clone());
    debug.scripts.iter().rev().try_for_each(|path| session.script.source(path)).map_err(usage)?;
    let (mut signals, events) = (Signals::new([SIGINT]).cannot("watch for signals")?, session.sender());
    thread::spawn(move || signals.forever().try_for_each(|_| events.send(Event::Interrupt)));
    let mut input = io::stdin().lock().split(b'\n').map_while(io::Result::ok);
    let mut repeated = String::new();
    while !(session.has_quit || debug.batch && session.script.pending.is_empty()) {
        show(if session.script.listening.is_some() { ">" } else { PROMPT });
        let scripted = session.script.pending.pop_front();
        let is_typed = scripted.is_none() && io::stdin().is_terminal();
        let Some(line) = scripted.or_else(|| input.next().map(|line| String::from_utf8_lossy(&line).into_owned()))
        else {
            show("quit\n");
            break;
        };
        let line = line.trim_start_matches('\u{feff}').trim();
        if !is_typed {
            show(&format!("{line}\n"));
        }
        if session.script.listens_to(line) {
            continue;
        }
        let line = if is_typed && line.is_empty() { repeated.clone() } else { line.to_owned() };
        repeated = commands::repetition(&line).to_owned();
        if is_typed {
            session.forget_interrupts();
        }
        show(&session.execute(&line).unwrap_or_else(|complaint| complaint + "\n"));
        wait(&mut session);
    }
    Ok(0)
}

fn wait(session: &mut Session) {
    let mut is_interrupted = false;
    while session.is_running {
        match session.news() {
            // The program is not in a kernel, and may never be again.
            News::Interrupt if is_interrupted => show(&session.kill()),
            News::Interrupt => {
                is_interrupted = true;
                session.interrupt();
                show("\nStopping at the next instruction of a kernel. Interrupt again to kill the program.\n");
            }
            News::Stopped(stop, text) => {
                show(&(text + &session.displays()));
                // A list of commands that goes on would otherwise never let the user back in.
                if is_interrupted {
                    session.script.abandon();
                } else {
                    session.script.stopped(&stop);
                }
            }
            News::Ended(_, text) | News::Output(_, text) => show(&text),
            News::Placed(_) | News::Client(_) => {}
        }
    }
}

fn show(text: &str) {
    // With standard output closed there is nobody to tell.
    let _ = io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush());
}

fn must_exist(program: &Program) -> Outcome<()> {
    let target = PathBuf::from(&program.words[0]);
    let is_there =
        if Language::of(&target).is_some() { target.is_file() } else { find_program(target.as_os_str()).is_some() };
    if is_there { Ok(()) } else { Err(format!("there is no source file or program {}", target.display())) }
}
