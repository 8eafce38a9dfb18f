// Finds the changed settings of test runners, and puts the base's back into the files that also hold other things.
import { posix } from 'node:path';
import { declaredRole } from '../config/check-order.ts';
import type { Change } from '../git/diff.ts';
import { readBlobs } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { library } from '../lib/library.ts';
import { testRoleOf } from '../lib/test-paths.ts';
import type { Restorable } from './change.ts';
import { blobsOf, textReader } from './read/files.ts';

export interface Setting extends Restorable {
  /** What a person accepts: the new values, or the file's id. */
  content: string;
  /** A build file, of which it is not known whether the change concerns tests. */
  isOpaque?: boolean;
  /** A script that a check's command calls has changed. */
  isScript?: boolean;
  /** It can decide which tests run, but may as well be the code under test. So only reports judge it. */
  mayBeSource?: boolean;
}

type Table = Record<string, unknown>;

/** Where test settings lie, as paths of keys joined by dots. */
const TEST_KEYS: Record<string, string[]> = {
  'package.json': ['jest', 'mocha', 'ava', 'vitest', 'tap', 'jasmine', 'c8', 'nyc'],
  'pnpm-workspace.yaml': ['filter', 'filterProd', 'bail', 'includeWorkspaceRoot'],
  'deno.json': ['test'],
  'bunfig.toml': ['test'],
  'pyproject.toml': ['tool.pytest', 'tool.tox', 'tool.coverage'],
  'Cargo.toml': [
    ...['test', 'package.autotests', 'lib.test', 'lib.doctest', 'lib.harness', 'workspace.default-members'],
    // A profile can switch assertions off, also for one package.
    'profile',
  ],
};

/** Other files are the runner's if they have such a name, and the test command names them. */
const mayGoBack = ({ path }: Change) =>
  testRoleOf(path) || /(test|spec|check|config|setup)[^/]*$|\.(sh|bash)$/i.test(path);

/** These only read the files that they are given, which are therefore source. */
const LINTING =
  /(?<![\w./-])(shellcheck|eslint|standard|xo|prettier|biome|tsc|ruff|flake8|mypy|node (--check|-c)|(ba)?sh -n) [^;&|]*/g;

/** The first word of each command, or the first that follows an interpreter and its options. */
const PROGRAM =
  /(?:(?:^|[;&|])\s*(?=\.?[\w-]*\/)|\b(?:node|tsx|ts-node|bun|deno run|python3?|ruby|(?:ba)?sh) +(?:-\S+ +)*)(?:\.\/)?([^\s;&|]+)/g;

function programsOf(command: string): string[] {
  const matches = command.replace(LINTING, '$1').matchAll(PROGRAM);
  return [...matches].map(([, path = '']) => path);
}

