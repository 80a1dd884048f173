// Going to an address, and coming back.

/** How many visits keep their panels, with what was opened in them. The others keep only their scrolling. */
const PANELS_KEPT = 50;

/** @typedef {{page?: Page, file: number, scrolled: number[]}} Visit */
/** By the id in the history's entry. @type {Map<string, Visit>} */
const visits = new Map();
/** @type {{id: string, page: Page} | null} */
let onScreen = null;
/** Only the latest journey may change the page. */
let journeys = 0;

/** @param {unknown} error */
function showFailure(error) {
  const again = make("button", { onclick: () => go(true) }, "Try again");
  byId("notice").replaceChildren(`${error instanceof Error ? error.message : error} `, again);
}

/** @param {string} panel @returns {Promise<Page> | Page} */
function pageAt(panel) {
  const subject = subjects.get(panel);
  if (subject !== undefined) return subjectPage(subject, panel);
  if (panel.startsWith("search/")) return searchPage(panel.slice("search/".length), panel);
  return panel === "" ? firstPage() : panel === "files" ? filesPage() : missingPage(panel);
}

function rememberVisit() {
  if (!onScreen) return;
  const scrolled = [byId("panel").scrollTop, byId("source").scrollLeft, byId("source").scrollTop];
  visits.delete(onScreen.id);
  visits.set(onScreen.id, { page: onScreen.page, file: shownFile, scrolled });
  for (const visit of [...visits.values()].slice(0, -PANELS_KEPT)) delete visit.page;
}

async function loadIndex() {
  if (subjects.size) return;
  const [about, index] = await Promise.all([load("site"), load("names")]);
  site = about;
  ({ names, mnemonics } = index);
  names.forEach((name, subject) => subjects.set(addressOfName(name), subject));
  byId("files").replaceChildren(...site.files.map((path) => make("option", {}, path)));
}

/** @param {number} journey @param {boolean} afresh */
async function arrive(journey, afresh) {
  if (!history.state?.id) history.replaceState({ id: `${Math.random()}` }, "");
  const [{ id }, hash] = [history.state, location.hash];
  await loadIndex();
  const address = parseAddress(hash);
  const visit = afresh ? undefined : visits.get(id);
  const page = visit?.page ?? (address.panel === panelAddress ? onScreen?.page : null) ?? (await pageAt(address.panel));
  const place = address.place ?? page.place;
  const file = place?.[0] ?? visit?.file ?? Math.max(shownFile, 0);
  const lines = await load(`file${file}`);
  if (journey !== journeys) return;

  rememberVisit();
  const [isFirst, isNewPage] = [!onScreen, page !== onScreen?.page];
  [onScreen, panelAddress] = [{ id, page }, address.panel];
  byId("notice").textContent = site.complete ? "" : "The description has errors; this shows what could be evaluated.";
  document.title = `${page.title} - tdforge`;
  if (isNewPage) {
    byId("panel").replaceChildren(...page.parts);
    byId("panel").scrollTop = 0;
  }
  showFile(file, lines);
  const line = place && showLine(place[1]);
  // The keyboard goes on from what has just appeared.
  const focused = isNewPage || !line ? byId("panel").querySelector("h1") : Object.assign(line, { tabIndex: -1 });
  if (!isFirst && document.activeElement !== byId("files")) focused?.focus({ preventScroll: true });
  if (visit) [byId("panel").scrollTop, byId("source").scrollLeft, byId("source").scrollTop] = visit.scrolled;
}

/** @param {boolean} afresh Whether to scroll to the address, even if the reader has been here. */
async function go(afresh) {
  const journey = ++journeys;
  document.body.ariaBusy = "true";
  try {
    await arrive(journey, afresh);
  } catch (error) {
    if (journey !== journeys) return;
    rememberVisit();
    onScreen = null;
    byId("panel").replaceChildren(titled("", "Not loaded"));
    showFailure(error);
  }
  if (journey === journeys) document.body.ariaBusy = "false";
}

/** @param {MouseEvent} event */
function onClick(event) {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  if (event.target !== searchBox) byId("results").hidden = true;
  // The browser reports no change of address for this one.
  if (link?.hash === location.hash && link.pathname === location.pathname && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(true);
  }
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const choices = [searchBox, ...byId("results").querySelectorAll("a")];
  const at = choices.findIndex((choice) => choice === event.target);
  const isTyping = at === 0 || event.target === byId("files");
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  else if (event.key === "/" && at !== 0) (searchBox.focus(), searchBox.select());
  else if (event.key === "p" && !isTyping) byId("panel").focus();
  else if (event.key === "s" && !isTyping) byId("source").focus();
  else if (event.key === "Escape" && at >= 0) (byId("panel").focus(), (byId("results").hidden = true));
  else if (event.key === "ArrowDown" && at >= 0) choices[at + 1]?.focus();
  else if (event.key === "ArrowUp" && at > 0) choices[at - 1].focus();
  else if (event.key === "Enter" && at === 0) loadIndex().then(suggest).then(() => byId("results").querySelector("a")?.click(), showFailure);
  else return;
  event.preventDefault();
}

history.scrollRestoration = "manual";
byId("files").onchange = (event) => {
  location.hash = placeHref([/** @type {HTMLSelectElement} */ (event.target).selectedIndex, 1], panelAddress);
};
searchBox.oninput = () => loadIndex().then(suggest).catch(showFailure);
addEventListener("keydown", onKey);
addEventListener("click", onClick);
// Unlike `hashchange`, this also comes for a step between two entries with one address.
addEventListener("popstate", () => go(false));
go(false);
