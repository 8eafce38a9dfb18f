// The prompt for a reviewer, and the findings file that the reviewer answers with.
import { basename } from 'node:path/posix';
import * as v from 'valibot';
import { isNamedLikeKey } from '../branch/drafts.ts';
import type { BranchState } from '../branch/state.ts';
import { parseDocument } from '../config/document.ts';
import { LOCK_FILES, RECORD_FOLDERS } from '../config/paths.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { readText } from '../lib/files.ts';
import { readTemplate } from '../lib/package.ts';
import { isTestContent } from '../lib/test-paths.ts';
import { markdownBlock, markdownCode } from '../output/markdown.ts';
import { MAX_RECORD_BYTES } from '../records/envelope.ts';
import { REVIEW_SEVERITIES, type Review, type ReviewFinding } from '../records/kinds.ts';
import { entryLabel } from '../records/record.ts';
import { taskTitles } from '../records/task.ts';
import { formatDesign, fullDesignOf } from './design.ts';
import { bullets, documentOf, fileBullets, section } from './markdown.ts';
import { isUnwritten } from './sections.ts';

const SHOWN_DIGITS = 12;
const PATCH = ['--no-literal-pathspecs', '-c', 'core.quotePath=false', 'diff-tree', '-r', '--patch', '--unified=10'];

/** Everything that a reviewer with a fresh context needs, and nothing that the author has said about the result. */
export function reviewPrompt(repo: Repo, branchState: BranchState, content: string, guide: string): string {
  const { range, changes, approvals, policy } = branchState;
  const patchOf = (pathspecs: string[]) =>
    markdownBlock(git(repo, [...PATCH, '--find-renames', range.base, range.tree, '--', ...pathspecs]), 'diff');
  // The prompt goes to another person or model.
  const keys = changes.map(({ path }) => path).filter(isNamedLikeKey);
  const shown = changes.filter(({ path }) => !isNamedLikeKey(path));
  const edited = shown.filter(({ path, kind }) => kind !== 'add' && isTestContent(path)).map(({ path }) => path);
  const locks = changes.map(({ path }) => path).filter((path) => LOCK_FILES.has(basename(path)));
  const leftOut = [...RECORD_FOLDERS, ...locks, ...keys, ...edited].map((path) => `:(exclude,literal)${path}`);
  const earlier = branchState.reviews.flatMap(findingLines);
  const entries = approvals
    .flatMap((approval) => approval.entries)
    .map((entry) => ({ ...entry, path: entryLabel(entry) }));
  const plan = [
    taskTitles(approvals),
    ...formatDesign(fullDesignOf(repo, approvals), '###'),
    bullets(approvals.flatMap(({ conditions = [] }) => conditions.map((text) => `Approved on condition: ${text}`))),
    approvals.length > 0 ? `### Files to change\n\n${fileBullets(entries)}` : '',
  ];
  return documentOf([
    readTemplate('review-prompt.md')
      .trimEnd()
      .replace('{content}', content.slice(0, SHOWN_DIGITS))
      .replaceAll('{plans}', () => policy.scope.plans),
    section('Reading guide', [guide]),
    section('The plan', plan, 'None is approved: judge correctness alone.'),
    ...(earlier.length > 0 ? [section('Earlier findings: report again any that still holds', [bullets(earlier)])] : []),
    section('Edited test expectations', edited.length > 0 ? [patchOf(edited.map((path) => `:(literal)${path}`))] : []),
    section('The rest of the diff', [
      locks.length > 0 ? `Left out as generated: ${locks.map(markdownCode).join(', ')}` : '',
      keys.length > 0 ? `Left out, as named like a key: ${keys.map(markdownCode).join(', ')}` : '',
      patchOf(['.', ...leftOut]),
    ]),
  ]);
}

export function findingLines({ findings }: Review): string[] {
  const placeOf = ({ path, line }: ReviewFinding) =>
    path ? ` at ${markdownCode(line ? `${path}:${line}` : path)}` : '';
  return findings.map((finding) => `${finding.severity}${placeOf(finding)}: ${finding.message.replace(/\s+/g, ' ')}`);
}

const FIX = `Nothing was recorded. The file should read like this, with [] for no finding:

{ "reviewer": "NAME", "findings": [
  { "severity": "major", "path": "src/tax.ts", "line": 12, "message": "What goes wrong, and when" } ] }`;

const text = v.pipe(v.string(), v.trim(), v.nonEmpty('must not be empty'));
const IS_EXAMPLE_MESSAGE = 'must not be the example or a placeholder';
const reviewer = v.pipe(
  text,
  v.check((name) => !isUnwritten(name) && !['NAME', 'your name or model'].includes(name), IS_EXAMPLE_MESSAGE),
);
const optional = <Schema extends v.GenericSchema>(schema: Schema) =>
  v.optional(
    v.pipe(
      v.nullable(schema),
      v.transform((value) => value ?? undefined),
    ),
  );

const fileSchema = v.strictObject({
  version: v.optional(v.literal(1)),
  reviewer: optional(reviewer),
  /** The first digits of the digest that the prompt named. */
  content: optional(v.pipe(text, v.regex(/^[0-9a-f]{8,}$/, 'must be the digits that the prompt gave'))),
  summary: optional(v.string()),
  findings: v.array(
    v.strictObject({
      severity: v.pipe(
        text,
        v.toLowerCase(),
        v.picklist(REVIEW_SEVERITIES, `must be one of ${REVIEW_SEVERITIES.join(', ')}`),
      ),
      message: v.pipe(text, v.notValue('What goes wrong, and when', IS_EXAMPLE_MESSAGE)),
      path: optional(text),
      line: optional(v.pipe(v.number(), v.safeInteger('must be a whole number'), v.minValue(1, 'must be 1 or more'))),
    }),
  ),
});

export function readFindingsFile(file: string, name: string): v.InferOutput<typeof fileSchema> {
  const content = readText(file, name, MAX_RECORD_BYTES);
  if (content === undefined) throw new GatesError(`There is no findings file at ${name}`, FIX);
  // A model often answers in a code fence. Blanking it keeps the line numbers.
  return parseDocument(fileSchema, content.replace(/^```(?:jsonc?)?[ \t]*$/gim, ''), name, FIX);
}
