// Writes and parses the Gate-* trailers of a commit message.
import { GatesError } from '../lib/error.ts';
import { sha256 } from '../lib/hash.ts';
import { packagePath } from '../lib/package.ts';
import { runProgram } from '../lib/program.ts';
import { printable } from '../lib/text.ts';

export const EVIDENCE_KEY = 'Gate-Evidence';
/** Evidence about an earlier commit that could not be rewritten. Its `tree` says which. */
export const EARLIER_EVIDENCE_KEY = 'Gate-Evidence-For';
/** A check that was still running when the commit was made. */
export const PENDING_KEY = 'Gate-Pending';
export const PLAN_KEY = 'Gate-Plan';

const TREE_DIGITS = 16;
const DIGEST_DIGITS = 12;
const DIGEST = /^sha256:[0-9a-f]{12}$/;
const MAX_COLUMNS = 100;
const MAX_READ_LENGTH = 65_536;

export type How = 'ran' | 'copy' | 'reused';
export type EvidenceState = 'passed' | 'failed' | 'stale' | 'malformed';

/** What a trailer says. */
export interface Evidence {
  check: string;
  exit: number;
  /** The first digits of the tree's id. */
  tree: string;
  /** How many tests passed, where the runner said. */
  tests?: number;
  skipped?: number;
  ms?: number;
  how?: string;
  /** The command, or `sha256:` and the first digits of its digest. */
  cmd?: string;
}

/** One run of a check, as far as a trailer records it. */
export interface Run {
  name: string;
  command: string;
  exit: number;
  ms: number;
  how: How;
  /** What each test runner counted. */
  report?: readonly { totals: { passed: number; skipped: number } }[];
}

export function evidenceTrailer(
  { name, command, exit, ms, how, report }: Run,
  tree: string,
  key = EVIDENCE_KEY,
): string {
  const sum = (count: 'passed' | 'skipped') => report?.reduce((total, { totals }) => total + totals[count], 0);
  const evidence = { check: name, exit, tree, tests: sum('passed'), skipped: sum('skipped'), ms, how, cmd: command };
  return formatEvidence(evidence, key);
}

/** The fullest form that fits commitlint's limit for a line. The counts outlast `ms` and `how`, and git unfolds a trailer. */
export function formatEvidence(evidence: Evidence, key = EVIDENCE_KEY): string {
  const { check, exit, tree, cmd: command } = evidence;
  const field = (name: string, value: unknown) => (value === undefined ? '' : ` ${name}=${value}`);
  const start = `${key}: ${check} exit=${exit} tree=${tree.slice(0, TREE_DIGITS)}`;
  const counts = field('tests', evidence.tests) + field('skipped', evidence.skipped || undefined);
  const ms = field('ms', evidence.ms);
  const how = field('how', evidence.how);
  const isDigest = command === undefined || DIGEST.test(command);
  const readable = field('cmd', isDigest ? command : printable(JSON.stringify(command)));
  const digest = isDigest ? readable : field('cmd', digestOf(command));
  const cmd = readable.length < digest.length ? readable : digest;
  const endings = [ms + how + readable, ms + how + cmd, how + cmd, cmd];
  const fitting = endings.map((ending) => start + counts + ending).find((line) => line.length <= MAX_COLUMNS);
  // bin/trailers.awk knows the second line by its first two fields.
  return fitting ?? `${start}\n ms=${evidence.ms ?? 0}${how || ' how=reused'}${counts}${cmd}`;
}

export const pendingTrailer = (name: string, tree: string): string =>
  `${PENDING_KEY}: ${name} tree=${tree.slice(0, TREE_DIGITS)}`;

/** The check that a `Gate-Pending` value names, unless it is about another tree, as after a rebase. */
export function pendingCheck(value: string, tree: string): string | undefined {
  const [name, ...fields] = value.trim().split(/\s+/);
  return fields.includes(`tree=${tree.slice(0, TREE_DIGITS)}`) ? name : undefined;
}

export const planTrailer = (id: string): string => `${PLAN_KEY}: ${id}`;

/** Reads the text after `Gate-Evidence:`. Undefined means malformed. */
export function parseEvidence(value: string): Evidence | undefined {
  if (value.length > MAX_READ_LENGTH) return undefined;
  const text = value.trim();
  const check = /^[A-Za-z0-9][\w.:-]*/.exec(text)?.[0];
  const fields = check && readFields(text, check.length);
  if (!fields) return undefined;
  const exit = fields.get('exit') ?? '';
  const tree = fields.get('tree') ?? '';
  const hasNumbers = ['ms', 'tests', 'skipped'].every((name) => /^\d{1,15}$/.test(fields.get(name) ?? '0'));
  if (!/^\d{1,3}$/.test(exit) || !/^[0-9a-f]{16,64}$/.test(tree) || !hasNumbers) return undefined;
  const number = (name: string) => (fields.has(name) ? Number(fields.get(name)) : undefined);
  return {
    check,
    exit: Number(exit),
    tree,
    tests: number('tests'),
    skipped: number('skipped'),
    ms: number('ms'),
    how: fields.get('how'),
    cmd: fields.get('cmd'),
  };
}

/** `tree` is the whole id of the commit's own tree. */
export function evidenceState(evidence: Evidence | undefined, tree: string): EvidenceState {
  if (!evidence) return 'malformed';
  if (!tree.startsWith(evidence.tree)) return 'stale';
  return evidence.exit === 0 ? 'passed' : 'failed';
}

export function namesCommand({ cmd }: Partial<Evidence>, command: string): boolean {
  return cmd === command || cmd === digestOf(command);
}

/** Whether a trailer's value records this outcome of this command on this tree, however long it took. */
export function recordsRun(value: string, { name, command, exit }: Run, tree: string): boolean {
  const evidence = parseEvidence(value);
  if (evidence?.check !== name) return false;
  return evidence.exit === exit && tree.startsWith(evidence.tree) && namesCommand(evidence, command);
}

export function digestOf(command: string): string {
  return `sha256:${sha256(command).slice(0, DIGEST_DIGITS)}`;
}

const FIELD = /[ \t]+([\w-]+)=("[^"\\]*(?:\\.[^"\\]*)*"|[^\s"]*)/y;

/** A key given twice could be read two ways, so it is refused. */
function readFields(text: string, start: number): Map<string, string> | undefined {
  const fields = new Map<string, string>();
  for (FIELD.lastIndex = start; FIELD.lastIndex < text.length; ) {
    const [, key, value = ''] = FIELD.exec(text) ?? [];
    if (key === undefined || fields.has(key)) return undefined;
    try {
      fields.set(key, value.startsWith('"') ? JSON.parse(value) : value);
    } catch {
      return undefined;
    }
  }
  return fields;
}

export const withoutEarlierEvidence = (message: string): string =>
  message.replace(new RegExp(`^${EARLIER_EVIDENCE_KEY}: .*\n?( ms=.*\n?)?`, 'gm'), '');

/** A message with these as its only Gate-Evidence and Gate-Plan trailers, by the same program that commit-msg runs. */
export function replaceTrailers(message: string, trailers: readonly string[]): string {
  const { status, stdout, output } = runProgram('awk', ['-f', packagePath('bin/trailers.awk')], {
    input: message,
    env: {
      PATH: process.env.PATH,
      LC_ALL: 'C',
      GATES_TRAILERS: trailers.map((line) => `${line}\n`).join(''),
      GATES_SETTINGS: 'commit.cleanup verbatim',
    },
  });
  if (status === 0) return stdout;
  throw new GatesError(`awk could not write the trailers: ${output}`, 'Put awk on PATH, then run the command again.');
}
