//! Sessions of `softwarp debug`, and `softwarp dap` under an editor's client library.

use crate::common;
use crate::folder::{Folder, with_both_compilers};

const PROMPT: &str = "(softwarp) ";

with_both_compilers!(sessions);

/// They share one folder, and so one compilation. A line with `>` is a command; the others are parts of its reply.
fn sessions(folder: Folder) {
    for script in [MISTAKES, VALUES, CALLS, FOCUS, BACKWARDS, FINDINGS, HABITS] {
        let mut steps: Vec<(&str, Vec<&str>)> = Vec::new();
        for line in script.lines().map(str::trim).filter(|line| !line.is_empty()) {
            match line.strip_prefix("> ") {
                Some(command) => steps.push((command, Vec::new())),
                None => steps.last_mut().unwrap().1.push(line),
            }
        }
        folder.write("commands", steps.iter().flat_map(|step| [step.0, "\r\n"]).collect::<String>());
        let outcome = folder.sh("softwarp debug debugged.cu < commands 2>&1");
        let replies: Vec<_> = outcome.exits(0).stdout.split(PROMPT).skip(1).collect();
        assert_eq!(replies.len(), steps.len() + 1, "{}", outcome.stdout);
        for ((command, parts), reply) in steps.iter().zip(replies) {
            let mut rest = &*reply[command.len()..].split_whitespace().collect::<Vec<_>>().join(" ");
            for part in parts {
                let found = rest.split_once(part);
                rest = found.unwrap_or_else(|| panic!("`{command}` did not show `{part}`:\n{}", outcome.stdout)).1;
            }
        }
    }
    folder.write("listed", "break 87 if threadIdx.x == 0\ncommands\nprint day * 11\ncontinue\nend\n");
    let batch = folder.sh("echo mistake | softwarp debug --batch --ex 'source listed' --ex 'run 4' debugged.cu");
    assert!(!batch.exits(0).shows("$5 = 44").shows("exited normally").stdout.contains("mistake"));

    let client = common::tools().join("dap-client/node_modules");
    assert!(client.is_dir(), "{} is missing: run scripts/test", client.display());
    folder.sh(&format!("NODE_PATH='{}' timeout 600 node dap_client.js", client.display())).prints("done\n");
}

#[test]
fn the_history_reaches_back_over_a_library_call() {
    let folder = Folder::new(common::Compiler::Clang);
    folder.write("commands", "tbreak scale\nrun library\nwatch values[4]\ncontinue\nbreak put\ncontinue\nrc\nrc\n");
    let outcome = folder.sh("softwarp debug --flags=-lcublas verified.cu < commands");
    let (_, after) = outcome.exits(0).stdout.split_once("by a copy, a fill or a library call").unwrap();
    assert!(after.contains("New value = 5\nscale<<<"), "{}", outcome.stdout);
}

