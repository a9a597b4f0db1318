//! Whose a function is, whom the running code acts for, and the time that each owner uses.

use crate::api::{Api, LuaType};
use crate::raw::Place;
use crate::{
    Budget, Error, FromLua, Function, Handle, Local, Owner, Result, Scope, Table, ToLua, Type,
};
use std::time::Duration;

/// # Owners
///
/// Every function written in Lua has an [`Owner`]: the game, or the mod whose code or environment
/// compiled it. A mod's function acts for that mod. The game's functions and native ones act for
/// whoever calls them, also through a tail call. A coroutine acts for whoever created it.
///
/// ```
/// use lua_safe::{Budget, Chunk, Lua, Owner, Scope};
///
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// let env = s.create_environment()?;
/// let owner = s.create_owner(env)?;
/// s.register_in(env, "who", |s: &mut Scope| s.acting_owner())?;
/// assert_eq!(s.eval::<Owner>(Chunk::new("return who()").environment(env))?, owner);
///
/// s.set_budget_of(owner, Budget::Work(100_000))?;
/// let error = s.run(Chunk::new("while true do end").environment(env)).unwrap_err();
/// assert_eq!(error.owner(), Some(owner));
/// # Ok::<(), lua_safe::Error>(())
/// ```
impl<'s> Scope<'s> {
    /// The owner of an environment, which is made if the table has none yet. From then on, a
    /// function of the game that is given the table as its environment becomes that owner's.
    pub fn create_owner(&mut self, environment: impl Handle<Kind = Table>) -> Result<Owner> {
        let environment = self.frame.place(environment)?;
        self.restoring_top(|s, _| s.frame.create_owner(environment))
    }

    /// The owner of an environment, also once it is closed. That of the globals is the game.
    pub fn owner_of_environment(
        &mut self,
        environment: impl Handle<Kind = Table>,
    ) -> Result<Option<Owner>> {
        let environment = self.frame.place(environment)?;
        Ok(self.frame.owner_of(environment))
    }

