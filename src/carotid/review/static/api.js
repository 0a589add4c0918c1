// Calls to the server. Each carries the token from the page's address.

const token = new URLSearchParams(location.search).get("token");

export async function request(method, path, body, signal) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const headers = { "X-Carotid-Token": token, ...(isJson && { "Content-Type": "application/json" }) };
  let response;
  try {
    response = await fetch(`/api/${path}`, { method, headers, signal, body: isJson ? JSON.stringify(body) : body });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("The server does not answer. Is carotid review still running?");
  }
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  const message = typeof detail === "string" ? detail : `The server refused the request (${response.status}).`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const call = async (...parts) => (await request(...parts)).json();

export async function fetchPicture(scan, frame) {
  const response = await request("GET", `scans/${scan}/picture${frame === null ? "" : `?frame=${frame}`}`);
  const bitmap = await createImageBitmap(await response.blob());
  const { width, height } = bitmap;
  const pen = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  pen.drawImage(bitmap, 0, 0);
  return { bitmap, width, height, frame, rgba: pen.getImageData(0, 0, width, height).data };
}
