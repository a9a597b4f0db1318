//! What the host does with events.

use crate::support::{said, with_engine};
use lua_safe::engine::{StringHash, VariantMap};
use lua_safe::{Local, Nil, Scope};

#[test]
fn the_host_sends_and_sees_what_handlers_write() {
    let script = "
        door = {}
        SubscribeToEvent(door, 'Knock', function(_, data) data.Reply = data.Times:GetInt() + 1 end)
        SubscribeToEvent('Knock', function() say('anyone') end)";
    with_engine(script, |s, engine, _| {
        let (door, data): (Local, _) = (s.global("door")?, VariantMap::new(s)?);
        data.set(s, "Times", 2)?;
        engine.events().send_from(s, door, "Knock", &data)?;
        assert_eq!(data.get::<i32>(s, "Reply")?, 3);
        engine.events().send(s, StringHash::new("Knock"), Nil)?;
        assert_eq!(said(s), "anyone");
        assert!(engine.events().send(s, "Knock", 5).is_err());
        Ok(())
    });
}

#[test]
fn each_subscription_of_the_host_is_a_receiver() {
    with_engine("door = {}", |s, engine, _| {
        let say = |text: &'static str| {
            move |s: &mut Scope, kind: StringHash| {
                assert_eq!(kind, StringHash::new("Knock"));
                s.run_global("say", text)
            }
        };
        let (events, door): (_, Local) = (engine.events(), s.global("door")?);
        let first = events.subscribe(s, "Knock", say("first"))?;
        events.subscribe(s, "Knock", say("second"))?;
        events.subscribe_to(s, door, "Knock", say("door"))?;
        s.run("UnsubscribeFromAllEvents() SendEvent(door, 'Knock')")?;
        assert_eq!(said(s), "door first second");

        events.unsubscribe(s, &first)?;
        engine.objects_destroyed(s, &[door])?;
        s.run("SendEvent(door, 'Knock')")?;
        assert_eq!(said(s), "second");
        Ok(())
    });
}
