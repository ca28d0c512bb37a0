/** `coppice doctor`. It exits with 1 if any check fails. */
import { liveChecks } from '../actors/completions/live.js';
import { check, examine, type Finding, Warning } from '../app/doctor/checks.js';
import { diagnose } from '../app/doctor/diagnose.js';
import { findHome, readAddress } from '../app/home.js';
import { readCrashes } from '../app/lifeline/crash-log.js';
import { lifelinePid } from '../app/lock.js';
import type { Status } from '../bridges/http/routes/system.js';
import { call, findDemo } from './client.js';
import { promptly } from './commands/daemon.js';
import { type JsonOption, show, table } from './output.js';
import { withProgress } from './progress.js';

export interface DoctorOptions extends JsonOption {
  diagnose?: boolean;
  framework?: string;
  live?: boolean;
}

export async function doctor(options: DoctorOptions): Promise<void> {
  const home = findHome();
  const findings = [
    ...(await withProgress('Checking', examine(home))),
    await check('daemon', () => checkDaemon(home)),
  ];
  if (options.diagnose) {
    const diagnosis = await withProgress('Diagnosing', diagnose(home, findings, options.framework));
    show({ diagnosis }, options, (it) => it.diagnosis);
    return;
  }
  if (options.live) findings.push(...(await withProgress('Trying each adapter', examineLive(home))));
  const ok = findings.every(({ status }) => status !== 'fail');
  show({ ok, findings }, options, () =>
    table(findings.map(({ status, check, detail }) => [status, check, detail])),
  );
  process.exitCode = ok ? 0 : 1;
}

async function checkDaemon(home: string): Promise<string> {
  if (!readAddress(home)) {
    if (findDemo()) return 'Only the demo is running, which uses none of the above';
    if (!lifelinePid(home)) return 'Not running; `coppice start` starts it';
    const cause = readCrashes(home).at(-1)?.cause ?? '';
    throw new Error(
      `Down, and its lifeline will start it again. ${cause} Try \`coppice doctor --diagnose\`.`,
    );
  }
  const { pid, degraded } = await promptly(call<Status>('/status'));
  // One outage degrades many parts, and the lines after a cause's first are a copy of a screen.
  const causes = new Set(degraded.map(({ cause }) => cause.split('\n', 1)[0]));
  if (causes.size > 0) throw new Warning(`Degraded; see \`coppice status\`. ${[...causes].join(' ')}`);
  return `Running, as pid ${pid}`;
}

async function examineLive(home: string): Promise<Finding[]> {
  if (!readAddress(home))
    return [
      { check: 'live', status: 'fail', detail: 'It asks through the daemon. Run `coppice start` first.' },
    ];
  const adapters = await call<{ name: string; available: boolean }[]>('/adapters');
  const names = adapters.filter(({ available }) => available).map(({ name }) => name);
  if (names.length === 0)
    return [{ check: 'live', status: 'fail', detail: 'No adapter is available. Install a CLI.' }];
  const findings: Finding[] = [];
  for await (const { adapter, check, ok, detail } of liveChecks(
    (body) => call('/completions', { body }),
    names,
  ))
    findings.push({ check: `${adapter} ${check}`, status: ok ? 'ok' : 'fail', detail: detail ?? '' });
  return findings;
}
