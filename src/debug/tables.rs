//! The tables of `info`.

use softwarp_protocol::debug::{Question, Thread, ThreadState, View};

use super::Outcome;
use super::commands::choose;
use super::session::{Session, Subject};
use super::wording::{short_path, triple};

/// Whether it has the focus, and its cells.
type Row = (bool, Vec<String>);

impl Session {
    pub fn breakpoint_table(&mut self) -> String {
        self.place_points();
        if self.points.is_empty() {
            return "No breakpoints or watchpoints.\n".to_owned();
        }
        let rows = self.points.iter().map(|(id, point)| {
            let kind = if matches!(point.subject, Subject::Watch(_)) { "watchpoint" } else { "breakpoint" };
            let what = point.what()
                + &point.condition.as_ref().map(|condition| format!(" if {condition}")).unwrap_or_default();
            let place = match (&point.subject, &point.placed) {
                (Subject::Code(_), None) => "<PENDING>".to_owned(),
                (_, placed) => place(placed.as_ref().and_then(Option::as_ref)),
            };
            let (disposition, enabled) =
                (if point.is_temporary { "del" } else { "keep" }, if point.is_enabled { "y" } else { "n" });
            (
                false,
                vec![
                    id.to_string(),
                    kind.into(),
                    disposition.into(),
                    enabled.into(),
                    point.hits.to_string(),
                    place,
                    what,
                ],
            )
        });
        table(&["Num", "Type", "Disp", "Enb", "Hits", "Where", "What"], rows.collect())
    }

    /// Only blocks that have started and not ended are listed.
    pub fn cuda_table(&mut self, word: &str) -> Outcome {
        let topic = choose(word, &["kernels", "blocks", "warps", "threads", "lanes"], "info cuda command")?;
        let threads = self.ask(View::default(), Question::Threads { all: topic != "lanes" })?.threads;
        let Some(focus) = self.focus_thread().filter(|_| !threads.is_empty()) else {
            return Ok("No CUDA kernels.\n".to_owned());
        };
        let rows = |together: fn(&Thread, &Thread) -> bool, cells: fn(&[Thread]) -> Vec<String>| {
            threads.chunk_by(together).map(|group| (group.contains(focus), cells(group))).collect::<Vec<Row>>()
        };
        fn in_one_block(a: &Thread, b: &Thread) -> bool {
            (a.kernel, a.block) == (b.kernel, b.block)
        }
        Ok(match topic {
            "kernels" => {
                table(&["Kernel", "GridDim", "BlockDim", "Invocation"], rows(|a, b| a.kernel == b.kernel, kernel_cells))
            }
            "blocks" => table(&["Kernel", "BlockIdx", "State", "Live Threads"], rows(in_one_block, block_cells)),
            "warps" => {
                let heading = [
                    "Kernel",
                    "BlockIdx",
                    "Wp",
                    "Active Lanes Mask",
                    "Divergent Lanes Mask",
                    "First ThreadIdx",
                    "Where",
                ];
                table(&heading, rows(|a, b| in_one_block(a, b) && a.warp == b.warp, warp_cells))
            }
            "threads" => {
                let heading = ["Kernel", "BlockIdx", "ThreadIdx", "To ThreadIdx", "Count", "Where"];
                table(&heading, rows(|a, b| in_one_block(a, b) && whereabouts(a) == whereabouts(b), thread_cells))
            }
            _ => table(&["Ln", "State", "PC", "ThreadIdx", "Where"], rows(|_, _| false, lane_cells)),
        })
    }
}

fn kernel_cells(group: &[Thread]) -> Vec<String> {
    let Thread { kernel, grid_size, block_size, kernel_name, .. } = &group[0];
    vec![kernel.to_string(), triple(*grid_size), triple(*block_size), kernel_name.clone()]
}

fn block_cells(group: &[Thread]) -> Vec<String> {
    let live = group.iter().filter(|thread| thread.state != ThreadState::Exited).count();
    vec![group[0].kernel.to_string(), triple(group[0].block), "running".to_owned(), live.to_string()]
}

fn warp_cells(group: &[Thread]) -> Vec<String> {
    let first = group.iter().find(|thread| thread.state == ThreadState::Active).unwrap_or(&group[0]);
    let [active, divergent] = [ThreadState::Active, ThreadState::Divergent].map(|state| mask(group, state));
    vec![
        first.kernel.to_string(),
        triple(first.block),
        first.warp.to_string(),
        active,
        divergent,
        triple(first.thread),
        whereabouts(first),
    ]
}

fn thread_cells(group: &[Thread]) -> Vec<String> {
    let (first, last) = (&group[0], &group[group.len() - 1]);
    vec![
        first.kernel.to_string(),
        triple(first.block),
        triple(first.thread),
        triple(last.thread),
        group.len().to_string(),
        whereabouts(first),
    ]
}

fn lane_cells(group: &[Thread]) -> Vec<String> {
    let lane = &group[0];
    vec![
        lane.lane.to_string(),
        state(lane.state),
        lane.pc.to_string(),
        triple(lane.thread),
        place(lane.source.as_ref()),
    ]
}

pub fn table(heading: &[&str], rows: Vec<Row>) -> String {
    let rows: Vec<Row> =
        std::iter::once((false, heading.iter().map(|title| title.to_string()).collect())).chain(rows).collect();
    let widths: Vec<_> = (0..heading.len())
        .map(|column| rows.iter().map(|row| row.1[column].chars().count()).max().unwrap_or(0))
        .collect();
    let line = |(has_focus, cells): &Row| {
        let cells: Vec<_> = cells
            .iter()
            .zip(&widths)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.chars().count()))
            .collect();
        format!("{} {}\n", if *has_focus { '*' } else { ' ' }, cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

pub fn mask(warp: &[Thread], state: ThreadState) -> String {
    format!(
        "{:#010x}",
        warp.iter().filter(|thread| thread.state == state).fold(0u32, |mask, thread| mask | 1 << thread.lane)
    )
}

pub fn state(state: ThreadState) -> String {
    let word = match state {
        ThreadState::Pending => "not started",
        ThreadState::Active => "active",
        ThreadState::Divergent => "divergent",
        ThreadState::Exited => "exited",
    };
    word.to_owned()
}

fn whereabouts(thread: &Thread) -> String {
    match (thread.state, &thread.source) {
        (ThreadState::Pending | ThreadState::Exited, _) => state(thread.state),
        (_, None) => format!("PTX line {}", thread.pc),
        (_, source) => place(source.as_ref()),
    }
}

fn place(source: Option<&(String, u32)>) -> String {
    source.map(|(file, line)| format!("{}:{line}", short_path(file))).unwrap_or_default()
}
