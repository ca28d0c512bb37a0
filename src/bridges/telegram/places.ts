/** Which place is which topic, and what happens when Telegram moves or removes a place. */
import { announce, SYSTEM_TOPIC } from '../../actors/turns.js';
import { Refusal } from '../../policies/refusal.js';
import type { Place } from '../../store/telegram.js';
import type { Topic } from '../../store/topics.js';
import type { Bridge } from './bridge.js';
import { ownersPlace, type People } from './people.js';

/** Points the system topic at the owner's private chat, unless it is claimed in a place that still exists. */
export function linkSystemTopic(bridge: People & Pick<Bridge, 'runtime' | 'tables'>): void {
  const { links } = bridge.tables;
  const { id } = bridge.runtime.store.topics.ensure(SYSTEM_TOPIC);
  const link = links.of(id);
  const place = ownersPlace(bridge);
  if (link?.role === 'claimed' && !link.gone) return;
  if (!place) links.remove(id);
  else if (link?.role !== 'notices' || link.chatId !== place.chatId) links.set(id, place, 'notices');
}

/** A place that has none is given a topic of its own. */
export function topicAt({ runtime: { store }, tables: { links } }: Bridge, place: Place): Topic {
  const link = links.at(place);
  if (link) return store.topics.get(link.topicId);
  const name = `telegram:${place.chatId}${place.threadId ? `:${place.threadId}` : ''}`;
  return store.transaction(() => {
    let topic = store.topics.ensure(name);
    // Its first topic may since have been claimed in another place.
    for (let copy = 2; links.of(topic.id); copy++) topic = store.topics.ensure(`${name}-${copy}`);
    links.set(topic.id, place, 'own');
    return topic;
  });
}

export function claim(
  { runtime: { store, sessions }, tables: { links } }: Bridge,
  place: Place,
  name: string,
): string {
  const isFree = ({ id }: Topic): boolean => {
    const link = links.of(id);
    return !link || link.gone !== null || link.role === 'notices';
  };
  const topic = store.topics.named(name);
  if (!topic) {
    const free = store.topics.list(200).filter(isFree).slice(0, 20);
    const fault = name ? `There is no topic ${JSON.stringify(name)}.` : 'Name a topic: /claim <topic>.';
    throw new Refusal('not_found', `${fault} Unclaimed: ${free.map((it) => it.name).join(', ') || 'none'}.`);
  }
  const here = links.at(place);
  if (here?.topicId === topic.id) return `This chat is already linked to ${name}.`;
  if (here && (here.role === 'claimed' || sessions.of(here.topicId)))
    throw new Refusal(
      'linked',
      `This chat is linked to ${store.topics.get(here.topicId).name}. Send /unlink first.`,
    );
  if (!isFree(topic))
    throw new Refusal('linked', `${name} is linked to another chat. Send /unlink there first.`);
  store.transaction(() => {
    if (here && store.messages.countOpen(here.topicId) === 0) links.remove(here.topicId);
    links.set(topic.id, place, 'claimed');
  });
  return `This chat is now linked to ${name}.`;
}

export function unlink(bridge: Bridge, place: Place): string {
  const link = bridge.tables.links.at(place);
  if (!link) return 'No topic is linked to this chat.';
  bridge.tables.links.remove(link.topicId);
  linkSystemTopic(bridge);
  const { name } = bridge.runtime.store.topics.get(link.topicId);
  return `Unlinked from ${name}, which carries on. Use /claim, or write to this chat's own topic.`;
}

/** Its output is dropped and never redirected, as another place has other readers. It revives when someone writes. */
export function markGone(bridge: Bridge, place: Place, cause: string): void {
  const { runtime, tables } = bridge;
  runtime.store.transaction(() => {
    tables.outbox.clear(place);
    const lost = tables.links.setGone(place, cause);
    linkSystemTopic(bridge);
    for (const { topicId } of lost) {
      const { name } = runtime.store.topics.get(topicId);
      runtime.log.warn({ topic: name, cause }, 'a Telegram chat is gone');
      const text = `The Telegram chat of ${name} is deleted or closed to the bot. ${cause}\nIts replies are kept. To carry on in another chat, send there: /claim ${name}`;
      announce(runtime, SYSTEM_TOPIC, text);
    }
  });
}

/** A group that becomes a supergroup gets a new id. Its topics keep their names. */
export function moveChat({ runtime, tables }: Bridge, from: number, to: number): void {
  runtime.store.transaction(() => {
    tables.outbox.move(from, to);
    tables.cards.move(from, to);
    if (tables.links.move(from, to).length === 0) return;
    runtime.log.info({ from, to }, 'a Telegram chat has a new id');
    announce(
      runtime,
      SYSTEM_TOPIC,
      `The Telegram chat ${from} is now ${to}. Its conversation carries on there.`,
    );
  });
}
