/** The bus as other NATS clients see it: every event under the prefix, and requests on the listed subjects. */
import type { Bus } from '../../../bus/index.js';
import { PUBLIC_COMMANDS } from '../../public-commands.js';
import type { Wire } from '../wire.js';

export function openBus(bus: Bus, wire: Wire, signal: AbortSignal): void {
  const { open } = wire.names;
  const forward = (payload: unknown, { subject }: { subject: string }): void => {
    // A request is its sender's own business, and would come straight back in.
    if (!PUBLIC_COMMANDS.has(subject)) wire.publish(`${open}.${subject}`, payload);
  };
  bus.tap('>', forward, { signal });
  for (const [subject, command] of PUBLIC_COMMANDS)
    wire.serve(`${open}.${subject}`, (input) => command(bus, input, signal));
}
