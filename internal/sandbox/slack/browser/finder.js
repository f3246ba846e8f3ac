// @ts-check
// The questions that browser.go asks of the page.

/** @typedef {{found: boolean, x?: number, y?: number}} Finding */

/** @type {(text: string) => string} */
const squeeze = (text) => text.replace(/\s+/g, " ");

const buttons = "button, [type=checkbox]";
const root = document.documentElement;

/** @type {(control: Element|null, label: string) => boolean} */
const isLabelled = (control, label) => control?.ariaLabel === label || control?.textContent === label;

/**
 * Finds the middle of the last control with a label, if a click there would reach it.
 * @type {(selector: string, label: string, use?: (control: Element) => void) => Finding}
 */
const locate = (selector, label, use) => {
  const scope = [...document.querySelectorAll("dialog[open], .menu:popover-open")].at(-1) ?? document;
  const target = [...scope.querySelectorAll(selector)].findLast(
    (control) => isLabelled(control, label) && control.checkVisibility({ visibilityProperty: true }),
  );
  if (!target || target.matches(":disabled") || target.closest("[aria-busy]")) return { found: false };
  target.scrollIntoView({ block: "nearest", inline: "nearest" });
  const box = target.getBoundingClientRect();
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  const found = target.contains(document.elementFromPoint(x, y));
  if (found) use?.(target);
  return { found, x, y };
};

/**
 * Notes whether the next click lands on its label, and swallows it if the page
 * has moved something else under the pointer.
 * @type {(label: string) => void}
 */
const aim = (label) => {
  const watching = "aim" in root.dataset;
  root.dataset.aim = label;
  if (watching) return;
  /** @type {(event: MouseEvent) => void} */
  const judge = (event) => {
    const hit = event.target instanceof Element && isLabelled(event.target.closest(buttons), root.dataset.aim ?? "");
    if (hit) {
      delete root.dataset.aim;
      removeEventListener("click", judge, true);
    } else {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("click", judge, true);
};

/** @type {(field: Element) => void} */
const selectAll = (field) => {
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return;
  field.focus();
  field.select();
};

const finder = {
  /** @type {(label: string) => Finding} */
  button: (label) => locate(buttons, label, () => aim(label)),
  /** @type {() => Finding} */
  tapped: () => ({ found: !("aim" in root.dataset) }),
  /** @type {(label: string) => Finding} */
  field: (label) => locate("input, textarea", label, selectAll),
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
