import type { Screen } from '../../terminal/index.js';
import type { ScreenState } from '../framework.js';
import { findInputBox, type KnownDialog, readDialog } from '../screens.js';

const DIALOGS: KnownDialog[] = [
  { heading: 'Trust this folder?', answer: 'Trust and continue' },
  // For a project whose own settings are to be left out.
  { heading: 'Open restricted', answer: 'Open restricted' },
  // Ours are trusted already. The rest are for their owner to review.
  { heading: 'Hooks need review', answer: 'Continue without trusting' },
  { heading: 'Try new model', answer: 'Use existing model' },
  { heading: 'Skip until next version', answer: 'Skip' },
  {
    heading: 'Sign in with ChatGPT',
    answer: {
      state: 'blocked',
      outage: { kind: 'logged-out', cause: 'Codex is not logged in. Run `codex login`.' },
    },
  },
];

export function readScreen(screen: Screen): ScreenState {
  const box = findInputBox(screen, '›', 'codex');
  if (!box) return readDialog(screen, DIALOGS, '›', 'codex');
  const footer = box.footer.join('\n');
  const isWorking =
    footer.includes('esc to interrupt') || /^\S.*esc to interrupt\)/.test(box.above.at(-1) ?? '');
  if (isWorking || /^[\u2801-\u28ff]/.test(screen.title)) return { state: 'busy' };
  // The box is drawn before start-up dialogs, with no status line yet, and stays while Enter would rewind.
  if (/^\s*(\? for shortcuts)?\s*$/.test(footer) || footer.includes('Browsing transcript'))
    return { state: 'unknown' };
  return { state: 'ready', draft: box.draft };
}
