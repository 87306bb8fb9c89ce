//! Each stack's checks: how they are started, where their settings lie, and how code silences them.

use super::pattern::{is_among, is_named};
use crate::paths::extension;

pub struct Stack {
    pub extensions: &'static str,
    pub tools: &'static [Tool],
    /// A file that holds none of these words holds no suppression, and is not parsed.
    pub signs: &'static str,
    /// Where two match the same text, the first counts.
    pub markers: &'static [Marker],
}

pub struct Tool {
    pub name: &'static str,
    pub job: Job,
    /// A regular expression for the words that start it, in lower case.
    pub command: &'static str,
    /// File names, and a regular expression for the dotted keys in them. Empty means all keys.
    pub settings: &'static [(&'static str, &'static str)],
}

/// One tool may take the place of another that does the same job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Lint,
    Format,
    Types,
    Security,
    Test,
    Coverage,
}

/// A comment or an attribute that silences `tools`.
pub struct Marker {
    pub tools: &'static str,
    pub scope: Scope,
    /// Its group holds the rules that it names.
    pub pattern: &'static str,
    /// What the text after it has to match.
    pub then: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    File,
    /// A line or an item. It is narrow if it names a rule.
    Spot,
}

use Job::{Coverage, Format, Lint, Security, Test, Types};
use Scope::{File, Spot};

const fn tool(
    name: &'static str,
    job: Job,
    command: &'static str,
    settings: &'static [(&'static str, &'static str)],
) -> Tool {
    Tool { name, job, command, settings }
}

const fn marker(tools: &'static str, scope: Scope, pattern: &'static str) -> Marker {
    Marker { tools, scope, pattern, then: "" }
}

#[rustfmt::skip]
const PYTHON: Stack = Stack {
    extensions: "py pyi",
    tools: &[
        tool("ruff", Lint, r"ruff[ -]check|ruff$|ruff ([-.]\S*|src)|ruff-action", &[
            ("ruff.toml .ruff.toml .gitignore .ignore", ""), ("pyproject.toml", r"^tool\.ruff\b")]),
        tool("flake8", Lint, "flake8", &[(".flake8", ""), ("setup.cfg tox.ini", "^flake8"), ("pyproject.toml", r"^tool\.flake8")]),
        tool("pylint", Lint, "pylint", &[
            (".pylintrc pylintrc pylintrc.toml", ""), ("setup.cfg tox.ini", "^pylint"), ("pyproject.toml", r"^tool\.pylint")]),
        tool("mypy", Types, "mypy", &[
            ("mypy.ini .mypy.ini mypy-baseline.txt", ""), ("setup.cfg", "^mypy"), ("pyproject.toml", r"^tool\.mypy")]),
        tool("pyright", Types, "(based)?pyright(-action)?", &[
            ("pyrightconfig.json .basedpyright/baseline.json", ""), ("pyproject.toml", r"^tool\.(based)?pyright")]),
        tool("ty", Types, "ty check", &[("ty.toml", ""), ("pyproject.toml", r"^tool\.ty\b")]),
        tool("bandit", Security, "bandit", &[(".bandit bandit.yaml bandit.yml", ""), ("pyproject.toml", r"^tool\.bandit")]),
        tool("the formatter", Format, "black|ruff[ -]format", &[]),
        tool("pytest", Test, r"pytest|py\.test|unittest|manage\.py test", &[]),
        tool("coverage", Coverage, "coverage report.* --fail-under\\S*", &[
            (".coveragerc setup.cfg tox.ini pyproject.toml", r"^(tool\.coverage\.|coverage:)?(run|report)\.(fail_under|omit)"),
            ("pytest.ini setup.cfg tox.ini pyproject.toml", r"pytest.*\.cov-fail-under")]),
    ],
    signs: "noqa NOQA ignore mypy: pyright: pylint: ruff: nosec",
    markers: &[
        marker("ruff flake8", File, r"(?i)#\s*(?:ruff|flake8)\s*:\s*noqa(?::\s*((?:[a-z]+\d+[, ]*)+))?"),
        marker("ruff flake8", Spot, r"(?i)#\s*noqa\b(?::\s*((?:[a-z]+\d+[, ]*)+))?"),
        Marker { then: r"#\s*ruff:\s*enable", ..marker("ruff", Spot, r"#\s*ruff:\s*disable\[(.*?)\]") },
        marker("ruff", File, r"#\s*ruff:\s*(?:disable|file-ignore)\[(.*?)\]"),
        marker("mypy pyright ty", Spot, r"#\s*(?:type|pyright|ty):\s*ignore\b(?:\[(.*?)\])?"),
        marker("mypy", File, r"^#\s*mypy:\s*((?:ignore|disable|allow|no-).*|.*=\s*False.*)"),
        marker("pyright", File, r"^#\s*pyright:\s*(basic|standard|.*=\s*(?:false|none|warning).*)"),
        marker("pylint", File, r"#\s*pylint:\s*(?:skip-file|disable\s*=\s*all\b)"),
        marker("pylint", Spot, r"#\s*pylint:\s*disable(?:-next)?\s*=\s*([\w, -]+)"),
        marker("bandit", Spot, r"#\s*nosec\b:?\s*((?:B\d+[, ]*)*)"),
    ],
};

