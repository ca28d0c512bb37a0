/** The demo's model. It has no mind, but it shows what reached it, which is what there is to show. */
import { setTimeout as pause } from 'node:timers/promises';
import { messageIn, tagsIn } from '../policies/prompts.js';
import type { ModelAnswer, ModelRequest } from './model/index.js';

export async function demoScript(request: ModelRequest): Promise<ModelAnswer> {
  const { prompt, prompts, toolResults, api, compaction, signal } = request;
  if (compaction) return { text: 'A demo conversation.' };
  if (toolResults.length > 0) return { text: `The tool said:\n${toolResults.at(-1)}` };

  const cli = api === 'messages' ? 'Claude Code' : 'Codex';
  const said = messageIn(prompt);
  if (prompt.includes(' cut off ('))
    return { text: `Scripted reply through ${cli}: I was told that I was cut off, so I carried on.` };
  if (said.startsWith('run ')) return { shell: said.slice('run '.length), escalate: true };
  const seconds = Number(/^think (\d{1,3})\b/.exec(said)?.[1] ?? 0);
  await pause(seconds * 1000, undefined, { signal });

  const first = prompts.find((text) => tagsIn(text).length > 0) ?? prompt;
  const opening = /^User: (.*)/m.exec(first)?.[1] ?? messageIn(first);
  const recollection = opening === said ? '' : ` This conversation began with "${opening}".`;
  return {
    text: `Scripted reply through ${cli}: you said "${said}".${recollection}`,
  };
}
