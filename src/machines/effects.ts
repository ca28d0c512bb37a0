/** Placeholders that give a machine's effects their types. Its binding, or a test, provides the real ones. */
import {
  type CallbackActorLogic,
  type EventObject,
  fromCallback,
  fromPromise,
  type PromiseActorLogic,
} from 'xstate';

export function unprovided(): never {
  throw new Error('This effect was not provided.');
}

export const task = <Output = void, Input = undefined>(): PromiseActorLogic<Output, Input> =>
  fromPromise<Output, Input>(unprovided);

export const watcher = <Input = undefined>(): CallbackActorLogic<EventObject, Input> =>
  fromCallback<EventObject, Input>(unprovided);
