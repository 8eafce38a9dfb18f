import { readdirSync, statSync } from 'node:fs';
import * as assert from 'uvu/assert';
import type { Figure } from '../figure.ts';
import { peakMemory } from '../measure.ts';
import { gatedProject, trailersOf } from '../project.ts';

const GIGABYTE = 2 ** 30;
const LOGS = '.git/gates/logs';

export function output(): Figure[] {
  // The check fails, so that the end of its output has to be found and shown.
  const repo = gatedProject({}, { test: `head -c ${GIGABYTE} <(yes 'a line of output') && exit 3` });
  const { megabytes } = peakMemory(['git', 'commit', '--allow-empty', '--message', 'Print'], { cwd: repo.root });

  assert.match(trailersOf(repo), 'Gate-Evidence: test exit=3');
  const [log] = readdirSync(repo.path(LOGS));
  assert.ok(statSync(repo.path(`${LOGS}/${log}`)).size >= GIGABYTE);
  return [{ name: 'memory of a commit whose check prints 1 GB', value: megabytes, unit: 'MB', must: 150 }];
}
