/** When a suggestion is put to the user, in what words, and what a short reply means. */
import { CONFIDENCES, type Confidence } from './catalog.js';

export type Source =
  | 'auto-defaulted-unclassified'
  | 'auto-defaulted-no-topic'
  | 'auto-defaulted-no-reply'
  | 'cached-silent'
  | 'confirmed'
  | 'confirmed-one-shot'
  | 'reset-defaulted'
  | 'overridden-this-task'
  | 'overridden-this-pattern';

const REASONS = {
  'new-pattern': 'You have not chosen for this kind of task before.',
  'cost-shift': 'Your credit has changed since you chose.',
  'low-confidence': 'The catalogue has changed since you chose, and is not sure of this kind of task.',
};
export type Reason = keyof typeof REASONS;

interface Standing {
  catalogVersion: string;
  confidence: Confidence;
}

/** The trigger gate. Undefined means that the stored choice is used without a word. */
export function reasonToAsk(
  stored: Standing | undefined,
  now: Standing,
  costShifted: boolean,
): Reason | undefined {
  if (!stored) return 'new-pattern';
  if (costShifted) return 'cost-shift';
  const rank = CONFIDENCES.indexOf(now.confidence);
  const isDoubtful = rank < CONFIDENCES.indexOf(stored.confidence) || rank <= CONFIDENCES.indexOf('LOW');
  return stored.catalogVersion !== now.catalogVersion && isDoubtful ? 'low-confidence' : undefined;
}

const SHORT_REPLIES: [RegExp, Source][] = [
  [/^(ok|c|yes|y|go|👍(\p{Emoji_Modifier}|\uFE0F)?)$/iu, 'confirmed'],
  [/^(one-?shot|once)$/i, 'confirmed-one-shot'],
  [/^\/?route\s+reset$/i, 'reset-defaulted'],
  [/^no?$/i, 'overridden-this-task'],
];

/** Undefined for a reply that takes a model to read. */
export const readShortReply = (text: string): Source | undefined =>
  SHORT_REPLIES.find(([words]) => words.test(text.trim()))?.[1];

interface Pick {
  pattern: string;
  framework: string;
  model: string;
  confidence: Confidence;
}

export function questionText(pick: Pick, task: string, reason: Reason): string {
  return [
    `Run this on ${pick.framework} (${pick.model})?`,
    `Task: ${task.slice(0, 200).replace(/\s+/g, ' ').toWellFormed()}${task.length > 200 ? '…' : ''}`,
    `Pattern: ${pick.pattern}, confidence ${pick.confidence}`,
    REASONS[reason],
    'Reply "ok" to use it from now on, "once" for this task only, or "/route reset" to forget your choice. Or name another framework or model, and add "always" to keep it.',
  ].join('\n');
}

export function outcomeText({ pattern, framework, model }: Pick, source: Source): string {
  const running = `Running on ${framework} (${model})`;
  if (source === 'confirmed' || source === 'overridden-this-pattern')
    return `${running}, and remembered for ${pattern}.`;
  if (source === 'reset-defaulted') return `${running}. Your choice for ${pattern} is forgotten.`;
  if (source === 'auto-defaulted-no-reply') return `No reply about ${pattern}. ${running}.`;
  return `${running}, for this task only.`;
}
