// A throwaway Gitea on loopback, with people, tokens and a client for its API.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as assert from 'uvu/assert';
import { findProgram } from '../../src/lib/program.ts';

/** The test has a network of its own, so the port is free. */
const PORT = 3000;
export const GITEA_URL = `http://127.0.0.1:${PORT}`;
const NOBODY = 65534;

function settings(folder: string, user: string) {
  const off = ['cron.update_checker', 'mailer', 'federation', 'mirror', 'actions'].map((name) => [
    name,
    { ENABLED: false },
  ]);
  const sections = {
    server: { HTTP_ADDR: '127.0.0.1', HTTP_PORT: PORT, ROOT_URL: GITEA_URL, DISABLE_SSH: true, OFFLINE_MODE: true },
    database: { DB_TYPE: 'sqlite3', PATH: join(folder, 'data.db'), SQLITE_TIMEOUT: 20_000 },
    repository: { ROOT: join(folder, 'repositories') },
    security: { INSTALL_LOCK: true },
    picture: { DISABLE_GRAVATAR: true, ENABLE_FEDERATED_AVATAR: false },
    log: { LEVEL: 'Error' },
    ...Object.fromEntries(off),
  };
  const lines = Object.entries(sections).flatMap(([name, keys]) => [
    `[${name}]`,
    ...Object.entries(keys).map(([key, value]) => `${key} = ${value}`),
  ]);
  return [`RUN_USER = ${user}`, ...lines, ''].join('\n');
}

/** Polls, because Gitea updates pull requests in the background. */
export async function eventually<Value>(what: string, attempt: () => Promise<Value>): Promise<Value> {
  for (let tries = 0; tries < 400; tries++) {
    const value = await attempt();
    if (value) return value;
    await sleep(200);
  }
  throw new Error(`gave up waiting until ${what}`);
}

export async function startGitea(people: string[]) {
  // Gitea refuses root, and the user that it then runs as can reach neither the sandbox nor root's programs.
  const folder = mkdtempSync('/tmp/gates-gitea-');
  const isRoot = userInfo().uid === 0;
  const user = isRoot ? 'nobody' : userInfo().username;
  const program = join(folder, 'gitea');
  const config = join(folder, 'app.ini');
  copyFileSync(findProgram('gitea'), program);
  writeFileSync(config, settings(folder, user));
  if (isRoot) for (const path of [folder, config]) chownSync(path, NOBODY, NOBODY);
  const env = { PATH: process.env.PATH, HOME: folder, USER: user, GITEA_WORK_DIR: folder };
  const asServer = { cwd: folder, env, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };

  function runAsServer(file: string, args: string[], cwd = folder) {
    const { status, stdout, stderr } = spawnSync(file, args, { ...asServer, cwd, encoding: 'utf8' });
    assert.is(status, 0, stdout + stderr);
    return stdout;
  }
  const admin = (...args: string[]) => runAsServer(program, ['--config', config, ...args]);
  const newToken = (login: string, scopes: string) =>
    /[0-9a-f]{40}/.exec(
      admin('admin', 'user', 'generate-access-token', '-u', login, '-t', scopes, '--scopes', scopes),
    )[0];

  admin('migrate');
  const tokens = {};
  for (const login of people) {
    const account = ['--username', login, '--email', `${login}@example.test`, '--random-password'];
    admin('admin', 'user', 'create', ...account, '--must-change-password=false');
    tokens[login] = newToken(login, 'all');
  }
  const server = spawn(program, ['--config', config, 'web'], { ...asServer, stdio: 'ignore' });
  process.on('exit', () => {
    server.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  await eventually('Gitea answers', () => fetch(`${GITEA_URL}/api/healthz`).catch(() => undefined));

  async function tryCall(login: string, request: string, body?: object) {
    const [method, path] = request.split(' ');
    // A kept connection would time out while a job runs.
    const headers = {
      authorization: `token ${tokens[login]}`,
      'content-type': 'application/json',
      connection: 'close',
    };
    const response = await fetch(`${GITEA_URL}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    return { ok: response.ok, status: response.status, text: await response.text() };
  }

  return {
    folder,
    tokens,
    admin,
    newToken,
    runAsServer,
    tryCall,
    async call(login: string, request: string, body?: object) {
      const { ok, status, text } = await tryCall(login, request, body);
      assert.ok(ok, `${request}: ${status} ${text}`);
      return text ? JSON.parse(text) : undefined;
    },
    urlFor: (login: string, repository: string) =>
      `http://${login}:${tokens[login]}@127.0.0.1:${PORT}/${repository}.git`,
    async stop() {
      server.kill('SIGKILL');
      await once(server, 'exit');
    },
  };
}
