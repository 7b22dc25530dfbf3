// What a user can see and reach. Each function returns "" when it has succeeded, or else what is in the way.
(() => {
  const squeeze = (text) => text.replace(/\s+/g, " ").trim();
  const front = () => [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  const shown = (selector) =>
    [...front().querySelectorAll(selector)].filter((node) => node.checkVisibility({ visibilityProperty: true }));
  const nameOf = (node) => squeeze(node.ariaLabel ?? (node.labels?.[0] ?? node).textContent);
  const text = () => squeeze(document.body.innerText);

  // Toasts and announcements last a few seconds, and on a busy machine a test may not look in time.
  if (!window.passed && window.toasts && window.announcements) {
    window.passed = { toasts: "", announcements: "" };
    for (const id in passed)
      new MutationObserver((changes) => {
        for (const { addedNodes } of changes) for (const node of addedNodes) passed[id] += `${node.textContent}\n`;
      }).observe(window[id], { childList: true });
  }

  /** The last control with that name, or failing that the last whose name holds it. */
  function find(selector, name) {
    const all = shown(selector);
    return all.findLast((node) => nameOf(node) === name) ?? all.findLast((node) => nameOf(node).includes(name));
  }

  function reach(selector, name, act) {
    const node = find(selector, name);
    if (!node || node.ariaDisabled || node.disabled || node.readOnly) return "there is no such control, or it is busy";
    node.scrollIntoView({ block: "nearest" });
    const box = node.getClientRects()[0];
    const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    if (!node.contains(top)) return `it is covered by ${top?.outerHTML.slice(0, 100)}`;
    node.focus();
    return act(node) ?? "";
  }

  return {
    see: (words) => (text().includes(words) || window.passed?.toasts.includes(words) ? "" : "it is not shown"),
    gone: (words) => (text().includes(words) ? "it is still shown" : ""),
    click: (name) => reach("button, a, summary, [type=checkbox]", name, (node) => node.click()),
    focus: (name) => reach("button, a, summary", name, () => {}),
    fill: (name, value) =>
      reach("input, textarea, select", name, (node) => {
        if (node.options) {
          const option = [...node.options].find((each) => each.text === value);
          if (!option) return "it has no such option";
          option.selected = true;
        } else node.value = value;
        for (const type of ["input", "change"]) node.dispatchEvent(new Event(type, { bubbles: true }));
      }),
    faulted(name, words) {
      const node = find("[aria-invalid]", name);
      return node && document.getElementById(node.getAttribute("aria-describedby")).innerText.includes(words)
        ? ""
        : "that field has no such error";
    },
  };
})();
