//! Which tasks of a backlog must wait for which, and which machine takes them.

use std::collections::BTreeSet;
use std::path::Path;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::stack::source;
use crate::text;

/// What ties a task to others.
#[derive(Clone, Debug, Default)]
pub struct TaskLinks {
    pub name: String,
    /// The id in its front matter.
    pub alias: Option<String>,
    pub blocked_by: Vec<String>,
    pub files: BTreeSet<String>,
}

impl TaskLinks {
    /// Both have been through [`resolve`].
    pub fn depends_on(&self, other: &Self) -> bool {
        self.blocked_by.contains(&other.name)
    }

    /// The others that `wanted` means: by name or id or, if there is none, by the start of a name.
    fn means<'t>(&self, wanted: &str, tasks: &'t [Self]) -> Vec<&'t Self> {
        let wanted = crate::paths::file_name(wanted).trim_end_matches(".md").to_lowercase();
        let is_it = |task: &&Self| {
            task.alias.iter().chain([&task.name]).any(|name| name.to_lowercase() == wanted)
        };
        let starts_so = |task: &&Self| task.name.to_lowercase().starts_with(&format!("{wanted}-"));
        let mut meant: Vec<_> = tasks.iter().filter(is_it).collect();
        // To `auth-ui`, `auth` is never its sibling `auth-api`.
        if meant.is_empty() && !starts_so(&self) {
            meant.extend(tasks.iter().filter(starts_so));
        }
        meant.retain(|task| task.name != self.name);
        meant
    }

    /// `slug.py` may be `src/blog/slug.py`.
    pub fn shares_a_file_with(&self, other: &Self) -> bool {
        let is_same = |one: &String, two: &String| {
            Path::new(one).ends_with(two) || Path::new(two).ends_with(one)
        };
        self.files.iter().any(|one| other.files.iter().any(|two| is_same(one, two)))
    }
}

/// The tasks, each blocked by the full names of the others that its story means.
pub fn resolve(tasks: &[TaskLinks]) -> Vec<TaskLinks> {
    let resolved = |task: &TaskLinks| {
        let blockers = task.blocked_by.iter().flat_map(|wanted| task.means(wanted, tasks));
        TaskLinks { blocked_by: blockers.map(|it| it.name.clone()).collect(), ..task.clone() }
    };
    tasks.iter().map(resolved).collect()
}

/// The paths that a text names. Documents are left out: tasks cite them more than they change them.
pub fn files_named_in(text: &str) -> BTreeSet<String> {
    const DATA: &[&str] =
        &["cfg", "css", "csv", "html", "ini", "json", "sql", "toml", "yaml", "yml"];
    let words = text
        .split(|c: char| !(c.is_alphanumeric() || "_-./:".contains(c)))
        .filter(|word| !word.contains("://"))
        // Chinese puts no space between a path and the words around it.
        .flat_map(|word| word.split(|c: char| !c.is_ascii()).chain([word]));
    let paths = words
        .filter_map(|word| word.split(':').next())
        .map(|word| word.trim_end_matches('.').trim_start_matches("./"));
    let is_file = |path: &&str| {
        let Some((stem, extension)) = path.rsplit_once('.') else { return false };
        let is_product = source::is_product_name(path);
        let is_other_code = stem.contains('/')
            && extension.len() <= 4
            && extension != "md"
            && extension.chars().all(char::is_alphabetic);
        !stem.is_empty()
            && !is_product
            && (source::is_source_path(path) || DATA.contains(&extension) || is_other_code)
    };
    paths.filter(is_file).map(str::to_owned).collect()
}

/// The tasks' positions, each after those that block it and otherwise as given.
pub fn sequence(tasks: &[TaskLinks]) -> Result<Vec<usize>> {
    let (mut left, mut order): (Vec<_>, Vec<_>) = (tasks.iter().enumerate().collect(), Vec::new());
    while !left.is_empty() {
        let Some(free) =
            left.iter().position(|(_, task)| !left.iter().any(|(_, other)| task.depends_on(other)))
        else {
            let names = text::list(left.iter().map(|(_, task)| &task.name));
            return Err(Error::bad_input(
                format!("these stories block each other: {names}"),
                "fix their `blocked_by`",
            ));
        };
        order.push(left.remove(free).0);
    }
    Ok(order)
}

