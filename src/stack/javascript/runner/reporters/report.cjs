// The one report format that the reporters write. `entry.rs` reads it.
"use strict";
const fs = require("node:fs");
const { builtinModules } = require("node:module");
const path = require("node:path");
const { inspect, stripVTControlCharacters } = require("node:util");

const LONGEST_TEXT = 8000;

/**
 * @typedef {object} Fault
 * @property {string} [name]
 * @property {string} message
 * @property {string} [stack]
 * @property {string} [expected]
 * @property {string} [actual]
 * @property {boolean} [assertion]
 * @property {boolean} [timeout]
 * @property {boolean} [hook]
 *
 * @typedef {object} Test
 * @property {string} file
 * @property {string} [project]
 * @property {string[]} names
 * @property {number} [line]
 * @property {boolean} skipped
 * @property {Fault} [fault]
 *
 * @typedef {({kind: "test"} & Test) | {kind: "load" | "stray", file?: string, fault: Fault}} Entry
 */

/** @param {string} name @param {object} record */
function append(name, record) {
  // Half of a surrogate pair is valid in JavaScript, and not in the reader.
  const line = JSON.stringify(record, (_, value) =>
    typeof value === "string" ? Buffer.from(value).toString() : value,
  );
  fs.appendFileSync(path.join(__dirname, name), `${line}\n`);
}

/** @param {Entry} entry */
function write(entry) {
  append("report.jsonl", entry);
}

/**
 * @param {boolean} failed Whether the tool itself counts the run as failed.
 * @param {string} base The folder that paths in its coverage report start from.
 */
function end(failed, base) {
  append("report.jsonl", { kind: "end", failed, base, builtins: builtinModules });
}

/** @param {unknown} value */
function text(value) {
  const whole = typeof value === "string" ? value : show(value);
  return stripVTControlCharacters(whole.slice(0, LONGEST_TEXT));
}

/** @param {unknown} value */
function show(value) {
  return inspect(value, { depth: 5, breakLength: Infinity, compact: true }).slice(0, LONGEST_TEXT);
}

/** @param {any} error Anything can be thrown. @returns {Fault} */
function fault(error) {
  const name = typeof error?.name === "string" ? error.name : "";
  const message = error?.message ?? error;
  const stack = typeof error?.stack === "string" ? error.stack : "";
  // A message can hold frames of its own, and be long enough to push the real ones out.
  const frames = typeof message === "string" ? stack.replace(message, "") : stack;
  const assertion = name.includes("AssertionError") || error?.code === "ERR_ASSERTION";
  return { name, message: text(message), stack: text(frames), assertion };
}

/** @param {string} file Absolute. */
function isSelected(file) {
  /** @type {string[] | null} */
  const selected = JSON.parse(fs.readFileSync(path.join(__dirname, "selection.json"), "utf8"));
  /** @param {string} source */
  const isBuiltFrom = (source) => /\.([cm]?tsx?|jsx)$/.test(source) && file.endsWith("js") && isNamesake(source, file);
  return selected?.some((source) => source === file || isBuiltFrom(source)) ?? true;
}

/** @param {string} one @param {string} other */
function isNamesake(one, other) {
  return path.parse(one).name === path.parse(other).name;
}

module.exports = { append, end, fault, isNamesake, isSelected, show, text, write };
