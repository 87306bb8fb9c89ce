// Vitest on standby. It keeps its transformed code, and gives each run of a file a new worker.
import { createRequire } from "node:module";
import Reporter, { UNFINISHED, testsIn } from "./vitest.mjs";

/** @type {typeof import("./standby.cjs")} */
const { conclude, serveFiles } = createRequire(import.meta.url)("./standby.cjs");

export default class {
  /** It never returns, so Vitest's own run does not begin. @param {import("vitest/node").Vitest} vitest */
  async onInit(vitest) {
    new Reporter().onInit(vitest);
    const all = await vitest.globTestSpecifications();
    // What the global set-up runs is owed to no test file.
    await /** @type {any} */ (vitest).initializeGlobalSetup(all);

    /** @param {string[]} files @param {boolean} mayStop */
    const run = async (files, mayStop) => {
      for (const { config } of [vitest, ...vitest.projects]) config.bail = Number(mayStop);
      const began = Date.now();
      const { unhandledErrors } = await vitest.runTestSpecifications(all.filter((it) => files.includes(it.moduleId)));
      let crashed = unhandledErrors.length > 0 && !vitest.config.dangerouslyIgnoreUnhandledErrors;
      let hasFailed = false;
      const failed = files.flatMap((file) => {
        const tests = vitest.state.getFiles([file]).flatMap((task) => testsIn(task, [], undefined));
        const ran = tests.filter(({ skipped, fault }) => !skipped && fault?.message !== UNFINISHED);
        const verdicts = ran.map(({ names, fault }) => ({ names, passed: !fault }));
        crashed ||= tests.length === 0 || tests.some(({ skipped, fault }) => !skipped && fault?.message === UNFINISHED);
        hasFailed ||= verdicts.some(({ passed }) => !passed);
        return conclude(file, verdicts, Date.now() - began);
      });
      return { failed, crashed, hasStopped: mayStop && hasFailed };
    };
    await serveFiles(all.map((it) => it.moduleId), run, true);
  }
}
