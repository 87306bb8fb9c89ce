// The reporter in a test file's own process, for `node-standby.cjs`.
"use strict";
const { appendFileSync } = require("node:fs");
const path = require("node:path");

/** @param {AsyncIterable<{type: string, data: any}>} events */
module.exports = async function* report(events) {
  /** @type {string[]} */
  const open = [];
  /** @param {object} record */
  const write = (record) => appendFileSync(path.join(__dirname, "report.jsonl"), `${JSON.stringify(record)}\n`);
  for await (const { type, data } of events) {
    if (type === "test:start") open.splice(data.nesting, Infinity, data.name);
    if (type === "test:plan" && data.nesting === 0) write({ end: true });
    const hasEnded = type === "test:pass" || type === "test:fail";
    if (!hasEnded || data.details?.type === "suite" || [data.skip, data.todo].some((it) => it || it === "")) continue;
    write({ names: [...open.slice(0, data.nesting), data.name], passed: type === "test:pass" });
  }
  yield "";
};
