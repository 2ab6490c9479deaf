//! The difference of two profiles, kernel by kernel.

use std::collections::BTreeSet;

use super::stored::{StoredProfile, Sums};
use super::title;
use super::units::{self, number, plain};

const TIME: &str = "gpu__time_duration.sum";

/// The metrics that explain most changes of time.
const CAUSES: &[&str] = &[
    "smsp__inst_executed.sum",
    "smsp__sass_branch_targets_threads_divergent.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
    "softwarp__local_sectors.sum",
    "softwarp__thread_atomics.sum",
    "dram__bytes_read.sum",
    "launch__grid_size",
    "launch__block_size",
    "launch__registers_per_thread",
    "sm__maximum_warps_per_active_cycle_pct",
];

pub struct Diff<'a> {
    profiles: [&'a StoredProfile; 2],
    /// Each kernel in the old and the new profile.
    kernels: Vec<(String, [Option<&'a Sums>; 2])>,
}

/// Why a verdict would mean nothing. A file is "old" or "new".
#[derive(Debug, thiserror::Error)]
pub enum NotComparable {
    #[error("`device` is {0} in the old profile and {1} in the new one")]
    Devices(String, String),
    #[error("`launches` is empty in the {0} profile")]
    Empty(&'static str),
    #[error("`complete` is false in the {0} profile: its program was cut short")]
    Incomplete(&'static str),
    #[error("`metrics` of {kernel} lacks `{TIME}` in the {file} profile")]
    Untimed { file: &'static str, kernel: String },
}

impl<'a> Diff<'a> {
    pub fn new(old: &'a StoredProfile, new: &'a StoredProfile) -> Diff<'a> {
        let mut kernels = Vec::new();
        for name in old.kernels.keys().chain(new.kernels.keys()).collect::<BTreeSet<_>>() {
            let sides = [old, new].map(|profile| profile.kernels.get(name));
            // A kernel whose parameters changed is still the same one, unless its name is overloaded.
            if sides.iter().flatten().all(|overloads| overloads.len() == 1) {
                kernels.push((title(name), sides.map(|overloads| overloads?.values().next())));
                continue;
            }
            for signature in sides.iter().flatten().flat_map(|overloads| overloads.keys()).collect::<BTreeSet<_>>() {
                kernels.push((crate::names::readable(signature), sides.map(|overloads| overloads?.get(signature))));
            }
        }
        Diff { profiles: [old, new], kernels }
    }

    pub fn text(&self) -> String {
        let device = |profile: &StoredProfile| match profile.validated {
            Some(true) => format!("{} (validated against hardware)", profile.device),
            Some(false) => format!("{} (data-sheet estimate)", profile.device),
            None => profile.device.clone(),
        };
        let mut rows = vec![["", "OLD", "NEW", "CHANGE"].map(String::from).into()];
        for (name, sides) in &self.kernels {
            rows.push(match sides {
                [None, _] | [_, None] => {
                    let [old, new] = sides.map(|sums| shown(time(sums), units::time));
                    vec![name.clone(), old, new, if sides[0].is_none() { "added" } else { "removed" }.to_owned()]
                }
                _ => row(name, sides.map(time), units::time),
            });
            let [Some(old), Some(new)] = sides else { continue };
            let launches = ("launches", [old, new].map(|sums| Some(sums.launches as f64)));
            // Profiles made with --metrics have few, and all of those are wanted.
            let is_shown = |name: &&str| *name != TIME && (old.metrics.len() <= CAUSES.len() || CAUSES.contains(name));
            let names = old.metrics.keys().map(String::as_str).filter(is_shown);
            for (name, values) in
                [launches].into_iter().chain(names.map(|name| (name, [old, new].map(|sums| figure(sums, name)))))
            {
                if values[1].is_some() && values[0].map(number) != values[1].map(number) {
                    rows.push(row(&format!("  {name}"), values, number));
                }
            }
        }
        rows.extend(self.totals().map(|(name, values)| row(name, values, units::time)));
        let [old, new] = self.profiles.map(device);
        let heading = if old == new { format!("On {old}") } else { format!("Old on {old}, new on {new}") };
        format!("{}\n{}", plain(&heading), units::table("<>>>", &rows))
    }

    /// A sentence for each kernel, and each total, that takes more than `threshold` percent longer than it did.
    pub fn regressions(&self, threshold: f64) -> Result<Vec<String>, NotComparable> {
        let [old, new] = self.profiles;
        if old.device != new.device {
            return Err(NotComparable::Devices(plain(&old.device), plain(&new.device)));
        }
        for (side, (file, profile)) in [("old", old), ("new", new)].into_iter().enumerate() {
            let untimed = self.kernels.iter().find(|(_, sides)| sides[side].is_some() && time(sides[side]).is_none());
            match untimed {
                Some((kernel, _)) => return Err(NotComparable::Untimed { file, kernel: plain(kernel) }),
                None if profile.kernels.is_empty() => return Err(NotComparable::Empty(file)),
                None if profile.complete == Some(false) => return Err(NotComparable::Incomplete(file)),
                None => {}
            }
        }
        let kernels = self.kernels.iter().map(|(name, sides)| (name.as_str(), sides.map(time)));
        let slower = kernels.chain(self.totals()).filter_map(|(name, [old, new])| {
            let (old, new) = (old?, new?);
            let [was, is] = [old, new].map(units::time);
            (100.0 * (new - old) > threshold * old)
                .then(|| format!("{}: {was} to {is}, {}", plain(name), change(old, new)))
        });
        Ok(slower.collect())
    }

    /// These catch what a kernel that was renamed or added costs, and what copies do.
    fn totals(&self) -> [(&'static str, [Option<f64>; 2]); 2] {
        let sum = |side: usize| {
            self.kernels
                .iter()
                .filter_map(|(_, sides)| sides[side])
                .try_fold(0.0, |sum, sums| Some(sum + time(Some(sums))?))
        };
        let elapsed = self.profiles.map(|profile| profile.elapsed.map(|elapsed| elapsed as f64));
        [("all kernels", [sum(0), sum(1)]), ("the timeline", elapsed)]
    }
}

fn time(sums: Option<&Sums>) -> Option<f64> {
    figure(sums?, TIME)
}

/// Over all launches: the total of what adds up, and the mean of the rest.
fn figure(sums: &Sums, metric: &str) -> Option<f64> {
    let sum = *sums.metrics.get(metric)?;
    Some(if metric.ends_with(".sum") { sum } else { sum / sums.launches as f64 })
}

fn row(name: &str, [old, new]: [Option<f64>; 2], unit: fn(f64) -> String) -> Vec<String> {
    let change = old.zip(new).map(|(old, new)| change(old, new));
    vec![name.to_owned(), shown(old, unit), shown(new, unit), change.unwrap_or_default()]
}

fn shown(value: Option<f64>, unit: fn(f64) -> String) -> String {
    value.map_or_else(|| "-".to_owned(), unit)
}

fn change(old: f64, new: f64) -> String {
    match () {
        () if old == new => "same".to_owned(),
        () if old == 0.0 => "from 0".to_owned(),
        () => format!("{:+.1}%", 100.0 * (new - old) / old),
    }
}
