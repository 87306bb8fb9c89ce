//! What a worker that stays alive is believed, tried with a made-up worker.

use std::process::Command;

use crate::testing::folder_with;

const FOUR_MUTANTS: &str = r"const fs = require('node:fs');
const { warmFirst } = require(process.argv[1]);
const position = 'position';
// Mutant 1 leaves something behind, which fails the next run once. Mutant 3 is in a stale module.
let isDirty = false;
const worker = {
  stop: async () => {},
  run: async () => {
    const [site] = fs.readFileSync(position, 'utf8').split(' ');
    const passed = !isDirty && site !== '4';
    isDirty = site === '1';
    return { results: [{ test: 0, passed, seconds: 0 }], met: [site === '3' ? '1 1' : `${site} 1`] };
  },
};
const emit = (event, result) => event === 'ended' && console.log(result.passed ? 'passed' : 'failed');
const serve = warmFirst(worker, () => console.log('cold'), { position, emit });
(async () => {
  for (const site of [1, 2, 3, 4]) {
    fs.writeFileSync(position, `${site} 1 0`);
    await serve({ tests: [0] });
  }
})();
";

#[test]
fn neither_a_leftover_nor_a_stale_module_decides_a_mutant() {
    let folder = folder_with(&[("warm.cjs", include_str!("../reporters/warm.cjs"))]);
    let mut node = Command::new("node");
    let output =
        node.args(["-e", FOUR_MUTANTS, "./warm.cjs"]).current_dir(&folder).output().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "passed\ncold\ncold\nfailed\n",
        "{output:?}"
    );
}
