//! Whether a caller looks at the error code that a call returns.
//!
//! The library sees only whether `cudaGetLastError` is asked. The rest is in the caller's machine code: the code comes
//! back in `eax`, and it is ignored if, on every path, that register is overwritten before it is read. A function that
//! returns with it untouched, as the toolkit's templates do, passes the question to its own caller. Any doubt counts
//! as a use.

use std::collections::HashSet;

use iced_x86::{Decoder, DecoderOptions, FlowControl, InstructionInfoFactory, OpAccess, Register};
use softwarp_protocol::finding::{HostSite, LAUNCH_SYNTAX};

use crate::symbols::Symbols;

/// The most instructions that are followed in one function.
const LONGEST: usize = 400;

#[derive(Debug, PartialEq, Eq)]
enum Fate {
    Used,
    Lost,
    Returned,
}

pub fn is_ignored(symbols: &mut Symbols, HostSite { call, frames }: &HostSite) -> bool {
    if call.as_deref() == Some(LAUNCH_SYNTAX) {
        return true;
    }
    for frame in frames {
        let mut fetch = |address| symbols.code(&frame.module, address).map(|code| code[..code.len().min(15)].to_vec());
        // A caller's frame has the address of the call's last byte.
        match fate(frame.address + 1, &mut fetch) {
            Fate::Returned => {}
            fate => return fate == Fate::Lost,
        }
    }
    false
}

fn fate(start: u64, fetch: &mut dyn FnMut(u64) -> Option<Vec<u8>>) -> Fate {
    let (mut pending, mut seen, mut fate) = (vec![start], HashSet::new(), Fate::Lost);
    let mut factory = InstructionInfoFactory::new();
    while let Some(address) = pending.pop() {
        if !seen.insert(address) {
            continue;
        }
        let Some(bytes) = fetch(address).filter(|_| seen.len() <= LONGEST) else { return Fate::Used };
        let instruction = Decoder::with_ip(64, &bytes, address, DecoderOptions::NONE).decode();
        let used = factory.info(&instruction).used_registers().iter();
        let accesses: Vec<_> =
            used.filter(|used| used.register().full_register() == Register::RAX).map(|used| used.access()).collect();
        if instruction.is_invalid() || accesses.iter().any(|access| !matches!(access, OpAccess::Write)) {
            return Fate::Used;
        }
        if !accesses.is_empty() {
            continue;
        }
        match instruction.flow_control() {
            FlowControl::Next => pending.push(instruction.next_ip()),
            FlowControl::UnconditionalBranch => pending.push(instruction.near_branch_target()),
            FlowControl::ConditionalBranch => pending.extend([instruction.next_ip(), instruction.near_branch_target()]),
            FlowControl::Call | FlowControl::IndirectCall | FlowControl::Exception => {}
            // A call in tail position, through the table of a shared library.
            FlowControl::IndirectBranch if instruction.is_ip_rel_memory_operand() => {}
            FlowControl::Return => fate = Fate::Returned,
            _ => return Fate::Used,
        }
    }
    fate
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(code: &[u8], expected: Fate) {
        assert_eq!(fate(0, &mut |address| code.get(address as usize..).map(<[u8]>::to_vec)), expected);
    }

    #[test]
    fn a_result_is_followed_along_every_path() {
        // test eax, eax
        check(&[0x85, 0xc0], Fate::Used);
        // xor eax, eax; ret
        check(&[0x31, 0xc0, 0xc3], Fate::Lost);
        // call
        check(&[0xe8, 0, 0, 0, 0], Fate::Lost);
        // leave; ret
        check(&[0xc9, 0xc3], Fate::Returned);
        // je over; xor eax, eax; over: mov ebx, eax
        check(&[0x74, 0x02, 0x31, 0xc0, 0x89, 0xc3], Fate::Used);
        // A loop that never ends, and code that breaks off.
        check(&[0xeb, 0xfe], Fate::Lost);
        check(&[0x90], Fate::Used);
    }
}
