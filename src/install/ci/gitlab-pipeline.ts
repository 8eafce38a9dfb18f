// Adds our job's `include` to a .gitlab-ci.yml, and removes it, keeping the file's comments and layout.
import { isDeepStrictEqual } from 'node:util';
import { GITLAB_JOB_PATH } from '../../config/paths.ts';
import { GatesError } from '../../lib/error.ts';
import { library } from '../../lib/library.ts';

export const PIPELINE_PATH = '.gitlab-ci.yml';

const ITEM = `local: ${GITLAB_JOB_PATH}`;
const INCLUDE_KEY = /^["']?include["']?[ \t]*:[ \t]*/gm;

type Pipeline = Record<string, unknown>;

/** Picks a stage for our job. It must exist, and cannot be .pre or .post, since those alone start no pipeline. */
export function stageFor(text: string): string {
  const stages = [parse(text).stages ?? []].flat(2).map(String);
  return stages.includes('test') ? 'test' : (stages.find((stage) => !/^\.(pre|post)$/.test(stage)) ?? 'test');
}

export interface WorkflowRule {
  if?: string;
  when?: string;
  changes?: unknown;
  exists?: unknown;
}

/** The rules that decide whether there is a pipeline at all. GitLab applies them before any job's own. */
export function workflowRules(text: string): WorkflowRule[] | undefined {
  const { workflow } = parse(text);
  if (!(workflow instanceof Object && 'rules' in workflow)) return undefined;
  const isReadable = (rule: unknown) => rule instanceof Object && (!('if' in rule) || typeof rule.if === 'string');
  return [workflow.rules].flat(2).filter(isReadable) as WorkflowRule[];
}

/** Edits the text, then parses the result to confirm that nothing but the include has changed. */
export function withInclude(text: string): string {
  const before = parse(text);
  if (includesOf(before).some(isOurs)) return text;
  if ('gates' in before) {
    throw new GatesError(`${PIPELINE_PATH} has a job called gates already`, 'Rename it, then run this again.');
  }
  const edited = inLineEndingsOf(text, addInclude);
  if (differsOnlyInOurs(edited, before, 1)) return edited;
  throw new GatesError(
    `The include list of ${PIPELINE_PATH} has a form that cannot be edited safely`,
    `Add "- ${ITEM}" to it, then run this again.`,
  );
}

/** Removes our include. Null if the file is then empty. */
export function withoutInclude(text: string): string | null {
  if (!text.includes(GITLAB_JOB_PATH)) return text || null;
  const before = parse(text);
  const path = `["']?/?${GITLAB_JOB_PATH.replaceAll('.', '\\.')}["']?`;
  const item = ` *- +(local: +)?${path}( +#.*)?(\\n|$)`;
  const forms = [`(^\\n)?^include:\\n${item}`, `^${item}`, `\\{ ${ITEM} \\}(, )?`, `^include: +${path}\\n?`];
  const edited = forms
    .map((form) => inLineEndingsOf(text, (plain) => plain.replace(new RegExp(form, 'm'), '')))
    .find((candidate) => differsOnlyInOurs(candidate, before, 0));
  if (edited !== undefined) return edited || null;
  throw new GatesError(
    `${PIPELINE_PATH} includes ${GITLAB_JOB_PATH} in a form that cannot be edited safely`,
    'Take that include out, then run this again.',
  );
}

function addInclude(text: string): string {
  const key = [...text.matchAll(INCLUDE_KEY)].at(-1);
  if (!key) {
    const gap = text === '' ? '' : text.endsWith('\n') ? '\n' : '\n\n';
    return `${text}${gap}include:\n  - ${ITEM}\n`;
  }
  const head = text.slice(0, key.index + key[0].length);
  const [line = '', ...below] = text.slice(head.length).split('\n');
  if (line.startsWith('['))
    return `${head}[{ ${ITEM} }${line.startsWith('[]') ? '' : ', '}${text.slice(head.length + 1)}`;
  if (/^[^#&]/.test(line)) return [head.trimEnd(), `  - ${ITEM}`, `  - ${line}`, ...below].join('\n');

  const first = below.findIndex((next) => /^\s*[^\s#]/.test(next));
  const [, indent = '', dash] = /^( *)(-\s|-$)?/.exec(below[first] ?? '') ?? [];
  if (dash || !indent) return [head + line, `${dash ? indent : '  '}- ${ITEM}`, ...below].join('\n');
  // One include, written as a mapping, becomes the second item of a list.
  const end = below.findIndex((next) => /^[^\s#]/.test(next));
  const shifted = below.map((next, index) => {
    if (index === first) return `${indent}- ${next.trimStart()}`;
    return index > first && (end < 0 || index < end) && next.startsWith(' ') ? `  ${next}` : next;
  });
  return [head + line, `${indent}- ${ITEM}`, ...shifted].join('\n');
}

export function inLineEndingsOf(text: string, change: (text: string) => string): string {
  return text.includes('\r\n') ? change(text.replaceAll('\r\n', '\n')).replaceAll('\n', '\r\n') : change(text);
}

/** Whether `text` has `ours` includes of our job, and is otherwise the same pipeline as `before`. */
function differsOnlyInOurs(text: string, before: Pipeline, ours: number): boolean {
  const theirs = (pipeline: Pipeline) => ({
    ...pipeline,
    include: includesOf(pipeline).filter((item) => !isOurs(item)),
  });
  try {
    const after = parse(text);
    return includesOf(after).filter(isOurs).length === ours && isDeepStrictEqual(theirs(after), theirs(before));
  } catch {
    return false;
  }
}

const includesOf = ({ include }: Pipeline): unknown[] => [include || []].flat();

function isOurs(item: unknown): boolean {
  const path = item instanceof Object && 'local' in item ? item.local : item;
  return path === GITLAB_JOB_PATH || path === `/${GITLAB_JOB_PATH}`;
}

/** The last document: a header with `spec:` may come before it. */
function parse(text: string): Pipeline {
  const { loadAll, FAILSAFE_SCHEMA, defineSequenceTag } = library('js-yaml');
  const reference = defineSequenceTag<unknown[]>('!reference', {
    create: () => [],
    addItem: (list, item) => void list.push(item),
    identify: () => false,
  });
  const unreadable = (why: string) =>
    new GatesError(`${PIPELINE_PATH} is not a pipeline: ${why}`, 'Correct it, then run this again.');
  let pipeline: unknown;
  try {
    // GitLab accepts repeated keys, and the `json` option allows them.
    pipeline = loadAll(text, { schema: FAILSAFE_SCHEMA.withTags(reference), json: true }).at(-1) || {};
  } catch (error) {
    throw unreadable(String(error instanceof Error ? error.message : error).split('\n')[0] ?? '');
  }
  if (typeof pipeline !== 'object' || Array.isArray(pipeline)) throw unreadable('it holds no keys');
  return pipeline as Pipeline;
}