    /// An owner's environment, unless nothing has kept it from being collected.
    pub fn environment_of(&mut self, owner: Owner) -> Result<Option<Local<'s, Table>>> {
        self.frame.push_environment_of(owner)?;
        Ok(self.pin_table())
    }

    /// Whose a function is. A native one is the game's.
    #[inline]
    pub fn owner_of(&mut self, function: impl Handle<Kind = Function>) -> Result<Owner> {
        let function = self.frame.place(function)?;
        Ok(self.frame.owner_of(function).unwrap_or(Owner::GAME))
    }

    /// Whom the running code acts for. In a callback that is the mod that has called it, directly
    /// or through the game's functions.
    #[inline]
    pub fn acting_owner(&self) -> Owner {
        self.frame.state().meter.ledger.acting()
    }

    /// Runs `work` for `owner`, [as one call](Self::as_one_call). What it uses is that owner's, and
    /// so is what the game's functions use that it calls.
    pub fn acting_for<R>(
        &mut self,
        owner: Owner,
        work: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        self.as_one_call(|s| s.switched_to(owner, work))
    }

    /// Ends a mod's code for good. A call of one of its functions is an error that names it, and so
    /// is the return into one that is running or suspended. A function that someone still holds no
    /// longer keeps the mod's variables from being collected. What it made with `Class:new()` is
    /// left to the collector.
    pub fn close_owner(&mut self, owner: Owner) -> Result<()> {
        self.frame.close_owner(owner)?;
        self.sweep_anchors()
    }

    /// Whether [`close_owner`](Self::close_owner) has ended it.
    #[inline]
    pub fn is_owner_closed(&self, owner: Owner) -> bool {
        self.frame.is_owner_closed(owner)
    }

    /// Gives an owner the name that messages call it by.
    pub fn set_owner_name(&mut self, owner: Owner, name: &str) -> Result<()> {
        self.frame.name_owner(owner, name)
    }

    /// The name that messages call an owner by, if it has been given one.
    pub fn owner_name(&self, owner: Owner) -> Option<String> {
        self.frame.owner_name(owner)
    }

    /// Sets what one owner may use in each call from the host, beside the
    /// [budget of the whole call](Self::set_budget).
    ///
    /// When it is used up, the owner's code fails with [`TimeLimit`](crate::ErrorKind::TimeLimit)
    /// for the rest of that call. Its own `pcall` does not catch it. It ends the nearest handler of
    /// the engine, [`resume`](Self::resume), [`acting_for`](Self::acting_for), or `pcall` or call
    /// of the host that acts for another owner, and the others go on.
    ///
    /// If a mod's budget is used up by short calls from another mod that has one, and that has
    /// been running for half that time, it is the caller that fails. In the engine's handlers and
    /// tasks, a function that uses it up in one long call is switched off for its caller.
    pub fn set_budget_of(&mut self, owner: Owner, budget: impl Into<Option<Budget>>) -> Result<()> {
        self.frame.check_owner(owner)?;
        self.frame.state().meter.set_budget_of(owner, budget.into());
        Ok(())
    }

    /// What one owner may use in each call from the host.
    pub fn budget_of(&self, owner: Owner) -> Option<Budget> {
        self.frame.check_owner(owner).ok()?;
        self.frame.state().meter.budget_of(owner)
    }

    /// Whether an owner has passed its budget in the host's call that is going on.
    #[inline]
    pub fn is_over_budget(&self, owner: Owner) -> bool {
        self.is_in_call() && self.frame.state().meter.is_over(owner)
    }

    /// All the time on the wall clock for which code has acted for an owner.
    ///
    /// A short call of the game's does not read the clock, so the game's own figure lacks up to
    /// 16,384 units of work at each end of a call.
    pub fn time_of(&self, owner: Owner) -> Duration {
        self.usage_of(owner).1
    }

    /// All the units of work that code has done for an owner.
    pub fn work_of(&self, owner: Owner) -> u64 {
        self.usage_of(owner).0
    }

    fn usage_of(&self, owner: Owner) -> (u64, Duration) {
        if self.frame.check_owner(owner).is_err() {
            return (0, Duration::ZERO);
        }
        let usage = self.frame.state().meter.usage_of(owner, self.frame.fuel(), self.is_in_call());
        (usage.work, usage.time)
    }

    #[inline]
    fn is_in_call(&self) -> bool {
        !self.frame.is_outermost() || self.frame.state().meter.is_grouped.get()
    }

    /// Pins the value on top if it is a table, and pops it otherwise.
    fn pin_table(&mut self) -> Option<Local<'s, Table>> {
        if self.frame.type_of(Place::Slot(self.frame.top() - 1)) == Type::Table {
            return Some(self.pin_top());
        }
        self.frame.pop(1);
        None
    }
}

/// What the engine needs to know of its callers.
#[doc(hidden)]
impl<'s> Scope<'s> {
    /// The error of the last call through [`create_pcall_as`](Self::create_pcall_as) that failed,
    /// if it was an owner's budget that ended it.
    pub fn take_overrun(&mut self) -> Option<Error> {
        self.frame.take_overrun()
    }

    /// Takes one of the errors for an owner's budget that the `pcall` of another has caught.
    pub fn take_caught_overrun(&mut self) -> Option<Error> {
        let first = self.frame.state().failures.caught_overruns.borrow_mut().pop();
        first.map(|(_, error)| error)
    }

    /// Whether a value is written out in the arguments of a call that a function of the game is
    /// making, above the innermost function of a mod.
    pub fn is_games_literal(&mut self, value: impl Handle) -> Result<bool> {
        let value = self.frame.place(value)?;
        self.frame.is_games_literal(value)
    }

    /// Whom the code acted for that threw the last error, even one that skips message handlers.
    pub fn last_thrower(&self) -> Owner {
        self.frame.thrower()
    }

