// A set-up file that keeps Vitest's worker: each time, it adds one more file to the worker's list.
// Which file that is, is asked only when the worker reaches for it.
import { createRequire } from "node:module";
import { afterEach, beforeEach } from "vitest";

/** @type {typeof import("./warm.cjs")} */
const { nextJob, watchForMutant } = createRequire(import.meta.url)("./warm.cjs");
const { ctx, filepath } = /** @type {any} */ (globalThis).__vitest_worker__;

// As the file to run, it stands for the end.
if (!filepath.endsWith("/vitest-warm.mjs")) {
  /** @type {{filepath: string} | undefined} */
  let next;
  const get = () => (next ??= nextJob({}));
  Object.defineProperty(ctx.files, ctx.files.length, { get, configurable: true });
  watchForMutant();

  // Vitest's own `bail` would end the worker.
  let hasFailed = false;
  beforeEach((context) => {
    if (hasFailed) context.skip();
  });
  afterEach(({ task }) => {
    hasFailed ||= task.result?.state === "fail" && !task.fails;
  });
}
