// What the panel shows. `panel` is always its address, which the links to places keep.

const USES_SHOWN_AT_FIRST = 150;
const ITEMS_SHOWN_AT_FIRST = 200;

/**
 * Appends the first items, and a button that adds all the rest.
 * @template T @param {HTMLElement} box @param {T[]} items @param {(item: T, at: number) => HTMLElement} draw
 */
function withMore(box, items, draw) {
  /** @param {number} start @param {number} end */
  const add = (start, end) => items.slice(start, end).map((item, at) => box.appendChild(draw(item, start + at)));
  add(0, ITEMS_SHOWN_AT_FIRST);
  const rest = items.length - ITEMS_SHOWN_AT_FIRST;
  const button = make("button", { className: "more" }, `${counted(rest)} more`);
  button.onclick = () => {
    const [first] = add(ITEMS_SHOWN_AT_FIRST, items.length);
    (first.querySelector("a") ?? first).focus({ preventScroll: true });
    button.remove();
  };
  return make("div", {}, box, rest > 0 ? button : "");
}

/** @param {string} title @param {number} count */
const heading = (title, count) => make("h2", {}, `${title} (${counted(count)})`);

/** @param {Linked} value */
const linked = (value) => {
  const span = make("span");
  for (const piece of value) span.append(typeof piece === "string" ? piece : subjectLink(piece));
  return span;
};

/** @param {Node | string} first @param {...(Node | string)} rest */
const wideRow = (first, ...rest) => make("tr", {}, make("td", {}, first), make("td", { className: "wide" }, ...rest));

/** @param {string} title @param {Use[]} uses @param {string} panel */
async function usesSection(title, uses, panel) {
  let rowsBefore = 0;
  const groups = [...Map.groupBy(uses, ([place]) => place[0])].map(async ([file, group]) => {
    const summary = make("summary", {}, site.files[file], faint(` ${group.length}`));
    const details = /** @type {HTMLDetailsElement} */ (make("details", {}, summary));
    const fill = async () => {
      const lines = await load(`file${file}`);
      /** @param {Use} use */
      const row = ([place, role, enclosing]) => {
        const number = make("a", { href: placeHref(place, panel) }, `${place[1]}`);
        return wideRow(number, sourceLine(lines, place[1]), faint(`${role}${enclosing && " in "}${enclosing}`));
      };
      if (details.children.length === 1) details.append(withMore(make("table"), group, row));
    };
    details.ontoggle = () => details.open && fill().catch(showFailure);
    rowsBefore += group.length;
    details.open = rowsBefore <= USES_SHOWN_AT_FIRST;
    if (details.open) await fill();
    return details;
  });
  return uses.length ? [heading(title, uses.length), ...(await Promise.all(groups))] : [];
}

/** @param {List} list @param {string} panel */
function listSection({ title, items, labels, places, note }, panel) {
  /** @param {number} subject @param {number} at */
  const draw = (subject, at) => {
    const link = subjectLink(subject, labels?.[at]);
    link.classList.toggle("long", Boolean(labels?.[at]));
    return places ? wideRow(placeLink(places[at], panel), link) : link;
  };
  const box = places ? make("table") : make("div", { className: "names" });
  const remark = note ? make("p", {}, make("code", {}, note)) : items.length ? "" : faint("None.");
  return make("section", {}, note ? make("h2", {}, title) : heading(title, items.length), remark, withMore(box, items, draw));
}

/** @param {[string, Cell[]]} diagram @param {string} panel */
function diagramSection([field, cells], panel) {
  const boxes = cells.map(([high, low, label, isOperand, origin]) => {
    const ends = [...new Set([high, low])].map((bit) => make("span", {}, `${bit}`));
    const box = make("div", { className: isOperand ? "box operand" : "box" }, label);
    const link = placeLink(origin, panel);
    Object.assign(link, { title: link.textContent, style: `flex-grow: ${high - low + 1}` });
    link.replaceChildren(make("div", { className: "bounds" }, ...ends), box);
    return link;
  });
  return make("section", {}, make("h2", {}, field), make("div", { className: "diagram" }, ...boxes));
}

