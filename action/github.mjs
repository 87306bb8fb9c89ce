// What the action's steps know about GitHub's runner.
import { appendFileSync, readFileSync } from "node:fs";

/** A label that approves changed tests is this, then their fingerprint. */
export const LABEL = "provegreen:";

/**
 * @typedef {{login: string, type: string}} Account
 * @typedef {{number: number, user: Account, labels: {name: string}[], base: {sha: string}, head: {sha: string}}} PullRequest
 */

/** @param {string} name */
export function variable(name) {
  return process.env[name] ?? "";
}

/** @returns {PullRequest} */
export function pullRequest() {
  const event = JSON.parse(readFileSync(variable("GITHUB_EVENT_PATH"), "utf8"));
  if (variable("GITHUB_EVENT_NAME") === "pull_request") return event.pull_request;
  return fail("provegreen runs the branch's code, so it works on `pull_request` events only.");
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
