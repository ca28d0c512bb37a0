/** Units for systemd and launchd. Each stops only `coppice start`, so that tmux and its agents outlive a restart. */
import { homedir } from 'node:os';
import { join } from 'node:path';
import { Refusal } from '../policies/refusal.js';

export interface Service {
  command: string[];
  cwd: string;
  home: string;
  env: Record<string, string>;
}

export interface Unit {
  path: string;
  text: string;
  /** The commands that put it to work. */
  enable: string[];
}

export const MANAGERS = { systemd, launchd };

function systemd({ command, cwd, env }: Service): Unit {
  if (/\p{Cc}/u.test([...command, cwd, ...Object.values(env)].join('')) || /[\\ ]$/.test(cwd))
    throw new Refusal(
      'bad_path',
      'A path holds a control character or ends in a way that a unit cannot express.',
    );
  const literal = (text: string): string => text.replaceAll('%', '%%');
  const quoted = (text: string): string => `"${literal(text).replace(/["\\]/g, '\\$&')}"`;
  const [program = '', ...args] = command;
  const text = `[Unit]
Description=coppice

[Service]
ExecStart=${[program, ...args.map((arg) => arg.replaceAll('$', '$$$$'))].map(quoted).join(' ')}
WorkingDirectory=${literal(cwd)}
${Object.entries(env)
  .map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`)
  .join('\n')}
Restart=on-failure
RestartSec=5
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
  const path = join(
    process.env.XDG_CONFIG_HOME || join(homedir(), '.config'),
    'systemd/user/coppice.service',
  );
  const enable = [
    'systemctl --user daemon-reload',
    'systemctl --user enable --now coppice',
    'loginctl enable-linger',
  ];
  return { path, text, enable };
}

function launchd({ command, cwd, home, env }: Service): Unit {
  const string = (text: string): string =>
    `<string>${text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</string>`;
  const variables = Object.entries(env).map(([name, value]) => `<key>${name}</key>${string(value)}`);
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>coppice</string>
  <key>ProgramArguments</key><array>${command.map(string).join('')}</array>
  <key>WorkingDirectory</key>${string(cwd)}
  <key>EnvironmentVariables</key><dict>${variables.join('')}</dict>
  <key>StandardErrorPath</key>${string(join(home, 'service.log'))}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`;
  const path = 'Library/LaunchAgents/coppice.plist';
  return { path: join(homedir(), path), text, enable: [`launchctl bootstrap gui/$(id -u) ~/${path}`] };
}
