//! The game's world: what the actors are doing, and what the player carries.

use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::fmt::Display;

const FRAMES_PER_WALK: u32 = 20;
const FRAMES_PER_LINE: u32 = 10;
const FRAMES_PER_ANIMATION: u32 = 5;

/// An actor does one thing of each kind at a time.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
enum Kind {
    Walk,
    Speech,
    Animation,
}

/// A stretch of frames, which begins by printing its text.
#[derive(Deserialize, Serialize)]
struct Beat {
    text: Option<String>,
    frames: u32,
    /// Raised as it ends.
    signal: Option<String>,
    is_dialogue: bool,
    /// Its number among all beats.
    serial: u64,
}

#[derive(Deserialize, Serialize)]
struct Activity {
    actor: String,
    kind: Kind,
    beats: VecDeque<Beat>,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Stage {
    pub frame: u64,
    pub inventory: Vec<String>,
    /// Whether a script has given control back to the player.
    pub is_action_done: bool,
    /// How many beats there have been.
    pub serial: u64,
    activities: Vec<Activity>,
}

impl Stage {
    pub fn tell(&self, what: impl Display) {
        println!("[frame {}] {what}", self.frame);
    }

    pub fn walk(&mut self, actor: &str, target: &str) {
        let (text, end) = (format!("{actor} walks to {target}"), format!("arrived_{actor}"));
        self.add(actor, Kind::Walk, Some(text), FRAMES_PER_WALK, Some(end));
    }

    pub fn say(&mut self, actor: &str, lines: &[String]) {
        // A dialogue that runs into a speech ends with it, or its signal would be taken for that one's.
        if let Some(beat) = self.last_speech(actor).filter(|beat| beat.is_dialogue) {
            beat.signal = None;
        }
        for line in lines {
            self.add(actor, Kind::Speech, Some(format!("{actor}: {line}")), FRAMES_PER_LINE, None);
        }
        self.add(actor, Kind::Speech, None, 1, Some(format!("finishedspeaking_{actor}")));
    }

    pub fn talk(&mut self, actor: &str) {
        let text = format!("a dialogue with {actor} begins");
        let end = format!("finishedspeaking_{actor}");
        self.add(actor, Kind::Speech, Some(text), FRAMES_PER_LINE, Some(end));
        if let Some(beat) = self.last_speech(actor) {
            beat.is_dialogue = true;
        }
    }

    pub fn animate(&mut self, actor: &str, name: &str) {
        let text = format!("{actor} plays the animation {name}");
        let end = format!("finishedanimation_{actor}");
        self.add(actor, Kind::Animation, Some(text), FRAMES_PER_ANIMATION, Some(end));
    }

    /// What the actor was doing still comes to its end, so that no script waits for it in vain.
    pub fn remove(&self, actor: &str) {
        self.tell(format_args!("{actor} is removed"));
    }

    pub fn pick_up(&mut self, item: String) {
        if !self.inventory.contains(&item) {
            self.tell(format_args!("{item} goes into the inventory"));
            self.inventory.push(item);
        }
    }

    fn activity(&mut self, actor: &str, kind: Kind) -> Option<&mut Activity> {
        self.activities.iter_mut().find(|it| it.actor == actor && it.kind == kind)
    }

    fn last_speech(&mut self, actor: &str) -> Option<&mut Beat> {
        self.activity(actor, Kind::Speech)?.beats.back_mut()
    }

    fn add(
        &mut self,
        actor: &str,
        kind: Kind,
        text: Option<String>,
        frames: u32,
        signal: Option<String>,
    ) {
        self.serial += 1;
        let mut beat = Beat { text, frames, signal, is_dialogue: false, serial: self.serial };
        match self.activity(actor, kind) {
            Some(activity) => activity.beats.push_back(beat),
            None => {
                beat.text.take().inspect(|text| self.tell(text));
                self.activities.push(Activity { actor: actor.into(), kind, beats: [beat].into() });
            }
        }
    }

    /// Plays one frame, and gives the signals of what has ended in it.
    pub fn step(&mut self) -> Vec<String> {
        self.frame += 1;
        let (mut texts, mut signals) = (Vec::new(), Vec::new());
        self.activities.retain_mut(|activity| {
            let beats = &mut activity.beats;
            beats[0].frames -= 1;
            if beats[0].frames == 0 {
                signals.extend(beats.pop_front().and_then(|beat| beat.signal));
                texts.extend(beats.front_mut().and_then(|beat| beat.text.take()));
            }
            !beats.is_empty()
        });
        signals.iter().for_each(|signal| self.tell(format_args!("signal {signal}")));
        texts.iter().for_each(|text| self.tell(text));
        signals
    }

    /// Whether all that was asked for up to beat `serial` is over.
    pub fn has_played(&self, serial: u64) -> bool {
        self.activities.iter().all(|it| it.beats[0].serial > serial)
    }

    /// Whether it can be played. One from a save may have been edited.
    pub fn is_whole(&self) -> bool {
        let is_playable =
            |it: &Activity| !it.beats.is_empty() && it.beats.iter().all(|beat| beat.frames > 0);
        self.activities.iter().all(is_playable) && self.frame.max(self.serial) < u64::MAX / 2
    }

    pub fn is_still(&self) -> bool {
        self.activities.is_empty()
    }

    pub fn will_raise(&self, signal: &str) -> bool {
        let mut beats = self.activities.iter().flat_map(|activity| &activity.beats);
        beats.any(|beat| beat.signal.as_deref() == Some(signal))
    }
}
