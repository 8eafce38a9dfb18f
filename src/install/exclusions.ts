// Tells the repository's other tools to leave our files alone: git, formatters, packagers and pre-commit.
// Records are hashed and signed, so a formatter must skip them rather than fix them.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, posix, resolve } from 'node:path';
import { RECORD_FOLDERS } from '../config/paths.ts';
import type { Repo } from '../git/repo.ts';
import { isIgnored } from '../git/worktree.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { entriesOf, textOrEmpty, writeAtomic } from '../lib/files.ts';
import { library } from '../lib/library.ts';
import type { FileEdit } from './edit.ts';
import { append, lineEnding, nodeAt, remove, withValue } from './json-text.ts';
import type { Project } from './package/project.ts';
import { rewrite } from './user-file.ts';
import { OWN_FOLDERS } from './wiring/paths.ts';

/** Marks each line that we add, so that an uninstall removes none of the user's lines. */
const MARK = '# install-gates';

export function exclusionEdits(
  repo: Repo,
  plansFolder: string,
  project: Project | undefined,
  hasTarball: boolean,
): FileEdit[] {
  const plans = ignorePattern(plansFolder);
  const usesPrettier = usesTool(repo, /prettier|oxfmt/);
  return [
    ...addIgnoreLines(repo, '.gitignore', [plans, ...gitIgnorePatterns(repo, project, hasTarball)]),
    ...(usesPrettier ? addIgnoreLines(repo, '.prettierignore', ['/.gates']) : []),
    ...biomeEdits(repo),
    ...npmEdits(repo, project, plans),
    ...rewriteIfPresent(repo, CARGO_MANIFEST, 'keeps the gates out of the crate', withCargoExclude),
    ...rewriteIfPresent(repo, PRE_COMMIT_CONFIG, 'has pre-commit skip .gates and .husky', withPreCommitExclude),
  ];
}

/**
 * What stays behind stays hidden: plans, records, and with `keepsPackages` the node_modules that the project's other
 * dependencies need.
 */
export function exclusionRemovals(repo: Repo, keepsPackages = false): FileEdit[] {
  const why = "the gates' lines";
  const plans = hiddenPlansFolder(repo);
  const kept = [...(plans ? [ignorePattern(plans)] : []), ...(keepsPackages ? ['**/node_modules'] : [])];
  const keepsRecords = RECORD_FOLDERS.some((folder) => entriesOf(join(repo.root, folder)).length > 0);
  const npmFiles = NPM_IGNORE_FILES.filter((path) => !(keepsRecords && path.startsWith('.gates/')));
  const ignoreFiles = ['.gitignore', '.prettierignore', ROOT_NPM_IGNORE, ...npmFiles];
  return [
    ...ignoreFiles.flatMap((path) => rewriteIfPresent(repo, path, why, (text) => withoutIgnoreLines(text, kept))),
    ...BIOME_CONFIGS.flatMap((path) => rewriteIfPresent(repo, path, why, withoutBiomeIgnore)),
    { path: NESTED_BIOME_CONFIG, content: null, why: 'a setting for Biome' },
    ...(keepsRecords ? [] : rewriteIfPresent(repo, CARGO_MANIFEST, why, withoutCargoExclude)),
    ...rewriteIfPresent(repo, PRE_COMMIT_CONFIG, why, withoutPreCommitExclude),
  ];
}

/** Whether a file at the root is named for the tool, or package.json or pre-commit's config mentions it. */
export function usesTool(repo: Repo, name: RegExp): boolean {
  const configs = readdirSync(repo.root).filter((file) => !/ignore$/.test(file));
  return [
    ...configs,
    textOrEmpty(resolve(repo.root, 'package.json')),
    textOrEmpty(resolve(repo.root, PRE_COMMIT_CONFIG)),
  ].some((text) => name.test(text));
}

/** Turns markdownlint off for a file that we generate. Each upgrade rewrites it, so the team could not fix it. */
export const markdownlintFooter = (repo: Repo): string =>
  usesTool(repo, /markdownlint/) ? '\n<!-- markdownlint-disable-file -->\n' : '';

const rewriteIfPresent: typeof rewrite = (repo, path, why, change) =>
  textOrEmpty(resolve(repo.root, path)) === '' ? [] : rewrite(repo, path, why, change);

const linesOf = (text: string) => text.split(/(?<=\n)/);

// Ignore files

function gitIgnorePatterns(repo: Repo, project: Project | undefined, hasTarball: boolean): string[] {
  // What the package manager installs must not end up in the install commit.
  const installed = project?.manager === 'yarn-berry' ? '.yarn/unplugged' : 'node_modules';
  const needsIgnoring = project && !isIgnored(repo, posix.join(project.folder, installed, 'any'));
  // Hatch leaves out of an sdist what the root .gitignore names. For git, .gates/.gitignore overrides this line.
  const usesHatch = hasTarball && textOrEmpty(resolve(repo.root, 'pyproject.toml')).includes('hatchling');
  return [...(needsIgnoring ? [`**/${installed}`] : []), ...(usesHatch ? ['/.gates/*.tgz'] : [])];
}

