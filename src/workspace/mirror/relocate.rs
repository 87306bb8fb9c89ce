//! Pointing at the copy what pointed at the checkout: links, and the paths that installers write.

use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use regex::bytes::{Captures, Regex};

use crate::error::{Cannot, Result};
use crate::paths;
use crate::stack::common::ecosystem::Alias;
use crate::stack::ecosystems;

/// No script or setting is larger.
pub(super) const LARGEST_TEXT: u64 = 1 << 20;

pub(super) struct Relocation {
    /// Each place outside the copy with its counterpart, the longest first.
    pub moves: Vec<(PathBuf, PathBuf)>,
    pattern: Regex,
}

impl Relocation {
    pub fn new(top: &Path, aliases: impl Iterator<Item = Alias>) -> Result<Self> {
        let moved = |(from, to): (_, PathBuf)| (from, top.join(to).components().collect());
        let mut moves: Vec<(PathBuf, PathBuf)> = aliases.map(moved).collect();
        moves.sort_by_key(|(from, _)| std::cmp::Reverse(from.as_os_str().len()));
        let literal = |(from, _): &(PathBuf, _)| -> String {
            from.as_os_str().as_bytes().iter().map(|byte| format!("\\x{byte:02x}")).collect()
        };
        let places: Vec<_> = moves.iter().map(literal).collect();
        let pattern = Regex::new(&format!("(?-u){}", places.join("|"))).cannot("copy to", top)?;
        Ok(Self { moves, pattern })
    }

    /// What the copy of the link at `path` has to say. The link was made below `origin`.
    pub fn link(&self, origin: &Path, path: &Path, target: PathBuf) -> PathBuf {
        let folder = path.parent().unwrap_or(Path::new(""));
        let steps_up = target.components().take_while(|it| *it == Component::ParentDir).count();
        let real_folder =
            origin.join(folder).canonicalize().unwrap_or_else(|_| origin.join(folder));
        let reached = paths::without_dots(&real_folder.join(&target));
        let Some(moved) = self.counterpart(&reached) else {
            let real = reached.canonicalize().ok().and_then(|real| self.counterpart(&real));
            return real.unwrap_or(reached);
        };
        // A relative link stays as it is if it reaches the same place from the copy.
        let own = self.counterpart(&real_folder).map(|it| paths::without_dots(&it.join(&target)));
        let stays = target.is_relative()
            && steps_up <= folder.components().count()
            && own.as_ref() == Some(&moved);
        if stays { target } else { moved }
    }

    fn counterpart(&self, place: &Path) -> Option<PathBuf> {
        let moved = |(from, to): &(PathBuf, PathBuf)| Some(to.join(place.strip_prefix(from).ok()?));
        self.moves.iter().find_map(moved).map(|path| path.components().collect())
    }

    /// `text` with the copy's paths, or `None` if that changes nothing.
    pub fn text(&self, path: &str, text: &[u8]) -> Option<Vec<u8>> {
        if !self.pattern.is_match(text) || text.contains(&0) {
            return None;
        }
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
        let replace = |found: &Captures| {
            let Some(found) = found.get(0) else { return Vec::new() };
            let before = found.start().checked_sub(1).and_then(|at| text.get(at));
            let is_whole = !before.into_iter().chain(text.get(found.end())).any(is_in_name);
            // In a user's own file, `/app` is as likely the path of a web address.
            let is_place =
                |from: &Path| from.components().count() > 2 || ecosystems::holds_own_path(path);
            let mut moves = self.moves.iter().filter(|(from, _)| is_whole && is_place(from));
            let moved = moves.find(|(from, _)| from.as_os_str().as_bytes() == found.as_bytes());
            moved.map_or(found.as_bytes(), |(_, to)| to.as_os_str().as_bytes()).to_vec()
        };
        Some(self.pattern.replace_all(text, replace).into_owned()).filter(|new| new != text)
    }
}

/// Whether the file may name the place where it was made. A package's own files do not.
pub(super) fn may_hold_paths(path: &str) -> bool {
    !ecosystems::is_among_packages(path) || ecosystems::holds_own_path(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from(checkout: &str) -> Relocation {
        let aliases = [(checkout, ""), ("/tools/node_modules", "web/node_modules")];
        let aliases = aliases.into_iter().map(|(from, to)| (from.into(), to.into()));
        Relocation::new(Path::new("/copy/shop"), aliases).unwrap()
    }

    #[test]
    fn only_whole_paths_are_rewritten() {
        let text = |checkout, path, text: &str| {
            from(checkout).text(path, text.as_bytes()).map(|it| String::from_utf8(it).unwrap())
        };
        assert_eq!(
            text("/me/shop", ".env", "A=/me/shop:/me/shop-old:/x/me/shop\nB=file:///me/shop/db"),
            Some("A=/copy/shop:/me/shop-old:/x/me/shop\nB=file:///copy/shop/db".into())
        );
        assert_eq!(text("/me/shop", "data.db", "\0/me/shop"), None);
        assert_eq!(text("/app", ".env", "BASE_URL=/app"), None);
        assert_eq!(text("/app", ".venv/bin/pip", "#!/app/py"), Some("#!/copy/shop/py".into()));
    }

    #[test]
    fn a_link_leads_into_the_copy_or_to_the_same_place_outside() {
        let link = |path: &str, target: &str| {
            from("/me/shop").link(Path::new("/me/shop"), Path::new(path), target.into())
        };
        for (path, target, moved) in [
            ("node_modules/a", "../packages/a", "../packages/a"),
            ("node_modules/a", "/me/shop/packages/a", "/copy/shop/packages/a"),
            ("node_modules/a", "../../shop/a", "/copy/shop/a"),
            ("node_modules/a", "../../library", "/me/library"),
            ("node_modules/a", "/tools/node_modules/a", "/copy/shop/web/node_modules/a"),
        ] {
            assert_eq!(link(path, target), Path::new(moved), "{target}");
        }
    }
}
