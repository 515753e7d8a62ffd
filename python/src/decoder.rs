//! The provider decoder, which `_stream.py` wraps.

use crate::convert::{bytes, value};
use crate::memory::{LARGE, Meter};
use crate::mirror::Mirror;
use crate::options::{configure, options};
use crate::recovery::Recovery;
use json_suture::Options;
use json_suture::settings::Configure;
use json_suture::stream::{self, Update};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::collections::BTreeMap;

/// An update's report, and its recovery if it has one.
type Reported<'py> = (Bound<'py, PyAny>, Option<Recovery>);

#[pyclass(module = "json_suture._native")]
pub struct Decoder {
    inner: stream::Decoder,
    events: bool,
    /// Raw text has pieces in the place of patches, so `open` has no mirrors to show.
    is_text: bool,
    /// The report of its start, and its value, for each index that is under way.
    open: BTreeMap<usize, (String, Mirror)>,
    meter: Meter,
}

impl Decoder {
    /// If there is no room for `piece`, the stream ends before it, so no call gets a hole.
    fn take(&mut self, piece: &[u8]) -> PyResult<()> {
        if self.inner.is_finished() {
            return Ok(());
        }
        self.meter.take(piece).inspect_err(|_| self.inner.finish())
    }

    fn drain<'py>(&mut self, py: Python<'py>) -> PyResult<Vec<Reported<'py>>> {
        let mut reported = Vec::new();
        while let Some(update) = self.inner.pull() {
            self.meter.built();
            match &update {
                Update::Start(head) if !self.is_text => {
                    self.open.insert(head.index, (update.report(), Mirror::new(py)?));
                }
                Update::Patch { index, patch, .. } => {
                    // A caller who has changed the objects loses the view, and not the call.
                    let mirror = self.open.get_mut(index).map(|(_, mirror)| mirror);
                    if mirror.is_some_and(|mirror| mirror.apply(py, patch).is_err()) {
                        self.open.remove(index);
                    }
                }
                Update::End(_) => self.open.clear(),
                _ => {}
            }
            if !self.events
                && matches!(update, Update::Start(_) | Update::Patch { .. } | Update::Text { .. })
            {
                continue;
            }
            let report = value(py, &update.report())?;
            let recovery = match update {
                Update::Call(call)
                | Update::ServerCall(call)
                | Update::OtherCall(call)
                | Update::Content(call) => {
                    let open = self.open.remove(&call.head.index);
                    if let (Some((_, mut mirror)), Ok(recovery)) = (open, &call.recovery) {
                        mirror.settle(py, recovery.json())?;
                    }
                    call.recovery.ok().map(Recovery::from)
                }
                _ => None,
            };
            reported.push((report, recovery));
        }
        Ok(reported)
    }
}

#[pymethods]
impl Decoder {
    #[new]
    fn new(schema: Option<&Bound<'_, PyAny>>, keywords: &Bound<'_, PyDict>) -> PyResult<Self> {
        let options = options(schema, None, Some(keywords), stream::Decoder::NAMES)?;
        let inner = configure(stream::Decoder::with_options(options), keywords, Options::NAMES)?;
        // `open` follows the patches, whether or not the caller wants them too.
        let events = keywords.get_item("events")?.map_or(Ok(false), |given| given.is_truthy())?;
        let format = keywords.get_item("format")?;
        let is_text = format.map_or(Ok(false), |given| given.eq(stream::Format::Text.as_str()))?;
        let (inner, meter) = (inner.events(true), Meter::default());
        Ok(Self { inner, events: events || is_text, is_text, open: BTreeMap::new(), meter })
    }

    fn feed<'py>(&mut self, chunk: &Bound<'py, PyAny>) -> PyResult<Vec<Reported<'py>>> {
        let mut reported = Vec::new();
        for piece in bytes(chunk)?.chunks(LARGE) {
            self.take(piece)?;
            self.inner.feed(piece);
            reported.append(&mut self.drain(chunk.py())?);
        }
        Ok(reported)
    }

    fn feed_event<'py>(&mut self, json: &Bound<'py, PyAny>) -> PyResult<Vec<Reported<'py>>> {
        let event = bytes(json)?;
        event.chunks(LARGE).try_for_each(|piece| self.take(piece))?;
        self.inner.feed_event(event);
        self.drain(json.py())
    }

    fn finish<'py>(&mut self, py: Python<'py>, stop_reason: &str) -> PyResult<Vec<Reported<'py>>> {
        self.inner.finish_with(stop_reason);
        self.drain(py)
    }

    fn is_finished(&self) -> bool {
        self.inner.is_finished()
    }

    fn open<'py>(
        &mut self,
        py: Python<'py>,
    ) -> PyResult<Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>)>> {
        if self.is_text {
            let open = self.inner.open().map(|(head, live)| {
                let start = Update::Start(head.clone()).report();
                Ok((value(py, &start)?, value(py, &live.value().to_string())?))
            });
            return open.collect();
        }
        self.open
            .values_mut()
            .map(|(start, mirror)| Ok((value(py, start)?, mirror.root(py)?)))
            .collect()
    }
}
