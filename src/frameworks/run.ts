import { execa } from 'execa';
import type { Installation } from './framework.js';

export interface Outcome {
  ok: boolean;
  stdout: string;
}

/** Runs one of a CLI's quick, local subcommands in its own environment. */
export async function runCli({ binary, env }: Installation, args: string[]): Promise<Outcome> {
  const options = {
    env,
    extendEnv: false,
    cwd: '/',
    stdin: 'ignore',
    timeout: 20_000,
    reject: false,
  } as const;
  const { failed, stdout } = await execa(binary, args, options);
  return { ok: !failed, stdout };
}
