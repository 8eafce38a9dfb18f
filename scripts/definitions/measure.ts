// Measures the changed definitions on a repository's real history. See docs/benchmarks.md.
// Usage: npx tsx scripts/definitions/measure.ts compare|plant|format ENDING AMOUNT REPOSITORY [FORMATTER...]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { altersExisting, changedDefinitions } from '../../src/definitions/changes.ts';
import { mentionedDefinitions, mentionsIn } from '../../src/definitions/mentions.ts';
import { ownerOf, TOP_LEVEL } from '../../src/definitions/names.ts';
import { outlineOf } from '../../src/definitions/outline.ts';
import { groupBy } from '../../src/lib/grouping.ts';
import { plainText } from '../../src/lib/text.ts';

const [job = '', ending = '', amount = '', repository = '', ...formatter] = process.argv.slice(2);
const ORACLES = {
  py: ['python3', 'oracle.py'],
  go: ['go', 'run', 'oracle.go'],
  java: ['java', 'Oracle.java'],
  ts: ['node', 'oracle.cjs'],
};

const run = ([program, ...args], options = {}) =>
  plainText(execFileSync(program, args, { maxBuffer: 2 ** 30, ...options }));
const git = (...args) => run(['git', '-C', repository, ...args]);
const lines = (text) => text.trim().split('\n');
const folder = mkdtempSync(join(tmpdir(), 'definitions-'));
let savedFiles = 0;

function save(text) {
  const file = join(folder, `File${savedFiles++}.${ending}`);
  writeFileSync(file, text);
  return file;
}

/** The files that the latest commits modified. */
function* modifiedFiles(commits) {
  const filter = ['--diff-filter=M', '--no-renames'];
  const pathspec = ['--', `*.${ending}`];
  for (const commit of lines(git('log', '--no-merges', `-${commits}`, '--format=%h', ...filter, '-s', ...pathspec))) {
    for (const path of lines(git('diff', '--name-only', ...filter, `${commit}^`, commit, ...pathspec)))
      yield { commit, path, before: git('show', `${commit}^:${path}`), after: git('show', `${commit}:${path}`) };
  }
}

/** Compares our names with those that follow from the language's own parser. Imports are left out on both sides. */
function compare() {
  const files = [...modifiedFiles(amount)];
  const input = files.flatMap(({ before, after }) => [save(before), save(after)]).join('\n');
  const outlines = lines(run(ORACLES[ending], { input, cwd: import.meta.dirname })).map((line) =>
    groupBy(JSON.parse(line), ([name]) => name),
  );
  const wrong = files.filter(({ commit, path, before, after }, index) => {
    const [old, now] = outlines.slice(2 * index);
    const howOf = (name) => {
      if (String(old.get(name)) === String(now.get(name))) return undefined;
      if (name === TOP_LEVEL || (old.has(name) && now.has(name))) return 'changed';
      return old.has(name) ? 'removed' : 'added';
    };
    const names = new Set([...old.keys(), ...now.keys()]);
    const differing = [...names].filter((name) => howOf(name) === 'changed' || howOf(name) !== howOf(ownerOf(name)));
    const expected = differing.filter(howOf).map((name) => `${howOf(name)} ${name}`);

    const { changes = [], unreadable } = changedDefinitions(path, before, after);
    const isImport = (name) => !names.has(name) && [before, after].some((text) => hasImport(path, text, name));
    const found = changes
      .filter(({ name }) => !isImport(name))
      .map(({ how, name }) => `${how.replace('shadows', 'added')} ${name}`);
    const missed = expected.filter((each) => !found.includes(each));
    const extra = found.filter((each) => !expected.includes(each));
    if (!unreadable && missed.length + extra.length === 0) return false;
    console.log(`${commit} ${path}: ${unreadable ?? `missed [${missed}], extra [${extra}]`}`);
    return true;
  });
  return `${files.length - wrong.length} of ${files.length} files agree, in ${amount} commits`;
}

const hasImport = (path, text, name) =>
  outlineOf(path, text).pieces?.some((each) => each.kind === 'import' && each.name === name);

