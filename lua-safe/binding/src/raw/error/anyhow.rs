//! Errors of the `anyhow` crate.

use super::{Error, Source};

/// The message has every context and cause, since it is all that a script sees. An `Error` of this
/// crate comes back as itself, with each context in front of its message.
impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Error {
        let own = error.chain().enumerate().find_map(|(at, it)| Some((at, it.downcast_ref()?)));
        // Under an error of the host's own type, it stays that error's cause.
        if let Some((depth, own)) = own.filter(|_| error.is::<Error>()) {
            let contexts = error.chain().take(depth).rev();
            return contexts.fold(Error::clone(own), Error::context);
        }
        let mut converted = Error::host(format!("{error:#}"));
        let cause = error.reallocate_into_boxed_dyn_error_without_backtrace();
        converted.0.source = Some(Source { error: cause.into(), message_has_causes: true });
        converted
    }
}
