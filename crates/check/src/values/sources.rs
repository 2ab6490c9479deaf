//! Where undefined values have come from.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use softwarp_ir::Origin;
use softwarp_protocol::finding::{Finding, Memory, Problem, Site, Use};

/// The state of a byte or of a register: defined, unwritten, or from a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Tag(u16);

/// The bytes of one lane's access.
pub(crate) type Tags = [Tag; 32];

impl Tag {
    pub const DEFINED: Tag = Tag(0);
    /// In memory only: a read gives it a source.
    pub const UNWRITTEN: Tag = Tag(1);
    const FIRST: u16 = 2;
    const COMPUTED: u16 = 1 << 15;

    /// Whether it is the result of arithmetic, and not a mere copy.
    pub fn is_computed(self) -> bool {
        self.0 & Tag::COMPUTED != 0
    }

    fn index(self) -> Option<usize> {
        (self.0 & !Tag::COMPUTED).checked_sub(Tag::FIRST).map(usize::from)
    }
}

/// The instruction that first put an undefined value into a register.
#[derive(Clone)]
pub(crate) struct Source {
    pub site: Site,
    pub memory: Option<Memory>,
    /// What to report instead of an uninitialised value.
    pub problem: Option<Problem>,
    /// Of the examples of one source, that with the lowest rank is kept.
    pub rank: (std::cmp::Reverse<u64>, u64, u32),
}

#[derive(Default)]
pub(crate) struct Sources(Mutex<Table>);

#[derive(Default)]
struct Table {
    entries: Vec<Entry>,
    /// By kernel and instruction, and by the tag that the instruction computed with.
    tags: FxHashMap<(usize, Origin, Tag), Tag>,
}

enum Entry {
    Source(Box<Source>),
    Computed { from: Tag, site: Box<Site> },
}

impl Sources {
    /// The tag of a source. `kernel` is any number that tells kernels apart.
    pub fn add(&self, kernel: usize, origin: Origin, source: Source) -> Tag {
        let table = &mut *self.0.lock();
        let tag = table.tag((kernel, origin, Tag::UNWRITTEN), 0, || Entry::Source(Box::new(source.clone())));
        if let Some(Entry::Source(kept)) = tag.index().map(|index| &mut table.entries[index])
            && source.rank < kept.rank
        {
            **kept = source;
        }
        tag
    }

    /// The tag of what an instruction computes from a value that was so far only copied.
    pub fn add_computed(&self, kernel: usize, origin: Origin, from: Tag, site: impl FnOnce() -> Site) -> Tag {
        self.0.lock().tag((kernel, origin, from), Tag::COMPUTED, || Entry::Computed { from, site: Box::new(site()) })
    }

    /// The finding for a value that matters at `site`.
    pub fn finding(&self, tag: Tag, purpose: Use, site: Site) -> Finding {
        let table = self.0.lock();
        let entry = |tag: Tag| tag.index().map(|index| &table.entries[index]);
        let (source, arithmetic) = match entry(tag) {
            Some(Entry::Computed { from, site }) => (entry(*from), Some(Site::clone(site))),
            source => (source, None),
        };
        let Some(Entry::Source(source)) = source else {
            return Finding { problem: Problem::Uninitialized(purpose), sites: vec![site], memory: None, count: 0 };
        };
        let read = Some(source.site.clone());
        let sites = match (&source.problem, purpose) {
            (Some(_), _) => [read, None, None],
            (None, Use::ReachesHost) => [read, arithmetic, Some(site)],
            (None, _) => [Some(site), read, None],
        };
        Finding {
            problem: source.problem.clone().unwrap_or(Problem::Uninitialized(purpose)),
            sites: sites.into_iter().flatten().collect(),
            memory: source.memory.clone(),
            count: 0,
        }
    }
}

impl Table {
    /// Once the tags are used up, further sources count as defined.
    fn tag(&mut self, key: (usize, Origin, Tag), flag: u16, entry: impl FnOnce() -> Entry) -> Tag {
        *self.tags.entry(key).or_insert_with(|| {
            let number = self.entries.len() as u16 + Tag::FIRST;
            if number == Tag::COMPUTED {
                return Tag::DEFINED;
            }
            self.entries.push(entry());
            Tag(number | flag)
        })
    }
}
