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

/** The whole lines from a byte offset on, a chunk at a time, each batch with the offset that follows it. */
export async function* readLinesFrom(
  path: string,
  start: number,
): AsyncGenerator<{ lines: string[]; end: number }> {
  let [partial, end] = [[] as Buffer[], start];
  for await (const chunk of createReadStream(path, { start }) as AsyncIterable<Buffer>) {
    const cut = chunk.lastIndexOf('\n') + 1;
    if (cut > 0) {
      const whole = Buffer.concat([...partial, chunk.subarray(0, cut)]);
      partial = [];
      end += whole.length;
      yield { lines: whole.toString().split('\n'), end };
    }
    partial.push(chunk.subarray(cut));
  }
}
