// Small helpers for the page. Users' text only ever goes in as text.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const fixed = (value, digits = 2) => value?.toFixed(digits) ?? "–";
export const baseName = (path) => path.split(/[\\/]/).pop();

let timer;

// A failure stays until it is dealt with; other messages fade.
export function announce(text, { failure = false, action = "Close", onAction = () => {}, stay = failure } = {}) {
  clearTimeout(timer);
  $("banner").hidden = !text;
  $("banner").className = failure ? "failure" : "";
  $("banner-text").textContent = text;
  $("banner-action").textContent = action;
  $("banner-action").onclick = () => {
    $("banner").hidden = true;
    onAction();
  };
  if (!stay) timer = setTimeout(() => announce("", { stay: true }), 6000);
}

export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

// A cleared 2D context that draws in CSS pixels at the screen's full resolution.
export function blank(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui";
  pen.lineJoin = "round";
  return { pen, width, height };
}

// A line through points, broken at each null.
export function stroke(pen, points, colour, width = 1.25) {
  pen.beginPath();
  points.forEach((point, at) => point && (points[at - 1] ? pen.lineTo(...point) : pen.moveTo(...point)));
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}
