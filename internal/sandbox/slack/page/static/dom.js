// @ts-check

/**
 * Makes an element. Strings among its children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node|string|false|undefined)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * Makes a list's children match, and leaves alone those whose key is the same,
 * so that focus, selection and open menus survive an update.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => HTMLElement} build
 */
export function reconcile(list, items, keyOf, build) {
  const wanted = new Set(items.map(keyOf));
  /** @type {Map<string, Element>} */
  const kept = new Map();
  for (const child of [...list.children]) {
    const key = child.getAttribute("data-key") ?? "";
    if (wanted.has(key)) kept.set(key, child);
    else child.remove();
  }
  items.forEach((item, i) => {
    const child = kept.get(keyOf(item)) ?? build(item);
    child.setAttribute("data-key", keyOf(item));
    if (list.children[i] !== child) list.insertBefore(child, list.children[i] ?? null);
  });
}
