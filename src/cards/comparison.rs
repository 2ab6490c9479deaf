//! Going through the card's recording and softwarp's side by side, up to the first step in which they differ.
//!
//! A launch answers for the words that it changed on either side. Words that came to differ in another way, as through a
//! library, are suspects: they count once the host can see them, unless a launch has overwritten them.

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;

use softwarp_report::names::{qualified, readable};

use super::counted;
use super::recording::{Action, CHUNK_BYTES, Changes, Outcome, Place, Recording, Step, Storage};
use super::tolerance::{Neighbours, Tolerance};

/// Addresses that no buffer holds are known by lying this near to one that is high up, on either side.
const NEAR: u64 = 1 << 40;
const HIGH: u64 = 1 << 44;
const HIGHEST: u64 = 1 << 48;

pub struct Rules<'a> {
    pub tolerance: f64,
    pub absolute: f64,
    /// Stands for a signature where there is no kernel to give one.
    pub assumed: String,
    /// Kernels and buffers whose results do not count.
    pub ignored: &'a [String],
    /// What launches write to device memory is only suspect.
    pub results_only: bool,
}

/// What was seen of all processes.
#[derive(Default)]
pub struct Tally {
    pub launches: u64,
    pub copies: u64,
    pub waits: u64,
    pub unfinished: u64,
    pub ignored: u64,
    pub near_values: u64,
    pub other_addresses: u64,
    /// The launches that [`Rules::results_only`] has let pass.
    pub postponed: u64,
    pub first_postponed: Option<String>,
    /// Some buffers or steps were not recorded.
    pub is_partial: bool,
}

pub struct Comparison<'a> {
    /// The card's first, as in all pairs here.
    pub sides: [Recording; 2],
    rules: &'a Rules<'a>,
    tally: &'a mut Tally,
    launches: u64,
    suspects: BTreeSet<Place>,
    /// The latest buffer that differed already before a step.
    unequal_input: Option<u64>,
}

/// Eight bytes that differ.
#[derive(Clone, Copy)]
struct Cell {
    place: Place,
    values: [u64; 2],
    /// For each of its words, whether it is in question.
    words: [bool; 2],
}

#[derive(Default)]
struct Verdict {
    /// With the index of the word.
    wrong: Vec<(Cell, usize)>,
    near_values: u64,
    other_addresses: u64,
}

impl<'a> Comparison<'a> {
    pub fn new(sides: [Recording; 2], rules: &'a Rules<'a>, tally: &'a mut Tally) -> Self {
        Comparison { sides, rules, tally, launches: 0, suspects: BTreeSet::new(), unequal_input: None }
    }

    pub fn first_difference(&mut self) -> io::Result<Option<String>> {
        loop {
            let difference = match [self.sides[0].next_step()?, self.sides[1].next_step()?] {
                [None, None] => return Ok(None),
                [Some(card), Some(ours)] if card.action == ours.action => self.step([&card, &ours]),
                steps => {
                    let [card, ours] = [0, 1].map(|side| self.describe(side, steps[side].as_ref()));
                    let when = format!("the runs part ways after {}", counted(self.launches, "launch", "launches"));
                    Some(format!("{when}\n  card:     {card}\n  softwarp: {ours}"))
                }
            };
            if difference.is_some() {
                return Ok(difference);
            }
        }
    }

