// What the action's steps know about GitHub's runner.
import { appendFileSync, readFileSync } from "node:fs";

/** A label that approves changed tests is this, then their fingerprint. */
export const LABEL = "provegreen:";

/**
 * @typedef {{login: string, type: string}} Account
 * @typedef {{number: number, user: Account, labels: {name: string}[]}} PullRequest
 */

/** @param {string} name */
export function variable(name) {
  return process.env[name] ?? "";
}

/**
 * The commits to judge, and their pull request. A merge queue gives only its number.
 * @returns {{range: string, number: number, pull?: PullRequest}}
 */
export function change() {
  const { pull_request: pull, merge_group: group } = JSON.parse(readFileSync(variable("GITHUB_EVENT_PATH"), "utf8"));
  switch (variable("GITHUB_EVENT_NAME")) {
    case "pull_request":
      return { range: `${pull.base.sha}..${pull.head.sha}`, number: pull.number, pull };
    case "merge_group":
      return { range: `${group.base_sha}..${group.head_sha}`, number: Number(/\/pr-(\d+)-\w+$/.exec(group.head_ref)?.[1]) };
    default:
      return fail("provegreen runs the branch's code, so it works on `pull_request` and `merge_group` events only.");
  }
}

/**
 * @param {string} name
 * @param {string} value
 */
export function setOutput(name, value) {
  appendFileSync(variable("GITHUB_OUTPUT"), `${name}=${value}\n`);
}

/**
 * @param {"error" | "warning" | "notice"} level
 * @param {string} message
 * @param {Record<string, string | number | null>} properties
 */
export function annotate(level, message, properties = {}) {
  const given = Object.entries(properties).filter(([, value]) => value !== null);
  const list = given.map(([name, value]) => `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`);
  console.log(`::${level} ${list.join(",")}::${message.replace(/[%\r\n]/g, encodeURIComponent)}`);
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  annotate("error", message, { title: "provegreen" });
  process.exit(2);
}
