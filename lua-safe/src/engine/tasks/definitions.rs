//! The scheduler's part of the editor definitions and the reference.

use super::handle::ScriptHandle;
use crate::ToLua;
use crate::api::{Api, Function, LuaType, Signature};

pub(super) fn functions(api: &mut Api) {
    use LuaType::{Any, Boolean, Integer, Number};
    let task = <ScriptHandle as ToLua>::lua_type(api);
    let mut add = |name, parameters: &[(&str, LuaType)], results, doc| {
        let (names, types): (Vec<&str>, _) = parameters.iter().cloned().unzip();
        let mut signature = Signature::new(types, results);
        signature.name_parameters(&names);
        api.add_function(Function::new(name, signature).doc(doc));
    };
    add(
        "runProcess",
        &[("fn", LuaType::Function), ("arguments", Any.variadic())],
        vec![task],
        "Starts a task, and runs it to its first wait.",
    );
    add(
        "waitSignal",
        &[("name", Any), ("seconds", Number.optional())],
        vec![Boolean, Any.variadic()],
        "Waits for a signal. Gives `true` and its values, or `false` on time-out.",
    );
    add("waitSeconds", &[("seconds", Number)], vec![], "Waits in game time.");
    add("waitFrames", &[("frames", Integer.optional())], vec![], "Waits for frames, at least one.");
    add(
        "signal",
        &[("name", Any), ("values", Any.variadic())],
        vec![],
        "Runs every task that is waiting for `name`, oldest first. It is not remembered.",
    );
    add("wakeUpWaitingThreads", &[("dt", Number)], vec![], "Steps the tasks by one frame.");
}
