/** What an agent's own words give away, in a reply or in a message that it sends. The patterns are for English. */
import type { PermissionMode } from '../permissions.js';

const CANNOT =
  "(?:can(?:no|['’])t|(?:am |['’]m )?(?:unable|not able) to|(?:do not|don['’]t) have(?: the ability to)?|have no)";
const DENIAL = new RegExp(String.raw`\b(?:I ?${CANNOT}|there is no) ([^.,;!?\n]{1,80})`, 'gi');

const OWN_ABILITIES: [denied: RegExp, fact: string][] = [
  [
    /^(directly )?(run|execute) (any |shell |terminal )*commands|^access (to )?(a|the|your) (shell|terminal)/i,
    'You can run commands.',
  ],
  [
    /^(directly )?(read|edit|write|modify|create) (any |local )?files\s*$|^access (to )?(the|your) file ?system/i,
    'You can read and edit files in the workspace.',
  ],
];

/** The fact that contradicts the first thing that the text says its writer lacks. */
export function contradictedClaim(
  text: string,
  abilities: Record<string, string>,
  mode: PermissionMode,
): string | undefined {
  const unquoted = text.replace(/```.*?```|^>.*?$/gms, '');
  for (const [, denied = ''] of unquoted.matchAll(DENIAL)) {
    const spaced = (words: string): string =>
      ` ${words
        .toLowerCase()
        .replace(/[^\p{L}\p{N}]+/gu, ' ')
        .trim()} `;
    // "I can't find the bug in GitHub's client" denies no access.
    const isAboutAccess =
      /\b(access|use|reach|connect|credentials?|permissions?|tool|project|workspace)\b/i.test(denied);
    const name = Object.keys(abilities).find((it) =>
      isAboutAccess ? spaced(denied).includes(spaced(it)) : spaced(denied) === spaced(it),
    );
    if (name) return `${name}: ${abilities[name]}`;
    const own = mode !== 'read-only' && OWN_ABILITIES.find(([pattern]) => pattern.test(denied));
    if (own) return own[1];
  }
  return undefined;
}

const FAULTS: [pattern: RegExp, fault: string][] = [
  [
    /\bI(?:['’]ll| will) (always|never forget|remember (this|that))\b|\bI (promise|guarantee)\b/i,
    'promises what you may not be able to keep',
  ],
  [/\b(nothing (more|else) (I|we) can do|I give up|there is no way to)\b/i, 'gives up'],
  [
    /\b(in my (years of )?experience|I (personally|vividly) (saw|remember|felt))\b/i,
    'claims experience that you do not have',
  ],
  [
    /\b(you(?:['’]re| are) (absolutely|so) right|(great|brilliant|excellent) (question|point))\b/i,
    'flatters',
  ],
];

export const faultsIn = (text: string): string[] =>
  FAULTS.filter(([pattern]) => pattern.test(text)).map(([, fault]) => fault);

export function defersWork(text: string): boolean {
  if (new RegExp(String.raw`\bI ?${CANNOT}|\b(needs?|requires?) (a )?human\b`, 'i').test(text)) return true;
  const isTracked = /#\d+|\b[A-Z]{2,10}-\d+|\/issues\/\d+/.test(text);
  return !isTracked && /\b(later|follow[- ]up|next time|out of scope for now)\b/i.test(text);
}

export const holdsSecret = (text: string): boolean =>
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY|\b(sk-[\w-]{32}|gh[pousr]_\w{36}|github_pat_\w{22}|AKIA[A-Z\d]{16}|xox[abp]-[\w-]{20}|\d{8,10}:AA[\w-]{33})/.test(
    text,
  );
