/** Structured answers. The schema is asked for in words and checked here, so every adapter honours every schema. */
import { ProviderError } from '../../frameworks/worker.js';

export type Reading = { text: string; json: unknown } | { fault: string };

export interface SchemaCheck {
  instruction: string;
  read(answer: string): Reading;
}

const MAX_COMPILED = 32;
const compiled = new Map<string, SchemaCheck>();

export async function compileSchema(schema: Record<string, unknown>): Promise<SchemaCheck> {
  const source = JSON.stringify(schema);
  const check = compiled.get(source) ?? (await compile(schema, source));
  if (compiled.size >= MAX_COMPILED) compiled.clear();
  compiled.set(source, check);
  return check;
}

async function compile(schema: Record<string, unknown>, source: string): Promise<SchemaCheck> {
  const Validator = String(schema.$schema).includes('draft-07')
    ? (await import('ajv')).Ajv
    : (await import('ajv/dist/2020.js')).Ajv2020;
  const ajv = new Validator({ strict: false, validateFormats: false });
  try {
    const validate = ajv.compile({ ...schema, $async: false });
    return {
      instruction: `\n\nAnswer with one JSON value and nothing else. It must meet this JSON Schema: ${source}`,
      read(answer) {
        const text = answer.trim().replace(/^```\w*\n(.*)\n```$/s, '$1');
        try {
          const json: unknown = JSON.parse(text);
          return validate(json) ? { text, json } : { fault: ajv.errorsText(validate.errors) };
        } catch {
          return { fault: 'it is not JSON' };
        }
      },
    };
  } catch (error) {
    throw new ProviderError('bad-request', `schema: ${(error as Error).message}`);
  }
}
