// @ts-check
/** @import {Block, Surface} from "./types.js" */
import { renderControl } from "./controls.js";
import { el } from "./dom.js";
import { renderText } from "./text.js";

/**
 * @param {Block[]} blocks
 * @param {Surface} surface
 * @returns {HTMLElement}
 */
export function renderBlocks(blocks, surface) {
  const rendered = blocks.map((block) => el("div", { className: `block ${block.type}` }, ...partsOf(block, surface)));
  return el("div", { className: "blocks" }, ...rendered);
}

/**
 * @param {Block} block
 * @param {Surface} surface
 * @returns {HTMLElement[]}
 */
function partsOf(block, surface) {
  const texts = (block.texts ?? []).map(renderText);
  const controls = (block.elements ?? [])
    .filter((control) => control.visibleTo?.includes(surface.user) ?? true)
    .map((control) => renderControl(block, control, surface));
  switch (block.type) {
    case "divider":
      return [el("hr", {})];
    case "section":
      return [el("div", {}, ...texts, el("div", { className: "fields" }, ...(block.fields ?? []).map(renderText))), ...controls];
    case "input": {
      const label = el("strong", {}, block.label, block.optional && el("span", { className: "hint" }, " (optional)"));
      const error = el("p", { className: "error", role: "alert" });
      error.dataset.block = block.id;
      return [label, ...controls, error, ...(block.hint ? [el("p", { className: "hint" }, block.hint)] : [])];
    }
    default:
      return [...texts, ...controls];
  }
}
