// Runs before Mocha loads the tests, to see what it does not report: where each test is written,
// and which files fail to load. By itself, Mocha gives up at the first of those.
"use strict";
const { realpathSync } = require("node:fs");
const { createRequire } = require("node:module");
const { pathToFileURL } = require("node:url");
const { fault, isSelected, write } = require("./report.cjs");

const found = createRequire(realpathSync(process.argv[1]))("mocha");
const Mocha = found.default ?? found;
const { loadFilesAsync } = Mocha.prototype;
const { addTest } = Mocha.Suite.prototype;

/** @type {WeakMap<object, number | undefined>} */
const lines = new WeakMap();

/** The first line of `file` that a stack trace names. @param {string} stack @param {string} file */
function lineIn(stack, file) {
  const frames = stack.replaceAll(pathToFileURL(file).href, file).split(file).slice(1);
  const line = frames.map((rest) => /^(?:\?[^:]*)?:(\d+)/.exec(rest)?.[1]).find(Boolean);
  return line ? Number(line) : undefined;
}

/** @param {import("mocha").Test} test */
Mocha.Suite.prototype.addTest = function (test) {
  if (test.file) lines.set(test, lineIn(String(new Error().stack), test.file));
  return addTest.call(this, test);
};

/** @param {any} mocha @param {string} file @param {unknown[]} options */
async function load(mocha, file, options) {
  const { suite } = mocha;
  const [suites, tests] = [suite.suites.length, suite.tests.length];
  mocha.files = [file];
  try {
    await loadFilesAsync.apply(mocha, options);
  } catch (error) {
    const thrown = fault(error);
    // A syntax error names its place above the frames.
    const line = thrown.name === "SyntaxError" && lineIn(thrown.stack ?? "", file);
    const placed = line ? { ...thrown, stack: `at ${file}:${line}:1` } : thrown;
    if (isSelected(file)) write({ kind: "load", file, fault: placed });
    console.error(error);
    // A group whose function threw is still open, and would take in the next file's tests.
    if (suite.suites.length > suites) mocha.ui(mocha.options.ui);
    [suite.suites.length, suite.tests.length] = [suites, tests];
  }
}

/** @param {unknown[]} options */
Mocha.prototype.loadFilesAsync = async function (...options) {
  const { files } = this;
  this.suite.setMaxListeners(0);
  for (const file of files) await load(this, file, options);
  this.files = files;
};

module.exports = { lines };