/** @param {MakerRow[]} makers @param {string} panel */
async function makersSection(makers, panel) {
  const items = makers.map(async ([phrase, place, given]) => {
    const line = sourceLine(await load(`file${place[0]}`), place[1]);
    const bound = given.map(([name, value]) => make("div", {}, faint(`with ${name} = `), linked(value)));
    return make("li", {}, make("div", {}, placeLink(place, panel), " ", make("b", {}, phrase)), line, ...bound);
  });
  const list = make("ol", { className: "makers" }, ...(await Promise.all(items)));
  return makers.length ? [make("h2", {}, "How it was made"), list] : [];
}

/** @param {FieldRow[]} fields @param {string} panel */
function fieldsSection(fields, panel) {
  const table = make("table", { className: "fields" });
  for (const [name, type, value, origin] of fields) {
    const row = table.appendChild(wideRow(make("span", { title: type }, name), linked(value)));
    row.append(make("td", {}, placeLink(origin, panel)));
  }
  return fields.length ? [heading("Fields", fields.filter(([, type]) => type).length), table] : [];
}

/** @typedef {{title: string, parts: (Node | string)[], place?: Place}} Page */

/** @param {string} kind @param {string} name */
const titled = (kind, name) => make("h1", { tabIndex: -1 }, kind && faint(`${kind} `), name);

/** @param {number} subject @param {string} panel @returns {Promise<Page>} */
async function subjectPage(subject, panel) {
  const { entities, rows } = await load(`entities${Math.floor(subject / site.chunk)}`);
  /** @type {Entity} */
  const entity = entities[subject % site.chunk];
  const [kind, name] = names[subject];
  /** @param {string} title @param {(role: string) => boolean} wanted */
  const uses = (title, wanted) => usesSection(title, (entity.uses ?? []).filter(([, role]) => wanted(role)), panel);
  const sections = await Promise.all([
    makersSection((entity.makers ?? []).map((row) => rows[row]), panel),
    uses("Definition", (role) => role === "definition"),
    uses("Overrides", (role) => role === "override"),
    uses("References", (role) => role !== "definition" && role !== "override"),
  ]);
  const parts = [
    titled(kind === "list" ? "" : kind, name),
    entity.unreferenced ? make("p", { className: "unreferenced" }, "Nothing uses this.") : "",
    kind === "list" && !entity.lists.length ? faint(site.complete ? "None." : "Not known, since there are errors.") : "",
    ...(entity.diagrams ?? []).map((diagram) => diagramSection(diagram, panel)),
    ...(entity.related ?? []).map((list) => listSection(list, panel)),
    ...sections.flat(),
    ...entity.lists.map((list) => listSection(list, panel)),
    ...fieldsSection((entity.fields ?? []).map((row) => rows[row]), panel),
  ];
  return { title: name, parts, place: entity.place };
}

/** @returns {Page} */
function firstPage() {
  const entries = site.listings.map(([subject, count]) => [subjectHref(subject), names[subject][1], counted(count)]);
  entries.push(["#files", "Files", counted(site.files.length)]);
  const cards = entries.map(([href, title, count]) => make("a", { href }, make("b", {}, count), ` ${title}`));
  const hint = "Click a name to see its definition and its uses. Keys: / searches, p goes to this panel, s to the source.";
  const parts = [titled("", site.title), make("nav", { className: "cards" }, ...cards), make("p", {}, hint)];
  return { title: site.title, parts };
}

/** @returns {Page} */
function filesPage() {
  const link = (/** @type {string} */ path, /** @type {number} */ file) =>
    make("a", { className: "long", href: placeHref([file, 1], "files") }, path);
  return { title: "Files", parts: [titled("", "Files"), withMore(make("div", { className: "names" }), site.files, link)] };
}

/** @param {string} panel @returns {Page} */
function missingPage(panel) {
  const name = panel.split("/")[1] ?? panel;
  const link = make("a", { href: `#search/${encode(name)}` }, `Search for ${name}`);
  return { title: "Not found", parts: [titled("", "Not found"), make("p", {}, `This description has no ${panel}. `, link)] };
}
