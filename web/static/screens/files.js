// A workspace's files. The address is #/files/WORKSPACE/FOLDER/….

import { escapePath, fileURL, upload, url } from "../core/api.js";
import { button, downloadLink, dropZone, failure, filePicker, toast } from "../core/controls.js";
import { awaitedDialog } from "../core/dialog.js";
import { el, h } from "../core/dom.js";
import { count, size, when } from "../core/format.js";
import { icon } from "../core/icons.js";
import { workspaceOptions } from "../core/session.js";
import { onTasksChanged } from "../core/stream.js";
import { isImage, textView, visible } from "../core/value.js";
import { collection, deleteButton, empty, picker, row, screen } from "./layout.js";

/** @typedef {{name: string, path: string, type: string, size: number, modified: string}} Entry */

const previewBytes = 200_000;

/** @param {string} workspace @param {string} path */
const folderLink = (workspace, path) => url`#/files/${workspace}/` + escapePath(path);

/** @type {View} */
export default async function files([workspace = "default", ...parts], signal) {
  const folders = parts.filter(Boolean);
  const folder = folders.join("/");
  const none = () => empty("folder", "This folder is empty", "Drop files here, or ask Errand to write some.");
  const foldersFirst = (/** @type {Entry[]} */ entries) =>
    entries.toSorted((a, b) => Number(b.type === "folder") - Number(a.type === "folder"));
  /** @type {Collection} */
  const list = collection(
    () => fileURL(workspace, folder),
    (/** @type {Entry} */ entry) => entryRow(workspace, entry, list.refresh),
    none,
    foldersFirst,
  );
  const [options] = await Promise.all([workspaceOptions(), list.load()]);
  const which = picker("Workspace", options, () => location.assign(folderLink(which.value, "")), workspace);

  /** @param {File[]} chosen */
  async function add(chosen) {
    for (const file of chosen) await upload(workspace, folder && `${folder}/`, file).finally(list.refresh);
    toast(`Uploaded ${count(chosen.length, "file")}`);
  }
  const crumb = (/** @type {string} */ name, /** @type {number} */ i) =>
    i === folders.length
      ? h("strong", visible(name))
      : [el("a", { href: folderLink(workspace, folders.slice(0, i).join("/")) }, visible(name)), icon("right")];
  const top = options.find(([name]) => name === workspace)?.[1] ?? workspace;
  const trail = el("nav.trail", { "aria-label": "Folders" }, [top, ...folders].map(crumb));

  onTasksChanged(signal, list.refresh);
  const uploader = filePicker([icon("up"), "Upload"], ".primary", add);
  return dropZone(
    screen("Files", "The only files that Errand can read or change.", uploader, h("div.filters", trail, which), list.node),
    add,
  );
}

/** @param {string} workspace @param {Entry} entry @param {() => unknown} refresh */
function entryRow(workspace, entry, refresh) {
  const [name, address, isFolder] = [visible(entry.name), fileURL(workspace, entry.path), entry.type === "folder"];
  const open = isFolder
    ? el("a.cover", { href: folderLink(workspace, entry.path) }, name)
    : button(name, () => awaitedDialog(name, preview(address, entry)), ".cover");
  return row(
    [icon(isFolder ? "folder" : "file"), open],
    [!isFolder && size(entry.size), when(entry.modified)],
    [
      !isFolder && downloadLink(`Download ${name}`, address),
      deleteButton(name, isFolder ? "Only an empty folder can be deleted." : "This cannot be undone.", address, refresh),
    ],
  );
}

/** @param {string} address @param {Entry} entry @returns {Promise<Child>} */
async function preview(address, entry) {
  if (!entry.size) return h("p.muted", "This file is empty.");
  if (isImage(entry.name)) return el("img.preview", { src: address, alt: entry.name });
  const response = await fetch(address, { headers: { Range: `bytes=0-${previewBytes - 1}` } });
  if (!response.ok) return failure((await response.json()).detail);
  const text = await response.text();
  if (text.includes("\0")) return h("p.muted", "This is not a text file. Download it to open it.");
  return [textView(text), entry.size > previewBytes && h("p.hint", `Only the first ${size(previewBytes)} is shown.`)];
}
