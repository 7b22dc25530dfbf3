// Calls to the HTTP API.

/** A refusal by the server, or with status 0 a server that could not be reached. */
export class Problem extends Error {
  /** @param {number} status @param {string} message @param {Fault[]} [faults] */
  constructor(status, message, faults) {
    super(message);
    this.status = status;
    this.faults = faults ?? [];
  }
}

/**
 * A template tag that escapes what is put into an address.
 * @param {TemplateStringsArray} parts
 * @param {...(string | number)} values
 */
export const url = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** @param {string} path */
export const escapePath = (path) => path.split("/").map(encodeURIComponent).join("/");

/** @param {string} workspace @param {string} path */
export const fileURL = (workspace, path) => url`/api/workspaces/${workspace}/files/` + escapePath(path);

/**
 * Parses JSON and keeps every digit of long numbers, so that an id in a plan is shown and sent back as it is.
 * @param {string} text
 * @returns {Json}
 */
export function parse(text) {
  if (!/[\d.]{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, /** @type {{source: string} | undefined} */ context = undefined) =>
    typeof value === "number" && context && context.source.length > 15 ? JSON.rawJSON?.(context.source) : value,
  );
}

/**
 * @param {string} method
 * @param {string} address
 * @param {unknown} [body] a file is sent as it is, anything else as JSON
 * @param {Record<string, string>} [headers]
 * @returns {Promise<Json>}
 */
export async function request(method, address, body, headers) {
  const raw = body === undefined || body instanceof Blob;
  let response;
  let text;
  try {
    response = await fetch(address, {
      method,
      body: raw ? body : JSON.stringify(body),
      headers: raw ? headers : { "Content-Type": "application/json", ...headers },
    });
    text = await response.text();
  } catch {
    throw new Problem(0, "Errand cannot be reached. Check that it is running, then try again.");
  }
  const reply = text && response.headers.get("Content-Type")?.includes("json") ? parse(text) : undefined;
  if (response.ok) return reply;
  if (response.status === 401) dispatchEvent(new Event("signedout"));
  throw new Problem(response.status, reply?.detail ?? `The server answered with status ${response.status}.`, reply?.errors);
}

/** @param {string} address */
export const get = (address) => request("GET", address);
/** @param {string} address @param {unknown} [body] */
export const post = (address, body) => request("POST", address, body);
/** @param {string} address @param {unknown} body */
export const patch = (address, body) => request("PATCH", address, body);
/** @param {string} address */
export const remove = (address) => request("DELETE", address);

/**
 * Gets one page of a list.
 * @param {string} address
 * @param {string} cursor
 * @returns {Promise<Page<Json>>}
 */
export const getPage = (address, cursor) =>
  get(cursor ? address + (address.includes("?") ? "&" : "?") + url`cursor=${cursor}` : address);

/**
 * Gets a list's pages until there are no more, or enough items.
 * @param {string} address
 * @param {number} [enough]
 */
export async function getPages(address, enough = Infinity) {
  const list = await getPage(address, "");
  while (list.next && list.items.length < enough) {
    const page = await getPage(address, list.next);
    list.items.push(...page.items);
    list.next = page.next;
  }
  return list;
}

/**
 * Uploads a file and replaces none: if its name is taken, it gets a number.
 * @param {string} workspace
 * @param {string} folder empty, or ending in a slash
 * @param {File} file
 * @returns {Promise<string>} its path
 */
export async function upload(workspace, folder, file) {
  for (let n = 1; ; n++) {
    const path = folder + (n === 1 ? file.name : file.name.replace(/(?<=.)(\.[^.]*)?$/, ` (${n})$1`));
    try {
      await request("PUT", fileURL(workspace, path), file, { "If-None-Match": "*" });
      return path;
    } catch (error) {
      if (!(error instanceof Problem && error.status === 412)) throw error;
    }
  }
}
