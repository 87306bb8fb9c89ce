// `node --test` on standby. As a preload, it notes how each test file is started, and ends that
// process. As the reporter, it then starts such a process for each file of each order.
"use strict";
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { append } = require("./report.cjs");
const { byFiles, conclude, serve } = require("./standby.cjs");

/** @typedef {{file: string, program: string, options: string[], env: NodeJS.ProcessEnv}} Start */

if (process.env.NODE_TEST_CONTEXT) {
  const NODE_OPTIONS = process.env.NODE_OPTIONS?.replace(/^.*--test-reporter-destination=stderr ?/s, "");
  const env = { ...process.env, NODE_OPTIONS: NODE_OPTIONS || undefined, NODE_TEST_CONTEXT: undefined };
  append("processes.jsonl", { file: path.resolve(process.argv[1]), program: process.execPath, options: process.execArgv, env });
  process.exit(0);
}

/** @param {string} name @returns {any[]} */
function take(name) {
  const lines = fs.readFileSync(path.join(__dirname, name), "utf8").split("\n").filter(Boolean);
  fs.writeFileSync(path.join(__dirname, name), "");
  return lines.map((line) => JSON.parse(line));
}

/** @param {Start} start */
function run({ file, program, options, env }) {
  const [began, reporter] = [Date.now(), `--test-reporter=${path.join(__dirname, "node-verdicts.cjs")}`];
  const { status } = spawnSync(program, [...options, reporter, file], { env, stdio: "ignore" });
  const records = take("report.jsonl");
  const verdicts = records.filter((record) => record.names);
  const crashed = verdicts.length === records.length || (status !== 0 && verdicts.every(({ passed }) => passed));
  return { failed: conclude(file, verdicts, Date.now() - began), crashed };
}

/** @param {AsyncIterable<{type: string, data: any}>} events */
module.exports = async function* standBy(events) {
  for await (const { type, data } of events) if (type === "test:plan" && data.nesting === 0 && !data.file) break;
  /** @type {Map<string, Start>} */
  const starts = new Map(take("processes.jsonl").map((start) => [start.file, start]));
  yield await serve(byFiles([...starts.keys()], async ([file]) => run(/** @type {Start} */ (starts.get(file))), false));
};
