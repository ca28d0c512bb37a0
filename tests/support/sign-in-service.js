// Stands in for both vendors' sign-in services. The CLIs are given it as their HTTPS proxy, and it answers every
// request itself, so nothing leaves loopback.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

const HOSTS = ['auth.openai.com', 'chatgpt.com', 'claude.ai', 'platform.claude.com', 'api.anthropic.com'];
const claims = { email: 'ada@example.com', 'https://api.openai.com/auth': { chatgpt_account_id: 'made-up' } };
const JWT = `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2ln`;

function makeCertificate(dir) {
  const make = (name, ...args) => {
    const key = [
      '-newkey',
      'ec',
      '-pkeyopt',
      'ec_paramgen_curve:prime256v1',
      '-nodes',
      '-keyout',
      `${name}.key`,
    ];
    execFileSync(
      'openssl',
      ['req', '-x509', ...key, '-subj', `/CN=${name}`, '-out', `${name}.pem`, ...args],
      { cwd: dir, stdio: 'pipe' },
    );
  };
  make('authority');
  make(
    'site',
    ...['-CA', 'authority.pem', '-CAkey', 'authority.key', '-addext', 'basicConstraints=CA:FALSE'],
    ...['-addext', `subjectAltName=${HOSTS.map((host) => `DNS:${host}`)}`],
  );
  return { key: readFileSync(join(dir, 'site.key')), cert: readFileSync(join(dir, 'site.pem')) };
}

/** It accepts the code `goodCode`, and a device code once `service.approved` is set. */
export async function startSignInService(dir, goodCode) {
  const service = { approved: false };
  const answer = (path, body) => {
    if (path.endsWith('/deviceauth/usercode'))
      return [200, { device_auth_id: 'd', user_code: 'ABCD-12345', interval: '1' }];
    if (path.endsWith('/deviceauth/token'))
      return service.approved
        ? [200, { authorization_code: goodCode, code_challenge: 'c', code_verifier: 'v' }]
        : [403, {}];
    if (!path.endsWith('/oauth/token')) return [404, {}];
    if (!body.includes(goodCode)) return [401, { error: 'invalid_grant' }];
    return [
      200,
      {
        id_token: JWT,
        access_token: JWT,
        refresh_token: 'made-up',
        expires_in: 3600,
        scope: 'user:inference user:profile',
      },
    ];
  };
  const site = createTlsServer(makeCertificate(dir), async (request, response) => {
    const [status, body] = answer(request.url, await text(request).catch(() => ''));
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  const proxy = createServer().on('connect', (_request, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    site.emit('connection', socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const authority = join(dir, 'authority.pem');
  return Object.assign(service, {
    env: {
      HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
      NO_PROXY: '127.0.0.1',
      NODE_EXTRA_CA_CERTS: authority,
      SSL_CERT_FILE: authority,
    },
    close: () => proxy.close(),
  });
}
