// What the runners on standby share. `harness/standby/server.rs` gives the orders.
"use strict";
const { appendFileSync, existsSync, readFileSync, unlinkSync } = require("node:fs");
const path = require("node:path");
const { isNamesake } = require("./report.cjs");
const { warmFirst } = require("./warm.cjs");

/**
 * @typedef {{tests: number[], survey: boolean}} Order
 * @typedef {{names: string[], passed: boolean}} Verdict
 */

/** @type {{position: string, reach: string, tests: {number: number, file: string, names: string[]}[]}} */
const plan = JSON.parse(readFileSync(path.join(__dirname, "tests.json"), "utf8"));
/** Namesakes share their verdicts. @type {Map<string, Map<string, number[]>>} */
const numbers = new Map();
for (const { number, file, names } of plan.tests) {
  const own = numbers.get(file) ?? new Map();
  numbers.set(file, own.set(names.join("\n"), [...(own.get(names.join("\n")) ?? []), number]));
}

/** @param {string} event @param {object} [fields] */
function emit(event, fields) {
  appendFileSync(path.join(__dirname, "events.jsonl"), `${JSON.stringify({ event, ...fields })}\n`);
}

/** What runs from now on is owed to these tests. @param {number[]} tests */
function mark(tests) {
  appendFileSync(plan.reach, `> ${tests.join(" ")}\n`);
}

/** The tests that a file defines, which may have been built from theirs. @param {string} file */
function testsOf(file) {
  const namesakes = () => [...numbers.keys()].filter((source) => !source.endsWith("js") && isNamesake(source, file));
  const sources = numbers.has(file) ? [file] : namesakes();
  return (sources.length === 1 && numbers.get(sources[0])) || new Map();
}

/** @param {string} file @returns {number[]} */
function allIn(file) {
  return [...testsOf(file).values()].flat();
}

/** @param {string} file @param {string[]} names @returns {number[]} */
function named(file, names) {
  return testsOf(file).get(names.join("\n")) ?? [];
}

/** @param {string} file @param {Verdict[]} verdicts @param {number} milliseconds */
function resultsOf(file, verdicts, milliseconds) {
  /** @type {Map<number, boolean>} */
  const passes = new Map();
  for (const { names, passed } of verdicts) {
    for (const test of named(file, names)) passes.set(test, passed && passes.get(test) !== false);
  }
  const seconds = milliseconds / 1000 / passes.size;
  return [...passes].sort(([one], [other]) => one - other).map(([test, passed]) => ({ test, passed, seconds }));
}

/**
 * Tells how the tests of a file did. Returns those that failed.
 * @param {string} file @param {Verdict[]} verdicts @param {number} milliseconds
 */
function conclude(file, verdicts, milliseconds) {
  const results = resultsOf(file, verdicts, milliseconds);
  for (const result of results) emit("ended", result);
  return results.filter(({ passed }) => !passed).map(({ test }) => test);
}

/** Those of `files` that hold `tests`, in the tests' order. @param {string[]} files @param {number[]} tests */
function filesOf(files, tests) {
  const fileOf = new Map(files.flatMap((file) => allIn(file).map((test) => [test, file])));
  return [...new Set(tests.flatMap((test) => fileOf.get(test) ?? []))];
}

/**
 * Takes orders for ever.
 * @param {(order: Order) => boolean | Promise<boolean>} cold Says whether it crashed.
 * @param {import("./warm.cjs").Worker} [worker]
 */
async function serve(cold, worker) {
  const run = worker ? warmFirst(worker, cold, { position: plan.position, emit }) : cold;
  const file = path.join(__dirname, "order.json");
  emit("ready");
  for (;;) {
    while (!existsSync(file)) await new Promise((resolve) => setTimeout(resolve, 1));
    const order = JSON.parse(readFileSync(file, "utf8"));
    unlinkSync(file);
    emit("done", { crashed: await run(order) });
  }
}

/**
 * Carries out orders for a runner that loads each file anew. The likeliest runs first, and the others only if it passes.
 * @param {string[]} files All that the runner would run.
 * @param {(files: string[], mayStop: boolean) => Promise<{failed: number[], crashed: boolean, hasStopped?: boolean}>} run
 * @param {boolean} isParallel Whether several files take less time together.
 */
function byFiles(files, run, isParallel) {
  return async (/** @type {Order} */ { tests, survey }) => {
    const due = filesOf(files, tests);
    const groups = survey || !isParallel ? due.map((file) => [file]) : [due.slice(0, 1), due.slice(1)];
    for (const group of groups.filter(({ length }) => length > 0)) {
      if (survey) mark(allIn(group[0]));
      const counts = (/** @type {number} */ test) => tests.includes(test);
      const first = await run(group, !survey);
      // It may have stopped at a test that nobody asked about.
      const { failed, crashed } = first.hasStopped && !first.failed.some(counts) ? await run(group, false) : first;
      if (survey && crashed) for (const test of allIn(group[0])) emit("ended", { test, passed: false, seconds: 0 });
      if (survey) continue;
      if (failed.some(counts)) return false;
      if (crashed) return true;
    }
    return false;
  };
}

module.exports = { byFiles, conclude, emit, filesOf, mark, named, resultsOf, serve };
