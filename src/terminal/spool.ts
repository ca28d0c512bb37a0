/**
 * Carries hook calls from a pane to the daemon through files in the pane's private folder.
 *
 * A call stays on disk until it is settled, so it outlives the daemon: one that only tells is read on the next
 * start, and one that asks keeps its caller waiting until then. The folder is the pane's whole credential.
 */
import {
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  watch,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { basename, join } from 'node:path';

export const HOOK_VARIABLE = 'COPPICE_HOOK';

/** `tell` returns at once and never blocks the CLI. `ask` prints our answer, and blocks the call if it cannot. */
export const hookCommand = (mode: 'tell' | 'ask'): string => `exec sh "$${HOOK_VARIABLE}" ${mode}`;

// The pipe is only a bell: a read-only sandbox can still write to a pipe, but not to the answer file.
// So even silence is written down, and an empty file blocks.
const HOOK_SCRIPT = `calls=\${0%/*}/calls
name=$$
while [ -e "$calls/$name.json" ]; do name=\${name}0; done
call=$calls/$name
if [ "$1" = tell ]; then
  cat >"$call.json" && true >"$call.ready" || exit 1
elif cat >"$call.json" && mkfifo "$call.bell" && true >"$call.answer"; then
  { true >"$call.ready" && read -r _ <&3 && read -r verdict <&4 && case $verdict in
    print) exec cat <&4 ;;
    block) cat <&4 >&2; exit 2 ;;
  esac; } 3<>"$call.bell" 4<"$call.answer"
  echo 'coppice did not answer, so this call is blocked.' >&2
  exit 2
else
  echo 'coppice cannot be reached, so this call is blocked.' >&2
  exit 2
fi
`;

/**
 * An answer that blocks by exit status. A CLI that runs hooks through the user's shell reads whatever that shell
 * prints as it starts, and so takes a refusal in JSON for plain text, which lets the call run.
 */
export class Block {
  constructor(readonly reason: string) {}
}

export interface HookCall {
  /** The same each time this call is read, and different for every other. */
  id: string;
  payload: unknown;
  /** Whether the caller still waits for an answer. */
  isAwaited(): boolean;
  /** Gives a waiting caller its answer, if any, and forgets the call. */
  settle(answer?: unknown): void;
}

/** Returns the variables that a pane's program needs for `hookCommand` to work. */
export function createSpool(paneDir: string): Record<string, string> {
  mkdirSync(join(paneDir, 'calls'), { recursive: true, mode: 0o700 });
  writeFileSync(join(paneDir, 'hook'), HOOK_SCRIPT, { mode: 0o600 });
  return { [HOOK_VARIABLE]: join(paneDir, 'hook') };
}

/** Reads one pane's calls, oldest first. Each reader hands a call out once. */
export class SpoolReader {
  readonly #folder: string;
  readonly #pane: string;
  readonly #unsettled = new Set<string>();

  constructor(paneDir: string) {
    this.#folder = join(paneDir, 'calls');
    this.#pane = basename(paneDir);
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
  }

  watch(onCall: () => void, signal: AbortSignal): void {
    watch(this.#folder, { signal }, (_, file) => {
      if (!file || file.endsWith('.ready')) onCall();
    });
  }

  *take(): Generator<HookCall> {
    const arrivals = readdirSync(this.#folder)
      .filter((file) => file.endsWith('.ready'))
      .map((file) => basename(file, '.ready'))
      .filter((name) => !this.#unsettled.has(name))
      .map((name) => ({ name, at: statSync(this.#path(name, 'ready'), { bigint: true }).mtimeNs }))
      // File times are as coarse as a kernel tick; within one, process ids tell the order.
      .sort((a, b) => Number(a.at - b.at) || Number(a.name) - Number(b.name));
    for (const { name, at } of arrivals) {
      this.#unsettled.add(name);
      yield {
        id: `${this.#pane}-${name}-${at.toString(36)}`,
        payload: this.#read(name),
        isAwaited: () => this.#withBell(name, () => {}),
        settle: (answer) => this.#settle(name, answer),
      };
    }
  }

  /** A power cut can leave a call half written. It then reads as nothing. */
  #read(name: string): unknown {
    try {
      return JSON.parse(readFileSync(this.#path(name, 'json'), 'utf8'));
    } catch {
      return undefined;
    }
  }

  #settle(name: string, answer: unknown): void {
    if (!this.#unsettled.has(name)) return;
    this.#withBell(name, (bell) => {
      const text =
        answer instanceof Block ? `block\n${answer.reason}` : `print\n${JSON.stringify(answer) ?? ''}`;
      writeFileSync(this.#path(name, 'answer'), text, { flag: 'r+' });
      writeSync(bell, '\n');
    });
    for (const part of ['ready', 'bell', 'answer', 'json']) rmSync(this.#path(name, part), { force: true });
    this.#unsettled.delete(name);
  }

  /** False if nobody listens at the bell. */
  #withBell(name: string, use: (bell: number) => void): boolean {
    let bell: number | undefined;
    try {
      bell = openSync(this.#path(name, 'bell'), constants.O_WRONLY | constants.O_NONBLOCK);
      use(bell);
      return true;
    } catch (error) {
      if (['ENOENT', 'ENXIO', 'EPIPE'].includes((error as NodeJS.ErrnoException).code ?? '')) return false;
      throw error;
    } finally {
      if (bell !== undefined) closeSync(bell);
    }
  }

  #path(name: string, part: string): string {
    return join(this.#folder, `${name}.${part}`);
  }
}
