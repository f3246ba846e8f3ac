// @ts-check
/** @import {Act, Block, Confirm, Control, Surface, Value} from "./types.js" */
import { el } from "./dom.js";
import { openMenu } from "./menu.js";
import { isSafeLink, renderText } from "./text.js";

/**
 * @param {Block} block
 * @param {Control} control
 * @param {Surface} surface
 * @returns {HTMLElement}
 */
export function renderControl(block, control, surface) {
  const key = `${block.id}\n${control.actionId}`;
  /** @type {Act} */
  const act = async (action) => {
    if (control.confirm && action.kind !== "suggest" && !(await ask(control.confirm))) return { error: "cancelled" };
    return surface.act({ ...action, blockId: block.id, actionId: control.actionId });
  };
  const element = builders[control.type](control, act, surface.values?.[key] ?? control.initial);
  element.ariaLabel ??= control.accessibilityLabel ?? block.label ?? null;
  element.autofocus = Boolean(control.focus);
  element.dataset.field = key;
  return element;
}

/** @typedef {(control: Control, act: Act, value: Value) => HTMLElement} Builder */

/** @type {Builder} */
function button({ label, style = "", url = "" }, act) {
  const onclick = async () => {
    const { error } = await act({ kind: "click" });
    if (!error && isSafeLink(url)) window.open(url, "_blank", "noreferrer");
  };
  return el("button", { className: style, onclick }, label);
}

/** @type {Builder} */
function overflow(control, act) {
  const dots = el("button", { ariaLabel: "More options", ariaHasPopup: "listbox" }, "⋯");
  dots.onclick = () => openMenu(dots, control, act, (option) => act({ kind: "click", text: option.label }));
  return dots;
}

/** @type {Builder} */
function select(control, act, value) {
  const shown = value.options?.[0].label ?? control.placeholder ?? "Select an item";
  const opener = el("button", { className: "select", ariaHasPopup: "listbox" }, shown);
  opener.onclick = () =>
    openMenu(opener, control, act, async (option, query) => {
      const { error } = await act({ kind: "choose", text: option.value, query });
      if (!error) opener.textContent = option.label;
    });
  return opener;
}

/** @type {Builder} */
function checkboxes({ options = [] }, act, value) {
  const rows = options.map(({ label, description, value: id }) => {
    const box = el("input", { type: "checkbox", ariaLabel: label, checked: value.options?.some((o) => o.value === id) });
    box.onchange = async () => {
      const { error } = await act({ kind: "click", text: label });
      if (error) box.checked = !box.checked;
    };
    return el("label", {}, box, el("span", {}, label, description && el("span", { className: "hint" }, description)));
  });
  return el("div", { className: "checkboxes", role: "group" }, ...rows);
}

/** @type {Builder} */
function field({ type, multiline, placeholder = "" }, act, value) {
  const inputMode = type === "number_input" ? "decimal" : "text";
  const input = el(multiline ? "textarea" : "input", { value: value.text ?? "", placeholder, inputMode, autocomplete: "off" });
  input.oninput = () => act({ kind: "fill", text: input.value });
  input.onkeydown = (event) => {
    if (event.key === "Enter" && !multiline && !event.isComposing) act({ kind: "enter" });
  };
  return input;
}

/** @type {Record<string, Builder>} */
const builders = {
  button,
  overflow,
  checkboxes,
  static_select: select,
  external_select: select,
  plain_text_input: field,
  number_input: field,
};

/**
 * @param {Confirm} question
 * @returns {Promise<boolean>}
 */
function ask({ title, text, confirm, deny }) {
  const dialog = el("dialog", { ariaLabel: title }, el("h1", {}, title), el("div", { className: "blocks" }, renderText(text)));
  const no = el("button", { onclick: () => dialog.close() }, deny);
  const yes = el("button", { className: "primary", onclick: () => dialog.close("yes") }, confirm);
  dialog.append(el("footer", {}, no, yes));
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
