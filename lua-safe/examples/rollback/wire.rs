//! A network within one process, which delivers each message a few ticks late.

use ggrs::{Message, NonBlockingSocket};
use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, channel};

const LATENCY: usize = 3;

pub struct Socket {
    /// The address of the other end.
    peer: usize,
    outbox: Sender<Message>,
    inbox: Receiver<Message>,
    /// What has arrived at each of the last ticks.
    delayed: VecDeque<Vec<Message>>,
}

/// The two ends, whose addresses are 0 and 1.
pub fn pair() -> [Socket; 2] {
    let ((to_first, of_first), (to_second, of_second)) = (channel(), channel());
    [(1, to_second, of_first), (0, to_first, of_second)].map(|(peer, outbox, inbox)| Socket {
        peer,
        outbox,
        inbox,
        delayed: vec![Vec::new(); LATENCY].into(),
    })
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, _: &usize) {
        // Once the other end is gone, messages are lost as on any network.
        self.outbox.send(message.clone()).ok();
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        self.delayed.push_back(self.inbox.try_iter().collect());
        let due = self.delayed.pop_front().unwrap_or_default();
        due.into_iter().map(|message| (self.peer, message)).collect()
    }
}
