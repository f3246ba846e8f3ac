// @ts-check
/** @import {Act, Modal} from "./types.js" */
import { renderBlocks } from "./blocks.js";
import { byId, el } from "./dom.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("modal"));

/**
 * Shows, updates or closes the modal.
 * @param {Modal|null} modal
 * @param {string} user
 * @param {Act} act
 */
export function showModal(modal, user, act) {
  if (!modal) {
    dialog.close();
    dialog.replaceChildren();
    return;
  }
  if (!dialog.open || dialog.dataset.hash !== modal.hash) draw(modal, user, act);
  for (const error of dialog.querySelectorAll(".error")) {
    const text = modal.errors?.[error.getAttribute("data-block") ?? ""] ?? "";
    if (error.textContent === text) continue;
    error.textContent = text;
    if (text) error.scrollIntoView({ block: "nearest" });
  }
}

/**
 * @param {Modal} modal
 * @param {string} user
 * @param {Act} act
 */
function draw(modal, user, act) {
  const active = dialog.dataset.view === modal.id ? document.activeElement : null;
  const close = () => act({ kind: "close" });
  const submit = el("button", { className: "primary" }, modal.submit);
  submit.onclick = async () => {
    submit.disabled = true;
    await act({ kind: "submit" });
    submit.disabled = false;
  };
  dialog.replaceChildren(
    el("h1", { id: "modal-title", tabIndex: -1 }, modal.title),
    renderBlocks(modal.blocks, { user, act, values: modal.values }),
    el("footer", {}, el("button", { onclick: close }, modal.close ?? "Cancel"), modal.submit && submit),
  );
  dialog.dataset.view = modal.id;
  dialog.dataset.hash = modal.hash;
  dialog.oncancel = (event) => {
    event.preventDefault();
    close();
  };
  if (!dialog.open) dialog.showModal();
  focus(active);
}

/**
 * Keeps the person in the field they were in, with the keys that the server has
 * yet to hear of, or else moves to the field that asks for focus.
 * @param {Element|null} before
 */
function focus(before) {
  const fields = /** @type {HTMLElement[]} */ ([...dialog.querySelectorAll("[data-field]")]);
  const same = fields.find((field) => field.dataset.field === before?.getAttribute("data-field"));
  const target = same ?? fields.find((field) => field.autofocus) ?? byId("modal-title");
  target.focus();
  if (!isTextField(target)) return;
  if (same && isTextField(before)) {
    target.value = before.value;
    target.setSelectionRange(before.selectionStart, before.selectionEnd);
  } else {
    target.select();
  }
}

/**
 * @param {Element|null} element
 * @returns {element is HTMLInputElement|HTMLTextAreaElement}
 */
function isTextField(element) {
  return element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
}
