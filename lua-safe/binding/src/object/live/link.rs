//! The places of a part, and keeping them alike.

use super::parents::{change, look};
use super::shape::{Item, Key, Shape};
use super::site::Site;
use crate::borrow::{after_write_to, before_write};
use crate::raw::{Instance, Loose, Mark, Reach, Refusal, Tie, Walk};
use crate::{Result, Scope};
use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A part keeps a clone of a value with at most this many heap bytes, in case the host removes it.
const MOST_KEPT_BYTES: usize = 256;

/// What is known of a value from the last look at it.
pub(super) struct Seen {
    pub(super) print: u64,
    copy: Option<Loose>,
}

fn fingerprint(shape: &Shape, value: &dyn Any) -> Walk {
    let mut walk = Walk::new(Reach::Print);
    (shape.walk)(value, &mut walk);
    walk
}

pub(super) fn print_of((value, shape): Item<'_>) -> u64 {
    fingerprint(shape, value).print
}

impl Seen {
    pub(super) fn new((value, shape): Item<'_>) -> Seen {
        let walk = fingerprint(shape, value);
        let is_small = walk.is_complete() && walk.bytes + size_of_val(value) <= MOST_KEPT_BYTES;
        // The copy's references would look like the host's, and make `Arc::get_mut` fail.
        let has_no_pointers = || {
            let mut walk = Walk::new(Reach::Deep);
            (shape.walk)(value, &mut walk);
            walk.pointers == 0
        };
        Seen {
            print: walk.print,
            copy: (is_small && has_no_pointers()).then(|| (shape.copy)(value)),
        }
    }
}

struct Places {
    /// Where the part is read from, while it has a parent.
    site: Site,
    seen: Seen,
    /// The length of its list when it was last found there.
    list_len: usize,
    /// The other places, by the address of their parent. Each is checked before it is used.
    others: BTreeMap<(usize, Key), Site>,
    /// The fingerprint of what is in those.
    others_print: u64,
    /// A clone that a call has written to, and that has yet to be stored.
    written: Option<Loose>,
}

pub(super) struct Link {
    pub(super) shape: &'static Shape,
    places: Mutex<Places>,
}

pub(super) fn link_of(part: Instance<'_>) -> Option<Arc<Link>> {
    (part.tie()? as Arc<dyn Any + Send + Sync>).downcast().ok()
}

impl Link {
    pub(super) fn new(shape: &'static Shape, site: Site) -> Arc<Link> {
        let seen = Seen { print: 0, copy: None };
        let places = Places {
            site,
            seen,
            list_len: 0,
            others: BTreeMap::new(),
            others_print: 0,
            written: None,
        };
        Arc::new(Link { shape, places: Mutex::new(places) })
    }

    fn places(&self) -> MutexGuard<'_, Places> {
        self.places.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many places it has beside the one that it is read from.
    pub(super) fn other_places(&self) -> usize {
        self.places().others.len()
    }

    /// The key that it is read from, and the parents' addresses and the keys of its other places.
    #[cfg(feature = "snapshot")]
    pub(super) fn keys(&self) -> (Key, Vec<(usize, Key)>) {
        let places = self.places();
        (places.site.spot.key.clone(), places.others.keys().cloned().collect())
    }

    fn is_read_from(&self, part: Instance<'_>, parent: Instance<'_>, key: &Key) -> bool {
        part.is_part_of(parent) && self.places().site.spot.key == *key
    }

    /// Whether the value at `site`, which has the fingerprint `print`, is still this part's.
    pub(super) fn is_at(
        &self,
        part: Instance<'_>,
        parent: Instance<'_>,
        site: &Site,
        print: u64,
    ) -> bool {
        let is_read_from = self.is_read_from(part, parent, &site.spot.key);
        let places = self.places();
        match is_read_from {
            true => {
                places.seen.print == print
                    || (site.holder.list().is_none() && places.others.is_empty())
            }
            false => {
                places.others_print == print
                    && places.others.contains_key(&(parent.address(), site.spot.key.clone()))
            }
        }
    }

