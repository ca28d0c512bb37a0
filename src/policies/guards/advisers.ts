/** Guards that add to the agent's context and ask nobody. The agent reads their words with the call's result. */
import { readArguments } from './arguments.js';
import { invocationOf, ships } from './commands.js';
import { wordsOfTool } from './external.js';
import { advise, type Case, type Guard } from './guard.js';
import type { Run } from './programs.js';
import { contradictedClaim, defersWork, faultsIn } from './wording.js';
import { isKnown } from './words.js';

const INSTALL =
  /^(?:(?:npm|pnpm|bun) (?:install|i|add)|(?:yarn|uv|poetry) add|(?:pip[\d.]*|(?:uv|python[\d.]*) pip) install|cargo (?:add|install)) (.*)/;
const INSTALL_FLAGS =
  '-r -e -c -i -t -w -F -C --requirement --index-url --target --workspace --filter --prefix --registry --features --version --path --git --group';
/** A registry's name, before any version or extra. Paths, URLs and archives do not match. */
const PACKAGE = /^(?!.*\.(?:whl|tgz|gz)$)(?:@[\w.-]+\/)?\w[\w.-]*(?=$|[@=<>~![])/;

function isListed(name: string, manifest: string): boolean {
  const spelling = name.replace(/[-_.]/g, '[-_.]');
  return new RegExp(`(?<![\\w@.-])${spelling}(?![\\w.-])`, 'i').test(manifest);
}

export const unknownPackages: Guard = ({ script, manifests }) =>
  script.runs.flatMap(({ name, args, cwd }) => {
    const line = [name, ...readArguments(args, INSTALL_FLAGS).operands].join(' ');
    const names =
      INSTALL.exec(line)?.[1]
        ?.split(' ')
        .flatMap((word) => PACKAGE.exec(word)?.[0] ?? []) ?? [];
    const texts = names.length > 0 && isKnown(cwd) ? manifests(cwd) : [];
    const unknown = names.filter((it) => !texts.some((text) => isListed(it, text)));
    return unknown.length === 0
      ? []
      : advise(
          `No manifest or lockfile here names ${unknown.join(', ')}. Verify that it is the real package, with the right spelling and publisher, before you use it.`,
        );
  });

const LOCAL = /^(https?:\/\/)?(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\]|[\w.-]+\.localhost)([:/]|$)/;

function postsOutside({ name, args }: Run): boolean {
  if (!/^(curl|wget|https?)$/.test(name)) return false;
  const { has } = readArguments(args, '-X -d -F -T -H -o -u -A');
  const sends =
    (name === 'curl' && has('-d', '-F', '-T')) ||
    args.some((arg) => /^((-X|--request=|--method=)?(POST|PUT|PATCH)$|--(data|json|form|post-))/.test(arg));
  return sends && !args.some((arg) => LOCAL.test(arg));
}

function sendsMessage(run: Run): boolean {
  if (/^(mail|mailx|sendmail|mutt|msmtp|gh (issue|pr) (comment|create|review)) /.test(invocationOf(run).line))
    return true;
  return (
    postsOutside(run) &&
    run.args.some((arg) => /sendMessage|chat\.postMessage|hooks\.slack\.com|\/api\/webhooks\//.test(arg))
  );
}

/** The words of the message that the call sends to people, if it sends one. */
function messageOf({ call, script }: Case): string | undefined {
  if (call.kind === 'mcp')
    return wordsOfTool(call.tool)
      .slice(0, 2)
      .some(
        (word, at, words) => /^(send|post|reply)$/.test(word) && !/^(get|read)$/.test(words[at - 1] ?? ''),
      )
      ? call.summary
      : undefined;
  const sending = script.runs.filter(sendsMessage);
  return sending.length > 0
    ? sending.flatMap(({ args, input }) => [...args, input ?? '']).join('\n')
    : undefined;
}

export const outboundPosts: Guard = ({ script, rules }) =>
  script.runs.some((run) => postsOutside(run) && !sendsMessage(run))
    ? advise(
        `This posts to an outside service. ${rules.identity} Send nothing private that the task does not need.`,
      )
    : [];

export const grounding: Guard = (given) => {
  const message = messageOf(given);
  if (message === undefined) return [];
  const { rules, mode } = given;
  const fact = contradictedClaim(message, rules.abilities, mode);
  const faults = [...faultsIn(message), ...(fact ? [`denies what is on record (${fact})`] : [])];
  if (faults.length > 0)
    return [{ action: 'rethink', text: `${rules.identity} This message ${faults.join(', and ')}.` }];
  return advise(
    `People will read this message. ${rules.identity} Each claim, link and date in it must be one that you have checked; correct any that is not.`,
  );
};

export const deferral: Guard = (given) =>
  defersWork(messageOf(given) ?? '')
    ? advise(
        'This message hands work off or puts it off. Have you tried the tools that you have? Is a person truly needed? Is what remains recorded where it will be seen?',
      )
    : [];

export const reflection: Guard = ({ script }) =>
  script.runs.map(invocationOf).some((it) => ships(it) || it.line.startsWith('git commit '))
    ? advise(
        "After this commit or release, check that it went to this topic's project. If the work taught you something that the next person needs, write it down.",
      )
    : [];
