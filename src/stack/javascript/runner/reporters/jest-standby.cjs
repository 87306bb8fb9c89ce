// Jest on standby. It keeps its transformed code, and gives each run of a file a new context.
"use strict";
const { realpathSync } = require("node:fs");
const { createRequire } = require("node:module");
const { byFiles, conclude, serve } = require("./standby.cjs");

/** @type {(files: string[]) => Promise<import("@jest/test-result").AggregatedResult>} */
let runFiles;

/** @param {string[]} files */
async function run(files) {
  const began = Date.now();
  const { testResults } = await runFiles(files);
  const failed = files.flatMap((file) => {
    const tests = testResults.filter((it) => it.testFilePath === file).flatMap((it) => it.testResults);
    const verdicts = tests
      .filter(({ status }) => status === "passed" || status === "failed")
      .map((test) => ({ names: [...test.ancestorTitles, test.title], passed: test.status === "passed" }));
    return conclude(file, verdicts, Date.now() - began);
  });
  return { failed, crashed: testResults.some((it) => it.testExecError) };
}

module.exports = class {
  /** The first call never returns, so Jest's own run does not begin. */
  async onRunStart() {
    if (runFiles !== undefined) return;
    const jest = createRequire(realpathSync(process.argv[1]))("jest");
    const own = await jest.buildArgv();
    const projects = own.projects ?? [process.cwd()];
    const fixed = { runInBand: true, maxWorkers: undefined, runTestsByPath: true, silent: true, reporters: [__filename] };
    runFiles = async (files) => (await jest.runCLI({ ...own, ...fixed, _: files }, projects)).results;
    /** @type {{tests: {file: string}[]}} */
    const { tests } = require(`${__dirname}/tests.json`);
    await serve(byFiles([...new Set(tests.map(({ file }) => file))], run, true));
  }
};