/** The patterns have no trailing slash, so that they also match a folder that is a symbolic link. */
function addIgnoreLines(repo: Repo, path: string, patterns: readonly string[]): FileEdit[] {
  const missing = patterns.filter((pattern) => !hasIgnoreLine(repo, path, pattern));
  if (missing.length === 0) return [];
  return rewrite(repo, path, `ignores ${missing.join(' and ')}`, (text) => withIgnoreLines(text, missing));
}

const ignorePattern = (folder: string) => `/${folder.replace(/[\\*?[]/g, '\\$&')}`;

function hasIgnoreLine(repo: Repo, path: string, pattern: string): boolean {
  const bare = (line: string) => line.trim().replace(/^\/|\/$/g, '');
  return linesOf(textOrEmpty(resolve(repo.root, path)))
    .map(bare)
    .includes(bare(pattern));
}

function withIgnoreLines(text: string, patterns: readonly string[]): string {
  const added = patterns.map((line) => [MARK, line, ''].join(lineEnding(text))).join('');
  // If the file has no final newline, our lines go first: an uninstall could not tell that we had added the newline.
  return text === '' || text.endsWith('\n') ? text + added : added + text;
}

const cloneExcludes = (repo: Repo) => join(repo.commonDir, 'info/exclude');

/** A branch from before the install lacks the line in .gitignore, so the clone repeats it while .gitignore has it. */
export function excludePlansInClone(repo: Repo, plansFolder: string): void {
  const pattern = ignorePattern(plansFolder);
  const isPrivate = hasIgnoreLine(repo, '.gitignore', pattern);
  setCloneExcludes(repo, isPrivate ? [pattern] : []);
  if (isPrivate) hidePlansFromNpm(repo, plansFolder);
}

/** For a root .npmignore that is newer than the install. npm arms the clone, through `prepare`, before it packs. */
function hidePlansFromNpm(repo: Repo, plansFolder: string): void {
  const own = join(repo.root, plansFolder, '.npmignore');
  const hasRootFile = existsSync(join(repo.root, ROOT_NPM_IGNORE));
  if (!hasRootFile || hasIgnoreLine(repo, ROOT_NPM_IGNORE, ignorePattern(plansFolder))) return;
  if (existsSync(dirname(own)) && !existsSync(own)) writeAtomic(own, '*\n');
}

/** The folder that the clone's own line hides, if there is anything in it. */
export function hiddenPlansFolder(repo: Repo): string | undefined {
  const lines = linesOf(textOrEmpty(cloneExcludes(repo))).map((line) => line.trim());
  const pattern = lines.find((_, index) => lines[index - 1] === MARK);
  const folder = pattern?.slice(1).replace(/\\(.)/g, '$1');
  return folder && entriesOf(join(repo.root, folder)).length > 0 ? folder : undefined;
}

/** Plans were written to stay local, so the line stays while there are any. */
export function removeCloneExcludes(repo: Repo): void {
  if (!hiddenPlansFolder(repo)) setCloneExcludes(repo, []);
}

function setCloneExcludes(repo: Repo, patterns: readonly string[]): void {
  const file = cloneExcludes(repo);
  // Latin-1 keeps the user's bytes as they are.
  const before = existsSync(file) ? readFileSync(file, 'latin1') : '';
  const after = withIgnoreLines(
    withoutIgnoreLines(before) ?? '',
    patterns.map((pattern) => Buffer.from(pattern).toString('latin1')),
  );
  if (after !== before) writeAtomic(file, Buffer.from(after, 'latin1'));
}

/** The `kept` patterns lose only their mark, and so become the user's own. */
function withoutIgnoreLines(text: string, kept: readonly string[] = []): string | null {
  const lines = linesOf(text);
  const isOurs = (line: string, index: number) => lines[index - 1]?.trim() === MARK && !kept.includes(line.trim());
  return lines.filter((line, index) => line.trim() !== MARK && !isOurs(line, index)).join('') || null;
}

// npm, pnpm, yarn and bun

/** These go in our own folders, because an .npmignore at the root would stop npm from using .gitignore. */
const NPM_IGNORE_FILES = OWN_FOLDERS.map((folder) => `${folder}/.npmignore`);

const ROOT_NPM_IGNORE = '.npmignore';

function npmEdits(repo: Repo, project: Project | undefined, plans: string): FileEdit[] {
  const mayBePublished = project?.folder === '.' && !project.manifest.private;
  if (!mayBePublished) return [];
  const replacesGitIgnore = existsSync(join(repo.root, ROOT_NPM_IGNORE));
  return [
    ...NPM_IGNORE_FILES.flatMap((path) => addIgnoreLines(repo, path, ['*'])),
    ...(replacesGitIgnore ? addIgnoreLines(repo, ROOT_NPM_IGNORE, [plans]) : []),
  ];
}

// Biome

