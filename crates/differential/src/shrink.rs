//! Making a failing case as small as will still fail.

use std::ops::Range;

use softwarp_ir::Dim3;

use crate::Case;
use crate::tree::{Nest, Node};

/// Takes statements away for as long as `fails` holds. It must not hold of PTX that is malformed, since a jump may
/// lose its label.
pub fn shrink(mut case: Case, mut fails: impl FnMut(&Case) -> bool) -> Case {
    let mut one_block = case.clone();
    one_block.setup.grid = Dim3 { x: 1, y: 1, z: 1 };
    if fails(&one_block) {
        case = one_block;
    }
    loop {
        let length = case.ptx().len();
        for function in (0..case.functions.len()).rev() {
            shrink_list(&mut case, &mut Path { function, steps: Vec::new() }, &mut fails);
        }
        if case.ptx().len() == length {
            return case;
        }
    }
}

/// Leads to a list of statements: at each step, to a nest and then to one of its bodies.
struct Path {
    function: usize,
    steps: Vec<(usize, usize)>,
}

impl Path {
    fn list<'a>(&self, case: &'a mut Case) -> &'a mut Vec<Node> {
        self.steps.iter().fold(&mut case.functions[self.function].body, |list, &(node, body)| match &mut list[node] {
            Node::Nest(nest) => &mut nest.bodies[body].1,
            Node::Code(_) => unreachable!("a path leads through nests"),
        })
    }
}

fn shrink_list(case: &mut Case, path: &mut Path, fails: &mut dyn FnMut(&Case) -> bool) {
    // Long runs first, since most of a case has nothing to do with its failure.
    let mut run = path.list(case).len();
    while run > 0 {
        let mut end = path.list(case).len();
        while end > 0 {
            let start = end.saturating_sub(run);
            replace(case, path, start..end, Vec::new(), fails);
            end = start;
        }
        run /= 2;
    }
    for index in (0..path.list(case).len()).rev() {
        let Node::Nest(nest) = path.list(case)[index].clone() else { continue };
        let mut hoisted = nest.alone.iter().flat_map(|setup| {
            // In one node with its setup, which must not be taken from under it.
            nest.bodies.iter().map(|(_, body)| match setup.is_empty() {
                true => body.clone(),
                false => vec![Node::Nest(Nest { bodies: vec![(setup.clone(), body.clone())], ..Default::default() })],
            })
        });
        if hoisted.any(|body| replace(case, path, index..index + 1, body, fails)) {
            continue;
        }
        for body in 0..nest.bodies.len() {
            path.steps.push((index, body));
            shrink_list(case, path, fails);
            path.steps.pop();
        }
    }
}

/// Keeps the change if the case still fails.
fn replace(
    case: &mut Case,
    path: &Path,
    range: Range<usize>,
    nodes: Vec<Node>,
    fails: &mut dyn FnMut(&Case) -> bool,
) -> bool {
    let mut smaller = case.clone();
    path.list(&mut smaller).splice(range, nodes);
    let kept = fails(&smaller);
    if kept {
        *case = smaller;
    }
    kept
}
