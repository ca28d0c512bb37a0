/**
 * Tells whether a payload is too big, without serialising it. Its size is that of the text (as UTF-8) and binary
 * data in it, through arrays and plain objects. Only the first `MAX_VALUES` values are looked at, which bounds the
 * cost and makes cycles harmless.
 */
const MAX_VALUES = 1024;
const MAX_BYTES_PER_CODE_UNIT = 3;

let valuesLeft = 0;

export function exceeds(payload: unknown, maxBytes: number): boolean {
  if (maxBytes === Infinity) return false;
  // Counting UTF-8 bytes reads the text, so do it only when the lengths leave room for doubt.
  valuesLeft = MAX_VALUES;
  if (sizeOf(payload, false) * MAX_BYTES_PER_CODE_UNIT <= maxBytes) return false;
  valuesLeft = MAX_VALUES;
  return sizeOf(payload, true) > maxBytes;
}

function sizeOf(value: unknown, asUtf8: boolean): number {
  valuesLeft--;
  if (typeof value === 'string') return asUtf8 ? Buffer.byteLength(value) : value.length;
  if (typeof value !== 'object' || value === null) return 0;

  let size = 0;
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) {
    for (const key in value) {
      if (valuesLeft <= 0) break;
      size += sizeOf((value as Record<string, unknown>)[key], asUtf8);
    }
  } else if (Array.isArray(value)) {
    for (let index = 0; index < value.length && valuesLeft > 0; index++) size += sizeOf(value[index], asUtf8);
  } else if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) {
    size = value.byteLength;
  }
  return size;
}
