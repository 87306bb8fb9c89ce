// Vitest on standby. It keeps its transformed code and, from version 4 on, a worker.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import Reporter, { UNFINISHED, testsIn } from "./vitest.mjs";

const require = createRequire(import.meta.url);
/** @type {typeof import("./standby.cjs")} */
const { byFiles, conclude, filesOf, resultsOf, serve } = require("./standby.cjs");
/** @type {typeof import("./warm.cjs")} */
const { answer, send } = require("./warm.cjs");

/**
 * @typedef {import("vitest/node").Vitest} Vitest
 * @typedef {import("vitest/node").TestSpecification} Specification
 */

const KEEPER = fileURLToPath(new URL("vitest-warm.mjs", import.meta.url));

/** How the tests of `file` did in its last run. @param {Vitest} vitest @param {string} file */
function lastRunOf(vitest, file) {
  const tests = vitest.state.getFiles([file]).flatMap((task) => testsIn(task, [], undefined));
  const begun = tests.filter(({ skipped }) => !skipped);
  const ran = begun.filter(({ fault }) => fault?.message !== UNFINISHED);
  const verdicts = ran.map(({ names, fault }) => ({ names, passed: !fault }));
  return { verdicts, crashed: tests.length === 0 || ran.length < begun.length };
}

/** @param {Vitest} vitest @param {Specification[]} specifications @param {boolean} mayStop */
function start(vitest, specifications, mayStop) {
  for (const { config } of [vitest, ...vitest.projects]) config.bail = Number(mayStop);
  return vitest.runTestSpecifications(specifications);
}

/** @param {Vitest} vitest @param {Specification[]} all @returns {import("./warm.cjs").Worker} */
function warmWorker(vitest, all) {
  /** @type {{kind: string, running: Promise<unknown>, hasEnded: boolean} | undefined} */
  let worker;
  const stop = async () => {
    if (worker && !worker.hasEnded) send("job.json", { filepath: KEEPER });
    await worker?.running;
    worker = undefined;
  };
  /** @param {Specification} specification */
  const runFile = async (specification) => {
    const { project, moduleId } = specification;
    const kind = `${project.name} ${readFileSync(moduleId, "utf8").match(/@\w+-environment.*/g)}`;
    if (worker?.kind === kind) {
      send("job.json", { filepath: moduleId });
    } else {
      await stop();
      project.config.setupFiles.unshift(KEEPER);
      const running = start(vitest, [specification], false).catch(() => {}).finally(() => {
        project.config.setupFiles.shift();
        started.hasEnded = true;
      });
      const started = { kind, running, hasEnded: false };
      worker = started;
    }
    return answer(() => worker?.hasEnded !== false);
  };
  /** @param {number[]} tests */
  const run = async (tests) => {
    /** @type {import("./warm.cjs").Run} */
    const whole = { results: [], met: [] };
    for (const file of filesOf(all.map((it) => it.moduleId), tests)) {
      const [specifications, began] = [all.filter((it) => it.moduleId === file), Date.now()];
      const errors = vitest.state.getUnhandledErrors().length;
      const answered = specifications.length === 1 && (await runFile(specifications[0]));
      if (!answered || vitest.state.getUnhandledErrors().length > errors) return undefined;
      const results = resultsOf(file, lastRunOf(vitest, file).verdicts, Date.now() - began);
      whole.results.push(...results);
      whole.met.push(...answered.met);
      if (results.some((it) => !it.passed)) break;
    }
    return whole;
  };
  return { run, stop };
}

export default class {
  /** It never returns, so Vitest's own run does not begin. @param {Vitest} vitest */
  async onInit(vitest) {
    new Reporter().onInit(vitest);
    // Nobody reads these failures, and the diff of two large values takes longer than the tests.
    for (const { config } of vitest.projects) config.diff = { maxDepth: 1 };
    const all = await vitest.globTestSpecifications();
    // What the global set-up runs is owed to no test file.
    await /** @type {any} */ (vitest).initializeGlobalSetup(all);

    /** @param {string[]} files @param {boolean} mayStop */
    const run = async (files, mayStop) => {
      const began = Date.now();
      const { unhandledErrors } = await start(vitest, all.filter((it) => files.includes(it.moduleId)), mayStop);
      let crashed = unhandledErrors.length > 0 && !vitest.config.dangerouslyIgnoreUnhandledErrors;
      let hasFailed = false;
      const failed = files.flatMap((file) => {
        const last = lastRunOf(vitest, file);
        crashed ||= last.crashed;
        hasFailed ||= last.verdicts.some(({ passed }) => !passed);
        return conclude(file, last.verdicts, Date.now() - began);
      });
      return { failed, crashed, hasStopped: mayStop && hasFailed };
    };
    const worker = parseInt(vitest.version) > 3 ? warmWorker(vitest, all) : undefined;
    await serve(byFiles(all.map((it) => it.moduleId), run, true), worker);
  }
}
