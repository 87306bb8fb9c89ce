//! Finding the files of a tree that mention a word.

use std::collections::BTreeSet;

use super::places::Places;
use super::repo::Search;
use super::{Repo, locked};
use crate::domain::Oid;
use crate::error::Result;

const MOST_KEPT: usize = 8;

impl Repo {
    /// The project's text files that hold any of `words`.
    pub fn files_mentioning(&self, tree: &Oid, words: &[&str]) -> Result<Vec<String>> {
        let words: BTreeSet<_> = words.iter().map(|word| (*word).to_owned()).collect();
        let mut searches = locked(&self.searches);
        // A search that git refused, as for too many words, has no hits either.
        let covers = |it: &&Search| {
            it.prefix == self.prefix
                && (it.words == words || it.words.is_superset(&words) && !it.hits.is_empty())
        };
        let places = match searches.iter().rfind(covers) {
            Some(same) if same.tree == *tree && same.words == words => {
                return Ok(self.all_in_project(&same.hits));
            }
            Some(wider) => {
                let changed = self.differences(&wider.tree, tree)?;
                let changed = changed.iter().map(|it| it.path.as_slice());
                Places::around(wider.hits.iter().map(String::as_bytes).chain(changed))
            }
            None => Places::around([&self.prefix]),
        };
        let hits = self.search(tree, &words, &places)?;
        let found = self.all_in_project(&hits);
        if searches.len() == MOST_KEPT {
            searches.remove(0);
        }
        searches.push(Search { tree: tree.clone(), prefix: self.prefix.clone(), words, hits });
        Ok(found)
    }

    /// Those of `paths` that hold any of `words`.
    pub fn those_mentioning(
        &self,
        tree: &Oid,
        words: &[&str],
        paths: &[&str],
    ) -> Result<Vec<String>> {
        let places = Places::around(paths.iter().map(|path| self.in_checkout(path)));
        let mut found = self.all_in_project(&self.search(tree, words, &places)?);
        let asked = BTreeSet::from_iter(paths);
        found.retain(|path| asked.contains(&path.as_str()));
        Ok(found)
    }

    fn search(
        &self,
        tree: &Oid,
        words: impl IntoIterator<Item = impl AsRef<str>>,
        places: &Places,
    ) -> Result<Vec<String>> {
        let words: Vec<_> = words.into_iter().collect();
        if words.is_empty() || places.is_empty() {
            return Ok(Vec::new());
        }
        let mut asked = vec!["grep", "-l", "-z", "-I", "-w", "-F", "--no-color"];
        asked.extend(words.iter().flat_map(|word| ["-e", word.as_ref()]).chain([&*tree.0]));
        let found = self.git.call_about(&asked, places).answer()?.unwrap_or_default();
        let paths = found.split('\0').filter_map(|hit| Some(hit.split_once(':')?.1));
        Ok(paths.filter(|path| path.starts_with(&self.prefix)).map(str::to_owned).collect())
    }

    fn all_in_project(&self, from_top: &[String]) -> Vec<String> {
        from_top.iter().map(|path| self.in_project(path.as_bytes())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder_with;

    #[test]
    fn a_search_that_builds_on_an_earlier_one_finds_what_a_new_one_would() {
        let files = [("app/a", "cat"), ("app/b", "dog"), ("app/c", "eel"), ("App/d", "cat")];
        let folder = folder_with(&files);
        Repo::create(folder.path()).unwrap();
        let repo = Repo::discover(folder.path()).unwrap().at("app/");
        let first = repo.id_of("HEAD^{tree}").unwrap().unwrap();
        let edits = [("a", "eel"), ("new", "cat"), ("../outside", "cat")];
        let second = repo.overlay(&first, &edits.map(|(path, it)| (path.to_owned(), it))).unwrap();
        let found = |tree, words: &[&str]| repo.files_mentioning(tree, words).unwrap().join(" ");

        assert_eq!(found(&first, &["cat", "dog"]), "a b");
        assert_eq!(found(&second, &["cat"]), "new");
        assert_eq!(found(&first, &["cat"]), "a");
        assert_eq!(found(&second, &["dog", "eel"]), "a b c");
        assert_eq!(repo.those_mentioning(&second, &["eel"], &["b", "c"]).unwrap(), ["c"]);
    }
}