const BIOME_CONFIGS = ['biome.json', 'biome.jsonc'];
const NESTED_BIOME_CONFIG = '.gates/biome.json';
const BIOME_1_IGNORE = ['files', 'ignore'];
const BIOME_1_PATTERN = '.gates/**';

/** Biome 2 reads a config in a subfolder. Biome 1 has only the list in the root config. */
function biomeEdits(repo: Repo): FileEdit[] {
  const path = BIOME_CONFIGS.find((name) => existsSync(join(repo.root, name)));
  if (!path || /\.gates\b/.test(textOrEmpty(resolve(repo.root, path)))) return [];
  const why = 'has Biome skip .gates';
  const versions = ['node_modules/@biomejs/biome/package.json', 'package.json', path].map((file) =>
    textOrEmpty(resolve(repo.root, file)),
  );
  const major = /(?:@biomejs\/biome",\s*"version": *"|@biomejs\/biome": *"\D*|biomejs\.dev\/schemas\/)(\d+)/;
  if (major.exec(versions.join(''))?.[1] !== '1') {
    return [{ path: NESTED_BIOME_CONFIG, content: '{ "root": false, "files": { "includes": ["!**"] } }\n', why }];
  }
  return rewrite(repo, path, why, (text) =>
    nodeAt(text, BIOME_1_IGNORE)
      ? append(text, BIOME_1_IGNORE, undefined, BIOME_1_PATTERN)
      : withValue(text, BIOME_1_IGNORE, [BIOME_1_PATTERN]),
  );
}

function withoutBiomeIgnore(text: string): string {
  const index = nodeAt(text, BIOME_1_IGNORE)?.children?.findIndex(({ value }) => value === BIOME_1_PATTERN) ?? -1;
  if (index < 0) return text;
  const path = [...BIOME_1_IGNORE, index];
  // A list or object that holds nothing else goes too.
  while (path.length > 1 && nodeAt(text, path.slice(0, -1))?.children?.length === 1) path.pop();
  return remove(text, path);
}

// Cargo

const CARGO_MANIFEST = 'Cargo.toml';
const CARGO_ENTRIES = OWN_FOLDERS.map((folder) => `"/${folder}"`).join(', ');
/** The `[package]` table, up to the next table's header. */
const CARGO_PACKAGE_TABLE = /^\[package\](?:(?!\n[ \t]*\[)[\s\S])*\n?/m;

/** A crate holds every tracked file, unless its manifest has `include` or `exclude`. */
export function withCargoExclude(text: string): string {
  return text.replace(CARGO_PACKAGE_TABLE, (table) => {
    if (/^\s*(include\b|publish *= *false|exclude\.|exclude *= *\{)|\.gates\b/m.test(table)) return table;
    const list = /^[ \t]*exclude *= *\[(\s*)/m;
    if (list.test(table)) return table.replace(list, (start, space) => `${start}${CARGO_ENTRIES},${space || ' '}`);
    // Straight after the name, as the table's last line may be inside a multi-line string.
    return table.replace(/^[ \t]*name *=.*\r?\n/m, `$&exclude = [${CARGO_ENTRIES}] ${MARK}${lineEnding(text)}`);
  });
}

export const withoutCargoExclude = (text: string): string =>
  text
    .replace(`exclude = [${CARGO_ENTRIES}] ${MARK}${lineEnding(text)}`, '')
    .replace(/"\/\.gates",\s*"\/\.husky",\s*/, '');

// pre-commit

const PRE_COMMIT_CONFIG = '.pre-commit-config.yaml';
const PRE_COMMIT_PATTERN = '^[.](gates|husky)/';
/** The top-level key, up to where its pattern starts: after any quote, block scalar header or flags such as `(?x)`. */
const PRE_COMMIT_EXCLUDE = /^exclude:\s*(?:[|>][-+]?\s+)?["']?(?:\(\?[a-z]+\))?/m;

/** The usual hooks would refuse the packed copy for its size, and would rewrite husky's files and our records. */
export function withPreCommitExclude(text: string): string {
  if (text.includes(PRE_COMMIT_PATTERN)) return text;
  if (!PRE_COMMIT_EXCLUDE.test(text)) {
    return text.replace(/^repos:/m, (key) => `exclude: ${PRE_COMMIT_PATTERN} ${MARK}${lineEnding(text)}${key}`);
  }
  const edited = text.replace(PRE_COMMIT_EXCLUDE, (start) => `${start}${PRE_COMMIT_PATTERN}|`);
  const parsed = (yaml: string) => tryOrUndefined(() => JSON.stringify(library('js-yaml').load(yaml)));
  // In a rarer form of YAML, such as an anchor, the edit would change more than the pattern.
  return parsed(edited)?.replace(`${PRE_COMMIT_PATTERN}|`, '') === parsed(text) ? edited : text;
}

export const withoutPreCommitExclude = (text: string): string =>
  text.replace(`exclude: ${PRE_COMMIT_PATTERN} ${MARK}${lineEnding(text)}`, '').replace(`${PRE_COMMIT_PATTERN}|`, '');
