// @ts-check
// Written by tdforge browse, which replaces this file each time.
// The address is `#SUBJECT`, `#SUBJECT@FILE:LINE` or `#@FILE:LINE`, all numbers.
"use strict";

/**
 * @typedef {[file: number, line: number]} Place
 * @typedef {[Place, role: string, enclosing: string]} Use
 * @typedef {[name: string, type: string, value: string, origin: Place, link: number | null]} Row
 * @typedef {[high: number, low: number, label: string, isOperand: boolean, origin: Place]} Cell
 * @typedef {{title: string, count: number, items: [number, string][]}} List
 * @typedef {{name: string, kind: string, place: Place, uses: Use[], lists: List[], unreferenced?: true,
 *            fields?: number[], diagrams?: [string, Cell[]][]}} Entity
 * @typedef {{files: string[], chunk: number, complete: boolean}} Site
 */

const LINES_PER_BLOCK = 100;
const USES_SHOWN_AT_FIRST = 150;
const RESULTS_SHOWN = 50;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const fileChoice = /** @type {HTMLSelectElement} */ (byId("files"));

/** @type {Map<string, Promise<any>>} */
const requested = new Map();
/** @type {Map<string, (data: any) => void>} */
const waiting = new Map();
Object.assign(window, { loaded: (/** @type {string} */ name, /** @type {any} */ data) => waiting.get(name)?.(data) });

/** @param {string} name @returns {Promise<any>} */
function load(name) {
  const promise =
    requested.get(name) ??
    new Promise((resolve, reject) => {
      waiting.set(name, resolve);
      const onerror = () => reject(new Error(`cannot load data/${name}.js`));
      document.head.append(make("script", { src: `data/${name}.js`, onerror }));
    });
  requested.set(name, promise);
  return promise;
}

/** Strings become text nodes. @param {string} tag @param {object} properties @param {...(Node | string)} children */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} text */
const faint = (text) => make("span", { className: "faint" }, text);

/** @type {Site} */
let site;
let shown = { file: -1, subject: "" };
/** @type {IntersectionObserver | undefined} */
let observer;

/** @param {Place} place */
const addressOf = ([file, line]) => `#${shown.subject}@${file}:${line}`;

/** @param {Place} place */
function placeLink(place) {
  const name = site.files[place[0]].split(/[\\/]/).pop();
  return make("a", { href: addressOf(place) }, `${name}:${place[1]}`);
}

/** Only the blocks of lines near the view are drawn. @param {Place} place */
async function showSource([file, line]) {
  /** @type {string[]} */
  const lines = await load(`file${file}`);
  const source = byId("source");
  /** @param {Element} block */
  const draw = (block) => {
    const first = [...source.children].indexOf(block) * LINES_PER_BLOCK;
    // The generator has escaped each line.
    const rows = lines.slice(first, first + LINES_PER_BLOCK).map((html, at) => `<div class=line data-number=${first + at + 1}>${html}</div>`);
    block.innerHTML = rows.join("");
  };
  if (file !== shown.file) {
    shown.file = file;
    fileChoice.selectedIndex = file;
    observer?.disconnect();
    const drawVisible = (/** @type {IntersectionObserverEntry[]} */ entries) => {
      for (const { target, isIntersecting } of entries) if (isIntersecting && !target.firstChild) draw(target);
    };
    observer = new IntersectionObserver(drawVisible, { root: source, rootMargin: "1000px" });
    source.replaceChildren();
    for (let first = 0; first < lines.length; first += LINES_PER_BLOCK) {
      const style = `height: calc(var(--line) * ${Math.min(LINES_PER_BLOCK, lines.length - first)})`;
      observer.observe(source.appendChild(make("div", { style })));
    }
  }
  const block = source.children[Math.floor((line - 1) / LINES_PER_BLOCK)];
  if (block && !block.firstChild) draw(block);
  source.querySelector(".current")?.classList.remove("current");
  const current = block?.children[(line - 1) % LINES_PER_BLOCK];
  current?.classList.add("current");
  current?.scrollIntoView({ block: "center" });
  source.scrollLeft = 0;
}

/** @param {string} title @param {Use[]} uses */
function usesSection(title, uses) {
  let rowsBefore = 0;
  const groups = [...Map.groupBy(uses, ([place]) => place[0])].map(([file, group]) => {
    const details = make("details", {}, make("summary", {}, site.files[file], faint(` ${group.length}`)));
    const fill = async () => {
      const lines = await load(`file${file}`);
      const rows = group.map(([place, role, enclosing]) => {
        const text = make("div", { innerHTML: lines[place[1] - 1].trim() });
        const number = make("a", { href: addressOf(place) }, `${place[1]}`);
        return make("tr", {}, make("td", {}, number), make("td", { className: "wide" }, text, faint(`${role}${enclosing && " in "}${enclosing}`)));
      });
      const table = details.appendChild(make("table"));
      for (const row of rows) table.append(row);
    };
    details.addEventListener("toggle", fill, { once: true });
    rowsBefore += group.length;
    return Object.assign(details, { open: rowsBefore <= USES_SHOWN_AT_FIRST });
  });
  return uses.length ? [make("h2", {}, `${title} (${uses.length})`), ...groups] : [];
}

