const paths = {
  plus: "M12 5v14M5 12h14",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6 6 18",
  skip: "M6 12h12",
  pause: "M9 6v12M15 6v12",
  stop: "M7 7h10v10H7zM8.5 8.5h7v7h-7zM10 10h4v4h-4zM11 12h2",
  up: "M12 19V5m-6 6 6-6 6 6",
  down: "M12 5v14m-6-6 6 6 6-6",
  left: "m14 6-6 6 6 6",
  right: "m10 6 6 6-6 6",
  menu: "M4 7h16M4 12h16M4 17h10",
  edit: "m4 20 1-4L16.5 4.5a2.1 2.1 0 0 1 3 3L8 19zM14.5 6.5l3 3",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  copy: "M9 9h11v11H9zM15 9V4H4v11h5",
  clip: "m19 12-6.5 6.5a4.6 4.6 0 0 1-6.5-6.5l7-7a3.2 3.2 0 0 1 4.5 4.5l-7 7a1.4 1.4 0 0 1-2-2L14 9",
  download: "M12 4v11m-5-5 5 5 5-5M5 20h14",
  undo: "M8 5 4 9l4 4M4 9h10a5.5 5.5 0 0 1 0 11h-4",
  repeat: "m17 3 3 3-3 3M20 6H9a5 5 0 0 0-5 5m3 10-3-3 3-3m-3 3h11a5 5 0 0 0 5-5",
  play: "M7 5v14l12-7z",
  inbox: "M4 13h5l1 3h4l1-3h5M4 13l2.5-8h11L20 13v6H4z",
  list: "M9 7h11M9 12h11M9 17h11M4.5 7h.01M4.5 12h.01M4.5 17h.01",
  calendar: "M4 6h16v14H4zM4 10.5h16M8 3.5v4M16 3.5v4",
  folder: "M3 6h6l2 2.5h10V19H3z",
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  bookmark: "M6 4h12v17l-6-4.5L6 21z",
  sliders: "M4 8h9m4 0h3M4 16h3m4 0h9M13 5.5v5h4v-5zM7 13.5v5h4v-5z",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.3 15.3 20 20",
  key: "M8 12a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM11 13l9-9m-3.5 3.5L19 10",
  out: "M7 17 17 7M9 7h8v8",
  warning: "M12 4 2.5 20h19zM12 10v4.5M12 17.3v.01",
  eye: "M2.5 12S6 5.5 12 5.5 21.5 12 21.5 12 18 18.5 12 18.5 2.5 12 2.5 12zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
};

/** @typedef {keyof typeof paths} IconName */

/** @type {Partial<Record<IconName, Element>>} */
const drawn = {};

/** A copy is quicker to make, and a long conversation has thousands. @param {IconName} name */
export function icon(name) {
  drawn[name] ??= draw(name);
  return drawn[name].cloneNode(true);
}

/** @param {IconName} name */
function draw(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", paths[name]);
  svg.append(path);
  return svg;
}
