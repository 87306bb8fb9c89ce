//! What the tools have in common: file names, keys and flags. Lists are separated by spaces, and
//! the rest are regular expressions.

pub const CI: &str = ".github/workflows/*.yml .github/workflows/*.yaml .gitea/workflows/*.yml \
    .forgejo/workflows/*.yml *.gitlab-ci.yml .gitlab/*.yml .circleci/config.yml \
    azure-pipelines*.yml .azure-pipelines/*.yml .travis.yml bitbucket-pipelines.yml Jenkinsfile";
pub const ACTIONS: &str = "action.yml action.yaml";
pub const PRE_COMMIT: &str = ".pre-commit-config.yaml";
pub const HOOKS: &str =
    ".pre-commit-config.yaml *lefthook.yml *lefthook.yaml .husky/pre-* .githooks/pre-*";
pub const SHELL_SCRIPTS: &str = "*.sh *.bash *.ps1";
/// Scripts that end at their first failure without being told to.
pub const STRICT_SCRIPTS: &str = ".husky/* *.ps1";
/// The word after one of these is a file that is run.
pub const STARTS_A_FILE: &str = r"^(\w*sh|source|\.|python[\d.]*|node|tsx|run|exec)$";
pub const SCRIPT_FOLDERS: &str = "scripts script bin ci .ci tools hack";

/// The names of jobs and scripts.
pub const CHECKING: &str =
    r"(?i)(^|[^a-z])(tests?|lint|(type)?checks?|verify|validate|ci)([^a-z]|$)";
pub const NOT_CHECKING: &str = r"(?i)(^|[^a-z])((pre)?(release|publish)|deploy|docs?|pages|bench\w*|dev|watch|fix|autofix)([^a-z]|$)";

/// Keys of a job or a step.
pub const COMMAND_KEYS: &str =
    "run script before_script command commands bash pwsh powershell entry";
pub const MAY_FAIL_KEYS: &str = "continue-on-error continueOnError allow_failure";
pub const CONDITION_KEYS: &str = "if condition when unless rules only except enabled skip filters";
pub const FOLDER_KEYS: &str = "working-directory workingDirectory root";
pub const HARMLESS_CONDITION: &str =
    r"^(always(\(\))?|success\(\)|!cancelled\(\)|succeeded(OrFailed)?\(\)|on_success)$";
pub const EVENTS: &str = "push pull_request merge_group schedule";
pub const MAIN_BRANCHES: &str = r"^(main|master|develop|dev|trunk|next|\*+|\$default-branch)$";

/// A command with one of these before a tool's name does not run that tool.
pub const NOT_RUNNING: &str = "install add i get echo printf which type command cat rm cp mv mkdir \
    grep curl wget git export binstall component toolchain sync update upgrade cd test [ [[";
/// Nor does one with one of these after it check anything.
pub const NOT_JUDGING: &str = "--version --help --watch --write --no-run --collect-only --co \
    --list --listTests --init --showConfig";
pub const NARROWING_FLAGS: &str = r"^(--(extend-)?(ignore|exclude|select|per-file-ignores)(-\S+)?|--(deselect|skip\S*|disable\S*|allow|filter|grep|test|bin|testNamePattern|testPath\w+|test-name-pattern|rule|cap-lints|new-from-rev)|-[kmAt]|-run|-skip|-Dtest)$";
pub const NARROWING_SWITCHES: &str = r"(?i)^(--(lib|bins|lf|last-failed|onlyChanged|changed|noCheck|no-strict\S*|allow-\S+|ignore-missing-imports)|-short|-D\S*skip\w*(=true)?|-[DA]warnings|[-/]p:(NoWarn=.*|\w+AsErrors=false|RunAnalyzers=false))$";
pub const WIDENING_SWITCHES: &str = r"(?i)^(--(strict\S*|workspace|all|all-targets|all-features|check|deny-warnings|error-on-warnings|verify-no-changes|doctest-modules|disallow-\S+)|-race|[-/]+warnaserror|-D(warnings|clippy\S+)|-Werror)$";
pub const MAY_FAIL_SWITCHES: &str = r"(?i)^(--exit-zero|--issues-exit-code=0|--no-fail|-Dmaven\.test\.failure\.ignore(=true)?|-D\S*failOn\w+=false)$";
/// `cargo test` loses the doc tests by it, so tests are no worse without.
pub const WIDENS_ONLY_LINTERS: &str = "--all-targets";
pub const SKIPS_ALL_TESTS: &str = r"^-D(skipTests|maven\.test\.skip)(=true)?$";
/// Flags whose value is a file of settings.
pub const CONFIG_FLAGS: &str = "-c --config --config-file --rcfile --baseline --ignore-path";
/// Other flags that take the next word.
pub const VALUE_FLAGS: &str =
    r"^(-p|--project|--cov|--max-warnings|--\S*fail-under\S*|--issues-exit-code|--threshold)$";

/// Keys of settings, and flags.
pub const EXCLUDING: &str = r"(?i)ignore|exclu|skip|(^|[._-])disable|omit|suppress|nowarn|NotAsErrors|(^|[._-])allow|FindBugsFilter|generated_code|informational|noCheck";
pub const LISTS_FILES: &str = r"(?i)^(exclude|ignores|globalIgnores|ignorePatterns|eslintIgnore|omit|(skip|exclude)_(dirs|files)|paths|include|includes|files)$";
pub const ENABLING: &str = r"(?i)(^|[._-])(select|enable|enable_error_code|include|includes|files|checks|goal|references\.path|module\.name|rule\.ref|WarningsAsErrors)$";
pub const STRICT: &str = r"(?i:strict|disallow|^warn|^check|^fail|AsErrors|^enable|enabled$|nullable|analyzers|^enforce|^recommended|^report|^workspace$)|^no[A-Z_]";
pub const FLOORS: &str =
    r"(?i)fail.under|^(minimum|lines|branches|functions|statements|target|threshold|WarningLevel)$";
pub const CEILINGS: &str = r"(?i)^-*max|line.length|.threshold$";
/// From the laxest to the strictest.
pub const LEVELS: [&str; 3] = [
    "off allow none silent ignore disable disabled suggestion info",
    "warn warning basic standard",
    "error deny forbid strict enable",
];
/// These say what the project is, and not how strictly it is checked, so they never go back.
pub const DESCRIBING: &str = "$schema src target-version required-version python_version \
    pythonVersion mypy_path extraPaths venv venvPath known-first-party ignore_missing_imports \
    unexpected_cfgs msrv";
/// Lists of what is checked. New entries stay, since new code may need them.
pub const SCOPES: &str = "include files references";
/// Words that name every rule.
pub const ALL_RULES: &str = "all ALL warnings clippy::all PMD *";
