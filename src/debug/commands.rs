//! The table of commands, and those that set breakpoints or move the program.

use std::path::Path;

use softwarp_protocol::debug::{Location, Motion, Reason, Request, Selector, View};

use super::Outcome;
use super::session::{Session, Subject};
use super::wording::{coordinates, short_path};

type Action = fn(&mut Session, &str) -> Outcome;

/// Names, of which the first is the full one and may be cut short; arguments; help; action.
const COMMANDS: &[(&str, &str, &str, Action)] = &[
    ("run r", "[ARG...] [< FILE]", "Start the program, or start it again", Session::run),
    ("continue c cont", "[N]", "Go on to the next stop, or to the Nth at this breakpoint", |s, rest| {
        s.go(Motion::Continue, false, rest)
    }),
    ("next n", "[N]", "Go to the next line, over calls", |s, rest| s.go(Motion::Next, false, rest)),
    ("step s", "[N]", "Go to the next line, into calls", |s, rest| s.go(Motion::Step, false, rest)),
    ("stepi si nexti ni", "[N]", "Do one PTX instruction", |s, rest| s.go(Motion::Instruction, false, rest)),
    ("finish fin", "", "Go on until the selected frame returns", |s, rest| s.go(Motion::Finish, false, rest)),
    ("until", "[FUNCTION | [FILE:]LINE]", "Go to a later line, out of a loop; or as advance", Session::until),
    ("advance", "FUNCTION | [FILE:]LINE", "Go on to there, or until the frame returns", Session::advance),
    ("reverse-continue rc", "", "Go back to the last stop", |s, rest| s.go(Motion::Continue, true, rest)),
    ("reverse-next rn", "[N]", "Go back a line, over calls", |s, rest| s.go(Motion::Next, true, rest)),
    ("reverse-step rs", "[N]", "Go back a line, into calls", |s, rest| s.go(Motion::Step, true, rest)),
    ("reverse-stepi rsi", "[N]", "Undo one PTX instruction", |s, rest| s.go(Motion::Instruction, true, rest)),
    ("reverse-finish", "", "Go back to the call of the selected frame", |s, rest| s.go(Motion::Finish, true, rest)),
    ("break b br", "[FUNCTION | [FILE:]LINE] [if CONDITION]", "Set a breakpoint", |s, rest| {
        s.set_breakpoint(rest, false)
    }),
    ("tbreak", "...", "Set a breakpoint for one stop", |s, rest| s.set_breakpoint(rest, true)),
    ("watch", "EXPRESSION [if CONDITION]", "Stop where it is written", Session::watch),
    ("condition cond", "N [CONDITION]", "Give a breakpoint a condition, or none", Session::condition),
    ("ignore", "N COUNT", "Let so many hits go by", Session::ignore),
    ("delete d", "[N...]", "Remove breakpoints", |s, rest| s.change_points(rest, None)),
    ("clear", "[FUNCTION | [FILE:]LINE]", "Remove the breakpoints there", Session::clear),
    ("commands", "[N]", "Do the next lines, up to \"end\", at each stop there", Session::begin_commands),
    ("disable dis disa", "[N...]", "Turn breakpoints off", |s, rest| s.change_points(rest, Some(false))),
    ("enable", "[N...]", "Turn breakpoints on", |s, rest| s.change_points(rest, Some(true))),
    ("cuda", "[kernel N] [block X,Y,Z] [thread X,Y,Z] [warp N] [lane N]", "Show or switch the focus", Session::focus),
    ("backtrace bt where", "[full] [N]", "Show the stack", Session::backtrace),
    ("frame f", "[N]", "Select a frame", Session::select_frame),
    ("up u", "[N]", "Select the caller's frame", |s, rest| s.shift_frame(rest, 1)),
    ("down", "[N]", "Select the callee's frame", |s, rest| s.shift_frame(rest, -1)),
    ("list l", "[[FILE:]LINE[,LAST] | FUNCTION]", "Show source lines", Session::list),
    ("print p inspect", "[/FORMAT] EXPRESSION", "Show a value", Session::print),
    (
        "lanes",
        "[/FORMAT] EXPRESSION",
        "Show a value in every lane of the warp, and the active mask",
        Session::across_lanes,
    ),
    ("display", "[/FORMAT] EXPRESSION", "Show a value at each stop", Session::display),
    ("undisplay", "[N...]", "No longer show it", Session::undisplay),
    ("whatis", "EXPRESSION | TYPE", "Show a value's type", Session::type_name),
    ("ptype", "EXPRESSION | TYPE", "Show a type with its members", Session::type_in_full),
    ("disassemble", "", "Show the next PTX instructions", |s, _| s.examine("/16i $pc")),
    ("x", "[/COUNT FORMAT SIZE] ADDRESS", "Show memory", Session::examine),
    (
        "info i",
        "breakpoints | locals | args | frame | registers | cuda kernels|blocks|warps|threads|lanes",
        "List them",
        Session::info,
    ),
    (
        "set",
        "args ARG... | cuda memcheck on|off | cuda break_on_launch application|none",
        "Give the program arguments; stop at findings, or at launches",
        Session::set,
    ),
    ("source", "FILE", "Do the commands in a file", |s, rest| s.script.source(rest.as_ref()).map(|()| String::new())),
    ("echo", "TEXT", "Show text, with \\n for a new line", |_, rest| Ok(rest.trim_matches('"').replace("\\n", "\n"))),
    ("kill k", "", "End the program", |s, _| Ok(s.kill())),
    ("help h", "[COMMAND]", "Show this", help),
    ("quit q exit", "", "Leave", Session::quit),
];

