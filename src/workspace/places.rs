//! Narrowing a question to git down to the parts of a tree that can matter.

use std::collections::BTreeSet;

/// Git matches each of its entries against each named place.
const MOST: usize = 16;

/// A few files and folders, in paths from the top. The empty path is the top itself.
#[derive(Debug, PartialEq)]
pub(super) struct Places(BTreeSet<String>);

impl Places {
    pub fn all() -> Self {
        Self::around([""])
    }

    /// The `paths` themselves or, if they are too many, folders above them.
    pub fn around(paths: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut places: BTreeSet<_> =
            paths.into_iter().map(|it| plain_start(it.as_ref())).collect();
        loop {
            let is_topmost = |place: &&String| !folders_above(place).any(|it| places.contains(it));
            let topmost: Vec<_> = places.iter().filter(is_topmost).collect();
            if topmost.len() <= MOST {
                return Self(topmost.into_iter().cloned().collect());
            }
            let depth = |place: &str| folders_above(place).count();
            let deepest = topmost.iter().map(|place| depth(place)).max();
            let widened = topmost.iter().map(|place| match Some(depth(place)) == deepest {
                true => folders_above(place).next().unwrap_or_default(),
                false => place,
            });
            places = widened.map(str::to_owned).collect();
        }
    }

    /// With each of `folders` in place of what lies in it.
    pub fn widened_to<'f>(&self, folders: impl Iterator<Item = &'f [u8]>) -> Self {
        let holds_one = |folder: &&[u8]| {
            let starts = self.0.iter().filter_map(|place| place.as_bytes().get(..folder.len()));
            starts.into_iter().any(|start| start.eq_ignore_ascii_case(folder))
        };
        let wider: Vec<_> = folders.filter(holds_one).collect();
        Self::around(self.0.iter().map(String::as_bytes).chain(wider.iter().copied()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn hold(&self, path: &[u8]) -> bool {
        self.0.iter().any(|place| {
            let rest = path.strip_prefix(place.as_bytes());
            place.is_empty() || rest.is_some_and(|rest| matches!(rest, [] | [b'/', ..]))
        })
    }

    /// For `--no-literal-pathspecs`. Where case does not count, git may know a file under another.
    pub fn pathspecs(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter(|it| !it.is_empty()).map(|place| format!(":(literal,icase){place}"))
    }
}

/// As far as it is ASCII. Some file systems spell other names in more than one way.
fn plain_start(path: &[u8]) -> String {
    let parts = path.split(|byte| *byte == b'/').take_while(|it| !it.is_empty() && it.is_ascii());
    parts.map(String::from_utf8_lossy).collect::<Vec<_>>().join("/")
}

/// The nearest first, and the top last.
fn folders_above(place: &str) -> impl Iterator<Item = &str> {
    let inner = place.rmatch_indices('/').map(|(end, _)| &place[..end]);
    inner.chain((!place.is_empty()).then_some(""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_many_paths_give_way_to_their_folders() {
        let named = |places: Places| Vec::from_iter(places.0).join(" ");
        assert_eq!(named(Places::around(["a/b", "a/", "a-b/c", "d/é/f"])), "a a-b/c d");
        let deep = (0..=MOST).map(|number| format!("src/deep/{number}"));
        assert_eq!(named(Places::around(deep.chain(["src/own".into()]))), "src/deep src/own");
        assert_eq!(Places::around((0..=MOST).map(|it| it.to_string())), Places::all());
    }
}