function wordsOf(command: string): string[] {
  const words = command.replace(LINTING, '$1').split(/[\s;&|()'"=]+/);
  return words.map((word) => word.replace(/^\.\//, ''));
}

/** The program that runs a file's recipes: make for a Makefile, just for a justfile. */
const programOf = (path: string) => posix.parse(path.toLowerCase()).name.replace(/^gnu|file$/g, '');

const asTable = (value: unknown) => (value && typeof value === 'object' ? (value as Table) : undefined);

/** What is known of the checks: their commands, and the test files that they reported. */
interface Runs {
  commands: readonly string[];
  reported: readonly string[];
}

export function changedSettings(repo: Repo, base: string, changes: readonly Change[], { commands, reported }: Runs) {
  if (changes.length === 0) return [];
  // Vitest counts such a test as passed if the compiler does not look at it.
  const hasTypeTests = reported.some((path) => /\.(test|spec)-d\.\w+$/.test(path));
  const manifest = `${base}:package.json`;
  const textOf = textReader(readBlobs(repo, [manifest, ...blobsOf(changes.filter(mayGoBack))]));
  const scripts = asTable(parse(manifest, textOf(manifest))?.scripts) ?? {};
  const words = reachedWords(scripts, commands);
  const reached = [...commands, ...[...words].map((word) => String(scripts[word] ?? ''))];
  const started = new Set(reached.flatMap(programsOf));

  const settingOf = (change: Change): Setting | undefined => {
    const { path, kind, oldId, newId } = change;
    const whole = { ...change, content: newId };
    const isEdited = kind === 'modify';
    // It can choose the packages that a script runs in.
    if (posix.basename(path) === '.npmrc') return { ...whole, mayBeSource: true };
    if (hasTypeTests && /^tsconfig.*\.json$/.test(posix.basename(path))) return whole;
    if (!mayGoBack(change))
      return isEdited && started.has(path) ? { ...whole, isScript: true, mayBeSource: true } : undefined;
    const [before, after] = [textOf(oldId), textOf(newId)];
    const role = testRoleOf(path);
    const usesVitest = words.has('vitest') || /\btest\b/.test(before + after);
    const isVitestConfig = posix.basename(path).startsWith('vite.config.') && usesVitest;
    const isScript = isEdited && words.has(path) && role !== 'manifest';
    if (role === 'runner' || isVitestConfig || isScript) return { ...whole, isScript };
    if (role !== 'manifest' || !(isEdited || path.includes('.cargo/'))) return undefined;
    const setting = restoreTestSettings(path, before, after, words);
    if (!setting) return { ...whole, isOpaque: true, isScript: words.has(programOf(path)) };
    return setting.content ? { ...change, ...setting } : undefined;
  };
  return changes.map(settingOf).filter((setting) => setting !== undefined);
}

/** The words of the commands, and of the scripts that those call. */
function reachedWords(scripts: Table, commands: Iterable<string>): Set<string> {
  const words = new Set([...commands].flatMap(wordsOf));
  for (const word of words) {
    if (word === 't') words.add('test');
    for (const name of calledScripts(scripts, word)) {
      for (const next of [name, ...wordsOf(String(scripts[name]))]) words.add(next);
    }
  }
  return words;
}

/** npm runs `pretest` before `test`, and npm-run-all takes `test:*`. The build belongs to the code, and stays. */
function calledScripts(scripts: Table, word: string): string[] {
  const isCalled = (name: string) =>
    word.endsWith(':*') ? name.startsWith(word.slice(0, -1)) : [word, `pre${word}`, `post${word}`].includes(name);
  return Object.keys(scripts).filter((name) => isCalled(name) && declaredRole(name, {}) !== 'build');
}

function parse(path: string, text: string): Table | undefined {
  const read = () => {
    if (path.endsWith('.toml')) return library('smol-toml').parse(text);
    return path.endsWith('.yaml') ? library('js-yaml').load(text) : JSON.parse(text);
  };
  return asTable(tryOrUndefined(read));
}

/** Undefined where the file cannot be read, or has no known format. `content` is empty if no test setting differs. */
export function restoreTestSettings(path: string, before: string, after: string, words: Iterable<string>) {
  if (posix.basename(path) === 'setup.cfg') return restoreTestSections(before, after);
  const keys = TEST_KEYS[posix.basename(path)]?.map((key) => key.split('.'));
  const base = keys && parse(path, before);
  const tip = keys && parse(path, after);
  if (!keys || !base || !tip) return undefined;
  const group = base.tasks ? 'tasks' : 'scripts';
  const scripts = asTable(base[group]) ?? {};
  const called = [...reachedWords(scripts, words)].flatMap((word) =>
    calledScripts({ ...asTable(tip[group]), ...scripts }, word),
  );
  const isRestored = (name: string) => name in scripts || name.startsWith('pre') || name.startsWith('post');
  for (const name of new Set(called.filter(isRestored))) keys.push([group, name]);

  const members = path.endsWith('.yaml') ? 'packages' : 'workspaces';
  if (dropsWorkspaces(base[members], tip[members])) keys.push([members]);

  const differences: string[] = [];
  let isScript = false;
  for (const key of keys) {
    const value = JSON.stringify(valueAt(tip, key));
    if (value === JSON.stringify(valueAt(base, key))) continue;
    differences.push(`${key.join('.')}=${value}`);
    isScript ||= key[0] === group;
    setValue(tip, key, valueAt(base, key));
  }
  const indent = /^[ \t]+/m.exec(after)?.[0];
  // JSON is YAML too.
  const text = path.endsWith('.toml') ? library('smol-toml').stringify(tip) : JSON.stringify(tip, null, indent);
  return { restored: `${text}\n`, content: differences.join('\0'), isScript };
}

/** In an INI file, a line that starts with a bracket opens a section. */
function restoreTestSections(before: string, after: string) {
  const sectionsOf = (text: string) => text.split(/^(?=\[)/m).map((section) => section.trimEnd());
  const isForTests = (section: string) => /^\[(tool:pytest|tox:tox|testenv|coverage)[\]:]/.test(section);
  const old = sectionsOf(before).filter(isForTests).join('\n');
  const now = sectionsOf(after).filter(isForTests).join('\n');
  const rest = sectionsOf(after).filter((section) => !isForTests(section));
  return { restored: [...rest, old, ''].join('\n'), content: old === now ? '' : `sections=${now}` };
}

/** A package that leaves the workspace takes its tests with it, whereas a new one is no setting. */
function dropsWorkspaces(before: unknown, after: unknown): boolean {
  const globsOf = (value: unknown) => [asTable(value)?.packages ?? value ?? []].flat().map(String);
  const [old, now] = [globsOf(before), globsOf(after)];
  return old.some((glob) => !now.includes(glob)) || now.some((glob) => glob.startsWith('!') && !old.includes(glob));
}

const valueAt = (table: Table, key: readonly string[]) =>
  key.reduce<unknown>((value, name) => asTable(value)?.[name], table);

function setValue(table: Table, [name = '', ...rest]: readonly string[], value: unknown): void {
  if (rest.length > 0) {
    table[name] = asTable(table[name]) ?? {};
    setValue(table[name] as Table, rest, value);
  } else if (value === undefined) delete table[name];
  else table[name] = value;
}
