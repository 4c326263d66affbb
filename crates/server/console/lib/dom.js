// Describes a page as plain values, and changes only the nodes that differ, so that a refresh keeps the focus, the
// selection and what is being typed. Text only ever becomes a text node: nothing here parses markup.

/** @typedef {string | number | boolean | null | undefined | ((event: any) => void)} Property */
/** @typedef {{ tag: string, properties: Record<string, Property>, children: Child[] }} Shape */
/** @typedef {Shape | string | number | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */

const SVG = "http://www.w3.org/2000/svg";

/** @type {WeakMap<Node, { identity: string, properties: Shape["properties"] }>} */
const drawn = new WeakMap();

/**
 * A `key` follows a node among its siblings. Functions are event handlers, and the rest are attributes.
 * @param {string} tag
 * @param {Shape["properties"]} properties
 * @param {Child[]} children
 * @returns {Shape}
 */
export function h(tag, properties = {}, ...children) {
  return { tag, properties, children };
}

/**
 * @param {HTMLElement} root
 * @param {Child} content
 */
export function render(root, content) {
  const focused = document.activeElement;
  const fallback = focused?.parentElement?.closest("[tabindex]");
  updateChildren(root, [content]);
  if (focused !== document.activeElement) {
    const heir = focused?.isConnected ? focused : fallback;
    if (heir instanceof HTMLElement) {
      heir.focus({ preventScroll: true });
    }
  }
}

/**
 * A child without a key is known by its place, which absent siblings keep.
 * @param {Child} child
 * @param {string} place
 * @returns {[string, Shape | string][]}
 */
function identified(child, place) {
  if (Array.isArray(child)) {
    return child.flatMap((each, index) => identified(each, `${place}.${index}`));
  }
  if (child === false || child === null || child === undefined) {
    return [];
  }
  if (typeof child !== "object") {
    return [[place, String(child)]];
  }
  const { key } = child.properties;
  return [[key === undefined ? `${child.tag} at ${place}` : `${child.tag} of ${key}`, child]];
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
function updateChildren(parent, children) {
  const wanted = new Map(identified(children, ""));
  /** @type {Map<string, Node>} */
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const identity = drawn.get(node)?.identity;
    if (identity !== undefined && wanted.has(identity)) {
      kept.set(identity, node);
    } else {
      node.remove();
    }
  }
  let next = parent.firstChild;
  for (const [identity, shape] of wanted) {
    const node = kept.get(identity) ?? create(shape, parent);
    if (next && node === next) {
      next = next.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
    if (typeof shape !== "string") {
      update(/** @type {Element} */ (node), shape);
    } else if (node.nodeValue !== shape) {
      node.nodeValue = shape;
    }
    drawn.set(node, { identity, properties: typeof shape === "string" ? {} : shape.properties });
  }
}

/**
 * @param {Shape | string} shape
 * @param {Element} parent
 */
function create(shape, parent) {
  if (typeof shape === "string") {
    return document.createTextNode(shape);
  }
  const isDrawing = shape.tag === "svg" || parent.namespaceURI === SVG;
  return isDrawing ? document.createElementNS(SVG, shape.tag) : document.createElement(shape.tag);
}

/**
 * @param {Element} element
 * @param {Shape} shape
 */
function update(element, { properties, children }) {
  const before = drawn.get(element)?.properties ?? {};
  // A select takes a value only once it has the option.
  updateChildren(element, children);
  for (const name of Object.keys({ ...before, ...properties })) {
    const value = properties[name];
    if (name === "key" || value === before[name]) {
      continue;
    }
    if (name.startsWith("on") || name === "value") {
      Reflect.set(element, name, value ?? null);
    } else if (value === false || value === null || value === undefined) {
      element.removeAttribute(name);
    } else {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
}
