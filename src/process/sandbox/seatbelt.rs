//! Seatbelt, on macOS: a profile says what a child may write.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::{Access, Rules};

const PROGRAM: &str = "/usr/bin/sandbox-exec";

const PROFILE: &str = r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|stdout|stderr|dtracehelper)$"))
(allow file-write* (require-all (subpath "/private/tmp") (vnode-type SOCKET)))
"#;

/// All of the command line that comes before the child's own. A later rule wins, and paths go in
/// as parameters, where they need no quoting.
pub(super) fn launcher(rules: &Rules, folder: Option<&Path>) -> Command {
    let (mut outer, mut profile) = (Command::new(PROGRAM), PROFILE.to_owned());
    for (number, (path, access)) in rules.iter().enumerate() {
        let verb = if *access == Access::Write { "allow" } else { "deny" };
        profile += &format!("({verb} file-write* (subpath (param \"PATH_{number}\")))\n");
        let mut parameter = OsString::from(format!("-DPATH_{number}="));
        parameter.push(path);
        outer.arg(parameter);
    }
    outer.args(["-p", &profile, "--"]).current_dir(folder.unwrap_or(Path::new("/")));
    outer
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deeper_rule_comes_later_and_no_path_enters_the_profile() {
        let rules =
            Rules::from([("/a\")/.git".into(), Access::Read), ("/a\")".into(), Access::Write)]);
        let outer = launcher(&rules, None);
        let args: Vec<_> = outer.get_args().map(|it| it.to_str().unwrap()).collect();
        assert_eq!(args[..3], ["-DPATH_0=/a\")", "-DPATH_1=/a\")/.git", "-p"]);
        let last = "(allow file-write* (subpath (param \"PATH_0\")))\n\
                    (deny file-write* (subpath (param \"PATH_1\")))\n";
        assert_eq!(args[3].strip_prefix(PROFILE), Some(last));
    }
}
