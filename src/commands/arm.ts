// `git gates arm`: turns the committed hooks on in this clone.
import { openRepo } from '../git/repo.ts';
import { armClone } from '../install/wiring/arm.ts';
import { hookWarnings } from '../install/wiring/probe.ts';
import { formatFindings } from '../output/findings.ts';
import { marks, printError } from '../output/terminal.ts';
import { type Command, command } from './command.ts';

export const armCommand: Command = command({
  usage: 'arm',
  summary: 'Turn the committed hooks on in this clone',
  // It runs in `prepare`, where having nothing to arm is ordinary: a Docker build has no .git.
  run() {
    const skipped = armClone();
    const warnings = skipped ? [] : hookWarnings(openRepo());
    // Not on stdout, where it would corrupt the output of `npm pack --json`.
    if (skipped) printError(`${marks.note} The gates were not armed: ${skipped}`);
    else if (warnings.length > 0) printError(`${marks.warn} The gates are armed, but:\n\n${formatFindings(warnings)}`);
    else printError(`${marks.pass} The gates are on in this clone`);
    return 0;
  },
});
