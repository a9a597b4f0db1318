//! Visits to the value of a class that is a field or an item of another.

use crate::object::class::{Class, KeepRoom, UserData};
use crate::raw::{HeapSize, Reach, Walk};
use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::needs_drop;
use std::rc::Rc;

struct ClassWalks<T> {
    heap: Option<HeapSize<T>>,
    others: Vec<HeapSize<T>>,
    rooms: Vec<KeepRoom<T>>,
}

thread_local! {
    /// A `ClassWalks` for each class. They are made on first use, since a class may contain itself.
    static CLASS_WALKS: RefCell<BTreeMap<TypeId, Rc<dyn Any>>> = RefCell::default();
}

fn walks_of<T: UserData>() -> Rc<ClassWalks<T>> {
    let known = CLASS_WALKS.with_borrow(|all| all.get(&TypeId::of::<T>()).cloned());
    let walks = known.unwrap_or_else(|| {
        let Class { heap_size, other_walks, rooms, .. } = Class::new(T::NAME, T::declare);
        let walks: Rc<dyn Any> =
            Rc::new(ClassWalks { heap: heap_size, others: other_walks, rooms });
        CLASS_WALKS.with_borrow_mut(|all| all.insert(TypeId::of::<T>(), Rc::clone(&walks)));
        walks
    });
    walks.downcast().expect("it is stored under its type")
}

pub fn walk_class<T: UserData>(value: &T, walk: &mut Walk) {
    if walk.reach == Reach::Print || needs_drop::<T>() {
        let walks = walks_of::<T>();
        walks.heap.iter().chain(&walks.others).for_each(|visit| visit(value, walk));
    }
}

pub fn keep_room_of_class<T: UserData>(copy: &mut T, original: &T) {
    if needs_drop::<T>() {
        walks_of::<T>().rooms.iter().for_each(|keep| keep(copy, original));
    }
}