const MUTATIONS = [
  [/ == /, ' != '],
  [/ != /, ' == '],
  [/ === /, ' != '],
  [/ \+ /, ' - '],
  [/ && /, ' || '],
  [/ and /, ' or '],
  [/(?<=[ (])true\b/, 'false'],
  [/(?<=[ (])[0-8](?=[,;)])/, '9'],
];

/** Changes one line of another function in a file that a real commit modified. The commit's message is the plan. */
function plant() {
  const results = [];
  for (const { commit, path, before, after } of modifiedFiles(10 * Number(amount))) {
    if (results.length >= Number(amount)) break;
    const real = changedDefinitions(path, before, after).changes;
    if (!real) continue;
    const others = outlineOf(path, after).pieces.filter(
      ({ kind, name, parts }) =>
        kind === 'definition' &&
        !parts.at(-1).without?.length &&
        !real.some((each) => `${name}.`.startsWith(`${each.name}.`)),
    );
    const plants = others.flatMap(({ name, parts }) =>
      mutationsOf(parts.at(-1).node, after).map((text) => ({ name, text })),
    );
    const planted = plants[Number.parseInt(commit, 16) % plants.length];
    if (!planted) continue;
    const changes = changedDefinitions(path, before, planted.text).changes ?? [];
    const isFound = changes.some((change) => altersExisting(change) && change.name === planted.name);
    const names = outlineOf(path, before).pieces.map(({ name }) => name);
    const mentioned = mentionedDefinitions(mentionsIn(git('log', '-1', '--format=%B', commit)), names);
    const isNamed = isFound && !mentioned.includes(planted.name);
    if (!isNamed) console.log(`${commit} ${path}: ${planted.name} ${isFound ? 'counts as mentioned' : 'was missed'}`);
    results.push({ isFound, isNamed });
  }
  const amountOf = (key) => results.filter((result) => result[key]).length;
  return `of ${results.length} planted changes, ${amountOf('isFound')} are found, and ${amountOf('isNamed')} are unmentioned`;
}

/** Lines are chosen by their text alone. One that may be a comment or lie in a docstring is passed over. */
function mutationsOf(node, text) {
  return [...node.text.matchAll(/^[ \t]+(?:if|return|while|let|const|var|\w+ :?=) [^#/\n]*$/gm)].flatMap((line) => {
    const start = node.start + line.index;
    const isInDocstring = text.slice(0, start).split('"""').length % 2 === 0;
    const mutation = MUTATIONS.find(([pattern]) => pattern.test(line[0]));
    if (!mutation || isInDocstring) return [];
    return text.slice(0, start) + line[0].replace(...mutation) + text.slice(start + line[0].length);
  });
}

/** Runs a formatter on files from all over the repository. */
function format() {
  const all = lines(git('ls-tree', '-r', '--name-only', 'HEAD')).filter((path) => path.endsWith(`.${ending}`));
  const step = Math.max(1, Math.floor(all.length / Number(amount)));
  const paths = all.filter((_, index) => index % step === 0).slice(0, Number(amount));
  const files = paths.map((path) => ({ path, before: git('show', `HEAD:${path}`) }));
  const saved = files.map(({ before }) => save(before));
  run([...formatter, ...saved]);
  const rewritten = files
    .map((file, index) => ({ ...file, after: plainText(readFileSync(saved[index])) }))
    .filter(({ before, after }) => before !== after);
  const named = rewritten.filter(({ path, before, after }) => {
    const { changes, unreadable } = changedDefinitions(path, before, after);
    if (unreadable || changes.length > 0) console.log(`${path}: ${unreadable ?? changes.map(({ name }) => name)}`);
    return unreadable || changes.length > 0;
  });
  return `${rewritten.length} of ${files.length} files were rewritten, and ${named.length} have a changed definition`;
}

try {
  console.log(
    `== ${repository} at ${git('rev-parse', '--short', 'HEAD').trim()}: ${{ compare, plant, format }[job]()}`,
  );
} finally {
  rmSync(folder, { recursive: true });
}