    /// From now on `part` is read from `site`, which has its value. Its old place stays one of its
    /// places. Says whether that could be done.
    pub(super) fn settle<'s>(
        self: &Arc<Self>,
        s: &mut Scope<'s>,
        part: Instance<'s>,
        parent: Instance<'s>,
        site: &Site,
    ) -> Result<bool> {
        if self.is_read_from(part, parent, &site.spot.key) {
            return Ok(true);
        }
        let read = |whole: &dyn Any| {
            let item = site
                .get(whole)
                .filter(|(_, shape)| (shape.rust_type)() == (self.shape.rust_type)())?;
            Some((Seen::new(item), site.holder.list().map_or(0, |list| list.len(whole))))
        };
        let Some((seen, list_len)) = look(s, parent, site.holder.class(), read)? else {
            return Ok(false);
        };
        let earlier = s.frame.holder_of(part)?;
        if let Some(earlier) = earlier {
            s.note_holder(earlier)?;
            self.prune(s)?;
        }
        if !s.frame.move_into(part, parent, Arc::clone(self) as _)? {
            return Ok(false);
        }
        let mut places = self.places();
        let old_site = std::mem::replace(&mut places.site, site.clone());
        if let Some(earlier) = earlier {
            places.others.insert((earlier.address(), old_site.spot.key.clone()), old_site);
        }
        places.others.remove(&(parent.address(), site.spot.key.clone()));
        (places.others_print, places.list_len) = (seen.print, list_len);
        places.seen = seen;
        Ok(true)
    }

    /// Now and then, forgets the places whose parents have been collected.
    fn prune(&self, s: &mut Scope<'_>) -> Result<()> {
        let count = self.places().others.len();
        if count >= 64 && count.is_power_of_two() {
            let all: Vec<_> = self.places().others.keys().cloned().collect();
            s.charge(count)?;
            for place in all {
                if s.scope().holder_at(place.0)?.is_none() {
                    self.places().others.remove(&place);
                }
            }
        }
        Ok(())
    }

    /// The parent of another place, if that still has this part's value.
    fn check_other<'s>(
        &self,
        s: &mut Scope<'s>,
        part: Instance<'_>,
        address: usize,
        site: &Site,
    ) -> Result<Option<Instance<'s>>> {
        s.charge(16)?;
        let Some(parent) = s.holder_at(address)? else { return Ok(None) };
        if s.remembered(parent, &site.spot.key)? != Some(part) {
            return Ok(None);
        }
        let print = match s
            .frame
            .with_value(parent, site.holder.class(), |whole| site.get(whole).map(print_of))
        {
            Ok(print) => print,
            Err(refused) => match refused.reason {
                Refusal::Gone | Refusal::OwnerGone | Refusal::NotInWorld | Refusal::Lost => None,
                _ => look(s, parent, site.holder.class(), |whole| site.get(whole).map(print_of))?,
            },
        };
        Ok((print == Some(self.places().others_print)).then_some(parent))
    }

    /// `key` of `parent` is no longer a place of `part`. `old` is the value that was there.
    pub(super) fn leave(
        self: &Arc<Self>,
        s: &mut Scope<'_>,
        part: Instance<'_>,
        parent: Instance<'_>,
        key: &Key,
        old: Loose,
    ) -> Result<()> {
        if !self.is_read_from(part, parent, key) {
            self.places().others.remove(&(parent.address(), key.clone()));
            return Ok(());
        }
        if !s.frame.move_out(part, old) {
            return Ok(());
        }
        loop {
            let Some(((address, _), site)) = self.places().others.pop_last() else { break };
            let mut s = s.scope();
            if let Some(other) = self.check_other(&mut s, part, address, &site)?
                && self.settle(&mut s, part, other, &site)?
            {
                return Ok(());
            }
        }
        s.frame.measure(part, 0).map(drop)
    }

    /// The item at `from` of a list has been shifted to `to`.
    pub(super) fn shift(&self, part: Instance<'_>, list: Instance<'_>, from: &Key, to: Site) {
        let is_read_from = self.is_read_from(part, list, from);
        let mut places = self.places();
        if is_read_from {
            places.site = to;
        } else if places.others.remove(&(list.address(), from.clone())).is_some() {
            places.others.insert((list.address(), to.spot.key.clone()), to);
        }
    }
}

/// What has become of a value that is not in its place.
enum Fate {
    Moved(usize),
    Removed,
    /// Its list is shorter, but it may also have changed.
    PerhapsRemoved,
    Unknown,
}

impl Link {
    fn fate(&self, whole: &dyn Any) -> Fate {
        if self.find(whole).is_some() {
            return Fate::Unknown;
        }
        let places = self.places();
        let len = places.site.holder.list().map_or(0, |list| list.len(whole));
        let mut found = (0..len).filter(|index| {
            places.site.at(*index).get(whole).map(print_of) == Some(places.seen.print)
        });
        match (found.next(), found.next()) {
            (Some(index), None) if places.site.spot.key.index() != Some(index) => {
                Fate::Moved(index)
            }
            (None, _) if len == 0 => Fate::Removed,
            (None, _) if len < places.list_len => Fate::PerhapsRemoved,
            _ => Fate::Unknown,
        }
    }
}

