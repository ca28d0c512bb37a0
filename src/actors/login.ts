/**
 * `/login` runs a CLI's own sign-in in a side pane, relays its link, and says how it ended. A topic has one at a time,
 * for 15 minutes at most. It does not outlive the daemon, and a code that is brought back is held only in memory.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { z } from 'zod';
import { FRAMEWORK_NAMES, type FrameworkName, frameworkName, frameworks } from '../frameworks/index.js';
import { type SignIn, unwrap } from '../frameworks/login.js';
import { logins } from '../frameworks/logins.js';
import { parseCommandLine } from '../policies/command-line.js';
import { ownWords } from '../policies/quotes.js';
import { Refusal } from '../policies/refusal.js';
import type { Scope } from '../supervisors/index.js';
import type { PaneExit } from '../terminal/index.js';
import type { Command } from './commands/command.js';
import { AgentPane, newPaneId } from './pane/agent-pane.js';
import type { Runtime } from './runtime.js';
import { frameworkOf } from './session/placement.js';
import { announce } from './turns.js';

const LINK_TIMEOUT_MS = 60_000;
const SIGN_IN_TIMEOUT_MS = 15 * 60_000;
const HIDDEN_CODE = '(code)';

interface Attempt {
  framework: FrameworkName;
  pane: AgentPane;
  cancel: AbortController;
  /** The last code that came, and the last that was typed. */
  code?: string;
  typed?: string;
}

/** By topic. */
const attempts = new Map<string, Attempt>();

const isEmail = (text: string): boolean => z.email().safeParse(text).success;
const isOption = (word: string): boolean =>
  word === 'cancel' || frameworkName.safeParse(word).success || isEmail(word);

/** The text to pass on for a message. If it is a sign-in code, bare or after `/login`, that is the command without it. */
export function hideLoginCode(topic: string, text: string): string {
  const attempt = attempts.get(topic);
  const line = parseCommandLine(text);
  const isCommand = line?.name === 'login' && line.argument !== '' && !isOption(line.argument);
  if (!isCommand && !(attempt && logins[attempt.framework].returnedCode?.test(ownWords(text)))) return text;
  if (attempt) attempt.code = isCommand ? line.argument : ownWords(text);
  return `/login ${HIDDEN_CODE}`;
}

export const login: Command = {
  argument: `[<email>|${FRAMEWORK_NAMES.join('|')}|cancel]`,
  summary: "Sign in to this topic's framework",
  isPrivate: true,
  async run(runtime, { name: topic }, argument, { scope }) {
    const earlier = attempts.get(topic);
    if (argument !== '' && !isOption(argument)) return passCode(earlier);
    earlier?.cancel.abort();
    if (argument === 'cancel') return earlier ? 'The sign-in is cancelled.' : 'No sign-in is under way.';

    const framework = frameworkName.safeParse(argument).data ?? frameworkOf(runtime, topic);
    const { link, code } = await start(
      runtime,
      scope,
      topic,
      framework,
      isEmail(argument) ? argument : undefined,
    );
    const next = code
      ? `Then enter this code there: ${code}`
      : 'Then send me the code that the page shows. It is not kept.';
    return `Open this link to sign in to ${frameworks[framework].title}:\n${link}\n${next}`;
  },
};

async function passCode(attempt: Attempt | undefined): Promise<string> {
  const form = attempt && logins[attempt.framework].returnedCode;
  if (!form) throw new Refusal('no_login', 'No sign-in is waiting for a code. Start one with /login.');
  const { pane, code = '' } = attempt;
  attempt.code = undefined;
  if (!form.test(code))
    throw new Refusal('bad_code', 'That is not the whole code. Copy it again from the page.');
  attempt.typed = code;
  await pane.terminal.submit(pane.id, code, randomUUID());
  return 'Checking the code.';
}

/** Resolves once there is a link to relay. What happens after that is announced. */
function start(
  runtime: Runtime,
  scope: Scope,
  topic: string,
  framework: FrameworkName,
  email: string | undefined,
): Promise<SignIn> {
  const pane = new AgentPane(runtime, newPaneId('login'), frameworks[framework]);
  const attempt = { framework, pane, cancel: new AbortController() };
  const signal = AbortSignal.any([scope.signal, attempt.cancel.signal]);
  const release = runtime.panes.keep(pane.id);
  attempts.set(topic, attempt);

  return new Promise((resolve, reject) => {
    let isRelayed = false;
    const relay = (signIn: SignIn): void => {
      isRelayed = true;
      resolve(signIn);
    };
    const report = (error: Error): void => {
      const text = `Signing in to ${pane.framework.title} failed. ${signal.aborted ? 'It was stopped.' : error.message}`;
      if (!isRelayed) reject(new Refusal('login_failed', text));
      else if (!attempt.cancel.signal.aborted) announce(runtime, topic, text);
    };
    const ended = signIn(runtime, attempt, email, relay, signal)
      .finally(async () => {
        if (attempts.get(topic) === attempt) attempts.delete(topic);
        await runtime.terminal.close(pane.id).finally(release);
        await pane.removeFolder();
      })
      .then(() => welcome(runtime, topic, framework), report)
      .catch((error) => scope.crash(error));
    scope.defer(() => ended);
  });
}

async function signIn(
  { installations, terminal }: Runtime,
  attempt: Attempt,
  email: string | undefined,
  relay: (signIn: SignIn) => void,
  signal: AbortSignal,
): Promise<void> {
  const { framework, pane } = attempt;
  const { args, read } = logins[framework];
  const { binary, env } = installations.find(framework);
  await pane.createFolder();
  // Whoever asked is not at this machine, so its browser stays shut.
  const pid = await pane.open({
    command: binary,
    args: args(email),
    cwd: pane.dir,
    env: { ...env, BROWSER: 'true' },
  });
  const exited = new Promise<PaneExit>((resolve) =>
    terminal.watchExit({ id: pane.id, dir: pane.dir, pid }, resolve, signal),
  );

  let shown: SignIn | undefined;
  for (const deadline = Date.now() + LINK_TIMEOUT_MS; !shown; await pause(100, undefined, { signal })) {
    const screen = await terminal.look(pane.id);
    if (!screen) break;
    if (Date.now() > deadline)
      throw new Error(`It showed no link in a minute.\n${unwrap(screen.lines).trim()}`);
    shown = read(unwrap(screen.lines));
  }
  if (shown) relay(shown);

  const exit = await Promise.race([exited, pause(SIGN_IN_TIMEOUT_MS, undefined, { signal, ref: false })]);
  if (!exit) throw new Error('It was not finished in 15 minutes.');
  // The terminal echoes a code that was typed, so only what follows that is quoted.
  const printed = unwrap(exit.lastLines.split('\n'));
  const lastWords = (attempt.typed ? printed.split(attempt.typed).at(-1) : printed)?.trim();
  if (exit.status !== 0 || !shown) throw new Error(lastWords || 'Its process ended.');
}

function welcome(runtime: Runtime, topic: string, framework: FrameworkName): void {
  announce(runtime, topic, `Signed in to ${frameworks[framework].title}.`);
  for (const session of runtime.sessions.all()) {
    if (session.framework === framework && session.state === 'degraded')
      runtime.bus.publish(`topic.${session.topicId}.restart`, { topic: session.topic });
  }
}
