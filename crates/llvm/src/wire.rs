//! What the library and its helper say to each other. Both come from one build, so there are no versions.
//!
//! The helper starts with a reply that describes its LLVM. After that, each request gets one reply.

use std::io::{self, Read, Write};

use crate::{Level, Output, Target, Vectors};

/// More than any text or object; a length beyond it is noise.
const LONGEST_FIELD: u64 = 1 << 30;

pub struct Request {
    pub text: String,
    pub pipeline: String,
    pub output: Output,
    pub machine: Machine,
}

/// What LLVM makes a target machine from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Machine {
    /// By default the host.
    pub target: Option<Target>,
    /// A limit on the host's vectors.
    pub vectors: Vectors,
    pub level: Level,
}

/// The product, or LLVM's complaint.
pub type Reply = Result<Vec<u8>, String>;

impl Request {
    pub fn write(&self, to: &mut impl Write) -> io::Result<()> {
        let Machine { target, vectors, level } = &self.machine;
        let (triple, cpu) = target.as_ref().map_or(("", ""), |target| (&target.triple, &target.cpu));
        let mut message = vec![self.output as u8, *vectors as u8, *level as u8];
        for field in [triple, cpu, &self.pipeline, &self.text] {
            push_field(&mut message, field.as_bytes());
        }
        to.write_all(&message)
    }

    pub fn read(from: &mut impl Read) -> io::Result<Request> {
        let output = read_choice(from, [Output::Object, Output::Assembly, Output::Optimised])?;
        let vectors = read_choice(from, [Vectors::Plain, Vectors::Avx2, Vectors::Avx512])?;
        let level = read_choice(from, [Level::None, Level::Less, Level::Default, Level::Aggressive])?;
        let target = Target { triple: read_text(from)?, cpu: read_text(from)? };
        let machine = Machine { target: Some(target).filter(|target| !target.triple.is_empty()), vectors, level };
        Ok(Request { pipeline: read_text(from)?, text: read_text(from)?, output, machine })
    }
}

pub fn write_reply(to: &mut impl Write, reply: &Reply) -> io::Result<()> {
    let mut message = vec![u8::from(reply.is_ok())];
    push_field(&mut message, reply.as_deref().unwrap_or_else(|complaint| complaint.as_bytes()));
    to.write_all(&message)
}

pub fn read_reply(from: &mut impl Read) -> io::Result<Reply> {
    Ok(if read_choice(from, [false, true])? { Ok(read_field(from)?) } else { Err(read_text(from)?) })
}

fn push_field(message: &mut Vec<u8>, field: &[u8]) {
    message.extend((field.len() as u64).to_le_bytes());
    message.extend(field);
}

fn read_choice<T: Copy, const N: usize>(from: &mut impl Read, choices: [T; N]) -> io::Result<T> {
    let mut index = [0];
    from.read_exact(&mut index)?;
    choices.get(usize::from(index[0])).copied().ok_or(io::ErrorKind::InvalidData.into())
}

fn read_field(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > LONGEST_FIELD {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut field = vec![0; length as usize];
    from.read_exact(&mut field)?;
    Ok(field)
}

fn read_text(from: &mut impl Read) -> io::Result<String> {
    String::from_utf8(read_field(from)?).map_err(|_| io::ErrorKind::InvalidData.into())
}
