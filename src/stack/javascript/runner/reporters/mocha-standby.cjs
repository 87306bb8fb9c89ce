// Mocha on standby. Its tests share one process, so each order gets a new one, which is started
// as this one was and has this file for a reporter.
"use strict";
const { spawnSync } = require("node:child_process");
const { readFileSync, writeFileSync } = require("node:fs");
const { emit, mark, named, serve } = require("./standby.cjs");

/** @typedef {import("mocha").Suite} Suite */

const ORDER = `${__dirname}/current-order.json`;
const ORDERLY = 77;
const { exit } = process;
const { now } = Date;
const isServer = !process.env.PROVEGREEN_ORDER;
delete process.env.PROVEGREEN_ORDER;

/** @param {Suite} suite @returns {Suite[]} */
const suitesIn = (suite) => [suite, ...suite.suites.flatMap(suitesIn)];
/** @param {any} test */
const numbersOf = (test) => named(test.file, test.titlePath());

module.exports = class {
  /** @param {import("mocha").Runner} runner */
  constructor(runner) {
    /** @type {import("./standby.cjs").Order} */
    const { tests, survey } = JSON.parse(readFileSync(ORDER, "utf8"));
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
      for (const test of numbers) emit("ended", { test, passed, seconds: (now() - began + 0.01) / 1000 });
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
    runner.on("end", () => exit(hasCrashed ? 1 : ORDERLY));
  }
};

// Mocha waits for this before it loads any test. In the server, it waits for ever.
if (isServer) {
  const { createRequire } = require("node:module");
  const found = createRequire(require("node:fs").realpathSync(process.argv[1]))("mocha");
  (found.default ?? found).prototype.loadFilesAsync = () => serve(runOrder);
}

const started = { args: [...process.execArgv, ...process.argv.slice(1)], cwd: process.cwd(), env: { ...process.env } };

/** @param {import("./standby.cjs").Order} order */
function runOrder(order) {
  writeFileSync(ORDER, JSON.stringify(order));
  const { args, cwd, env } = started;
  const { status } = spawnSync(process.execPath, args, { cwd, env: { ...env, PROVEGREEN_ORDER: "1" }, stdio: "ignore" });
  return status !== ORDERLY;
}
