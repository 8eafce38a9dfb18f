// `git gates context`: the files, design, tests, ADRs and commands that an implementer needs for the approved plans.
import { basename, dirname } from 'node:path/posix';
import { readWorkingIndex } from '../adr/snapshot.ts';
import { isInForce } from '../adr/status.ts';
import type { BranchState } from '../branch/state.ts';
import { compileGlob, isPattern } from '../config/glob.ts';
import { foldersAbove, isExact } from '../config/path-index.ts';
import type { Config } from '../config/schema.ts';
import type { ContextJson } from '../findings/json/modes.ts';
import { Grants } from '../gates/grants.ts';
import { listWorkingFiles } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { isTestContent } from '../lib/test-paths.ts';
import { printable } from '../lib/text.ts';
import { markdownCode } from '../output/markdown.ts';
import { formatDesign, fullDesignOf } from './design.ts';
import { bullets, documentOf, fileBullets, section } from './markdown.ts';

// Japanese puts no space around a path, so the runs of ASCII are tried as well.
const PATH_LIKE = [/[\p{L}\p{N}_@.*/[\]-]+/gu, /[\w@.*/-]+/g];
const GENERIC_NAMES = new Set(['', 'index', 'main', 'mod', 'lib', 'init']);

/** A clone without the plan has the same context, but for the sections that no record holds. */
export function contextOf(repo: Repo, { approvals }: BranchState, config: Config): ContextJson {
  const entries = approvals.flatMap((approval) => approval.entries);
  const grants = new Grants(approvals);
  const existing = listWorkingFiles(repo).map((path) => path.normalize('NFC'));
  const reached = existing.filter((path) => grants.of(path).length > 0);
  const targets = new Set([...entries.filter(isExact).map(({ path }) => path), ...reached]);
  const subjects = new Set([...targets].map(subjectOf));
  const namesTarget = mentionMatcher(targets);
  return {
    files: entries.map(({ path, kind, reason }) => ({ path, kind, reason })),
    design: fullDesignOf(repo, approvals),
    tests: existing.filter((path) => isTestContent(path) && subjects.has(subjectOf(path))),
    conditions: approvals.flatMap(({ conditions = [] }) => conditions),
    adrs: readWorkingIndex(repo, config.adr.dirs)
      .records.filter(({ status, source }) => isInForce(status) && wordsOf(source.text).some(namesTarget))
      .map(({ label, path, title }) => ({ id: label, path, title })),
    commands: Object.entries(config.checks).map(([name, { run }]) => ({ name, run })),
    forbidden: approvals.flatMap(({ forbidden }) => forbidden.map(({ path }) => path)),
  };
}

export function formatContext(title: string, context: ContextJson): string {
  const { constraints, nonGoals, alternatives: _, ...specification } = context.design;
  const adrs = context.adrs.map(({ id, path, title }) => `${printable(`${id} ${title}`)} (${markdownCode(path)})`);
  const commands = context.commands.map(({ name, run }) => `${name}: ${markdownCode(run)}`);
  return documentOf([
    `# Context: ${title}`,
    section('Target files', [fileBullets(context.files)]),
    section('Specification', formatDesign(specification, '###'), 'The plan has none beyond its file list.'),
    section('Existing tests', [bullets(context.tests.map(markdownCode))], 'None is named after these files.'),
    section('Constraints', [constraints, bullets(context.conditions.map((text) => `Approved on condition: ${text}`))]),
    section('ADRs in force that name these paths', [bullets(adrs)]),
    section('Commands', [bullets([...commands, 'every check, on the files as they are: `git gates check`'])]),
    section('Out of scope', [
      nonGoals,
      bullets([...context.forbidden.map(markdownCode), 'Any file not listed above.']),
    ]),
  ]);
}

const wordsOf = (text: string) => [...new Set(PATH_LIKE.flatMap((word) => text.normalize('NFC').match(word) ?? []))];

/** What a file and its tests share: `tax` for `tax.ts`, `test_tax.py`, `TaxTest.java` and `tax/index.ts`. */
function subjectOf(path: string): string {
  const [stem = ''] = basename(path).split('.');
  const subject = stem
    .replace(/^tests?(_|$)|[_-](test|spec)$|(Tests?|Spec)$/, '')
    .replace(/[_-]/g, '')
    .toLowerCase();
  return GENERIC_NAMES.has(subject) && dirname(path) !== '.' ? subjectOf(dirname(path)) : subject || path;
}

/** Whether a word of an ADR is one of the files, the name of one, a folder above one, or a pattern for one. */
function mentionMatcher(targets: ReadonlySet<string>): (word: string) => boolean {
  const paths = [...targets];
  const names = paths.map((path) => basename(path)).filter((name) => name.includes('.'));
  const known = new Set([...paths, ...names, ...paths.flatMap(foldersAbove)]);
  return (word) => {
    const path = word.slice(0, 300).replace(/^(\.{0,2}\/)+|^\*\*(?!\/)|(?<!\/)\*\*$|\.{1,3}$/g, '');
    if (isPattern(path)) return path.includes('/') && paths.some(compileGlob(path));
    // A bare word such as "test" is prose, even where a folder has that name.
    return /[./]/.test(path) && (known.has(path) || known.has(`${path}/`));
  };
}
