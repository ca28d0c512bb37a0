// A real nats-server on loopback, a daemon, and workers that share its scripted model. Each worker reaches NATS
// through a proxy of its own, so that its link can be cut.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until, World } from './world.js';

export class NatsServer {
  dir = mkdtempSync(join(tmpdir(), 'coppice-nats-'));
  port = -1;

  constructor(config = '') {
    writeFileSync(join(this.dir, 'nats.conf'), config);
  }

  get url() {
    return `nats://127.0.0.1:${this.port}`;
  }

  async start() {
    const args = [
      '-a',
      '127.0.0.1',
      '-p',
      this.port,
      '-js',
      '-sd',
      this.dir,
      '-c',
      join(this.dir, 'nats.conf'),
    ];
    this.process = spawn('nats-server', args, { env: { PATH: `${process.env.PATH}:/usr/sbin` } });
    this.exited = once(this.process, 'exit');
    let log = '';
    this.process.stderr.on('data', (data) => {
      log += data;
    });
    await until(() => {
      if (this.process.exitCode !== null) throw new Error(log);
      return log.includes('Server is ready');
    });
    this.port = Number(/client connections on 127\.0\.0\.1:(\d+)/.exec(log)[1]);
    return this;
  }

  async kill() {
    this.process.kill('SIGKILL');
    await this.exited;
  }

  async close() {
    await this.kill();
    rmSync(this.dir, { recursive: true });
  }
}

/** While it is cut, bytes vanish and nobody is told, as when a cable is pulled. */
async function openLink(nats) {
  const sockets = new Set();
  const link = { isCut: false };
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: '127.0.0.1', port: nats.port, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on('data', (data) => link.isCut || to.write(data));
      from.on('error', () => {}).on('close', () => sockets.delete(from) && to.destroy());
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const dropAll = () => {
    for (const socket of sockets) socket.destroy();
  };
  return Object.assign(link, {
    url: `nats://127.0.0.1:${server.address().port}`,
    cut() {
      link.isCut = true;
    },
    mend() {
      dropAll();
      link.isCut = false;
    },
    close: () => server.close() && dropAll(),
  });
}

export class Cluster {
  workers = {};

  static async start({ leaseMs, ...config } = {}) {
    const cluster = new Cluster();
    cluster.nats = await new NatsServer().start();
    cluster.daemon = await World.start({
      maxSessions: 0,
      nats: { url: cluster.nats.url, leaseMs },
      ...config,
    });
    await cluster.daemon.actor('nats', 'connected');
    return cluster;
  }

  async addWorker(node, { frameworks, ...config } = {}) {
    const link = await openLink(this.nats);
    const worker = await World.create(
      { nats: { url: link.url, node, frameworks }, ...config },
      {},
      this.daemon.model,
    );
    this.workers[node] = Object.assign(worker, { link, command: 'worker' });
    await worker.start();
    await this.joined(node);
    return worker;
  }

  joined(node) {
    return until(async () => (await this.daemon.get('/workers')).some((worker) => worker.node === node));
  }

  async close() {
    for (const worker of Object.values(this.workers)) await worker.close().then(worker.link.close);
    await this.daemon.close();
    await this.nats.close();
  }
}
