// Facts, each with its grade and its source.

import { el } from "./dom.js";

const GRADES = {
  tested: "Its own code was run and compared with Crawlwise",
  documented: "Its operator says so",
  observed: "A probe on a site saw it behave so",
  reported: "A third party says so",
  assumed: "Nothing is known, so RFC 9309 is applied",
};

const grade = (name) => el("span", { class: `grade ${name}`, title: GRADES[name] }, name);

function source({ source: address, source_title: title, date, grade: name }) {
  if (!address) return name === "assumed" ? "No source was found." : null;
  const link = /^https?:\/\/\S+$/.test(address)
    ? el("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, title ?? address)
    : address;
  return [link, date && [", ", el("time", {}, date)]];
}

export const factList = (facts) =>
  el("ul", { class: "facts" }, facts.map((fact) =>
    el("li", {},
      grade(fact.grade),
      el("div", {},
        el("p", {}, `${fact.label}: `, el("b", {}, fact.words), fact.note && `. ${fact.note}`),
        el("p", { class: "soft small" }, source(fact))))));
