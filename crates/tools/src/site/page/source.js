// The source pane. Every line is in the page, and CSS keeps the browser from laying out those out of sight.

const LINES_PER_BLOCK = 100;
let shownFile = -1;

/** The generator has escaped the text, and given each link a subject's number. @param {string} html */
const withAddresses = (html) =>
  html.replace(/(<a class='[^']*' href=')#(\d+)'>/g, (_, start, subject) => `${start}${subjectHref(+subject)}'>`);

/** @param {string[]} lines @param {number} line */
const sourceLine = (lines, line) => make("div", { innerHTML: withAddresses(lines[line - 1]?.trim() ?? "") });

/** @param {number} file @param {string[]} lines */
function showFile(file, lines) {
  if (file === shownFile) return;
  shownFile = file;
  /** @type {HTMLSelectElement} */ (byId("files")).selectedIndex = file;
  const blocks = [];
  for (let first = 0; first < lines.length; first += LINES_PER_BLOCK) {
    const own = lines.slice(first, first + LINES_PER_BLOCK);
    const rows = own.map((html, at) => `<div class=line data-number=${first + at + 1}>${html}</div>`);
    blocks.push(`<div class=block style="height: calc(var(--line) * ${own.length})">${rows.join("")}</div>`);
  }
  byId("source").innerHTML = withAddresses(blocks.join(""));
}

/** Marks the line, and scrolls to it. @param {number} line @returns {HTMLElement | null} */
function showLine(line) {
  const source = byId("source");
  const current = /** @type {HTMLElement | null} */ (source.querySelector(`[data-number="${line}"]`));
  source.querySelector(".current")?.classList.remove("current");
  current?.classList.add("current");
  const height = parseFloat(getComputedStyle(source).lineHeight);
  source.scrollTo(0, (line - 0.5) * height - source.clientHeight / 2);
  return current;
}
