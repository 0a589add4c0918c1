// The open scan: its state, undo and redo, and saving every change in order.

import { call, fetchPicture } from "./api.js";
import { announce } from "./dom.js";

export const session = Object.assign(new EventTarget(), {
  scan: null, // what the server said when it was opened
  state: null,
  draft: null, // the state in the middle of a drag
  measured: null,
  picture: null,
  past: [],
  future: [],
  unsaved: [],
  failed: false,
});

let saving = Promise.resolve();
let opening = 0;
let previewing = false;

export const emit = (name, detail) => session.dispatchEvent(new CustomEvent(name, { detail }));
export const shownState = () => session.draft ?? session.state;
export const scale = () => session.measured?.mm_per_pixel ?? null;

// Resolves to false if a change could not be saved, in which case the scan must stay open.
export async function settled() {
  await saving;
  return !session.unsaved.length;
}

export async function open(id) {
  const turn = ++opening;
  const scan = id === null ? null : await call("GET", `scans/${id}`);
  const picture = scan && !scan.problem ? await fetchPicture(id, scan.state.frame) : null;
  if (turn !== opening) return;
  const measured = picture && scan;
  Object.assign(session, { scan, picture, measured, state: scan?.state, draft: null, past: [], future: [], unsaved: [], failed: false });
  emit("opened");
  emit("changed");
}

export async function preview(draft) {
  session.draft = draft;
  emit("changed");
  if (previewing) return;
  previewing = true;
  // Only the newest draft is ever sent, so a quick drag never queues up.
  for (let sent = null; session.draft && session.draft !== sent; ) {
    sent = session.draft;
    const measured = await call("POST", `scans/${session.scan.id}/preview`, sent).catch(() => null);
    if (measured && session.draft) session.measured = measured;
    emit("changed");
  }
  previewing = false;
}

export function commit(state) {
  session.past.push(session.state);
  session.future = [];
  return adopt(state);
}

// A change to the measurement withdraws any verdict on it.
export const change = (parts) => commit({ ...session.state, ...parts, verdict: null, reject_reason: null });

export function travel(from, to) {
  if (!from.length || session.draft) return;
  to.push(session.state);
  adopt(from.pop());
}

function adopt(state) {
  Object.assign(session, { state, draft: null });
  session.unsaved.push(state);
  return flush();
}

function flush() {
  session.failed = false;
  emit("changed");
  saving = saving.then(async () => {
    try {
      while (session.unsaved.length && !session.failed) await saveOne();
    } catch (error) {
      failed(error);
    }
    emit("changed");
  });
  return settled();
}

async function saveOne() {
  const { scan, unsaved: [state] } = session;
  const answer = await call("PUT", `scans/${scan.id}`, { state, after: scan.edit });
  Object.assign(scan, { edit: answer.edit, motion: answer.motion });
  session.unsaved.shift();
  session.measured = answer;
  if (state.frame !== session.picture.frame) {
    session.picture = await fetchPicture(scan.id, state.frame);
    emit("frame");
  }
  emit("saved", { id: scan.id, state, ...answer });
}

function failed(error) {
  session.failed = true;
  if (error.status === 409 || error.status === 400) {
    announce(`Not saved. ${error.message}`, { failure: true, action: "Load the saved version", onAction: () => open(session.scan.id) });
  } else {
    announce(`Not saved. ${error.message}`, { failure: true, action: "Try again", onAction: flush });
  }
}

addEventListener("beforeunload", (event) => session.unsaved.length && event.preventDefault());
