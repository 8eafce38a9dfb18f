import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { assertPassed } from './assert.ts';
import { outerEnv, run } from './sandbox.ts';

const NETWORK_SETTINGS = /^(npm_config_(registry|cafile|.*proxy)|.*_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_\w+)$/i;

export const cache = join(outerEnv.XDG_CACHE_HOME ?? join(outerEnv.HOME, '.cache'), 'install-gates');

/** Lets this test file's package managers reach the registry that the outer npm uses. */
export function reachRegistry() {
  Object.assign(
    process.env,
    Object.fromEntries(Object.entries(outerEnv).filter(([name]) => NETWORK_SETTINGS.test(name))),
    {
      npm_config_userconfig: outerEnv.npm_config_userconfig ?? join(outerEnv.HOME, '.npmrc'),
      npm_config_cache: join(cache, 'npm-cache'),
      npm_config_prefer_offline: 'true',
    },
  );
}

/** Installs npm packages once for all runs, and gives their node_modules. */
export function npmTools(...specs: string[]) {
  const folder = join(cache, 'npm-tools', specs.join('+').replaceAll('/', '-'));
  if (!existsSync(folder)) {
    mkdirSync(join(cache, 'npm-tools'), { recursive: true });
    const draft = mkdtempSync(`${folder}.draft-`);
    assertPassed(run('npm', ['install', '--prefix', draft, ...specs]));
    // Another test file may have been quicker.
    if (existsSync(folder)) rmSync(draft, { recursive: true });
    else renameSync(draft, folder);
  }
  return join(folder, 'node_modules');
}

const plainPath = process.env.PATH;

/** Puts the programs of these packages, and no others from npm, on PATH. */
export function useTools(...specs: string[]) {
  process.env.PATH = [join(npmTools(...specs), '.bin'), plainPath].join(delimiter);
}
