// Making elements. Text only ever enters the page as text nodes, so no name can become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {(Node | string)[]} children
 */
export function make(tag, classes = "", ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} Type
 * @param {string} id
 * @param {new () => Type} type
 */
export function control(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no #${id}`);
  return element;
}

/** @param {string} id */
export function part(id) {
  return control(id, HTMLElement);
}

/**
 * Unlike replaceChildren, it takes any number.
 * @param {Element} parent
 * @param {Iterable<Node>} children
 */
export function fill(parent, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
}

/**
 * @param {string} classes
 * @param {string} text
 * @param {(event: MouseEvent) => void} action
 */
export function button(classes, text, action) {
  const element = make("button", classes, text);
  element.type = "button";
  element.addEventListener("click", action);
  return element;
}

/**
 * Shows a group of buttons, of which one is pressed.
 * @param {HTMLElement} group
 * @param {string[]} labels
 * @param {number} first the one that is pressed at the start
 * @param {(index: number) => void} choose
 */
export function offerChoices(group, labels, first, choose) {
  /** @param {number} index */
  const press = (index) =>
    buttons.forEach((each, i) => each.setAttribute("aria-pressed", String(i === index)));
  const buttons = labels.map((label, i) =>
    button("", label, () => {
      press(i);
      choose(i);
    }),
  );
  press(first);
  fill(group, buttons);
  group.hidden = false;
}

/**
 * Runs the action for a key that is pressed without Ctrl, Alt or Meta.
 * @param {HTMLElement} element
 * @param {Record<string, (event: KeyboardEvent) => void>} actions
 */
export function bindKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const { target } = event;
    const isTyping =
      target !== element &&
      target instanceof Element &&
      target.matches("input:not([type=checkbox]), select, dialog *");
    if (isTyping || event.ctrlKey || event.altKey || event.metaKey) return;
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key](event);
  });
}

/**
 * Calls `action` when the element's width changes.
 * @param {HTMLElement} element
 * @param {() => void} action
 */
export function onResize(element, action) {
  let width = element.clientWidth;
  new ResizeObserver(() => {
    if (width === element.clientWidth) return;
    width = element.clientWidth;
    requestAnimationFrame(action);
  }).observe(element);
}

/**
 * @param {HTMLElement} element
 * @param {number} left
 * @param {number} width both as parts of the parent's width
 */
export function position(element, left, width) {
  element.style.left = `${100 * left}%`;
  element.style.width = `${100 * width}%`;
  return element;
}

/**
 * Shows lines of text beside a point of the window. No lines hide it.
 * @param {string[]} lines
 */
export function showTooltip(lines, x = 0, y = 0) {
  const tooltip = part("tooltip");
  tooltip.hidden = lines.length === 0;
  if (tooltip.hidden) return;
  tooltip.replaceChildren(...lines.map((line) => make("div", "", line)));
  tooltip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const room = document.documentElement.clientWidth - width - 8;
  tooltip.style.left = `${Math.max(4, Math.min(x + 12, room))}px`;
  tooltip.style.top = `${y + 18 + height > innerHeight ? y - height - 10 : y + 18}px`;
}
