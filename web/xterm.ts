/**
 * xterm.js under a policy that allows no inline style. While it is open, the elements that it makes pass their
 * styles through the CSS object model. Its own `documentOverride` does not reach all of them.
 */
import { Terminal } from '@xterm/xterm';

const create = document.createElement.bind(document);

/** Stands in for a `<style>`, and gives its text to a constructed sheet. */
function styleElement(): HTMLElement {
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets.push(sheet);
  return Object.defineProperty(create('template'), 'textContent', {
    set: (rules: string) => sheet.replaceSync(rules),
  });
}

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === 'style') this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}

export function openXterm(parent: HTMLElement, signal: AbortSignal): Terminal {
  document.createElement = (tag: string) =>
    tag === 'style' ? styleElement() : Object.assign(create(tag), { setAttribute });
  const xterm = new Terminal({
    fontSize: 13,
    fontFamily: getComputedStyle(parent).fontFamily,
    theme: { background: '#0a0d0b' },
    // What an agent prints must not open a page.
    linkHandler: { activate: () => {} },
  });
  xterm.open(parent);
  signal.addEventListener('abort', () => {
    xterm.dispose();
    document.createElement = create;
    document.adoptedStyleSheets = [];
  });
  return xterm;
}
