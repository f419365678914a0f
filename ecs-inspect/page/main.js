// The frame around the views, and the start of the page.

import { h, mount, redraw } from "./dom.js";
import { game, watchGame } from "./game.js";
import { listenToKeys, showHelp } from "./keys.js";
import { dialog } from "./parts/dialog.js";
import { transport } from "./parts/transport.js";
import { empty, iconButton, link, message } from "./parts/widgets.js";
import { connection, poll, refresh, watching } from "./poll.js";
import { route } from "./route.js";
import { setToken } from "./rpc.js";
import { nextTheme, theme } from "./theme.js";
import { entitiesView } from "./views/entities.js";
import { mapView } from "./views/map.js";
import { resourcesView } from "./views/resources.js";
import { sqlView } from "./views/sql.js";
import { systemsView } from "./views/systems.js";
import { tablesView } from "./views/tables.js";

const VIEWS = [
  { name: "entities", title: "Entities", draw: entitiesView },
  { name: "resources", title: "Resources", draw: resourcesView },
  { name: "systems", title: "Systems", draw: systemsView },
  { name: "tables", title: "Tables", draw: tablesView },
  { name: "map", title: "Map", draw: mapView },
  { name: "sql", title: "SQL", draw: sqlView },
];

const STATES = {
  connecting: "Connecting",
  live: "Connected",
  stalled: "Stalled",
  gone: "Disconnected",
  locked: "Locked",
};

/** @param {typeof VIEWS[number]} current */
function topBar(current) {
  const tabs = VIEWS.map(({ name, title }, position) =>
    link(
      { view: name },
      { "aria-current": name === current.name ? "page" : null, title: `Key ${position + 1}` },
      title,
    ),
  );
  return h(
    "header.top",
    {},
    h(
      "div.brand",
      {},
      h("img", { src: "icon.svg", alt: "" }),
      h("strong", {}, game.status?.name ?? "ecs"),
      h("span.hint", {}, "inspector"),
    ),
    h("nav", { "aria-label": "Views" }, tabs),
    game.status?.frozen &&
      h(
        "span.badge",
        { title: "The game has frozen its manager, which refuses changes until the game unfreezes it" },
        "The manager is frozen",
      ),
    h("span.connection", { class: connection.state, role: "status" }, STATES[connection.state]),
    iconButton(theme, `Theme: ${theme}`, nextTheme),
    iconButton("help", "Keys", showHelp),
  );
}

function banner() {
  const { state, reason } = connection;
  if (state !== "gone" && state !== "stalled") return null;
  const [title, advice] =
    state === "gone"
      ? ["The game has gone.", "The page reconnects when it runs again."]
      : ["The game is not answering.", "It may be in a long tick, or stopped in a debugger."];
  return h(
    "div.banner",
    { class: state, role: "alert" },
    h("strong", {}, title),
    " ",
    advice,
    reason && h("div.hint", {}, message(reason)),
  );
}

function tokenForm() {
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    setToken(String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("token")));
    refresh();
  };
  const advice = sessionStorage.getItem("token") ? "The game refused this tab's token. " : "";
  return h(
    "form.pane.wide.token",
    { onsubmit },
    empty("This inspector needs its token", advice, "Open the address that the game printed, or enter the token here."),
    h(
      "div.actions",
      {},
      h("input", { name: "token", type: "password", "aria-label": "Token", required: true }),
      h("button.primary", {}, "Connect"),
    ),
  );
}

function page() {
  watchGame();
  const view = VIEWS.find(({ name }) => name === route.view) ?? VIEWS[0];
  const title = `${view.title} · ${game.status?.name ?? "ecs"} inspector`;
  if (document.title !== title) document.title = title;
  const { state } = connection;
  const content =
    state === "locked"
      ? tokenForm()
      : game.status
        ? view.draw()
        : h("div.pane.wide", {}, empty("Waiting for the game…"));
  return [
    topBar(view),
    h(
      "main",
      { key: state === "locked" ? state : view.name, class: (state === "gone" || state === "stalled") && "stale" },
      content,
    ),
    transport(state !== "gone" && state !== "locked"),
    banner(),
    game.toast && h("div.toast", { class: game.toast.isError && "failed", role: "status" }, message(game.toast.text)),
    dialog(),
  ];
}

const root = /** @type {HTMLElement} */ (document.getElementById("root"));
if ("rawJSON" in JSON) {
  mount(root, () => watching(page));
  listenToKeys(VIEWS.map(({ name }) => name));
  addEventListener("resize", redraw);
  void poll();
} else {
  mount(root, () =>
    empty("This browser is too old", "The inspector needs JSON.rawJSON, to keep every digit of large integers."),
  );
}