    fn step(&mut self, steps: [&Step; 2]) -> Option<String> {
        let signature = match &steps[0].action {
            Action::Launch { kernel, .. } => kernel.as_str(),
            Action::Copy { .. } | Action::Wait => self.rules.assumed.as_str(),
        };
        let tolerance = Tolerance::new(self.rules.tolerance, signature).or_within(self.rules.absolute);
        let written = steps.map(|step| &step.written);
        let inputs = self.cells(steps.map(|step| &step.earlier), written);
        self.suspects.extend(inputs.iter().map(|cell| cell.place));
        self.unequal_input =
            self.judge(&inputs, tolerance).wrong.first().map(|(cell, _)| cell.place.0).or(self.unequal_input);

        let after = counted(self.launches, "launch", "launches");
        let (cells, what) = match &steps[0].action {
            Action::Launch { kernel, outcome } => {
                self.launches += 1;
                let what = format!("launch {}, of `{}`,", self.launches, readable(kernel));
                let mut cells = self.cells(written, [&Changes::new(); 2]);
                for cell in &cells {
                    self.suspects.remove(&cell.place);
                }
                match outcome {
                    Outcome::Unfinished => self.tally.unfinished += 1,
                    _ if self.rules.ignores(&qualified(kernel)) => {
                        self.tally.ignored += 1;
                        return None;
                    }
                    _ => self.tally.launches += 1,
                }
                if self.rules.results_only {
                    let hidden = cells.extract_if(.., |cell| self.storage(cell.place) == Storage::Device).collect();
                    self.postpone(hidden, tolerance, &what);
                }
                (cells, what)
            }
            &Action::Copy { from: (id, start), size } => {
                self.tally.copies += 1;
                let places = self.suspects.range((id, start / 8 * 8)..(id, start + size));
                let cells = places.filter_map(|&place| self.suspect(place, start..start + size)).collect();
                (cells, format!("a copy to the host after {after}"))
            }
            Action::Wait => {
                self.tally.waits += 1;
                let (managed, others) =
                    self.suspects.iter().partition(|&&place| self.storage(place) == Storage::Managed);
                let managed: BTreeSet<Place> = managed;
                self.suspects = others;
                let cells = managed.into_iter().filter_map(|place| self.suspect(place, 0..usize::MAX)).collect();
                (cells, format!("what the host or a library wrote before wait {}, after {after},", self.tally.waits))
            }
        };
        let verdict = self.judge(&cells, tolerance);
        let mut text = self.sum_up(&verdict, tolerance, &what)?;
        if let Some(id) = self.unequal_input.filter(|_| matches!(steps[0].action, Action::Launch { .. })) {
            text += &format!("\n  Before it, the host or a library had put different data in {}.", self.label(0, id));
        }
        Some(text)
    }

    /// What a launch left different where the host cannot look counts only if it gets there.
    fn postpone(&mut self, cells: Vec<Cell>, tolerance: Tolerance, what: &str) {
        let verdict = self.judge(&cells, tolerance);
        self.suspects.extend(verdict.wrong.iter().map(|(cell, _)| cell.place));
        if let Some(text) = self.sum_up(&verdict, tolerance, what) {
            self.tally.postponed += 1;
            self.tally.first_postponed.get_or_insert(text);
        }
    }

    /// Counts what was forgiven, and describes what was not.
    fn sum_up(&mut self, verdict: &Verdict, tolerance: Tolerance, what: &str) -> Option<String> {
        self.tally.near_values += verdict.near_values;
        self.tally.other_addresses += verdict.other_addresses;
        let &(cell, word) = verdict.wrong.first()?;
        let [card, ours] = cell.values.map(|whole| tolerance.show((whole >> (32 * word)) as u32, whole));
        Some(format!(
            "{what} differs in {}, from byte {}\n  card:     {card}\n  softwarp: {ours}\n  {} of 4 bytes in all",
            self.label(0, cell.place.0),
            cell.place.1 + 4 * word,
            counted(verdict.wrong.len() as u64, "word", "words"),
        ))
    }

    fn storage(&self, (id, _): Place) -> Storage {
        self.sides[0].buffers.get(&id).map_or(Storage::Other, |buffer| buffer.storage)
    }

    /// The cells that these changes touched and left different. `later` changes are undone first.
    fn cells(&self, changes: [&Changes; 2], later: [&Changes; 2]) -> Vec<Cell> {
        let places: BTreeSet<Place> = changes.iter().flat_map(|changes| changes.keys().copied()).collect();
        let mut cells = Vec::new();
        for place in places {
            let after = [0, 1].map(|side| later[side].get(&place).map(Vec::as_slice).or(self.sides[side].chunk(place)));
            let [Some(card), Some(ours)] = after else { continue };
            if card == ours {
                continue;
            }
            let after = [card, ours];
            let before = [0, 1].map(|side| changes[side].get(&place).map_or(after[side], Vec::as_slice));
            for at in (0..card.len()).step_by(8) {
                let (values, old) = (after.map(|bytes| eight(bytes, at)), before.map(|bytes| eight(bytes, at)));
                let (changed, unequal) = (values[0] ^ old[0] | values[1] ^ old[1], values[0] ^ values[1]);
                let words = [0, 32].map(|shift| (changed >> shift) as u32 != 0 && (unequal >> shift) as u32 != 0);
                cells.extend(words.contains(&true).then_some(Cell { place: (place.0, place.1 + at), values, words }));
            }
        }
        cells
    }

