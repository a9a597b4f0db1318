//! The port on which a game waits for a client, and who gets in.

use super::secret::SecretFile;
use super::server::Server;
use super::session::Shared;
use super::wire::{Client, Incoming, LARGEST_MESSAGE, Reader, Request};
use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

/// These three bound what a connection can cost before it has shown the secret.
const LARGEST_GREETING: u64 = 64 << 10;
const GREETING_TIME: Duration = Duration::from_secs(30);
const MOST_STRANGERS: usize = 16;
/// A client that takes nothing for this long is dropped, so that the game does not hang on it.
const WRITE_TIME: Duration = Duration::from_secs(5);

/// Stops listening when it is dropped.
pub(super) struct Listener {
    address: SocketAddr,
    is_closed: Arc<AtomicBool>,
    thread: Option<thread::JoinHandle<()>>,
    file: Option<SecretFile>,
}

impl Listener {
    pub(super) fn bind(port: u16) -> io::Result<TcpListener> {
        TcpListener::bind((Ipv4Addr::LOCALHOST, port))
    }

    pub(super) fn start(
        socket: TcpListener,
        secret: String,
        file: Option<SecretFile>,
        shared: Arc<Shared>,
    ) -> io::Result<Listener> {
        let (address, is_closed) = (socket.local_addr()?, Arc::new(AtomicBool::new(false)));
        let (has_to_end, secret) = (is_closed.clone(), Arc::from(secret));
        let accept = move || {
            let mut strangers = VecDeque::<Weak<TcpStream>>::new();
            for stream in socket.incoming().take_while(|_| !has_to_end.load(Ordering::SeqCst)) {
                strangers.retain(|stranger| stranger.strong_count() > 0);
                // The oldest makes room, so that idle connections cannot keep a client out.
                if strangers.len() >= MOST_STRANGERS {
                    strangers.pop_front().and_then(|it| it.upgrade()).inspect(|it| hang_up(it));
                }
                match stream.and_then(|stream| welcome(stream, &secret, &shared)) {
                    Ok(stranger) => strangers.push_back(stranger),
                    // The process may be out of files for a while.
                    Err(_) => thread::sleep(Duration::from_millis(50)),
                }
            }
            strangers.iter().filter_map(Weak::upgrade).for_each(|it| hang_up(&it));
        };
        let thread = thread::Builder::new().name("lua-safe debugger".into()).spawn(accept)?;
        Ok(Listener { address, is_closed, thread: Some(thread), file })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.file = None;
        self.is_closed.store(true, Ordering::SeqCst);
        // Only a connection wakes the thread. Once that has ended, the port is free.
        if TcpStream::connect_timeout(&self.address, Duration::from_secs(1)).is_ok() {
            self.thread.take().map(thread::JoinHandle::join);
        }
    }
}

fn hang_up(stream: &TcpStream) {
    // It fails only if the other side has gone already.
    stream.shutdown(Shutdown::Both).ok();
}

/// Gives the connection a thread. The result leads to it until it has been admitted.
fn welcome(
    stream: TcpStream,
    secret: &Arc<str>,
    shared: &Arc<Shared>,
) -> io::Result<Weak<TcpStream>> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(GREETING_TIME))?;
    stream.set_write_timeout(Some(WRITE_TIME))?;
    let mut reader = Reader::new(stream.try_clone()?, LARGEST_GREETING);
    let line = stream.try_clone()?;
    let client = Arc::new(Client::new(stream.try_clone()?, move || hang_up(&line)));
    let (stream, secret, shared) = (Arc::new(stream), secret.clone(), shared.clone());
    let stranger = Arc::downgrade(&stream);
    let serve = move || {
        if let Some(first) = admit(&mut reader, &client, &secret)
            && stream.set_read_timeout(None).is_ok()
        {
            drop(stream);
            reader.largest_message = LARGEST_MESSAGE;
            Server::new(shared, client.clone(), None).run(reader, Some(first));
        }
        client.hang_up();
    };
    thread::Builder::new().name("lua-safe debugger".into()).spawn(serve)?;
    Ok(stranger)
}

/// Gives the first request that comes with the secret. Until then only `initialize` is answered,
/// and any mistake ends the connection: a web page cannot send a first line of its own choice.
fn admit(reader: &mut Reader, client: &Client, secret: &str) -> Option<Request> {
    loop {
        let request = match reader.next() {
            Incoming::Request(request) => request,
            Incoming::Bad(request, why) => {
                client.refuse(&request, why);
                return None;
            }
            Incoming::End => return None,
        };
        let in_attach =
            request.arguments["secret"].as_str().filter(|_| request.command == "attach");
        let given = request.secret.as_deref().or(in_attach).unwrap_or_default().trim();
        if constant_time_eq::constant_time_eq(given.as_bytes(), secret.as_bytes()) {
            return Some(request);
        }
        if request.command != "initialize" || client.is_initialized() || request.secret.is_some() {
            let why = "the secret is missing or wrong: 'attach' needs a 'secret', which the game \
                       writes to .lua-safe/debugger-PORT in the home folder each time that it starts";
            client.refuse(&request, why);
            return None;
        }
        client.initialize(&request);
    }
}
