// @ts-check
// Written by tdforge browse, which replaces this file each time.
// The address is `#MAP`, a number.
"use strict";

/**
 * @typedef {[value: number, taken: number, count: number, first: number[], inner: number | null]} OpcodeRow
 * @typedef {[bits: string, taken: number, field: [number, number] | null, rows: OpcodeRow[]]} OpcodeMap
 * @typedef {{sizes: number[], instructions: string[], maps: OpcodeMap[]}} Opcodes
 */

/** Strings become text nodes. @param {string} tag @param {object} properties @param {...(Node | string)} children */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} name */
const defAddress = (name) => `index.html#def/${encodeURIComponent(name)}`;

/** It rounds neither to nothing nor to all. @param {number} share */
const percent = (share) => (0 < share && share < 0.01 ? "<1%" : `${Math.min(Math.round(100 * share), share < 1 ? 99 : 100)}%`);

/** The maps that lead to this one, the first first. @param {OpcodeMap[]} maps @param {number} number @returns {number[]} */
function trail(maps, number) {
  const outer = maps.findIndex(([, , , rows]) => rows.some((row) => row[4] === number));
  return outer < 0 ? [] : [...trail(maps, outer), outer];
}

/** @param {Opcodes} opcodes */
function drawMap({ instructions, maps }) {
  const number = +location.hash.slice(1) in maps ? +location.hash.slice(1) : 0;
  const [bits, taken, field, rows] = maps[number];
  const width = field ? field[0] - field[1] + 1 : 0;
  const digits = (/** @type {number} */ value) => (width ? value.toString(2).padStart(width, "0") : "");
  const cells = Array.from({ length: 2 ** width }, (_, value) => {
    const row = rows.find((row) => row[0] === value);
    if (!row) return element("div", { className: "free" }, `${digits(value)}\nfree`);
    const [, share, count, [first], inner] = row;
    const href = inner === null ? defAddress(instructions[first]) : `#${inner}`;
    const label = `${instructions[first]}${count > 1 ? ` +${count - 1}` : ""}`;
    return element("a", { className: "taken", href, title: label, style: `--share: ${100 * share}%` }, `${digits(value)}\n${label}`);
  });
  const lines = rows.map(([value, share, count, first, inner]) => {
    const names = first.map((at) => element("a", { href: defAddress(instructions[at]) }, instructions[at]));
    const more = count > first.length ? `and ${count - first.length} more` : "";
    const name = inner === null ? digits(value) : element("a", { href: `#${inner}` }, digits(value));
    return element("tr", {}, element("td", {}, name), element("td", {}, percent(share)), element("td", { className: "wide names" }, ...names, more));
  });
  document.getElementById("map")?.replaceChildren(
    element("p", { id: "trail" }, ...trail(maps, number).map((outer) => element("a", { href: `#${outer}` }, element("code", {}, maps[outer][0])))),
    element("h1", {}, element("code", { style: "font-size: inherit" }, bits), ` is ${percent(taken)} taken`),
    element("h2", {}, field ? `By Inst{${[...new Set(field)].join("...")}}` : ""),
    element("div", { id: "grid", style: `grid-template-columns: repeat(${Math.min(2 ** width, 16)}, minmax(0, 1fr))` }, ...cells),
    element("table", {}, ...lines),
  );
}

/** @param {string} _name @param {Opcodes | null} opcodes */
function showOpcodes(_name, opcodes) {
  if (!opcodes?.maps.length) {
    document.getElementById("map")?.append(element("p", {}, "There is no map of this description's opcodes. `tdforge opcodes` says why."));
    return;
  }
  document.getElementById("sizes")?.append(...opcodes.sizes.map((size, number) => element("a", { href: `#${number}` }, `${size}-byte opcodes`)));
  addEventListener("hashchange", () => drawMap(opcodes));
  drawMap(opcodes);
}

Object.assign(window, { loaded: showOpcodes });
