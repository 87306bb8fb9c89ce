// Opens a report in Chromium and prints what a reader would meet, as JSON.
// Usage: node browse.mjs CHROMIUM PAGE
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

/** @type {typeof import("playwright-core")} */
const { chromium } = createRequire(import.meta.url)("playwright-core");
const [executablePath, file = ""] = process.argv.slice(2);

/** Runs in the page: the background's luminance, and the lowest contrast of any text. */
function colours() {
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  /** @param {string[]} layers */
  const luminance = (layers) => {
    for (const colour of layers) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [red = 0, green = 0, blue = 0] = [...canvas.getImageData(0, 0, 1, 1).data]
      .map((byte) => byte / 255)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  /** @type {(element: Element | null) => string[]} */
  const behind = (element) =>
    element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : [];
  const written = [...document.body.querySelectorAll("*")].filter((element) => element.textContent);
  const contrasts = written.map((element) => {
    const [ink, paper] = [luminance([getComputedStyle(element).color]), luminance(behind(element))];
    return (Math.max(ink, paper) + 0.05) / (Math.min(ink, paper) + 0.05);
  });
  return { background: luminance(behind(document.body)), contrast: Math.min(...contrasts) };
}

const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"];
const browser = await chromium.launch({ executablePath, args, timeout: 300_000 });
try {
  const page = await browser.newPage({ offline: true });
  page.setDefaultTimeout(300_000);
  const address = pathToFileURL(file).href;
  /** @type {{requests: string[], errors: string[]}} */
  const seen = { requests: [], errors: [] };
  page.on("request", (request) => request.url() === address || seen.requests.push(request.url()));
  page.on("console", (message) => message.type() === "error" && seen.errors.push(message.text()));
  await page.goto(address);

  const diff = page.locator(".change .diff").first();
  const wasHidden = await diff.isHidden();
  await page.locator(".change summary").first().click();
  const opensOnClick = wasHidden && (await diff.isVisible());
  await page.evaluate(() => document.querySelectorAll("details").forEach((it) => (it.open = true)));

  const text = await page.locator("body").innerText();
  const foreign = await page.locator("img, script, link, iframe").evaluateAll((all) => all.map((it) => it.outerHTML));
  const light = await page.evaluate(colours);
  await page.emulateMedia({ colorScheme: "dark" });
  const dark = await page.evaluate(colours);
  await page.setViewportSize({ width: 375, height: 700 });
  const fitsAPhone = await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);
  const title = await page.title();
  console.log(JSON.stringify({ ...seen, title, text, foreign, opensOnClick, fitsAPhone, light, dark }));
} finally {
  await browser.close();
}
