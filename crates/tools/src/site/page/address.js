// Addresses: `#KIND/NAME`, `#files` or `#search/TEXT` for the panel, and then `@FILE:LINE` for the source.

/** Each subject by its address. @type {Map<string, number>} */
const subjects = new Map();
/** The address of what the panel shows. */
let panelAddress = "";

/** @param {Name} name */
const addressOfName = ([kind, name, address]) => address ?? `${kind}/${name}`;

/** @param {string} text */
const encode = (text) => encodeURIComponent(text.toWellFormed()).replaceAll("%2F", "/").replaceAll("'", "%27");

/** @param {number} subject */
const subjectHref = (subject) => `#${encode(addressOfName(names[subject]))}`;

/** @param {Place} place @param {string} panel */
const placeHref = ([file, line], panel) => `#${encode(panel)}@${encode(site.files[file])}:${line}`;

/** @param {string} hash @returns {{panel: string, place: Place | null}} */
function parseAddress(hash) {
  const [, panel = "", path, line] = /^#?([^@]*)(?:@(.*):(\d+))?/.exec(hash) ?? [];
  const file = path === undefined ? -1 : site.files.indexOf(decodeURIComponent(path));
  return { panel: decodeURIComponent(panel), place: file < 0 ? null : [file, +line] };
}

/** @param {number} subject @param {string | null} [label] */
const subjectLink = (subject, label) => make("a", { href: subjectHref(subject) }, label ?? names[subject][1]);

/** @param {number} file */
const fileName = (file) => site.files[file].split(/[\\/]/).pop() ?? "";

/** It leaves the panel as it is. @param {Place} place @param {string} panel */
const placeLink = (place, panel) => make("a", { href: placeHref(place, panel) }, `${fileName(place[0])}:${place[1]}`);
