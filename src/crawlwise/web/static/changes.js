// Shows a diff: how it affects crawlers, and which lines it changes.

import { el, grouped, icon, listing, notice, plural } from "./dom.js";

const KINDS = {
  blocked: ["blocked", "Newly blocked"],
  opened: ["allowed", "Newly allowed"],
  delay: ["delay", "Delay"],
};
const MAX_CHANGES = 200;
const MAX_PATCH_LINES = 2000;

const nameOf = (name) => (name === "*" ? "any unnamed crawler" : name);

/** The changes, grouping crawlers that have the same change. The user's own URLs come first. */
export function groupedChanges({ changes, flips }) {
  const key = (each) => JSON.stringify([each.url, each.before, each.after, each.before_why, each.after_why]);
  const all = [...grouped([...flips, ...changes], key).values()];
  return all.sort((a, b) => (a[0].url === null) - (b[0].url === null));
}

/** `tryUrl`, if given, makes each example URL a button. */
export function effects(diff, tryUrl) {
  const all = groupedChanges(diff);
  const named = (test) => diff.crawlers.filter(test).map((each) => nameOf(each.name));
  const undecided = named((each) => each.result === "undecided");
  const changed = named((each) => each.result === "different");
  const more = all.length > MAX_CHANGES || diff.crawlers.some((each) => each.result === "different" && !each.complete);
  return [
    diff.result === "equivalent" &&
      el("p", { class: "notice allowed" }, icon("allowed"), "No verdict or delay changes for any crawler. This is true for all URLs, not only those you tried."),
    undecided.length > 0 && notice("warning", `Undecided for ${listing(undecided, 4)}: no change was found, but the search did not finish.`),
    changed.length > 0 && el("h3", {}, `This affects ${plural(changed.length, "crawler")}`),
    el("ul", { class: "changes" }, all.slice(0, MAX_CHANGES).map((alike) => changeItem(alike, tryUrl)), diff.fields.slice(0, MAX_CHANGES).map(field)),
    more && el("p", { class: "soft" }, "These are examples. There may be more changes."),
  ];
}

function changeItem(alike, tryUrl) {
  const change = alike[0];
  const [kind, words] = KINDS[change.kind];
  const names = [...new Set(alike.map((each) => nameOf(each.crawler)))];
  const side = (value, why) => (change.url === null && value !== null ? `${value} s requested: ${why}` : why);
  const url = change.url !== null && el("code", {}, change.url);
  return el("li", {},
    el("span", { class: `verdict ${kind}` }, icon(kind), words),
    el("div", {},
      url && el("p", { class: "head" }, url, tryUrl && el("button", { class: "link", onclick: () => tryUrl(change.url) }, "Try it")),
      names.length > 5
        ? el("details", {}, el("summary", {}, listing(names, 4)), el("p", {}, listing(names.slice(4), Infinity)))
        : el("p", {}, listing(names, 5)),
      el("dl", { class: "soft small" },
        el("dt", {}, "Before"), el("dd", {}, side(change.before, change.before_why)),
        el("dt", {}, "After"), el("dd", {}, side(change.after, change.after_why)))));
}

const field = ({ field: name, value, change, group }) =>
  el("li", {},
    el("span", { class: "verdict" }, change === "added" ? "Added" : "Removed"),
    el("p", {}, el("code", {}, `${name}: ${value}`), group && ` for ${group}`));

export function patchView(patch, before, after) {
  const lines = patch.split("\n").slice(2, -1);
  const kinds = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };
  const row = (line) => el("div", { class: kinds[line[0]] },
    el("span", {}, line[0] === "@" ? "" : line[0]),
    line[0] === "@" ? `From line ${Math.max(1, /\d+/.exec(line)[0])}` : line.slice(1));
  return [
    el("h3", {}, "The edit"),
    before.form !== after.form && el("p", {}, `The file’s format changes from “${before.form}” to “${after.form}”.`),
    lines.length > 0 && el("div", { class: "patch" }, lines.slice(0, MAX_PATCH_LINES).map(row)),
    lines.length > MAX_PATCH_LINES && el("p", { class: "soft" }, `And ${plural(lines.length - MAX_PATCH_LINES, "more line")}.`),
  ];
}
