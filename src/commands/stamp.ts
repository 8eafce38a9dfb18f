// `git gates stamp`: runs the checks on commits, and writes the results into their trailers.
import { resultFindings } from '../checks/format.ts';
import { type Stamp, stampCommits } from '../checks/stamp.ts';
import { exitCodeOf } from '../findings/finding.ts';
import { openRepo } from '../git/repo.ts';
import { shortId } from '../lib/text.ts';
import { formatFindings } from '../output/findings.ts';
import { marks, print } from '../output/terminal.ts';
import { type Command, command } from './command.ts';

export const stampCommand: Command = command({
  usage: 'stamp',
  summary: 'Give the tip fresh evidence trailers',
  options: (parser) => parser.option('all', { type: 'boolean', describe: 'Stamp every commit that is not pushed' }),
  async run({ all = false }) {
    const stamps = await stampCommits(openRepo(), { all });
    // Commits from before the install have no checks, and are not worth a line.
    const shown = stamps.filter((each) => each.results.length + each.skipped.length > 0 || each === stamps.at(-1));
    for (const each of shown) print(describeStamp(each));
    const findings = stamps.at(-1)?.results.flatMap(resultFindings) ?? [];
    if (findings.length > 0) print(`\n${formatFindings(findings)}`);
    return exitCodeOf(findings);
  },
});

function describeStamp({ before, after, action, reason, note, results, skipped }: Stamp): string {
  const outcomes = results.map((result) =>
    result.state === 'unproven' ? `${result.name} has no evidence` : `${result.name} exit=${result.exit}`,
  );
  outcomes.push(...skipped.map((name) => `${name} skipped`));
  const what = {
    kept: `${shortId(before)} stays as it is`,
    rewritten: `Stamped ${shortId(before)}, now ${shortId(after)}`,
    added: `${shortId(before)} is ${reason ?? 'pushed'}, so the empty commit ${shortId(after)} carries its evidence`,
  }[action];
  const mark = results.every(({ state }) => state === 'passed') ? marks.pass : marks.block;
  return `${mark} ${what}: ${outcomes.join(', ') || 'it has no checks'}${note ? `\n${note}` : ''}`;
}
