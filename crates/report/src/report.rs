//! From the records of all processes to one list of bugs, and what the check did not see.

use std::collections::{BTreeSet, HashMap, HashSet};

use softwarp_protocol::Record;
use softwarp_protocol::finding::{self, Finding, Problem};

use crate::entry::{Entry, Key};
use crate::symbols::Symbols;
use crate::{Selection, python, result_use, runtimes};

pub struct Report {
    pub(crate) entries: Vec<Entry>,
    pub(crate) suppressed: usize,
    /// How many findings the filters left out.
    pub(crate) filtered: usize,
    pub(crate) launches: u64,
    pub(crate) processes: usize,
    pub(crate) gaps: Vec<Gap>,
    /// Those of an MPI job that it covers.
    pub(crate) ranks: BTreeSet<u32>,
}

/// Why the absence of findings would prove nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// No process used softwarp's runtime.
    NothingRan,
    /// So many processes used it without the checker, or with one of another version.
    UncheckedProcesses(usize),
    UnfinishedLaunches(u64),
    /// The library lacked something, or could not go on. It has said what.
    Unsupported,
    /// The program did not get to its end.
    CutShort,
}

impl Report {
    pub fn new(records: Vec<Record>, selection: &Selection, cut_short: bool) -> Report {
        let (mut started, mut processes, mut launches, mut unfinished, mut unsupported) = (0, 0, 0, 0, false);
        let (mut findings, mut suspected, mut cleared) = (Vec::new(), Vec::new(), HashSet::new());
        let (mut rank, mut ranks, mut ended) = (None, BTreeSet::new(), BTreeSet::new());
        for record in records {
            match record {
                Record::Started { .. } => (started, rank) = (started + 1, None),
                Record::Rank { number, has_ended } => {
                    rank = Some(number);
                    ranks.insert(number);
                    ended.extend(has_ended.then_some(number));
                }
                Record::Checking { version } => processes += usize::from(version == finding::VERSION),
                Record::Checked { launches: more } => launches = more.saturating_add(launches),
                Record::Unchecked { launches: more } => unfinished = more.saturating_add(unfinished),
                Record::Lacking { .. } | Record::Failed { .. } => unsupported = true,
                Record::Finding(finding) => findings.push((*finding, rank)),
                Record::Suspected { id, finding } => suspected.push((id, (*finding, rank))),
                Record::Cleared { id } => _ = cleared.insert(id),
            }
        }
        findings.extend(suspected.into_iter().filter(|(id, _)| !cleared.contains(id)).map(|(_, found)| found));
        let gaps = [
            (started == 0).then_some(Gap::NothingRan),
            (started > processes).then(|| Gap::UncheckedProcesses(started - processes)),
            (unfinished > 0).then_some(Gap::UnfinishedLaunches(unfinished)),
            unsupported.then_some(Gap::Unsupported),
            (cut_short || ended != ranks).then_some(Gap::CutShort),
        ];
        let gaps = gaps.into_iter().flatten().collect();
        let mut report = Report { entries: Vec::new(), suppressed: 0, filtered: 0, launches, processes, gaps, ranks };
        report.gather(findings, selection);
        report
    }

    pub fn has_findings(&self) -> bool {
        !self.entries.is_empty()
    }

    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    fn gather(&mut self, findings: Vec<(Finding, Option<u32>)>, selection: &Selection) {
        let mut symbols = Symbols::default();
        let (mut merged, mut suppressed, mut filtered) = (HashMap::<Key, Entry>::new(), HashSet::new(), HashSet::new());
        for (finding, rank) in findings {
            if python::is_left_to_collector(&finding)
                || runtimes::is_their_affair(&finding)
                || is_handled(&finding, &mut symbols)
            {
                continue;
            }
            let entry = Entry::new(finding, rank, &mut symbols);
            if !selection.wants(&entry) {
                filtered.insert(entry.key());
            } else if selection.suppressions.covers(&entry) {
                suppressed.insert(entry.key());
            } else {
                merged.entry(entry.key()).and_modify(|first| first.absorb(&entry)).or_insert(entry);
            }
        }
        let mut entries: Vec<_> = merged.into_iter().collect();
        entries.sort_by_cached_key(|((_, detail, lines), entry)| {
            (entry.problem.kind(), lines.clone(), detail.clone(), format!("{:?}", entry.problem))
        });
        self.entries = entries.into_iter().map(|(_, entry)| entry).collect();
        (self.suppressed, self.filtered) = (suppressed.len(), filtered.len());
    }
}

/// A failed call whose caller looks at the result is no finding.
fn is_handled(finding: &Finding, symbols: &mut Symbols) -> bool {
    let host = finding.sites.first().and_then(|site| site.host.as_ref());
    matches!(finding.problem, Problem::IgnoredError { .. })
        && host.is_some_and(|host| !result_use::is_ignored(symbols, host))
}
