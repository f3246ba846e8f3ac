// @ts-check
/** @import {Act, Outcome, State} from "./types.js" */
import { byId, el, reconcile } from "./dom.js";
import { showMessages } from "./messages.js";
import { showModal } from "./modal.js";

const query = new URLSearchParams(location.search);
const where = { user: query.get("user") ?? "", channel: query.get("channel") ?? "", thread: query.get("thread") ?? "" };
/** @type {State|undefined} */
let state;
/** @type {EventSource|undefined} */
let events;
/** The command that the last scenario suggested. */
let next = "";
let noticeTimer = 0;
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/**
 * Sends actions in order, so that a submit never overtakes the typing before it.
 * @type {Act}
 */
function act(action) {
  const body = JSON.stringify({ user: where.user, channel: where.channel, ...action });
  if (action.kind === "scenario") return post(body);
  const outcome = queue.then(() => post(body));
  queue = outcome;
  return outcome;
}

/**
 * @param {string} body
 * @returns {Promise<Outcome>}
 */
async function post(body) {
  /** @type {Outcome} */
  const outcome = await fetch("page/act", { method: "POST", body })
    .then(async (response) => (response.ok ? response.json() : { error: await response.text() }))
    .catch(() => ({ error: "The sandbox is not answering. Start it again, then reload." }));
  if (outcome.error) notify(outcome.error);
  return outcome;
}

/** @param {string} text */
function notify(text) {
  const notice = byId("notice");
  notice.textContent = text;
  notice.hidePopover(); // Showing it afresh puts it above any dialog.
  notice.showPopover();
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.hidePopover(), 6000);
}

/** @param {Partial<typeof where>} change */
function go(change) {
  Object.assign(where, change);
  history.replaceState(null, "", `?${new URLSearchParams(where)}`);
  if (change.user || change.channel) listen();
  else render();
}

function listen() {
  events?.close();
  document.body.ariaBusy = "true";
  events = new EventSource(`page/events?${new URLSearchParams(where)}`);
  events.onmessage = (event) => {
    state = /** @type {State} */ (JSON.parse(event.data));
    where.user = state.user;
    where.channel = state.channel;
    render();
    if (document.body.ariaBusy) scrollToEnd(byId("messages"));
    document.body.ariaBusy = null;
  };
  events.onerror = () => {
    byId("status").textContent = "The sandbox is not answering";
  };
}

/** @param {HTMLElement} list */
function scrollToEnd(list) {
  list.scrollTop = list.scrollHeight;
}

function render() {
  if (!state) return;
  renderFrame(state);
  renderShortcuts(state);
  const inThread = state.messages.filter((m) => where.thread && (m.ts === where.thread || m.threadTs === where.thread));
  byId("thread").hidden = inThread.length === 0;
  showMessages(byId("messages"), state.messages.filter((m) => !m.threadTs), state, act, (thread) => go({ thread }));
  showMessages(byId("replies"), inThread, state, act);
  showModal(state.modal, state.user, act);
}

/** @param {State} state */
function renderFrame({ people, channels, user, channel, connected }) {
  /** @type {(label: string, chosen: boolean, onclick: () => void) => HTMLElement} */
  const tab = (label, chosen, onclick) => el("button", { ariaPressed: String(chosen), onclick }, label);
  reconcile(byId("people"), people, (p) => p.id + (p.id === user), (p) => tab(p.name, p.id === user, () => go({ user: p.id })));
  reconcile(
    byId("channels"),
    channels,
    (c) => c.id + (c.id === channel),
    (c) => tab(`# ${c.name}`, c.id === channel, () => go({ channel: c.id, thread: "" })),
  );
  const here = channels.find((c) => c.id === channel);
  const name = here?.name ?? "";
  let status = here?.shared ? "Shared with another organisation" : "";
  if (!here?.hasBot) status = "Add the bot with /invite @deckhand";
  if (!connected) status = "The bot is not connected";
  byId("status").textContent = status;
  byId("channel-name").textContent = `# ${name}`;
  inputOf("composer").placeholder = `Message #${name} as ${people.find((p) => p.id === user)?.name ?? user}`;
}

/** @param {State} state */
function renderShortcuts({ suggestions, scenarios }) {
  reconcile(
    byId("suggestions"),
    [...new Set([next, ...suggestions])].filter(Boolean),
    (text) => text + (text === next),
    (text) => el("button", { className: text === next ? "next" : "", onclick: () => say(text, "") }, text),
  );
  byId("scenarios-title").hidden = scenarios.length === 0;
  reconcile(byId("scenarios"), scenarios, String, (title) => {
    const button = el("button", {}, title);
    button.onclick = async () => {
      button.disabled = true;
      const outcome = await act({ kind: "scenario", text: title });
      button.disabled = false;
      if (outcome.error) return;
      next = outcome.next ?? "";
      notify(next ? `Done. Now try ${next}` : "Done.");
      render();
      byId("suggestions").scrollLeft = 0;
    };
    return button;
  });
}

/**
 * @param {string} text
 * @param {string} thread
 * @returns {Promise<Outcome>}
 */
function say(text, thread) {
  if (text === next) next = "";
  scrollToEnd(byId(thread ? "replies" : "messages"));
  return act({ kind: "say", text, thread });
}

/**
 * @param {string} form
 * @returns {HTMLInputElement}
 */
function inputOf(form) {
  return /** @type {HTMLInputElement} */ (byId(form).querySelector("input"));
}

for (const form of ["composer", "thread-composer"]) {
  byId(form).onsubmit = async (event) => {
    event.preventDefault();
    const input = inputOf(form);
    const text = input.value.trim();
    if (!text) return;
    input.value = "";
    const { error } = await say(text, form === "composer" ? "" : where.thread);
    if (error && text.startsWith("/")) input.value ||= text;
  };
}
byId("close-thread").onclick = () => go({ thread: "" });
listen();