/// `K/N`: the Kth of N parts, from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    part: usize,
    of: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(part, of)| part.parse().ok().zip(of.parse().ok()));
        let valid = numbers.filter(|(part, of)| (1..=*of).contains(part));
        valid.map(|(part, of)| Self { part, of }).ok_or("write it as K/N, with K from 1 to N")
    }
}

impl Shard {
    /// The names of this shard's tasks. Tied tasks stay together, and the order given is of no account.
    pub fn pick(self, tasks: &[TaskLinks]) -> BTreeSet<String> {
        let mut groups = Vec::<Vec<&TaskLinks>>::new();
        for task in tasks {
            let is_tied = |other: &&TaskLinks| {
                task.depends_on(other) || other.depends_on(task) || task.shares_a_file_with(other)
            };
            let mut group: Vec<_> =
                groups.extract_if(.., |group| group.iter().any(is_tied)).flatten().collect();
            group.push(task);
            groups.push(group);
        }
        let mut groups: Vec<BTreeSet<_>> = groups
            .iter()
            .map(|group| group.iter().map(|task| task.name.clone()).collect())
            .collect();
        groups.sort_by(|one, other| other.len().cmp(&one.len()).then_with(|| one.cmp(other)));
        let mut shards = vec![BTreeSet::new(); self.of.min(groups.len())];
        for group in groups {
            shards
                .iter_mut()
                .min_by_key(|shard| shard.len())
                .into_iter()
                .for_each(|shard| shard.extend(group.clone()));
        }
        shards.into_iter().nth(self.part - 1).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn task(name: &str, text: &str, blocked_by: &[&str]) -> TaskLinks {
        let blocked_by = blocked_by.iter().map(|name| (*name).to_owned()).collect();
        TaskLinks { name: name.into(), alias: None, blocked_by, files: files_named_in(text) }
    }

    #[test]
    fn paths_are_told_from_prose_and_links() {
        let text = "In `src/a.py:12` and b.ts, e.g. with Node.js 20.1; see docs/x.md, https://x.org/y.js and/or 1/2.5.";
        assert_eq!(files_named_in(text), ["b.ts".to_owned(), "src/a.py".to_owned()].into());
        assert_eq!(Vec::from_iter(files_named_in("修改src/a.py中的函数")), ["src/a.py"]);
        assert_eq!(Vec::from_iter(files_named_in("see src/用户.py")), ["src/用户.py"]);
    }

    #[test]
    fn a_task_follows_what_blocks_it_and_a_circle_is_an_error() {
        let tasks = [
            task("b", "", &["story-1"]),
            task("story-10", "", &[]),
            task("story-1-slug", "", &["elsewhere"]),
        ];
        assert_eq!(sequence(&resolve(&tasks)).unwrap(), [1, 2, 0]);
        assert!(sequence(&resolve(&[task("a", "", &["b"]), task("b", "", &["a"])])).is_err());
    }

    #[test]
    fn a_name_means_its_own_story_before_those_that_start_with_it() {
        let blocked_by_auth = ["login", "auth-api", "auth-ui"].map(|it| task(it, "", &["auth"]));
        let tasks = [&blocked_by_auth[..], &[task("auth", "", &[])]].concat();
        assert_eq!(sequence(&resolve(&tasks)).unwrap(), [3, 0, 1, 2]);
        assert_eq!(sequence(&resolve(&blocked_by_auth[1..])).unwrap(), [0, 1]);
    }

    #[test]
    fn shards_split_any_order_alike_and_keep_tied_tasks_together() {
        let mut tasks = vec![
            task("a", "x.py", &[]),
            task("b", "", &[]),
            task("c", "src/x.py", &[]),
            task("d", "", &["c"]),
            task("e", "", &[]),
        ];
        let split = |tasks: &[TaskLinks]| {
            ["1/2", "2/2"]
                .map(|shard| Vec::from_iter(shard.parse::<Shard>().unwrap().pick(tasks)).concat())
        };
        assert_eq!(split(&tasks), ["acd", "be"]);
        tasks.reverse();
        assert_eq!(split(&tasks), ["acd", "be"]);
    }
}
