// @ts-check
/** @import {Span} from "./types.js" */
import { el } from "./dom.js";

/**
 * @param {Span[]} spans
 * @returns {HTMLElement}
 */
export function renderText(spans) {
  const text = el("div", { className: "text" });
  /** @type {HTMLElement} */
  let parent = text;
  for (const span of spans) {
    const tag = span.pre ? "pre" : span.quote ? "blockquote" : "div";
    if (parent.localName !== tag) parent = tag === "div" ? text : text.appendChild(el(tag, {}));
    const node = renderSpan(span);
    for (const style of /** @type {const} */ (["bold", "italic", "strike", "code"])) {
      node.classList.toggle(style, Boolean(span[style]));
    }
    parent.append(node);
  }
  return text;
}

/**
 * @param {string} url
 * @returns {boolean}
 */
export function isSafeLink(url) {
  return /^(https?:\/\/|mailto:)/i.test(url);
}

/**
 * @param {Span} span
 * @returns {HTMLElement}
 */
function renderSpan({ kind, text, target = "", format = "" }) {
  switch (kind) {
    case undefined:
      return el("span", {}, text);
    case "link":
      return isSafeLink(target) ? el("a", { href: target, target: "_blank", rel: "noreferrer" }, text) : el("span", {}, text);
    case "date":
      return el("time", {}, formatDate(new Date(Number(target) * 1000), format) ?? text);
    default:
      return el("span", { className: "mention" }, text);
  }
}

/**
 * Fills in Slack's date tokens, in the reader's time zone.
 * @param {Date} date
 * @param {string} format
 * @returns {string|undefined} nothing if the date or a token is not valid
 */
export function formatDate(date, format) {
  if (Number.isNaN(date.getTime())) return undefined;
  /** @param {Date} day */
  const midnight = (day) => new Date(day).setHours(0, 0, 0, 0);
  const nearby = ["yesterday", "today", "tomorrow"][Math.round((midnight(date) - midnight(new Date())) / 86_400_000) + 1];
  /** @type {Record<string, string>} */
  const tokens = {
    date_num: date.toLocaleDateString("sv"), // Swedish dates are year-month-day.
    date: date.toLocaleDateString([], { dateStyle: "long" }),
    date_short: date.toLocaleDateString([], { dateStyle: "medium" }),
    date_long: date.toLocaleDateString([], { dateStyle: "full" }),
    time: date.toLocaleTimeString([], { timeStyle: "short" }),
    time_secs: date.toLocaleTimeString([], { timeStyle: "medium" }),
    ago: ago(date),
  };
  for (const name of ["date", "date_short", "date_long"]) tokens[`${name}_pretty`] = nearby ?? tokens[name];
  const filled = format.replace(/\{(\w+)\}/g, (token, name) => (Object.hasOwn(tokens, name) ? tokens[name] : token));
  return filled.includes("{") ? undefined : filled;
}

/**
 * @param {Date} date
 * @returns {string}
 */
function ago(date) {
  const seconds = (date.getTime() - Date.now()) / 1000;
  /** @type {[Intl.RelativeTimeFormatUnit, number][]} */
  const units = [["day", 86_400], ["hour", 3600], ["minute", 60]];
  const [unit, size] = units.find(([, length]) => Math.abs(seconds) >= length) ?? ["second", 1];
  return new Intl.RelativeTimeFormat().format(Math.round(seconds / size), unit);
}
