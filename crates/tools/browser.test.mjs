// Opens a generated site from disk in Chromium and in Firefox.
// TDFORGE, CHROMIUM and FIREFOX name the programs, if they are elsewhere.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, afterEach, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

const tdforge = resolve(process.env.TDFORGE ?? "../../target/release/tdforge");
const hostile = "</script><img src=x onerror=alert(1)> href='#1'>";
const oddName = `a'b"<i>@c:1%`;
const description = `include "wren/Wren.td"
class Unused;
${"// Filler.\n".repeat(3000)}def Odd { string Text = "${hostile}"; } // ${hostile}
def "${oddName.replace('"', '\\"')}";
multiclass Pair { foreach side = ["Left"] in def side : WrenInst<1, (outs), (ins), "">; }
foreach turn = [7] in defm Made : Pair;
class Common;
foreach i = 0...2499 in def Many#i : Common;
// The very last words. ${"wide ".repeat(100)}
`;

const onPath = (...names) =>
  process.env.PATH.split(delimiter).flatMap((path) => names.map((name) => join(path, name))).find(existsSync);
const browsers = {
  Chromium: {
    executablePath: process.env.CHROMIUM ?? onPath("chromium"),
    // Its sandbox does not start as root, which CI is.
    args: process.getuid?.() === 0 ? ["--no-sandbox"] : [],
  },
  Firefox: { browser: "firefox", executablePath: process.env.FIREFOX ?? onPath("firefox", "firefox-esr") },
};

