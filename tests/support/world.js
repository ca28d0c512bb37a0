// A whole coppice, as a user runs it: the built CLI, real tmux and real agent CLIs, with a scratch HOME, an
// environment built from nothing and the scripted model. Tests, the benchmark and the chaos run all use it.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { startModel } from '../../dist/demo/model/index.js';
import { prepareSandbox } from '../../dist/demo/sandbox.js';
import { messageIn } from '../../dist/policies/prompts.js';
import { createTerminal } from '../../dist/terminal/index.js';

export const FRAMEWORKS = ['claude-code', 'codex-cli'];
export const COPPICE = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Resolves with the first truthy result of `check`. */
export async function until(check, timeout = 30_000) {
  const deadline = Date.now() + timeout;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${check}`);
    await pause(10);
  }
}

/** A promise that the test resolves when it chooses. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(opened, { open });
}

export class World {
  /** Every request that reached the model, with `said`: the sender's words in its newest prompt. */
  requests = [];
  log = '';
  command = 'start';
  #rules = [];

  /** `config` may be a function of the world. Nothing starts until `start()`. */
  static async create(config = {}, env = {}, sharedModel = undefined) {
    const world = new World();
    world.root = realpathSync(mkdtempSync(join(tmpdir(), 'coppice-test-')));
    for (const name of ['home', 'workspace', 'user']) {
      world[name] = join(world.root, name);
      mkdirSync(world[name]);
    }
    world.model = sharedModel
      ? { ...sharedModel, close() {} }
      : await startModel((request) => world.#answer(request));
    world.sandbox = await prepareSandbox(world.user, world.model.url);
    const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
    world.env = { HOME: world.user, COPPICE_HOME: world.home, PATH, LANG: 'C.UTF-8', ...env };
    world.terminal = await createTerminal({ home: world.home });
    world.configure(typeof config === 'function' ? config(world) : config);
    return world;
  }

  static async start(config, env) {
    return (await World.create(config, env)).start();
  }

  configure(config) {
    this.config = {
      ...this.sandbox,
      http: { port: 0 },
      pool: { size: 0 },
      canaries: { intervalMinutes: 0 },
      ...config,
    };
    writeFileSync(join(this.home, 'config.json'), JSON.stringify(this.config));
  }

  /**
   * Scripts the model. `match` is text in the newest prompt, or a function of the request; `answer` is an answer
   * or a function of the request. The newest rule wins; the default is an echo. A fixed tool call is followed by
   * a reply that quotes its result. Returns the function that removes the rule.
   */
  when(match, answer) {
    const rule = { match: typeof match === 'function' ? match : ({ said }) => said.includes(match), answer };
    this.#rules.unshift(rule);
    return () => {
      this.#rules = this.#rules.filter((other) => other !== rule);
    };
  }

  #answer(request) {
    const seen = { ...request, said: messageIn(request.prompt) };
    this.requests.push(seen);
    if (this.requests.length > 300) this.requests.at(-301).body = '';
    const { answer } = this.#rules.find(({ match }) => match(seen)) ?? {};
    if (typeof answer === 'function') return answer(seen);
    if (seen.toolResults.length > 0 && !answer?.text && !answer?.error)
      return { text: `tool: ${seen.toolResults.at(-1)}` };
    return answer ?? { text: `echo: ${seen.said}` };
  }

  /** Resolves with the first request whose newest prompt holds `text`. */
  asked(text) {
    return until(() => this.requests.find(({ said }) => said.includes(text)));
  }

  async start() {
    const before = this.address?.pid;
    this.process = spawn(process.execPath, [COPPICE, this.command], { cwd: this.workspace, env: this.env });
    this.exited = once(this.process, 'exit');
    for (const stream of [this.process.stdout, this.process.stderr]) {
      stream.on('data', (data) => {
        this.log += data;
      });
    }
    await until(() => {
      if (this.process.exitCode !== null) throw new Error(`coppice start failed:\n${this.log}`);
      return this.address && this.address.pid !== before;
    });
    return this;
  }

  get address() {
    const file = join(this.home, 'daemon.json');
    return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
  }

  /** Stops the daemon as a service manager would. Panes stay. */
  async stop() {
    this.process?.kill('SIGTERM');
    await this.exited;
  }

  /** SIGKILL of the daemon, and of `coppice start` so that nothing brings it back. Panes stay. */
  async kill() {
    const { pid } = this.address;
    if (pid !== this.process.pid) process.kill(this.process.pid, 'SIGSTOP');
    process.kill(pid, 'SIGKILL');
    this.process.kill('SIGKILL');
    await this.exited;
  }

  async close() {
    await this.stop();
    await this.terminal.closeAll();
    await this.model.close();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  /** A POST if there is a body. */
  async http(path, body, headers = {}) {
    const { url, token } = this.address;
    const response = await fetch(url + path, {
      method: body === undefined ? 'GET' : 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    return { status: response.status, body: await response.json() };
  }

  async get(path) {
    return (await this.http(path)).body;
  }

  /** Sends a message and resolves with its ended turn. */
  async say(topic, text, options) {
    return (await this.http(`/topics/${encodeURIComponent(topic)}/messages?wait=true`, { text, ...options }))
      .body;
  }

  /** Sends a message and resolves with its id. */
  async post(topic, text, options) {
    return (await this.http(`/topics/${encodeURIComponent(topic)}/messages`, { text, ...options })).body.id;
  }

  ended(topic, id) {
    return this.get(`/topics/${encodeURIComponent(topic)}/messages/${id}?wait=true`);
  }

  messages(topic) {
    return this.get(`/topics/${encodeURIComponent(topic)}/messages`);
  }

  /** Resolves with the topic's session once it is in `state`. */
  session(topic, state) {
    return until(async () =>
      (await this.get('/sessions')).find((it) => it.topic === topic && it.state === state),
    );
  }

  /** Resolves with the node of the supervision tree that has this id, once it is in `state`. */
  actor(id, state) {
    const flatten = (node) => [node, ...node.children.flatMap(flatten)];
    return until(async () =>
      flatten(await this.get('/tree')).find((node) => node.id === id && node.state === state),
    );
  }

  approval(topic) {
    return until(async () => (await this.get('/approvals')).find((it) => it.topic === topic));
  }

  /** Resolves with an array that grows with each event on `subject`, until the daemon stops. */
  async events(subject) {
    const { url, token } = this.address;
    const headers = { authorization: `Bearer ${token}` };
    const { body } = await fetch(`${url}/events?subject=${encodeURIComponent(subject)}`, { headers });
    const events = [];
    createInterface({ input: Readable.fromWeb(body) })
      .on('line', (line) => line.startsWith('data: ') && events.push(JSON.parse(line.slice(6))))
      .on('error', () => {});
    return events;
  }

  /** Runs `coppice` to its end. */
  cli(...args) {
    const options = { cwd: this.workspace, env: this.env, maxBuffer: 1e8 };
    return promisify(execFile)(process.execPath, [COPPICE, ...args], options).then(
      (output) => ({ ...output, code: 0 }),
      ({ stdout, stderr, code }) => ({ stdout, stderr, code }),
    );
  }

  /** Runs a command on this home's own tmux server. */
  async tmux(...command) {
    const { command: tmux, args, cwd } = this.terminal.attachCommand('any');
    const flags = args.slice(0, args.indexOf('attach-session'));
    return (await promisify(execFile)(tmux, [...flags, ...command], { cwd, env: this.env })).stdout;
  }

  /** The id of the topic's pane, for `world.terminal`. */
  async pane(topic) {
    const { body } = await this.http(`/topics/${encodeURIComponent(topic)}/attach`, {});
    return body.args.at(-1).replace(/^=|:$/g, '');
  }
}
