/**
 * The only code that types into an agent's pane. No key is sent unless the screen has just shown that it is safe:
 * on an open dialog, an Enter would approve whatever it asks.
 *
 * A screen has no events, so these functions look again and again, soon at first and then less often. Each waits
 * until its signal aborts if the pane has gone, since the pane's watcher is what reports that.
 */
import { setTimeout as pause } from 'node:timers/promises';
import { type Menu, readMenu } from '../../frameworks/menus.js';
import { OutageError } from '../../policies/outage.js';
import { SubmitRefusedError } from '../../terminal/index.js';
import type { AgentPane, Sight } from './agent-pane.js';

const MENU_HINT = /enter (to )?(confirm|continue|select)|esc to (cancel|close)|^\s*[❯›>] \d\. /im;
const UNKNOWN_MENU_MS = 2000;
const UNKNOWN_SCREEN_MS = 20_000;
const DIALOG_SETTLE_MS = 200;
const KEY_EFFECT_MS = 3000;
const ABANDONED_DRAFT_MS = 30_000;
const DOUBLE_PRESS_MS = 1500;
const CALM_MS = 1000;

type Look = Sight & {
  text: string;
  /** How long the screen has been read the same way. */
  steadyMs: number;
};

async function* looks(pane: AgentPane, signal: AbortSignal, soonestMs: number): AsyncGenerator<Look, never> {
  const began = performance.now();
  let steady = { mark: '', since: began };
  for (;;) {
    const sight = await pane.look();
    signal.throwIfAborted();
    if (sight) {
      const text = sight.screen.lines.join('\n');
      const { screen: _, ...reading } = sight;
      const mark = JSON.stringify([reading, sight.state === 'unknown' && MENU_HINT.test(text)]);
      if (mark !== steady.mark) steady = { mark, since: performance.now() };
      yield { ...sight, text, steadyMs: performance.now() - steady.since };
    }
    await pause(Math.min(soonestMs + (performance.now() - began) / 20, 1000), undefined, { signal });
  }
}

/** Presses a key, but not again on the same screen until the first press has had time to show. */
function presser(pane: AgentPane): (key: 'Enter' | 'Up' | 'Down', on: string) => Promise<void> {
  let last = { on: '', at: Number.NEGATIVE_INFINITY };
  return async (key, on) => {
    if (on === last.on && performance.now() - last.at < KEY_EFFECT_MS) return;
    last = { on, at: performance.now() };
    await pane.terminal.press(pane.id, key);
  };
}

const lastCancel = new WeakMap<AgentPane, number>();

/** Ctrl-C empties the box, but a second one soon after would quit the CLI. */
async function pressCancel(pane: AgentPane): Promise<void> {
  if (performance.now() - (lastCancel.get(pane) ?? Number.NEGATIVE_INFINITY) < DOUBLE_PRESS_MS) return;
  lastCancel.set(pane, performance.now());
  await pane.terminal.press(pane.id, 'C-c');
}

export async function emptyBox(pane: AgentPane, signal: AbortSignal): Promise<void> {
  for await (const look of looks(pane, signal, 10)) {
    if (look.state !== 'ready' || !look.draft) return;
    await pressCancel(pane);
  }
}

function refuseIfStuck(pane: AgentPane, { state, text, steadyMs }: Look): void {
  if (state === 'ready' || state === 'busy') return;
  const limit = state === 'unknown' && MENU_HINT.test(text) ? UNKNOWN_MENU_MS : UNKNOWN_SCREEN_MS;
  if (steadyMs < limit) return;
  const shown = text.replace(/\n\s*\n/g, '\n').trim();
  throw new OutageError({
    kind: 'dialog',
    cause: `${pane.framework.title} shows a screen that coppice will not answer. Answer it through \`coppice attach\`.\n${shown}`,
  });
}

/**
 * Waits for the input box. Known dialogs are answered only while `booting`, as later an agent's own text could
 * pass for one. Unless `patient`, any other that stays is an outage.
 */
