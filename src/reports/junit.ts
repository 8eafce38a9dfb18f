// Reads the JUnit XML files that a run wrote.
import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { compileGlob } from '../config/glob.ts';
import { debug } from '../lib/debug.ts';
import { tryOrUndefined } from '../lib/error.ts';
import type { TestRow } from './hooks/journal.ts';
import { fromRoot, type Run, type Runs, readRuns } from './runs.ts';

/** Text, comments and declarations are passed over. A tag gives its closing slash, name, attributes and own slash. */
const TOKEN =
  /[^<]+|<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<!DOCTYPE[^>]*>|<(\/?)([\w:.-]+)((?:\s+[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*'))*)\s*(\/?)>/sy;
const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };
const NOT_SEARCHED = ['.git', 'node_modules'];

/** Call it before the run, and the result after. A file that an earlier run left says nothing about this one. */
export function watchJunitFiles(root: string, glob: string): () => Runs {
  const before = findFiles(root, glob);
  return () => {
    const written = [...findFiles(root, glob)].filter(([file, stamp]) => before.get(file) !== stamp);
    if (written.length === 0) debug(`no test report: the run wrote no file that matches ${glob}`);
    const { runs, isDamaged } = readRuns(
      written.map(([file]) => file),
      (text) => parseJunit(text, root),
    );
    // Files have no order, so none is a retry of another.
    const tests = runs.flatMap((run) => run.tests);
    return { runs: runs.slice(0, 1).map((run) => ({ ...run, tests })), isDamaged };
  };
}

/** Each matching file, with the time of its last change. */
function findFiles(root: string, glob: string): Map<string, bigint | undefined> {
  const isMatch = compileGlob(glob);
  const base = glob.replace(/[*{].*/s, '').replace(/\/?[^/]*$/, '');
  const maxDepth = glob.includes('**') || glob.endsWith('/') ? Number.POSITIVE_INFINITY : glob.split('/').length;
  const below = (folder: string): string[] => {
    const entries = tryOrUndefined(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? [];
    return entries.flatMap((entry) => {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      const isSearched = entry.isDirectory() && !NOT_SEARCHED.includes(entry.name) && path.split('/').length < maxDepth;
      return isSearched ? below(path) : [path];
    });
  };
  const files = below(base)
    .filter(isMatch)
    .map((path) => join(root, path));
  return new Map(files.map((file) => [file, tryOrUndefined(() => lstatSync(file, { bigint: true }).ctimeNs)]));
}

/** Throws unless the whole text is well-formed: a file that was cut off may lack its failures. */
export function parseJunit(text: string, root: string): Run {
  const tests: TestRow[] = [];
  const open: { tag: string; file: string; test?: TestRow }[] = [];
  let hasSuite = false;
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < text.length; ) {
    const token = TOKEN.exec(text);
    if (!token) throw new Error('it is not well-formed XML');
    const [, closes, tag, attributes = '', isEmpty] = token;
    if (!tag) continue;
    if (closes) {
      if (open.pop()?.tag !== tag) throw new Error(`</${tag}> closes nothing`);
      continue;
    }
    const parent = open.at(-1);
    const file = fromRoot(root, attribute(attributes, 'file') ?? parent?.file ?? '').replace(/^\.\//, '');
    const test: TestRow | undefined =
      tag === 'testcase' ? [file, attribute(attributes, 'name') ?? '', 'passed'] : undefined;
    if (test) tests.push(test);
    if (tag === 'failure' || tag === 'error') {
      if (parent?.test) parent.test[2] = 'failed';
      else tests.push([file, attribute(attributes, 'message') ?? tag, 'failed']);
    }
    if (tag === 'skipped' && parent?.test?.[2] === 'passed') parent.test[2] = 'skipped';
    hasSuite ||= tag === 'testsuite' || tag === 'testsuites';
    if (!isEmpty) open.push({ tag, file, test });
  }
  if (open.length > 0) throw new Error('it ends too early');
  if (!hasSuite) throw new Error('it has no <testsuite>');
  return { runner: 'junit', folder: '', state: 'finished', tests };
}

function attribute(attributes: string, name: string): string | undefined {
  const pairs = [...attributes.matchAll(/([\w:.-]+)\s*=\s*(["'])(.*?)\2/gs)];
  const value = pairs.find(([, key]) => key === name)?.[3];
  return value?.replace(/&(\w+);/g, (whole, entity) => ENTITIES[entity] ?? whole);
}
