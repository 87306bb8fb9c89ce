//! The linters, type checkers and other checks for JavaScript and TypeScript.

use super::tasks;
use crate::stack::common::checks::{Checks, Job, Linter, Marker, Scope, linter, marker, tool};
use crate::stack::common::format::Format;

#[rustfmt::skip]
pub const CHECKS: Checks = Checks {
    extensions: "js jsx mjs cjs ts tsx mts cts vue svelte",
    tools: &[
        tool("eslint", Job::Lint, "eslint|(next|ng) lint|xo", &[
            ("eslint.config.* .eslintrc* .eslintignore eslint-suppressions.json", ""), ("package.json", "^eslint(Config|Ignore)")]),
        tool("biome", Job::Lint, "biome[ -](lint|check|ci)", &[("biome.json biome.jsonc", "")]),
        tool("oxlint", Job::Lint, "oxlint", &[(".oxlintrc.json .oxlintrc.jsonc oxlint.config.ts", "")]),
        tool("tsc", Job::Types, "(vue-)?tsc|tsgo|svelte-check", &[("tsconfig*.json jsconfig.json",
            r"^(exclude|include|files|references|extends)\b|^compilerOptions\.(strict|alwaysStrict|checkJs|exactOptional|useUnknown|suppress|allowUn|no(Check|Implicit|Unused|Unchecked|Fallthrough|Property))")]),
        tool("prettier", Job::Format, "prettier|oxfmt|dprint check", &[(".prettierignore", "")]),
        tool("the tests", Job::Test, "jest|vitest|mocha|ava|(node|tsx) (\\S+ )*--test|(bun|deno|ng|react-scripts) test", &[]),
        tool("the browser tests", Job::Test, "playwright test|cypress run", &[]),
        tool("coverage", Job::Coverage, "(c8|nyc) .*check-coverage", &[
            ("jest.config.* vitest.config.* vite.config.* .nycrc* .c8rc*", r"(^|\.)(lines|branches|functions|statements|check-coverage)$"),
            ("package.json", r"^(jest\.coverageThreshold|(nyc|c8)\.(lines|branches|functions|statements|check-coverage))")]),
    ],
    signs: "eslint oxlint- biome-ignore @ts-",
    markers: &[
        marker("tsc", Scope::File, r"^//+\s*@ts-nocheck"),
        marker("tsc", Scope::Spot, r"^/[/*]+\s*(@ts-(?:ignore|expect-error))"),
        marker("eslint oxlint", Scope::Spot, r"^/[/*]\s*(?:es|ox)lint-disable-(?:next-)?line\b\s*((?:[\w@][\w@/-]*[, ]*)*)"),
        Marker { then: r"lint-enable", ..marker("eslint oxlint", Scope::Spot, r"^/[/*]\s*(?:es|ox)lint-disable\s+((?:[\w@][\w@/-]*[,\s]*)+)") },
        marker("eslint oxlint", Scope::File, r"^/[/*]\s*(?:es|ox)lint-disable\b\s*((?:[\w@][\w@/-]*[,\s]*)*)"),
        marker("eslint", Scope::File, r#"^/\*\s*eslint\s+([^*]*:[\s\["']*(?:off|warn|0|1)\b[^*]*)"#),
        marker("biome", Scope::File, r"^/[/*]\s*biome-ignore-(?:all|start)\s+(?:lint/(\S+))?"),
        marker("biome", Scope::Spot, r"^/[/*]\s*biome-ignore\s+(?:lint/(\S+)|lint\b)"),
    ],
    linters: &[
        linter("eslint", "eslint.config.js eslint.config.mjs eslint.config.cjs eslint.config.ts eslint.config.mts \
            .eslintrc .eslintrc.yml .eslintrc.yaml .eslintrc.json .eslintrc.js .eslintrc.cjs", "."),
        linter("biome", "biome.json biome.jsonc", "lint ."),
        linter("oxlint", ".oxlintrc.json", "--format unix --deny-warnings"),
        Linter {
            // Such a tsconfig.json, as Vite writes it, only points to other projects.
            exception: Some((
                r#"(?s)"(files|include)"\s*:\s*\[\s*\].*"references"|"references".*"(files|include)"\s*:\s*\[\s*\]"#,
                "-b --force --pretty false")),
            // tsc reads no `.vue` file.
            replacement: Some("vue-tsc"),
            ..linter("tsc", "tsconfig.json", "--noEmit --pretty false")
        },
    ],
    program_folders: "node_modules/.bin",
    script_runners: &[tasks::PACKAGE_MANAGERS],
    formats: &[(".eslintrc .nycrc .c8rc", Format::Json)],
    project_files: "tsconfig*.json jsconfig.json",
    narrowing_flags: |_| "",
};
