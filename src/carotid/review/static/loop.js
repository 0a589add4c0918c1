// Playing and scrubbing a loop, over its diameter waveform.

import { call, request } from "./api.js";
import { $, blank, stroke } from "./dom.js";
import { change, session } from "./session.js";
import { look, redraw } from "./viewer.js";

let frames = [];
let shown = 0;
let timer = null;
let loading = null;

export function openLoop() {
  pause();
  loading?.abort();
  [frames, loading] = [[], null];
  $("loop").hidden = !session.picture || session.scan.frames < 2;
  return show(session.state?.frame ?? 0);
}

// The frames are fetched only once someone plays or scrubs, and can be shown as they arrive.
async function load() {
  loading = new AbortController();
  const into = frames;
  try {
    const reader = (await request("GET", `scans/${session.scan.id}/frames`, undefined, loading.signal)).body.getReader();
    let bytes = new Uint8Array();
    for (let part; !(part = await reader.read()).done; ) {
      const joined = new Uint8Array(bytes.length + part.value.length);
      joined.set(bytes);
      joined.set(part.value, bytes.length);
      bytes = joined;
      for (let size; bytes.length >= 4 && bytes.length >= 4 + (size = new DataView(bytes.buffer, bytes.byteOffset).getUint32(0)); ) {
        into.push(size ? new Blob([bytes.subarray(4, 4 + size)], { type: "image/jpeg" }) : null);
        bytes = bytes.subarray(4 + size);
        if (into.length - 1 === shown) show(shown);
      }
    }
  } catch (error) {
    if (error.name !== "AbortError") throw error;
  }
}

export async function show(frame) {
  if ($("loop").hidden) return void (look.playing = null);
  const { scan, state } = session;
  shown = frame = (frame + scan.frames) % scan.frames;
  $("frame").textContent = `${frame} / ${scan.frames - 1}`;
  $("use-frame").disabled = frame === state.frame;
  drawWaveform();
  if (frame === state.frame) {
    look.playing = null;
  } else {
    if (!loading) load();
    const bitmap = frames[frame] && (await createImageBitmap(frames[frame]));
    if (!bitmap || shown !== frame || scan !== session.scan) return;
    const [now, then] = [frame, state.frame].map((at) => scan.motion?.shift_px[at]);
    look.playing?.bitmap.close();
    look.playing = { bitmap, shift: now && then ? now.map((each, at) => each - then[at]) : null };
  }
  redraw();
}

export function step(by) {
  pause();
  show(shown + by);
}

function pause() {
  clearInterval(timer);
  timer = null;
  $("play").textContent = "Play";
}

// Pausing goes back to the measured frame, which is the only one that can be edited.
export function playOrPause() {
  if ($("loop").hidden) return;
  if (timer) {
    pause();
    return void show(session.state.frame);
  }
  const times = session.scan.motion?.time_s;
  $("play").textContent = "Stop";
  timer = setInterval(() => (!loading || frames.length > shown) && show(shown + 1), times ? (1000 * times.at(-1)) / (times.length - 1) : 50);
}

export async function useFrame() {
  if ($("loop").hidden || shown === session.state.frame) return;
  pause();
  const { scan, state: { mm_per_pixel } } = session;
  const fresh = { ...scan.start, frame: shown, mm_per_pixel };
  const blind = document.body.classList.contains("blind");
  await change(blind || !session.measured.mm_per_pixel ? fresh : await call("POST", `scans/${scan.id}/detect`, { frame: shown, mm_per_pixel }));
}

export function drawWaveform() {
  if ($("loop").hidden) return;
  const { pen, width, height } = blank($("waveform"));
  const { motion, frames: count } = session.scan;
  const column = (frame) => 3 + (frame / (count - 1)) * (width - 6);
  pen.fillStyle = "#181c23";
  pen.fillRect(0, 0, width, height);
  pen.fillStyle = "#2a323f";
  for (const [start, , end] of motion?.beat_frames ?? []) pen.fillRect(column(start) + 1, 0, column(end) - column(start) - 2, height);
  const known = motion?.diameter_mm.filter((mm) => mm !== null) ?? [];
  const [low, high] = [known.reduce((a, b) => Math.min(a, b), 99), known.reduce((a, b) => Math.max(a, b), 0)];
  const row = (mm) => height - 4 - ((mm - low) / Math.max(high - low, 0.1)) * (height - 8);
  stroke(pen, motion?.diameter_mm.map((mm, at) => (mm === null ? null : [column(at), row(mm)])) ?? [], "#eef0f3");
  for (const [frame, colour] of [[session.state.frame, "#56b4e9"], [shown, "#f0b030"]]) stroke(pen, [[column(frame), 0], [column(frame), height]], colour, 2);
}

$("waveform").onpointerdown = $("waveform").onpointermove = (event) => {
  if (!event.buttons) return;
  $("waveform").setPointerCapture(event.pointerId);
  pause();
  show(Math.round(Math.min(1, Math.max(0, event.offsetX / $("waveform").clientWidth)) * (session.scan.frames - 1)));
};
