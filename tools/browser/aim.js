/**
 * Readies an element for a click.
 * @this {HTMLElement}
 * @returns {{x?: number, y?: number, problem?: string}} the point to click, or none if only a script can click it
 */
function aim() {
  // A task has one tab.
  for (const opener of [this.closest("a"), /** @type {HTMLButtonElement} */ (this).form]) {
    if (opener?.getAttribute("target") === "_blank") opener.setAttribute("target", "_self");
  }
  // A styled checkbox is often hidden behind its label.
  const labels = /** @type {HTMLInputElement} */ (this).labels ?? [];
  let cover;
  for (const el of [this, ...labels]) {
    el.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    for (const box of el.getClientRects()) {
      let x = box.left + box.width / 2;
      let y = box.top + box.height / 2;
      const hit = /** @type {Document} */ (el.getRootNode()).elementFromPoint(x, y);
      if (!el.contains(hit)) {
        if (!hit?.contains(el)) cover ??= hit;
        continue;
      }
      for (let frame = window.frameElement; frame; frame = frame.ownerDocument.defaultView?.frameElement ?? null) {
        const outer = frame.getBoundingClientRect();
        x += outer.left + frame.clientLeft;
        y += outer.top + frame.clientTop;
        if (frame.ownerDocument.elementFromPoint(x, y) !== frame) return { problem: "its frame is covered" };
      }
      return { x, y };
    }
  }
  return cover ? { problem: `it is covered by "${cover.textContent?.trim().slice(0, 100)}"; deal with that first` } : {};
}
