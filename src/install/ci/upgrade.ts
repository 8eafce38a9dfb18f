// Upgrades a job that an earlier version wrote. What its team added is kept, or else the upgrade is refused.
import { GatesError } from '../../lib/error.ts';
import type { CiProvider } from './jobs.ts';
import { UNLESS_KNOWN } from './setup.ts';

interface Layout {
  /** Only today's job has this. */
  mark: string;
  /** The parts that are the team's: the job's settings, and its set-up steps. */
  settings: RegExp;
  setup: RegExp;
  /** Each of the lines that were ours, and are gone, holds one of these. */
  replaced: string[];
}

const LAYOUTS: Record<CiProvider, Layout> = {
  github: {
    mark: 'GATES_PULL_REQUEST',
    settings: /^ {4}runs-on:.*?(?=^ {6}- name: Judge scope)/ms,
    setup: /(?<=# Set up what the checks need here.*\n)[\s\S]*?(?=^ {6}- name: Run the checks)/m,
    replaced: [
      ...['group: gates-', 'cancel-in-progress:', "if: github.event_name == 'pull_request'", '$GITHUB_BASE_REF'],
      ...['an earlier pass', 'id: passed', 'steps.passed.', 'actions/cache@', '/gates/verdict', 'outputs.commits'],
    ],
  },
  gitlab: {
    mark: 'verdict()',
    settings: /^gates:\n.*?(?=^ {2}script:)/ms,
    setup: /(?<=# Set up what the checks need here.*\n)[\s\S]*?(?=^ {4}- (verdict$|sh "\$gates\/ci\.sh" verdict))/m,
    replaced: ['gates=$(mktemp -d)', 'ci.sh" verdict'],
  },
};

const UNLESS_PASSED = "github.event.action != 'edited' || steps.passed.outputs.cache-hit != 'true'";

/** A job's set-up steps. */
export function setupIn(provider: CiProvider, job: string): string | undefined {
  return LAYOUTS[provider].setup.exec(job)?.[0].replaceAll(UNLESS_PASSED, UNLESS_KNOWN);
}

/** `fresh` is today's job, with the set-up steps of `present`. */
export function upgradedJob(provider: CiProvider, path: string, present: string, fresh: string): string {
  const { mark, settings, replaced } = LAYOUTS[provider];
  if (present.includes(mark)) return present;
  const upgraded = fresh.replace(settings, (ours) => settings.exec(present)?.[0] ?? ours);

  const kept = new Set(linesOf(upgraded));
  const lost = linesOf(present).filter((line) => !kept.has(line) && !replaced.some((part) => line.includes(part)));
  if (lost.length === 0) return upgraded;
  throw new GatesError(
    [`${path} has lines that an upgrade would lose:`, ...lost.map((line) => `  ${line}`)].join('\n'),
    'Take them out, run this again, and put them back. The job keeps working as it is until then.',
  );
}

function linesOf(job: string): string[] {
  const lines = job.split('\n').map((line) => line.trim());
  return lines.filter((line) => line && !line.startsWith('#'));
}
