// Starts the page.

import { call } from "./api.js";
import { byId, fill, icon } from "./dom.js";
import { wireFiles } from "./files.js";
import { dismiss, showError } from "./prompts.js";
import { showTable, wireReference } from "./reference.js";
import { Workspace } from "./workspace.js";

const PAGES = ["test", "crawlers", "identify"];
const THEME = "crawlwise.theme";

function showPage() {
  const wanted = PAGES.find((name) => location.hash === `#${name}`) ?? PAGES[0];
  for (const name of PAGES) {
    byId(`page-${name}`).hidden = name !== wanted;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === wanted ? "page" : null;
  }
  if (wanted === "crawlers") showTable();
}

function wireTheme() {
  const { dataset } = document.documentElement;
  fill(byId("theme"), icon("partly")).addEventListener("click", () => {
    const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = dark ? "light" : "dark";
    localStorage.setItem(THEME, dataset.theme);
  });
  try {
    dataset.theme = localStorage.getItem(THEME) ?? "";
  } catch {
    // If storage is switched off, the system's theme is used.
  }
}

async function begin() {
  const workspace = new Workspace();
  workspace.begin(await call("start"));
  wireFiles(workspace);
}

wireTheme();
wireReference();
addEventListener("hashchange", showPage);
document.querySelector("nav").addEventListener("click", dismiss);
showPage();
begin().catch(showError);
