// Doctor's finding about a test check that does not wait for the build: it may test an old or half-written one.

import { posix } from 'node:path';
import { isBuildCommand } from '../../checks/stale-builds.ts';
import { withPrerequisites } from '../../config/check-order.ts';
import { CONFIG_PATH } from '../../config/paths.ts';
import type { Config } from '../../config/schema.ts';
import type { Finding } from '../../findings/finding.ts';
import { listWorkingFiles } from '../../git/objects.ts';
import type { Repo } from '../../git/repo.ts';
import { runGit } from '../../git/run.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { library } from '../../lib/library.ts';
import { isTestContent, testRoleOf } from '../../lib/test-paths.ts';
import { checksThatRunTests } from '../../test-guard/replay.ts';
import { searchableText } from '../detect.ts';
import { commandsIn, commandWords } from './masking.ts';
import { calledScripts, type Script } from './scripts.ts';

const OUTPUT_FOLDERS = ['dist', 'build', 'out', 'lib'];
const MAX_CALL_DEPTH = 8;

/** A warning where the tests visibly use a build's output. Otherwise a note, as many tests run on the source. */
export function examineBuildOrder(repo: Repo, { checks, parallel, isolate }: Config): Finding[] {
  const tests = checksThatRunTests(checks).filter(({ name }) => !isBuildCommand(name) || /test/i.test(name));
  const builds = Object.entries(checks)
    .filter(([name, { run }]) => isBuildCommand(`${name} ${run}`) && !tests.some((test) => test.name === name))
    .map(([name]) => name);

  return tests.flatMap(({ name, run, after }): Finding[] => {
    const earlier = withPrerequisites(checks, [name]);
    if (builds.some((build) => earlier.includes(build))) return [];
    const commands = commandsOf({ repo, text: run, path: CONFIG_PATH, folder: '.', errexit: true, pipefail: true });
    const buildsItself = commands.some(isBuildCommand);
    if (builds.length === 0)
      return buildsItself || isBuildCommand(isolate.setup ?? '') ? [] : nothingBuilds(repo, name);
    // A check that builds for itself is at risk only from another build that runs beside it.
    if (!parallel && buildsItself) return [];
    const use = findUseOfOutput(repo, commands);
    if (!use && !parallel) return [];

    const risk = `may test an old ${parallel ? 'or half-written ' : ''}build`;
    const problem = `the check "${name}" does not wait for "${builds.join('", "')}"`;
    const edit = `"after": ${JSON.stringify([...after, ...builds])} for "${name}" in ${CONFIG_PATH}`;
    return [
      {
        code: 'install/build-order',
        severity: use ? 'warn' : 'note',
        path: CONFIG_PATH,
        message: use ? `${problem}, and ${use}, so it ${risk}` : `${problem}, so it ${risk} if it uses one`,
        fix: use ? `Set ${edit}, then: git gates doctor` : `If it does, set ${edit}.`,
      },
    ];
  });
}

/** In a workspace, one package's tests often load another's build, which is then as old as the last manual build. */
function nothingBuilds(repo: Repo, check: string): Finding[] {
  const files = listWorkingFiles(repo);
  const loadsBuild = (manifest: string) => {
    const { main, exports } = tryOrUndefined(() => JSON.parse(searchableText(repo, manifest))) ?? {};
    const folder = OUTPUT_FOLDERS.find((name) => new RegExp(`"(\\./)?${name}/`).test(JSON.stringify([main, exports])));
    return folder && !files.some((path) => path.startsWith(`${posix.dirname(manifest)}/${folder}/`));
  };
  const manifest = files.find((path) => path.endsWith('/package.json') && !isTestContent(path) && loadsBuild(path));
  if (!manifest) return [];
  return [
    {
      code: 'install/build-order',
      severity: 'note',
      path: CONFIG_PATH,
      message: `${posix.dirname(manifest)} is loaded from its build, and the check "${check}" does not build, so it may test an old one`,
      fix: `If the tests use that build, add a check "build", and set "after": ["build"] for "${check}" in ${CONFIG_PATH}.`,
    },
  ];
}

/** Every command of a script, and of the scripts that it calls. */
function commandsOf(script: Script, depth = 0): string[] {
  return commandsIn(library('unbash').parse(script.text))
    .map(commandWords)
    .flatMap((words) => [
      words.join(' '),
      ...(depth < MAX_CALL_DEPTH ? calledScripts(words, script).flatMap((inner) => commandsOf(inner, depth + 1)) : []),
    ]);
}

/** Says which command or test file names a usual output folder that is not part of the repository. */
function findUseOfOutput(repo: Repo, commands: readonly string[]): string | undefined {
  const sourceFolders = new Set(listWorkingFiles(repo).flatMap((path) => path.split('/').slice(0, -1)));
  for (const folder of OUTPUT_FOLDERS.filter((name) => !sourceFolders.has(name))) {
    if (commands.some((command) => command.includes(` ${folder}/`) || command.includes(`./${folder}`)))
      return `its command names ${folder}/`;
    const pattern = String.raw`\./${folder}[/'"]|['"]${folder}/`;
    const { stdout } = runGit(repo, ['grep', '-I', '-l', '-z', '-E', '--no-color', '--untracked', '-e', pattern]);
    const file = stdout
      .toString()
      .split('\0')
      .find((path) => testRoleOf(path) === 'test');
    if (file) return `${file} names ${folder}/`;
  }
  return undefined;
}
