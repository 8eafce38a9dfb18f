// Control runs: the same check on other content or in another folder, to tell whether a failure is the change's own.
import { configAt } from '../branch/policy.ts';
import type { Config } from '../config/schema.ts';
import { judgeClaims } from '../gates/evidence.ts';
import { listTrailers } from '../git/commit.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { shortId } from '../lib/text.ts';
import { EVIDENCE_KEY } from '../records/trailers.ts';
import { type Batch, namedChecks, type RunOptions, runChecks } from './execute.ts';
import { type CheckResult, isProven, noResult, type ProvenResult, reasons } from './result.ts';
import { checkTree, startInBackground } from './run.ts';
import { openStore, storedFact } from './store.ts';

export type ControlRequest = RunOptions & Pick<Config, 'checks'>;

/** How far back to look for a commit that is known to pass. */
const CANDIDATES = 20;

/** Runs one check in a copy of `request.tree`, after its prerequisites. Gives the first result that is no pass, and stores nothing. */
export async function runControl(repo: Repo, request: ControlRequest, name: string): Promise<CheckResult> {
  const { results } = await runChecks(repo, { ...request, inCopy: true }, namedChecks(request.checks, [name]));
  return (results.find(({ state }) => state !== 'passed') ?? results.at(-1)) as CheckResult;
}

/**
 * Whether a commit has the same check and is known to fail it too. The result is stored, so it runs once for each commit:
 * `now`, `later` in the background, or `never`.
 */
export async function failsOn(
  repo: Repo,
  commit: string,
  request: ControlRequest,
  name: string,
  when: 'now' | 'later' | 'never',
): Promise<boolean> {
  const check = request.checks[name];
  if (configAt(repo, commit).config?.checks[name]?.run !== check?.run) return false;
  const onCommit = { ...request, commit, tree: git(repo, ['rev-parse', `${commit}^{tree}`]), names: [name] };
  const stored = openStore(repo, onCommit).read(name);
  if (when === 'never' || (stored && check?.reuse)) return Boolean(stored?.exit);
  const results = await (when === 'now' ? checkTree(repo, onCommit) : startInBackground(repo, onCommit));
  return results.some((result) => result.name === name && result.state === 'failed');
}

/** Replaces each failure that the folder caused, rather than the code, with the true result or with no result. */
export async function confirmFailures(repo: Repo, request: ControlRequest, batch: Batch): Promise<CheckResult[]> {
  const confirmed: CheckResult[] = [];
  for (const result of batch.results) {
    const isFromCopy = isProven(result) && result.how === 'copy';
    confirmed.push(isFromCopy ? await confirmInCopy(repo, request, result) : result);
  }
  return batch.strayFiles.length > 0 ? retryWithoutStrayFiles(repo, request, confirmed) : confirmed;
}

/** A formatter or linter may have failed on a note in the working tree. The copy gets everything but the notes. */
async function retryWithoutStrayFiles(repo: Repo, request: ControlRequest, results: CheckResult[]) {
  const failures = results.filter((result) => result.state === 'failed' && result.how === 'ran' && !result.timedOut);
  if (failures.length === 0) return results;
  const notStarted = results.filter((result) => !isProven(result) && result.reason.kind === 'prerequisite');
  const names = [...failures, ...notStarted].map(({ name }) => name);
  const options = { ...request, inCopy: true, withIgnoredFiles: true };
  const retried = await runChecks(repo, options, namedChecks(request.checks, names));
  return results.map((result) => {
    const again = names.includes(result.name) && retried.results.find(({ name }) => name === result.name);
    return again && (again.state === 'passed' || !isProven(result)) ? again : result;
  });
}

async function confirmInCopy(repo: Repo, request: ControlRequest, result: ProvenResult): Promise<CheckResult> {
  const { name, command } = result;
  const passesInCopy = storedFact(repo, 'passes-in-copy-1', [command, request.isolate]);
  if (result.state === 'passed') passesInCopy.save();
  // A tree that no commit has cannot be compared with its history, so its caller makes its own control runs.
  if (result.state === 'passed' || (request.inCopy && !request.commit)) return result;

  const missing = result.missingFiles?.ignored ?? [];
  // Otherwise an unused .env would make every failure run twice.
  const madeNoDifference = storedFact(repo, 'fails-with-ignored-1', [command, missing]);
  // Other content may need those files, so the message names them unless this very tree has failed with them.
  const failsWithThem = storedFact(repo, 'tree-fails-with-ignored-1', [command, missing, request.tree]);
  const isBlameless = passesInCopy.isKnown() && madeNoDifference.isKnown();
  if (missing.length > 0 && !result.timedOut && !isBlameless) {
    const complete = await runControl(repo, { ...request, withIgnoredFiles: true }, name);
    // That is no pass, as the ignored files may be an old build.
    if (complete.state === 'passed') return noResult(result, reasons.needsIgnoredFiles(missing), result);
    madeNoDifference.save();
    if (complete.state === 'failed' && complete.name === name) failsWithThem.save();
  }
  const failure = failsWithThem.isKnown() ? withoutIgnoredFiles(result) : result;

  const earlier = passesInCopy.isKnown() ? undefined : findEarlierCommit(repo, request, name, command);
  // If nothing is missing from the copy, a commit that never passed cannot show that the copy is at fault.
  if (!earlier || !(earlier.isKnownToPass || missing.length > 0)) return failure;
  const control = await runControl(repo, { ...request, tree: earlier.tree, commit: earlier.commit }, name);
  if (control.state === 'passed') passesInCopy.save();
  const blamesCopy = control.state === 'failed' || (control.state === 'unproven' && missing.length > 0);
  return blamesCopy ? noResult(result, reasons.controlFailed(shortId(earlier.commit)), failure) : failure;
}

function withoutIgnoredFiles(result: ProvenResult): ProvenResult {
  const { missingFiles } = result;
  return { ...result, missingFiles: missingFiles && { ...missingFiles, ignored: [] } };
}

/** The latest earlier commit on which the check is known to pass, or else simply the latest with other content. */
function findEarlierCommit(repo: Repo, request: ControlRequest, name: string, command: string) {
  const selection = ['--first-parent', `-${CANDIDATES}`, request.commit ?? 'HEAD'];
  const commits = tryOrUndefined(() => listTrailers(repo, selection, [EVIDENCE_KEY])) ?? [];
  const earlier = commits.filter(({ tree }) => tree !== request.tree);
  const passing = earlier.find(({ tree, values }) => {
    const claimsPass = judgeClaims(values, tree, name, command).length === 0;
    return claimsPass || openStore(repo, { ...request, tree }).read(name)?.exit === 0;
  });
  const found = passing ?? earlier[0];
  return found && { commit: found.id, tree: found.tree, isKnownToPass: found === passing };
}
