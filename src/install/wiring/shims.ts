// husky's shims in .husky/_. They are tracked, and lead to the gates wherever git is not using the clone's own hooks.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import husky from 'husky';
import { readObjects } from '../../git/objects.ts';
import type { Repo } from '../../git/repo.ts';
import { git } from '../../git/run.ts';
import { GatesError } from '../../lib/error.ts';
import { makeTempFolder, writeAtomic } from '../../lib/files.ts';
import { hookText, isExecutable, isHuskyShim } from './other-hooks.ts';
import { SHIMS_FOLDER, shimPath, TRACKED_SHIMS } from './paths.ts';

/** Text by file name. */
export type Scripts = Map<string, string>;

export const isHook = (name: string): boolean => !['h', 'husky.sh', '.gitignore'].includes(name);

/**
 * Gets husky's shims by running it in a scratch repository. In the real one it would empty each shim before writing
 * it, and git treats an empty hook as a pass.
 */
export function huskyShims(): Scripts {
  const [folder, root] = [process.cwd(), makeTempFolder('husky')];
  const { env } = process;
  try {
    process.env = Object.fromEntries(Object.entries(env).filter(([name]) => !/^(GIT_|HUSKY$)/.test(name)));
    process.chdir(root);
    git({ root }, ['init', '--quiet', '--template=']);
    const problem = husky();
    if (problem) throw new GatesError(`husky could not set up the hooks: ${problem}`);
    return new Map(readdirSync(SHIMS_FOLDER).map((name) => [name, readFileSync(join(SHIMS_FOLDER, name), 'utf8')]));
  } finally {
    process.env = env;
    process.chdir(folder);
    rmSync(root, { recursive: true, force: true });
  }
}

/** A committed shim stays as it is, whichever husky wrote it, so that arming changes no tracked file. */
export function writeShims(repo: Repo, huskyFiles: Scripts): void {
  const shims = new Map(huskyFiles);
  // These outlast a checkout of a branch from before the install, but husky's `h` does not. Ours re-arm a moved clone.
  const untrackedHooks = [...shims.keys()].filter((name) => isHook(name) && !TRACKED_SHIMS.includes(name));
  for (const name of untrackedHooks) shims.set(name, hookText(name));
  shims.set('.gitignore', `*\n${TRACKED_SHIMS.map((name) => `!${name}\n`).join('')}`);
  const committed = readObjects(
    repo,
    TRACKED_SHIMS.map((name) => `HEAD:${shimPath(name)}`),
  );
  for (const [index, name] of TRACKED_SHIMS.entries()) {
    const text = committed[index]?.content.toString();
    if (text && !text.includes('\r') && (name === 'h' || isHuskyShim(text))) shims.set(name, text);
  }
  writeScripts(join(repo.root, SHIMS_FOLDER), shims);
}

export function writeScripts(folder: string, scripts: Scripts): void {
  for (const [name, text] of scripts) {
    const file = join(folder, name);
    if (existsSync(file) && readFileSync(file, 'utf8') === text && isExecutable(file) === isHook(name)) continue;
    writeAtomic(file, text, isHook(name) ? 0o755 : 0o644);
  }
}
