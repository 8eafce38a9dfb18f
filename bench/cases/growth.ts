import { formatRecord } from '../../src/records/envelope.ts';
import { recordPath } from '../../src/records/record.ts';
import { adrFiles, planList, sourceFiles } from '../content.ts';
import { type Figure, ratio } from '../figure.ts';
import { approval } from '../history.ts';
import { type Contender, race } from '../measure.ts';
import { gatedProject } from '../project.ts';
import { gatedCommit, plannedProject } from './commit.ts';
import { gatedPush } from './push.ts';

export function growth(): Figure[] {
  return [
    tenfold('a commit, files in the repository', 2000, (count) =>
      gatedCommit(plannedProject({ ...adrFiles(), ...sourceFiles(count) })),
    ),
    tenfold('a push, changed files and plan entries', 500, plannedFiles),
    tenfold('a push, new ADRs', 170, newAdrs),
    tenfold('a push, renamed and edited tests', 500, renamedTests),
    tenfold('a push, commits', 1000, commits),
    tenfold('a push, approvals', 100, approvals),
  ];
}

function tenfold(what: string, count: number, contender: (count: number) => Contender): Figure {
  const ms = race({ few: contender(count), many: contender(10 * count) }, 5);
  return ratio(`${what}: ${10 * count} to ${count}`, ms.many, ms.few, { must: 12 });
}

function plannedFiles(count: number): Contender {
  const repo = gatedProject(sourceFiles(count));
  repo.approve(planList('modify', sourceFiles(count)));
  repo.importCommits([sourceFiles(count, 1)]);
  return gatedPush(repo, count);
}

function newAdrs(count: number): Contender {
  const repo = gatedProject();
  repo.approve('- add: docs/adr/');
  repo.importCommits([adrFiles(count)]);
  return gatedPush(repo, count);
}

/** A codemod rewords each title and edits each body, so that no test is recognised by either. */
function renamedTests(count: number): Contender {
  const testsPerFile = 20;
  const suite = (verb: string, call: string) => {
    const files: Record<string, string> = {};
    for (let index = 0; index < count; index++) {
      const path = `test/cart${Math.floor(index / testsPerFile)}.test.js`;
      const body = `expect(${call}('c${index}').total(${index})).toBe(${2 * index});`;
      files[path] = `${files[path] ?? ''}it('${verb} price ${index}', () => {\n  ${body}\n});\n`;
    }
    return files;
  };
  const repo = gatedProject(suite('should compute', 'makeCart'));
  repo.approve('- modify: test/');
  repo.importCommits([suite('computes', 'new Cart')]);
  return gatedPush(repo, count / testsPerFile);
}

function commits(count: number): Contender {
  const repo = gatedProject();
  repo.approve('- add: src/');
  repo.importCommits(Array.from({ length: count }, (_, index) => sourceFiles(1, index)));
  return gatedPush(repo, 1);
}

function approvals(count: number): Contender {
  const repo = gatedProject();
  const records = Array.from({ length: count }, (_, index) => approval(index, Date.now() / 1000));
  repo.importCommits([
    Object.fromEntries(records.map((record) => [recordPath(record.id), formatRecord(record)])),
    sourceFiles(50),
  ]);
  return gatedPush(repo, 50);
}
