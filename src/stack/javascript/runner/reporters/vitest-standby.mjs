// Vitest on standby. It keeps its transformed code, and gives each run of a file a new worker.
import { createRequire } from "node:module";
import Reporter, { testsIn } from "./vitest.mjs";

/** @type {typeof import("./standby.cjs")} */
const { conclude, serveFiles } = createRequire(import.meta.url)("./standby.cjs");

export default class {
  /** It never returns, so Vitest's own run does not begin. @param {import("vitest/node").Vitest} vitest */
  async onInit(vitest) {
    new Reporter().onInit(vitest);
    const all = await vitest.globTestSpecifications();
    // What the global set-up runs is owed to no test file.
    await /** @type {any} */ (vitest).initializeGlobalSetup(all);

    /** @param {string[]} files */
    const run = async (files) => {
      const began = Date.now();
      const { unhandledErrors } = await vitest.runTestSpecifications(all.filter((it) => files.includes(it.moduleId)));
      let crashed = unhandledErrors.length > 0 && !vitest.config.dangerouslyIgnoreUnhandledErrors;
      const failed = files.flatMap((file) => {
        const tests = vitest.state.getFiles([file]).flatMap((task) => testsIn(task, [], undefined));
        const verdicts = tests.filter((test) => !test.skipped).map(({ names, fault }) => ({ names, passed: !fault }));
        crashed ||= tests.length === 0;
        return conclude(file, verdicts, Date.now() - began);
      });
      return { failed, crashed };
    };
    await serveFiles(all.map((it) => it.moduleId), run, true);
  }
}
