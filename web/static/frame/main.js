// Starts the page: signs in, then builds the frame around the screens.

import { Problem, post } from "../core/api.js";
import { button, failure, iconButton } from "../core/controls.js";
import { el, fill, h } from "../core/dom.js";
import { loadSession, session } from "../core/session.js";
import { connect } from "../core/stream.js";
import { startRouter } from "./router.js";
import { brand, sidebar } from "./sidebar.js";

const app = /** @type {HTMLElement} */ (document.getElementById("app"));

const signInCode = () => /^#signin=(.+)/.exec(location.hash)?.[1];

/** Uses a sign-in link, and returns its failure if it has one. */
async function redeemLink() {
  const code = signInCode();
  if (!code) return;
  history.replaceState(null, "", "/");
  return post("/signin", { code }).catch((error) => error);
}

function frame() {
  const main = el("main", { tabindex: -1 });
  const offline = el("div.offline", { role: "status" });
  // On a phone the sidebar is a popover, so the browser handles Escape, outside taps and the focus.
  const side = Object.assign(sidebar(), { popover: "auto" });
  side.addEventListener("click", (event) => event.target instanceof Element && event.target.closest("a") && side.hidePopover());
  const menu = Object.assign(
    iconButton("menu", "Menu", () => {}),
    { popoverTargetElement: side },
  );
  // Left open on a screen that has turned wide, it would cover everything.
  addEventListener("resize", () => menu.checkVisibility() || side.hidePopover());
  fill(
    app,
    button("Skip to content", () => main.focus(), ".skip"),
    h("header.topbar", menu, brand()),
    side,
    h("div.stage", offline, main),
  );
  app.className = "frame";

  addEventListener("signedout", () => location.reload(), { once: true });
  connect(session.me.name, (lost) => fill(offline, lost && "Offline. Reconnecting to Errand…"));
  startRouter(main);
}

/** @returns {Promise<void>} */
async function start() {
  const refusal = await redeemLink();
  try {
    await loadSession();
  } catch (error) {
    const { signIn } = await import("../screens/signin.js");
    const unknown = error instanceof Problem && error.status === 401;
    const content = unknown ? [refusal && failure(refusal), signIn(start)] : [failure(error), button("Try again", start)];
    return fill(app, h("main.door", h("h1", brand()), content));
  }
  frame();
}

addEventListener("hashchange", () => signInCode() && location.reload());
start();
