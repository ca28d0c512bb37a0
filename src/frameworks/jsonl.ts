/** Reads the line-by-line JSON files in which the CLIs keep their conversations. */
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import type { z } from 'zod';

/** Undefined for a row of another shape, or one that a kill cut short. */
export function parseRow<Row>(line: string, shape: z.ZodType<Row>): Row | undefined {
  try {
    return shape.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

/** Most rows are large and of no interest, so only those that match `hint` are parsed. */
export async function* readRows<Row>(path: string, hint: RegExp, shape: z.ZodType<Row>): AsyncGenerator<Row> {
  for await (const line of createInterface({ input: createReadStream(path) })) {
    const row = hint.test(line) ? parseRow(line, shape) : undefined;
    if (row) yield row;
  }
}
