//! Passes on what is written to a pipe, as text.

use std::io::{PipeReader, PipeWriter, Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, PoisonError};

/// Written into the pipe, to learn when all before it has been read. No text has its first byte.
const MARK: &[u8] = b"\xFF\0lua-safe\xFE\x01drained\xFD";

#[derive(Clone)]
pub struct Capture(Arc<Mutex<(PipeWriter, Receiver<()>)>>);

impl Capture {
    /// `take` gets lines, or the pieces in which they were written, but never half a character.
    pub fn start(
        (mut reader, writer): (PipeReader, PipeWriter),
        take: impl Fn(&str) + Send + 'static,
    ) -> Capture {
        let (seen, marks) = channel();
        let pass_on = move |bytes: &[u8]| {
            String::from_utf8_lossy(bytes).split_inclusive('\n').for_each(&take)
        };
        std::thread::spawn(move || {
            let (mut bytes, mut held) = (vec![0; 1 << 16], Vec::new());
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                held.extend_from_slice(&bytes[..count]);
                while let Some(at) = held.windows(MARK.len()).position(|window| window == MARK) {
                    pass_on(&held[..at]);
                    held.drain(..at + MARK.len());
                    seen.send(()).ok();
                }
                let whole = (held.len().saturating_sub(MARK.len())..held.len())
                    .find(|at| is_unfinished(&held[*at..]));
                pass_on(held.drain(..whole.unwrap_or(held.len())).as_slice());
            }
        });
        Capture(Arc::new(Mutex::new((writer, marks))))
    }

    /// Waits until all that has been written so far is passed on.
    pub fn drain(&self) {
        let (writer, marks) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A script may have printed the mark.
        marks.try_iter().for_each(drop);
        if writer.write_all(MARK).is_ok() {
            marks.recv().ok();
        }
    }
}

/// Whether this may be the start of the mark or of a character.
fn is_unfinished(end: &[u8]) -> bool {
    MARK.starts_with(end)
        || str::from_utf8(end).is_err_and(|it| it.valid_up_to() == 0 && it.error_len().is_none())
}
