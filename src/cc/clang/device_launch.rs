//! Launches in device code, which clang does not know.
//!
//! After [`super::refusals`], each is in the device's LLVM IR what it would be in the host's: a call that takes the
//! configuration, and then a plain call of the kernel. Here the second becomes the device runtime's pair of calls, with
//! the arguments laid out in a buffer between them. Overloads, conversions and default arguments are thus clang's work.

use std::fmt::Write;

/// The IR must have been written with this, for the name of the block that follows a launch.
pub const KEEP_NAMES: &str = "-fno-discard-value-names";

const CONFIGURE: &str = "@__cudaPushCallConfiguration";
const END: &str = "  br label %kcall.end";

const RUNTIME: &str = "
declare ptr @__cudaCDP2GetParameterBuffer(i64, i64)
declare i32 @__cudaCDP2LaunchDevice(ptr, ptr, ptr byval(%struct.dim3) align 4, ptr byval(%struct.dim3) align 4, i32, ptr)
";
const COPY: &str = "declare void @llvm.memcpy.p0.p0.i64(";

/// How the attributes of an argument start, but for `byval` and `align`.
const ATTRIBUTES: &[&str] = &["noundef", "zeroext", "signext", "nonnull", "noalias", "nofpclass", "dereferenceable"];

/// One argument of a call.
struct Argument<'a> {
    ty: &'a str,
    value: String,
    /// For a structure, whose address the value is.
    alignment: Option<&'a str>,
}

/// Rewrites LLVM IR on which the optimiser has not run. `None` if a launch has a form that we do not know.
pub fn lower(ir: &str) -> Option<String> {
    let mut lines = Vec::from_iter(ir.lines().map(str::to_owned));
    let is_configuration = |line: &str| line.starts_with(' ') && line.contains(CONFIGURE);
    let starts = Vec::from_iter((0..lines.len()).filter(|&index| is_configuration(&lines[index])));
    for &start in &starts {
        let end = start + lines[start..].iter().position(|line| line.starts_with(END))?;
        // The arguments' temporaries end after the call.
        let is_clean_up =
            |callee: &str| callee.starts_with("@llvm.") || ["D1Ev", "D2Ev"].iter().any(|end| callee.ends_with(end));
        let at = (start + 1..end).rfind(|&index| call(&lines[index]).is_some_and(|found| !is_clean_up(found.0)))?;
        lines[at] = launch(&format!("launch{start}"), &call(&lines[start])?.1, &lines[at])?;
        lines[start] = format!("{} = add i32 0, 0", lines[start].split_once(" = ")?.0);
    }
    let mut text = lines.join("\n") + "\n";
    if !starts.is_empty() {
        text += RUNTIME;
        if !ir.contains(COPY) {
            _ = writeln!(text, "{COPY}ptr, ptr, i64, i1)");
        }
    }
    Some(text)
}

/// What stands for the call of a kernel. All its names start with `name`.
fn launch(name: &str, configuration: &[&str], line: &str) -> Option<String> {
    let (kernel, arguments) = call(line)?;
    let &[grid, block, shared, stream] = configuration else { return None };
    let place = line.rfind(", !dbg ").map_or("", |at| &line[at..]);
    let (mut layout, mut stores, mut end) = (String::new(), String::new(), "0".to_owned());
    for (index, argument) in arguments.into_iter().enumerate() {
        let (Argument { ty, value, alignment }, it) = (Argument::parse(argument)?, format!("%{name}.{index}"));
        let size = format!("ptrtoint (ptr getelementptr ({ty}, ptr null, i32 1) to i64)");
        let step = alignment.unwrap_or(&size);
        _ = writeln!(layout, "  {it}.back = sub i64 0, {end}\n  {it}.gap = urem i64 {it}.back, {step}");
        _ = writeln!(layout, "  {it}.start = add i64 {end}, {it}.gap\n  {it}.end = add i64 {it}.start, {size}");
        _ = writeln!(stores, "  {it} = getelementptr i8, ptr %{name}.buffer, i64 {it}.start");
        _ = match alignment {
            Some(_) => writeln!(
                stores,
                "  call void @llvm.memcpy.p0.p0.i64(ptr {it}, ptr {value}, i64 {size}, i1 false){place}"
            ),
            None => writeln!(stores, "  store {ty} {value}, ptr {it}{place}"),
        };
        end = format!("{it}.end");
    }
    let shared = Argument::parse(shared)?.value;
    Some(format!(
        "{layout}  %{name}.buffer = call ptr @__cudaCDP2GetParameterBuffer(i64 16, i64 {end}){place}
  %{name}.failed = icmp eq ptr %{name}.buffer, null
  br i1 %{name}.failed, label %{name}.done, label %{name}
{name}:
{stores}  %{name}.shared = trunc i64 {shared} to i32
  %{name}.status = call i32 @__cudaCDP2LaunchDevice(ptr {kernel}, ptr %{name}.buffer, {grid}, {block}, i32 %{name}.shared, {stream}){place}
  br label %{name}.done
{name}.done:"
    ))
}

/// The callee and the arguments, if the line is a call that gives nothing or a status.
fn call(line: &str) -> Option<(&str, Vec<&str>)> {
    let (_, rest) = line.split_once(" call void ").or_else(|| line.split_once(" call i32 "))?;
    let (callee, rest) = rest.split_once('(')?;
    Some((callee, split(rest, ',')))
}

/// Splits outside brackets and quotes, and stops at a bracket that was not opened.
fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut parts, mut start, mut end, mut depth, mut is_quoted) = (Vec::new(), 0, text.len(), 0, false);
    for (at, letter) in text.char_indices() {
        match letter {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' | '<' => depth += 1,
            ')' if depth == 0 => {
                end = at;
                break;
            }
            ')' | ']' | '}' | '>' => depth -= 1,
            _ if letter == separator && depth == 0 => parts.push(&text[std::mem::replace(&mut start, at + 1)..at]),
            _ => {}
        }
    }
    parts.into_iter().chain([&text[start..end]]).map(str::trim).filter(|part| !part.is_empty()).collect()
}

impl Argument<'_> {
    fn parse(text: &str) -> Option<Argument<'_>> {
        let mut words = split(text, ' ').into_iter();
        let (mut ty, mut value, mut alignment, mut is_structure) = (words.next()?, Vec::new(), None, false);
        while let Some(word) = words.next() {
            match word.strip_prefix("byval(") {
                Some(rest) => (ty, is_structure) = (rest.strip_suffix(')')?, true),
                None if word == "align" => alignment = words.next(),
                None if ATTRIBUTES.iter().any(|start| word.starts_with(start)) => {}
                None => value.push(word),
            }
        }
        Some(Argument { ty, value: value.join(" "), alignment: alignment.filter(|_| is_structure) })
    }
}