/** @param {List} list */
function listSection({ title, count, items }) {
  const links = items.map(([number, name]) => make("a", { href: `#${number}` }, name));
  const more = count > items.length ? faint(`and ${count - items.length} more, which the search finds`) : "";
  return [make("h2", {}, `${title} (${count})`), make("div", { className: "names" }, ...links, more)];
}

/** @param {[string, Cell[]]} diagram */
function diagramSection([field, cells]) {
  const boxes = cells.map(([high, low, label, isOperand, origin]) => {
    const bounds = make("div", { className: "bounds" }, ...[...new Set([high, low])].map((bit) => make("span", {}, `${bit}`)));
    const properties = { href: addressOf(origin), title: placeLink(origin).textContent, style: `flex-grow: ${high - low + 1}` };
    return make("a", properties, bounds, make("div", { className: isOperand ? "box operand" : "box" }, label));
  });
  return [make("h2", {}, field), make("div", { className: "diagram" }, ...boxes)];
}

/** @param {Row[]} fields */
function fieldsSection(fields) {
  const rows = fields.map(([name, type, value, origin, link]) => {
    const shownValue = link === null ? value : make("a", { href: `#${link}` }, value);
    return make("tr", {}, make("td", { title: type }, name), make("td", { className: "wide" }, shownValue), make("td", {}, placeLink(origin)));
  });
  return rows.length ? [make("h2", {}, `Fields (${fields.filter(([, type]) => type).length})`), make("table", {}, ...rows)] : [];
}

/** @param {Entity} entity @param {Row[]} rows */
function showPanel(entity, rows) {
  /** @param {(role: string) => boolean} wanted */
  const uses = (wanted) => entity.uses.filter(([, role]) => wanted(role));
  byId("panel").replaceChildren(
    make("h1", {}, faint(`${entity.kind} `), entity.name),
    entity.unreferenced ? make("p", { className: "unreferenced" }, "Nothing uses this.") : "",
    ...(entity.diagrams ?? []).flatMap(diagramSection),
    ...usesSection("Definition", uses((role) => role === "definition")),
    ...usesSection("Overrides", uses((role) => role === "override")),
    ...usesSection("References", uses((role) => role !== "definition" && role !== "override")),
    ...entity.lists.flatMap(listSection),
    ...fieldsSection((entity.fields ?? []).map((row) => rows[row])),
  );
  byId("panel").scrollTop = 0;
  document.title = `${entity.name} - tdforge`;
}

async function route() {
  const address = location.hash;
  const [, subject = "", file, line] = /^#(\d*)(?:@(\d+):(\d+))?$/.exec(address) ?? [];
  /** @type {Place} */
  let place = [0, 1];
  if (subject) {
    const chunk = await load(`entities${Math.floor(+subject / site.chunk)}`);
    if (address !== location.hash) return;
    const entity = chunk.entities[+subject % site.chunk];
    place = entity.place;
    if (subject !== shown.subject) {
      shown.subject = subject;
      showPanel(entity, chunk.rows);
    }
  } else {
    shown.subject = "";
    const hint = "Click a name to go to its definition and see where it is used. The search also finds names that exist only after expansion.";
    byId("panel").replaceChildren(make("h1", {}, site.files[0]), make("p", {}, hint));
  }
  await showSource(file ? [+file, +line] : place);
}

async function find() {
  /** @type {([string, string] | null)[]} */
  const names = await load("names");
  const wanted = search.value.trim().toLowerCase();
  const found = names.flatMap((entry, number) => {
    const at = entry && wanted ? entry[0].toLowerCase().indexOf(wanted) : -1;
    return entry && at >= 0 ? [{ number, name: entry[0], kind: entry[1], rank: (at ? 1000 : 0) + entry[0].length }] : [];
  });
  const best = found.sort((a, b) => a.rank - b.rank).slice(0, RESULTS_SHOWN);
  const links = best.map(({ number, name, kind }) => make("a", { href: `#${number}` }, name, faint(kind)));
  byId("results").replaceChildren(...(links.length ? links : [faint("No name has that.")]));
  byId("results").hidden = !wanted;
}

/** @param {KeyboardEvent} event */
async function onKey(event) {
  const choices = [search, ...byId("results").querySelectorAll("a")];
  const at = choices.findIndex((choice) => choice === event.target);
  if (event.key === "/" && at !== 0) search.select();
  else if (event.key === "Escape") byId("results").hidden = true;
  else if (event.key === "ArrowDown" && at >= 0) choices[at + 1]?.focus();
  else if (event.key === "ArrowUp" && at > 0) choices[at - 1].focus();
  else if (event.key === "Enter" && at === 0) await find().then(() => byId("results").querySelector("a")?.click());
  else return;
  event.preventDefault();
}

async function start() {
  site = await load("site");
  fileChoice.append(...site.files.map((path) => make("option", {}, path)));
  fileChoice.addEventListener("change", () => (location.hash = addressOf([fileChoice.selectedIndex, 1])));
  byId("notice").textContent = site.complete ? "" : "The description has errors; this shows what could be evaluated.";
  search.addEventListener("input", find);
  addEventListener("keydown", onKey);
  addEventListener("click", (event) => event.target === search || (byId("results").hidden = true));
  addEventListener("hashchange", route);
  await route();
}

addEventListener("unhandledrejection", (event) => (byId("notice").textContent = `${event.reason}`));
start();
