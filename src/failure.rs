//! Why the command stopped, and the exit status that says so.

use std::fmt::{self, Display};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

pub const WRONG_USAGE: u8 = 2;
pub const TIMED_OUT: u8 = 124;
pub const CANNOT_GO_ON: u8 = 125;

#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    /// The command line or a setting is wrong.
    Usage(String),
    /// softwarp could not go on.
    Stopped(String),
    /// A compiler ended with this status, and has said why.
    Compiler(u8),
}

impl Failure {
    /// Prints what has not been said yet, and returns the exit status.
    pub fn report(&self) -> u8 {
        let status = match self {
            Failure::Usage(_) => WRONG_USAGE,
            Failure::Stopped(_) => CANNOT_GO_ON,
            Failure::Compiler(status) => return *status,
        };
        tell(&self.to_string());
        status
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Usage(message) | Failure::Stopped(message) => formatter.write_str(message),
            Failure::Compiler(status) => write!(formatter, "the compiler ended with status {status}"),
        }
    }
}

/// Says something on standard error. Standard output belongs to the program.
pub fn tell(message: &str) {
    tell_plainly(&format!("softwarp: {message}"));
}

/// The same without our name, for lines that a build reads.
pub fn tell_plainly(line: &str) {
    use std::io::Write;
    // With standard error closed or full there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub trait Context<T> {
    /// Completes the sentence "cannot ...".
    fn cannot(self, action: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn cannot(self, action: impl Display) -> Result<T> {
        self.map_err(|error| Failure::Stopped(format!("cannot {action}: {error}")))
    }
}

pub fn usage(message: impl Display) -> Failure {
    Failure::Usage(message.to_string())
}
