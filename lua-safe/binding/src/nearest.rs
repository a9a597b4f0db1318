//! The name that a mistyped one was meant to be.

/// No name that is worth a suggestion is longer, and a script's may be of any length.
const LONGEST: usize = 64;

/// `"; did you mean 'x'?"`, or nothing if no candidate is close to `given`.
#[cold]
pub(crate) fn hint<'a>(given: &[u8], candidates: impl IntoIterator<Item = &'a str>) -> String {
    if given.len() > LONGEST {
        return String::new();
    }
    // A name in another convention is the same name.
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let given = plain(&String::from_utf8_lossy(given));
    let distances =
        candidates.into_iter().map(|name| (strsim::osa_distance(&given, &plain(name)), name));
    match distances.min_by_key(|(distance, _)| *distance) {
        Some((distance, name)) if distance <= given.len().div_ceil(3) && distance < given.len() => {
            format!("; did you mean '{name}'?")
        }
        _ => String::new(),
    }
}
