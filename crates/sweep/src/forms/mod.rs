//! The forms, as patterns: `add<|.sat>.s32` stands for `add.s32` and `add.sat.s32`.
//!
//! A form is one or more statements. It reads the operands as `a16`, `a32`, `a64` and so on, and the low bit of c as
//! the predicate `p`. It writes `d16`, `d32` or `d64`, `e32`, and the predicates `q` and `r`; `t` and `u` are scratch.

mod approximate;
mod context;
mod convert;
mod float;
mod integer;
mod video;

use std::collections::HashSet;

use crate::judge::Judge;
use crate::operands::Operands;

pub struct Form {
    pub text: String,
    pub operands: Operands,
    pub(crate) judge: Judge,
    /// Needs a kernel to itself.
    pub(crate) alone: bool,
}

pub fn all() -> Vec<Form> {
    let mut forms = Forms(Vec::new());
    integer::add(&mut forms);
    float::add(&mut forms);
    approximate::add(&mut forms);
    convert::add(&mut forms);
    video::add(&mut forms);
    context::add(&mut forms);
    // Patterns may overlap.
    let mut seen = HashSet::new();
    forms.0.retain(|form| seen.insert(form.text.clone()));
    forms.0
}

struct Forms(Vec<Form>);

impl Forms {
    /// Adds exact forms, one pattern to a line. `#` stands for the width of the operands' registers.
    fn add(&mut self, operands: Operands, bits: u32, patterns: &str) -> &mut [Form] {
        let start = self.0.len();
        for pattern in patterns.replace('#', &bits.to_string()).lines().map(str::trim).filter(|line| !line.is_empty()) {
            self.0.extend(expand(pattern).into_iter().map(|text| Form {
                text,
                operands,
                judge: Judge::Exact,
                alone: false,
            }));
        }
        &mut self.0[start..]
    }
}

fn expand(pattern: &str) -> Vec<String> {
    let Some((head, (choices, rest))) =
        pattern.split_once('<').and_then(|(head, rest)| Some((head, rest.split_once('>')?)))
    else {
        return vec![pattern.into()];
    };
    let tails = expand(rest);
    choices.split('|').flat_map(|choice| tails.iter().map(move |tail| format!("{head}{choice}{tail}"))).collect()
}
