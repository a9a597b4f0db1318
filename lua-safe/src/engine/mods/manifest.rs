//! `mod.toml`.

use semver::{Version, VersionReq};
use std::fmt::Display;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(super) const FILE: &str = "mod.toml";
pub(super) const SIZE_LIMIT: usize = 1 << 20;
/// In characters.
const LONGEST_NAME: usize = 100;

#[derive(Debug)]
pub(super) struct Manifest {
    pub(super) name: String,
    pub(super) version: Version,
    /// In the order of their names.
    pub(super) dependencies: Vec<Dependency>,
    /// The whole file, for snapshots.
    pub(super) text: String,
}

#[derive(Debug)]
pub(super) struct Dependency {
    pub(super) name: String,
    pub(super) wanted: VersionReq,
    /// `wanted` as the author wrote it.
    pub(super) written: String,
    pub(super) is_optional: bool,
}

/// Why a mod's manifest or its files cannot be used.
#[derive(Clone, Debug)]
pub(super) struct Invalid {
    /// The mod's name, if that much could be read.
    pub(super) name: Option<String>,
    pub(super) reason: String,
}

impl Invalid {
    pub(super) fn new(reason: impl Display) -> Invalid {
        Invalid { name: None, reason: reason.to_string() }
    }
}

type Value<'a> = Spanned<DeValue<'a>>;

impl Manifest {
    /// Messages call the file `label`.
    pub(super) fn parse(label: &str, bytes: &[u8]) -> Result<Manifest, Invalid> {
        let file = File { label, bytes };
        let text = str::from_utf8(bytes).map_err(|cause| {
            Invalid::new(file.at(cause.valid_up_to(), "this is not UTF-8; save the file as UTF-8"))
        })?;
        let table = DeTable::parse(text).map_err(|cause| {
            Invalid::new(file.at(cause.span().map_or(0, |span| span.start), cause.message()))
        })?;
        let table = table.get_ref();
        let name = file.name(table).map_err(Invalid::new)?;
        match file.version(table).and_then(|version| Ok((version, file.dependencies(table)?))) {
            Ok((version, dependencies)) => {
                Ok(Manifest { name, version, dependencies, text: text.to_owned() })
            }
            Err(reason) => Err(Invalid { name: Some(name), reason }),
        }
    }
}

/// Reads the fields. An error is a message with the file and the line.
struct File<'a> {
    label: &'a str,
    bytes: &'a [u8],
}

impl File<'_> {
    fn at(&self, offset: usize, message: impl Display) -> String {
        let line = 1 + self.bytes.iter().take(offset).filter(|byte| **byte == b'\n').count();
        format!("{}:{line}: {message}", self.label)
    }

    fn mismatch(&self, value: &Value<'_>, what: &str, expected: &str) -> String {
        let got = value.get_ref().type_str();
        self.at(value.span().start, format_args!("{what}: expected {expected}, got {got}"))
    }

    fn text<'v>(&self, value: &'v Value<'_>, what: &str) -> Result<&'v str, String> {
        value.get_ref().as_str().ok_or_else(|| self.mismatch(value, what, "a string in quotes"))
    }

    fn required<'v, 'a>(&self, table: &'v DeTable<'a>, key: &str) -> Result<&'v Value<'a>, String> {
        table.get(key).ok_or_else(|| {
            format!("{}: there is no '{key}' at the top, before the first [section]", self.label)
        })
    }

    fn name(&self, table: &DeTable<'_>) -> Result<String, String> {
        let value = self.required(table, "name")?;
        let name = self.text(value, "name")?;
        let is_plain = name.trim() == name && !name.contains(char::is_control);
        if is_plain && (1..=LONGEST_NAME).contains(&name.chars().count()) {
            return Ok(name.to_owned());
        }
        let rule = "characters, with no control character and no space at either end";
        Err(self.at(value.span().start, format_args!("a name has 1 to {LONGEST_NAME} {rule}")))
    }

    fn version(&self, table: &DeTable<'_>) -> Result<Version, String> {
        let value = self.required(table, "version")?;
        let text = self.text(value, "version")?;
        Version::parse(text.trim()).map_err(|cause| {
            let message = format!("version {text:?} is not of the form \"1.0.0\": {cause}");
            self.at(value.span().start, message)
        })
    }

    fn dependencies(&self, table: &DeTable<'_>) -> Result<Vec<Dependency>, String> {
        // Other keys are the author's own, but dependencies must not be dropped in silence.
        let is_misnamed =
            |key: &str| key != "dependencies" && key.to_lowercase().contains("depend");
        if let Some(key) = table.keys().find(|key| is_misnamed(key.get_ref())) {
            let message = format!(
                "unknown key {:?}: all go under [dependencies], and an optional one is written \
                 x = {{ version = \"1\", optional = true }}",
                key.get_ref()
            );
            return Err(self.at(key.span().start, message));
        }
        let Some(value) = table.get("dependencies") else { return Ok(Vec::new()) };
        let entries = (value.get_ref().as_table())
            .ok_or_else(|| self.mismatch(value, "dependencies", "a table of names and versions"))?;
        let all = entries.iter().map(|(name, value)| self.dependency(name.get_ref(), value));
        let mut all = all.collect::<Result<Vec<_>, _>>()?;
        // Another crate may turn on the feature of `toml` that keeps the file's order.
        all.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(all)
    }

    fn dependency(&self, name: &str, value: &Value<'_>) -> Result<Dependency, String> {
        let what = format!("dependency '{}'", name.escape_debug());
        let (mut version, mut is_optional) = (Some(value), false);
        if let Some(fields) = value.get_ref().as_table() {
            version = None;
            for (key, field) in fields {
                match key.get_ref().as_ref() {
                    "version" => version = Some(field),
                    "optional" => {
                        is_optional = (field.get_ref().as_bool())
                            .ok_or_else(|| self.mismatch(field, &what, "true or false"))?;
                    }
                    other => {
                        let message =
                            format!("{what}: expected 'version' or 'optional', got {other:?}");
                        return Err(self.at(key.span().start, message));
                    }
                }
            }
        }
        let written = version.map_or(Ok("*"), |version| self.text(version, &what))?;
        let wanted = VersionReq::parse(written).map_err(|cause| {
            let message = format!("{what}: {written:?} is no version requirement: {cause}");
            self.at(version.unwrap_or(value).span().start, message)
        })?;
        Ok(Dependency { name: name.to_owned(), wanted, written: written.to_owned(), is_optional })
    }
}
