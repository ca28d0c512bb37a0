/** Keeps a connection to NATS for the node's other parts, which are told each time there is a new one. */
import { fromPromise } from 'xstate';
import { bind, whileActive } from '../../actors/binding.js';
import type { Runtime } from '../../actors/runtime.js';
import { linkMachine } from '../../machines/link.js';
import type { Scope } from '../../supervisors/index.js';
import type { NatsSettings } from './settings.js';
import { Wire } from './wire.js';

export type NatsRuntime = Runtime<NatsSettings>;

/** The signal aborts when the connection has ended. */
type User = (wire: Wire, signal: AbortSignal) => unknown;

export class Link {
  wire: Wire | undefined;
  #use: ((user: User) => void) | undefined;
  readonly #users = new Set<User>();

  /** A user that fails takes the connection down with it, and so gets another try on the next. */
  onEachConnection(user: User): void {
    this.#users.add(user);
    this.#use?.(user);
  }

  run({ config, bus, log }: NatsRuntime, scope: Scope): void {
    const describe = (error: unknown): string =>
      `NATS at ${config.nats.url} cannot be used: ${(error as Error | undefined)?.message || 'the connection closed'}.`;
    let opened: Wire | undefined;
    scope.defer(() => opened?.connection.close());

    const connect = async (signal: AbortSignal): Promise<void> => {
      const wire = await Wire.open(config.nats, log).catch((error) =>
        Promise.reject(new Error(describe(error))),
      );
      if (signal.aborted) await wire.connection.close();
      else opened = wire;
    };
    const serve = (signal: AbortSignal): void => {
      const wire = opened as Wire;
      const lose = (error: unknown): void => {
        if (!signal.aborted) actor.send({ type: 'link.lost', cause: describe(error) });
      };
      this.wire = wire;
      this.#use = (user) => void (async () => user(wire, signal))().catch(lose);
      this.#users.forEach(this.#use);
      wire.connection.closed().then(lose, lose);
      signal.addEventListener('abort', () => {
        this.wire = undefined;
        this.#use = undefined;
        void wire.connection.close();
      });
    };
    const actors = {
      connect: fromPromise<void, undefined>(({ signal }) => connect(signal)),
      serve: whileActive(serve),
    };
    const actor = bind(scope, bus, linkMachine.provide({ actors }), { prefix: 'nats' });
  }
}
