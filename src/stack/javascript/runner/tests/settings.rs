use super::*;

const MANIFEST: &str = r##"{
  "scripts": {"test": "npm run unit", "unit": "jest -c conf/j.json", "start": "node ."},
  "imports": {"#check": "node:assert", "#own": "./src/own.js"},
  "dependencies": {"a": "1"}
}"##;

#[test]
fn test_scripts_and_keys_are_settings_and_the_rest_of_the_manifest_is_not() {
    let runner = opened(&with_packages(&[("package.json", MANIFEST)]));
    let part = |text: &str| runner.settings("package.json", text);
    for (old, new) in
        [("\"1\"", "\"2\""), ("node .", "node b"), ("own.js", "b.js"), ("\n", "\r\n\t")]
    {
        assert_eq!(part(&MANIFEST.replace(old, new)), part(MANIFEST), "{new}");
    }
    for (old, new) in [
        ("jest -c", "true"),
        ("start", "preunit"),
        ("dependencies", "jest"),
        ("node:assert", "./b.js"),
    ] {
        assert_ne!(part(&MANIFEST.replace(old, new)), part(MANIFEST), "{new}");
    }
    assert_eq!(runner.settings("lib/package.json", r#"{"type": "module"}"#), None);
}

#[test]
fn files_that_the_settings_name_are_settings() {
    let project = with_script(
        "NODE_OPTIONS=--require=./boot.cjs jest -c conf/j.json",
        &[
            (
                "conf/j.json",
                r#"{"setupFilesAfterEnv": ["<rootDir>/../env/all"], "roots": ["src/a.js"]}"#,
            ),
            ("vitest.config.ts", "import base from './vitest.base'; export default base;"),
            (
                "vitest.base.ts",
                "export default { test: { setupFiles: resolve(here, 'src/prepare.ts') } };",
            ),
        ],
    );
    let runner = opened(&project);
    for path in [
        "boot.cjs",
        "conf/j.json",
        "env/all.ts",
        "vitest.base.ts",
        "src/prepare.ts",
        "a/jest.config.js",
        ".babelrc",
    ] {
        assert!(runner.settings(path, "").is_some(), "{path}");
    }
    assert_eq!(runner.settings("src/a.js", ""), None);
    assert_eq!(runner.settings(".npmrc", "save-exact=true"), None);
    assert!(runner.settings(".npmrc", "script-shell = /bin/true").is_some());
}

#[test]
fn settings_are_found_in_the_folder_where_the_runner_starts() {
    let config = ("app/jest.config.js", "module.exports = { setupFiles: ['./prepare.js'] };");
    let runner = opened(&with_script("cd app && jest -c j.json", &[config]));
    let steers = |path| runner.settings(path, "").is_some();
    assert_eq!(["app/j.json", "app/prepare.js", "j.json"].map(steers), [true, true, false]);
}

#[test]
fn only_the_test_part_of_a_vite_config_counts_and_its_layout_does_not() {
    let runner = opened(&with_tool(Tool::Vitest, &[]));
    let part = |text: &str| runner.settings("vite.config.ts", &format!("export default {text}"));
    let plain = part("{ test: { include: ['a'] } }");
    assert_eq!(part("{ base: '/', test: {\n // why\n include: [\"a\",],\n}, };"), plain);
    assert_ne!(part("{ test: { include: ['b'] } }"), plain);
    assert_ne!(part("{ test: { include: ['a'] }, ...more }"), plain);
    assert_ne!(
        part("{ test: { include } }; const include = 1"),
        part("{ test: { include } }; const include = 2")
    );
    assert_eq!(part("{ base: '/' }"), None);
}
