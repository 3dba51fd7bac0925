// The table of crawlers and URLs, and the explanation of the chosen cell.

import { byId, capital, closeButton, el, empty, fill, icon, listing, matches, notice, refill, withKey } from "./dom.js";
import { factList } from "./facts.js";

const WORDS = { allowed: "Allowed", blocked: "Blocked", partly: "Partly closed", ignores: "Ignores file" };
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const ORIGIN = /^https?:\/\/[^/]+(?=\/)/; // left out of headings, to make room for the path
const DELAY = Symbol("the column of delays");

const keyOf = (crawler, url) => JSON.stringify([crawler, url === DELAY ? 0 : url]);
const urlLabel = (url) => url ?? "The whole site";

export class Matrix {
  #panel = byId("matrix");
  #detail = byId("detail");
  #data = null;
  #chosen = null;
  #unfolded = new Set();

  constructor(editor) {
    this.editor = editor;
    byId("filter").addEventListener("input", () => this.#data && this.#draw());
    this.#panel.addEventListener("keydown", (event) => this.#move(event));
    this.#panel.addEventListener("focusin", ({ target }) => this.#makeTabStop(target));
    new ResizeObserver(() => this.#pinColumns()).observe(this.#panel);
    byId("verdicts").addEventListener("keydown", ({ key }) => key === "Escape" && this.#close());
  }

  show(data) {
    this.#data = data;
    this.#draw();
    this.#explain();
  }

  fail(message) {
    this.#data = null;
    fill(this.#panel, notice("error", message));
    this.#explain();
  }

  #draw() {
    const { columns, groups, warnings } = this.#data;
    const bodies = groups.map((group) => this.#group(group)).filter(Boolean);
    const head = el("tr", {},
      el("th", { scope: "col" }, "Crawler"),
      columns.map((column) => this.#heading(column)),
      el("th", { scope: "col" }, "Crawl-delay", el("small", {}, "in practice")));
    const table = el("table", { class: "matrix", role: "grid", "aria-label": "Verdicts by crawler and URL" },
      el("thead", {}, head), bodies);
    refill(this.#panel,
      warnings.map((text) => notice("warning", text)),
      bodies.length ? table : empty("No such crawler", "Nothing in the catalogue matches that."));
    const stops = [":focus", "[aria-pressed=true]", ".cell"].map((selector) => this.#panel.querySelector(selector));
    this.#makeTabStop(stops.find(Boolean));
    this.#pinColumns();
  }

  /**
   * Pin the name and delay columns when the URLs do not fit. Pinning is slow, so it is only done
   * then.
   */
  #pinColumns() {
    this.#panel.classList.toggle("overflowing", this.#panel.scrollWidth > this.#panel.clientWidth);
  }

  #heading({ url, counts }) {
    const tally = Object.keys(WORDS).filter((outcome) => counts[outcome]).map((outcome) =>
      el("span", { class: outcome, role: "img", title: WORDS[outcome], "aria-label": `${WORDS[outcome]}: ${counts[outcome]}` },
        icon(outcome), String(counts[outcome])));
    return el("th", { scope: "col" }, el("code", { title: url }, urlLabel(url).replace(ORIGIN, "…")), el("small", { class: "counts" }, tally));
  }

  #group({ heading, sets }) {
    const query = byId("filter").value.trim();
    const wanted = (row) => matches(query, [row.crawler, row.operator, heading]);
    const rows = query ? sets.flat().filter(wanted).map((row) => this.#row(row)) : sets.flatMap((set) => this.#set(set));
    const title = el("th", { scope: "rowgroup", colspan: this.#data.columns.length + 2 }, el("span", {}, heading));
    return rows.length > 0 && el("tbody", {}, el("tr", { class: "group" }, title), rows);
  }

  /**
   * Crawlers with the same results are folded under the best-known one. The chosen crawler always
   * stays visible.
   */
  #set([first, ...others]) {
    const open = this.#unfolded.has(first.crawler);
    const toggle = () => {
      this.#unfolded[open ? "delete" : "add"](first.crawler);
      this.#draw();
    };
    const names = others.map((row) => row.crawler);
    const fold = others.length > 0 && el("button", {
      class: "fold", tabindex: -1, "data-key": first.crawler, "aria-expanded": String(open), onclick: toggle,
      title: listing(names, 20), "aria-label": `Like ${first.crawler}: ${listing(names, 3)}`,
    }, icon("more"), el("span", {}, `also ${names[0]}`), names.length > 1 && `+${names.length - 1}`);
    const shown = others.filter((row) => open || row.crawler === this.#chosen?.crawler);
    return [this.#row(first, fold), ...shown.map((row) => this.#row(row, null, "alike"))];
  }

  #row(row, fold, kind) {
    const { crawler, cells, delay } = row;
    const asked = delay.status !== "none";
    return el("tr", { class: kind, "data-crawler": crawler },
      el("th", { scope: "row" }, el("div", { title: row.operator }, crawler), fold),
      cells.map((cell, index) => this.#verdict(crawler, this.#data.columns[index].url, cell)),
      this.#cell(crawler, DELAY, `delay ${delay.status}`, null, asked ? capital(delay.words) : "None set"));
  }

  #verdict(crawler, url, { outcome, differs, evidence }) {
    const assumed = evidence === "assumed";
    const label = [`${crawler}, ${urlLabel(url)}: ${WORDS[outcome]}`, differs && "differs from most", evidence];
    return this.#cell(crawler, url, `${outcome}${differs ? " differs" : ""}`, label.filter(Boolean).join(", "),
      icon(outcome), WORDS[outcome], assumed && el("i", {}, "?"), differs && el("b", {}, "≠"));
  }

  #cell(crawler, url, kind, label, ...children) {
    const chosen = this.#chosen?.crawler === crawler && this.#chosen.url === url;
    return el("td", {}, el("button", {
      class: `cell ${kind}`, tabindex: -1, "data-key": keyOf(crawler, url), "aria-label": label,
      "aria-pressed": String(chosen), onclick: () => this.#choose({ crawler, url }),
    }, children));
  }

  #choose(chosen) {
    this.#chosen = chosen;
    this.#draw();
    const line = this.#explain();
    if (line) this.editor.scrollTo(line);
    const cell = withKey(this.#panel, keyOf(chosen.crawler, chosen.url));
    cell.focus({ preventScroll: true });
    cell.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #close() {
    if (!this.#chosen || !this.#data) return;
    const { crawler, url } = this.#chosen;
    if (this.#detail.contains(document.activeElement)) withKey(this.#panel, keyOf(crawler, url))?.focus();
    this.#chosen = null;
    this.show(this.#data);
  }

  /** Show the reason for the chosen cell, and return its deciding line. */
  #explain() {
    const explanation = this.#chosen && this.#data && this.#explanation(this.#chosen);
    this.#detail.hidden = !explanation;
    this.editor.point(explanation?.line ?? null);
    if (!explanation) return null;
    const { title, reasons, line, facts } = explanation;
    const goTo = () => this.editor.goTo(line);
    refill(this.#detail,
      el("div", { class: "bar" }, el("h3", {}, title), el("div", { class: "actions" },
        line && el("button", { class: "link", "data-key": "line", onclick: goTo }, `Go to line ${line}`),
        closeButton("Close the explanation", () => this.#close()))),
      el("div", { class: "scroll" }, el("dl", {},
        reasons.filter(([, text]) => text).map(([label, text]) => [el("dt", {}, label), el("dd", {}, capital(text))]),
        facts.length > 0 && [el("dt", {}, "Based on"), el("dd", {}, factList(facts.map((n) => this.#data.facts[n])))])));
    return line;
  }

  #explanation({ crawler, url }) {
    const row = this.#data.groups.flatMap((group) => group.sets.flat()).find((each) => each.crawler === crawler);
    if (url === DELAY) {
      const { words, asked, line, facts } = row.delay;
      const reasons = [["Requested", asked === null ? "No delay" : `${asked} s between requests`]];
      return { title: [icon("delay"), `${crawler}’s delay: ${words}`], reasons, line, facts };
    }
    const cell = row.cells[this.#data.columns.findIndex((column) => column.url === url)];
    if (!cell) return null;
    const { outcome, why, group_reason: group, notes, line, facts } = cell;
    return {
      title: [el("span", { class: `verdict ${outcome}` }, icon(outcome), WORDS[outcome]), crawler, el("code", {}, urlLabel(url))],
      reasons: [["Because", why], ["Reads", group !== why && group], ["Note", notes.join("; ")]],
      line,
      facts,
    };
  }

  /** The Tab key stops only once in the grid. The arrow keys move within it. */
  #makeTabStop(button) {
    if (button?.tagName !== "BUTTON") return;
    for (const other of this.#panel.querySelectorAll("[tabindex='0']")) other.tabIndex = -1;
    button.tabIndex = 0;
  }

  #move(event) {
    const [from, step] = [event.target.closest("td, th"), ARROWS[event.key]];
    if (!from || !step) return;
    event.preventDefault();
    const rows = [...this.#panel.querySelectorAll("tr[data-crawler]")];
    const row = rows[rows.indexOf(from.parentNode) + step[0]];
    const buttonAt = (index) => row?.cells[index]?.querySelector("button");
    (buttonAt(from.cellIndex + step[1]) ?? buttonAt(from.cellIndex) ?? buttonAt(1))?.focus();
  }
}
