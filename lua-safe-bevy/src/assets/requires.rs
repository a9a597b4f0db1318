//! The modules that a text names, so that they can be fetched before it runs.

/// For each `require "a.b"` or `require("a.b")`, the path `a/b`. One in a comment is found too,
/// which costs a needless fetch and no more.
pub(super) fn modules(text: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(text);
    let mut modules: Vec<String> = text.split("require").skip(1).filter_map(argument).collect();
    modules.sort();
    modules.dedup();
    modules
}

fn argument(after: &str) -> Option<String> {
    // The comma is that of `pcall(require, "a")`.
    let rest = after.trim_start_matches(|it: char| it.is_whitespace() || it == '(' || it == ',');
    let quotes = [("\"", "\""), ("'", "'"), ("[[", "]]")];
    let (name, _) =
        quotes.iter().find_map(|(open, close)| rest.strip_prefix(open)?.split_once(close))?;
    let parts: Vec<_> = name.split(['.', '/', '\\']).filter(|part| !part.is_empty()).collect();
    (!parts.is_empty() && !name.contains([':', '\n'])).then(|| parts.join("/"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_spelling_is_found_and_none_leads_out() {
        let text = br#"require "a.b" require('c') pcall(require, [[d\e]]) require(name)
                       require "../f" require "https://g" required = 1"#;
        assert_eq!(super::modules(text), ["a/b", "c", "d/e", "f"]);
    }
}