impl Tie for Link {
    #[cfg(feature = "snapshot")]
    fn duplicate(&self) -> Arc<dyn Tie> {
        let copy = |value: &Option<Loose>| value.as_deref().map(|value| (self.shape.copy)(value));
        let own = self.places();
        let places = Places {
            site: own.site.clone(),
            seen: Seen { print: own.seen.print, copy: copy(&own.seen.copy) },
            others: own.others.clone(),
            written: copy(&own.written),
            ..*own
        };
        Arc::new(Link { shape: self.shape, places: Mutex::new(places) })
    }

    fn parent_type(&self) -> Option<TypeId> {
        self.places().site.holder.class()
    }

    fn find<'a>(&self, parent: &'a dyn Any) -> Option<&'a dyn Any> {
        let mut places = self.places();
        let item = places
            .site
            .get(parent)
            .filter(|(_, shape)| (shape.rust_type)() == (self.shape.rust_type)())?;
        if let Some(len) = places.site.holder.list().map(|list| list.len(parent)) {
            if print_of(item) != places.seen.print {
                return None;
            }
            places.list_len = len;
        }
        Some(item.0)
    }

    fn find_mut<'a>(&self, parent: &'a mut dyn Any) -> Option<&'a mut dyn Any> {
        self.find(parent)?;
        let mut places = self.places();
        places.written = None;
        places.site.get_mut(parent)
    }

    fn saw_write(&self, value: &dyn Any) {
        self.places().seen = Seen::new((value, self.shape));
    }

    fn copy(&self, value: &dyn Any) -> Loose {
        let mut copy = (self.shape.copy)(value);
        (self.shape.keep_room)(&mut *copy, value);
        copy
    }

    fn saw_copy_written(&self, copy: Loose) {
        self.places().written = Some(copy);
    }

    fn walk(&self, value: &dyn Any, walk: &mut Walk) {
        (self.shape.walk)(value, walk);
    }

    fn recover(&self, s: &mut Scope<'_>, part: u32) -> Result<bool> {
        let part = s.frame.instance(part).expect("a part is an object");
        let Some(parent) = s.frame.holder_of(part)? else { return Ok(false) };
        let site = self.places().site.clone();
        let fate = match s.frame.with_value(parent, site.holder.class(), |whole| self.fate(whole)) {
            Ok(fate) => fate,
            Err(refused) if refused.reason == Refusal::Lost => {
                return s.recover_part(parent.root());
            }
            Err(_) => return Ok(false),
        };
        let searched = self.places().list_len;
        s.charge(searched)?;
        match fate {
            Fate::Unknown => return Ok(false),
            Fate::Moved(index) => self.places().site = site.at(index),
            Fate::Removed | Fate::PerhapsRemoved => {
                let Some(copy) = self.places().seen.copy.take() else { return Ok(false) };
                if !s.frame.move_out(part, copy) {
                    return Ok(false);
                }
                self.places().others.clear();
                part.mark(Mark::ReadOnly, matches!(fate, Fate::PerhapsRemoved));
            }
        }
        if s.remembered(parent, &site.spot.key)? == Some(part) {
            s.remember(parent, &site.spot.key, None)?;
        }
        if let Fate::Moved(index) = fate {
            let value = s.local_of(part)?;
            s.remember(parent, &Key::at(index), Some(value))?;
        }
        Ok(true)
    }

    fn spread(&self, s: &mut Scope<'_>, part: u32, is_done: bool) -> Result<()> {
        let part = s.frame.instance(part).expect("a part is an object");
        if !is_done {
            self.places().others.clear();
            return Ok(());
        }
        let written = self.places().written.take();
        if let Some(mut written) = written {
            change(s, part, None, |value| (self.shape.swap)(value, &mut *written))?;
        }
        let others = self.places().others.clone();
        for (place, site) in others {
            let s = &mut *s.scope();
            let Some(parent) = self.check_other(s, part, place.0, &site)? else {
                self.places().others.remove(&place);
                continue;
            };
            let (mut copy, bytes) = look(s, part, None, |value| {
                let mut walk = Walk::new(Reach::Deep);
                self.walk(value, &mut walk);
                (self.copy(value), walk.bytes)
            })?;
            before_write(s, parent)?;
            s.frame.count_copy(bytes)?;
            change(s, parent, site.holder.class(), |whole| {
                let value =
                    site.get_mut(whole).filter(|value| (**value).type_id() == (*copy).type_id());
                value.into_iter().for_each(|value| (self.shape.swap)(value, &mut *copy));
            })?;
            after_write_to(s, parent)?;
        }
        let mut places = self.places();
        places.others_print = places.seen.print;
        Ok(())
    }
}
