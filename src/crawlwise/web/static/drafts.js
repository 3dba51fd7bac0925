// Stores the draft in the browser, for a reload of this tab and for a new tab with the same source.

const VERSION = 1;
const STORES = ["sessionStorage", "localStorage"];

let hadEdits = false;

const keyOf = (source) => `crawlwise.draft.v${VERSION}:${source ?? ""}`;

export function recall(source) {
  for (const store of STORES) {
    try {
      const { loaded, draft, ...rest } = JSON.parse(window[store].getItem(keyOf(source)));
      if (typeof loaded.file.data !== "string") continue;
      return { ...rest, loaded, draft: { ...loaded.file, ...draft } };
    } catch {
      // Nothing is stored, or storage is switched off.
    }
  }
  return null;
}

/**
 * Store the draft, and return whether that worked. Only the fields of the draft that differ from
 * the loaded file are stored.
 */
export function keep(source, { loaded, draft, ...rest }) {
  const edits = Object.entries(draft).filter(([name, value]) => value !== loaded.file[name]);
  const record = JSON.stringify({ ...rest, loaded, draft: Object.fromEntries(edits) });
  // A tab that never had edits must not delete another tab's draft.
  if (edits.length) attempt(() => localStorage.setItem(keyOf(source), record));
  else if (hadEdits) attempt(() => localStorage.removeItem(keyOf(source)));
  hadEdits = edits.length > 0;
  return attempt(() => sessionStorage.setItem(keyOf(source), record));
}

function attempt(write) {
  try {
    write();
    return true;
  } catch {
    return false;
  }
}
