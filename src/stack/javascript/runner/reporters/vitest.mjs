// The reporter for Vitest. It reads the task tree, which has kept its shape across versions.
import { createRequire } from "node:module";

/** @type {typeof import("./report.cjs")} */
const { end, fault, text, write } = createRequire(import.meta.url)("./report.cjs");

/**
 * @typedef {import("./report.cjs").Fault} Fault
 * @typedef {import("vitest").RunnerTask} Task
 * @typedef {import("vitest").RunnerTestFile} File
 */

export const UNFINISHED = "the test did not run to its end";
const OBSOLETE = /^Obsolete snapshots found/;
const MISMATCH = /^Snapshot (`.*`) mismatched/s;
// Up to version 3, Vitest reports a snapshot that does not exist as one that reads `undefined`.
/** @type {unknown[]} */
const noSnapshot = [undefined];

/** @param {any} error @returns {Fault} */
function describe(error) {
  const found = fault(error);
  const snapshot = MISMATCH.exec(found.message)?.[1];
  if (snapshot && noSnapshot.includes(error.expected)) {
    return { ...found, message: `the snapshot ${snapshot} does not exist` };
  }
  const mapped = error?.stacks?.map((/** @type {any} */ at) => `at ${at.file}:${at.line}:${at.column}`);
  const compared = error?.expected !== undefined && `${error.expected}${error.actual}` !== "undefinedundefined";
  const isMatcherMessage = /^(Snapshot .* mismatched|expect[.(]|promise (resolved|rejected))/.test(found.message);
  return {
    ...found,
    ...(compared && { expected: text(error.expected), actual: text(error.actual) }),
    stack: mapped?.length ? mapped.join("\n") : found.stack,
    assertion: found.assertion || compared || (isMatcherMessage && found.name !== "TypeError"),
    timeout: /^(Test|Hook) timed out/.test(found.message),
  };
}

/** @param {Task} task @returns {Fault | undefined} */
function faultOf(task) {
  const { result } = task;
  if (result?.state !== "fail" && !result?.retryCount) return undefined;
  const hook = Object.values(result.hooks ?? {}).includes("run");
  // Vitest fails a file for these only because `onInit` forbids it to write snapshots.
  const error = result.errors?.find(({ message }) => !("filepath" in task && OBSOLETE.test(message)));
  return error && { ...describe(error), hook };
}

/**
 * @param {Task} task
 * @param {string[]} groups
 * @param {Fault | undefined} inherited The fault of a hook around it.
 * @returns {Omit<import("./report.cjs").Test, "file">[]}
 */
export function testsIn(task, groups, inherited) {
  const names = "filepath" in task ? [] : [...groups, task.name];
  const own = faultOf(task);
  if (task.type === "suite") {
    const around = own ? { ...own, hook: true } : inherited;
    return task.tasks.flatMap((inner) => testsIn(inner, names, around));
  }
  const state = task.result?.state;
  const isLeftOut = ["skip", "todo"].includes(task.mode) && !(inherited && state === "skip");
  const skipped = Boolean(task.fails) || isLeftOut || (state === "skip" && !inherited);
  const unfinished = state === "pass" ? undefined : { message: UNFINISHED };
  return [{ names, line: task.location?.line, skipped, fault: own ?? inherited ?? unfinished }];
}

/** @param {File} file @param {number} _place @param {File[]} all */
function reportFile(file, _place, all) {
  const tests = testsIn(file, [], undefined);
  // A file that is both run and type-checked has each test twice. Sound types are no second pass.
  const isTwin = checksTypes(file) && all.some((it) => it.filepath === file.filepath && !checksTypes(it));
  for (const test of tests.filter((it) => !isTwin || it.fault)) {
    write({ kind: "test", file: file.filepath, project: file.projectName, ...test });
  }
  const failure = faultOf(file);
  if (failure && tests.length === 0) write({ kind: "load", file: file.filepath, fault: failure });
}

/** @param {File} file */
function checksTypes(file) {
  return Boolean(file.meta?.typecheck);
}

/** A type error outside the type tests is a fault of its file, as a compiler's would be. @param {any} error */
function reportStray(error) {
  const mistyped = error?.name === "TypeCheckError" ? error.stacks?.[0]?.file : undefined;
  write({ kind: mistyped ? "load" : "stray", file: mistyped ?? error?.VITEST_TEST_PATH, fault: describe(error) });
}

export default class {
  /** @type {import("vitest/node").Vitest | undefined} */
  vitest;
  hasReported = false;

  /** Flags differ by version, and do not reach every project. @param {import("vitest/node").Vitest} vitest */
  onInit(vitest) {
    this.vitest = vitest;
    if (!(parseInt(vitest.version) > 3)) noSnapshot.push("undefined");
    for (const { config } of [vitest, ...vitest.projects]) {
      Object.assign(config, { bail: 0, retry: 0, allowOnly: true, passWithNoTests: true, includeTaskLocation: true });
      config.snapshotOptions.updateSnapshot = "none";
    }
    Object.assign(vitest.config.coverage, { thresholds: undefined, include: undefined });
  }

  /** @param {{task: File}[]} modules @param {any[]} errors */
  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  /** Called by Vitest 3 and earlier. @param {File[]} files @param {any[]} errors */
  onFinished(files = [], errors = []) {
    if (this.hasReported || !this.vitest) return;
    this.hasReported = true;
    const { root, dangerouslyIgnoreUnhandledErrors } = this.vitest.config;
    files.forEach(reportFile);
    const strays = dangerouslyIgnoreUnhandledErrors ? [] : errors;
    strays.forEach(reportStray);
    end(strays.length > 0 || files.some((file) => file.result?.state === "fail"), root);
  }
}
