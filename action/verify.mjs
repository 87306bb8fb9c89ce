// Runs `provegreen verify` on the pull request, and tells GitHub what it found.
import { execFileSync, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, mkdtempSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";

import { LABEL, annotate, change, fail, setOutput, variable } from "./github.mjs";

/**
 * @typedef {{code: string, message: string, hint: string, path: string | null, line: number | null}} Finding
 * @typedef {{status: string, run: string | null, fingerprint?: string, findings: Finding[], notes: Finding[]}} Verdict
 */

/** Through these, a test could write to the job's summary, outputs and later steps. */
const RUNNER_FILES = ["GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE"];
/** GitHub drops a step's further annotations of one level without a word. */
const MOST_ANNOTATIONS = 10;

/**
 * Progress quotes the tests, so the runner is told to obey nothing in it.
 * @param {string[]} args
 */
function provegreen(args) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !RUNNER_FILES.includes(name)));
  const ran = spawnSync(variable("BINARY"), args, { env, encoding: "utf8", maxBuffer: 1 << 28 });
  const token = randomUUID();
  console.log(`::stop-commands::${token}\n${ran.stderr ?? ""}\n::${token}::`);
  return ran;
}

/** @param {"error" | "notice"} level @param {Finding[]} findings @param {number} room */
function annotateAll(level, findings, room) {
  const prefix = execFileSync("git", ["rev-parse", "--show-prefix"], { encoding: "utf8" }).trimEnd();
  const shown = findings.length > room ? room - 1 : room;
  for (const { code, message, hint, path, line } of findings.slice(0, shown)) {
    annotate(level, `${message}\n${hint}`.trim(), { title: code, file: path && posix.join(prefix, path), line });
  }
  const rest = findings.slice(shown).map(({ code, message }) => `${code}: ${message}`);
  if (rest.length > 0) annotate(level, rest.join("\n"), { title: `${rest.length} more` });
}

const { range } = change();
const folder = mkdtempSync(join(variable("RUNNER_TEMP"), "provegreen-"));
const [summary, report] = [join(folder, "summary.md"), join(folder, "report.html")];
const approved = variable("APPROVED").split(" ").filter(Boolean);
const ran = provegreen([
  "verify",
  range,
  "--json",
  `--markdown=${summary}`,
  ...approved.map((fingerprint) => `--approved=${fingerprint}`),
  ...(variable("REQUIRE_RED") === "true" ? ["--require-red"] : []),
  ...(variable("MIN_SCORE") ? [`--min-score=${variable("MIN_SCORE")}`] : []),
]);
if (!ran.stdout || ran.status === null) fail(`provegreen gave no verdict: ${ran.error ?? ran.signal ?? ran.status}`);
process.exitCode = ran.status;

/** @type {Verdict} */
const verdict = JSON.parse(ran.stdout);
const label = verdict.fingerprint ? LABEL + verdict.fingerprint : "";
let markdown = readFileSync(summary, "utf8");
const needsApproval = label !== "" && verdict.status === "waiting";
if (needsApproval) {
  const earlier = approved.length > 0 ? "The tests have changed since they were approved. " : "";
  const request = `${earlier}A reviewer approves these changes by adding the label \`${label}\` to the pull request.`;
  markdown += `\n### Approval\n\n${request} It holds until a push changes the tests again.\n`;
  annotate("error", request, { title: "Changed tests need approval" });
}
appendFileSync(variable("GITHUB_STEP_SUMMARY"), markdown);
annotateAll("error", verdict.findings, MOST_ANNOTATIONS - Number(needsApproval));
annotateAll("notice", verdict.notes, MOST_ANNOTATIONS);
setOutput("status", verdict.status);
setOutput("label", label);
if (verdict.run && provegreen(["report", verdict.run, `--output=${report}`]).status === 0) setOutput("report", report);
