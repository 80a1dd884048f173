// The search, over names, mnemonics, the names of files, and the text of the source.

const SUGGESTIONS = 12;
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
/** Where the ranks are equal. */
const KINDS = ["def", "class", "multiclass", "mnemonic", "file", "defm", "defvar", "defset", "deftype", "field"];
/** The names of these mean nothing outside their block. */
const UNSEARCHED = ["def statement", "iterator", "reference"];

/** @typedef {{label: string, kind: string, href: () => string}} Result */

/** Lower is better: the whole name, its start, the start of a word in it. @param {string} name @param {string} text */
function rank(name, text) {
  const at = name.toLowerCase().indexOf(text.toLowerCase());
  if (at < 0) return Infinity;
  if (name.length === text.length) return name === text ? 1 : 2;
  return at === 0 ? 3 : /[^a-z0-9].|[a-z][A-Z]/.test(name.slice(at - 1, at + 1)) && !/[A-Z]/.test(name[at - 1]) ? 4 : 5;
}

/** The best first. @param {string} text @returns {Result[]} */
function findNames(text) {
  /** @type {[order: number[], Result][]} */
  const found = [];
  /** @param {string} name @param {string} kind @param {() => Result} result @param {number} tie */
  const offer = (name, kind, result, tie = 0) => {
    const own = rank(name, text);
    if (own < Infinity) found.push([[own, name.length, KINDS.indexOf(kind) >>> 0, tie], result()]);
    return own < Infinity;
  };
  const offered = new Map();
  names.forEach(([kind, name, address], subject) => {
    if (UNSEARCHED.includes(kind) || (kind === "def" && address && !text.includes("anonymous"))) return;
    if (offer(name, kind, () => ({ label: name, kind, href: () => subjectHref(subject) }))) offered.set(subject, name);
  });
  for (const [mnemonic, subject] of mnemonics) {
    const [, name, address] = names[subject];
    if (offered.has(subject) && rank(name, text) <= Math.max(2, rank(mnemonic, text))) continue;
    const kind = address ? "alias" : `mnemonic of ${name}`;
    offer(mnemonic, address ? "alias" : "mnemonic", () => ({ label: mnemonic, kind, href: () => subjectHref(subject) }), name.length);
  }
  site.files.forEach((path, file) => {
    const result = () => ({ label: path, kind: "file", href: () => placeHref([file, 1], panelAddress) });
    offer(text.includes("/") ? path : fileName(file), "file", result);
  });
  found.sort(([a], [b]) => a[0] - b[0] || a[1] - b[1] || a[2] - b[2] || a[3] - b[3]);
  return found.map(([, result]) => result);
}

/** @type {string[][] | undefined} */
let linesOfFiles;

/** @param {string} text @returns {Promise<[Place, string][]>} */
async function findLines(text) {
  /** @type {string[]} */
  const texts = await load("text");
  linesOfFiles ??= texts.map((all) => all.split(/\r\n?|\n/));
  const wanted = text.toLowerCase();
  /** @type {[Place, string][]} */
  const found = [];
  linesOfFiles.forEach((lines, file) =>
    lines.forEach((line, at) => line.toLowerCase().includes(wanted) && found.push([[file, at + 1], line.trim().slice(0, 300)])),
  );
  return found;
}

/** @param {Result} result */
const resultLink = ({ label, kind, href }) => make("a", { href: href() }, make("span", {}, label), faint(kind));

/** @param {string} text @param {string} panel @returns {Promise<Page>} */
async function searchPage(text, panel) {
  const [results, lines] = [findNames(text), await findLines(text)];
  const parts = [
    titled("search", text),
    make("section", {}, heading("Names", results.length), withMore(make("div", { className: "results" }), results, resultLink)),
    make("section", {}, heading("Lines", lines.length), withMore(make("table"), lines, ([place, line]) => wideRow(placeLink(place, panel), line))),
  ];
  return { title: text, parts };
}

/** Fills the list under the search box. */
async function suggest() {
  const text = searchBox.value.trim();
  const lines = text ? await findLines(text) : [];
  if (text !== searchBox.value.trim()) return;
  const all = `search/${text}`;
  const inText = lines.slice(0, SUGGESTIONS).map(([place, label]) => {
    return { label, kind: `${fileName(place[0])}:${place[1]}`, href: () => placeHref(place, all) };
  });
  const results = text ? findNames(text) : [];
  const links = [...results.slice(0, SUGGESTIONS), ...inText].slice(0, SUGGESTIONS).map(resultLink);
  const rest = make("a", { href: `#${encode(all)}`, className: "all" }, `See all: ${counted(results.length)} names, ${counted(lines.length)} lines`);
  byId("results").replaceChildren(...(links.length ? [...links, rest] : [faint("Nothing has that.")]));
  byId("results").hidden = !text || document.activeElement !== searchBox;
}
