//! How a snapshot describes the values that the core cannot make: what is named, callbacks, and objects.

use super::document::OwnerNumber;
use super::names::{Kind, Name};
use super::survey::Survey;
use super::wire::{Reader, Writer, damaged, refusal};
use crate::raw::{Form, Instance, Mark, Peek, Place, Scalar};
use crate::{Local, Owner, Result, Scope, Value};
use std::borrow::Cow;
use std::collections::HashMap;

const ENDS: [Form; 3] = [Form::Deleted, Form::Taken, Form::Despawned];

/// What has made the bytes of an object.
#[derive(Clone, Copy)]
pub(super) enum Maker<'a> {
    /// The codec of its class.
    Codec,
    /// The ids of this class.
    Ids(&'a str),
    /// The part with this name.
    Part(&'a str),
}

/// The number of a parent among the external values, and a key in it.
pub(super) type Position = (u32, Value);

pub(super) enum External<'a> {
    Named(OwnerNumber, Name<'a>),
    /// A function of a closed mod.
    Gone,
    Ended {
        class: &'a str,
        end: Form,
    },
    /// A field of an object, or an item of a collection. It is read from the first of its places.
    Inside {
        class: &'a str,
        places: Vec<Position>,
    },
    Encoded(Encoded<'a>),
}

pub(super) struct Encoded<'a> {
    /// Empty for a callback.
    pub(super) class: &'a str,
    pub(super) maker: Maker<'a>,
    pub(super) data: Cow<'a, [u8]>,
    pub(super) payer: OwnerNumber,
    pub(super) is_read_only: bool,
    /// The property that it is a copy of, and that writes to it go back to.
    pub(super) origin: Option<(u32, &'a str)>,
}

fn peek(key: &Value) -> Peek<'_> {
    match key {
        Value::Boolean(is) => Peek::Scalar(Scalar::Boolean(*is)),
        Value::Number(number) => Peek::Scalar(Scalar::Number(*number)),
        Value::String(text) => Peek::Bytes(text),
        _ => Peek::Other,
    }
}

fn key(peek: Peek<'_>) -> Value {
    match peek {
        Peek::Scalar(scalar) => Value::from_scalar(scalar),
        Peek::Bytes(text) => Value::String(text.to_vec()),
        Peek::Other => Value::Nil,
    }
}

impl<'a> External<'a> {
    /// The number of the object that it lies in, or is a copy of a property of.
    pub(super) fn parent(&self) -> Option<u32> {
        match self {
            External::Inside { places, .. } => places.first().map(|(parent, _)| *parent),
            External::Encoded(it) => it.origin.map(|(parent, _)| parent),
            _ => None,
        }
    }

    pub(super) fn write(&self, out: &mut Writer) {
        match self {
            External::Named(owner, name) => {
                out.byte(0);
                out.count(*owner);
                name.write(out);
            }
            External::Gone => out.byte(1),
            External::Ended { class, end } => {
                out.byte(2);
                out.run(class);
                out.count(ENDS.iter().position(|it| it == end).unwrap_or(0));
            }
            External::Inside { class, places } => {
                out.byte(3);
                out.run(class);
                out.list(places, |out, (parent, key)| {
                    out.count(*parent);
                    out.value(peek(key));
                });
            }
            External::Encoded(it) => it.write(out),
        }
    }

    pub(super) fn read(data: &'a [u8]) -> Result<External<'a>> {
        let unknown = || damaged("one of the host's values is of no known kind");
        let mut data = Reader(data);
        let external = match data.byte()? {
            0 => External::Named(data.count()?, Name::read(&mut data)?),
            1 => External::Gone,
            2 => {
                let class = data.text()?;
                External::Ended {
                    class,
                    end: *ENDS.get(data.count::<usize>()?).ok_or_else(unknown)?,
                }
            }
            3 => {
                let class = data.text()?;
                External::Inside {
                    class,
                    places: data.list(|data| Ok((data.count()?, key(data.value()?))))?,
                }
            }
            4 => Encoded::read(Maker::Codec, &mut data)?,
            5 => Encoded::read(Maker::Ids(data.text()?), &mut data)?,
            6 => Encoded::read(Maker::Part(data.text()?), &mut data)?,
            _ => return Err(unknown()),
        };
        data.end().map(|()| external)
    }
}

impl<'a> Encoded<'a> {
    fn write(&self, out: &mut Writer) {
        let (kind, name) = match self.maker {
            Maker::Codec => (4, None),
            Maker::Ids(class) => (5, Some(class)),
            Maker::Part(name) => (6, Some(name)),
        };
        out.byte(kind);
        name.into_iter().for_each(|name| out.run(name));
        out.run(self.class);
        out.run(&self.data);
        out.count(self.payer);
        out.byte(self.is_read_only.into());
        out.list(self.origin, |out, (parent, property)| {
            out.count(parent);
            out.run(property);
        });
    }

    fn read(maker: Maker<'a>, data: &mut Reader<'a>) -> Result<External<'a>> {
        Ok(External::Encoded(Encoded {
            maker,
            class: data.text()?,
            data: data.run()?.into(),
            payer: data.count()?,
            is_read_only: data.byte()? != 0,
            origin: data.list(|data| Ok((data.count()?, data.text()?)))?.pop(),
        }))
    }
}

/// What the description of one value needs to know of the others.
pub(super) struct Describer<'a, 's> {
    pub(super) survey: &'a Survey<'s>,
    /// The number of each external value, by its address.
    pub(super) numbers: HashMap<usize, u32>,
}

impl<'a> Describer<'a, '_> {
    /// `None` for a callback that has no name, or an object that has no codec.
    pub(super) fn describe<'s: 'a>(
        &self,
        s: &mut Scope<'s>,
        value: Local<'s>,
        payer: Owner,
        mut number: impl FnMut(Owner) -> OwnerNumber,
    ) -> Result<Option<External<'a>>> {
        let object = s.frame.instance(value.index);
        let class = object.map_or("", |object| &object.class().behaviour.name);
        if let Some(end) = object.and_then(Instance::end) {
            return Ok(Some(External::Ended { class, end }));
        }
        if let Some((owner, name)) = self.survey.catalog.name_of(s.address(value)?) {
            return Ok(Some(match name.kind == Kind::Gone || s.is_owner_closed(*owner) {
                true => External::Gone,
                false => External::Named(number(*owner), name.clone()),
            }));
        }
        let origin = object.map(|object| s.origin_of(object)).transpose()?.flatten();
        let origin = origin
            .map(|(parent, name)| self.number_of(s, parent).map(|it| (it, name)))
            .transpose()?;
        match (object, origin) {
            (Some(view), Some((parent, name))) if view.form() == Form::View => {
                let places = vec![(parent, Value::String(name.into()))];
                return Ok(Some(External::Inside { class, places }));
            }
            (Some(part), _) if part.is_inside() => return self.describe_part(s, part).map(Some),
            _ => {}
        }
        let Some((maker, data)) = self.encode(s, value, object)? else { return Ok(None) };
        let payer = number(if s.is_owner_closed(payer) { Owner::GAME } else { payer });
        let is_read_only = object.is_some_and(|object| object.is(Mark::ReadOnly));
        let data = data.into();
        Ok(Some(External::Encoded(Encoded { class, maker, data, payer, is_read_only, origin })))
    }

    fn number_of(&self, s: &Scope<'_>, parent: Local<'_>) -> Result<u32> {
        let number = self.numbers.get(&s.address(parent)?);
        number.copied().ok_or_else(|| refusal("it has moved while the snapshot was being written"))
    }

    fn describe_part<'s: 'a>(&self, s: &mut Scope<'s>, part: Instance<'s>) -> Result<External<'a>> {
        let class = &part.class().behaviour.name;
        let is_for_checksum = self.survey.export.is_for_checksum();
        let is_gone = !is_for_checksum && (s.is_part_lost(part) || !s.may_be_alive(part));
        let Some((parent, key)) = s.position_of_part(part)?.filter(|_| !is_gone) else {
            return Ok(External::Ended { class, end: Form::Despawned });
        };
        let mut places = vec![(self.number_of(s, parent)?, s.read(key)?)];
        if !is_for_checksum {
            s.for_other_positions(part, |s, (parent, key)| {
                places.extend(self.number_of(s, parent).ok().zip(Some(s.read(key)?)));
                Ok(())
            })?;
            places[1..].sort_by_key(|(parent, _)| *parent);
        }
        Ok(External::Inside { class, places })
    }

    fn encode(
        &self,
        s: &mut Scope<'_>,
        value: Local<'_>,
        object: Option<Instance<'_>>,
    ) -> Result<Option<(Maker<'a>, Vec<u8>)>> {
        let setup = &*self.survey.setup;
        let codec = object.and_then(|object| match object.is_script_owned() {
            true => setup.values.get(&object.class().behaviour.name).map(|it| (Maker::Codec, it)),
            false => object.class().lineage().find_map(|class| {
                let (class, codec) = setup.ids.get_key_value(&class.behaviour.name)?;
                Some((Maker::Ids(class), codec))
            }),
        });
        if let Some((maker, codec)) = codec {
            return (codec.write)(&mut s.scope(), value).map(|data| Some((maker, data)));
        }
        for (name, part) in &setup.parts {
            if let Some(data) = part.write_object(&mut s.scope(), value)? {
                return Ok(Some((Maker::Part(name), data)));
            }
        }
        Ok(None)
    }
}

/// What a value is that has no description, and what the host can do about it.
pub(super) fn obstacle(s: &mut Scope<'_>, value: Local<'_>) -> String {
    let Some(object) = s.frame.instance(value.index) else {
        return match s.frame.is_future(Place::Slot(value.index)) {
            true => "a pending future".into(),
            false => {
                "a Rust function that has no name, or has lost it to a later one; see `name_value`"
                    .into()
            }
        };
    };
    let behaviour = &object.class().behaviour;
    match &behaviour.name {
        _ if behaviour.as_table.is_some() => {
            "a collection that has been taken out of its object".into()
        }
        class if behaviour.is_class_value => format!("the second class that is called {class}"),
        class if object.is_script_owned() => {
            format!("an object of the class {class}, which has no codec; see `add_snapshot_class`")
        }
        class => format!(
            "one of the host's objects of the class {class}, which has no ids; see `add_snapshot_ids`"
        ),
    }
}