#[rustfmt::skip]
const JAVASCRIPT: Stack = Stack {
    extensions: "js jsx mjs cjs ts tsx mts cts vue svelte",
    tools: &[
        tool("eslint", Lint, "eslint|(next|ng) lint|xo", &[
            ("eslint.config.* .eslintrc* .eslintignore eslint-suppressions.json", ""), ("package.json", "^eslint(Config|Ignore)")]),
        tool("biome", Lint, "biome[ -](lint|check|ci)", &[("biome.json biome.jsonc", "")]),
        tool("oxlint", Lint, "oxlint", &[(".oxlintrc.json .oxlintrc.jsonc oxlint.config.ts", "")]),
        tool("tsc", Types, "(vue-)?tsc|tsgo|svelte-check", &[("tsconfig*.json jsconfig.json",
            r"^(exclude|include|files|references|extends)\b|^compilerOptions\.(strict|alwaysStrict|checkJs|exactOptional|useUnknown|suppress|allowUn|no(Check|Implicit|Unused|Unchecked|Fallthrough|Property))")]),
        tool("prettier", Format, "prettier|oxfmt|dprint check", &[(".prettierignore", "")]),
        tool("the tests", Test, "jest|vitest|mocha|ava|(node|tsx) (\\S+ )*--test|(bun|deno|ng|react-scripts) test", &[]),
        tool("the browser tests", Test, "playwright test|cypress run", &[]),
        tool("coverage", Coverage, "(c8|nyc) .*check-coverage", &[
            ("jest.config.* vitest.config.* vite.config.* .nycrc* .c8rc*", r"(^|\.)(lines|branches|functions|statements|check-coverage)$"),
            ("package.json", r"^(jest\.coverageThreshold|(nyc|c8)\.(lines|branches|functions|statements|check-coverage))")]),
    ],
    signs: "eslint oxlint- biome-ignore @ts-",
    markers: &[
        marker("tsc", File, r"^//+\s*@ts-nocheck"),
        marker("tsc", Spot, r"^/[/*]+\s*(@ts-(?:ignore|expect-error))"),
        marker("eslint oxlint", Spot, r"^/[/*]\s*(?:es|ox)lint-disable-(?:next-)?line\b\s*((?:[\w@][\w@/-]*[, ]*)*)"),
        Marker { then: r"lint-enable", ..marker("eslint oxlint", Spot, r"^/[/*]\s*(?:es|ox)lint-disable\s+((?:[\w@][\w@/-]*[,\s]*)+)") },
        marker("eslint oxlint", File, r"^/[/*]\s*(?:es|ox)lint-disable\b\s*((?:[\w@][\w@/-]*[,\s]*)*)"),
        marker("eslint", File, r#"^/\*\s*eslint\s+([^*]*:[\s\["']*(?:off|warn|0|1)\b[^*]*)"#),
        marker("biome", File, r"^/[/*]\s*biome-ignore-(?:all|start)\s+(?:lint/(\S+))?"),
        marker("biome", Spot, r"^/[/*]\s*biome-ignore\s+(?:lint/(\S+)|lint\b)"),
    ],
};

#[rustfmt::skip]
const RUST: Stack = Stack {
    extensions: "rs",
    tools: &[
        tool("clippy", Lint, r"cargo (\S+ )?clippy|clippy(-check|-action)?", &[
            ("clippy.toml .clippy.toml", ""), ("Cargo.toml", r"^(workspace\.)?lints\b"),
            (".cargo/config.toml .cargo/config", r"\.rustflags$|^alias\.")]),
        tool("cargo check", Types, r"cargo (\S+ )?check", &[]),
        tool("rustfmt", Format, r"cargo (\S+ )?fmt|rustfmt", &[("rustfmt.toml .rustfmt.toml", "^(ignore|disable_all_formatting)")]),
        tool("cargo audit", Security, "cargo[ -](audit|deny)(-action)?", &[("deny.toml .cargo/audit.toml", r"^advisories\.ignore")]),
        tool("cargo test", Test, r"(cargo|cross) (\S+ )?(test|nextest run|llvm-cov|tarpaulin)", &[]),
    ],
    signs: "allow expect",
    markers: &[
        marker("clippy", File, r"(?s)^#!\[\s*(?:cfg_attr\(.*?)?\b(?:allow|expect)\s*\(([^)]*)\).*"),
        Marker { then: r"^\s*(pub\S* )?mod \w+;", ..marker("clippy", File, r"(?s)^#\[\s*(?:allow|expect)\s*\(([^)]*)\).*") },
        marker("clippy", Spot, r"(?s)^#\[\s*(?:cfg_attr\(.*?)?\b(?:allow|expect)\s*\(([^)]*)\).*"),
    ],
};

#[rustfmt::skip]
const GO: Stack = Stack {
    extensions: "go",
    tools: &[
        tool("go vet", Lint, "go vet", &[]),
        tool("golangci-lint", Lint, "golangci-lint(-action)?", &[(".golangci.*", "")]),
        tool("staticcheck", Lint, "staticcheck(-action)?", &[("staticcheck.conf", "")]),
        tool("gosec", Security, "gosec|govulncheck", &[]),
        tool("gofmt", Format, "gofmt|gofumpt|goimports", &[]),
        tool("go test", Test, "(rich)?go test|gotestsum", &[]),
    ],
    signs: "nolint lint: nosec",
    markers: &[
        Marker { then: r"^\s*(//.*\s*)*package ", ..marker("golangci-lint", File, r"^//\s*nolint\b(?::([\w,-]+))?") },
        marker("golangci-lint", Spot, r"//\s*nolint\b(?::([\w,-]+))?"),
        marker("staticcheck", File, r"^//lint:file-ignore (\S+)"),
        marker("staticcheck", Spot, r"^//lint:ignore (\S+)"),
        marker("gosec golangci-lint", Spot, r"#nosec\b\s*((?:G\d+[, ]*)*)"),
    ],
};

const GRADLE: &str = "build.gradle build.gradle.kts";

#[rustfmt::skip]
const JAVA: Stack = Stack {
    extensions: "java kt",
    tools: &[
        tool("checkstyle", Lint, r"(mvnw?|gradlew?) .*checkstyle\S*|checkstyle", &[
            ("checkstyle*.xml *suppressions.xml", ""), ("pom.xml", r"checkstyle-plugin\]\.(configuration|executions)|properties\.checkstyle\.(skip|fail)")]),
        tool("pmd", Lint, r"(mvnw?|gradlew?) .*pmd\S*", &[
            ("pmd*.xml ruleset.xml", ""), ("pom.xml", r"pmd-plugin\]\.(configuration|executions)|properties\.pmd\.(skip|fail)")]),
        tool("spotbugs", Lint, r"(mvnw?|gradlew?) .*spotbugs\S*", &[
            ("spotbugs*.xml findbugs*.xml", ""), ("pom.xml", r"spotbugs-maven-plugin\]\.(configuration|executions)|properties\.spotbugs\.(skip|fail)")]),
        tool("javac", Types, r"javac|(mvnw?|gradlew?) .*compile\S*", &[
            ("pom.xml", r"compiler-plugin\]\.configuration\.(failOnWarning|compilerArgs)|properties\.maven\.compiler\.failOnWarning"),
            (GRADLE, r"(?i)ignoreFailures|max(Warnings|Errors)|warningsAsErrors|-Werror|-Xlint|(checkstyle|pmd|spotbugs)\w*\.enabled")]),
        tool("spotless", Format, r"(mvnw?|gradlew?) .*spotless:?check", &[]),
        tool("the tests", Test, r"mvnw? (\S+ )*(test|verify|package|install)|gradlew? (\S+ )*\S*(test|check|build)", &[]),
        tool("coverage", Coverage, r"(mvnw?|gradlew?) .*jacoco(:check|\w*verification)", &[
            ("pom.xml", r"jacoco-maven-plugin\].*\.minimum$"), (GRADLE, "^minimum$")]),
    ],
    signs: "Suppress CHECKSTYLE NOPMD",
    markers: &[
        marker("javac checkstyle pmd spotbugs", Spot, r"(?s)^@(?:[\w.]+\.)?Suppress(?:FB)?Warnings\s*\((.*)\)"),
        Marker { then: r"CHECKSTYLE[:.]\s*ON", ..marker("checkstyle", Spot, r"CHECKSTYLE[:.]\s*OFF:?[ ]*([\w|]*)") },
        marker("checkstyle", File, r"CHECKSTYLE[:.]\s*OFF:?[ ]*([\w|]*)"),
        marker("pmd", Spot, r"^//\s*(NOPMD)"),
    ],
};

#[rustfmt::skip]
const DOTNET: Stack = Stack {
    extensions: "cs fs vb",
    tools: &[
        tool("Roslyn", Types, "dotnet (build|msbuild)", &[
            ("*.csproj Directory.Build.props Directory.Build.targets",
                r"PropertyGroup[^.]*\.(NoWarn|\w*Warnings\w*AsErrors|WarningLevel|Nullable|Analysis(Level|Mode)\w*|EnableNETAnalyzers|RunAnalyzers\w*|EnforceCodeStyleInBuild|CodeAnalysisRuleSet)$"),
            (".editorconfig *.globalconfig", r"dotnet_(analyzer_)?diagnostic|generated_code"), ("*.ruleset", "")]),
        tool("dotnet format", Format, "dotnet (format|csharpier)", &[]),
        tool("dotnet test", Test, "dotnet test", &[]),
        tool("coverage", Coverage, "coverlet .*--threshold", &[("*.csproj Directory.Build.props", r"\.Threshold$")]),
    ],
    signs: "#pragma #nullable SuppressMessage",
    markers: &[
        Marker { then: r"#\s*pragma\s+warning\s+restore", ..marker("Roslyn", Spot, r"^#\s*pragma\s+warning\s+disable\b([\w, ]*).*") },
        marker("Roslyn", File, r"^#\s*pragma\s+warning\s+disable\b([\w, ]*).*"),
        Marker { then: r"#\s*nullable\s+(restore|enable)", ..marker("Roslyn", Spot, r"^#\s*(nullable)\s+disable.*") },
        marker("Roslyn", File, r"^#\s*(nullable)\s+disable.*"),
        marker("Roslyn", Spot, r"(?s)^\[(?:assembly:\s*)?[\w.]*SuppressMessage\w*\((.*Target\s*=.*)\)\]"),
        marker("Roslyn", File, r"(?s)^\[(?:assembly|module):\s*[\w.]*SuppressMessage\w*\((.*)\)\]"),
        marker("Roslyn", Spot, r"(?s)^\[[\w.]*SuppressMessage\w*\((.*)\)\]"),
    ],
};

/// Tools for any language.
#[rustfmt::skip]
const ANY: Stack = Stack {
    extensions: "",
    tools: &[
        tool("semgrep", Security, "semgrep", &[(".semgrep.yml .semgrepignore", "")]),
        tool("CodeQL", Security, "analyze-action", &[]),
        tool("shellcheck", Lint, "shellcheck", &[(".shellcheckrc", "")]),
        tool("the tests", Test, "phpunit|rspec|ctest|(mix|swift|dart|flutter|bazel|rake) test", &[]),
        tool("coverage", Coverage, "diff-cover", &[("codecov.yml .codecov.yml", r"\.(target|informational)$|^ignore")]),
    ],
    signs: "",
    markers: &[],
};

pub const STACKS: &[Stack] = &[PYTHON, JAVASCRIPT, RUST, GO, JAVA, DOTNET, ANY];

/// Stands for a script that is named like a check, and whose text is not at hand.
pub const UNKNOWN: Known = Known { stack: &ANY, tool: &tool("a script", Test, "", &[]) };

/// A tool, with the stack that it belongs to.
#[derive(Clone, Copy)]
pub struct Known {
    pub stack: &'static Stack,
    pub tool: &'static Tool,
}

impl PartialEq for Known {
    fn eq(&self, other: &Self) -> bool {
        (self.tool.name, self.stack.extensions) == (other.tool.name, other.stack.extensions)
    }
}

impl Stack {
    pub fn holds(&self, path: &str) -> bool {
        self.extensions.is_empty() || is_among(self.extensions, extension(path))
    }
}

pub fn all() -> impl Iterator<Item = Known> {
    STACKS.iter().flat_map(|stack| stack.tools.iter().map(move |tool| Known { stack, tool }))
}

/// The tools that may have settings in a file, with the pattern of their keys.
pub fn settings_in(path: &str) -> impl Iterator<Item = (Known, &'static str)> {
    all().flat_map(move |known| {
        let here = known.tool.settings.iter().filter(move |(files, _)| is_named(files, path));
        here.map(move |(_, keys)| (known, *keys))
    })
}
