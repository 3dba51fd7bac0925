// Short messages (toasts) and the confirmation dialog.

import { byId, closeButton, el, empty, fill, notice, prose } from "./dom.js";

const TOAST_MS = 5000;
let timer = 0;

/**
 * Show a message for a few seconds. If it has an action or is `lasting`, it stays until it is
 * dismissed.
 */
export function toast(text, { action, run, lasting } = {}) {
  clearTimeout(timer);
  const act = () => {
    dismiss();
    run();
  };
  fill(byId("toast"), el("span", {}, prose(text)), action && el("button", { class: "link", onclick: act }, action), closeButton("Dismiss", dismiss));
  if (!action && !lasting) timer = setTimeout(dismiss, TOAST_MS);
}

export function dismiss() {
  fill(byId("toast"));
}

export const showError = (error) => toast(error.message, { lasting: true });

/**
 * Show what an action would do, and ask the user to confirm it. `prepare(signal)` returns
 * `{ view, value }`, with no value if there is nothing to confirm. If the user confirms, the result
 * is that value.
 */
export async function confirm(title, agree, prepare) {
  const [dialog, body, yes] = ["confirm", "confirm-body", "confirm-yes"].map(byId);
  const controller = new AbortController();
  const closed = new Promise((done) => dialog.addEventListener("close", done, { once: true }));
  let offer;
  const present = ({ view, value }) => {
    if (controller.signal.aborted) return;
    offer = value;
    yes.disabled = value === undefined;
    fill(body, view);
  };
  fill(byId("confirm-title"), title);
  fill(yes, agree);
  present({ view: empty("Preparing…") });
  dialog.returnValue = "";
  dialog.showModal();
  prepare(controller.signal).then(present, (error) => present({ view: notice("error", error.message) }));
  await closed;
  controller.abort();
  return dialog.returnValue === "yes" ? offer : undefined;
}
