//! Which file a chunk is from, and what the client calls it.

use super::wire::Client;
use dapts::Source;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// What a breakpoint is set in.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Origin {
    Path(PathBuf),
    /// A chunk's name that is no path, such as the text that was given to `loadstring`.
    Name(Vec<u8>),
}

impl Origin {
    pub(super) fn of_chunk(name: &[u8]) -> Origin {
        match name.strip_prefix(b"@") {
            Some(path) => Origin::Path(String::from_utf8_lossy(path).into_owned().into()),
            None => Origin::Name(name.to_vec()),
        }
    }

    pub(super) fn path(&self) -> Option<&Path> {
        if let Origin::Path(path) = self { Some(path) } else { None }
    }
}

/// A path, or a `file:` URI.
pub(super) fn path_from(text: &str) -> PathBuf {
    let Some(rest) = text.strip_prefix("file://") else { return text.into() };
    let path =
        percent_decode_str(rest.strip_prefix("localhost").unwrap_or(rest)).decode_utf8_lossy();
    match path.strip_prefix('/') {
        Some(from_drive) if cfg!(windows) => from_drive.into(),
        Some(_) => (*path).into(),
        None => format!("//{path}").into(),
    }
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

/// The same for all ways of writing one file's path. A path within a zip file has one too.
pub(super) fn real_path(path: &Path) -> PathBuf {
    let path = absolute(path);
    let real = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(real).map_or(path.clone(), |real| real.components().collect())
}

/// Whether a chunk that is not from the disk, such as an embedded one, is named as the end of `file`.
pub(super) fn is_embedded_copy(chunk: &Path, file: &Path) -> bool {
    let name: PathBuf = chunk.components().filter(|part| *part != Component::CurDir).collect();
    name.is_relative() && name.file_name().is_some() && file.ends_with(name) && !chunk.is_file()
}

#[derive(Default)]
pub(super) struct Sources {
    /// For each real path, the one by which the client knows the file.
    spellings: HashMap<PathBuf, PathBuf>,
    /// The name and the text of each chunk that has been given a `sourceReference`, from 1 on.
    texts: Vec<(Vec<u8>, Arc<[u8]>)>,
}

impl Sources {
    pub(super) fn learn_spelling(&mut self, path: &Path) {
        self.spellings.insert(real_path(path), absolute(path));
    }

    /// What the client means by a source, with its text if that is not on the disk.
    pub(super) fn find(&self, source: &Source) -> Option<(Origin, Option<Arc<[u8]>>)> {
        // Neovim gives back the name of its buffer: `dap-src://SESSION/REFERENCE/PATH`.
        let in_path =
            || source.path.as_ref()?.strip_prefix("dap-src://")?.split('/').nth(1)?.parse().ok();
        let reference = source.source_reference.filter(|number| *number > 0).or_else(in_path);
        match reference.and_then(|number| self.texts.get((number as usize).checked_sub(1)?)) {
            Some((name, text)) => Some((Origin::of_chunk(name), Some(text.clone()))),
            None => Some((Origin::Path(path_from(source.path.as_ref()?)), None)),
        }
    }

    /// A chunk as the client is to show it, if there is a file for it. `marked` is one in which the
    /// client has breakpoints for the chunk.
    pub(super) fn as_file(
        &self,
        name: &[u8],
        marked: Option<&Path>,
        client: &Client,
    ) -> Option<Source> {
        let origin = Origin::of_chunk(name);
        let path = [origin.path()?].into_iter().chain(marked).find(|path| path.is_file())?;
        let path = self.spellings.get(&real_path(path)).cloned().unwrap_or_else(|| absolute(path));
        Some(source_at(&path, client))
    }

    /// A chunk whose text the client has to ask for.
    pub(super) fn as_text(
        &mut self,
        name: &[u8],
        text: Option<Vec<u8>>,
        client: &Client,
    ) -> Source {
        let source_reference = text.map(|text| {
            let known = self.texts.iter().position(|it| it.0 == name && *it.1 == *text);
            1 + known.unwrap_or_else(|| {
                self.texts.push((name.to_vec(), text.into()));
                self.texts.len() - 1
            }) as u32
        });
        let label =
            |label: &[u8]| String::from_utf8_lossy(&label[..label.len().min(200)]).into_owned();
        let source = match (Origin::of_chunk(name), name.strip_prefix(b"=")) {
            (Origin::Path(path), _) => source_at(&absolute(&path), client),
            (_, Some(given)) => Source { name: Some(label(given)), ..Source::default() },
            _ => Source { name: Some("[string]".into()), ..Source::default() },
        };
        Source { source_reference, ..source }
    }
}

fn source_at(path: &Path, client: &Client) -> Source {
    let mut text = path.to_string_lossy().into_owned();
    if client.dialect().has_uris {
        let from_root = if cfg!(windows) { format!("/{}", text.replace('\\', "/")) } else { text };
        text = format!("file://{}", utf8_percent_encode(&from_root, ESCAPED_IN_URI));
    }
    let name = path.file_name().map(|name| name.to_string_lossy().into_owned());
    Source { name, path: Some(text), ..Source::default() }
}