const MISTAKES: &str = r#"
    > brek fill
    Undefined command: "brek"
    > re
    Ambiguous command "re": reverse-continue
    > print i
    The program is not being run.
    > break debugged.cu:3x
    Invalid number "3x"
    > delete 9
    No breakpoint number 9.
    > break nowhere
    > tbreak fill if nothing > 1
    > run
    Error in testing condition for breakpoint 2: No symbol "nothing"
    > print (1 +
    A syntax error
    > print 1 / 0
    Division by zero
    > print *(int *)8
    Cannot access memory at address 0x8
    > print/q 1
    Undefined output format
    > print seed.mass
    There is no member named mass.
    > cuda thread 64
    Invalid coordinates
    > finish
    not meaningful in the outermost frame
    > continue
    sum 768
    Breakpoint 1 (nowhere) was in no device code
    exited normally
"#;

const VALUES: &str = "
    > break debugged.cu:43 if blockIdx.x == 1 && i == 70
    > run
    block (1,0,0), thread (6,0,0), warp 0, lane 6
    Breakpoint 1, fill<<<(2,1,1),(64,1,1)>>> (out=0x
    at debugged.cu:43 43 out[i] =
    > info args
    seed = {at = {x = 0.5, y = 2}, kind = Heavy, w = {1, 2, 3}, low = 6, high = -3}
    > info locals
    tile = {{4224, -6, 4488, -6,
    i = 70 own = {at = {x = 105.5, y = 2}
    value = 5040 next = 7
    > print (&own)->w[2] * weights[1] + sizeof(Vec)
    = 15.5
    > print own.kind == Heavy ? -7 / 2 : 0u - 1
    = -3
    > print/x tile[1][0]@2
    = {0x24c0, 0xfffffffa}
    > x/3dw &tile[1][30]
    16128 -6
    > whatis tile
    type = int [2][32]
    > info registers
    %r
    > list square
    9 __device__ int square(int v) {
    > info breakpoints
    1 breakpoint keep y 1 debugged.cu:43
";

const CALLS: &str = "
    > tbreak 37 if i == 6
    > run
    > lanes i * 10
    Active mask 0x55555555
    5 (5,0,0) divergent 50 * 6 (6,0,0) active 60
    > info cuda warps
    0x55555555 0xaaaaaaaa
    not started
    > step
    energy (mass=6) at debugged.cu:19
    > step
    square (v=6) at debugged.cu:10
    > backtrace
    #0 square (v=6) at debugged.cu:10 #1 energy (mass=6) at debugged.cu:19 #2 fill<<<
    at debugged.cu:37
    > frame 2
    > print own.at.x
    = 9.5
    > frame 0
    > finish
    Value returned is 36
    > tbreak twice
    > continue
    twice (q=6) at debugged.cu:15
    > up
    #1 energy (mass=6) at debugged.cu:20
    > print total
    = 36
    > tbreak 26
    > continue
    > backtrace
    #0 factorial (n=1) at debugged.cu:26 #1 factorial (n=2) at debugged.cu:27 #2 factorial (n=3)
    > reverse-finish
    factorial (n=2) at debugged.cu:27
";

const FOCUS: &str = "
    > set cuda break_on_launch application
    > run
    32 int i =
    > next
    > next
    34 own.at.x
    > cuda block 1 thread 40
    block (1,0,0), thread (40,0,0), warp 1, lane 8
    ran ahead
    34 own.at.x
    > print i
    = 104
    > info cuda threads
    (0,0,0) (31,0,0) 32 debugged.cu:41 * 0 (1,0,0) (32,0,0) (63,0,0) 32 debugged.cu:34
    > cuda block (0,0,0) warp 0 lane 3
    went back
    34 own.at.x
    > print i
    = 3
    > stepi
    =>
    > continue
    spoil<<<
    > info cuda kernels
    * 1 (1,1,1) (32,1,1) spoil
    > reverse-next
    No more reverse-execution history.
    47 if (threadIdx.x == 7)
";

const BACKWARDS: &str = "
    > tbreak 54 if k == 5
    > run
    > watch sum
    > continue
    Old value = 24 New value = 690
    > reverse-continue
    Old value = 24 New value = 690
    54 sum +=
    > delete
    > reverse-next
    > reverse-next
    53 for
    > print *in@6
    = {-4, 10, -4, 26, -4, 666}
    > watch in[5]
    > reverse-continue
    kernel 1, block (0,0,0), thread (7,0,0)
    Old value = 50 New value = 666
    48 out[threadIdx.x - 2] = 666;
    > print out[5]
    = 50
    > reverse-continue
    kernel 0, block (0,0,0), thread (5,0,0)
    New value = 50
    > watch tile[0][next]
    > reverse-continue
    thread (6,0,0)
    Old value = 0 New value = 48
    40 tile[
    > reverse-step
    40 tile[
    > reverse-step
    37 value = energy(i);
    > reverse-step
    21 return total;
    > delete
    > continue
    sum 768
    exited normally
";

const FINDINGS: &str = "
    > run 129
    error[out-of-bounds]
    54 sum += in[k];
    > print k
    = 128
    > run 0
    CUDA Exception
    executed a trap
    57 __trap();
    > print count
    = 0
    > continue
    exited with code 3
";

const HABITS: &str = "
    > set args 4
    > break feed
    > run
    feed<int, 9><<<
    > print animal
    $1 = {diet = Meat, legs = {0, 0}
    > print $1.diet == zoo::Diet::Meat && zoo::born == 3 && $kernel == 3
    = true
    > ptype zoo::Animal
    Animal { Diet diet; float legs[2]; Animal * next; }
    > break 87
    > info breakpoints
    2 breakpoint keep y 0 debugged.cu:87
    > clear 87
    > next 2
    87 food += day;
    > display food
    1: food = 9
    > watch food if food > 10
    > continue
    Old value = 10 New value = 12
    1: food = 12
    > undisplay
    > delete 1-3
    > advance 87
    > backtrace full
    #0 feed
    day = 3
    > until
    88 out[
    > disassemble
    =>
    > tbreak spoil
    > continue
    > watch out[37]
    > reverse-continue
    No more reverse-execution history.
    out[37] was last written by `feed<int, 9>`
    debugged.cu:88 if $kernel == 3 && threadIdx.x == 37
";
