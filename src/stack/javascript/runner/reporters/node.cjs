// The reporter for `node --test`.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { end, fault, isNamesake, isSelected, show, write } = require("./report.cjs");

const STDERR_KEPT = 4000;
const STRAY = /^(Error|Warning): .*(asynchronous activity|uncaughtException|unhandledRejection)/s;

/**
 * @typedef {import("./report.cjs").Fault} Fault
 * @typedef {import("./report.cjs").Test} Test
 * @typedef {{file: string, finished?: boolean, isOwnExit?: boolean, thrown?: Fault}} Ending
 */

/** @param {any} error The wrapper that node puts around what was thrown. @returns {Fault} */
function unwrap(error) {
  const cause = error?.cause ?? error;
  const found = fault(cause);
  const compared = found.assertion && cause.operator !== "fail" && cause.expected !== undefined;
  return {
    ...found,
    ...(compared && { expected: show(cause.expected), actual: show(cause.actual) }),
    hook: error?.failureType === "hookFailed",
    timeout: error?.failureType === "testTimeoutFailure",
  };
}

/** @param {string} file */
function absolute(file) {
  return file.startsWith("file:") ? fileURLToPath(file) : path.resolve(file);
}

/** What one test file's process reported. */
class TestFile {
  /** @type {Test[]} */
  tests = [];
  /** The groups and tests that have started, each with the index of the first test in it.
   * @type {{name: string, first: number}[]} */
  open = [];
  /** Tests that failed only because their group did. @type {Set<Test>} */
  cancelled = new Set();
  /** @type {Fault | undefined} */
  failure;
  /** @type {Fault | undefined} */
  groupFailure;
  stderr = "";

  /** @param {string} entry */
  constructor(entry) {
    this.entry = entry;
    this.source = entry;
  }

  /** @param {any} data */
  start(data) {
    this.open.splice(data.nesting, Infinity, { name: data.name, first: this.tests.length });
  }

  /** @param {any} data */
  finish(data) {
    const inside = this.tests.slice(this.open[data.nesting]?.first ?? this.tests.length);
    const error = data.details?.error;
    const isMarked = [data.skip, data.todo, data.expectFailure].some((mark) => mark || mark === "");
    if (isMarked) for (const test of inside) test.skipped = true;
    const isOwnFault = error && !["subtestsFailed", "cancelledByParent"].includes(error.failureType);
    if (data.details?.type === "suite") {
      if (isOwnFault && !isMarked) this.failGroup(inside, unwrap(error));
      return;
    }
    const place = data.file && absolute(data.file);
    const isHere = place && isNamesake(place, this.entry);
    if (isHere) this.source = place;
    const inner = isOwnFault ? undefined : inside.find((test) => test.fault && !test.skipped)?.fault;
    const test = {
      file: this.entry,
      names: [...this.open.slice(0, data.nesting).map((group) => group.name), data.name],
      line: isHere ? data.line : undefined,
      skipped: isMarked,
      fault: error && (inner ?? unwrap(error)),
    };
    if (error?.failureType === "cancelledByParent") this.cancelled.add(test);
    this.tests.push(test);
  }

  /** @param {Test[]} tests @param {Fault} cause */
  failGroup(tests, cause) {
    if (tests.length === 0) this.groupFailure ??= cause;
    for (const test of tests) if (!test.fault || this.cancelled.delete(test)) test.fault = cause;
  }

  /** @param {Ending | undefined} ending */
  report(ending) {
    const file = this.source;
    const crash = ending?.finished ? undefined : ending?.thrown;
    const isScript = this.tests.length === 0 && (ending?.finished || ending?.isOwnExit);
    if (crash || this.failure?.timeout || (isScript && this.failure)) {
      return write({ kind: "load", file, fault: this.explain(crash ?? ending?.thrown) });
    }
    if (this.failure?.hook) this.failGroup(this.tests, this.failure);
    for (const test of this.tests) write({ kind: "test", ...test, file });
    if (this.groupFailure) write({ kind: "load", file, fault: this.groupFailure });
    if (!ending?.finished && !isScript) {
      write({ kind: "stray", file, fault: { message: "its process exited before its tests ended" } });
    } else if (this.failure && !this.failure.hook) {
      write({ kind: "stray", file, fault: ending?.thrown ?? this.failure });
    }
  }

  /** Only stderr has the place of a syntax error. @param {Fault | undefined} thrown */
  explain(thrown) {
    if (!thrown) return { ...this.failure, message: `${this.failure?.message}\n${this.stderr}` };
    const place = thrown.name === "SyntaxError" && /^(file:)?\/.*:\d+$/m.exec(this.stderr);
    return place ? { ...thrown, stack: `at ${place[0]}:1\n${thrown.stack}` } : thrown;
  }
}

/** The last that each process said of itself. @returns {Map<string, Ending>} */
function endings() {
  const log = fs.readFileSync(path.join(__dirname, "processes.jsonl"), "utf8");
  const records = log.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  return new Map(records.map((record) => [record.file, record]));
}

/** @param {Map<string, TestFile>} files @param {boolean} failed */
function conclude(files, failed) {
  const ended = endings();
  for (const [entry, file] of files) if (isSelected(entry)) file.report(ended.get(entry));
  end(failed, process.cwd());
}

/** @param {AsyncIterable<{type: string, data: any}>} events */
module.exports = async function* report(events) {
  /** @type {Map<string, TestFile>} */
  const files = new Map();
  /** @param {string} name */
  const fileNamed = (name) => {
    const entry = absolute(name);
    const file = files.get(entry) ?? new TestFile(entry);
    files.set(entry, file);
    return file;
  };
  /** @type {TestFile | undefined} */
  let current;
  let failed = false;

  for await (const { type, data } of events) {
    if (type === "test:stdout") current = fileNamed(data.file);
    if (type === "test:stderr") {
      const file = fileNamed(data.file);
      file.stderr = (file.stderr + data.message).slice(-STDERR_KEPT);
    }
    if (type === "test:diagnostic" && data.nesting === 0 && STRAY.test(data.message)) {
      write({ kind: "stray", file: current?.source, fault: { message: data.message } });
    }
    // With --test-force-exit, node does not wait for the events to end.
    if (type === "test:plan" && data.nesting === 0 && !data.file) conclude(files, failed);
    if (type === "test:start") current?.start(data);
    if (type !== "test:pass" && type !== "test:fail") continue;
    failed ||= type === "test:fail" && !data.todo && data.todo !== "";
    const isWholeFile = data.nesting === 0 && data.file && isNamesake(data.name, data.file) && fs.existsSync(data.name);
    if (!isWholeFile) current?.finish(data);
    else if (type === "test:fail") fileNamed(data.name).failure ??= unwrap(data.details.error);
  }
  yield "";
};
