// The scan with its lines, and the straightened far wall with its thickness. Both can be edited on.

import { $, blank, stroke } from "./dom.js";
import { NAMES, depthAt, drawn, greyAt } from "./lines.js";
import { scale, session, shownState } from "./session.js";

const COLOURS = { li: "#f0e442", ma: "#56b4e9", plaque: "#e68cb9", ink: "#eef0f3", faint: "#9aa3b0" };
const BRACKET_MM = 1.7;

// What is shown besides the state: a loop's other frame, the line under the pointer, and a tool's own marks.
export const look = { hidden: false, playing: null, hover: null, marks: null };

let camera = { x: 0, y: 0, zoom: 1, whole: true };
let strip = null;
let waiting = false;

const aspect = () => (scale() ? scale()[0] / scale()[1] : 1);
const farLine = (state) => [state.boundaries.far_ma, state.boundaries.far_li].find((line) => drawn(line).length > 1);
export const segment = () => shownState().segment_x ?? session.measured.result.imt_segment_x;

export const scanSurface = {
  canvas: $("viewer"),
  toScreen: (x, y) => [(x - camera.x) * camera.zoom * aspect(), (y - camera.y) * camera.zoom],
  toImage: (u, v) => [u / camera.zoom / aspect() + camera.x, v / camera.zoom + camera.y],
  pan(right, down) {
    camera.x -= right / camera.zoom / aspect();
    camera.y -= down / camera.zoom;
  },
};

export const wallSurface = {
  canvas: $("wall"),
  toScreen: (x, y) => [(x - strip.left) * strip.across, (y - strip.anchor(x)) * strip.down + strip.level],
  toImage(u, v) {
    const x = u / strip.across + strip.left;
    return [x, (v - strip.level) / strip.down + strip.anchor(x)];
  },
  pan(right) {
    straighten(strip.middle - right / strip.across);
  },
  ready: () => strip !== null,
};

export function zoom(factor, u = $("viewer").clientWidth / 2, v = $("viewer").clientHeight / 2) {
  const [x, y] = scanSurface.toImage(u, v);
  camera.zoom = Math.min(40, Math.max(0.1, camera.zoom * factor));
  camera.x = x - u / camera.zoom / aspect();
  camera.y = y - v / camera.zoom;
  redraw();
}

export function fit(whole = !camera.whole) {
  if (!session.picture) return;
  const points = NAMES.flatMap((name) => drawn(session.state.boundaries[name]));
  let box = [0, 0, session.picture.width, session.picture.height];
  if (!whole && points.length && scale()) {
    const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
    const [side, margin] = [3 / scale()[0], 6 / scale()[1]];
    box = [Math.min(...xs) - side, Math.min(...ys) - margin, Math.max(...xs) + side, Math.max(...ys) + margin];
  }
  const { clientWidth: width, clientHeight: height } = $("viewer");
  const magnification = Math.min(width / (box[2] - box[0]) / aspect(), height / (box[3] - box[1]));
  const [x, y] = [(box[0] + box[2] - width / magnification / aspect()) / 2, (box[1] + box[3] - height / magnification) / 2];
  camera = { x, y, zoom: magnification, whole };
  redraw();
}

// The wall is straightened along a broad average of its own line, which stays put while that line is dragged.
export function straighten(middle) {
  const points = session.picture && scale() ? drawn(farLine(session.state)) : [];
  $("wall").hidden = $("profile").hidden = !points.length;
  if (!points.length) return void (strip = null);
  const { picture } = session;
  const { clientWidth: width, clientHeight: height } = $("wall");
  const [left, right] = segment() ?? [points[0][0], points.at(-1)[0]];
  middle ??= (left + right) / 2;
  const anchors = Float32Array.from({ length: picture.width }, (_, x) => localLine(points, x, 1.5 / scale()[0]));
  const anchor = (x) => anchors[Math.min(picture.width - 1, Math.max(0, Math.round(x)))];
  const thickest = Math.max(0, ...drawn(session.measured.thickness_mm).filter(([x]) => x >= left && x <= right).map((point) => point[1]));
  // In steps, so that the view does not creep with each correction.
  const depthMm = 2.6 + Math.ceil(Math.max(0, thickest - 1.3)) * 1.4;
  const dotsPerMm = Math.min(width / 13, height / depthMm);
  const [across, down] = scale().map((mm) => mm * dotsPerMm);
  const smooth = (x) => anchor(Math.floor(x)) + (anchor(Math.floor(x) + 1) - anchor(Math.floor(x))) * (x - Math.floor(x));
  strip = { middle, across, down, anchor: smooth, left: middle - width / 2 / across, level: height - 0.85 * dotsPerMm };
  const image = new ImageData(Math.ceil(width / 2), Math.ceil(height / 2));
  for (let u = 0; u < image.width; u++) {
    const [x, top] = wallSurface.toImage(2 * u + 1, 1);
    for (let v = 0; v < image.height; v++) {
      const at = 4 * (v * image.width + u);
      image.data[at] = image.data[at + 1] = image.data[at + 2] = greyAt(picture, x, top + (2 * v) / down);
      image.data[at + 3] = 255;
    }
  }
  strip.image = new OffscreenCanvas(image.width, image.height);
  strip.image.getContext("2d").putImageData(image, 0, 0);
}

