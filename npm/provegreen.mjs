#!/usr/bin/env node
// Starts the program that was built for this platform, and ends as it does.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { fileURLToPath } from "node:url";

const platform = `${process.platform}-${process.arch}`;
const program = fileURLToPath(new URL(`programs/${platform}/provegreen`, import.meta.url));
const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });

// It has to record where it stopped, so a signal ends this process only through it.
for (const signal of /** @type {const} */ (["SIGHUP", "SIGINT", "SIGTERM"])) process.on(signal, () => child.kill(signal));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
child.on("error", ({ message }) => {
  console.error(`error: this package's provegreen does not run on ${platform}: ${message}`);
  console.error("hint: it is built for macOS and for Linux with glibc. Elsewhere, build it with `cargo install`");
  process.exit(4);
});
