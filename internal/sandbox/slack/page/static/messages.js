// @ts-check
/** @import {Act, Message, State} from "./types.js" */
import { renderBlocks } from "./blocks.js";
import { el, reconcile } from "./dom.js";
import { formatDate, renderText } from "./text.js";

/**
 * Fills a list with messages, and stays at its end if the reader was there.
 * @param {HTMLElement} list
 * @param {Message[]} messages
 * @param {State} state
 * @param {Act} act
 * @param {(ts: string) => void} [openThread] absent inside a thread
 */
export function showMessages(list, messages, state, act, openThread) {
  const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 80;
  /** @param {Message} parent */
  const replies = (parent) => state.messages.filter((m) => m.threadTs === parent.ts).length;
  reconcile(
    list,
    messages,
    (m) => [state.user, m.ts, m.version, openThread && replies(m)].join(),
    (m) => renderMessage(m, state.user, act, openThread && !m.ephemeral && threadLink(replies(m), () => openThread(m.ts))),
  );
  if (atEnd) list.scrollTop = list.scrollHeight;
}

/**
 * @param {number} replies
 * @param {() => void} onclick
 * @returns {HTMLElement}
 */
function threadLink(replies, onclick) {
  if (replies === 0) return el("button", { className: "quiet reply", ariaLabel: "Reply in thread", onclick }, "Reply");
  return el("button", { className: "quiet replies", onclick }, replies === 1 ? "1 reply" : `${replies} replies`);
}

/**
 * @param {Message} message
 * @param {string} user
 * @param {Act} act
 * @param {HTMLElement|false|undefined} link
 * @returns {HTMLElement}
 */
function renderMessage({ ts, version, author, fromApp, ephemeral, blocks, body = [] }, user, act, link) {
  const ours = author === "deckhand";
  const avatar = el("div", { className: ours ? "avatar app" : "avatar", ariaHidden: "true" }, !ours && author[0]);
  avatar.dataset.name = author;
  const byline = el(
    "div",
    { className: "byline" },
    el("strong", {}, author),
    fromApp && el("span", { className: "badge" }, "APP"),
    el("time", {}, formatDate(new Date(Number(ts) * 1000), "{time}")),
  );
  const content = blocks ? renderBlocks(blocks, { user, act: (action) => act({ ...action, ts, version }) }) : renderText(body);
  // Slack has the shortcut in the menu of every message. The page shows it where it is of use.
  const shortcut = fromApp && !ours && el("button", { className: "quiet replies", onclick: () => act({ kind: "shortcut", ts }) }, "Investigate");
  return el(
    "article",
    { className: ephemeral ? "message ephemeral" : "message" },
    ephemeral && el("p", { className: "private" }, "Only visible to you"),
    avatar,
    el("div", {}, byline, content, shortcut, link),
  );
}
