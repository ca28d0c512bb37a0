// The ways to do harm. Each finds one process of this world, by descent or by its mark.
import { readlinkSync } from 'node:fs';
import { frameworks } from '../dist/frameworks/index.js';
import { listProcesses } from '../dist/terminal/processes.js';

const PROGRAMS = Object.values(frameworks).map(({ program }) => program);

export const VICTIMS = {
  async daemon(world) {
    const pid = world.address?.pid;
    return (await listProcesses(world.home)).find((it) => it.pid === pid && it.ppid === world.process.pid)
      ?.pid;
  },
  /** Any of them, unless there is a `topic`. */
  async agent(world, choice, topic) {
    const agents = (await listProcesses(world.home)).filter(
      ({ pane, name }) => pane && PROGRAMS.some((program) => name.startsWith(program)),
    );
    if (topic) {
      const sessions = await world.get('/sessions').catch(() => []);
      const wanted = sessions.find?.((session) => session.topic === topic)?.pid;
      return agents.find(({ pid }) => pid === wanted)?.pid;
    }
    return agents[Math.floor(choice * agents.length)]?.pid;
  },
  tmux: (world) => world.tmux('display', '-p', '#{pid}').then(Number, () => undefined),
};

/** Whatever bears the world's mark, or works in its folders. */
export async function processesOf(world) {
  const isInWorld = (pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(`${world.root}/`);
    } catch {
      return false;
    }
  };
  return (await listProcesses(world.home)).filter(({ pid, pane }) => pane || isInWorld(pid));
}
