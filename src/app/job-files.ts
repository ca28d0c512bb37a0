/** The jobs of the config, and those of `jobs/<slug>.json` in the home. One bad job does not stop the others. */
import { mkdirSync, readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import type { JobRuntime } from '../actors/unattended/jobs/execution.js';
import { type Job, jobShape, jobSlug } from '../actors/unattended/jobs/job.js';
import type { JobSource } from '../actors/unattended/jobs/scheduler.js';
import { checkRun } from '../actors/unattended/runs.js';
import { parseInput } from '../bridges/parse.js';
import { readJsonc } from './jsonc.js';

/** An editor's save is several events, and the file is whole only after the last. */
const SETTLE_MS = 100;

export function jobSource(runtime: JobRuntime): JobSource {
  const folder = join(runtime.home, 'jobs');
  const ensureFolder = () => mkdirSync(folder, { recursive: true, mode: 0o700 });
  return {
    read() {
      const jobs: Job[] = [];
      const faults: string[] = [];
      const add = (where: string, read: () => Job): void => {
        try {
          const job = read();
          if (jobs.some(({ slug }) => slug === job.slug))
            throw new Error('the config has a job of this name');
          checkRun(runtime, job);
          jobs.push(job);
        } catch (error) {
          const { message } = error as Error;
          faults.push(message.includes(where) ? message : `${where}: ${message}`);
        }
      };
      for (const [slug, job] of Object.entries(runtime.config.jobs))
        add(`jobs.${slug}`, () => ({ ...job, slug }));
      ensureFolder();
      for (const name of readdirSync(folder).filter((file) => /^[^.].*\.jsonc?$/i.test(file))) {
        const path = join(folder, name);
        add(path, () => ({
          slug: parseInput(jobSlug, name.replace(/\.jsonc?$/i, '')),
          ...parseInput(jobShape, readJsonc(path)),
        }));
      }
      return { jobs, faults };
    },
    watch(onChange, signal) {
      let timer: NodeJS.Timeout | undefined;
      ensureFolder();
      watch(folder, { signal }, () => {
        clearTimeout(timer);
        timer = setTimeout(onChange, SETTLE_MS).unref();
      });
    },
  };
}
