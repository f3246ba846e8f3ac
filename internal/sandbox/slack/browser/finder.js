// @ts-check
// The questions that browser.go asks of the page.

/** @typedef {{found: boolean, x?: number, y?: number}} Finding */

/** @type {(text: string) => string} */
const squeeze = (text) => text.replace(/\s+/g, " ");

/**
 * Finds the middle of the last control with a label, if a click there would reach it.
 * @type {(selector: string, label: string) => Finding}
 */
const locate = (selector, label) => {
  const scope = [...document.querySelectorAll("dialog[open], .menu:popover-open")].at(-1) ?? document;
  const target = [...scope.querySelectorAll(selector)].findLast(
    (control) => [control.ariaLabel, control.textContent].includes(label) && control.checkVisibility({ visibilityProperty: true }),
  );
  if (!target || target.matches(":disabled") || target.closest("[aria-busy]")) return { found: false };
  target.scrollIntoView({ block: "nearest", inline: "nearest" });
  const box = target.getBoundingClientRect();
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  return { found: target.contains(document.elementFromPoint(x, y)), x, y };
};

const finder = {
  /** @type {(label: string) => Finding} */
  button: (label) => locate("button, [type=checkbox]", label),
  /** @type {(label: string) => Finding} */
  field: (label) => locate("input, textarea", label),
  /** @type {(label: string) => Finding} */
  isChosen: (label) => locate("[aria-pressed=true]", label),
  /** @type {(label: string) => Finding} */
  hasFocus: (label) => ({ found: document.activeElement?.ariaLabel === label }),
  /** @type {(text: string) => Finding} */
  shows: (text) => ({ found: squeeze(document.body.innerText).includes(squeeze(text)) }),
  /** @type {(text: string) => Finding} */
  lacks: (text) => ({ found: !finder.shows(text).found }),
  /** @type {(selector: string) => number} */
  count: (selector) => document.querySelectorAll(selector).length,
  /** @type {() => boolean} */
  overflows: () => [...document.querySelectorAll("html, .messages, dialog > .blocks")].some((box) => box.scrollWidth > box.clientWidth),
};
