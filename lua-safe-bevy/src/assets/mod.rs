//! Script files as Bevy's assets.

mod files;
mod requires;

pub(crate) use files::Files;

use bevy_asset::io::{AssetSourceId, Reader};
use bevy_asset::{Asset, AssetLoader, AssetPath, LoadContext};
use bevy_reflect::TypePath;
use std::sync::Arc;

/// The text of a `.lua` file.
#[derive(Asset, Clone, Debug, TypePath)]
pub struct LuaScript {
    name: String,
    text: Arc<[u8]>,
    /// Where it has been loaded from.
    path: Option<AssetPath<'static>>,
    /// The files that it has to wait for, if they load in the background.
    requires: Vec<String>,
}

impl LuaScript {
    /// A script that is in no file. Once it is among the `Assets`, scripts and errors know it by
    /// `name`, such as `"ai/guard.lua"`.
    pub fn new(name: impl Into<String>, text: impl AsRef<[u8]>) -> LuaScript {
        LuaScript { name: name.into(), text: text.as_ref().into(), path: None, requires: vec![] }
    }

    /// Its path among the assets. For another source, `mine://a.lua` is `mine/a.lua`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its source text.
    pub fn text(&self) -> &[u8] {
        &self.text
    }
}

pub(crate) fn name_of(path: &AssetPath<'_>) -> String {
    let name = path.path().to_string_lossy().replace('\\', "/");
    match path.source() {
        AssetSourceId::Default => name,
        AssetSourceId::Name(source) => format!("{source}/{name}"),
    }
}

/// A name may be a script's choice, so it is not parsed: it can select no other source.
fn path_of(name: &str) -> AssetPath<'static> {
    AssetPath::from_path_buf(name.into())
}

#[derive(TypePath)]
pub(crate) struct Loader {
    pub(crate) is_in_background: bool,
}

impl AssetLoader for Loader {
    type Asset = LuaScript;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> std::io::Result<LuaScript> {
        let mut text = Vec::new();
        reader.read_to_end(&mut text).await?;
        let mut script = LuaScript::new(name_of(context.path()), &text);
        script.path = Some(context.path().clone());
        let modules = if self.is_in_background { requires::modules(&text) } else { Vec::new() };
        for module in modules {
            for name in [format!("{module}.lua"), format!("{module}/init.lua")] {
                if name == script.name || context.read_asset_bytes(path_of(&name)).await.is_ok() {
                    script.requires.push(name);
                    break;
                }
            }
        }
        Ok(script)
    }

    fn extensions(&self) -> &[&str] {
        &["lua"]
    }
}