export async function awaitPrompt(
  pane: AgentPane,
  { booting, patient }: { booting: boolean; patient: boolean },
  signal: AbortSignal,
): Promise<void> {
  const press = presser(pane);
  for await (const look of looks(pane, signal, 12)) {
    if (look.state === 'ready' || (look.state === 'busy' && !booting)) return;
    if (booting && look.state === 'blocked') throw new OutageError(look.outage);
    // A dialog that has only just appeared refuses keys, and goes back to its default, which may be to exit.
    if (booting && look.state === 'dialog' && look.steadyMs >= DIALOG_SETTLE_MS)
      await press(look.key, look.text);
    if (!patient) refuseIfStuck(pane, look);
  }
}

export interface Typing {
  /** Already cleaned for this framework. */
  text: string;
  /** The text is pasted at most once for each key, even across restarts of the daemon. */
  key: string;
  /** Called just before the paste. */
  onTyping?(): void;
  /** Called with a draft that must make way. */
  onClearing?(draft: string): void;
  /** Called while a person at the terminal is writing in the box. */
  onHeld?(): void;
  /** Whether a person has taken the keyboard over. */
  isHeld?(): boolean;
}

export async function typeText(pane: AgentPane, typing: Typing, signal: AbortSignal): Promise<void> {
  const press = presser(pane);

  for await (const look of looks(pane, signal, 2)) {
    const { typed, scrolling, attached } = look.screen;
    if (typing.isHeld?.()) {
      typing.onHeld?.();
    } else if (scrolling) {
      await pane.terminal.leaveScrollback(pane.id);
    } else if (look.state !== 'ready') {
      refuseIfStuck(pane, look);
    } else if (typed === typing.key) {
      if (look.draft) await press('Enter', look.draft);
      return;
    } else if (!look.draft) {
      typing.onTyping?.();
      // The space keeps a last word such as `@x` or `\` from swallowing the Enter.
      if (await submit(pane, `${typing.text} `, typing.key)) return;
    } else if (attached && look.steadyMs < ABANDONED_DRAFT_MS) {
      typing.onHeld?.();
    } else {
      typing.onClearing?.(look.draft);
      await pressCancel(pane);
    }
  }
}

/** False if the pane changed in the instant since it was looked at. */
async function submit({ terminal, id }: AgentPane, text: string, key: string): Promise<boolean> {
  try {
    await terminal.submit(id, text, key);
    return true;
  } catch (error) {
    if (error instanceof SubmitRefusedError && error.reason !== 'unsafe-text') return false;
    throw error;
  }
}

export interface Choice {
  /** The menu as the person saw it. */
  menu: Pick<Menu, 'question' | 'options'>;
  option: number;
}

/** Chooses an option for a person. False if the screen no longer shows the menu that they saw. */
export async function chooseOption(
  pane: AgentPane,
  { menu, option }: Choice,
  signal: AbortSignal,
): Promise<boolean> {
  const press = presser(pane);
  let isChosen = false;
  for await (const look of looks(pane, signal, 20)) {
    const shown = look.state === 'ready' || look.state === 'busy' ? undefined : readMenu(look.screen);
    if (shown?.question !== menu.question || shown.options.join('\n') !== menu.options.join('\n'))
      return isChosen;
    // One Enter only: the same menu again may be a second request.
    if (isChosen) return true;
    isChosen = shown.selected === option;
    if (isChosen) await pane.terminal.press(pane.id, 'Enter');
    else await press(shown.selected < option ? 'Down' : 'Up', look.text);
  }
  return isChosen;
}

/**
 * Presses Esc, and waits for the screen to stay idle, which is all that shows while a subagent works on. In vim mode
 * the first press only leaves insert mode. A second must not come soon, as two quick ones open a dialog.
 */
export async function interrupt(pane: AgentPane, signal: AbortSignal): Promise<void> {
  await pane.terminal.press(pane.id, 'Escape');
  let pressedAt = performance.now();
  for await (const { state, steadyMs } of looks(pane, signal, 50)) {
    if (state === 'ready' && steadyMs >= CALM_MS) return;
    if (state !== 'busy' || performance.now() - pressedAt < DOUBLE_PRESS_MS) continue;
    await pane.terminal.press(pane.id, 'Escape');
    pressedAt = performance.now();
  }
}

/** Waits until the CLI has shown an idle input box for a while, for commands whose end fires no hook. */
export async function awaitCalm(pane: AgentPane, signal: AbortSignal): Promise<void> {
  for await (const { state, steadyMs } of looks(pane, signal, 50)) {
    if (state === 'ready' && steadyMs >= CALM_MS) return;
  }
}
