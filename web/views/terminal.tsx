/** A topic's live pane. It is read-only until the person takes over, which lasts while this view is open. */
import '@xterm/xterm/css/xterm.css';
import type { Terminal } from '@xterm/xterm';
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { TerminalUpdate } from '../../src/actors/inspector/terminals.js';
import { follow } from '../api.js';
import { usePost } from '../hooks.js';
import { Fault } from '../parts.js';

interface Link {
  viewer?: string;
  isHeld?: boolean;
  /** Why there is no keyboard to take. */
  note?: string;
}

export function TerminalView({ topic }: { topic: string }): VNode {
  const [link, setLink] = useState<Link>({ note: 'Attaching…' });
  const [xterm, setXterm] = useState<Terminal>();
  const [post, refusal] = usePost();
  const screen = useRef<HTMLDivElement>(null);
  const button = useRef<HTMLButtonElement>(null);
  const { viewer, isHeld, note } = link;

  useEffect(() => {
    const viewing = new AbortController();
    void import('../xterm.js').then(({ openXterm }) => {
      if (!screen.current) return;
      const shown = openXterm(screen.current, viewing.signal);
      setXterm(shown);
      const onUpdate = ({ opened, output }: TerminalUpdate): void => {
        if (output) shown.write(output);
        if (!opened) return;
        shown.reset();
        shown.resize(opened.cols, opened.rows);
        const note = 'Without tmux there is nothing to attach to. This is a read-only copy of the screen.';
        setLink(opened.viewer ? { viewer: opened.viewer } : { note });
      };
      const path = `/inspector/terminal?topic=${encodeURIComponent(topic)}`;
      return follow(path, { onUpdate, onLost: (note) => setLink({ note }) }, viewing.signal);
    });
    return () => viewing.abort();
  }, [topic]);

  useEffect(() => {
    // Keys that the terminal leaves alone are the browser's, so Tab is no trap.
    xterm?.attachCustomKeyEventHandler(({ key, ctrlKey }) => {
      const isLeaving = ctrlKey && key === ']';
      if (isLeaving) button.current?.focus();
      return isHeld === true && !isLeaving;
    });
    if (!isHeld) return;
    // One request at a time keeps the keys in order.
    let sent = Promise.resolve(true);
    const typing = xterm?.onData((keys) => {
      sent = sent.then(() => post(`/inspector/terminal/${viewer}/keys`, { keys }));
    });
    xterm?.focus();
    return () => typing?.dispose();
  }, [xterm, viewer, isHeld]);

  const toggle = async (): Promise<void> => {
    if (await post(`/inspector/terminal/${viewer}/takeover`, { held: !isHeld }))
      setLink({ viewer, isHeld: !isHeld });
  };
  const mode = isHeld
    ? 'You have the keyboard, and the session types nothing. Ctrl-] leaves the terminal.'
    : 'Read-only.';
  return (
    <div class={`pane ${isHeld ? 'held' : ''}`}>
      <p>
        <button
          ref={button}
          type="button"
          class={isHeld ? 'primary' : ''}
          disabled={!viewer}
          onClick={toggle}
        >
          {isHeld ? 'Give back' : 'Take over'}
        </button>{' '}
        <span class="dim">{note ?? mode}</span>
      </p>
      <Fault text={refusal} />
      <div ref={screen} class="screen" />
    </div>
  );
}
