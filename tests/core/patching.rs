//! How the build script applies the diffs to a copy of Lua's sources.

#[path = "../../vendor/build/patch.rs"]
mod patch;

use std::fs;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Patches an `x.c` and a `y.h` that each hold the lines `a` and `b`, and returns the two.
fn patched(diffs: &[(&str, &str)]) -> Result<[String; 2]> {
    let folder = tempfile::tempdir()?;
    let (folder, target) = (folder.path(), folder.path().join("patched"));
    for (name, text) in [("x.c", "a\nb\n"), ("y.h", "a\r\nb\r\n")].iter().chain(diffs) {
        fs::write(folder.join(name), text)?;
    }
    patch::copy_and_patch(folder, folder, &target)?;
    Ok([fs::read_to_string(target.join("x.c"))?, fs::read_to_string(target.join("y.h"))?])
}

fn change(file: &str, old: &str, new: &str) -> String {
    format!("--- a/{file}\n+++ b/{file}\n@@ -1,2 +1,2 @@\n a\n-{old}\n+{new}\n")
}

#[test]
fn diffs_apply_in_the_order_of_their_names_whatever_their_line_ends() {
    let first = format!("Why.\n\n{}{}", change("x.c", "b", "c"), change("y.h", "b", "d"));
    let second = format!("Why.\n\n{}", change("x.c", "c", "e")).replace('\n', "\r\n");
    let files = patched(&[("2.diff", &second), ("1.diff", &first)]).unwrap();
    assert_eq!(files, ["a\ne\n", "a\nd\n"]);
}

#[test]
fn a_diff_that_does_not_fit_is_named() {
    for (diff, says) in [
        (change("x.c", "z", "c"), "x.c: error applying hunk #1"),
        (change("z.c", "b", "c"), "no file z.c"),
        ("--- /dev/null\n+++ b/z.c\n@@ -0,0 +1 @@\n+a\n".to_owned(), "can only change"),
        ("Only a header.\n".to_owned(), "no valid patches"),
    ] {
        let message = patched(&[("bad.diff", &diff)]).unwrap_err().to_string();
        assert!(message.contains("bad.diff: ") && message.contains(says), "{message}");
    }
}
