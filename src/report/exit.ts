import { GatesError, systemCode } from './error.ts';
import { marks, tell } from './output.ts';
import { printableLines } from './text.ts';

const UNDECIDED = 2;

/** Runs an entry point. The exit code is 2 until the job returns another, so no early end can pass for success. */
export async function runEntry(job: () => number | Promise<number>): Promise<void> {
  process.exitCode = UNDECIDED;
  // A reader such as `head` may leave early; the exit code must still be the job's.
  process.stdout.on('error', (error) => {
    if (systemCode(error) !== 'EPIPE') process.exit(UNDECIDED);
  });
  try {
    process.exitCode = await job();
  } catch (error) {
    tell(describeError(error));
  }
}

export function describeError(error: unknown, lead = ''): string {
  if (error instanceof GatesError) {
    const fix = error.fix ? `\n\n${printableLines(error.fix, '  ')}` : '';
    return `${marks.block} ${printableLines(lead + error.message)}${fix}`;
  }
  if (error instanceof Error && systemCode(error)) return `${marks.block} ${printableLines(lead + error.message)}`;
  return `${marks.block} install-gates failed unexpectedly. Please report this:\n${error instanceof Error ? error.stack : error}`;
}
