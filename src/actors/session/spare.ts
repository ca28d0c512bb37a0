/** The spare session: booted with the default placement, and handed whole to the first topic that can use it. */
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fromPromise } from 'xstate';

import { frameworks } from '../../frameworks/index.js';
import { spareMachine } from '../../machines/spare.js';
import type { Placement } from '../../store/sessions.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { bind, whileActive } from '../binding.js';
import { AgentPane, newPaneId } from '../pane/agent-pane.js';
import { awaitPrompt } from '../pane/keyboard.js';
import type { BootedPane } from '../pane/registry.js';
import type { Runtime } from '../runtime.js';
import { modelOf, openAgent } from './launch.js';
import { isSamePlacement } from './placement.js';
import { launches } from './profiles.js';

const KIND = 'spare';
const BOOT_TIMEOUT_MS = 60_000;

/** What an agent reads from its workspace as it starts. */
const INSTRUCTIONS = /\.md$|^\.(claude|codex|mcp\.json)$/;

export function spareSession(runtime: Runtime): WorkerSpec {
  const { bus, config, terminal, panes } = runtime;
  const { framework, workspace, permissions } = config;
  const { settings, placed } = launches(runtime)(null, framework, workspace);
  const placement: Placement = { framework, workspace, permissions, askedModel: null, ...placed };
  return {
    id: 'spare-session',
    async start(scope) {
      let held: { pane: AgentPane; release(): void; instructions: string; booted?: BootedPane } | undefined;

      const discard = async (): Promise<void> => {
        const { pane, release } = held ?? {};
        held = undefined;
        if (pane)
          await terminal
            .close(pane.id)
            .then(() => pane.removeFolder())
            .finally(release);
      };
      const boot = async (left: AbortSignal): Promise<void> => {
        const signal = AbortSignal.any([left, AbortSignal.timeout(BOOT_TIMEOUT_MS)]);
        const model = await modelOf(runtime, placement, settings);
        signal.throwIfAborted();
        const pane = new AgentPane(runtime, newPaneId(KIND), frameworks[framework]);
        const mine: typeof held = {
          pane,
          release: panes.keep(pane.id),
          instructions: stampInstructions(workspace),
        };
        held = mine;
        const panePid = await openAgent(
          runtime,
          pane,
          { ...placement, model, resume: undefined, settings },
          signal,
        );
        await awaitPrompt(pane, { booting: true, patient: false }, signal);
        mine.booted = { pane: pane.id, panePid, agentPid: await pane.findAgent(panePid) };
      };
      const offer = (signal: AbortSignal): void => {
        const { pane, release, instructions, booted } = held as Required<NonNullable<typeof held>>;
        const spoil = (): void => actor.send({ type: 'spare.spoiled' });
        terminal.watchExit({ id: pane.id, dir: pane.dir, pid: booted.panePid }, spoil, signal);
        const take = (wanted: Placement): BootedPane | undefined => {
          if (!isSamePlacement(placement, wanted)) return undefined;
          if (instructions !== stampInstructions(workspace)) return void spoil();
          held = undefined;
          release();
          actor.send({ type: 'spare.taken' });
          return booted;
        };
        panes.offerSpare(take, signal);
      };

      for (const { id } of await terminal.list()) {
        if (id.startsWith(KIND) && !panes.isTracked(id)) await terminal.close(id);
      }
      scope.defer(discard);
      const actors = {
        boot: fromPromise<void, undefined>(({ signal }) => boot(signal)),
        offer: whileActive(offer),
        discard: fromPromise<void, undefined>(discard),
      };
      const actor = bind(scope, bus, spareMachine.provide({ actors }), { prefix: KIND });
    },
  };
}

function stampInstructions(workspace: string): string {
  return readdirSync(workspace)
    .filter((name) => INSTRUCTIONS.test(name))
    .map((name) => `${name} ${statSync(join(workspace, name), { throwIfNoEntry: false })?.mtimeMs}`)
    .join();
}
