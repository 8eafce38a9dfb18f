// Turns check results into the line and the findings that the user reads.
import { CONFIG_PATH } from '../config/paths.ts';
import type { CodeWith, Finding } from '../findings/finding.ts';
import { count, listSome, shellQuote } from '../lib/text.ts';
import { duration } from '../output/progress.ts';
import { marks } from '../output/terminal.ts';
import { type TestReport, totalsOf } from '../reports/report.ts';
import type { CheckResult, MissingFiles, NoResultReason, ProvenResult } from './result.ts';

const SIGPIPE_EXIT = 141;
const NOT_FOUND_EXIT = 127;
const SHOWN_FAILURES = 10;
const MAX_NAME_LENGTH = 200;
const CODES: Partial<Record<NoResultReason['kind'], CodeWith<'block'>>> = {
  changed: 'evidence/stale',
  masked: 'evidence/masked',
  'cut-short': 'evidence/cut-short',
  'no-tests': 'evidence/no-tests',
};

/** One line for all the checks that passed, or nothing where none did. */
export function passLine(results: readonly CheckResult[]): string | undefined {
  const passes = results.flatMap((result) =>
    result.state === 'passed'
      ? `${result.name} passed (${[countWords(result.report), howLong(result)].filter(Boolean).join(', ')})`
      : [],
  );
  return passes.length > 0 ? `${marks.pass} ${passes.join(', ')}` : undefined;
}

/** One line for the checks that `onlyIfChanged` left out, or nothing. */
export function skipLine(names: readonly string[]): string | undefined {
  if (names.length === 0) return undefined;
  return `${marks.note} ${names.join(', ')} skipped: nothing that ${names.length > 1 ? 'they depend' : 'it depends'} on has changed`;
}

/** As in "583 tests, 2 skipped". */
export function countWords(report: TestReport | undefined): string | undefined {
  if (!report) return undefined;
  const { passed, skipped } = totalsOf(report);
  const unit = report.every(({ grain }) => grain === 'package') ? 'package' : 'test';
  return count(passed, unit) + (skipped > 0 ? `, ${skipped} skipped` : '');
}

function howLong({ how, ms }: ProvenResult): string {
  if (how === 'reused') return 'same content as before';
  return how === 'copy' ? `${duration(ms)}, in a copy` : duration(ms);
}

/** A block for a check that did not pass, with the end of its log. */
export function resultFindings(result: CheckResult): Finding[] {
  if (result.state === 'passed') return [];
  const output = [
    result.tail,
    ...describeFailures(result),
    result.log && `Full log: ${result.log}`,
    ...describeMissing(result.missingFiles),
  ];
  if (result.state === 'unproven') {
    const { kind, why, fix } = result.reason;
    const code = CODES[kind] ?? 'evidence/missing';
    return [{ code, severity: 'block', message: `${result.name} has no evidence: ${why}`, detail: lines(output), fix }];
  }
  const { name, command, exit, ms, how, timedOut, missingFiles } = result;
  const ending = timedOut ? `timed out after ${duration(ms)} (exit ${exit})` : `failed with exit ${exit}`;
  // `git gates check` tests the working tree, so its pass says nothing about a commit that differs from it.
  const lead = lacksUncommittedWork(missingFiles)
    ? 'To see whether it passes with those files'
    : 'Fix the failure, then confirm it';
  return [
    {
      code: 'evidence/failed',
      severity: 'block',
      message: `${name} ${ending}${how === 'copy' ? ' in a copy' : ''}: ${command}`,
      detail: lines(output),
      fix: lines([hintFor(result), `${lead}: git gates check ${shellQuote(name)}`]),
    },
  ];
}

/** The end of a log may name no test, as when a coverage table follows them. */
function describeFailures({ report = [], tail = '' }: CheckResult): string[] {
  const failures = report.flatMap((run) => run.failures);
  if (failures.every(({ name }) => tail.includes(name))) return [];
  const shown = failures.slice(0, SHOWN_FAILURES).map(({ name, file }) => {
    const place = file && !name.includes(file) ? ` (${file})` : '';
    return `Failed: ${name.slice(0, MAX_NAME_LENGTH)}${place}`;
  });
  const leftOut = failures.length - shown.length;
  return leftOut > 0 ? [...shown, `… and ${leftOut} more`] : shown;
}

function describeMissing(missingFiles: MissingFiles | undefined): string[] {
  if (!missingFiles) return [];
  const { untracked, changed, ignored } = missingFiles;
  const labelled = {
    'these untracked files': untracked,
    "the working tree's edits to": changed,
    'these ignored files': ignored,
  };
  return Object.entries(labelled).flatMap(([label, paths]) =>
    paths.length > 0 ? `The copy lacked ${label}: ${listSome(paths)}` : [],
  );
}

const lacksUncommittedWork = (missing?: MissingFiles): boolean =>
  Boolean(missing?.untracked.length || missing?.changed.length);

function hintFor({ name, exit, timedOut, missingFiles }: ProvenResult): string | undefined {
  if (timedOut) return `If it only needs longer, raise checks.${name}.timeout in ${CONFIG_PATH}.`;
  if (lacksUncommittedWork(missingFiles)) return 'Fix the failure, or git add a file that the copy lacked, and commit.';
  if (exit === NOT_FOUND_EXIT)
    return [
      "Exit 127 means that a command was not found. A new clone or worktree needs the project's dependencies installed.",
      `If the command is wrong, correct checks.${name}.run in ${CONFIG_PATH}.`,
    ].join('\n');
  if (exit === SIGPIPE_EXIT)
    return 'Exit 141 means that a reader such as head or grep -q closed its pipe early: write to a file first.';
  return undefined;
}

const lines = (parts: readonly (string | undefined)[]): string | undefined =>
  parts.filter(Boolean).join('\n') || undefined;
