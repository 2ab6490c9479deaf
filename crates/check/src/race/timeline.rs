//! The launches and copies that stamps can belong to.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use softwarp_ir::Dim3;
use softwarp_protocol::finding::{Access, AccessKind, Between, Site};

use super::{Format, Stamp};
use crate::Work;
use crate::sites::{AccessSite, Sites};

/// After this much work, or when stamps run out, an era ends. Races with work of an earlier era are not seen, which
/// bounds what a long run has to remember.
const ACTORS_OF_AN_ERA: usize = 1 << 15;

/// A launch or a copy that has started.
pub(crate) struct Actor {
    pub work: Work,
    pub era: u32,
    /// Its position in the era.
    number: u32,
    pub format: Format,
    /// All stamps below this are of work that it follows.
    pub past: u64,
    pub launch: Option<Shape>,
    /// It has released or polled memory that the host can reach.
    pub talks_to_host: AtomicBool,
    /// It has made a fence or a release of system scope, without which its flags order nothing for other devices.
    pub has_system_fence: AtomicBool,
}

pub(crate) struct Shape {
    pub sites: Arc<Sites>,
    pub grid: Dim3,
    pub block: Dim3,
}

#[derive(Default)]
pub(crate) struct Timeline(RwLock<Era>);

#[derive(Default)]
struct Era {
    number: u32,
    /// In the order of their start, and so of their stamps.
    actors: Vec<Arc<Actor>>,
    /// For each actor, the highest tick of it and those before it.
    highest_ticks: Vec<u64>,
    streams: FxHashMap<u64, Vec<Arc<Actor>>>,
    /// Pairs in which the second has acquired something from the first.
    links: Vec<[Arc<Actor>; 2]>,
}

impl Timeline {
    /// All work that `work` follows has been admitted before.
    pub fn admit(&self, work: Work, launch: Option<Shape>) -> Arc<Actor> {
        let mut format = launch
            .as_ref()
            .map_or(Format::TRANSFER, |shape| Format::of_launch(shape.grid.count(), shape.sites.count()));
        let mut era = self.0.write();
        format.start = era.end();
        if era.actors.len() == ACTORS_OF_AN_ERA || format.span() > Stamp::LIMIT - format.start {
            *era = Era { number: era.number + 1, ..Era::default() };
            format.start = era.end();
        }
        let (past, number, talks_to_host) = (era.past(&work), era.actors.len() as u32, AtomicBool::new(false));
        let has_system_fence = AtomicBool::new(false);
        let actor =
            Arc::new(Actor { work, era: era.number, number, format, past, launch, talks_to_host, has_system_fence });
        let highest = era.highest_ticks.last().map_or(actor.work.tick, |&tick| tick.max(actor.work.tick));
        era.highest_ticks.push(highest);
        era.actors.push(actor.clone());
        era.streams.entry(actor.work.stream).or_default().push(actor.clone());
        actor
    }

    pub fn era(&self) -> u32 {
        self.0.read().number
    }

    /// All stamps below this are of work that `work` follows.
    pub fn past(&self, work: &Work) -> u64 {
        self.0.read().past(work)
    }

    pub fn find(&self, era: u32, stamp: Stamp) -> Option<Arc<Actor>> {
        let current = self.0.read();
        let later = current.actors.partition_point(|actor| actor.format.start <= stamp.0);
        current.actors[..later].last().filter(|actor| actor.era == era && actor.format.holds(stamp)).cloned()
    }

    /// Notes that `reader` has seen a flag of `writer`.
    pub fn link(&self, writer: &Arc<Actor>, reader: &Arc<Actor>) {
        if !self.precedes(writer, &reader.work) {
            self.0.write().links.push([writer.clone(), reader.clone()]);
        }
    }

