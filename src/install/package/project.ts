// Finds the repository's Node project: its folder, its package.json and its package manager.
import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { type ParseError, parse } from 'jsonc-parser';
import * as v from 'valibot';
import { listWorkingFiles } from '../../git/objects.ts';
import { type Repo, repoPath, typedPath } from '../../git/repo.ts';
import { GatesError } from '../../lib/error.ts';
import { readUserFile } from '../user-file.ts';
import type { Launcher } from '../wiring/launcher.ts';

const strings = v.optional(v.record(v.string(), v.fallback(v.string(), '')), {});
const manifestSchema = v.object({
  name: v.optional(v.string()),
  private: v.optional(v.unknown()),
  packageManager: v.optional(v.string()),
  scripts: strings,
  dependencies: strings,
  devDependencies: strings,
});

export type Manifest = v.InferOutput<typeof manifestSchema>;
export type Manager = 'npm' | 'pnpm' | 'yarn' | 'yarn-berry' | 'bun';

/** The Node project that the gates are a dev dependency of. */
export interface Project {
  /** From the root; `.` for the root itself. */
  folder: string;
  manifest: Manifest;
  manager: Manager;
}

const MANAGER_FILES: [file: string, Manager][] = [
  ['pnpm-lock.yaml', 'pnpm'],
  ['pnpm-workspace.yaml', 'pnpm'],
  ['.yarnrc.yml', 'yarn-berry'],
  ['yarn.lock', 'yarn'],
  ['bun.lock', 'bun'],
  ['bun.lockb', 'bun'],
  ['package-lock.json', 'npm'],
];
const NON_SOURCE_FOLDERS =
  /(^|\/)(\.[^/]+|node_modules|vendor|third[_-]party|docs?|examples?|tests?|testdata|fixtures?)\//;

export const manifestPath = (folder: string): string => posix.join(folder, 'package.json');

export function readManifest(repo: Repo, folder: string): Manifest | undefined {
  const path = manifestPath(folder);
  const text = readUserFile(repo, path);
  if (text === undefined) return undefined;
  // The config's parser is too strict here: npm accepts things such as a "//" comment key given twice.
  const errors: ParseError[] = [];
  const { success, output } = v.safeParse(manifestSchema, parse(text, errors, { allowTrailingComma: true }));
  if (success && errors.length === 0) return output;
  const problem = errors[0]
    ? `${path}:${text.slice(0, errors[0].offset).split('\n').length}: not valid JSON`
    : `${path} has a name, scripts or dependencies of the wrong type`;
  throw new GatesError(problem, `Correct ${path}, then run this again.`);
}

/** An earlier install's project is kept, whichever folder this runs from. */
export function findProject(repo: Repo, launcher: Launcher | undefined): Project | undefined {
  const folder = launcher ? posix.dirname(posix.dirname(launcher.home)) : chooseFolder(repo);
  return folder ? projectIn(repo, folder) : undefined;
}

export function projectIn(repo: Repo, folder: string): Project | undefined {
  const manifest = readManifest(repo, folder);
  return manifest && { folder, manifest, manager: findManager(repo, folder, manifest) };
}

export function isWorkspace(repo: Repo, folder: string): boolean {
  const { workspaces } = parse(readUserFile(repo, manifestPath(folder)) ?? '') ?? {};
  return Boolean(workspaces) || existsSync(join(repo.root, folder, 'pnpm-workspace.yaml'));
}

/** The outermost project that contains the current folder, or else the repository's only top-level project. */
function chooseFolder(repo: Repo): string | undefined {
  const segments = ['.', ...repoPath(repo, typedPath('.')).split('/')];
  const enclosing = segments
    .map((_, depth) => posix.join(...segments.slice(0, depth + 1)))
    .find((folder) => existsSync(join(repo.root, manifestPath(folder))));
  if (enclosing) return enclosing;

  const folders = listWorkingFiles(repo)
    .filter((path) => path.endsWith('/package.json') && !NON_SOURCE_FOLDERS.test(path))
    .map(posix.dirname);
  const outermost = folders.filter((folder) => !folders.some((other) => folder.startsWith(`${other}/`)));
  return outermost.length === 1 ? outermost[0] : undefined;
}

function findManager(repo: Repo, folder: string, { packageManager = '' }: Pick<Manifest, 'packageManager'>): Manager {
  const [, declared, major] = /^(npm|pnpm|yarn|bun)@(\d+)/.exec(packageManager) ?? [];
  if (declared) return declared === 'yarn' && major !== '1' ? 'yarn-berry' : (declared as Manager);
  const [file, manager = 'npm'] =
    MANAGER_FILES.find(([sign]) => [folder, '.'].some((place) => existsSync(join(repo.root, place, sign)))) ?? [];
  const lock = [folder, '.'].map((place) => join(repo.root, place, 'yarn.lock')).find((path) => existsSync(path));
  return file === 'yarn.lock' && lock && isBerryLock(lock) ? 'yarn-berry' : manager;
}

const isBerryLock = (file: string) => readFileSync(file).includes('\n__metadata:');
