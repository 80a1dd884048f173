// Written by tdforge browse, which replaces this file each time.
// The site's data, and loading it.
"use strict";

/**
 * @typedef {[file: number, line: number]} Place
 * @typedef {[Place, role: string, enclosing: string]} Use
 * @typedef {(string | number)[]} Linked Text, and the numbers of the subjects between it.
 * @typedef {[name: string, type: string, value: Linked, origin: Place]} FieldRow
 * @typedef {[phrase: string, place: Place, arguments: [string, Linked][]]} MakerRow
 * @typedef {[high: number, low: number, label: string, isOperand: boolean, origin: Place]} Cell
 * @typedef {{title: string, items: number[], labels?: (string | null)[], places?: Place[], note?: string | null}} List
 * @typedef {{place?: Place, uses?: Use[], lists: List[], related?: List[], unreferenced?: true, fields?: number[],
 *            makers?: number[], diagrams?: [string, Cell[]][]}} Entity
 * @typedef {[kind: string, name: string, address?: string]} Name
 * @typedef {{files: string[], title: string, listings: [subject: number, count: number][], chunk: number,
 *            complete: boolean}} Site
 */

/** @type {Site} */
let site;
/** By subject. @type {Name[]} */
let names;
/** @type {[mnemonic: string, subject: number][]} */
let mnemonics;

/** @type {Map<string, Promise<any>>} */
const requested = new Map();
/** @type {Map<string, (data: unknown) => void>} */
const waiting = new Map();
Object.assign(window, { loaded: (/** @type {string} */ name, /** @type {any} */ data) => waiting.get(name)?.(data) });

/** @param {string} name @returns {Promise<any>} */
async function runScript(name) {
  const script = make("script", { src: `data/${name}.js` });
  const data = await new Promise((resolve, reject) => {
    waiting.set(name, resolve);
    // A script that has run to its end has resolved this already.
    script.onload = script.onerror = () => reject(new Error(`Cannot load data/${name}.js.`));
    document.head.append(script);
  }).finally(() => script.remove());
  if (typeof data !== "string") return data;
  const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** It tries twice, and a later call tries again. @param {string} name @returns {Promise<any>} */
function load(name) {
  const attempt = () => {
    const result = runScript(name).catch(() => runScript(name));
    result.catch(() => requested.delete(name));
    return result;
  };
  const promise = requested.get(name) ?? attempt();
  requested.set(name, promise);
  return promise;
}

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Strings become text nodes. @param {string} tag @param {object} properties @param {...(Node | string)} children */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} text */
const faint = (text) => make("span", { className: "faint" }, text);

/** @param {number} count */
const counted = (count) => count.toLocaleString("en");
