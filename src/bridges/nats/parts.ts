/**
 * JSON over NATS, at any size. What the server would refuse goes as several messages, each with the header
 * `Coppice-Part: <id> <n>/<of>`, whose bodies join up to the whole.
 */
import { randomUUID } from 'node:crypto';
import { headers, type MsgHdrs } from '@nats-io/transport-node';
import { Refusal } from '../../policies/refusal.js';

const PART_HEADER = 'Coppice-Part';
const HEADER_ROOM = 512;
const MAX_HELD_BYTES = 128 * 1024 * 1024;
const MAX_PARTS = 10_000;
const PART_PATIENCE_MS = 60_000;

export interface Part {
  data: Uint8Array;
  headers?: MsgHdrs;
}

export function split(value: unknown, maxPayload: number): Part[] {
  const bytes = Buffer.from(JSON.stringify(value ?? null));
  const size = maxPayload - HEADER_ROOM;
  const count = Math.ceil(bytes.length / size);
  if (count === 1) return [{ data: bytes }];
  const id = randomUUID();
  return Array.from({ length: count }, (_, index) => {
    const label = headers();
    label.set(PART_HEADER, `${id} ${index + 1}/${count}`);
    return { data: bytes.subarray(index * size, (index + 1) * size), headers: label };
  });
}

export class Joiner<Piece extends Part> {
  readonly #begun = new Map<string, { at: number; bytes: number; pieces: Map<number, Piece> }>();

  /** Returns the value and the messages that it came in, once the last of them is here. */
  take(piece: Piece): { value: unknown; pieces: Piece[] } | undefined {
    const label = piece.headers?.get(PART_HEADER);
    if (!label) return join([piece]);
    const [, id = '', index, count] = /^(\S{1,64}) (\d+)\/(\d+)$/.exec(label) ?? [];
    if (!(Number(index) >= 1 && Number(index) <= Number(count) && Number(count) <= MAX_PARTS)) {
      throw new Refusal(
        'invalid_request',
        `${PART_HEADER} must read "<id> <n>/<of>", with at most ${MAX_PARTS} parts.`,
      );
    }
    const whole = this.#begun.get(id) ?? { at: Date.now(), bytes: 0, pieces: new Map<number, Piece>() };
    whole.pieces.set(Number(index), piece);
    whole.bytes += piece.data.length + HEADER_ROOM;
    this.#begun.set(id, whole);
    if (whole.pieces.size < Number(count)) return void this.#dropStale();
    this.#begun.delete(id);
    return join([...whole.pieces].sort(([a], [b]) => a - b).map(([, each]) => each));
  }

  #dropStale(): void {
    let held = [...this.#begun.values()].reduce((sum, { bytes }) => sum + bytes, 0);
    for (const [id, { at, bytes }] of this.#begun) {
      if (held <= MAX_HELD_BYTES && this.#begun.size <= 256 && Date.now() - at < PART_PATIENCE_MS) return;
      this.#begun.delete(id);
      held -= bytes;
    }
  }
}

function join<Piece extends Part>(pieces: Piece[]): { value: unknown; pieces: Piece[] } {
  try {
    return { value: JSON.parse(Buffer.concat(pieces.map(({ data }) => data)).toString()), pieces };
  } catch {
    throw new Refusal('invalid_request', 'The payload is not valid JSON.');
  }
}