function localLine(points, x, reach) {
  x = Math.min(points.at(-1)[0], Math.max(points[0][0], x));
  let [n, sx, sy, sxx, sxy] = [0, 0, 0, 0, 0];
  for (const point of points) {
    const away = point[0] - x;
    const weight = 1 / (1 + (away / reach) ** 2) ** 4;
    [n, sx, sy, sxx, sxy] = [n + weight, sx + weight * away, sy + weight * point[1], sxx + weight * away ** 2, sxy + weight * away * point[1]];
  }
  return (sxx * sy - sx * sxy) / (n * sxx - sx * sx);
}

export function redraw() {
  if (waiting) return;
  waiting = true;
  requestAnimationFrame(() => {
    waiting = false;
    drawScan();
    if (strip) drawWall();
  });
}

function paint(pen, ...where) {
  pen.imageSmoothingQuality = "high";
  const [brightness, contrast] = [$("brightness").value, $("contrast").value];
  if (brightness !== "1" || contrast !== "1") pen.filter = `brightness(${brightness}) contrast(${contrast})`;
  pen.drawImage(...where);
  pen.filter = "none";
}

function drawScan() {
  const { pen, width, height } = blank($("viewer"));
  if (!session.picture) return;
  const { bitmap } = look.playing ?? session.picture;
  paint(pen, bitmap, ...scanSurface.toScreen(-0.5, -0.5), bitmap.width * camera.zoom * aspect(), bitmap.height * camera.zoom);
  if (scale()) {
    const length = (5 / scale()[1]) * camera.zoom;
    stroke(pen, [[width - 14 - length, height - 10], [width - 14, height - 10]], COLOURS.ink, 2);
    label(pen, "5 mm", width - 14 - length / 2, height - 16, COLOURS.ink);
  }
  if (!look.hidden) drawLines(pen, scanSurface, look.playing ? look.playing.shift : [0, 0, 0]);
}

function drawLines(pen, surface, shift) {
  if (!shift) return;
  const state = shownState();
  const place = (name, x, y) => surface.toScreen(x + shift[0], y + shift[name.startsWith("near") ? 1 : 2]);
  for (const plaque of session.measured.result.plaques ?? []) {
    const [li, ma] = ["li", "ma"].map((side) => drawn(state.boundaries[`${plaque.wall}_${side}`]).filter(([x]) => x >= plaque.x[0] && x <= plaque.x[1]));
    pen.beginPath();
    for (const point of [...li, ...ma.reverse()]) pen.lineTo(...place(plaque.wall, ...point));
    pen.fillStyle = `${COLOURS.plaque}40`;
    pen.fill();
  }
  for (const name of NAMES) {
    const points = (state.boundaries[name] ?? []).map(([x, y]) => (y === null ? null : place(name, x, y)));
    stroke(pen, points, COLOURS[name.slice(-2)], look.hover === name ? 2.4 : 1.25);
  }
  const ends = bracket();
  if (ends && surface === scanSurface) {
    const [left, right] = ends.map((end) => place("far", ...end));
    const rise = (1.1 / scale()[1]) * camera.zoom;
    const shape = [[left[0], left[1] - rise], left, right, [right[0], right[1] - rise]];
    stroke(pen, shape, "#000a", 4.5);
    stroke(pen, shape, COLOURS.ink, look.hover?.startsWith("segment") ? 3 : 1.75);
  }
  for (const mark of look.marks ?? []) stroke(pen, mark.map((point) => surface.toScreen(...point)), "#f0b030", 1.5);
}

// The two lower corners of the segment's bracket, in the picture's pixels.
export function bracket() {
  const points = drawn(farLine(shownState()));
  if (!segment() || !points.length || !scale()) return null;
  return segment().map((x) => [x, (depthAt(points, x) ?? points.at(x < points[0][0] ? 0 : -1)[1]) + BRACKET_MM / scale()[1]]);
}

function drawWall() {
  const { pen, width, height } = blank($("wall"));
  paint(pen, strip.image, 0, 0, 2 * strip.image.width, 2 * strip.image.height);
  const column = (x) => wallSurface.toScreen(x, 0)[0];
  const ends = segment()?.map(column);
  if (!look.hidden) {
    drawLines(pen, wallSurface, [0, 0, 0]);
    for (const u of ends ?? []) stroke(pen, [[u, 0], [u, height]], "#fff7", 1);
  }
  label(pen, "Far wall, straightened", 70, 15, COLOURS.faint);

  const chart = blank($("profile"));
  const profile = session.measured.thickness_mm.filter(([x]) => column(x) > -30 && column(x) < width + 30);
  const known = drawn(profile).map((point) => point[1]);
  if (!known.length) return;
  const [low, high] = [Math.floor(10 * Math.min(...known) - 0.3) / 10, Math.ceil(10 * Math.max(...known) + 0.3) / 10];
  const row = (mm) => chart.height - 8 - ((mm - low) / (high - low)) * (chart.height - 16);
  chart.pen.fillStyle = "#242a34";
  if (ends) chart.pen.fillRect(ends[0], 0, ends[1] - ends[0], chart.height);
  stroke(chart.pen, profile.map(([x, mm]) => (mm === null ? null : [column(x), row(mm)])), COLOURS.ink, 1.5);
  for (const mm of [low, high]) label(chart.pen, `${mm.toFixed(1)} mm`, 28, row(mm) + 4, COLOURS.faint);
}

function label(pen, text, u, v, colour) {
  Object.assign(pen, { textAlign: "center", strokeStyle: "#000", lineWidth: 3, fillStyle: colour });
  pen.strokeText(text, u, v);
  pen.fillText(text, u, v);
}
