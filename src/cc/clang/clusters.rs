//! `__cluster_dims__`, which clang does not know.
//!
//! Our headers make it an annotation, whose sizes the compiler works out and leaves in LLVM IR. From there they become the
//! kernel's directives in the PTX.

/// As in `host_defines.h`. The annotation names this function, which is the only trace of it in the PTX.
const MARKER: &str = "__softwarp_has_clusters";

pub fn are_used(ptx: &str) -> bool {
    ptx.contains(MARKER)
}

pub fn mark_in_ptx(ptx: &str, ir: &str) -> String {
    let (mut marked, mut pending) = (String::new(), None);
    for line in ptx.split_inclusive('\n') {
        if let Some((_, heading)) = line.split_once(".entry ") {
            pending = heading.split_once('(').and_then(|(kernel, _)| sizes(ir, kernel));
        } else if let Some(sizes) = pending.take_if(|_| line.starts_with('{')) {
            marked += ".explicitcluster\n";
            if !sizes.is_empty() {
                marked += &format!(".reqnctapercluster {}\n", sizes.join(", "));
            }
        }
        marked += line;
    }
    marked
}

/// Each annotation is `{ ptr @kernel, …, ptr @arguments }`, and its arguments are `{ ptr @marker, i32 x, … }`.
fn sizes<'a>(ir: &'a str, kernel: &str) -> Option<Vec<&'a str>> {
    let global = |name: &str| ir.lines().find(|line| line.split(' ').next() == Some(name));
    let annotations = global("@llvm.global.annotations")?;
    annotations.split(&format!("{{ ptr @{kernel},")).skip(1).find_map(|annotation| {
        let arguments = global(annotation.split(" }").next()?.rsplit(' ').next()?)?;
        let values = arguments.split_once(MARKER)?.1.split(" }").next()?;
        values.split(", ").skip(1).map(|value| value.rsplit(' ').next()).collect()
    })
}
