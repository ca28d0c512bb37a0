/** xterm.js under a policy that allows no inline style. The same rules are given through the CSS object model. */
import { Terminal } from '@xterm/xterm';

/** Stands in for a `<style>`, and gives its text to a constructed sheet. */
function styleElement(sheet: CSSStyleSheet): HTMLElement {
  return Object.defineProperty(document.createElement('template'), 'textContent', {
    set: (rules: string) => sheet.replaceSync(rules),
  });
}

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === 'style') this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}

export function openXterm(parent: HTMLElement, signal: AbortSignal): Terminal {
  const createElement = (tag: string): HTMLElement => {
    if (tag !== 'style') return Object.assign(document.createElement(tag), { setAttribute });
    const sheet = new CSSStyleSheet();
    document.adoptedStyleSheets.push(sheet);
    signal.addEventListener('abort', () => {
      document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet);
    });
    return styleElement(sheet);
  };
  const documentOverride = new Proxy(document, {
    get(target, key) {
      const member = key === 'createElement' ? createElement : Reflect.get(target, key);
      return typeof member === 'function' ? member.bind(target) : member;
    },
  });
  const xterm = new Terminal({
    documentOverride,
    fontSize: 13,
    fontFamily: getComputedStyle(parent).fontFamily,
    theme: { background: '#101411' },
    // What an agent prints must not become a link.
    linkHandler: { activate: () => {} },
  });
  xterm.open(parent);
  signal.addEventListener('abort', () => xterm.dispose());
  return xterm;
}
