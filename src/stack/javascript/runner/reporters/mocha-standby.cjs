// Mocha on standby. Its tests share one process, so they run in others, which are started as this
// one was: a warm worker, or one for a single order that has this file for a reporter.
"use strict";
const { spawn, spawnSync } = require("node:child_process");
const { readFileSync, realpathSync, writeFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { emit, mark, named, serve } = require("./standby.cjs");
const { answer, nextJob, send, watchForMutant } = require("./warm.cjs");

/**
 * @typedef {import("mocha").Suite} Suite
 * @typedef {import("./standby.cjs").Order} Order
 * @typedef {import("./warm.cjs").Result} Result
 */

const ORDER = `${__dirname}/current-order.json`;
const ORDERLY = 77;
const { exit } = process;
const { now } = Date;
const part = process.env.PROVEGREEN_PART ?? "server";
delete process.env.PROVEGREEN_PART;
const started = { args: [...process.execArgv, ...process.argv.slice(1)], cwd: process.cwd(), env: { ...process.env } };

/** @param {Suite} suite @returns {Suite[]} */
const suitesIn = (suite) => [suite, ...suite.suites.flatMap(suitesIn)];
/** @param {any} test */
const numbersOf = (test) => named(test.file, test.titlePath());

/**
 * Has `runner` carry out an order.
 * @param {import("mocha").Runner} runner @param {Order} order
 * @param {(result: Result) => void} tell @param {(hasCrashed: boolean) => void} finish
 */
function direct(runner, { tests, survey }, tell, finish) {
  const wanted = new Set(tests);
  /** @param {number[]} owners */
  const owe = (owners) => {
    if (!survey) return;
    mark(owners);
    Object.defineProperty(globalThis, "provegreenMark", { value: Symbol(), configurable: true });
  };
  /** @param {Suite} suite */
  const allIn = (suite) => suitesIn(suite).flatMap((it) => it.tests.flatMap(numbersOf));
  let began = now();
  /** @param {number[]} numbers @param {boolean} passed */
  const end = (numbers, passed) => {
    for (const test of numbers) tell({ test, passed, seconds: (now() - began + 0.01) / 1000 });
    if (!passed && !survey) runner.abort();
  };
  let hasCrashed = false;

  runner.on("start", () => {
    for (const suite of suitesIn(runner.suite)) {
      suite.bail(false);
      suite.tests = suite.tests.filter((test) => numbersOf(test).some((it) => wanted.has(it)));
    }
  });
  runner.on("hook", (hook) => /^"(before|after) all"/.test(hook.title) && hook.parent && owe(allIn(hook.parent)));
  runner.on("test", (test) => {
    began = now();
    owe(numbersOf(test));
  });
  runner.on("pass", (test) => end(numbersOf(test), true));
  runner.on("retry", (test) => end(numbersOf(test), false));
  runner.on("fail", (/** @type {any} */ failed) => {
    const test = failed.type === "test" ? failed : failed.ctx?.currentTest;
    if (test) end(numbersOf(test), false);
    else hasCrashed = true;
  });
  runner.on("end", () => finish(hasCrashed));
}

/** @param {string} role */
function startOf(role) {
  return { cwd: started.cwd, env: { ...started.env, PROVEGREEN_PART: role }, stdio: /** @type {const} */ ("ignore") };
}

/** @param {Order} order */
function runAlone(order) {
  writeFileSync(ORDER, JSON.stringify(order));
  return spawnSync(process.execPath, started.args, startOf("alone")).status !== ORDERLY;
}

/** @returns {import("./warm.cjs").Worker} */
function warmWorker() {
  /** @type {import("node:child_process").ChildProcess | undefined} */
  let child;
  const hasEnded = () => !child || child.exitCode !== null || child.signalCode !== null;
  return {
    async run(tests) {
      if (!child) {
        child = spawn(process.execPath, started.args, startOf("warm"));
        await answer(hasEnded);
      }
      send("job.json", { tests, survey: false });
      return answer(hasEnded);
    },
    async stop() {
      if (!hasEnded()) await new Promise((resolve) => child?.once("exit", resolve).kill("SIGKILL"));
      child = undefined;
    },
  };
}

/** Takes jobs for ever, each with a Mocha like `first`. ES modules end it, as they load only once. @param {any} first */
async function stayWarm(first) {
  watchForMutant();
  for (let results = /** @type {Result[]} */ ([]); ; ) {
    const order = nextJob({ results });
    results = [];
    const reporter = class {
      /** @param {import("mocha").Runner} runner */
      constructor(runner) {
        direct(runner, order, (result) => results.push(result), (hasCrashed) => hasCrashed && exit(1));
      }
    };
    const mocha = new first.constructor({ ...first.options, reporter });
    mocha.files = first.files;
    await new Promise((resolve) => mocha.run(resolve));
    mocha.dispose();
  }
}

module.exports = class {
  /** @param {import("mocha").Runner} runner */
  constructor(runner) {
    const order = JSON.parse(readFileSync(ORDER, "utf8"));
    direct(runner, order, (result) => emit("ended", result), (hasCrashed) => exit(hasCrashed ? 1 : ORDERLY));
  }
};

// Mocha waits for this before it loads any test, and here it waits for ever.
if (part !== "alone") {
  const found = createRequire(realpathSync(process.argv[1]))("mocha");
  (found.default ?? found).prototype.loadFilesAsync = function () {
    return part === "warm" ? stayWarm(this) : serve(runAlone, warmWorker());
  };
}
