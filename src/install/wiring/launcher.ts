// The launcher, .husky/gates, and the places where it looks for the package.
import { existsSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Repo, repoPath } from '../../git/repo.ts';
import { GatesError } from '../../lib/error.ts';
import { installerCommand, packagePath, readTemplate } from '../../lib/package.ts';
import type { FileEdit } from '../edit.ts';
import { copyPackage, isPackage } from '../package/files.ts';
import { readUserFile } from '../user-file.ts';
import { LAUNCHER_PATH, wiringPath } from './paths.ts';

/** What differs between one repository's launcher and another's. */
export interface Launcher {
  /** Where the package manager puts the package, from the root. */
  home: string;
  /** The command that gives a clone the package. */
  fix: string;
}

export function launcherText(launcher: Launcher): string {
  return readTemplate('husky/gates').replace(
    /\{\{(home|fix)\}\}/g,
    (_, key: keyof Launcher) => `'${launcher[key].replaceAll("'", "'\\''")}'`,
  );
}

export function launcherEdit(launcher: Launcher): FileEdit {
  return { path: LAUNCHER_PATH, content: launcherText(launcher), executable: true, why: 'finds Node and the package' };
}

export function readLauncher(repo: Repo, path = LAUNCHER_PATH): Launcher | undefined {
  const text = readUserFile(repo, path);
  if (text === undefined) return undefined;
  const [home, fix] = ['home', 'fix'].map((key) =>
    new RegExp(`^gates_${key}='(.*)'\r?$`, 'm').exec(text)?.[1]?.replaceAll("'\\''", "'"),
  );
  if (home && fix) return { home, fix };
  throw new GatesError(
    `${path} is not the launcher that install-gates writes`,
    `Move it away, then run: ${installerCommand()}`,
  );
}

/** The launcher as it was when this clone was last armed. */
export const readArmedLauncher = (repo: Repo): Launcher | undefined =>
  readLauncher(repo, repoPath(repo, wiringPath(repo, 'launcher')));

/** The copies of the package that the launcher can find, in the order in which it looks. */
export function packageLocations(repo: Repo, { home }: Pick<Launcher, 'home'>): string[] {
  return [join(repo.root, home), ...inMainWorktree(repo, home), wiringPath(repo, 'package')].filter(isPackage);
}

/** Copies the running package into the git directory, where it outlasts `git clean` and another branch's install. */
export function installPrivately(repo: Repo): void {
  const folder = wiringPath(repo, 'package');
  if (!existsSync(folder) || realpathSync(folder) !== realpathSync(packagePath())) copyPackage(packagePath(), folder);
}

const inMainWorktree = ({ commonDir }: Repo, home: string) =>
  basename(commonDir) === '.git' ? [join(commonDir, '..', home)] : [];
