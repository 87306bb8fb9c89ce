// The reporter for Jest.
"use strict";
const { end, fault, show, text, write } = require("./report.cjs");

/** @typedef {import("./report.cjs").Fault} Fault */

/** Errors from workers keep only their printed form. @param {string} printed @returns {Fault} */
function parse(printed) {
  const [head, ...frames] = printed.split(/\n(?=\s+at .*(?::\d+:\d+|<anonymous>)\)?$)/m);
  const [, name = "", message = head] = /^(\w*(?:Error|Exception)\w*)(?: \[\w+\])?: (.*)/s.exec(head) ?? [];
  return { name, message: text(message), stack: text(frames.join("\n")) };
}

/** @param {import("@jest/test-result").AssertionResult} test @returns {Fault} */
function faultOf(test) {
  const printed = test.failureMessages[0] ?? test.retryReasons?.[0] ?? "passed only when retried";
  /** @type {any} */
  const details = test.failureDetails?.[0];
  const found = parse(printed);
  const matcher = details?.matcherResult;
  const compared = matcher ?? (details?.code === "ERR_ASSERTION" ? details : undefined);
  /** @param {string} key @param {string} label */
  const side = (key, label) =>
    compared && key in compared
      ? show(compared[key])
      : new RegExp(`^${label}[^:\\n]*:\\s+(.*)`, "m").exec(found.message)?.[1];
  // Jest rewrites the errors of node:assert, and puts their own message last.
  const own = /^assert.*\nMessage:\n {2}(.*?)(\n\nDifference:|$)/s.exec(found.message)?.[1];
  const isMatcherMessage = found.name !== "TypeError" && /^(expect|assert)[.(]/.test(found.message);
  return {
    ...found,
    message: own ?? found.message,
    expected: side("expected", "Expected"),
    actual: side("actual", "Received"),
    assertion: Boolean(compared) || isMatcherMessage || found.name === "AssertionError",
    timeout: found.message.startsWith('thrown: "Exceeded timeout of'),
    hook: printed.includes("_callCircusHook"),
  };
}

/** @param {import("@jest/test-result").TestResult} result */
function reportFile({ testFilePath: file, displayName, testResults, testExecError }) {
  for (const test of testResults) {
    const hasFailed = test.status === "failed" || (test.invocations ?? 1) > 1;
    write({
      kind: "test",
      file,
      project: displayName?.name,
      names: [...test.ancestorTitles, test.title],
      line: test.location?.line,
      skipped: Boolean(test.failing) || !["passed", "failed"].includes(test.status),
      fault: hasFailed ? faultOf(test) : undefined,
    });
  }
  if (!testExecError) return;
  const stack = testExecError.stack ?? "";
  const found = testExecError.message ? fault(testExecError) : parse(stack);
  const name = found.name || parse(stack).name;
  if (found.message.includes("must contain at least one test")) return;
  const hasDied = /child process exceptions|worker process .* (was terminated|crashed)/.test(found.message);
  write({ kind: hasDied || testResults.length > 0 ? "stray" : "load", file, fault: { ...found, name } });
}

module.exports = class {
  /** @param {unknown} _contexts @param {import("@jest/test-result").AggregatedResult} run */
  onRunComplete(_contexts, run) {
    const results = run.testResults;
    results.forEach(reportFile);
    if (run.wasInterrupted || results.length < run.numTotalTestSuites) {
      write({ kind: "stray", fault: { message: "Jest stopped before it had run every file" } });
    }
    end(run.numFailedTests + run.numRuntimeErrorTestSuites > 0 || run.snapshot.failure, process.cwd());
  }
};
