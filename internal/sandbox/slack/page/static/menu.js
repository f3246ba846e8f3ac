// @ts-check
/** @import {Act, Control, Option} from "./types.js" */
import { el } from "./dom.js";

const margin = 12;
const tallest = 290;

/**
 * Opens a list of options by its button. An external select asks the app for them.
 * @param {HTMLElement} opener
 * @param {Control} control
 * @param {Act} act
 * @param {(option: Option, query: string) => void} onPick
 */
export function openMenu(opener, control, act, onPick) {
  const list = el("div", { role: "listbox" });
  const menu = el("div", { className: "menu", popover: "auto", onkeydown: (event) => moveFocus(menu, event) }, list);
  menu.addEventListener("toggle", () => menu.matches(":popover-open") || menu.remove());

  /** @type {(options: Option[], query: string) => void} */
  const show = (options, query) => {
    list.replaceChildren();
    options.forEach((option, i) => {
      if (option.group && option.group !== options[i - 1]?.group) list.append(el("p", { className: "hint" }, option.group));
      const onclick = () => {
        menu.hidePopover();
        onPick(option, query);
      };
      const description = option.description && el("span", { className: "hint" }, option.description);
      list.append(el("button", { role: "option", ariaLabel: option.label, onclick }, option.label, description));
    });
    if (options.length > 0) return;
    const short = query.length < control.minQueryLength;
    list.append(el("p", { className: "hint" }, short ? `Type at least ${control.minQueryLength} characters.` : "No results."));
  };

  if (control.type === "external_select") {
    const search = el("input", { ariaLabel: "Search", placeholder: "Type to search", autocapitalize: "off" });
    const suggest = async () => {
      const query = search.value;
      list.ariaBusy = "true";
      const { options = [] } = await act({ kind: "suggest", query });
      if (query !== search.value) return;
      show(options, query);
      list.ariaBusy = null;
    };
    search.oninput = suggest;
    menu.prepend(search);
    suggest();
  } else {
    show(control.options ?? [], "");
  }

  // Whatever is outside an open dialog is inert.
  (opener.closest("dialog") ?? document.body).append(menu);
  menu.showPopover();
  place(menu, opener.getBoundingClientRect());
  /** @type {HTMLElement|null} */ (menu.querySelector("input, button"))?.focus();
}

/**
 * @param {HTMLElement} menu
 * @param {DOMRect} opener
 */
function place(menu, opener) {
  menu.style.left = `${Math.max(margin, Math.min(opener.left, innerWidth - menu.offsetWidth - margin))}px`;
  if (opener.bottom + tallest < innerHeight || opener.top < tallest) menu.style.top = `${opener.bottom + 4}px`;
  else menu.style.bottom = `${innerHeight - opener.top + 4}px`;
}

/**
 * @param {HTMLElement} menu
 * @param {KeyboardEvent} event
 */
function moveFocus(menu, event) {
  const stops = /** @type {HTMLElement[]} */ ([...menu.querySelectorAll("input, button")]);
  const at = stops.findIndex((stop) => stop === event.target);
  if (event.key === "ArrowDown") stops[at + 1]?.focus();
  else if (event.key === "ArrowUp") stops[at - 1]?.focus();
  else if (event.key === "Enter" && event.target instanceof HTMLInputElement) stops[1]?.click();
  else return;
  event.preventDefault();
}