    /// The environment of the nearest running function of the game's that was given a table of no
    /// owner, as by `setfenv`. A mod's function and a call as an owner start without one.
    pub fn plain_environment(&mut self) -> Result<Option<Local<'s, Table>>> {
        self.frame.push_plain_environment(None)?;
        Ok(self.pin_table())
    }

    /// The environment of a function of the game's, if it was given a table of no owner.
    pub fn plain_environment_of(
        &mut self,
        function: impl Handle<Kind = Function>,
    ) -> Result<Option<Local<'s, Table>>> {
        let function = self.frame.place(function)?;
        self.frame.push_plain_environment(Some(function))?;
        Ok(self.pin_table())
    }

    /// Says that a compiled chunk or a table is the engine's own, which no snapshot holds. A task is
    /// never preempted in such code, and its upvalues lose their names, as do its locals if it has no
    /// lines. Using such a table as a key changes no order of `pairs` in the scripts' tables.
    pub fn make_private(&mut self, value: impl Handle) -> Result<()> {
        let value = self.frame.place(value)?;
        self.frame.make_private(value)
    }

    /// Sets to `true` each entry of `set` whose key is a table or a function that was made after
    /// `than`. Its time grows with the number of objects that have been made since.
    pub fn flag_newer(
        &mut self,
        set: impl Handle<Kind = Table>,
        than: impl Handle<Kind = Table>,
    ) -> Result<()> {
        let (set, than) = (self.frame.place(set)?, self.frame.place(than)?);
        self.frame.flag_newer(set, than)
    }

    /// Hashes of a function's code, and of the name that it is defined under. They are the same on
    /// every platform, and wherever in a file it stands. What it lacks, as a callback does, gives 0.
    pub fn function_hashes(
        &mut self,
        function: impl Handle<Kind = Function>,
    ) -> Result<(u32, u32)> {
        let function = self.frame.place(function)?;
        self.charge(64)?;
        Ok(self.frame.function_hashes(function))
    }

    /// Where an owner's `math.random` stands: four words, and the seed for mods that are yet to come.
    pub fn random_state(&self, owner: Owner) -> Result<[u64; 5]> {
        self.frame.random_state(owner)
    }

    /// Makes an owner's `math.random` go on from there. The seed counts only for the game.
    pub fn set_random_state(&mut self, owner: Owner, state: [u64; 5]) -> Result<()> {
        self.frame.set_random_state(owner, state)
    }

    /// Lets [`find_receiver`](Self::find_receiver) find the calls that have this table as their
    /// first argument. A tail call out of one keeps its frame, up to three in a row.
    pub fn mark_receiver(&mut self, table: impl Handle<Kind = Table>) -> Result<()> {
        let table = self.frame.place(table)?;
        self.frame.mark_receiver(table)
    }

    /// Shows `look` the function and the receiver of each such call that is running, from the
    /// innermost to the nearest call as an owner or start of a task, until it has an answer.
    pub fn find_receiver<T>(
        &mut self,
        mut look: impl FnMut(&mut Self, Local<'s, Function>, Local<'s, Table>) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mut skipped = 0;
        while let Some(next) = self.frame.push_receiver(skipped)? {
            let receiver: Local<Table> = self.pin_top();
            let function = Local::at(&self.frame, receiver.index - 1);
            if let Some(found) = look(self, function, receiver)? {
                return Ok(Some(found));
            }
            skipped = next;
        }
        Ok(None)
    }
}

/// As its [index](Owner::index).
impl ToLua for Owner {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.create(self.index())
    }

    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::Integer
    }
}

impl FromLua for Owner {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let owner = s.frame.state().meter.ledger.owner(s.read(value)?);
        match s.frame.check_owner(owner) {
            Ok(()) => Ok(owner),
            Err(_) => Err(Error::mismatch("an owner", owner.index())),
        }
    }

    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::Integer
    }
}
