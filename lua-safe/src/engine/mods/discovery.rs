//! Which entries of a folder are mods, and opening one.

use super::manifest::{self, Invalid, Manifest};
use crate::engine::resources::{Folder, Resources, Source, failure, shown};
use crate::{Error, ErrorKind, Result, Scope};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Archives that cannot be read are among these, so that the player is told.
const ARCHIVES: [&str; 3] = ["zip", "7z", "rar"];

/// A mod's manifest and its files.
#[derive(Clone)]
pub(super) struct Package {
    pub(super) manifest: Arc<Manifest>,
    pub(super) files: Resources,
}

/// What systems and tools leave in folders and archives, such as `.git` and `.DS_Store`.
fn is_litter(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX"
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if !is_litter(&entry.file_name().to_string_lossy()) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

fn has_manifest(folder: &Path) -> bool {
    folder.join(manifest::FILE).is_file()
}

/// Whether somebody meant this to be a mod, so that it is reported if it is none.
fn looks_like_mod(path: &Path) -> bool {
    if !path.is_dir() {
        return path.is_file() && ARCHIVES.iter().any(|it| has_extension(path, it));
    }
    let is_sign = |inner: &PathBuf| {
        let name = inner.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.starts_with(manifest::FILE) || name == "init.lua" || has_manifest(inner)
    };
    entries(path).map_or(true, |inner| inner.iter().any(is_sign))
}

/// The real path of `folder`, and the paths of the mods in it.
pub(super) fn mods_in(folder: &Path) -> Result<(PathBuf, Vec<PathBuf>)> {
    let refuse =
        |cause| failure(format_args!("cannot open the folder of mods {}", folder.display()), cause);
    let real = folder.canonicalize().map_err(refuse)?;
    let mut paths = entries(&real).map_err(refuse)?;
    paths.retain(|path| looks_like_mod(path));
    if has_manifest(&real) && !paths.iter().any(|path| has_manifest(path) || path.is_file()) {
        let message = format!("{} is one mod: give the folder that it is in", folder.display());
        return Err(Error::new(ErrorKind::Io, message));
    }
    Ok((real, paths))
}

/// Of the folders at the top of a mod that have a manifest, the one that is the mod.
fn only_root<T>(path: &Path, mut roots: Vec<T>) -> Result<Option<T>, Invalid> {
    match roots.len() {
        0 | 1 => Ok(roots.pop()),
        count => Err(Invalid::new(format_args!(
            "{} holds {count} mods: put each directly in the folder of mods",
            shown(path)
        ))),
    }
}

pub(super) fn only(source: impl Source) -> Resources {
    let files = Resources::new();
    files.add(source);
    files
}

impl Package {
    pub(super) fn open(s: &mut Scope<'_>, path: &Path) -> Result<Package, Invalid> {
        if path.is_dir() {
            // Unpacking a zip with one folder at its top often gives a folder in a folder.
            let mut roots = entries(path).unwrap_or_default();
            roots.retain(|inner| !has_manifest(path) && !inner.is_symlink() && has_manifest(inner));
            let root = only_root(path, roots)?.unwrap_or_else(|| path.to_owned());
            let label = shown(&root.join(manifest::FILE));
            return Package::read(s, &only(Folder::new(root).map_err(Invalid::new)?), &label);
        }
        #[cfg(feature = "zip")]
        if has_extension(path, "zip") {
            return Package::open_zip(s, path);
        }
        let kinds = match cfg!(feature = "zip") {
            true => "a mod is a folder or a zip file",
            false => "without the feature 'zip' of lua-safe, a mod is a folder",
        };
        Err(Invalid::new(format_args!("unpack {}: {kinds}", shown(path))))
    }

    #[cfg(feature = "zip")]
    fn open_zip(s: &mut Scope<'_>, path: &Path) -> Result<Package, Invalid> {
        let zip = crate::engine::resources::ZipPackage::open(shown(path)).map_err(Invalid::new)?;
        let mut prefix = String::new();
        if !zip.names().any(|name| name == manifest::FILE) {
            let roots = (zip.names().filter_map(|name| name.split_once('/')))
                .filter(|(top, rest)| *rest == manifest::FILE && !is_litter(top));
            prefix.extend(only_root(path, roots.map(|(top, _)| format!("{top}/")).collect())?);
        }
        let label = format!("{}/{prefix}{}", shown(path), manifest::FILE);
        Package::read(s, &only(zip.below(&prefix)), &label)
    }

    /// Messages call the manifest `label`.
    pub(super) fn read(
        s: &mut Scope<'_>,
        source: &Resources,
        label: &str,
    ) -> Result<Package, Invalid> {
        let (files, small_files) = (Resources::new(), Resources::new());
        small_files.add_sources_of(source);
        small_files.set_size_limit(manifest::SIZE_LIMIT);
        let bytes = small_files.read(s, manifest::FILE).map_err(Invalid::new)?;
        files.add_sources_of(source);
        Ok(Package { manifest: Arc::new(Manifest::parse(label, &bytes)?), files })
    }
}
