// Building and updating DOM nodes. Text only ever becomes a text node.

/**
 * Makes an element from a spec such as "p.note". Attributes named on… are listeners.
 * @template {string} S
 * @param {S} spec
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} attributes
 * @param {...Child} children
 * @returns {ElementOf<S>}
 */
export function el(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value === true ? "" : String(value));
  }
  append(node, children);
  return /** @type {ElementOf<S>} */ (node);
}

/**
 * Makes an element without attributes.
 * @template {string} S
 * @param {S} spec
 * @param {...Child} children
 */
export const h = (spec, ...children) => el(spec, {}, children);

/** @param {Element} parent @param {Child} child */
function append(parent, child) {
  if (Array.isArray(child)) for (const each of child) append(parent, each);
  else if (child) parent.append(child instanceof Node ? child : String(child));
}

/**
 * Replaces what an element holds. If the focus was in it, it stays near, so the keyboard does not start again at the top.
 * @param {HTMLElement} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  const focused = document.activeElement;
  const inside = focused instanceof HTMLElement && parent.contains(focused);
  parent.replaceChildren();
  append(parent, children);
  if (!inside) return;
  /** @type {HTMLElement | null} */
  const next = focused.isConnected ? focused : parent.closest("[tabindex]");
  next?.focus({ preventScroll: true });
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Fills an element only if what it shows has changed, so that selections, open folds and typing survive updates.
 * @param {HTMLElement} parent
 * @param {unknown} key all that build depends on
 * @param {() => Child} build
 */
export function refill(parent, key, build) {
  const signature = JSON.stringify([key]);
  if (shown.get(parent) === signature) return;
  shown.set(parent, signature);
  fill(parent, build());
}

/**
 * Makes these the children of an element, and moves none that is in place already.
 * @param {HTMLElement} parent
 * @param {Element[]} nodes
 */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) {
    if (wanted.has(child)) continue;
    if (child.contains(document.activeElement)) {
      /** @type {HTMLElement | null} */ (parent.closest("[tabindex]"))?.focus({ preventScroll: true });
    }
    child.remove();
  }
  let next = parent.firstElementChild;
  for (const node of nodes) {
    if (node === next) next = next.nextElementSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * Returns a function that keeps one view for each key for as long as that key is given, and makes the missing ones.
 * @template Item, Made
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => Made} make
 * @returns {(items: Item[]) => Made[]}
 */
export function keyed(keyOf, make) {
  /** @type {Map<string, Made>} */
  let views = new Map();
  return (items) => {
    views = new Map(items.map((item) => [keyOf(item), views.get(keyOf(item)) ?? make(item)]));
    return [...views.values()];
  };
}

/**
 * Makes a change, and stays at the end of a scrolling box if the reader was there.
 * @param {HTMLElement} box
 * @param {() => void} change
 */
export function following(box, change) {
  const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 40;
  change();
  if (atEnd) box.scrollTop = box.scrollHeight;
}
