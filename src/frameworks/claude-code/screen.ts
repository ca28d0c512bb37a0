import type { Screen } from '../../terminal/index.js';
import type { ScreenState } from '../framework.js';
import { findInputBox, type KnownDialog, readDialog } from '../screens.js';

const CONTINUE: ScreenState = { state: 'dialog', key: 'Enter' };

const DIALOGS: KnownDialog[] = [
  { heading: 'Choose the text style', answer: CONTINUE },
  { heading: 'Security notes:', answer: CONTINUE },
  { heading: 'Trust this folder?', answer: 'Yes, I trust this folder' },
  // The key can only have come from the operator's config.
  { heading: 'Detected a custom API key', answer: 'Yes' },
  { heading: 'New MCP server found in this project', answer: 'Continue without' },
  {
    heading: 'Select login method',
    answer: {
      state: 'blocked',
      outage: { kind: 'logged-out', cause: 'Claude Code is not logged in. Run `claude` once and sign in.' },
    },
  },
];

/** Such as `✽ Working… (7s)`. Once the turn is over, the line reads `✻ Worked for 7s · done`. */
const SPINNER = /^[·✢✳*✶✻✽] ([^·]+…( \(|$)|.* · retrying )/i;

export function readScreen(screen: Screen): ScreenState {
  const box = findInputBox(screen, '❯', 'claude');
  if (!box) return readDialog(screen, DIALOGS, '❯', 'claude');
  if (box.footer.some((line) => line.includes('esc to interrupt'))) return { state: 'busy' };
  // Vim mode and a draft each hide that hint. Tips and task lists under the spinner are indented.
  if (SPINNER.test(box.above.findLast((line) => !line.startsWith(' ')) ?? '')) return { state: 'busy' };
  return { state: 'ready', draft: box.draft };
}
