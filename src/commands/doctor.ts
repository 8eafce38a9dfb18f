// `git gates doctor`: checks that the gates are on and can fail.

import { requireWorkingConfig } from '../config/read.ts';
import { blocks, decide, exitCodeOf, type Finding } from '../findings/finding.ts';
import type { DoctorJson } from '../findings/json/doctor.ts';
import { openRepo } from '../git/repo.ts';
import { examine } from '../install/doctor/doctor.ts';
import { type DrillResult, drill } from '../install/doctor/drill.ts';
import { drillTests } from '../install/doctor/drill-tests.ts';
import { proveCopy } from '../install/doctor/prove-copy.ts';
import { cdToTop } from '../install/format.ts';
import { readLauncher } from '../install/wiring/launcher.ts';
import { count } from '../lib/text.ts';
import { bySeverity, formatFindings } from '../output/findings.ts';
import { marks, print, printJson } from '../output/terminal.ts';
import { type Command, command, jsonOption } from './command.ts';

export const doctorCommand: Command = command({
  usage: 'doctor',
  summary: 'Check that the gates are on and can fail',
  options: (parser) =>
    parser
      .option('drill', { type: 'boolean', describe: 'Also make each gate block, and break a test in a copy' })
      .option('copy', {
        type: 'boolean',
        describe: 'Also run the checks in a copy, and propose the settings they need',
      })
      .option('json', jsonOption),
  async run(options) {
    const repo = openRepo();
    const examined = examine(repo);
    const launcher = options.drill ? readLauncher(repo) : undefined;
    const drills = launcher ? drill(repo, launcher) : [];
    // A broken config, or one with no check, is among the findings already.
    const hasChecks = !examined.some(({ code }) => code === 'config/invalid' || code === 'install/no-check');
    if (launcher && hasChecks) drills.push(...(await drillTests(repo, requireWorkingConfig(repo), options.json)));
    const copy =
      options.copy && hasChecks ? await proveCopy(repo, requireWorkingConfig(repo), options.json) : undefined;
    const findings = bySeverity([
      ...examined,
      ...(copy?.findings ?? []),
      ...drills.filter(({ held }) => !held).map(failedDrill),
    ]);

    if (options.json) {
      printJson<DoctorJson>({
        decision: decide(findings),
        findings,
        drills: drills.map(({ gate, claim, held }) => ({ gate, claim, held })),
        copy: copy && { passes: copy.passes, proposed: copy.proposed },
      });
    } else {
      for (const { gate, claim, isPartial } of drills.filter(({ held }) => held))
        print(`${isPartial ? marks.warn : marks.pass} Drill, ${gate}: ${claim}`);
      print(findings.length > 0 ? `${headline(findings)}\n\n${formatFindings(findings)}` : headline(findings));
      if (findings.some(({ fix }) => fix)) for (const cd of cdToTop(repo)) print(`\n  Run these at the top: ${cd}`);
    }
    return exitCodeOf(findings);
  },
});

function headline(findings: readonly Finding[]): string {
  const faults = findings.filter(blocks).length;
  const warnings = findings.filter(({ severity }) => severity === 'warn').length;
  if (faults > 0) return `${marks.block} The gates do not work as they should: ${count(faults, 'fault')}`;
  if (warnings > 0) return `${marks.warn} The gates are on, with ${count(warnings, 'warning')}`;
  return `${marks.pass} The gates are on: wiring, Node, git, bash, config, target and checks are in order`;
}

function failedDrill({ gate, claim, output, fix }: DrillResult): Finding {
  return {
    code: 'install/drill',
    severity: 'block',
    message: `the ${gate} drill failed; expected: ${claim}`,
    detail: output,
    fix: fix ?? 'Reinstall the hooks: sh .husky/gates install && git gates doctor --drill',
  };
}
