use crate::support::Failures;
use lua_safe::engine::Failure;

#[test]
fn a_failure_that_repeats_is_passed_on_once_and_then_at_powers_of_ten() {
    let failures = Failures::default();
    let sink = failures.sink();
    (0..1500).for_each(|_| sink.report(Failure::new("Update", "broken".into())));
    let expected = [
        "in Update: broken",
        "in Update (100 times so far): broken",
        "in Update (1000 times so far): broken",
    ];
    assert_eq!(failures.take(), expected);

    sink.reset();
    sink.report(Failure::new("Update", "broken".into()));
    assert_eq!(failures.take(), ["in Update: broken"]);
}

#[test]
fn a_message_that_changes_every_time_does_not_flood() {
    let failures = Failures::default();
    let sink = failures.sink();
    (0..99).for_each(|frame| sink.report(Failure::new("Update", format!("at {frame}").into())));
    assert_eq!(failures.take().len(), 5);
    sink.report(Failure::new("Draw", "another".into()));
    assert_eq!(failures.take(), ["in Draw: another"]);
}