    /// If it still differs in the bytes that the host sees.
    fn suspect(&self, place: Place, seen: Range<usize>) -> Option<Cell> {
        let values = [eight(self.sides[0].chunk(place)?, 0), eight(self.sides[1].chunk(place)?, 0)];
        let is_seen = |at: usize| place.1 + at < seen.end && place.1 + at + 4 > seen.start;
        let words = [0, 4].map(|at| is_seen(at) && ((values[0] ^ values[1]) >> (8 * at)) as u32 != 0);
        words.contains(&true).then_some(Cell { place, values, words })
    }

    fn judge(&self, cells: &[Cell], tolerance: Tolerance) -> Verdict {
        let mut verdict = Verdict::default();
        let chunk_of = |cell: &Cell| (cell.place.0, cell.place.1 / CHUNK_BYTES * CHUNK_BYTES);
        for cells in cells.chunk_by(|one, other| chunk_of(one) == chunk_of(other)) {
            let place = chunk_of(&cells[0]);
            if self.sides[0].buffers.get(&place.0).is_some_and(|buffer| self.rules.ignores(&buffer.label)) {
                continue;
            }
            let neighbours = Neighbours::new(self.sides[0].chunk(place).unwrap_or_default());
            for &cell in cells.iter().filter(|cell| !self.is_same_address(cell.values)) {
                if self.is_other_address(cell.values) {
                    verdict.other_addresses += 1;
                } else if tolerance.accepts_double(cell.values, &neighbours) {
                    verdict.near_values += 1;
                } else {
                    for word in (0..2).filter(|&word| cell.words[word]) {
                        if tolerance.accepts_word(cell.values.map(|value| (value >> (32 * word)) as u32), &neighbours) {
                            verdict.near_values += 1;
                        } else {
                            verdict.wrong.push((cell, word));
                        }
                    }
                }
            }
        }
        verdict
    }

    /// The buffers that an address lies in or just after, with its offset in each.
    fn targets(&self, side: usize, address: u64) -> impl Iterator<Item = (u64, u64)> {
        let buffers = self.sides[side].buffers.iter().take(if address < HIGHEST { usize::MAX } else { 0 });
        buffers.filter_map(move |(&id, buffer)| {
            address.checked_sub(buffer.address).filter(|&offset| offset <= buffer.size).map(|offset| (id, offset))
        })
    }

    fn is_same_address(&self, [card, ours]: [u64; 2]) -> bool {
        let ours_of = |id| self.sides[1].buffers.get(&id).map(|buffer| buffer.address);
        self.targets(0, card).any(|(id, offset)| ours_of(id).is_some_and(|address| address + offset == ours))
    }

    /// One of the device's heap, of shared memory or of the host, for which there is nothing to compare.
    fn is_other_address(&self, values: [u64; 2]) -> bool {
        let is_near_buffers = |side: usize| {
            let mut addresses = self.sides[side].buffers.values().map(|buffer| buffer.address);
            addresses.any(|address| address >= HIGH && address.abs_diff(values[side]) < NEAR)
        };
        values.iter().all(|value| (1 << 32..HIGHEST).contains(value))
            && (0..2).any(is_near_buffers)
            && (0..2).all(|side| self.targets(side, values[side]).next().is_none())
    }

    fn describe(&self, side: usize, step: Option<&Step>) -> String {
        match step.map(|step| &step.action) {
            None => "no further launch or copy".into(),
            Some(Action::Launch { kernel, outcome: Outcome::Failed(error) }) => {
                format!("a launch of `{}`, which fails with CUDA error {error}", readable(kernel))
            }
            Some(Action::Launch { kernel, .. }) => format!("a launch of `{}`", readable(kernel)),
            Some(Action::Wait) => "a wait for the device".into(),
            Some(&Action::Copy { from: (id, start), size }) => {
                format!("a copy to the host of {size} bytes at byte {start} of {}", self.label(side, id))
            }
        }
    }

    fn label(&self, side: usize, id: u64) -> String {
        let buffer = self.sides[side].buffers.get(&id);
        buffer.map_or("a buffer".into(), |buffer| format!("`{}` ({} bytes)", buffer.label, buffer.size))
    }
}

impl Rules<'_> {
    /// With or without its namespaces.
    fn ignores(&self, name: &str) -> bool {
        self.ignored.iter().any(|ignored| ignored == name || name.ends_with(&format!("::{ignored}")))
    }
}

/// Zeros stand for what lies past the end.
fn eight(bytes: &[u8], at: usize) -> u64 {
    let (mut word, rest) = ([0; 8], bytes.get(at..).unwrap_or_default());
    let length = rest.len().min(8);
    word[..length].copy_from_slice(&rest[..length]);
    u64::from_le_bytes(word)
}
