//! The host's handle to a debugger.

use super::listener::Listener;
use super::secret::{self, SHORTEST_SECRET, SecretFile};
use super::server::Server;
use super::session::{Launch, Launcher, Session, Shared};
use super::watcher::Watcher;
use super::wire::{Client, LARGEST_MESSAGE, Reader};
use crate::{Budget, Error, ErrorKind, Result, Scope};
use dapts::OutputEventCategory;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{fmt, fs, thread};

/// The debugger of one state: see the [module](crate::debugger). It lasts as long as the state does,
/// so this handle can be dropped. Clones share it, and any thread can use one.
#[derive(Clone)]
pub struct Debugger {
    shared: Arc<Shared>,
    watcher: Weak<Watcher>,
    port: u16,
}

fn failure(action: impl fmt::Display) -> impl FnOnce(io::Error) -> Error {
    move |cause| io::Error::new(cause.kind(), format!("{action}: {cause}")).into()
}

impl Debugger {
    /// Lets an editor attach at `port` of 127.0.0.1. With 0 the system chooses a [port](Self::port).
    ///
    /// A client has to show a secret, which is new each time, and is written to
    /// `.lua-safe/debugger-PORT` in the home folder, for this user alone. Fails if the port is
    /// taken, or that file cannot be written.
    pub fn listen(s: &mut Scope<'_>, port: u16) -> Result<Debugger> {
        Debugger::open(s, port, None)
    }

    /// As [`listen`](Self::listen), but with a secret of the host's, and no file. Fails unless the
    /// secret has at least 16 characters, all of them visible ASCII.
    pub fn listen_with_secret(s: &mut Scope<'_>, port: u16, secret: &str) -> Result<Debugger> {
        if secret.len() < SHORTEST_SECRET || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            let message =
                format!("a secret needs at least {SHORTEST_SECRET} characters of visible ASCII");
            return Err(Error::new(ErrorKind::Misuse, message));
        }
        Debugger::open(s, port, Some(secret))
    }

    fn open(s: &mut Scope<'_>, port: u16, given: Option<&str>) -> Result<Debugger> {
        let socket =
            Listener::bind(port).map_err(failure(format_args!("cannot listen on port {port}")))?;
        let port = socket.local_addr()?.port();
        let secret = given.map_or_else(secret::random, |secret| Ok(secret.to_owned()))?;
        let file = given.is_none().then(|| SecretFile::create(port, &secret)).transpose();
        let file = file.map_err(failure("cannot write the debugger's secret"))?;
        let shared = Arc::new(Shared::new(s.attention()));
        let listener = Listener::start(socket, secret, file, shared.clone())?;
        Ok(Debugger { port, ..Debugger::install(s, shared, Some(listener)) })
    }

    fn install(s: &mut Scope<'_>, shared: Arc<Shared>, listener: Option<Listener>) -> Debugger {
        let watcher = Arc::new(Watcher { shared: shared.clone(), listener: Mutex::new(listener) });
        s.add_observer(watcher.clone());
        Debugger { shared, watcher: Arc::downgrade(&watcher), port: 0 }
    }

    /// The port on which it listens.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Whether a client has attached, and has set its first breakpoints.
    pub fn is_attached(&self) -> bool {
        self.wait_for_client(Duration::ZERO)
    }

    /// Waits up to `time` until a client [is attached](Self::is_attached), and says whether one is.
    /// Call it first to stop in the scripts that run as the game starts.
    pub fn wait_for_client(&self, time: Duration) -> bool {
        let is_ready = |session: &Option<Session>| session.as_ref().is_some_and(Session::is_ready);
        is_ready(&self.shared.wait_for(time, |it| it.is_closed || is_ready(&it.session)).session)
    }

    /// Sets what each evaluation, condition and log message may use. The default is one second.
    pub fn set_evaluation_budget(&self, budget: Budget) {
        self.shared.lock().budget = budget;
    }

    /// Shows text in the client's console, if one is attached. See [`Scope::set_print`].
    pub fn print(&self, text: &str) {
        self.write(OutputEventCategory::Stdout, text);
    }

    /// The same, for the text of an error.
    pub fn print_error(&self, text: &str) {
        self.write(OutputEventCategory::Stderr, text);
    }

    fn write(&self, category: OutputEventCategory, text: &str) {
        let client = self.shared.lock().session.as_ref().map(|session| session.client.clone());
        client.inspect(|client| client.print(category, text.to_owned()));
    }

    /// Stops listening, and sends the client away. A game that is stopped goes on.
    pub fn close(&self) {
        self.watcher.upgrade().inspect(|watcher| watcher.close());
    }
}

/// What the `lua-safe` command needs.
#[doc(hidden)]
impl Debugger {
    /// Serves the client that has started this process, and so needs no secret.
    pub fn serve(
        s: &mut Scope<'_>,
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
        launcher: Arc<dyn Launcher>,
    ) -> Result<Debugger> {
        let shared = Arc::new(Shared::new(s.attention()));
        let server =
            Server::new(shared.clone(), Arc::new(Client::new(output, || {})), Some(launcher));
        let serve = move || server.run(Reader::new(input, LARGEST_MESSAGE), None);
        thread::Builder::new().name("lua-safe debugger".into()).spawn(serve)?;
        Ok(Debugger::install(s, shared, None))
    }

    /// Waits until the client has said what to run, and has set its first breakpoints.
    pub fn wait_for_launch(&self) -> Launch {
        self.wait_for_client(Duration::MAX);
        self.shared.lock().session.as_mut().and_then(|it| it.launch.take()).unwrap_or_default()
    }

    /// Tells the client that the launched script has ended.
    pub fn report_exit(&self, status: i32) {
        self.shared.change(|state| {
            state.is_closed = true;
            if let Some(session) = state.session.as_mut().filter(|it| !it.has_terminated) {
                session.client.event("exited", serde_json::json!({ "exitCode": status }));
                session.terminate();
            }
        });
    }

    /// Connects to a game of the same user. The client whose messages follow is admitted.
    pub fn connect(port: u16) -> Result<TcpStream> {
        let unreachable = || failure(format!("no game of this user listens on port {port}"));
        let secret = secret::path(port).and_then(fs::read_to_string).map_err(unreachable())?;
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).map_err(unreachable())?;
        stream.set_nodelay(true)?;
        stream.write_all(format!("Secret: {}\r\n", secret.trim()).as_bytes())?;
        Ok(stream)
    }
}

impl fmt::Debug for Debugger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Debugger").field("port", &self.port).finish_non_exhaustive()
    }
}
