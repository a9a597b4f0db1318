//! Entering the core under protection: calls, and the operations that can raise.

use super::boundary::{catch, check_not_aborting};
use super::error::{Error, Result};
use super::ffi::{self, Operands, Operation};
use super::frame::Frame;
use super::layout::Text;
use super::slots;
use super::state::meter::Entry;
use super::types::{Owner, Place, Scalar, Status};
use lua_sys as sys;
use std::ffi::{CStr, c_int};

/// What the compiler left on top.
pub(crate) enum Compiled {
    Function,
    Message(Status),
}

/// A command for the garbage collector.
#[derive(Clone, Copy)]
pub(crate) enum Collect {
    All,
    Step,
    SetPause(u32),
    SetStepMultiplier(u32),
}

impl Frame<'_> {
    /// Turns the status of a protected call into a result.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn leave(&mut self, status: c_int) -> Result<()> {
        self.end_script();
        if status != 0 {
            return Err(self.on_copy(|frame| frame.failure(status)));
        }
        if self.is_outermost() {
            self.run_deferred();
        }
        Ok(())
    }

    #[cold]
    fn failure(&mut self, status: c_int) -> Error {
        catch(self.view(), Status::from_code(status))
    }

    /// Runs `operation` on the top `taken` values, which must be what it expects, with `room`
    /// free slots.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn protect(
        &mut self,
        entry: Entry,
        operation: Operation,
        operands: &mut Operands,
        (taken, room): (u32, u32),
    ) -> Result<()> {
        self.operands(taken);
        self.ensure(room.max(1))?;
        self.enter(entry);
        // SAFETY: the operands are not pinned, there is room, and the call is protected.
        let status = unsafe { ffi::lsafe_protect(self.l, operation, operands, taken as c_int) };
        // The compiler catches a time limit or an interrupt, and in the host's own frame no
        // callback trampoline would raise it again.
        if status == 0 && self.is_outermost() && self.is_aborting() {
            self.end_script();
            return self.on_copy(check_not_aborting);
        }
        self.leave(status)
    }

    /// `[-(arguments + 1), +results, e]` Without a count, keeps all the results.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn call(&mut self, arguments: u32, results: Option<u32>) -> Result<()> {
        self.operands(arguments.saturating_add(1));
        let results = match results {
            Some(count) => {
                self.ensure(count)?;
                count as c_int
            }
            None => sys::LUA_MULTRET,
        };
        self.begin_script(false);
        // SAFETY: the function and its arguments are not pinned, and the call is protected.
        let status = unsafe { ffi::lsafe_call(self.l, arguments as c_int, results) };
        self.leave(status)
    }

    /// `[-0, +1, m]`
    #[inline]
    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let operands = &mut Operands::bytes(bytes, 0);
        // SAFETY: the operands describe a live slice.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_string, operands, (0, 1)) }
    }

    /// `[-2, +0, e]` Lua's `<`, or else its `==`.
    pub(crate) fn compare(&mut self, by_order: bool) -> Result<bool> {
        let mut operands = Operands::numbers(by_order.into(), 0);
        // SAFETY: it takes any two values.
        unsafe {
            self.protect(Entry::HostOperation, ffi::lsafe_op_compare, &mut operands, (2, 1))
        }?;
        Ok(operands.second != 0)
    }

    /// `[-count, +1, e]`
    pub(crate) fn concat(&mut self, count: u32) -> Result<()> {
        let operands = &mut Operands::numbers(count as c_int, 0);
        // SAFETY: it takes any `count` values.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_concat, operands, (count, 1)) }
    }

    /// `[-1, +1, e]` Replaces a value by the string that `tostring` gives.
    pub(crate) fn stringify(&mut self) -> Result<()> {
        let operands = &mut Operands::numbers(0, 0);
        // SAFETY: it takes any value.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_tostring, operands, (1, 3)) }
    }

    /// The number that the string at `place` spells, if it spells one.
    pub(crate) fn numeral(&mut self, place: Place) -> Result<Option<f64>> {
        let length = self.bytes(place).map_or(0, <[u8]>::len);
        self.count_copy(length)?;
        self.spend(length);
        self.push_copy(place)?;
        let mut operands = Operands::numbers(0, 0);
        // SAFETY: it takes any value.
        unsafe {
            self.protect(Entry::HostOperation, ffi::lsafe_op_tonumber, &mut operands, (1, 1))
        }?;
        let number = self.scalar(Place::Slot(self.top() - 1));
        self.pop(1);
        Ok(if let Some(Scalar::Number(number)) = number { Some(number) } else { None })
    }

    /// `[-0, +1, m]` The core itself refuses bytecode, unless the state was made to take it.
    pub(crate) fn compile(
        &mut self,
        text: &[u8],
        name: &CStr,
        has_lines: bool,
    ) -> Result<Compiled> {
        let mut operands =
            Operands { name: name.as_ptr(), ..Operands::bytes(text, (!has_lines).into()) };
        // SAFETY: the operands describe a live slice and a C string.
        unsafe { self.protect(Entry::Script, ffi::lsafe_op_load, &mut operands, (0, 1)) }?;
        Ok(match operands.second {
            0 if !self.is_aborting() => Compiled::Function,
            code => Compiled::Message(Status::from_code(code)),
        })
    }

    /// `[-1, +1, m]` Replaces a message handler by a `pcall` that uses it, and that may take an
    /// owner first.
    pub(crate) fn wrap_in_pcall(&mut self, takes_owner: bool) -> Result<()> {
        let function: sys::lua_CFunction = match takes_owner {
            true => ffi::lsafe_pcall_as_owner,
            false => ffi::lsafe_pcall_with_handler,
        };
        let mut operands = Operands::numbers(1, 0);
        operands.pointer = std::ptr::from_ref(&function).cast();
        // SAFETY: the function takes any value as its upvalue, and any arguments.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_closure, &mut operands, (1, 1)) }
    }

    /// `[-0, +1, m]`
    pub(crate) fn push_accelerator(&mut self) -> Result<()> {
        let function: sys::lua_CFunction = ffi::lsafe_accelerate;
        let mut operands = Operands::numbers(0, 0);
        operands.pointer = std::ptr::from_ref(&function).cast();
        // SAFETY: the function has no upvalue, and checks its arguments.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_closure, &mut operands, (0, 1)) }
    }

    pub(crate) fn allows_bytecode(&self) -> bool {
        // SAFETY: a frame's thread is alive.
        unsafe { (*slots::shared(self.l)).allow_bytecode }
    }

    /// Gives what `lua_gc` does.
    pub(crate) fn collect(&mut self, order: Collect) -> Result<u32> {
        let clamp = |percent: u32| c_int::try_from(percent).unwrap_or(c_int::MAX);
        let mut operands = match order {
            Collect::All => Operands::numbers(sys::LUA_GCCOLLECT, 0),
            Collect::Step => Operands::numbers(sys::LUA_GCSTEP, 0),
            Collect::SetPause(n) => Operands::numbers(sys::LUA_GCSETPAUSE, clamp(n)),
            Collect::SetStepMultiplier(n) => Operands::numbers(sys::LUA_GCSETSTEPMUL, clamp(n)),
        };
        // SAFETY: it takes no value.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_gc, &mut operands, (0, 3)) }?;
        Ok(operands.second.max(0) as u32)
    }

    pub(crate) fn hold_collector(&mut self, hold: bool) {
        // SAFETY: it only sets a flag.
        unsafe { ffi::lsafe_hold_collector(self.l, hold.into()) }
    }

    /// Has [`State::string_freed`](crate::state::State::string_freed) called when the string at
    /// `place` is freed.
    pub(crate) fn watch_string(&mut self, place: Place) {
        if let Some(text) = self.value(place).object::<Text>(sys::LUA_TSTRING) {
            // SAFETY: the string is alive, and this bit is the host's.
            unsafe { (*text).header.marked |= ffi::WATCHED }
        }
    }

    /// `[-1, +0, m]` Opens a mod's libraries into the table on top, for which `create_owner` has
    /// just made `owner`.
    pub(crate) fn open_mod_libraries(&mut self, owner: Owner) -> Result<()> {
        self.assert_table(1);
        assert!(owner != Owner::GAME && self.owner_of(Place::Slot(self.top() - 1)) == Some(owner));
        let operands = &mut Operands::numbers(owner.index() as c_int, 0);
        // SAFETY: the table is the environment of that owner, which is a mod.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_open_mod, operands, (1, 1)) }
    }

    pub(crate) fn seed_random(&mut self, seed: u64) {
        // SAFETY: it only writes the generator's state.
        unsafe { ffi::lsafe_seed_random(self.l, seed) }
    }

    pub(crate) fn random_state(&self, owner: Owner) -> Result<[u64; 5]> {
        self.check_owner(owner)?;
        let mut words = [0; 5];
        // SAFETY: the owner exists, and it writes five words.
        unsafe { ffi::lsafe_get_random(self.l, owner.index(), words.as_mut_ptr()) };
        Ok(words)
    }

    pub(crate) fn set_random_state(&mut self, owner: Owner, words: [u64; 5]) -> Result<()> {
        self.check_owner(owner)?;
        // SAFETY: the owner exists, and it reads five words.
        unsafe { ffi::lsafe_set_random(self.l, owner.index(), words.as_ptr()) };
        Ok(())
    }
}
