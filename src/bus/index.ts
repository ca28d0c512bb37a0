/** An in-process message bus with the subjects and semantics of core NATS. Its contract is `specs/bus.md`. */
export { Bus, type BusOptions } from './bus.js';
export { BusError, type BusErrorCode } from './errors.js';
export type { RequestOptions } from './requests.js';
export { checkPattern, checkSubject } from './subject.js';
export type { Call, PayloadOf, ReplyOf, RequestOf } from './subject-types.js';
export type { Message, SlowConsumer, SubscribeOptions, Subscription } from './subscription.js';

/**
 * What each subject of a `Bus` carries. A domain adds its own keys by module augmentation. A key is a subject or a
 * pattern, and its value is the payload's type, or a `Call`.
 */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be augmented
export interface Subjects {}
