// The numbers beside the scan.

import { $, baseName, fixed, make } from "./dom.js";
import { change, session } from "./session.js";

const RULES = { before_bulb: "before bulb", best_seen: "best seen", given: "chosen" };
const NO_SCALE = "This picture has no usable scale. Click two marks on its ruler to give it one.";

export function showResult() {
  const { scan, state, measured, unsaved, failed } = session;
  const result = measured?.result ?? {};
  const measurable = ["ok", "review"].includes(result.status);
  $("result").style.visibility = scan ? "" : "hidden";
  $("accept").disabled = !measurable;
  $("reject").disabled = !measured;
  $("reset").disabled = !measured?.corrected && !(measured && state.verdict);
  $("undo").disabled = !session.past.length;
  $("redo").disabled = !session.future.length;
  if (!scan) return;

  Object.assign($("file"), { textContent: baseName(scan.file), title: scan.file });
  $("details").textContent = [scan.patient, scan.side, scan.site, scan.date ?? scan.visit].filter(Boolean).join(" · ");
  const status = state.verdict ?? result.status ?? "";
  Object.assign($("status"), { textContent: status, className: `badge ${status}` });
  $("saved").textContent = failed ? "Not saved" : unsaved.length ? "Saving…" : scan.edit ? "Saved" : scan.sampled ? "Quality sample" : "";
  $("imt").textContent = fixed(result.imt_mean_mm, 3);
  const interval = result.imt_interval_mm && `90% interval ${result.imt_interval_mm.map((mm) => fixed(mm)).join(" to ")}`;
  $("imt-note").textContent = measured?.corrected && scan.automatic_imt_mm ? `Corrected; automatic ${fixed(scan.automatic_imt_mm, 3)}` : (interval ?? "");

  const reasons = state.reject_reason ? [state.reject_reason] : measured && !measured.mm_per_pixel ? [NO_SCALE] : (result.reasons ?? []);
  $("reasons").replaceChildren(...reasons.map((reason) => make("li", {}, reason)));
  const motion = result.motion ?? {};
  const numbers = [
    ["Max IMT", result.imt_max_mm, "mm"],
    [`Segment, ${RULES[result.imt_segment_rule]}`, result.imt_segment_length_mm, "mm", 1],
    ["Near-wall IMT", result.near_imt_mean_mm, "mm"],
    ["Lumen", result.lumen_diameter_mm, "mm"],
    ["Outer diameter", result.adventitial_diameter_mm, "mm"],
    ["Wall area", result.wall_area_mm2, "mm²", 1],
    ["Beats", motion.beats, "", 0],
    ["Distension", motion.distension_mm, "mm"],
    ["Strain", motion.strain_percent, "%", 1],
    ["Beta stiffness", motion.beta_stiffness, "", 1],
    ["Scale", measured?.mm_per_pixel?.[1], "mm/px", 4],
  ].filter(([, value]) => value != null);
  $("numbers").replaceChildren(...numbers.flatMap(([name, value, unit, digits]) => [make("dt", {}, name), make("dd", {}, `${fixed(value, digits)} ${unit}`)]));
  $("plaques").replaceChildren(...(result.plaques ?? []).map(plaqueRow));
}

function plaqueRow(plaque) {
  const size = `${plaque.shadowed ? "about " : ""}${fixed(plaque.thickness_mm, 1)} × ${fixed(plaque.length_mm, 1)} mm`;
  const dismiss = () => change({ dismissed: [...session.state.dismissed, [plaque.wall, plaque.thickest_x]] });
  const text = make("span", {}, `Plaque, ${plaque.wall} wall`, make("br"), make("span", { className: "faint" }, size));
  return make("li", {}, text, make("button", { onclick: dismiss }, "Dismiss"));
}
