//! A sink that tests can read.

use lua_safe::engine::{ErrorSink, Failure};
use std::sync::{Arc, Mutex};

#[derive(Clone, Default)]
pub struct Failures(Arc<Mutex<Vec<Failure>>>);

impl Failures {
    pub fn sink(&self) -> ErrorSink {
        let list = self.clone();
        ErrorSink::new(move |failure| list.0.lock().unwrap().push(failure.clone()))
    }

    /// What has been reported since the last time, each with its traceback.
    pub fn take(&self) -> Vec<String> {
        self.0.lock().unwrap().drain(..).map(|failure| format!("{failure:#}")).collect()
    }
}
