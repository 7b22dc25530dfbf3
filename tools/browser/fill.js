/**
 * Readies a field for typing, or sets one that takes no keys.
 * @this {HTMLInputElement | HTMLSelectElement}
 * @param {string} text
 * @returns {{keys?: boolean, problem?: string}} keys says that the text is still to be typed
 */
function fill(text) {
  this.focus();
  if (this.matches("[readonly]")) return { problem: "it is read-only" };
  if (this instanceof HTMLSelectElement) {
    const options = [...this.options].filter((o) => !o.disabled);
    const option =
      options.find((o) => o.label.trim().toLowerCase() === text.trim().toLowerCase()) ?? options.find((o) => o.value === text);
    if (!option) return { problem: `its options are: ${options.map((o) => o.label).join("; ")}` };
    this.selectedIndex = option.index;
  } else if (["date", "time", "datetime-local", "month", "week", "range", "color"].includes(this.type)) {
    const trial = /** @type {HTMLInputElement} */ (this.cloneNode());
    trial.value = text;
    if (trial.value !== text) return { problem: `it takes a ${this.type}; write dates as 2030-12-31 and times as 23:59` };
    // Frameworks wrap the element's own setter, and would not notice a change made through it.
    Reflect.set(HTMLInputElement.prototype, "value", text, this);
  } else {
    if (!this.matches(":read-write")) return { problem: "it takes no text; click it, then click an option" };
    if (this.type === "number" && Number.isNaN(Number(text))) return { problem: "it takes a number, such as 1234.5" };
    if (this.maxLength >= 0 && text.length > this.maxLength) return { problem: `it takes at most ${this.maxLength} characters` };
    if (this.select) this.select();
    else getSelection()?.selectAllChildren(this);
    return { keys: true };
  }
  for (const type of ["input", "change"]) this.dispatchEvent(new Event(type, { bubbles: true }));
  return {};
}
