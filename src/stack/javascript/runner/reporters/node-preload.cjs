// Runs first in the process of each test file, to see what `node --test` does not report: why the
// file failed to load, and whether it ran to its end.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");
const { append, fault, isSelected } = require("./report.cjs");

/** @param {string} file */
function watch(file) {
  // Node's own search for test files differs by version, so it finds them all and the rest leave.
  if (!isSelected(file)) process.exit(0);
  // Before Node 24, only output names the file that the events around it come from.
  fs.writeSync(1, `# ${path.relative(".", file)}\n`);

  /** @type {import("./report.cjs").Fault | undefined} */
  let thrown;
  let drained = false;
  process.on("uncaughtExceptionMonitor", (error) => {
    thrown = fault(error);
    append("processes.jsonl", { file, thrown });
  });
  process.on("beforeExit", () => (drained = true));
  process.on("exit", () => {
    const frames = String(new Error().stack).split("\n");
    const call = frames.findIndex((frame) => frame.includes("process.exit "));
    const caller = call < 0 ? undefined : frames[call + 1];
    const finished = drained || caller?.includes("node:internal/test_runner");
    const isOwnExit = caller?.includes(path.basename(file));
    append("processes.jsonl", { file, finished, isOwnExit, thrown: caller ? undefined : thrown });
  });
}

if (process.env.NODE_TEST_CONTEXT && isMainThread) {
  // Programs that the tests start get the project's options alone.
  const options = process.env.NODE_OPTIONS?.replace(/^.*--test-reporter-destination=stderr ?/s, "");
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
  watch(path.resolve(process.argv[1]));
}