/// What an empty line on a terminal does after `line`.
pub fn repetition(line: &str) -> &str {
    match find(split(line).0).map(|(name, _)| name) {
        Ok("list") => "list",
        Ok("continue" | "next" | "step" | "stepi" | "finish" | "until" | "up" | "down") => line,
        Ok(name) if name.starts_with("reverse-") => line,
        _ => "",
    }
}

/// The first word, and the rest.
pub fn split(line: &str) -> (&str, &str) {
    let (word, rest) =
        line.split_at(line.find(|letter: char| letter.is_whitespace() || letter == '/').unwrap_or(line.len()));
    (word, rest.trim())
}

pub fn number(text: &str) -> Outcome<u32> {
    text.trim().parse().map_err(|_| format!("Invalid number \"{}\".", text.trim()))
}

/// The one of `names` that starts with `word`.
pub fn choose(word: &str, names: &[&'static str], kind: &str) -> Outcome<&'static str> {
    match names.iter().copied().filter(|name| name.starts_with(word)).collect::<Vec<_>>()[..] {
        [name] => Ok(name),
        [] => Err(format!("Undefined {kind}: \"{word}\".  Try \"help\".")),
        ref several => Err(format!("Ambiguous {kind} \"{word}\": {}.", several.join(", "))),
    }
}

/// What comes before `if`, and after it.
fn split_condition(text: &str) -> Outcome<(String, Option<String>)> {
    match format!(" {text} ").replacen(" if(", " if (", 1).split_once(" if ") {
        Some((_, condition)) if condition.trim().is_empty() => Err("Argument required (boolean expression).".into()),
        Some((subject, condition)) => Ok((subject.trim().to_owned(), Some(condition.trim().to_owned()))),
        None => Ok((text.trim().to_owned(), None)),
    }
}

fn find(word: &str) -> Outcome<(&'static str, Action)> {
    let names: Vec<_> = COMMANDS.iter().map(|command| split(command.0).0).collect();
    let exact = COMMANDS.iter().position(|command| command.0.split(' ').any(|name| name == word));
    let name = exact.map_or_else(|| choose(word, &names, "command"), |index| Ok(names[index]))?;
    Ok((name, COMMANDS[names.iter().position(|other| *other == name).expect("it was chosen among them")].3))
}

fn help(_: &mut Session, word: &str) -> Outcome {
    let wanted = (!word.is_empty()).then(|| find(word)).transpose()?.map(|(name, _)| name);
    let commands = COMMANDS.iter().filter(|command| wanted.is_none_or(|name| split(command.0).0 == name));
    let entry = |(names, arguments, help, _): &(&str, &str, &str, Action)| {
        format!("{}\n    {help}\n", format!("{} {arguments}", names.replace(' ', ", ")).trim_end())
    };
    Ok(commands.map(entry).collect())
}

impl Session {
    /// A command that moves the program leaves the session running.
    pub fn execute(&mut self, line: &str) -> Outcome {
        if line.is_empty() || line.starts_with('#') {
            return Ok(String::new());
        }
        let (word, rest) = split(line);
        find(if word.is_empty() { line } else { word })?.1(self, rest)
    }

    fn run(&mut self, arguments: &str) -> Outcome {
        self.set_arguments(arguments, false)?;
        self.start()?;
        Ok(format!("Starting program: {}\n", self.program.words.join(" ".as_ref() as &std::ffi::OsStr).display()))
    }

    /// Unless `clears`, the former ones stay if there are none.
    fn set_arguments(&mut self, arguments: &str, clears: bool) -> Outcome<()> {
        let mut words = shlex::split(arguments).ok_or("The arguments have an open quote.")?;
        if let [.., sign, file] = &words[..]
            && sign == "<"
        {
            self.program.input = Some(file.into());
            words.truncate(words.len() - 2);
        }
        if clears || !words.is_empty() {
            self.program.words.splice(1.., words.into_iter().map(Into::into));
        }
        Ok(())
    }

    fn go(&mut self, motion: Motion, backward: bool, rest: &str) -> Outcome {
        let more = if rest.is_empty() { 0 } else { number(rest)?.saturating_sub(1) };
        match (motion, &self.stopped()?.reason) {
            _ if more == 0 => {}
            (Motion::Continue, &(Reason::Breakpoint { id, .. } | Reason::Watchpoint { id, .. })) => {
                self.points.entry(id).and_modify(|point| point.ignored = more);
            }
            (Motion::Continue, _) => return Err("Not stopped at any breakpoint.".into()),
            (Motion::Finish, _) => return Err("This command takes no argument.".into()),
            _ => self.repeats = more,
        }
        // As in gdb, these two do not start from the selected frame.
        let frame = if matches!(motion, Motion::Step | Motion::Instruction) { 0 } else { self.frame };
        self.resume(motion, backward, View { lane: None, frame })?;
        Ok(if motion == Motion::Continue { "Continuing.\n" } else { "" }.to_owned())
    }

    fn until(&mut self, text: &str) -> Outcome {
        if text.is_empty() { self.go(Motion::Until, false, "") } else { self.advance(text) }
    }

    fn advance(&mut self, text: &str) -> Outcome {
        self.stopped()?;
        let place = Some(text).filter(|text| !text.is_empty()).ok_or("Argument required (a location).")?;
        self.destination = Some(self.location(place)?);
        self.go(Motion::Advance, false, "")
    }

    fn clear(&mut self, text: &str) -> Outcome {
        let (wanted, count) = (self.location(text)?, self.points.len());
        let is_there = |own: &Location| match (own, &wanted) {
            (Location::Line { file, line }, Location::Line { file: other, line: wanted }) => {
                line == wanted && (Path::new(file).ends_with(other) || Path::new(other).ends_with(file))
            }
            _ => *own == wanted,
        };
        self.points.retain(|_, point| !matches!(&point.subject, Subject::Code(own) if is_there(own)));
        if self.points.len() < count { Ok(String::new()) } else { Err("No breakpoint there.".into()) }
    }

    fn set_breakpoint(&mut self, text: &str, is_temporary: bool) -> Outcome {
        let (place, condition) = split_condition(text)?;
        let id = self.add_point(Subject::Code(self.location(&place)?), condition, is_temporary);
        Ok(format!(
            "{} {id} at {}\n",
            if is_temporary { "Temporary breakpoint" } else { "Breakpoint" },
            self.points[&id].what()
        ))
    }

    pub fn location(&self, text: &str) -> Outcome<Location> {
        let (file, line) = text.rsplit_once(':').filter(|(file, _)| !file.ends_with(':')).unwrap_or(("", text));
        let (file, line) = (file.trim_matches(['"', '\'']), line.trim_matches(['"', '\'']));
        match line.chars().next() {
            None if file.is_empty() => {
                let (file, line) = self.current_source().ok_or("No default breakpoint location now selected.")?;
                Ok(Location::Line { file, line })
            }
            Some(letter) if letter.is_alphabetic() || letter == '_' => Ok(Location::Function(line.to_owned())),
            _ if file.is_empty() => {
                Ok(Location::Line { file: self.default_file().unwrap_or_default(), line: number(line)? })
            }
            _ => Ok(Location::Line { file: file.to_owned(), line: number(line)? }),
        }
    }

    pub fn current_source(&self) -> Option<(String, u32)> {
        self.stop.as_ref()?.frames.get(self.frame)?.source.clone()
    }

    pub fn default_file(&self) -> Option<String> {
        let current = self.listing.clone().or(self.current_source()).map(|source| source.0);
        current.or(self.program.source().and_then(Path::to_str).map(short_path))
    }

    fn watch(&mut self, text: &str) -> Outcome {
        // What lies in memory is always watched by its address.
        let text = text.strip_prefix("-l ").or(text.strip_prefix("-location ")).unwrap_or(text);
        let (expression, condition) = split_condition(text)?;
        let id = self.add_watch(&expression, self.view())?;
        self.points.entry(id).and_modify(|point| point.condition = condition);
        Ok(format!("Watchpoint {id}: {expression}\n"))
    }

    pub fn point_number(&self, text: &str) -> Outcome<u32> {
        Some(number(text)?)
            .filter(|id| self.points.contains_key(id))
            .ok_or_else(|| format!("No breakpoint number {text}."))
    }

    fn condition(&mut self, text: &str) -> Outcome {
        let (id, condition) = (self.point_number(split(text).0)?, split(text).1);
        let wanted = Some(condition.to_owned()).filter(|text| !text.is_empty());
        self.points.entry(id).and_modify(|point| point.condition = wanted);
        Ok(if condition.is_empty() { format!("Breakpoint {id} now unconditional.\n") } else { String::new() })
    }

    fn ignore(&mut self, text: &str) -> Outcome {
        let (id, count) = (self.point_number(split(text).0)?, number(split(text).1)?);
        self.points.entry(id).and_modify(|point| point.ignored = count);
        Ok(format!("Will ignore next {count} crossings of breakpoint {id}.\n"))
    }

    /// Enables or disables breakpoints, or else deletes them.
    fn change_points(&mut self, text: &str, is_enabled: Option<bool>) -> Outcome {
        let range = |word: &str| match word.split_once('-') {
            Some((first, last)) => Ok(number(first)?..=number(last)?),
            None => self.point_number(word).map(|id| id..=id),
        };
        let words = text.split_whitespace().skip_while(|&word| word == "breakpoints");
        let ranges = words.map(range).collect::<Outcome<Vec<_>>>()?;
        self.points.retain(|id, point| {
            !ranges.is_empty() && !ranges.iter().any(|range| range.contains(id))
                || is_enabled.inspect(|&is_enabled| point.is_enabled = is_enabled).is_some()
        });
        Ok(String::new())
    }

    fn focus(&mut self, text: &str) -> Outcome {
        let (mut selector, mut is_switch, mut rest) = (Selector::default(), false, text);
        while !rest.is_empty() {
            let (word, after) = rest.split_at(rest.find(|letter: char| !letter.is_alphabetic()).unwrap_or(rest.len()));
            let (value, after) = after.split_at(after.find(char::is_alphabetic).unwrap_or(after.len()));
            let (value, name) =
                (value.trim(), choose(word, &["kernel", "block", "thread", "warp", "lane"], "cuda command")?);
            let triple = || {
                let mut parts = value.trim_matches(['(', ')']).split(',').map(number).collect::<Outcome<Vec<_>>>()?;
                parts.resize(parts.len().max(3), 0);
                <[u32; 3]>::try_from(parts).map_err(|_| format!("Invalid coordinates {value}."))
            };
            match name {
                _ if value.is_empty() => {}
                "kernel" => selector.kernel = Some(number(value)?.into()),
                "block" => selector.block = Some(triple()?),
                "thread" => selector.thread = Some(triple()?),
                "warp" => selector.warp = Some(number(value)?),
                _ => selector.lane = Some(number(value)?),
            }
            (is_switch, rest) = (is_switch || !value.is_empty(), after);
        }
        if is_switch {
            return self.proceed(&Request::Focus(selector)).map(|()| String::new());
        }
        Ok(format!("{}\n", coordinates(self.stopped()?.thread.as_ref().ok_or("No kernel has stopped.")?)))
    }

    fn set(&mut self, text: &str) -> Outcome {
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["cuda", "memcheck", switch @ ("on" | "off")] => self.stops_at_findings = switch == "on",
            ["cuda", "break_on_launch", which @ ("application" | "all" | "none")] => {
                self.stops_at_launches = which != "none"
            }
            // Scripts for gdb begin with these, and it is so here anyway.
            ["pagination" | "confirm", "off"] | ["breakpoint", "pending", "on"] | ["height" | "width", "0"] => {}
            ["args", ..] => self.set_arguments(split(text).1, true)?,
            ["var" | "variable", ..] => return Err("softwarp cannot assign to variables.".into()),
            _ => return Err(format!("Undefined set command: \"{text}\".  Try \"help set\".")),
        }
        Ok(String::new())
    }

    fn quit(&mut self, _: &str) -> Outcome {
        self.has_quit = true;
        Ok(String::new())
    }
}
