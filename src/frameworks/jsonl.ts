/** Reads the line-by-line JSON files in which the CLIs keep their conversations. */
import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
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

export type Order = 'oldest-first' | 'newest-first';

const CHUNK_BYTES = 256 * 1024;

/** Most rows are large and of no interest, so only those that match `hint` are parsed. */
export async function* readRows<Row>(
  path: string,
  hint: RegExp,
  shape: z.ZodType<Row>,
  order: Order = 'oldest-first',
): AsyncGenerator<Row> {
  for await (const line of order === 'newest-first' ? linesBackwards(path) : linesOf(path)) {
    const row = hint.test(line) ? parseRow(line, shape) : undefined;
    if (row) yield row;
  }
}

async function* linesOf(path: string): AsyncGenerator<string> {
  const input = createReadStream(path);
  try {
    yield* createInterface({ input });
  } finally {
    // A reader that stops early would otherwise leave the file open.
    input.destroy();
  }
}

async function* linesBackwards(path: string): AsyncGenerator<string> {
  const file = await open(path);
  try {
    let partial: Buffer[] = [];
    for (let end = (await file.stat()).size; end > 0; end -= CHUNK_BYTES) {
      const position = Math.max(0, end - CHUNK_BYTES);
      const { buffer } = await file.read({ buffer: Buffer.alloc(end - position), position });
      const cut = buffer.indexOf('\n') + 1;
      if (cut > 0) {
        yield* Buffer.concat([buffer.subarray(cut), ...partial])
          .toString()
          .split('\n')
          .reverse();
        partial = [];
      }
      partial.unshift(cut > 0 ? buffer.subarray(0, cut - 1) : buffer);
    }
    yield Buffer.concat(partial).toString();
  } finally {
    await file.close();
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
