// `git gates audit`: shows progress, writes the report and chooses the exit code.
import { extname } from 'node:path';
import { buildReport } from '../audit/audit.ts';
import { filterFlags } from '../audit/filters.ts';
import { totalsWords } from '../audit/formats/words.ts';
import { type Format, writeReport } from '../audit/formats/write.ts';
import { COMMIT_STATUSES } from '../audit/status.ts';
import { blocks, type FindingCode } from '../findings/finding.ts';
import type { AuditedCommit, AuditOptions, AuditReport } from '../findings/json/audit.ts';
import { typedPath } from '../git/repo.ts';
import { count, printable, printableLines, shellQuote, shortId } from '../lib/text.ts';
import { withProgress } from '../output/progress.ts';
import { marks, printError } from '../output/terminal.ts';
import { type Command, command, jsonOption } from './command.ts';

const FORMATS = ['text', 'json', 'markdown', 'html'] as const;
const FORMATS_BY_ENDING: Record<string, Format> = {
  '.json': 'json',
  '.md': 'markdown',
  '.markdown': 'markdown',
  '.htm': 'html',
  '.html': 'html',
};

/** A flag that may be given several times. */
const repeatable = { type: 'string', array: true, nargs: 1 } as const;
/** A flag of which the last one given counts. */
const single = <Value = string>() => ({
  requiresArg: true,
  coerce: (given: Value | Value[]) => [given].flat().at(-1) as Value,
});

export const auditCommand: Command = command({
  usage: 'audit [range]',
  summary: 'Show the audit trail: commits, evidence, plans, waivers',
  options: (parser) =>
    parser
      .parserConfiguration({ 'parse-positional-numbers': false })
      .positional('range', { type: 'string', default: 'HEAD', describe: 'TIP, BASE..TIP, ONE...OTHER or COMMIT^!' })
      .options({
        since: { ...single(), type: 'string', describe: 'Only commits made on or after this date' },
        until: { ...single(), type: 'string', describe: 'Only commits made on or before this date' },
        author: { ...repeatable, describe: "Only commits with this text in their author's name or address" },
        state: { ...repeatable, choices: [...COMMIT_STATUSES, 'gap'] as const, describe: 'Only commits in this state' },
        path: { ...repeatable, describe: 'Only commits that change this file, folder or pattern' },
        strict: { type: 'boolean', describe: 'Exit 1 on any gap' },
        rerun: { type: 'boolean', describe: 'Test the listed commits again, in a copy' },
        format: { ...single<Format>(), choices: FORMATS, defaultDescription: "by --output's ending, else text" },
        json: { ...jsonOption, conflicts: 'format' },
        output: { ...single(), type: 'string', alias: 'o', describe: 'Write the report to this file' },
        engine: {
          ...single<AuditOptions['engine']>(),
          choices: ['git', 'nodegit'] as const,
          default: 'git',
          describe: 'What reads the history',
        },
      })
      .example('$0 audit main..HEAD --strict', 'Fail if this branch has a gap')
      .example('$0 audit --path src/tax.ts', 'Who approved the changes to this file?')
      .example('$0 audit v1.0..v2.0 -o audit.html', 'A page for an auditor'),
  run(options) {
    const byEnding = FORMATS_BY_ENDING[extname(options.output ?? '').toLowerCase()];
    const format = options.json ? 'json' : (options.format ?? byEnding ?? 'text');
    // As in git log, what follows `--` is paths.
    const paths = [...(options.path ?? []), ...options._.slice(1).map(String)];
    const path = paths.length > 0 ? paths : undefined;
    const output = options.output === '-' ? undefined : options.output;
    return audit({ ...options, format, path, output });
  },
});

interface AuditFlags extends AuditOptions {
  format: Format;
  output?: string;
  strict?: boolean;
}

async function audit(options: AuditFlags): Promise<number> {
  const { format, output } = options;
  let step = 'Reading commits';
  const show = (next: string) => {
    step = next;
  };
  const report = await withProgress(
    () => step,
    () => buildReport({ ...options, cwd: typedPath('.') }, show),
  );
  await writeReport(report, format, output && typedPath(output));
  if (output) printError(`Wrote ${printable(output)}: ${totalsWords(report)}`);
  return auditExitCode(report, options);
}

/** Says why, where it is not 0. */
function auditExitCode({ commits, findings, totals, range }: AuditReport, options: AuditFlags): number {
  const having = (code: FindingCode) =>
    options.rerun
      ? commits.flatMap((commit) => commit.findings.filter((each) => each.code === code && blocks(each)))
      : [];
  const refuse = (exitCode: number, problem: string, fixes: (string | undefined)[]) => {
    printError(
      `\n${marks.block} ${problem}\n\n${printableLines([...new Set(fixes)].filter(Boolean).join('\n'), '  ')}`,
    );
    return exitCode;
  };
  const [contradicted, unproven] = [having('evidence/contradicted'), having('audit/not-rerun')];
  if (contradicted.length > 0) {
    const sha = commits.find((commit) => commit.findings.some((each) => each === contradicted[0]))?.sha ?? '';
    return refuse(1, `${count(contradicted.length, 'claimed pass', 'claimed passes')} failed when run again`, [
      `See the newest for yourself: git switch --detach ${shortId(sha)} && git gates check --force`,
    ]);
  }
  if (unproven.length > 0) {
    return refuse(
      2,
      `${count(unproven.length, 'check')} could not be run again`,
      unproven.map(({ fix }) => fix),
    );
  }
  if (!options.strict || totals.gaps === 0) return 0;
  const gapsOnly = ['git gates audit', shellQuote(range), ...filterFlags({ ...options, state: ['gap'] })].join(' ');
  const gaps = commits.filter(({ gap }) => gap);
  const isUntested = ({ state, exempt }: AuditedCommit) => !exempt && (state === 'missing' || state === 'stale');
  return refuse(1, `The trail has ${count(totals.gaps, 'gap')}`, [
    ...findings.filter((each) => blocks(each) || each.code === 'audit/unfetched').map(({ fix }) => fix),
    gaps.length > 0 ? `List them: ${gapsOnly}` : undefined,
    !options.rerun && gaps.some(isUntested) ? `Test those that lack evidence: ${gapsOnly} --rerun` : undefined,
  ]);
}
