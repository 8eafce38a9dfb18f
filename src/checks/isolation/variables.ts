// Points a check's environment variables at the folder under test, so that no other checkout's code or build is used.

import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import type { Repo } from '../../git/repo.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { textOrEmpty } from '../../lib/files.ts';
import { sha256 } from '../../lib/hash.ts';
import { library } from '../../lib/library.ts';
import { copyEnvironment, inFolder, isWithin, realPath, withSlashes } from '../../lib/platform.ts';
import { isInNodeModules } from '../packages/installs.ts';
import { type Checkouts, foldersUpFrom } from './checkouts.ts';

/** Search paths for code. These never keep an entry in another checkout, even where the folder has no such place. */
const CODE_PATHS = ['NODE_PATH', 'PYTHONPATH', 'MYPYPATH', 'RUBYLIB', 'PERL5LIB', 'CLASSPATH'];
/** These say where the user is, or are dealt with below. */
const NOT_RELOCATED = /^(HOME|USERPROFILE|TMPDIR|TE?MP|OLDPWD|_|GOWORK|GIT_.*|XDG_.*|CARGO_.*_DIR)$/;

const IN_A_COPY = {
  // pnpm would take the moved node_modules for an outdated one and install again.
  pnpm_config_verify_deps_before_run: 'false',
  // A daemon would outlive the check, and watch a folder that the next run rewrites.
  NX_DAEMON: 'false',
};

export interface CheckLocation {
  repo: Repo;
  checkouts: Checkouts;
  /** Where the check runs: the working tree or a copy. */
  folder: string;
  /** A folder for files that last as long as the run. */
  scratch: string;
  /** Virtual environments that were copied, by their original path. */
  venvs?: ReadonlyMap<string, string>;
}

export function variablesFor(location: CheckLocation): NodeJS.ProcessEnv {
  const env = copyEnvironment();
  for (const [name, value] of Object.entries(env)) {
    if (!value || !withSlashes(value).includes('/') || NOT_RELOCATED.test(name)) continue;
    const entries = value.split(delimiter);
    env[name] = entries.flatMap((entry) => relocateEntry(location, name, entry)).join(delimiter);
  }
  return {
    ...env,
    ...(location.folder === location.repo.root ? {} : IN_A_COPY),
    ...cargoVariables(location),
    ...goVariables(location),
  };
}

function relocateEntry({ repo, checkouts, folder, venvs }: CheckLocation, name: string, entry: string): string[] {
  const isCodePath = CODE_PATHS.includes(name);
  const path = isCodePath && entry.startsWith('..') ? resolve(repo.root, entry) : entry;
  if (!isAbsolute(path)) return [entry];
  for (const [venv, copy] of venvs ?? []) if (isWithin(venv, path)) return [copy + path.slice(venv.length)];
  const moved = checkouts.relocate(path, folder);
  if (moved === path) return [path];
  // A program that only the other checkout has, such as an inherited node_modules/.bin, stays within reach.
  if (name === 'PATH') return [moved, path];
  return existsSync(moved) || (isCodePath && !isInNodeModules(path)) ? [moved] : [path];
}

/**
 * Cargo decides by file times whether a build is current, and does not notice that it came from another checkout.
 * So where the build folder is shared, each folder under test gets one of its own.
 */
function cargoVariables({ repo, folder }: CheckLocation): NodeJS.ProcessEnv {
  const { CARGO_TARGET_DIR, CARGO_BUILD_TARGET_DIR, CARGO_BUILD_BUILD_DIR } = process.env;
  const configured = CARGO_TARGET_DIR || CARGO_BUILD_TARGET_DIR || CARGO_BUILD_BUILD_DIR;
  const shared = configured ? resolve(repo.root, configured) : sharedCargoFolder(repo.root);
  if (!shared) return {};
  const id = sha256(folder).slice(0, 8);
  // Inside the shared folder, `cargo clean` still removes it. A copy's build goes when the copy does.
  const own = folder === repo.root ? join(shared.replace(/\{.*/, ''), `gates-${id}`) : join(folder, 'target');
  return { CARGO_TARGET_DIR: own, CARGO_BUILD_BUILD_DIR: own };
}

/** The build folder that Cargo's config or a link gives, if it lies outside the worktree or has an absolute path. */
function sharedCargoFolder(root: string): string | undefined {
  const homes = [
    ...foldersUpFrom(root).map((folder) => inFolder(folder, '.cargo')),
    process.env.CARGO_HOME ?? join(homedir(), '.cargo'),
  ];
  const files = homes.flatMap((home) => [inFolder(home, 'config.toml'), inFolder(home, 'config')]).filter(existsSync);
  for (const file of files) {
    const settings = tryOrUndefined(() => library('smol-toml').parse(textOrEmpty(file)));
    const build = settings?.build as Record<string, unknown> | undefined;
    const value = build?.['target-dir'] ?? build?.['build-dir'];
    if (typeof value !== 'string') continue;
    const path = resolve(dirname(file), '..', value.replace('{cargo-cache-home}', homes.at(-1) ?? ''));
    return isAbsolute(value) || !isWithin(root, realPath(path)) ? path : undefined;
  }
  const linked = realPath(join(root, 'target'));
  return isWithin(root, linked) ? undefined : linked;
}

/** A go.work that is not part of the tree lists modules by path. The check gets one that lists the tested folder's. */
function goVariables({ repo, checkouts, folder, scratch }: CheckLocation): NodeJS.ProcessEnv {
  const { GOWORK } = process.env;
  if (GOWORK === 'off' || (!GOWORK && existsSync(join(folder, 'go.work')))) return {};
  const candidates = GOWORK ? [GOWORK] : foldersUpFrom(repo.root).map((parent) => inFolder(parent, 'go.work'));
  const file = candidates.find(existsSync);
  if (!file) return {};
  const seen = new Set<string>();
  let isChanged = false;
  const lines = readFileSync(file, 'utf8')
    .split('\n')
    .flatMap((line) => {
      const [, before = '', path] = /^(\s*(?:use\s+)?|.*=>\s*)("[^"]+"|[^\s()]+)\s*(?:\/\/.*)?$/.exec(line) ?? [];
      if (!path || path.startsWith('//')) return line;
      const original = resolve(dirname(file), path.replaceAll('"', ''));
      const moved = checkouts.relocate(original, folder);
      isChanged ||= moved !== original;
      if (before.includes('=>')) return before + JSON.stringify(moved);
      if (seen.has(moved) || !existsSync(moved)) return [];
      seen.add(moved);
      return before + JSON.stringify(moved);
    });
  if (!isChanged) return {};
  const own = join(scratch, 'go.work');
  writeFileSync(own, lines.join('\n'));
  if (existsSync(`${file}.sum`)) copyFileSync(`${file}.sum`, `${own}.sum`);
  return { GOWORK: own };
}