for (const [name, options] of Object.entries(browsers)) {
  describe(name, () => {
    const folder = mkdtempSync(join(tmpdir(), "tdforge-site-"));
    const faults = [];
    let browser, page;

    function writeSite(text) {
      writeFileSync(join(folder, "test.td"), text);
      execFileSync(tdforge, ["browse", "-I", resolve("../../examples"), "test.td", "-o", "site"], { cwd: folder });
    }

    const until = (condition, ...values) => page.waitForFunction(condition, { polling: 20 }, ...values);
    const settled = () => until(() => document.body.ariaBusy === "false");
    const see = (selector, text) =>
      until((selector, text) => [...document.querySelectorAll(selector)].find((it) => it.textContent.includes(text)), selector, text);
    const click = async (selector, text) => (await see(selector, text)).click();
    const texts = (selector) => page.$$eval(selector, (all) => all.map((it) => it.textContent));
    const scrolled = () => page.$$eval("#panel, #source", (all) => all.map((it) => Math.round(it.scrollTop)));
    const section = async (title) =>
      (await see("#panel h2", title)).evaluate((it) => [...it.parentElement.querySelectorAll("a")].map((link) => link.textContent));

    async function open(hash = "") {
      await page.goto("about:blank");
      await page.goto(pathToFileURL(join(folder, "site/index.html")).href + hash);
      await settled();
    }

    async function type(text) {
      await page.keyboard.press("/");
      await page.keyboard.type(text);
    }

    async function find(text, title = text) {
      await type(text);
      await page.keyboard.press("Enter");
      await see("h1", title);
      await settled();
    }

    const isInView = (selector) =>
      page.$eval(selector, (it) => {
        const [own, pane] = [it, document.getElementById("source")].map((part) => part.getBoundingClientRect());
        return own.top >= pane.top && own.bottom <= pane.bottom;
      });

    before(async () => {
      writeSite(description);
      browser = await puppeteer.launch({ ...options, timeout: 120000, defaultViewport: { width: 1300, height: 700 } });
      page = await browser.newPage();
      page.on("pageerror", (error) => faults.push(error));
      page.on("request", (request) => /^(file|about|data|blob):/.test(request.url()) || faults.push(request.url()));
    });
    afterEach(() => assert.deepEqual(faults.splice(0), []));
    after(async () => {
      await browser?.close();
      rmSync(folder, { recursive: true });
    });

    test("the first page says what the target has, and leads there", async () => {
      for (const [card, item] of [["Instructions", "ADDI"], ["Registers", "R15"], ["Features", "FeatureMul"], ["Files", "Formats.td"]]) {
        await open();
        await see("h1", "Wren");
        await click(".cards a", card);
        await see("h1", card);
        await see("#panel a", item);
      }
    });

    test("unused names are marked, and listed as `xref --unreferenced` lists them", async () => {
      await open();
      await see("#source .unreferenced", "Unused");
      await click(".cards a", "Unused");
      await see("h2", "Classes");
      const call = ["xref", "--unreferenced", "--json", "-I", resolve("../../examples"), "test.td"];
      const { unreferenced } = JSON.parse(execFileSync(tdforge, call, { cwd: folder }));
      assert.deepEqual((await texts("#panel td.wide")).sort(), unreferenced.map((it) => it.name).sort());
    });

    test("an expanded name has its encoding and the origins of its fields", async () => {
      await open();
      await find("MadeLeft");
      await see(".current", "def side");
      await see(".diagram .box", "00000001");
      await (await (await see(".fields td:first-child", "mayStore")).evaluateHandle((it) => it.parentElement.querySelector("a"))).click();
      await see(".current", "let mayStore = 0;");
    });

    test("a record's chain is in the order of `why`, with each loop", async () => {
      await open("#def/MadeLeft");
      const call = ["why", "MadeLeft", "--json", "-I", resolve("../../examples"), "test.td"];
      const { chain } = JSON.parse(execFileSync(tdforge, call, { cwd: folder }));
      const kinds = (await texts(".makers b")).map((phrase) => phrase.split(",")[0]);
      assert.deepEqual([kinds, kinds], [chain.map((link) => link.kind), ["foreach", "defm", "foreach", "def"]]);
      await see(".makers li", "with turn = 7");
    });

    test("a name leads to its definition, and a field to its overrides", async () => {
      await open("#def/MadeLeft");
      await click(".current a", "WrenInst");
      await see(".current", "class WrenInst<");
      for (const title of ["References", "Derived classes", "Instances"]) await see("h2", title);
      await find("Instruction.mayStore");
      await see("h2", "Overrides");
      await see("#panel td", "let mayStore = 0;");
    });

    test("an instruction links its patterns, aliases, features and scheduling", async () => {
      await open("#def/MULW");
      assert.deepEqual(await section("Features"), ["HasWide", "FeatureWide"]);
      assert.match((await section("Scheduling class")).join(), /^WriteMul,ItinMul,in SwiftModel: \[SwiftWriteTwoMuls\]$/);
      await click("#panel .long", "(MULW $a, $b)");
      await see(".current", "(MULW $a, $b)");
      await click(".fields a", "zext");
      await see("h1", "zext");
      await open("#def/ADD");
      assert.deepEqual(await section("Aliases"), ["AliasMove", "AliasNop"]);
    });

    test("Back returns to the earlier place, scrolled as it was", async () => {
      await open("#class/Common");
      await click("button.more", "more");
      const link = await see("#panel a", "Many2222");
      await link.scrollIntoView();
      await page.$eval("#source", (it) => (it.scrollTop = 1234));
      const earlier = await scrolled();
      await link.click();
      await see("h1", "Many2222");
      await page.evaluate(() => history.back());
      await see("h1", "Common");
      await settled();
      assert.ok(earlier[0] > 1000);
      assert.deepEqual(await scrolled(), earlier);
    });

    test("a long list says how many more it has, and shows them", async () => {
      await open("#class/Common");
      const shown = (await section("Instances")).length;
      assert.equal(shown + Number((await texts("button.more"))[0].replace(/\D/g, "")), 2500);
      await click("button.more", "more");
      assert.equal(new Set(await section("Instances")).size, 2500);
    });

    test("the search finds mnemonics, files and text", async () => {
      await open();
      await find("mov", "AliasMove");
      await type("callingconv.td");
      await click("#results a", "wren/CallingConv.td");
      await until(() => document.getElementById("files").value.endsWith("wren/CallingConv.td"));
      await find("VERY LAST words", "search");
      await see(".current", "The very last words");
    });

    test("the search puts the best match first, and can show all", async () => {
      await open();
      await find("mULw", "MULW");
      await type("many");
      await see("#results .all", "2,500 names");
      assert.equal((await texts("#results a"))[0], "Many0def");
      await click("#results .all", "See all");
      await click("button.more", "2,300 more");
      assert.equal((await section("Names")).length, 2500);
    });

    test("the browser's own search reaches every line, and a long one can be read", async () => {
      await open();
      assert.equal(await page.evaluate(() => window.find("The very last words")), true);
      await page.$eval("#source", (it) => (it.scrollTop = it.scrollHeight));
      await until(() => document.getElementById("source").scrollWidth > 3000);
    });

    test("a link to the address that the page has scrolls there", async () => {
      await open("#def/Odd");
      await click(".makers a", "test.td");
      await until(() => location.hash.includes("@") && document.body.ariaBusy === "false");
      await page.$eval("#source", (it) => (it.scrollTop = 0));
      assert.equal(await isInView(".current"), false);
      await click(".makers a", "test.td");
      await settled();
      assert.equal(await isInView(".current"), true);
    });

    test("the last click wins", async () => {
      await open("#def/ADD");
      // The first data file is held back until the second page is there.
      await page.evaluate(() => {
        const deliver = window.loaded;
        window.loaded = (name, data) => {
          window.loaded = deliver;
          deliver(name, new Promise((resolve) => (window.release = () => resolve(data))));
        };
        location.hash = "#def/Many2400";
      });
      await until(() => window.release);
      await click(".fields a", "GPR");
      await see("h1", "GPR");
      await page.evaluate(() => (window.release(), new Promise((resolve) => setTimeout(resolve, 500))));
      assert.deepEqual(await texts("h1"), ["def GPR"]);
      await see(".current", "def GPR");
    });

    test("a load that failed is tried again", async () => {
      await open();
      const [data, away] = [join(folder, "site/data"), join(folder, "site/away")];
      renameSync(data, away);
      await page.evaluate(() => (location.hash = "#def/Many2400"));
      await see("#notice", "Cannot load").finally(() => renameSync(away, data));
      assert.deepEqual(await texts("h1"), ["Not loaded"]);
      await click("#notice button", "Try again");
      await see("h1", "Many2400");
      assert.deepEqual(await texts("#notice"), [""]);
    });

    test("the keyboard is enough", async () => {
      await open();
      await type("MULW");
      await see("#results .all", "See all");
      for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
      await see("h1", "MULW");
      await settled();
      for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
      await see(".current", "let Inst{31...24} = opcode;");
      await page.keyboard.press("p");
      assert.equal(await page.evaluate(() => document.activeElement.id), "panel");
    });

    test("a narrow screen needs no sideways scrolling", async () => {
      await page.setViewport({ width: 360, height: 700 });
      for (const hash of ["", "#def/MULW", "#class/WrenInst", "#search/mul", "#list/Unused"]) {
        await open(hash);
        await type("mul");
        await see("#results .all", "See all");
        const overflows = await page.$$eval("html, #panel, #results", (all) => all.map((it) => it.scrollWidth - it.clientWidth));
        assert.deepEqual(overflows, [0, 0, 0], hash);
      }
      await page.setViewport({ width: 1300, height: 700 });
    });

    test("the map of opcodes shows what is free, and leads to an instruction", async () => {
      await open();
      await Promise.all([page.waitForNavigation(), click("header a", "Opcodes")]);
      await see("#grid .free", "00010111");
      await Promise.all([page.waitForNavigation(), click("#grid a", "00101111")]);
      await see("h1", "LUI");
    });

    test("text stays text", async () => {
      await open("#def/Odd");
      await see(".current", hostile);
      await see("#panel td", hostile);
      await find("<i>@", oddName);
      await type("onerror");
      await click("#results .all", "See all");
      await see("#panel td", hostile);
      assert.deepEqual(await texts("img, i"), []);
    });

    test("a bookmark outlives an edit", async () => {
      await open("#def/MULW");
      await click("#panel .long", "(MULW $a, $b)");
      await see(".current", "(MULW $a, $b)");
      const pattern = await page.evaluate(() => location.hash);
      const earlier = readFileSync(join(folder, "site/data/names.js"), "utf8");
      writeSite(`class Early;\nforeach i = 0...600 in def : Early;\n${description.replace("def Odd", "def Even")}`);
      assert.notEqual(readFileSync(join(folder, "site/data/names.js"), "utf8"), earlier);
      for (const [hash, line] of [[pattern, "(MULW $a, $b)"], ["#def/MULW", "def MULW"], ["#class/Common", "class Common"]]) {
        await open(hash);
        await see(".current", line);
      }
      await open("#def/Odd");
      await see("h1", "Not found");
    });
  });
}
