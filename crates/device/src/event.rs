//! Events: points in a stream that can be waited for and timed.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;

use crate::context::ContextState;
use crate::queue::{Marker, Work};
use crate::{Context, Error, Result, Stream};

pub struct Event {
    context: Arc<ContextState>,
    timed: bool,
    latest: Mutex<Option<Recording>>,
}

#[derive(Clone)]
struct Recording {
    marker: Marker,
    /// Set before the marker is reached.
    time: Arc<OnceLock<Stamp>>,
}

pub(crate) struct Stamp {
    pub wall: Instant,
    /// The recording's [`crate::Operation::id`], if there is an observer.
    pub operation: u64,
}

impl Context {
    pub fn create_event(&self, timed: bool) -> Event {
        Event { context: self.state.clone(), timed, latest: Mutex::new(None) }
    }
}

impl Stream {
    /// Makes `event` stand for the work queued so far. Those who already wait for it keep its earlier meaning.
    pub fn record(&self, event: &Event) -> Result {
        if event.context.id != self.context_id() {
            return Err(Error::InvalidHandle("the event and the stream belong to different contexts"));
        }
        let time = Arc::new(OnceLock::new());
        let marker = self.enqueue(Work::Stamp(time.clone()), None);
        *event.latest.lock() = Some(Recording { marker, time });
        Ok(())
    }

    /// Makes later work wait for `event`, which may belong to another device.
    pub fn wait_for(&self, event: &Event) {
        if let Some(recording) = event.recording() {
            self.enqueue(Work::Nothing, Some(recording.marker));
        }
    }
}

impl Event {
    pub fn context_id(&self) -> u64 {
        self.context.id
    }

    /// An event that was never recorded counts as reached.
    pub fn synchronize(&self) -> Result {
        if let Some(recording) = self.recording() {
            recording.marker.synchronize();
        }
        self.context.synchronized()
    }

    /// [`Error::NotReady`] if [`Event::synchronize`] would wait.
    pub fn query(&self) -> Result {
        let Some(Recording { marker, .. }) = self.recording() else { return self.context.synchronized() };
        if marker.is_reached() {
            marker.synchronize();
            return self.context.synchronized();
        }
        self.context.platform.queue.want(&marker);
        // The caller is polling, and may have taken the core that the work needs.
        std::thread::yield_now();
        Err(Error::NotReady)
    }

    /// The time from this event to `end`, negative if that came first: wall time, unless an observer knows better.
    pub fn seconds_until(&self, end: &Event) -> Result<f64> {
        let recordings = [self, end].map(|event| event.recording().filter(|_| event.timed));
        let ([Some(first), Some(last)], true) = (recordings, self.context.id == end.context.id) else {
            return Err(Error::InvalidHandle("both events must be timed, recorded and of one context"));
        };
        let (first, last) = first.time.get().zip(last.time.get()).ok_or(Error::NotReady)?;
        let forward = |from: &Instant, to: &Instant| to.saturating_duration_since(*from).as_secs_f64();
        let mut seconds = forward(&first.wall, &last.wall) - forward(&last.wall, &first.wall);
        self.context
            .platform
            .observe(|observer| seconds = observer.seconds_between(first.operation, last.operation, seconds));
        Ok(seconds)
    }

    fn recording(&self) -> Option<Recording> {
        self.latest.lock().clone()
    }
}
