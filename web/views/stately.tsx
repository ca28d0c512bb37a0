/** The opt-in to XState's own inspector. None of its code is loaded, and nothing is sent, before the person agrees. */
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';

export function StatelyOptIn(): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [feed, setFeed] = useState<AbortController>();
  const start = async (): Promise<void> => {
    dialog.current?.close();
    const feeding = new AbortController();
    setFeed(feeding);
    (await import('../stately-feed.js')).feedStately(feeding.signal);
  };
  const stop = (): void => {
    feed?.abort();
    setFeed(undefined);
  };
  return (
    <>
      <button
        type="button"
        class={feed ? 'danger' : 'quiet'}
        onClick={feed ? stop : () => dialog.current?.showModal()}
      >
        {feed ? 'Stop feeding Stately' : 'XState…'}
      </button>
      <dialog ref={dialog} aria-label="XState's inspector">
        <h2>XState's inspector is a hosted page</h2>
        <p>
          It loads from stately.ai, and is given every machine's chart, path (with its topic's name),
          transitions and redacted context, until you stop it or close this tab. Nothing leaves this machine
          otherwise.
        </p>
        <button type="button" onClick={() => dialog.current?.close()}>
          Cancel
        </button>{' '}
        <button type="button" class="primary" onClick={start}>
          Open stately.ai
        </button>
      </dialog>
    </>
  );
}
