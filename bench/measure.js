import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** By `node:http`, since the time that `fetch` itself takes would show in the fastest rows. */
export async function post(world, path, body) {
  const { url, token } = world.address;
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const [response] = await once(
    request(url + path, { method: 'POST', headers }).end(JSON.stringify(body)),
    'response',
  );
  const answer = await json(response);
  if (answer.error) throw new Error(`${path}: ${answer.error.message}`);
  return answer;
}

/** Takes turns between the contenders, so that load falls on all alike. Each returns one sample; this gives medians. */
export async function sideBySide(contenders, { rounds, warmUp = 0 }) {
  const samples = contenders.map(() => []);
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const [index, contender] of contenders.entries()) samples[index].push(await contender(round));
  }
  return samples.map((values) => median(values.slice(warmUp)));
}

/** A process's processor time so far, over all its threads. Linux only, as are those below. */
export function cpuMs(pid) {
  const onCpuNs = (task) => Number(readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8').split(' ')[0]);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + onCpuNs(task), 0) / 1e6;
}

export const residentMb = (pid) =>
  Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

export const descriptors = (pid) => readdirSync(`/proc/${pid}/fd`).length;

export const bytesRead = (pid) => Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${pid}/io`, 'utf8'))[1]);
