//! How the build script applies a diff.

#[path = "../../vendor/build/hunks.rs"]
mod hunks;

use hunks::apply;
use proptest::prelude::*;

/// Few different lines, so that they repeat, and some that look like the parts of a diff.
fn text() -> impl Strategy<Value = String> {
    let lines = &["a\n", "b\n", "\n", " é\n", "+c\n", "--- a/d\n", "@@ -1 +1 @@\n"][..];
    prop::collection::vec(prop::sample::select(lines), 0..40).prop_map(|lines| lines.concat())
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn a_diff_of_two_texts_turns_one_into_the_other(old in text(), new in text(), context in 0..4_usize) {
        let diff = diffy::DiffOptions::new().set_context_len(context).create_patch(&old, &new).to_string();
        let hunks = diff.splitn(3, '\n').nth(2).unwrap();
        prop_assert_eq!(apply(&old, hunks), Ok(new));
    }
}

#[test]
fn a_hunk_that_has_moved_applies_at_the_nearest_match() {
    let hunks = "@@ -4,2 +4,2 @@ a function's name\n a\n-b\n+c\n";
    assert_eq!(apply("a\nb\nx\nx\na\nb\n", hunks).unwrap(), "a\nb\nx\nx\na\nc\n");
    assert_eq!(apply("x\nx\na\nb\nx\nx\na\nb\n", hunks).unwrap(), "x\nx\na\nc\nx\nx\na\nb\n");
}

#[test]
fn a_hunk_that_does_not_fit_is_named() {
    for (hunks, says) in [
        ("@@ -1,2 +1 @@\n a\n-c\n", "`@@ -1,2 +1 @@` does not apply"),
        ("@@ -1 +1 @@\n-a\n+c\n@@ -1 +1 @@\n-a\n+d\n", "`@@ -1 +1 @@` does not apply"),
        ("@@ -1,2 +1,2 @@\n a\n-b\n", "`@@ -1,2 +1,2 @@` does not have the lines that it counts"),
        ("@@ -1 +1 @@\n-a\n-b\n+c\n", "`@@ -1 +1 @@` does not have the lines that it counts"),
        ("@@ -1 +1 @@\n-a\n+c\n+d\n", "`+d` does not begin a hunk"),
        ("@@ -x +1 @@\n-a\n+c\n", "`@@ -x +1 @@` does not begin a hunk"),
    ] {
        assert_eq!(apply("a\nb\n", hunks).unwrap_err(), says);
    }
}
