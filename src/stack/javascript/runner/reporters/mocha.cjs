// The reporter for Mocha.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { lines } = require("./mocha-preload.cjs");
const { end, fault, isSelected, show, write } = require("./report.cjs");

/**
 * @typedef {import("./report.cjs").Fault} Fault
 * @typedef {import("mocha").Suite} Suite
 * @typedef {import("mocha").Test} Test
 * @typedef {{skipped: boolean, fault?: Fault}} Result
 */

const selectedNames = new RegExp(fs.readFileSync(path.join(__dirname, "names.txt"), "utf8"));
// Tests may replace the console's methods, and change the folder.
const { log } = console;
const startFolder = process.cwd();

/** @param {any} error @returns {Fault} */
function faultOf(error) {
  const found = fault(error);
  const compared = found.assertion && error.operator !== "fail" && error.expected !== undefined;
  return {
    ...found,
    ...(compared && { expected: show(error.expected), actual: show(error.actual) }),
    timeout: /^Timeout of \d+ms exceeded/.test(found.message),
  };
}

/** @param {Suite} suite @returns {Suite[]} */
function suitesIn(suite) {
  return [suite, ...suite.suites.flatMap(suitesIn)];
}

/** @param {Suite} suite */
function testsIn(suite) {
  return suitesIn(suite).flatMap(({ tests }) => tests);
}

/** Every file is loaded, since any may set up the others. Only the selected tests stay. @param {Suite} root */
function select(root) {
  /** @type {Map<string, boolean>} */
  const files = new Map();
  /** @param {Test} test */
  const isWanted = (test) => {
    const { file = "" } = test;
    if (!files.has(file)) files.set(file, isSelected(file));
    return files.get(file) && selectedNames.test(test.titlePath().join(" "));
  };
  for (const suite of suitesIn(root)) suite.tests = suite.tests.filter(isWanted);
}

/** Whether a test passes the project's `grep`. @param {import("mocha").Runner} runner @param {Test} test */
function isDue(runner, test) {
  /** @type {any} */
  const suite = { eachTest: (/** @type {Function} */ visit) => visit(test) };
  return runner.grepTotal(suite) > 0;
}

module.exports = class {
  /** @type {Map<Test, Result | undefined>} */
  results = new Map();

  /** @param {import("mocha").Runner} runner */
  constructor(runner) {
    select(runner.suite);
    const declared = testsIn(runner.suite);
    runner.on("start", () => {
      // By now `.only` has taken tests out, and `--delay` has let others in.
      select(runner.suite);
      const due = (/** @type {Test[]} */ tests) => tests.filter((test) => isDue(runner, test));
      for (const test of due(declared)) this.results.set(test, { skipped: true });
      for (const test of due(testsIn(runner.suite))) this.results.set(test, undefined);
      for (const suite of suitesIn(runner.suite)) suite.bail(false);
    });
    runner.on("pass", (test) => this.note(test, { skipped: false }));
    runner.on("pending", (test) => this.note(test, { skipped: true }));
    runner.on("retry", (test, error) => this.fail(test, error));
    runner.on("fail", (runnable, error) => this.fail(runnable, error));
    runner.on("end", () => this.finish(runner.failures > 0));
  }

  /** The first failure stands, whatever a retry does. @param {any} test @param {Result} result */
  note(test, result) {
    const original = test.retriedTest?.() ?? test;
    if (!this.results.get(original)?.fault) this.results.set(original, result);
  }

  /** @param {any} runnable A test, a hook, or a stand-in for neither. @param {any} error */
  fail(runnable, error) {
    log(`${runnable.fullTitle()}\n${error?.stack ?? error}\n`);
    const found = faultOf(error);
    if (runnable.type === "test") return this.note(runnable, { skipped: false, fault: found });
    // A hook fails its test, and keeps the rest of its group from running.
    const group = runnable.type === "hook" ? testsIn(runnable.parent) : [];
    const failed = group.filter((test) => test === runnable.ctx?.currentTest || this.isWaiting(test));
    for (const test of failed) {
      this.note(test, test.isPending() ? { skipped: true } : { skipped: false, fault: { ...found, hook: true } });
    }
    if (failed.every((test) => test.isPending())) write({ kind: "stray", file: runnable.file, fault: found });
  }

  /** @param {Test} test */
  isWaiting(test) {
    return this.results.has(test) && !this.results.get(test);
  }

  /** @param {boolean} hasFailed */
  finish(hasFailed) {
    for (const [test, result] of this.results) {
      const { file = "" } = test;
      if (result) write({ kind: "test", file, names: test.titlePath(), line: lines.get(test), ...result });
      else write({ kind: "stray", file, fault: { message: `Mocha never ran "${test.fullTitle()}"` } });
    }
    log(`Mocha reported on ${this.results.size} tests.`);
    end(hasFailed, startFolder);
  }
};
