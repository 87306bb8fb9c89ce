// Fetches the program of this action's version from its repository's releases.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { fail, setOutput, variable } from "./github.mjs";

/** @type {Record<string, string | undefined>} */
const TARGETS = {
  "linux-x64": "x86_64-unknown-linux-gnu",
  "linux-arm64": "aarch64-unknown-linux-gnu",
  "darwin-x64": "x86_64-apple-darwin",
  "darwin-arm64": "aarch64-apple-darwin",
};
const INSTEAD = "Install provegreen in an earlier step, and give its path as `binary`.";

const manifest = readFileSync(new URL("../Cargo.toml", import.meta.url), "utf8");
const tag = `v${/^version = "(.*)"/m.exec(manifest)?.[1]}`;
const platform = `${process.platform}-${process.arch}`;
const name = `provegreen-${tag}-${TARGETS[platform] ?? fail(`No release is built for ${platform}. ${INSTEAD}`)}`;

/** @param {string} file */
async function download(file) {
  const address = `${variable("GITHUB_SERVER_URL")}/${variable("REPOSITORY")}/releases/download/${tag}/${file}`;
  try {
    const response = await fetch(address);
    if (!response.ok) throw new Error(`GitHub answered ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (cause) {
    return fail(`Cannot download ${address} (${cause}). ${INSTEAD}`);
  }
}

const archive = await download(`${name}.tar.gz`);
const sums = (await download("SHA256SUMS")).toString().split("\n");
if (!sums.includes(`${createHash("sha256").update(archive).digest("hex")}  ${name}.tar.gz`)) {
  fail(`${name}.tar.gz does not match the release's SHA256SUMS. Run the job again.`);
}
const folder = mkdtempSync(join(variable("RUNNER_TEMP"), "provegreen-"));
execFileSync("tar", ["-xzf", "-", "-C", folder], { input: archive });
setOutput("binary", join(folder, name, "provegreen"));
