// The file being edited, and the verdicts, findings and diff that update as it changes.
//
// `loaded` is the file as it was opened. `draft` holds the editor's text, and the bytes from which
// that text came, so that the server can keep their encoding and line ends.

import { Live, call } from "./api.js";
import { effects, groupedChanges, patchView } from "./changes.js";
import { byId, el, empty, fill, notice, refill } from "./dom.js";
import { keep, recall } from "./drafts.js";
import { Editor } from "./editor.js";
import { Findings } from "./findings.js";
import { Matrix } from "./matrix.js";
import { dismiss, showError, toast } from "./prompts.js";

const TABS = ["verdicts", "changes"];
const SLOW_TO_STORE = 100_000; // characters; a longer draft is stored when the typing pauses

const differs = ({ loaded, draft }) => draft.text !== loaded.file.text || draft.data !== loaded.file.data;

export class Workspace {
  start = null;
  loaded = null;
  draft = null;
  #urlBox = byId("urls");
  #safe = true;
  #keeping = null;
  #fixing = false;

  constructor() {
    this.editor = new Editor({
      onInput: (text) => {
        dismiss(); // the toast may offer Undo, which would also undo this typing
        this.draft = { ...this.draft, text };
        this.#refresh();
      },
      onLine: (line, reveal) => this.findings.highlight(line, reveal),
    });
    this.findings = new Findings({
      goTo: (line) => this.editor.goTo(line),
      tryUrl: (url) => this.#tryUrl(url),
      applyFix: ({ code, fix }) => this.#fix(code, fix !== "safe").catch(showError),
    });
    const matrix = new Matrix(this.editor);
    this.verdicts = new Live("matrix", byId("matrix"), (data) => matrix.show(data), (why) => matrix.fail(why));
    this.lint = new Live("lint", byId("findings"), (data) => this.#showFindings(data), (why) => this.findings.fail(why));
    this.diff = new Live("diff", byId("changes"), (data) => this.#showChanges(data), (why) => this.#sayInChanges(notice("error", why)));
    this.#urlBox.addEventListener("input", () => this.draft && this.#refresh({ lint: false }));
    addEventListener("visibilitychange", () => this.#keeping && this.#keep());
    addEventListener("beforeunload", (event) => {
      if (!(this.#keeping ? this.#keep() : this.#safe)) event.preventDefault();
    });
    this.#wireTabs();
  }

  get edited() {
    return differs(this);
  }

  /** The loaded file, for a request. The text is left out, because the bytes are enough. */
  get original() {
    return { ...this.loaded.file, text: null };
  }

  get urls() {
    return this.#urlBox.value.split("\n").map((line) => line.trim()).filter(Boolean);
  }

  /** Restore the stored draft if there is one to continue. Otherwise open the server's file. */
  begin(start) {
    this.start = start;
    const own = { ...start, own: true };
    const saved = recall(start.source);
    if (saved) this.#urlBox.value = saved.urls;
    if (!saved || (!differs(saved) && (saved.loaded.own || saved.run !== start.run))) {
      this.loaded = saved?.loaded;
      return this.open(own);
    }
    this.loaded = saved.loaded.own ? own : saved.loaded;
    this.#setDraft(saved.draft);
    if (this.edited && this.loaded.file.data !== saved.loaded.file.data) {
      toast(`${start.name} has changed since you began. Your draft was kept, and is now compared with the newer file.`, { lasting: true });
    } else if (this.edited) {
      toast("Your draft was restored.");
    }
  }

  /** Show a newly opened file. Its suggested URLs are used unless the user has changed the list. */
  open(loaded) {
    if (!this.loaded || this.urls.join() === this.loaded.urls.join()) this.#urlBox.value = loaded.urls.join("\n");
    this.loaded = loaded;
    this.#setDraft(loaded.file);
    this.editor.scrollTo(1);
  }

  /** Put `file` in the editor, with an offer to undo that. */
  apply(file, message) {
    const before = this.draft;
    this.#setDraft({ ...before, ...file });
    toast(message, { action: "Undo", run: () => this.#setDraft(before) });
  }

  #setDraft(draft) {
    dismiss();
    this.draft = draft;
    this.editor.text = draft.text;
    const { name, warnings, own } = this.loaded;
    fill(byId("name"), name).title = name;
    fill(byId("form"), draft.form);
    fill(byId("file-warnings"), warnings.map((text) => notice("warning", text)));
    byId("save").hidden = !(own && this.start.can_save);
    document.title = `${name} · Crawlwise`;
    this.#refresh();
  }

  #refresh({ lint = true } = {}) {
    const { draft, loaded, urls, edited } = this;
    byId("edited").hidden = byId("save").disabled = !edited;
    this.verdicts.ask({ robots: draft, urls });
    if (lint) this.lint.ask({ robots: draft });
    this.diff.ask(edited ? { old: this.original, new: draft, urls } : null);
    if (!edited) {
      this.#sayInChanges(empty("No edits yet", "Edit the file to see which crawlers will act differently, with example URLs."));
    }
    clearTimeout(this.#keeping);
    if (draft.text.length < SLOW_TO_STORE) this.#keep();
    else this.#keeping = setTimeout(() => this.#keep(), 1000);
  }

  /** Store the draft. Returns whether the user can now leave the page without losing edits. */
  #keep() {
    const { start, loaded, draft } = this;
    this.#keeping = null;
    this.#safe = keep(start.source, { loaded, draft, urls: this.#urlBox.value, run: start.run }) || !this.edited;
    if (!this.#safe) toast("This browser cannot store the draft. Download it before you leave.", { lasting: true });
    return this.#safe;
  }

  #showFindings({ findings }) {
    this.findings.show(findings);
    this.editor.findings = findings;
  }

  #showChanges(diff) {
    const revert = () => this.apply(this.loaded.file, "The edits were discarded.");
    const count = groupedChanges(diff).length + diff.fields.length;
    refill(byId("changes"), el("div", { class: "body" },
      el("p", { class: "lead" }, el("span", { class: "soft" }, "Your edits, compared with the file that you opened."),
        el("button", { "data-key": "revert", onclick: revert }, "Discard edits")),
      effects(diff, (url) => this.#tryUrl(url)),
      patchView(diff.patch, this.loaded.file, this.draft)));
    fill(byId("change-count"), String(count)).hidden = !count;
  }

  #sayInChanges(node) {
    fill(byId("changes"), node);
    byId("change-count").hidden = true;
  }

  async #fix(code, unsafe) {
    if (this.#fixing) return;
    this.#fixing = true;
    const robots = this.draft;
    toast("Fixing…", { lasting: true });
    const request = call("fix", { robots, select: [code], unsafe });
    const { applied, file } = await request.finally(() => (this.#fixing = false));
    if (robots !== this.draft) return toast("The fix was not applied, because the text changed while it was being prepared.");
    if (applied.length) {
      this.apply(file, `Fixed ${code}.`);
    } else {
      const anyway = !unsafe && { action: "Fix anyway", run: () => this.#fix(code, true).catch(showError) };
      toast("Nothing was changed. Crawlwise could not prove that this fix is safe in this file for every crawler.", { ...anyway });
    }
    byId("toast").querySelector("button").focus({ preventScroll: true });
  }

  #tryUrl(url) {
    this.#urlBox.value = [...new Set([url, ...this.urls])].join("\n");
    this.#refresh({ lint: false });
    this.#showTab("verdicts");
    this.#urlBox.scrollIntoView({ block: "nearest" });
  }

  #wireTabs() {
    TABS.forEach((name, index) => {
      const tab = byId(`tab-${name}`);
      tab.addEventListener("click", () => this.#showTab(name));
      tab.addEventListener("keydown", ({ key }) => {
        if (key === "ArrowLeft" || key === "ArrowRight") this.#showTab(TABS[1 - index]).focus();
      });
    });
  }

  #showTab(wanted) {
    for (const name of TABS) {
      byId(name).hidden = name !== wanted;
      byId(`tab-${name}`).setAttribute("aria-selected", String(name === wanted));
      byId(`tab-${name}`).tabIndex = name === wanted ? 0 : -1;
    }
    return byId(`tab-${wanted}`);
  }
}
