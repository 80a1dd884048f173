// Opens a generated site from disk in Chromium. CHROMIUM and TDFORGE name the programs, if they are elsewhere.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "tdforge-site-"));
const hostile = '</script><img src=x onerror=alert(1)>';
writeFileSync(
  join(folder, "test.td"),
  `include "wren/Wren.td"\nclass Unused;\n${"\n".repeat(500)}def Odd { string Text = "${hostile}"; } // ${hostile}\n` +
    'multiclass Pair { def Left : WrenInst<1, (outs), (ins), "">; }\ndefm Made : Pair;\n',
);
const tdforge = resolve(process.env.TDFORGE ?? "../../target/release/tdforge");
execFileSync(tdforge, ["browse", "-I", resolve("../../examples"), "test.td", "-o", "site"], { cwd: folder });

const onPath = process.env.PATH.split(delimiter).map((path) => join(path, "chromium")).find(existsSync);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath, args: ["--disable-background-networking"] });
const page = await browser.newPage();
const faults = [];
page.on("pageerror", (error) => faults.push(error));
page.on("request", (request) => request.url().startsWith("file:") || faults.push(request.url()));
await page.goto(pathToFileURL(join(folder, "site/index.html")).href);

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor({ timeout: 10000 });

async function find(name) {
  await page.fill("#search", name);
  await page.press("#search", "Enter");
  await see("h1", name);
}

test("an unreferenced name is marked", () => see("#source .unreferenced", "Unused"));

test("the search finds an expanded name, with its encoding and the origins of its fields", async () => {
  await find("MadeLeft");
  await see(".current", "def Left");
  await see(".diagram .box", "00000001");
  await page.locator("#panel tr", { hasText: /^Size/ }).locator("a").click();
  await see(".current", "let Size = 4;");
});

test("a name leads to its definition, which lists what derives from it", async () => {
  await find("MadeLeft");
  await page.locator(".current a", { hasText: "WrenInst" }).click();
  await see(".current", "class WrenInst<");
  for (const title of ["References", "Derived classes", "Instances"]) await see("h2", title);
  await page.goBack();
  await see("h1", "MadeLeft");
});

test("a field lists its overrides", async () => {
  await find("Instruction.mayStore");
  await see("h2", "Overrides");
  await see("#panel td", "let mayStore = 0;");
});

test("text stays text, and nothing leaves the disk", async () => {
  await find("Odd");
  await see(".current", hostile);
  await see("#panel td", hostile);
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(faults, []);
});
