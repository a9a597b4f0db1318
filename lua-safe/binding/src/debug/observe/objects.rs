//! What a debugger shows of an object.

use crate::raw::{Note, Place};
use crate::{Function, Local, Result, Scope, Table, Type, Value};

impl<'s> Scope<'s> {
    /// The function that the class of an object has for `event`, such as `__len`.
    fn class_function(
        &mut self,
        object: Local<'_>,
        event: &str,
    ) -> Result<Option<Local<'s, Function>>> {
        let Some(class) = self.frame.class_of(self.frame.place(object)?) else { return Ok(None) };
        self.raw_get(class.kept_metatable(), event)
    }

    /// For a collection in a field, what `#` gives. For any other value, 0.
    #[doc(hidden)]
    pub fn collection_length(&mut self, object: Local<'_>) -> Result<usize> {
        let s = &mut *self.scope();
        match s.class_function(object, "__next")?.and(s.class_function(object, "__len")?) {
            Some(length) => s.call(length, object),
            None => Ok(0),
        }
    }

    /// The keys that an object can be indexed with to get its data: the names of its fields and
    /// properties, those that scripts have added, and up to `most` of the keys that it iterates.
    #[doc(hidden)]
    pub fn object_keys(&mut self, object: Local<'_>, most: usize) -> Result<Vec<Value>> {
        let s = &mut *self.scope();
        let object: Local = s.read(object)?;
        let Some(instance) = s.frame.instance(object.index) else { return Ok(Vec::new()) };
        let (lineage, mut keys) = (Vec::from_iter(instance.class().lineage()), Vec::new());
        for member in lineage.iter().rev().flat_map(|class| class.properties()) {
            let name = Value::String(member.property.name.clone().into());
            if member.property.getter.is_some() || member.projection().is_some() {
                keys.push(name);
            }
        }
        if s.frame.push_note(instance, Note::Fields)? {
            let fields: Local<Table> = s.pin_top();
            let mut entries = s.entries(fields);
            while let Some((key, _)) = s.scope().next::<Value, Local>(&mut entries)? {
                keys.push(key);
            }
        }
        let has_index = lineage.iter().any(|class| class.behaviour.index.is_some());
        let (next, state, mut key): (Local, Local, Value) =
            match (s.class_function(object, "__next")?, s.class_function(object, "__pairs")?) {
                (Some(next), _) => (next.any(), object, Value::Nil),
                (_, Some(pairs)) if has_index => s.call(pairs, object)?,
                _ => return Ok(keys),
            };
        // A function of a script is not for a debugger to call.
        if s.type_of(next)? != Type::Function
            || s.frame.is_script_function(Place::Slot(next.index))?
        {
            return Ok(keys);
        }
        let next: Local<Function> = s.read(next)?;
        for _ in 0..most {
            key = s.call(next, (state, &key))?;
            if matches!(key, Value::Nil) {
                break;
            }
            keys.push(key.clone());
        }
        Ok(keys)
    }
}
