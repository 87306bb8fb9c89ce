// A worker that stays warm between orders. It loads the project's code anew each time, and keeps
// its packages. What earlier runs left in it could mislead, so it is believed only with evidence.
"use strict";
const { existsSync, readFileSync, renameSync, rmSync, writeFileSync } = require("node:fs");
const path = require("node:path");

/**
 * @typedef {{test: number, passed: boolean, seconds: number}} Result
 * @typedef {{results: Result[], met: string[]}} Run
 * @typedef {{run: (tests: number[]) => Promise<Run | undefined>, stop: () => Promise<void>}} Worker
 * @typedef {import("./standby.cjs").Order} Order
 */

/** It earns one for each answer that counts, and loses one for each other. With none it retires. */
const MOST_CREDIT = 6;
const NO_MUTANT = "0 0 0";
/** The mutants that have run. A module that is not loaded anew keeps an earlier one. @type {Set<string>} */
const meeting = new Set();

/** @param {string} name @param {unknown} value */
function send(name, value) {
  const file = path.join(__dirname, name);
  writeFileSync(`${file}.draft`, JSON.stringify(value));
  renameSync(`${file}.draft`, file);
}

/** What was sent under this name, if anything. @param {string} name */
function take(name) {
  const file = path.join(__dirname, name);
  if (!existsSync(file)) return undefined;
  const value = JSON.parse(readFileSync(file, "utf8"));
  rmSync(file);
  return value;
}

/** The worker's next answer, or nothing if it ends first. @param {() => boolean} hasEnded */
async function answer(hasEnded) {
  for (;;) {
    const found = take("answer.json");
    if (found || hasEnded()) return found;
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
}

/** In the worker: answers, waits for the next job, and forgets the project's code. @param {object} fields */
function nextJob(fields) {
  send("answer.json", { ...fields, met: [...meeting] });
  let job;
  while (!(job = take("job.json"))) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  const isKept = (/** @type {string} */ file) => /\/node_modules\/|\.node$/.test(file) || file.startsWith(__dirname);
  for (const file of Object.keys(require.cache)) if (!isKept(file)) delete require.cache[file];
  meeting.clear();
  return job;
}

/** In the worker: has switched code tell when it runs as the mutant. */
function watchForMutant() {
  Object.defineProperty(globalThis, "provegreenMeeting", { value: meeting, configurable: true });
}

/**
 * Gives each order to `worker`, and to `cold` if the answer cannot be believed.
 * @param {Worker} worker @param {(order: Order) => boolean | Promise<boolean>} cold
 * @param {{position: string, emit: typeof import("./standby.cjs").emit}} server
 */
function warmFirst(worker, cold, { position, emit }) {
  let credit = MOST_CREDIT / 2;
  /** The run without the mutant that followed the last failure. @type {Result[]} */
  let control = [];
  /** The tests that have passed since a mutant got through, and may have left something behind. */
  const undisturbed = new Set();
  const allPass = (/** @type {Result[]} */ results, /** @type {number[]} */ tests) => {
    const passed = new Set(results.filter((it) => it.passed).map((it) => it.test));
    return tests.every((test) => passed.has(test));
  };

  /** A pass has to have met the mutant. A failure has to go away with it. @param {number[]} tests */
  const believable = async (tests) => {
    const [mutant, known] = [readFileSync(position, "utf8"), control];
    control = [];
    if (mutant === NO_MUTANT && allPass(known, tests)) return known;
    const run = await worker.run(tests);
    if (!run) return undefined;
    if (allPass(run.results, tests)) {
      undisturbed.clear();
      return run.met.includes(mutant.split(" ", 2).join(" ")) ? run.results : undefined;
    }
    const asked = new Set(tests);
    const results = run.results.filter((it) => asked.has(it.test));
    if (mutant === NO_MUTANT || results.every((it) => it.passed)) return undefined;
    emit("ready");
    writeFileSync(position, NO_MUTANT);
    const ran = results.map((it) => it.test);
    const without = (await worker.run(ran))?.results ?? [];
    writeFileSync(position, mutant);
    if (!allPass(without, ran)) return undefined;
    const failed = results.filter((it) => !it.passed).map((it) => it.test);
    if (failed.some((test) => !undisturbed.has(test))) {
      // The failure may have come from a leftover, which the run itself has cleared away.
      emit("ready");
      const again = (await worker.run(ran))?.results ?? [];
      if (!failed.every((test) => again.some((it) => it.test === test && !it.passed))) return undefined;
    }
    for (const test of ran) undisturbed.add(test);
    control = without;
    return results;
  };

  for (const stale of ["job.json", "answer.json"]) take(stale);
  return async (/** @type {Order} */ order) => {
    if (order.survey || credit === 0) return cold(order);
    const results = await believable(order.tests);
    credit = Math.min(credit + (results ? 1 : -1), MOST_CREDIT);
    for (const result of results ?? []) emit("ended", result);
    if (results) return false;
    await worker.stop();
    for (const stale of ["job.json", "answer.json"]) take(stale);
    emit("ready");
    return cold(order);
  };
}

module.exports = { answer, nextJob, send, warmFirst, watchForMutant };
