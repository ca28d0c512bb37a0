/** An OpenAPI 3.1 document, made from the schemas that the routes parse their input with. */
import { z } from 'zod';
import type { Route } from './route.js';

const errorAnswer = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

function jsonSchema(shape: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...schema } = z.toJSONSchema(shape, { io: 'input', unrepresentable: 'any' });
  return schema;
}

const asJson = (shape: z.ZodType): object => ({ 'application/json': { schema: jsonSchema(shape) } });

function parameters(place: 'path' | 'query', shape: z.ZodType | undefined): object[] {
  const { properties = {}, required = [] } = shape ? jsonSchema(shape) : {};
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: place,
    required: place === 'path' || required.includes(name),
    schema,
  }));
}

function operation({ summary, open, params, query, body, produces = 'application/json' }: Route): object {
  return {
    summary,
    ...(open && { security: [] }),
    parameters: [...parameters('path', params), ...parameters('query', query)],
    ...(body && { requestBody: { required: true, content: asJson(body) } }),
    responses: {
      '2XX': { description: 'The answer', content: { [produces]: {} } },
      default: { $ref: '#/components/responses/refusal' },
    },
  };
}

export function describeApi(routes: Route[], version: string): object {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.url.replace(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operation(route) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'coppice', version },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: { refusal: { description: 'A refusal, with its cause', content: asJson(errorAnswer) } },
    },
  };
}
