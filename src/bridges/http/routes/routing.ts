import { z } from 'zod';
import { incomingMessage, messageText } from '../../../actors/inbox.js';
import { type Adviser, type Decision, OWNER } from '../../../actors/routing/adviser.js';
import { frameworkName } from '../../../frameworks/index.js';
import { type Route, route } from '../route.js';

export const routingRoute = (adviser: Adviser): Route =>
  route({
    method: 'POST',
    url: '/route',
    summary: 'Say which framework and model a task would get',
    body: z.strictObject({
      task: messageText,
      user: incomingMessage.shape.user,
      description: z.string().min(1).max(200).optional(),
      tags: z.array(z.string().min(1).max(80)).max(20).default([]),
      framework: frameworkName.optional(),
    }),
    async handle({
      body: { task, user = OWNER, description, tags, framework },
      runtime,
      hangUp,
    }): Promise<Decision> {
      const advice = await adviser.advise(
        {
          text: task,
          user,
          framework: framework ?? runtime.config.framework,
          tags: description ? [description, ...tags] : tags,
        },
        hangUp(),
      );
      return { source: 'auto-defaulted-no-topic', ...advice };
    },
  });
