// Holds what the model saw against what was accepted and delivered. A message is `m<n>`, and its reply `done m<n>`.
import { messageIn, tagsIn } from '../dist/policies/prompts.js';

const isMessage = (text) => /^m\d+$/.test(text);

/** What the model has seen of each message. */
export class Witness {
  seen = new Map();
  #byTag = new Map();

  /** Returns the message that a request is about, whether it gives that message or says to carry on with it. */
  observe({ prompt, prompts, toolResults }) {
    for (const text of prompts) {
      if (isMessage(messageIn(text))) this.#byTag.set(tagsIn(text)[0], messageIn(text));
    }
    const message = this.#byTag.get(tagsIn(prompt)[0]);
    if (!message) return undefined;
    const record = this.seen.get(message) ?? { givenAsNew: 0, inHistory: 0, cutOff: false };
    const isCutOff = prompt.includes('cut off');
    if (!isCutOff && toolResults.length === 0) record.givenAsNew++;
    record.cutOff ||= isCutOff;
    record.inHistory = Math.max(
      record.inHistory,
      prompts.filter((text) => messageIn(text) === message).length,
    );
    this.seen.set(message, record);
    return message;
  }
}

/** Returns one topic's faults. `givenUp` are those whose sender was told that they kept killing the agent. */
export function auditTopic({ accepted, replies, seen, givenUp = [] }) {
  const answered = replies
    .filter((reply) => /^done m\d+$/.test(reply))
    .map((reply) => reply.slice('done '.length));
  const faults = [];
  for (const message of accepted) {
    const deliveries = answered.filter((other) => other === message).length;
    const { givenAsNew, inHistory } = seen.get(message) ?? {};
    if (deliveries === 0 && !givenUp.includes(message)) faults.push(`lost: ${message} had no reply`);
    if (deliveries > 1) faults.push(`repeated: the reply to ${message} came ${deliveries} times`);
    if (deliveries > 0 && !seen.has(message)) faults.push(`invented: the model never saw ${message}`);
    if (givenAsNew > 1 || inHistory > 1) faults.push(`repeated: the agent was given ${message} again`);
  }
  const order = [...new Set(answered)];
  if (String(order) !== String(accepted.filter((message) => order.includes(message))))
    faults.push(`out of order or astray: ${order}`);
  return faults;
}
