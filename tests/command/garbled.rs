//! Garbled commands, expressions and editor messages each get an answer, from a debugger that is stopped in a kernel.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::thread;

use serde_json::{Value, json};
use softwarp_fuzz as fuzz;

use crate::common::Compiler;
use crate::folder::Folder;

/// None of them moves the program. Only what follows the first word is garbled.
const COMMANDS: &[&str] = &[
    "print (&own)->w[2] * weights[1] + sizeof(Vec) - 'a' % 0x10u",
    "print own.kind == Heavy ? -7 / 2 : (unsigned char)~i << 3 >> 1",
    "print /x tile[1][0]@2",
    "print *(@shared int *)1024 + 1.5e3f",
    "lanes /d threadIdx.x && !out[i]",
    "whatis *(float **)&seed.at",
    "x /3dw &tile[1][30] + 1",
    "list debugged.cu:40,44",
    "break debugged.cu:43 if i > 1000",
    "watch out[3]",
    "ignore 2 5",
    "info cuda threads",
    "backtrace full 2",
];

#[test]
fn the_debugger_answers_whatever_it_is_asked() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp cc -G debugged.cu").exits(0);
    at_the_prompt(&folder);
    for_an_editor(&folder);
}

fn at_the_prompt(folder: &Folder) {
    let mut script = b"break debugged.cu:43\nrun\n".to_vec();
    for (word, rest) in COMMANDS.iter().filter_map(|command| command.split_once(' ')) {
        for mut case in fuzz::cases(&[rest], 60) {
            case.retain(|&byte| byte != b'\n');
            script.extend([word.as_bytes(), b" ", &case, b"\n"].concat());
        }
    }
    folder.write("commands", [&script[..], b"print blockDim.x * 1001\n"].concat());
    let outcome = folder.sh("timeout 600 \"$SOFTWARP\" debug ./a.out < commands");
    assert!(outcome.exits(0).is_quiet().stdout.ends_with("= 64064\n(softwarp) quit\n"), "{}", outcome.stdout);
}

fn for_an_editor(folder: &Folder) {
    let request = |command: &str, arguments: Value| {
        json!({ "seq": 1, "type": "request", "command": command, "arguments": arguments }).to_string()
    };
    let framed = |body: &[u8]| [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
    let breakpoints =
        json!({ "source": { "path": "debugged.cu" }, "breakpoints": [{ "line": 43, "hitCondition": "1" }] });
    let start = [
        request("initialize", json!({})),
        request("launch", json!({ "program": "./a.out" })),
        request("setBreakpoints", breakpoints),
        request("configurationDone", json!({})),
    ];
    let samples = [
        start[2].clone(),
        request("stackTrace", json!({ "threadId": 1, "startFrame": 0, "levels": 5 })),
        request("scopes", json!({ "frameId": 1 })),
        request("variables", json!({ "variablesReference": 1, "start": 0, "count": 3 })),
        request("evaluate", json!({ "expression": "tile[1]", "frameId": 1 })),
        request("dataBreakpointInfo", json!({ "name": "value", "variablesReference": 1 })),
    ];
    let mut adapter = folder
        .command("exec timeout 600 \"$SOFTWARP\" dap")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = adapter.stdin.take().unwrap();
    let mut said = BufReader::new(adapter.stdout.take().unwrap());
    start.iter().for_each(|message| input.write_all(&framed(message.as_bytes())).unwrap());
    // No line ends after a message.
    assert!(
        said.by_ref().split(b'}').any(|part| String::from_utf8_lossy(&part.unwrap()).contains(r#""event":"stopped""#))
    );

    let mut messages: Vec<_> = fuzz::cases(&samples, 600).map(|case| framed(&case)).collect();
    messages.push(framed(request("evaluate", json!({ "expression": "blockDim.x * 1001" })).as_bytes()));
    let count = messages.len();
    // A garbled length takes in what follows, so these come last and need no answer each.
    messages.extend(fuzz::cases(&[framed(samples[2].as_bytes())], 100));
    let writer = thread::spawn(move || input.write_all(&messages.concat()));
    let responses: Vec<_> =
        said.lines().map(Result::unwrap).filter(|line| line.contains(r#""type":"response""#)).collect();
    assert!(adapter.wait().unwrap().success() && writer.join().unwrap().is_ok());
    assert!(responses[count - 1].contains("64064"), "{}", responses[count - 1]);
}