    /// By the order of streams, and by the flags that have passed between them.
    pub fn precedes(&self, earlier: &Actor, later: &Work) -> bool {
        if earlier.work.id() == later.id() || later.follows_work(&earlier.work) {
            return true;
        }
        // A flag orders launches as wholes, so beside one a parent counts as wholly before its children.
        let reaches = |from: &Work, to: &Work| from.id() == to.id() || to.follows_work(from) || to.descends_from(from);
        let era = self.0.read();
        let mut unused: Vec<_> =
            era.links.iter().filter(|[writer, _]| !later.follows(writer.work.stream, writer.work.tick)).collect();
        let mut reached = vec![&earlier.work];
        while let Some(from) = reached.pop() {
            if !std::ptr::eq(from, &earlier.work) && reaches(from, later) {
                return true;
            }
            reached.extend(
                unused.extract_if(.., |[writer, _]| reaches(from, &writer.work)).map(|[_, reader]| &reader.work),
            );
        }
        false
    }
}

impl Era {
    fn end(&self) -> u64 {
        self.actors.last().map_or(Stamp::ALIGNMENT, |last| last.format.start + last.format.span())
    }

    fn past(&self, work: &Work) -> u64 {
        // A program that makes a stream for each piece of work has far more old streams than recent actors.
        let recent = &self.actors[self.highest_ticks.partition_point(|&tick| tick <= work.after.floor())..];
        if recent.len() < self.streams.len() {
            let unordered = recent.iter().find(|actor| !work.follows_all_up_to(&actor.work));
            return unordered.map_or(self.end(), |actor| actor.format.start);
        }
        let first_unordered = |actors: &Vec<Arc<Actor>>| {
            let followed = actors.partition_point(|actor| work.follows_all_up_to(&actor.work));
            actors.get(followed).map(|actor| actor.format.start)
        };
        self.streams.values().filter_map(first_unordered).min().unwrap_or(self.end())
    }
}

impl Actor {
    /// The access that left one of this actor's stamps.
    pub fn site(&self, stamp: Stamp) -> Site {
        let Some(access) = self.access(stamp) else {
            let kind = if stamp.writes() { AccessKind::Write } else { AccessKind::Read };
            return Site { access: Some(Access { kind, bytes: 0 }), device: None, host: Some(self.work.site.clone()) };
        };
        Site {
            access: Some(access.describe()),
            ..self.thread_site(access.origin, self.format.block(stamp), stamp.thread())
        }
    }

    /// A thread of this launch, at some instruction.
    pub fn thread_site(&self, origin: softwarp_ir::Origin, block: u64, thread: u32) -> Site {
        let device = self.launch.as_ref().map(|shape| {
            let [block, thread] = [shape.grid.position(block), shape.block.position(thread.into())]
                .map(|Dim3 { x, y, z }| Some([x, y, z]));
            softwarp_protocol::finding::DeviceSite { block, thread, ..crate::device_site(&shape.sites.kernel, origin) }
        });
        Site { access: None, device, host: Some(self.work.site.clone()) }
    }

    /// Whether this is a grid above `heir`, and has left the stamp before it launched towards it.
    pub fn bequeaths(&self, stamp: Stamp, heir: &Work) -> bool {
        let (block, time) = (self.format.block(stamp), self.format.time(stamp));
        heir.heritage.as_ref().is_some_and(|heritage| heritage.covers(self.work.id(), block, stamp.thread(), time))
    }

    /// The instruction behind one of this actor's stamps, if it is a launch.
    pub fn access(&self, stamp: Stamp) -> Option<&AccessSite> {
        self.launch.as_ref().map(|shape| shape.sites.numbered(self.format.site(stamp)))
    }

    /// Tells it from the last two thousand million actors, and rises with time. The low half is zero.
    #[inline(always)]
    pub fn key(&self) -> u64 {
        (u64::from(self.era) << 16 | u64::from(self.number)) << 32
    }

    /// What lies between this and other work.
    pub fn distance(&self, other: &Actor) -> Between {
        if self.work.device == other.work.device { Between::Streams } else { Between::Devices }
    }

    pub fn note_system_fence(&self) {
        self.has_system_fence.store(true, Ordering::Release);
    }

    /// Whether what this has released can be acquired by `reader`, with such a read.
    pub fn is_heard_by(&self, reader: &Actor, read: &AccessSite) -> bool {
        self.work.device == reader.work.device || read.includes_host() && self.has_system_fence.load(Ordering::Acquire)
    }

    pub fn note_talk_to_host(&self) {
        if !self.talks_to_host.load(Ordering::Relaxed) {
            self.talks_to_host.store(true, Ordering::Relaxed);
        }
    }
}
