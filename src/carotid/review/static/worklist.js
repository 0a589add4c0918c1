// The list of scans. It is fetched a page at a time, and a judged scan keeps its place until the list is fetched again.

import { call } from "./api.js";
import { $, baseName, fixed, make } from "./dom.js";
import { emit, session } from "./session.js";

export const ticked = new Set();
let items = [];
let more = false;
let fetching = null;
let generation = 0;

export const first = () => items[0]?.id ?? null;

export async function reload() {
  generation++;
  [items, more, fetching] = [[], true, null];
  await extend(true);
  mark();
}

function extend(replace = false) {
  const turn = generation;
  const query = new URLSearchParams({ filter: $("filter").value, search: $("search").value.trim() });
  if (items.length) query.set("after", items.at(-1).id);
  fetching ??= call("GET", `worklist?${query}`)
    .then((page) => {
      if (turn !== generation) return;
      items.push(...page.items);
      more = page.more;
      $("list")[replace ? "replaceChildren" : "append"](...page.items.map(row));
    })
    .finally(() => turn === generation && (fetching = null));
  return fetching;
}

function row(item) {
  const box = make("input", { type: "checkbox", checked: ticked.has(item.id), ariaLabel: `Select ${baseName(item.file)}` });
  box.onchange = () => ticked[box.checked ? "add" : "delete"](item.id);
  box.onclick = (event) => event.stopPropagation();
  const state = item.verdict ?? (item.sampled && item.status === "ok" ? "sample" : (item.status ?? ""));
  const who = [item.patient, item.side, item.corrected && "corrected"].filter(Boolean).join(" · ");
  return make(
    "li",
    { id: `scan-${item.id}`, title: item.file, onclick: () => emit("chosen", item.id) },
    box,
    make("span", {}, baseName(item.file)),
    make("span", {}, item.imt_mean_mm ? fixed(item.imt_mean_mm) : ""),
    make("span", { className: "faint small" }, who),
    make("span", { className: `${state} small` }, state),
  );
}

export function mark() {
  document.querySelector("#list [aria-current]")?.removeAttribute("aria-current");
  const current = $(`scan-${session.scan?.id}`);
  current?.setAttribute("aria-current", "true");
  current?.scrollIntoView({ block: "nearest" });
}

export async function neighbour(way) {
  const at = items.findIndex((item) => item.id === session.scan?.id) + way;
  if (more && at > items.length - 5) await extend();
  return items[at]?.id ?? null;
}

export function update({ id, state, result, corrected }) {
  const item = items.find((each) => each.id === id);
  if (!item) return;
  Object.assign(item, { verdict: state.verdict }, "status" in item && { status: result.status, imt_mean_mm: result.imt_mean_mm, corrected });
  $(`scan-${id}`).replaceWith(row(item));
  mark();
}

export function showProgress({ scans, listed, done }) {
  Object.assign($("progress"), { max: Math.max(1, listed), value: done });
  $("progress-text").textContent = `${done.toLocaleString()} of ${listed.toLocaleString()} done · ${scans.toLocaleString()} in the study`;
}

export function untick() {
  ticked.clear();
  for (const box of $("list").querySelectorAll("input")) box.checked = false;
}

$("list").onscroll = ({ target }) => more && target.scrollHeight - target.scrollTop < 2 * target.clientHeight && extend();
